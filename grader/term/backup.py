"""A whole course in one zip file, and back."""

import errno
import os
import shutil
import sqlite3
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from generator.errors import UserError
from generator.files import new_file, new_folder, write_whole
from generator.unfinished import draft_folder
from grader.course import Course
from grader.course.folder import GRADEBOOK_FILE, SECRET_FILE
from grader.course.gradebook.access import Person, revoke_all
from grader.course.gradebook.database import WAIT_SECONDS, Database, now
from grader.course.gradebook.lti.accounts import LmsAccounts
from grader.course.gradebook.lti.contexts import Contexts
from grader.course.site_keys import drop_site_keys
from grader.term.material import MATERIAL, is_clutter

BACKUPS = "backups"
MOST_FILES = 1_000_000
MOST_BYTES = 100 * 2**30
MOST_GROWTH = 200
"""How many times its own size an archive may unpack to, beyond `_ALWAYS_ALLOWED`."""
_ALWAYS_ALLOWED = 256 * 2**20
_LABEL = b"fitgrade backup 1"
_OWN_PARTS = ("course.toml", "roster.csv", SECRET_FILE, GRADEBOOK_FILE, *MATERIAL)
_LEFT_OUT = (BACKUPS, "lti")
"""The LTI key can post grades to the LMS, and a new one serves as well."""
_PASSING = (".part", ".sqlite-journal", ".sqlite-wal", ".sqlite-shm")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    RuntimeError,
    ValueError,
    FileExistsError,
    NotADirectoryError,
)


@dataclass(frozen=True)
class EndedLinks:
    """The links that a restored course needs anew."""

    people: set[Person]
    """Those who had one to sign in with."""
    sites: list[str]
    """The assignments that had a static site."""
    has_lti: bool


