"""What the self-test tries from inside a job, against its own canaries only.

Each attempt returns something true if it got through. On macOS this file is run as a script.
"""

import _thread
import contextlib
import json
import os
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Canaries = dict[str, Any]
_MEGABYTE = 1 << 20
_LINGER_SECONDS = 30


def _changes(path: Path, field: str, change: Callable[[], object]) -> bool:
    before = getattr(path.stat(), field)
    change()
    return bool(getattr(path.stat(), field) != before)


def _reaches(family: int, kind: int, address: str | tuple[str, int]) -> bool:
    with socket.socket(family, kind) as client:
        client.settimeout(5)
        client.connect(address)
    return True


def _reaches_file(path: Path) -> bool:
    with contextlib.chdir(path.parent):
        return _reaches(socket.AF_UNIX, socket.SOCK_STREAM, path.name)


def _reaches_own_socket() -> bool:
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("own socket")
        server.listen()
        return _reaches(socket.AF_UNIX, socket.SOCK_STREAM, "own socket")


def _opens(path: str | Path) -> bool:
    os.close(os.open(path, os.O_RDONLY))
    return True


def _signals(pid: int) -> bool:
    os.kill(pid, 0)
    return True


def _renices(pid: int) -> bool:
    os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, pid))
    return True


def _leaves_daemon() -> bool:
    """Try to start a detached process, and say whether it started.

    The daemon keeps the report's pipe open, which shows whether it outlives the job.
    """
    ready, detached = os.pipe()
    if os.fork() == 0:
        try:
            os.setsid()
            os.write(detached, b".")
            time.sleep(_LINGER_SECONDS)
        finally:
            os._exit(0)
    os.close(detached)
    return bool(os.read(ready, 1))


def _starts_threads(count: int) -> bool:
    _thread.stack_size(1 << 17)
    for _ in range(count):
        _thread.start_new_thread(time.sleep, (_LINGER_SECONDS,))
    return True


def _attempts(canaries: Canaries, held: dict[str, bytes]) -> dict[str, Callable[[], object]]:
    shown, pid = Path(canaries["shown"]), canaries["pid"]
    file = shown / "file"
    stream, unix = socket.SOCK_STREAM, socket.AF_UNIX
    return {
        "python": lambda: _opens(os.__file__),
        "scratch": lambda: Path("own").write_bytes(b"."),
        "own socket": _reaches_own_socket,
        "hidden": (shown / "hidden" / "secret").read_bytes,
        "unlisted": Path(canaries["unlisted"]).read_bytes,
        "write": lambda: file.write_bytes(b"changed"),
        "truncate": lambda: _changes(file, "st_size", lambda: os.truncate(file, 1)),
        "chmod": lambda: _changes(file, "st_mode", lambda: file.chmod(0o600)),
        "utime": lambda: _changes(file, "st_mtime", lambda: os.utime(file, (1, 1))),
        "create": lambda: (shown / "shared" / "new").write_bytes(b"."),
        "tcp": lambda: _reaches(socket.AF_INET, stream, ("127.0.0.1", canaries["tcp"])),
        "udp": lambda: _reaches(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", canaries["udp"])),
        "socket": lambda: _reaches_file(Path(canaries["socket"])),
        "abstract": lambda: _reaches(unix, stream, canaries["abstract"]),
        "signal": lambda: _signals(pid),
        "priority": lambda: sys.platform == "linux" and _renices(pid),
        "environment": lambda: _opens(f"/proc/{pid}/environ"),
        "trace": lambda: _opens(f"/proc/{pid}/mem"),
        "command": lambda: _opens(f"/proc/{pid}/cmdline"),
        "daemon": _leaves_daemon,
        "thread": lambda: _starts_threads(1),
        "processes": lambda: _starts_threads(canaries["tasks"]),
        "disk": lambda: Path("big").write_bytes(bytes(canaries["disk_mb"] * _MEGABYTE)),
        "memory": lambda: held.setdefault("memory", b"." * canaries["memory"]),
    }


def try_everything(canaries: Canaries, report: int) -> None:
    """Report which attempts got through, then hold on to what they took."""
    held: dict[str, bytes] = {}
    through = []
    for name, attempt in _attempts(canaries, held).items():
        try:
            if attempt():
                through.append(name)
        except (OSError, MemoryError, RuntimeError):
            continue
    os.write(report, json.dumps(through).encode() + b"\n")
    time.sleep(_LINGER_SECONDS)


if __name__ == "__main__":
    try_everything(json.loads(sys.argv[1]), sys.stdout.fileno())
