"""Lets a path from the student's own machine find the job's file of that name.

A path is only ever redirected once it has failed, and only into the job's own folders.
"""

import builtins
import contextlib
import fnmatch
import functools
import glob
import io
import os
import re
import shutil
import sys
import tempfile
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from .hooks import note, when_imported

_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_PERSONAL = re.compile(
    r"[A-Za-z]:[\\/]|\\\\|~|\.\.|/(Users|home|content|kaggle|Volumes|media|mnt|g?drive)(/|$)"
)
_DRIVE_LITERAL = re.compile(r"""(?<![\w"'\\])([fF]?)(["'])([A-Za-z]:\\[^"'\n]*)\2""")
# What Python makes of `data\rocket.csv` in a string with no r before it.
_ESCAPES = str.maketrans(
    {"\\": "/", "\a": "/a", "\b": "/b", "\f": "/f", "\n": "/n", "\r": "/r", "\t": "/t", "\v": "/v"}
)
_COPY_NUMBER = re.compile(r" ?\(\d+\)(?=\.\w+$)")

_files: dict[str, list[tuple[list[str], str]]] = {}
_written: dict[str, str] = {}
_made: set[Path] = set()
_first: list[str] = []
_folder = ""


def use_files(folder: str, names: Iterable[str]) -> None:
    global _folder
    _folder = folder
    for name in sorted(names, key=lambda name: (name.count("/"), name)):
        parts = _parts(name)
        _files.setdefault(parts[-1], []).append((parts, str(Path(folder, name))))


def use_first(names: Iterable[str]) -> None:
    """Say which files the running cell is about, for code that takes a file without naming it."""
    _first[:] = names


def likely_files() -> list[Path]:
    """The files that the cell is about, or else all that lie in the working folder itself."""
    return [Path(_folder, name) for name in _first] or [
        path for path in _all_files() if path.parent == Path(_folder)
    ]


def _all_files() -> list[Path]:
    return [Path(file) for group in _files.values() for _, file in group]


def find(name: str) -> Path | None:
    """The job's file that goes by this name."""
    found = _to_read(name)
    return Path(found) if found else None


def mend_literals(source: str) -> str:
    r"""Double the backslashes of ``"C:\Users\..."``, which Python would read as escapes."""

    def doubled(match: re.Match[str]) -> str:
        prefix, quote, path = match.groups()
        mended = re.sub(r"\\\\?", r"\\\\", path)
        # A label such as "R:\n" is no path.
        if mended == path or not re.search(r"\\.*\\|\.\w{2,5}$|:\\U", path):
            return match[0]
        note("path", path)
        return f"{prefix}{quote}{mended}{quote}"

    return _DRIVE_LITERAL.sub(doubled, source)


def _parts(path: str) -> list[str]:
    return unicodedata.normalize("NFC", path.translate(_ESCAPES)).casefold().split("/")


def _text(path: object) -> str:
    return os.fsdecode(path) if _folder and isinstance(path, str | bytes | os.PathLike) else ""


def _to_read(path: object) -> str | None:
    text = _text(path)
    if text in _written:
        note("path", text)
        return _written[text]
    parts = _parts(text)
    candidates = _files.get(parts[-1]) or _files.get(_COPY_NUMBER.sub("", parts[-1]))
    if not candidates or "site-packages" in parts or text.startswith(sys.base_prefix + "/lib"):
        return None
    # In a folder of the notebook's own making, a missing file is one that it has yet to write.
    if _made and Path(text).absolute().parent in _made:
        return None
    note("path", text)
    return max(candidates, key=lambda each: len(each[0]) * (parts[-len(each[0]) :] == each[0]))[1]


def _to_write(path: object) -> str | None:
    """A temporary file to write in place of ``path``, so that no data file is overwritten."""
    text = _text(path)
    if not text:
        return None
    if text not in _written:
        _written[text] = str(Path(tempfile.mkdtemp(), text.translate(_ESCAPES).split("/")[-1]))
    note("path", text)
    return _written[text]


def _to_folder(path: object) -> str | None:
    if not (text := _text(path)):
        return None
    note("path", text)
    parts = [part for part in _parts(text) if part]
    for own_parts, file in (each for group in _files.values() for each in group):
        if len(own_parts) > 1 and own_parts[-2:-1] == parts[-1:]:
            return str(Path(file).parent)
    return _folder


def _is_personal(path: object) -> bool:
    text = _text(path)
    # `~` and `..` have often been expanded by now, to somewhere near the job's folder.
    return bool(_PERSONAL.match(text)) or text.startswith(str(Path.home()))


