"""A job's own view of the file system: what it may read, read-only, and a scratch folder."""

import os
import struct
from collections.abc import Sequence
from pathlib import Path

from grader.execution.sandbox import libc, pid_namespace
from grader.execution.sandbox.model import MOST_FILES, SandboxPlan
from grader.execution.sandbox.paths import DEVICES

ROOT = "view"
SCRATCH = Path("/scratch")
TERMINALS = "/dev/pts"

_NEW_MOUNTS, _NEW_USERS, _NEW_PIDS, _NEW_NETWORK = 0x20000, 0x10000000, 0x20000000, 0x40000000
_NO_SETUID, _NO_DEVICES, _NO_PROGRAMS = 2, 4, 8
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_AT_CWD, _AT_RECURSIVE = -100, 0x8000
_READ_ONLY_NO_SETUID = struct.pack("QQQQ", 3, 0, 0, 0)
_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
    "/dev/ptmx": "pts/ptmx",
    "/dev/shm": f"{SCRATCH}/tmp",
}


class View:
    """The mounts that a job sees, laid out once in a skeleton under ``folder``."""

    def __init__(
        self, plan: SandboxPlan, boundaries: Sequence[tuple[Path, bool]], folder: Path
    ) -> None:
        self._plan = plan
        self._root = str(folder / ROOT)
        skeleton = folder / "skeleton"
        # Without Landlock, all of /proc would show other processes.
        proc = ["/proc"] if plan.landlock else ["/proc/cpuinfo", "/proc/meminfo", "/proc/stat"]
        proc = [] if plan.own_pids else proc
        shown = [*boundaries, *((Path(path), True) for path in (*DEVICES, *proc))]
        links = _LINKS | {path: os.path.realpath(path) for path in plan.readable}
        Path(self._root).mkdir()
        _lay_out(skeleton, [path for path, _ in shown], links)
        # A hidden path is covered with its own place in the skeleton.
        self._binds = [(str(skeleton), "")] + [
            (str(path) if readable else f"{skeleton}{path}", str(path)) for path, readable in shown
        ]

    def enter(self, disk: int, owner: int | None) -> None:
        """Move this process in. The scratch folder lives in memory and goes with the job."""
        self._unshare()
        if self._plan.own_pids:
            pid_namespace.enter()
        libc.syscall("mount", None, b"/", None, _RECURSIVE | _PRIVATE, None)
        for source, target in self._binds:
            self._mount(source, target, _BIND | _RECURSIVE)
        if self._plan.own_pids:
            self._mount("proc", "/proc", _NO_SETUID | _NO_DEVICES | _NO_PROGRAMS)
            if Path("/proc/keys").exists():  # It names the user's keys, in any namespace.
                self._mount(os.devnull, "/proc/keys", _BIND)
        elif not self._plan.landlock:
            self._mount("/proc/self", "/proc/self", _BIND | _RECURSIVE)
        root, flags = os.fsencode(self._root), _READ_ONLY_NO_SETUID
        libc.syscall("mount_setattr", _AT_CWD, root, _AT_RECURSIVE, flags, len(flags))
        options = f"size={disk},nr_inodes={MOST_FILES},mode=700"
        options += f",uid={owner}" if owner else ""
        self._mount("tmpfs", str(SCRATCH), _NO_SETUID | _NO_DEVICES, options)
        self._mount("devpts", TERMINALS, _NO_SETUID, "newinstance,ptmxmode=666,max=32")
        os.chroot(self._root)
        os.chdir("/")

    def _unshare(self) -> None:
        user, group = os.geteuid(), os.getegid()
        # Abstract sockets belong to the network, and are otherwise Landlock's to refuse.
        kinds = _NEW_MOUNTS | (_NEW_NETWORK if self._plan.landlock < 6 else 0)
        kinds |= _NEW_PIDS if self._plan.own_pids else 0
        if self._plan.own_user:
            libc.syscall("unshare", kinds)
            return
        libc.syscall("unshare", kinds | _NEW_USERS)
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            Path("/proc/self", name).write_bytes(text.encode())

    def _mount(self, source: str, target: str, flags: int, options: str = "") -> None:
        what, where = os.fsencode(source), os.fsencode(self._root + target)
        libc.syscall("mount", what, where, None if flags & _BIND else what, flags, options.encode())


def _lay_out(skeleton: Path, mounted: Sequence[Path], links: dict[str, str]) -> None:
    def make_folder(path: Path) -> None:
        if not path.exists():
            make_folder(path.parent)
            path.mkdir()
            path.chmod(0o755)

    for name in (SCRATCH, TERMINALS, "/proc/self"):
        make_folder(Path(f"{skeleton}{name}"))
    for path in mounted:
        place = Path(f"{skeleton}{path}")
        make_folder(place if path.is_dir() else place.parent)
        if not place.exists():
            place.touch()
    made: set[Path] = set()
    for name, target in sorted(links.items()):
        place = Path(f"{skeleton}{name}")
        # Going through a link already made would lead out of the skeleton.
        if name != target and made.isdisjoint(place.parents) and not os.path.lexists(place):
            make_folder(place.parent)
            place.symlink_to(target)
            made.add(place)
