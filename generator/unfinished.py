"""The hidden files in which writing is done, and clearing those that a killed process left.

A draft is locked for as long as its writer lives. The system lifts the lock of a dead one.
"""

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

_NAME = re.compile(r"\.fitgrade-[0-9a-f]{16}(\.folder)?\.part")
_FOLDER_SUFFIX = ".folder.part"
_LONGEST_WRITE_SECONDS = 24 * 3600
"""Where nothing can be locked, a draft this old is taken for abandoned."""


def is_draft(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name))


@contextmanager
def draft_file(folder: Path, mode: int = 0o600) -> Iterator[Path]:
    """Yields an empty file in ``folder``. Unless it is moved, it is removed."""
    _clear_once(folder.absolute(), int(time.monotonic()))
    while True:
        path = folder / f".fitgrade-{os.urandom(8).hex()}.part"
        with ExitStack() as cleanup:
            cleanup.callback(path.unlink, missing_ok=True)
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
            lock = cleanup.enter_context(os.fdopen(descriptor, "wb", buffering=0))
            try:
                _lock(descriptor, to_write=True)
            except OSError:
                lock.close()  # Windows moves no open file
            if path.exists():  # or it was cleared in the instant before it was locked
                yield path
                return


@contextmanager
def draft_folder(folder: Path) -> Iterator[Path]:
    """Yields an empty, private folder in ``folder``. Unless it is moved, it is removed."""
    # Not every file system can lock a folder, so a file of the same name stands for it.
    with draft_file(folder) as lock:
        path = lock.with_suffix(_FOLDER_SUFFIX)
        try:
            path.mkdir(0o700)
            yield path
        finally:
            shutil.rmtree(path, ignore_errors=True)


def clear_abandoned(folder: Path) -> None:
    """Remove the drafts in ``folder`` whose writers are dead."""
    for path in folder.glob(f".fitgrade-{'?' * 16}.part"):
        with suppress(OSError):
            if is_draft(path) and path.is_file() and not path.is_symlink():
                _remove_if_abandoned(path)


@lru_cache(maxsize=64)
def _clear_once(folder: Path, _second: int) -> None:
    """Listing a folder for each of a class's pages would take quadratic time."""
    clear_abandoned(folder)


def _remove_if_abandoned(path: Path) -> None:
    with path.open("rb") as file:
        try:
            _lock(file.fileno(), to_write=False)
        except BlockingIOError:
            return
        except OSError:
            if time.time() - path.stat().st_mtime < _LONGEST_WRITE_SECONDS:
                return
            file.close()  # Windows removes no open file
        shutil.rmtree(path.with_suffix(_FOLDER_SUFFIX), ignore_errors=True)
        path.unlink()


def _lock(descriptor: int, *, to_write: bool) -> None:
    """A writer waits for its lock. Anyone else gets `BlockingIOError` while a writer has it."""
    if sys.platform == "win32":
        raise OSError("Windows has no flock")
    import fcntl

    fcntl.flock(descriptor, fcntl.LOCK_EX if to_write else fcntl.LOCK_SH | fcntl.LOCK_NB)