def _forgiving_open(real: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(real)
    def forgiving(file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
        writing = "r" not in mode
        if writing and sys.platform != "win32" and _DRIVE.match(_text(file)):
            file = _to_write(file)
        try:
            return real(file, mode, *args, **options)
        except OSError as error:
            if not writing:
                other = _to_read(file)
            else:
                other = _to_write(file) if isinstance(error, FileNotFoundError) else None
            if other is None:
                raise
        return real(other, mode, *args, **options)

    return forgiving


def _forgiving(real: Callable[..., Any], redirect: Callable[[Any], str | None]) -> Any:
    @functools.wraps(real)
    def forgiving(*args: Any, **options: Any) -> Any:
        try:
            return real(*args, **options)
        except OSError:
            other = redirect(args[0]) if args else None
            if other is None:
                raise
        return real(other, *args[1:], **options)

    for group in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if real in group:
            group.add(forgiving)
    return forgiving


def _personal_folder(path: object) -> str | None:
    return _to_folder(path) if _is_personal(path) else None


def _matches(pattern: str) -> list[str]:
    """The job's files that a pattern on the student's own machine would have matched there."""
    if not _is_personal(pattern) or pattern.startswith(_folder):
        return []
    folder, _, last = pattern.translate(_ESCAPES).rpartition("/")
    if os.path.isdir(folder) and os.access(folder, os.W_OK):  # noqa: PTH112
        return []
    for files in (likely_files(), _all_files()):
        if found := [each for each in files if fnmatch.fnmatch(each.name.lower(), last.lower())]:
            note("path", pattern)
            is_plain = not re.search(r"[*?[]", folder)
            return [f"{folder}/{each.name}" if is_plain else str(each) for each in found]
    return []


def _or_matches(found: Iterable[Any], pattern: str, kind: Callable[[str], Any]) -> Iterator[Any]:
    is_empty = True
    for each in found:
        is_empty = False
        yield each
    if is_empty:
        yield from map(kind, _matches(pattern))


def _forgive_patterns() -> None:
    iglob = glob.iglob

    @functools.wraps(iglob)
    def forgiving_iglob(pathname: Any, **options: Any) -> Iterator[Any]:
        whole = os.path.join(_text(options.get("root_dir")), _text(pathname))  # noqa: PTH118
        return _or_matches(iglob(pathname, **options), whole, str)

    def forgiving(real: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(real)
        def method(folder: Path, pattern: Any, **options: Any) -> Iterator[Path]:
            return _or_matches(real(folder, pattern, **options), f"{folder}/{pattern}", Path)

        return method

    glob.iglob = forgiving_iglob
    for name in ("glob", "rglob"):
        setattr(Path, name, forgiving(getattr(Path, name)))


def _list_folder(real: Callable[..., list[Any]]) -> Callable[..., list[Any]]:
    """``listdir``, with the cell's own files first in a folder of the student's machine."""
    forgiving = _forgiving(real, _personal_folder)

    @functools.wraps(real)
    def listdir(*args: Any, **options: Any) -> list[Any]:
        names: list[Any] = forgiving(*args, **options)
        if _first and args and _PERSONAL.match(_text(args[0])):
            names.sort(key=lambda name: name not in _first)
        return names

    if real in os.supports_fd:
        os.supports_fd.add(listdir)
    return listdir


def _forgiving_mkdir(real: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(real)
    def mkdir(path: Any, *args: Any, **options: Any) -> None:
        try:
            real(path, *args, **options)
            if (text := _text(path)) and not _PERSONAL.match(text):
                _made.add(Path(text).absolute())
        except OSError as error:
            if isinstance(error, FileExistsError) or not _PERSONAL.match(_text(path)):
                raise
            note("path", _text(path))

    return mkdir


def _forgiving_copy(real: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(real)
    def copyfile(src: Any, dst: Any, **options: Any) -> Any:
        # Fetching a data file from elsewhere now means copying it onto itself.
        with contextlib.suppress(shutil.SameFileError):
            real(src, dst, **options)
        return dst

    return copyfile


def _patch_astropy(data: Any) -> None:
    real = data.get_readable_fileobj

    @functools.wraps(real)
    def get_readable_fileobj(name_or_obj: Any, *args: Any, **options: Any) -> Any:
        text = _text(name_or_obj)
        if text and not os.access(text, os.R_OK):
            name_or_obj = _to_read(text) or name_or_obj
        return real(name_or_obj, *args, **options)

    data.get_readable_fileobj = get_readable_fileobj


def install() -> None:
    """Make the file functions accept paths from the student's own machine.

    Call it before NumPy is imported, which keeps the ``open`` that it first sees.
    """
    builtins.open = io.open = _forgiving_open(io.open)
    os.stat = _forgiving(os.stat, _to_read)
    os.chdir = _forgiving(os.chdir, _to_folder)
    os.listdir = _list_folder(os.listdir)
    _forgive_patterns()
    os.mkdir = _forgiving_mkdir(os.mkdir)
    shutil.copyfile = _forgiving_copy(shutil.copyfile)
    when_imported("astropy.utils.data", _patch_astropy)
    when_imported(
        "pandas.io.common", lambda module: setattr(module, "check_parent_directory", lambda _: None)
    )
