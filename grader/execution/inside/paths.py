"""Says what stands here for a path from the student's own machine, or from Colab.

Colab's ``/content`` is the working folder. Any other path is only redirected once it has failed,
and only into the job's own folders.
"""

# Paths stay as they were typed, which pathlib would not leave them.
# ruff: noqa: PTH100, PTH103, PTH118, PTH119, PTH120

import fnmatch
import os
import re
import shlex
import shutil
import sys
import tempfile
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from . import intentions
from .hooks import note, repairs

_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_PERSONAL = re.compile(
    r"[A-Za-z]:[\\/]|\\\\|~|\.\.|/(Users|home|content|kaggle|Volumes|media|mnt|g?drive)(/|$)"
)
_DRIVE_LITERAL = re.compile(r"""(?<![\w"'\\])([fF]?)(["'])([A-Za-z]:\\[^"'\n]*)\2""")
# What Python makes of `data\rocket.csv` in a string with no r before it.
_ESCAPES = str.maketrans(
    {"\\": "/", "\a": "/a", "\b": "/b", "\f": "/f", "\n": "/n", "\r": "/r", "\t": "/t", "\v": "/v"}
)
_ONE_NAME = re.compile(r"[^\n]*(?:\n[^\W\d][^\n,;]*){1,3}\.[A-Za-z]\w{0,4}")
"""Such as ``data\\new.csv``, in which Python has read a line break."""
_COPY_NUMBER = re.compile(r" ?\(\d+\)(?=\.\w+$)")

_COLAB = re.compile(r"/content(?!/+g?drive(?:/|$))(?=/|$)")
_COLAB_WORD = re.compile(
    r"""(?<![^\s=<>(])(?:(["'])(/content(?:/[^"'\n]*)?)\1"""
    r"""|/content(?:/(?:\\ |[^\s;&|<>()"'])*)?(?![\w.-]))"""
)

_files: dict[str, list[tuple[list[str], str]]] = {}
_entered: dict[str, str] = {}
"""The folders elsewhere that the notebook changed into, with where that took it."""
_taken: set[str] = set()
"""The paths that one of the job's files has stood for."""
_first: list[str] = []
_folder = ""
_aside = ""
"""Holds what is saved elsewhere, in folders of the same names."""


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


def is_likely(path: str) -> bool:
    return os.path.basename(path) in _first


def find(name: str) -> Path | None:
    """The job's file that goes by this name."""
    found = _namesake(name)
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


def text_of(path: object) -> str:
    """Empty for what is no path, and until there is a job."""
    return os.fsdecode(path) if _folder and isinstance(path, str | bytes | os.PathLike) else ""


def _is_in(path: str, folder: str) -> bool:
    return f"{path}{os.sep}".startswith(folder + os.sep)


def is_impossible(path: str) -> bool:
    """Whether it is a Windows path, which this system would take for a strange file name."""
    return sys.platform != "win32" and bool(_DRIVE.match(path))


def is_elsewhere(path: str) -> bool:
    """Whether it lies outside the folders in which a notebook makes its own files."""
    if is_impossible(path) or path.startswith(("~", "\\\\", "..\\")):
        return True
    whole = os.path.abspath(path)
    own = (_folder, os.environ.get("TMPDIR", _folder))
    is_own = any(_is_in(whole, each) for each in own) or os.path.dirname(whole) == "/tmp"
    return not (is_own or _COLAB.match(path))


def is_personal(path: str) -> bool:
    """Whether it looks like a place where a student keeps files."""
    # `~` and `..` have often been expanded by now, to somewhere near the job's folder.
    is_such = _PERSONAL.match(path) or path.startswith(str(Path.home()))
    return bool(is_such) and not path.startswith(_folder)


def here(path: str) -> str:
    """The path, with ``/content`` or a folder that was entered put as the folder that it is."""
    if _COLAB.match(path):
        return _folder + path.removeprefix("/content")
    for entered in sorted(_entered, key=len, reverse=True):
        if f"{(plain := path.translate(_ESCAPES))}/".startswith(f"{entered}/"):
            note("path", path)
            return _entered[entered] + plain.removeprefix(entered)
    return path


def aside(path: str) -> str:
    """Where a path elsewhere is kept, so that no data file is overwritten."""
    global _aside
    _aside = _aside or tempfile.mkdtemp()
    parts = path.translate(_ESCAPES).replace(":", "").split("/")
    return os.path.join(_aside, *("_up" if part == ".." else part for part in parts))


def kept(path: str) -> str | None:
    """What the notebook has saved under this path elsewhere."""
    if _aside and is_elsewhere(path) and os.access(aside(path), os.F_OK):
        note("path", path)
        return aside(path)
    return None


