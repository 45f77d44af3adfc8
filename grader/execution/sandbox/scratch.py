"""Making and removing scratch folders."""

import contextlib
import itertools
import os
import stat
import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePath

from grader.execution.sandbox import libc
from grader.execution.sandbox.model import JailError

_PREFIX = "fitgrade-jail-"
_LOCK_OR_FAIL, _LOCK = 2 | 4, 2
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")


def claim_folder() -> tuple[Path, int | None]:
    """A folder for one jail, and the descriptor whose lock shows that it is in use."""
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    if os.name != "posix":
        return folder, None
    folder.chmod(0o711)
    lock = os.open(folder, os.O_RDONLY)
    libc.call("flock", lock, _LOCK)
    (folder / "claimed").touch()
    for other in folder.parent.glob(f"{_PREFIX}*/claimed"):
        with contextlib.suppress(OSError):
            _remove_if_abandoned(other.parent)
    return folder, lock


def _remove_if_abandoned(folder: Path) -> None:
    fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        if os.fstat(fd).st_uid == os.geteuid():
            libc.call("flock", fd, _LOCK_OR_FAIL)
            remove(folder)
    finally:
        os.close(fd)


def fill(scratch: Path, files: Mapping[str, bytes]) -> dict[str, str]:
    """Lay out a job's folders and files, and give the environment that points to them."""
    work, home, temporary = (scratch / name for name in ("work", "home", "tmp"))
    for folder in (work, home, temporary):
        folder.mkdir()
    for name, content in files.items():
        if PurePath(name).anchor or ".." in PurePath(name).parts:
            raise JailError(f"The file name {name!r} leads out of the working folder.")
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_bytes(content)
    return {
        "PWD": str(work),
        **dict.fromkeys(("HOME", "USERPROFILE"), str(home)),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)),
        **dict.fromkeys(("USER", "LOGNAME"), "student"),
        # `n_jobs=-1` would start a Python for each core, and on a big machine run out of memory.
        "LOKY_MAX_CPU_COUNT": "2",
    }


def remove(top: Path) -> None:
    """Remove a tree that nothing writes to any more, whatever its depth and modes.

    Folders are moved up before they are emptied, so no path grows too long to name.
    """
    if not top.exists():
        return
    top.chmod(stat.S_IRWXU)
    stem = os.urandom(8).hex()
    spare_names = (top / f"{stem}{number}" for number in itertools.count())
    waiting = [top]
    while waiting:
        folder = waiting.pop()
        for entry in list(os.scandir(folder)):
            path = Path(entry)
            if entry.is_dir(follow_symlinks=False):
                path.chmod(stat.S_IRWXU)
                waiting.append(path if folder == top else path.rename(next(spare_names)))
            else:
                path.unlink()
        if folder != top:
            folder.rmdir()
    top.rmdir()


def discard(top: Path) -> None:
    """Remove a tree if possible. Windows may hold a file open, and that must not cost a result."""
    with contextlib.suppress(OSError):
        remove(top)


def remove_leavings(user: int) -> None:
    """Remove what a job's own user made in the folders that are open to everyone."""
    for folder in _SHARED_FOLDERS:
        for path in Path(folder).glob("*"):
            with contextlib.suppress(FileNotFoundError):
                found = path.lstat()
                if found.st_uid == user:
                    remove(path) if stat.S_ISDIR(found.st_mode) else path.unlink()
