"""Makes Python's file functions follow ``paths``."""

# These wrap what pathlib itself calls.
# ruff: noqa: PTH103, PTH112, PTH118, PTH119, PTH120

import builtins
import fnmatch
import functools
import glob
import io
import os
import pkgutil
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from . import paths
from .hooks import note, when_imported

Function = Callable[..., Any]

_PLAIN = ("lstat", "remove", "unlink", "rmdir", "chmod", "utime", "open")


def _here(path: Any) -> Any:
    text = paths.text_of(path)
    return place if text and (place := paths.here(text)) != text else path


def _to_read(path: str) -> str | None:
    return paths.kept(path) or paths.to_read(path)


def _to_look_at(path: str) -> str | None:
    return paths.kept(path) or paths.to_look_at(path)


def _readable(path: Any) -> Any:
    text, place = paths.text_of(path), _here(path)
    if not text or os.access(place, os.R_OK):
        return place
    if (other := _to_read(text)) is None:
        paths.note_absent(text)
    return other or place


def _writable(path: Any) -> Any:
    text, place = paths.text_of(path), _here(path)
    if not text:
        return path
    folder = os.path.dirname(os.fsdecode(place).rstrip("/")) or "."
    if paths.is_impossible(os.fsdecode(place)) or not os.access(folder, os.F_OK):
        return paths.to_write(text) or place
    return place


def _replace(name: str, function: Function) -> None:
    real = getattr(os, name)
    for group in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if real in group:
            group.add(function)
    setattr(os, name, functools.wraps(real)(function))


def _forgiving(
    real: Function,
    redirect: Callable[[str], str | None],
    failure: type[OSError] = OSError,
    seeks: bool = False,
) -> Function:
    """A function that ``seeks`` wants what is there already, so its failure is noted."""

    def forgiving(*args: Any, **options: Any) -> Any:
        if not args or not (text := paths.text_of(args[0])):
            return real(*args, **options)
        try:
            return real(_here(args[0]), *args[1:], **options)
        except failure:
            if (other := redirect(text)) is None:
                if seeks:
                    paths.note_absent(text)
                raise
        return real(other, *args[1:], **options)

    return forgiving


