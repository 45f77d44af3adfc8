"""Writing a file or a folder whole or not at all, whatever stops the writing."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from generator.errors import UserError
from generator.unfinished import clear_abandoned, draft_file, draft_folder, is_draft

Access = Literal["private", "usual", "public"]
"""Who may read a file: the user alone, those whom an editor's save would let, or everyone."""


def write_whole(
    path: Path, content: str | bytes, access: Access = "private", *, durable: bool = False
) -> None:
    """As `whole_file`, for content that is at hand."""
    with whole_file(path, access, durable=durable) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)


def write_once(path: Path, content: bytes, first: Path) -> None:
    """As `write_whole`, but as a link to ``first`` if that is another file with this content."""
    if path != first:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with suppress(OSError):  # this file system has no links, or no more
            return path.hardlink_to(first)
    return write_whole(path, content, "usual")


@contextmanager
def whole_file(
    path: Path, access: Access = "private", *, durable: bool = False, replace: bool = True
) -> Iterator[BinaryIO]:
    """Yields a file to write, which then takes the name ``path``. Until then the old one stays.

    With "usual" access, a file that exists keeps its mode and any symbolic link to it. A
    ``durable`` one also outlasts a power cut, which takes time. An `OSError` names ``path``.
    """
    with _naming(path):
        if _is_stream(path):
            with path.open("wb") as stream:
                yield stream
            return
        is_followed = access == "usual" and path.is_symlink()
        target = Path(os.path.realpath(path)) if is_followed else path
        target.parent.mkdir(parents=True, exist_ok=True)
        old_mode = target.stat().st_mode if access == "usual" and target.exists() else None
        by_umask = access == "usual" and old_mode is None
        with draft_file(target.parent, 0o666 if by_umask else 0o600) as draft:
            with draft.open("r+b") as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            if access == "public" or old_mode:
                draft.chmod(stat.S_IMODE(old_mode or 0o644))
            if replace:
                draft.replace(target)
            else:
                _name_if_free(draft, target)


@contextmanager
def new_file(path: Path, access: Access = "private") -> Iterator[BinaryIO]:
    """As `whole_file`, but never in place of another."""
    refuse_existing(path)
    with whole_file(path, access, durable=True, replace=False) as file:
        yield file


@contextmanager
def new_folder(folder: Path, last: str = "") -> Iterator[Path]:
    """Yields a private folder to fill, which then takes the name ``folder``.

    An empty folder of that name may be someone's working directory, so it stays, and the content
    is moved into it. The file ``last``, which should mark it as complete, goes after the others.
    """
    target = folder.resolve()
    clear_abandoned(target)
    exists = target.exists()
    if exists and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{folder} is not empty, and nothing is overwritten. Name a new folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with _naming(folder), draft_folder(target if exists else target.parent) as draft:
        yield draft
        if not exists:
            draft.rename(target)
            return
        target.chmod(0o700)
        with ExitStack() as undo:
            for child in sorted(draft.iterdir(), key=lambda each: each.name == last):
                undo.callback(child.rename(target / child.name).rename, child)
            undo.pop_all()


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise UserError(f"{path} exists, and nothing is overwritten. Move it, or name another.")


def _name_if_free(draft: Path, path: Path) -> None:
    try:
        path.hardlink_to(draft)
    except OSError:  # the name is taken, or this file system has no links
        refuse_existing(path)
        draft.rename(path)


def _is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, such as ``/dev/stdout``, which must not be replaced."""
    return str(path.parent) in ("/dev", "/dev/fd") or (path.exists() and not path.is_file())


@contextmanager
def _naming(place: Path) -> Iterator[None]:
    """A failed write names no file, or a draft that is gone by the time anyone reads of it."""
    try:
        yield
    except OSError as error:
        named = Path(str(error.filename))
        if error.errno and (error.filename is None or any(map(is_draft, (named, *named.parents)))):
            raise OSError(error.errno, error.strerror, str(place)) from error
        raise
