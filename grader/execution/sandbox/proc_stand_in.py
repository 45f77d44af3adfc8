"""Lets Python read /proc about the job's own processes, by asking `proc_server`.

psutil does that, and so do joblib's workers and scikit-learn. What the warden does not answer is
left to the kernel. This file goes into a job's ``sitecustomize``, so it stands alone.
"""

import _socket
import builtins
import contextlib
import functools
import io
import os
from collections.abc import Callable

ADDRESS = "JAIL_PROC"


def _ask(address: str, path: object) -> bytes | None:
    """What the warden says that ``path`` holds, if it is the warden's to say."""
    if not isinstance(path, str | bytes | os.PathLike):
        return None
    name = os.fsdecode(path)
    if name != "/proc" and not name.startswith("/proc/"):
        return None
    request = name[5:].strip("/").replace("self", str(os.getpid()), 1)
    if request and not request[0].isdigit():
        return None
    try:
        with contextlib.closing(_socket.socket(_socket.AF_UNIX)) as line:
            line.settimeout(None)
            line.connect(address)
            line.sendall(os.fsencode(request or "."))
            reply = b"".join(iter(lambda: line.recv(1 << 16), b""))
    except OSError:
        return None
    return reply[1:] if reply else None


def _opening(real: Callable[..., object], address: str) -> Callable[..., object]:
    @functools.wraps(real)
    def opening(file: object, mode: str = "r", *arguments: object, **options: object) -> object:
        content = _ask(address, file) if mode in ("r", "rt", "rb") else None
        if content is None:
            return real(file, mode, *arguments, **options)
        if mode == "rb":
            return io.BytesIO(content)
        return io.StringIO(os.fsdecode(content))

    return opening


def _listing(real: Callable[..., object], address: str) -> Callable[..., object]:
    @functools.wraps(real)
    def listing(path: object = None) -> object:
        content = _ask(address, path)
        if content is None:
            return real(path)
        return content.split() if isinstance(path, bytes) else content.decode().split()

    return _as_capable(listing, real)


def _finding(real: Callable[..., object], address: str) -> Callable[..., object]:
    @functools.wraps(real)
    def finding(path: object, **options: object) -> object:
        try:
            return real(path, **options)
        except FileNotFoundError:
            if _ask(address, path) is None:
                raise
        return real("/proc/stat")

    return _as_capable(finding, real)


def _as_capable(
    replacement: Callable[..., object], real: Callable[..., object]
) -> Callable[..., object]:
    for group in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if real in group:
            group.add(replacement)
    return replacement


def install() -> None:
    if address := os.environ.get(ADDRESS):
        builtins.open = io.open = _opening(io.open, address)  # type: ignore[assignment]
        os.listdir = _listing(os.listdir, address)  # type: ignore[assignment]
        if not os.access(f"/proc/{os.getpid()}", os.F_OK):  # in a view with no Landlock
            os.stat = _finding(os.stat, address)  # type: ignore[assignment]