def _forgiving_open(real: Function) -> Function:
    reading = _forgiving(real, _to_read, seeks=True)
    writing = _forgiving(real, paths.to_write, FileNotFoundError)

    @functools.wraps(real)
    def forgiving(file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
        if "r" in mode:
            return reading(file, mode, *args, **options)
        if paths.is_impossible(paths.text_of(file)):
            file = _writable(file)
        return writing(file, mode, *args, **options)

    return forgiving


def _forgiving_listdir(real: Function) -> Function:
    def listdir(*args: Any, **options: Any) -> Any:
        text = paths.text_of(args[0]) if args else ""
        if not text:
            return real(*args, **options)
        try:
            names = real(_here(args[0]))
        except OSError:
            if (saved := paths.kept(text)) and (names := real(saved)):
                names = list(dict.fromkeys(names + paths.taken_from(text)))
            elif folder := paths.to_list(text) or saved:
                names = real(folder)
            else:
                paths.note_absent(text)
                raise
        if paths.is_personal(text):
            names.sort(key=lambda name: not paths.is_likely(name))
        return names

    return listdir


def _forgiving_mkdir(real: Function) -> Function:
    def mkdir(path: Any, *args: Any, **options: Any) -> None:
        paths.forget_absent(paths.text_of(path))
        place = _here(path)
        text = paths.text_of(place)
        if not paths.is_impossible(text):
            try:
                real(place, *args, **options)
                return
            except OSError as error:
                is_ours = not (text and paths.is_personal(text) and paths.is_elsewhere(text))
                if is_ours or isinstance(error, FileExistsError):
                    raise
        note("path", text)
        os.makedirs(paths.aside(text), exist_ok=True)

    return mkdir


def _forgiving_rename(real: Function) -> Function:
    def rename(src: Any, dst: Any, **options: Any) -> None:
        if text := paths.text_of(src):
            src = paths.kept(text) or _here(src)
        real(src, dst if options else _writable(dst), **options)

    return rename


def _forgiving_copy(real: Function) -> Function:
    @functools.wraps(real)
    def copy(src: Any, dst: Any, *args: Any, **options: Any) -> Any:
        source, target = _readable(src), _writable(dst)
        if source is src and target is dst:
            return real(src, dst, *args, **options)
        if os.path.isdir(target):
            name = os.path.basename(src)
            dst, target = os.path.join(dst, name), os.path.join(target, name)
        # Fetching a data file from elsewhere may now mean copying it onto itself.
        if os.path.realpath(source) != os.path.realpath(target):
            real(source, target, *args, **options)
        return dst

    return copy


def _found(search: Callable[[str], Iterable[Any]], start: str, pattern: str) -> Iterator[str]:
    """What ``search`` finds from ``start``, a path on the student's machine, named as there."""
    folder, _, last = pattern.rpartition("/")
    top = start
    while glob.has_magic(top):
        top = os.path.dirname(top)
    found: list[str] = []
    if (place := paths.here(top)) != top or (place := paths.kept(top) or top) != top:
        place, top = place.rstrip("/"), top.rstrip("/")
        there = search(place + start.removeprefix(top))
        found = [top + str(each).removeprefix(place) for each in there]
    found = found or list(map(str, search(start)))
    if found and paths.kept(folder):
        found += [f"{folder}/{name}" for name in fnmatch.filter(paths.taken_from(folder), last)]
    found.sort(key=lambda each: not paths.is_likely(each))
    yield from dict.fromkeys(found or paths.matches(pattern))


def _forgive_patterns() -> None:
    iglob = glob.iglob

    @functools.wraps(iglob)
    def forgiving_iglob(pathname: Any, **options: Any) -> Iterator[Any]:
        root = paths.text_of(options.get("root_dir"))
        whole = os.path.join(root, paths.text_of(pathname))
        if not isinstance(pathname, str) or not whole or not paths.is_personal(whole):
            return iglob(pathname, **options)
        options.pop("root_dir", None)
        found = _found(lambda start: iglob(start, **options), whole, whole)
        prefix = whole.removesuffix(pathname)
        return (each.removeprefix(prefix) for each in found)

    def forgiving(real: Function) -> Function:
        @functools.wraps(real)
        def method(folder: Path, pattern: Any, **options: Any) -> Any:
            text = paths.text_of(folder)
            if not text or not paths.is_personal(text):
                return real(folder, pattern, **options)
            found = _found(lambda at: real(Path(at), pattern, **options), text, f"{text}/{pattern}")
            return map(Path, found)

        return method

    glob.iglob = forgiving_iglob
    for name in ("glob", "rglob"):
        setattr(Path, name, forgiving(getattr(Path, name)))


def _importer(entry: str) -> Any:
    """For an entry of ``sys.path`` such as ``/content/lib``."""
    if paths.text_of(entry) and paths.is_personal(entry):
        place = paths.kept(entry) or paths.here(entry)
        if place != entry and (importer := pkgutil.get_importer(place)):
            return importer
    raise ImportError


def _patch_astropy(data: Any) -> None:
    real = data.get_readable_fileobj

    @functools.wraps(real)
    def get_readable_fileobj(name_or_obj: Any, *args: Any, **options: Any) -> Any:
        return real(_readable(name_or_obj), *args, **options)

    data.get_readable_fileobj = get_readable_fileobj


def install() -> None:
    """Call it before NumPy is imported, which keeps the ``open`` that it first sees."""
    builtins.open = io.open = _forgiving_open(io.open)
    for name in _PLAIN:
        _replace(name, _forgiving(getattr(os, name), paths.kept))
    for name in ("rename", "replace"):
        _replace(name, _forgiving_rename(getattr(os, name)))
    _replace("scandir", _forgiving(os.scandir, paths.kept, seeks=True))
    _replace("stat", _forgiving(os.stat, _to_look_at, seeks=True))
    _replace("chdir", _forgiving(os.chdir, paths.to_enter, seeks=True))
    _replace("listdir", _forgiving_listdir(os.listdir))
    _replace("mkdir", _forgiving_mkdir(os.mkdir))
    for name in ("copyfile", "copy", "copy2", "move"):
        setattr(shutil, name, _forgiving_copy(getattr(shutil, name)))
    _forgive_patterns()
    sys.path_hooks.insert(0, _importer)
    when_imported("astropy.utils.data", _patch_astropy)
    when_imported(
        "pandas.io.common", lambda module: setattr(module, "check_parent_directory", lambda _: None)
    )