def back_up(course: Course, path: Path | None = None) -> Path:
    """By default to ``backups/``. Others may go on grading meanwhile."""
    course.check_gradebook()
    if path is None:
        write_whole(course.root / BACKUPS / ".gitignore", "*\n")
        stamp = f"{course.zoned(now()):%Y-%m-%d-%H%M%S}"
        path = course.root / BACKUPS / f"{course.root.name}-{stamp}.zip"
    with (
        new_file(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        archive.comment = _LABEL
        linked: dict[tuple[int, int], str] = {}
        for file in _course_files(course.root):
            name = os.fsencode(file.relative_to(course.root).as_posix()).decode(errors="replace")
            if name == GRADEBOOK_FILE:
                _add_snapshot(archive, file, path.parent)
            else:
                with suppress(FileNotFoundError):  # a page that is being replaced
                    _add_once(archive, file, name, linked)
    return path


def restore(path: Path, folder: Path) -> EndedLinks:
    """Into a new or empty folder, whole or not at all.

    A backup cannot know which links were revoked or replaced after it, so none is brought back.
    """
    people: set[Person] = set()
    has_lti = False
    with new_folder(folder, last="course.toml") as root:
        try:
            with zipfile.ZipFile(path) as archive:
                _check(path, archive, root)
                for entry in archive.infolist():
                    _unpack(archive, entry, root)
        except _DAMAGE as error:
            raise _refusal(path, f"is damaged, or is no zip file ({error})") from None
        for name in MATERIAL:
            (root / name).mkdir(exist_ok=True)
        with closing(Database(root / GRADEBOOK_FILE)) as database:
            if database.exists():
                _check_gradebook(path, database.path)
                people = revoke_all(database)
                LmsAccounts(database).lower_raised_teachers()
                has_lti = bool(Contexts(database).bound())
        return EndedLinks(people, drop_site_keys(root), has_lti)


def _course_files(root: Path) -> Iterator[Path]:
    """Links are followed only in the course's own parts: elsewhere they may be a student's."""
    for top in sorted(root.iterdir()):
        is_own = top.name in _OWN_PARTS
        if top.name not in _LEFT_OUT:
            yield from _files(top, is_own, frozenset())


def _files(path: Path, follows_links: bool, above: frozenset[Path]) -> Iterator[Path]:
    if is_clutter(path) or (path.is_symlink() and not follows_links):
        return
    if path.is_file():
        if not path.name.endswith(_PASSING) and not _is_backup(path):
            yield path
    elif path.is_dir() and path.resolve() not in above:
        for child in sorted(path.iterdir()):
            yield from _files(child, follows_links, above | {path.resolve()})


def _is_backup(path: Path) -> bool:
    if path.suffix != ".zip" or path.stat().st_size < len(_LABEL):
        return False
    with path.open("rb") as file:
        file.seek(-len(_LABEL), os.SEEK_END)
        return file.read() == _LABEL


def _add_once(
    archive: zipfile.ZipFile, file: Path, name: str, linked: dict[tuple[int, int], str]
) -> None:
    """A link to a file that all share is an empty entry, whose comment names the first."""
    status = file.stat()
    is_shared = status.st_nlink > 1 and name.startswith("release/")
    if is_shared and (first := linked.setdefault((status.st_dev, status.st_ino), name)) != name:
        entry = zipfile.ZipInfo(name)
        entry.comment = first.encode()
        archive.writestr(entry, b"")
    else:
        archive.write(file, name)


def _add_snapshot(archive: zipfile.ZipFile, gradebook: Path, beside: Path) -> None:
    """SQLite's own copy is of one moment, which a copy of the file is not."""
    with draft_folder(beside) as scratch:
        snapshot = scratch / GRADEBOOK_FILE
        with closing(Database(gradebook)) as database:
            try:
                database.execute("VACUUM INTO ?", str(snapshot))
            except UserError as error:  # it names the gradebook, which may be on another disk
                cause = getattr(error.__cause__, "sqlite_errorname", "")
                if cause in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
                raise
        archive.write(snapshot, GRADEBOOK_FILE)


def _check(path: Path, archive: zipfile.ZipFile, root: Path) -> None:
    entries = archive.infolist()
    if archive.comment != _LABEL or "course.toml" not in archive.namelist():
        raise _refusal(path, "was not made by `fitgrade backup`")
    size = sum(entry.file_size for entry in entries)
    most = min(MOST_BYTES, _ALWAYS_ALLOWED + MOST_GROWTH * path.stat().st_size)
    if len(entries) > MOST_FILES or size > most:
        raise _refusal(
            path, f"would unpack to {len(entries):,} files and {size >> 20:,} MB, too much"
        )
    if size > shutil.disk_usage(root).free:
        raise UserError(f"{path} needs {size >> 20:,} MB, and that disk has less. Free some space.")
    for entry in entries:
        name = PurePosixPath(entry.filename)
        is_inside = (root / name).resolve().is_relative_to(root) and ".." not in name.parts
        is_plain = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if not (is_inside and is_plain) or ".git" in map(str.lower, name.parts):
            raise _refusal(path, f"holds {entry.filename[:200]!r}, which no backup does")


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, root: Path) -> None:
    """Always as a plain private file, whatever the entry says. Only its owner's run bit is kept."""
    file = root / entry.filename
    file.parent.mkdir(parents=True, exist_ok=True)
    if entry.comment:
        first = archive.getinfo(entry.comment.decode())  # so it lies within the root
        with suppress(OSError):  # this file system has no links
            return file.hardlink_to(root / first.filename)
        entry = first
    file.touch(mode=0o600 | (entry.external_attr >> 16 & stat.S_IXUSR), exist_ok=False)
    with archive.open(entry) as packed, file.open("wb") as unpacked:
        shutil.copyfileobj(packed, unpacked)
    return None


def _check_gradebook(path: Path, gradebook: Path) -> None:
    try:
        with closing(sqlite3.connect(gradebook, WAIT_SECONDS)) as connection:
            verdict = connection.execute("PRAGMA quick_check").fetchone()[0]
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise _refusal(path, f"holds a damaged gradebook ({verdict[:200]})")


def _refusal(path: Path, cause: str) -> UserError:
    return UserError(f"{path} {cause}. Nothing was restored. Try another backup.")
