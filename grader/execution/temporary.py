"""Whether the temporary folder, in which notebooks are set up and run, can be used."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from generator.errors import UserError

LEAST_MB = 4
_LEAST_FILES = 200


def temporary_fault(needed_mb: int = LEAST_MB) -> str:
    """What is wrong with the temporary folder and what to do about it, or nothing."""
    chosen = os.environ.get("TMPDIR", "")
    try:
        # Python passes over a TMPDIR that it cannot write to, and says nothing.
        folder = chosen if chosen and Path(chosen).exists() else tempfile.gettempdir()
        with tempfile.TemporaryFile(dir=folder) as probe:  # a quota shows in no other way
            probe.write(bytes(4096))
        cause = _shortage(folder, needed_mb)
    except OSError as error:
        folder = chosen or tempfile.tempdir or "/tmp"
        cause = f"cannot be written to ({error.strerror})"
    return cause and (
        f"The temporary folder {folder} {cause}. Put that right, or set TMPDIR to a folder with "
        "room, and run the command again."
    )


def require_temporary_folder() -> None:
    if fault := temporary_fault():
        raise UserError(fault)


def _shortage(folder: str, needed_mb: int) -> str:
    """A file system with no fixed size reports a total of nothing."""
    space = shutil.disk_usage(folder)
    if space.total and space.free >> 20 < needed_mb:
        return f"is too full: it has {space.free >> 20} MB free, and {needed_mb} MB are needed"
    if sys.platform != "win32":
        files = os.statvfs(folder)
        if files.f_files and files.f_favail < _LEAST_FILES:
            return f"is too full: it has room for only {files.f_favail} more files"
    return ""