def _namesake(path: str) -> str | None:
    parts = _parts(path)
    candidates = _files.get(parts[-1]) or _files.get(_COPY_NUMBER.sub("", parts[-1]))
    if not candidates or "site-packages" in parts or path.startswith(sys.base_prefix + "/lib"):
        return None
    found = max(candidates, key=lambda each: len(each[0]) * (parts[-len(each[0]) :] == each[0]))[1]
    # The notebook may have removed or renamed it.
    return found if os.access(found, os.F_OK) else None


def to_read(path: str) -> str | None:
    """The job's file to read in place of a missing one, unless the notebook expects it missing."""
    found = _namesake(path)
    if not found or intentions.is_caught() or intentions.is_product(path):
        return None
    note("path", path)
    _taken.add(path)
    return found


def note_absent(path: str) -> None:
    """Record that the notebook was told of no such path: on its author's machine there may be."""
    # A reader that takes a file's name or its text, as Astropy's does, tries the text as a name.
    is_text = "\n" in path and not _ONE_NAME.fullmatch(path)
    if not is_text and intentions.is_asked_for(path):
        note("absent", path)


def forget_absent(folder: str) -> None:
    """A notebook that looks for a folder, and then makes it or is let in, lacks nothing."""
    for kind, path in list(repairs):
        if kind == "absent" and path.rstrip("/") == folder.rstrip("/"):
            del repairs[kind, path]


def to_look_at(path: str) -> str | None:
    if _namesake(path) and not intentions.wants_the_truth(is_elsewhere(path)):
        return to_read(path)
    return None


def to_write(path: str) -> str | None:
    """Where to write a file whose folder is missing. That folder is made."""
    place = here(path)
    if is_elsewhere(place):
        place = aside(path)
    folder = os.path.dirname(place)
    if not os.access(folder, os.F_OK):
        if not folder or (not is_elsewhere(path) and intentions.is_caught()):
            return None
        os.makedirs(folder, exist_ok=True)
    note("path", path)
    return place


def _likely_folder(path: str) -> str:
    note("path", path)
    parts = [part for part in _parts(path) if part]
    for own_parts, file in (each for group in _files.values() for each in group):
        if len(own_parts) > 1 and own_parts[-2:-1] == parts[-1:]:
            return str(Path(file).parent)
    return _folder


def to_enter(path: str) -> str | None:
    """The folder to change into in place of a missing one. From now on it goes by both names."""
    saved = kept(path)
    if not saved and intentions.is_caught():
        return None
    forget_absent(path)
    folder = _likely_folder(path)
    if saved:
        shutil.copytree(saved, folder, dirs_exist_ok=True)
    if is_elsewhere(path) and is_personal(path) and not path.startswith(".."):
        _entered[path.translate(_ESCAPES).rstrip("/")] = folder
    return folder


def to_list(path: str) -> str | None:
    return _likely_folder(path) if is_personal(path) and not intentions.is_caught() else None


def taken_from(folder: str) -> list[str]:
    """The names of the files that were read as if they lay in this folder."""
    places = (each.translate(_ESCAPES).rpartition("/") for each in sorted(_taken))
    return [name for at, _, name in places if at == folder.translate(_ESCAPES).rstrip("/")]


def matches(pattern: str) -> list[str]:
    """The job's files that a pattern on the student's own machine would have matched there."""
    folder, _, last = pattern.translate(_ESCAPES).rpartition("/")
    if not is_personal(pattern) or os.access(here(folder), os.W_OK):
        return []
    for files in (likely_files(), _all_files()):
        if found := [each for each in files if fnmatch.fnmatch(each.name.lower(), last.lower())]:
            note("path", pattern)
            is_plain = not re.search(r"[*?[]", folder)
            return [f"{folder}/{each.name}" if is_plain else str(each) for each in found]
    return []


def for_program(path: str) -> str:
    """A Colab path for another program, which may read, overwrite or remove what it names."""
    if not _folder or not f"{path}/".startswith("/content/"):
        return path
    if (place := here(path)) != path:
        return place
    note("path", path)
    place = aside(path)
    os.makedirs(os.path.dirname(place), exist_ok=True)
    if not os.access(place, os.F_OK) and (found := _namesake(path)):
        shutil.copyfile(found, place)
    return place


def for_shell(command: str) -> str:
    """The command with Colab's paths put as ours."""

    def replaced(match: re.Match[str]) -> str:
        if quote := match[1]:
            return quote + for_program(match[2]) + quote
        # What the shell is to expand stays outside the quotes.
        plain, *rest = re.split(r"([*?[{$`])", match[0], maxsplit=1)
        return shlex.quote(for_program(plain.replace("\\ ", " "))) + "".join(rest)

    return _COLAB_WORD.sub(replaced, command)
