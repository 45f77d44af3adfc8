"""Making a file or a folder that appears whole, private, and never in place of another."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from generator.errors import UserError


@contextmanager
def new_folder(folder: Path, outside: Path | None = None) -> Iterator[Path]:
    """Yields a folder to fill, which then takes the name ``folder``."""
    target = folder.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{folder} is not empty, and nothing is overwritten. Name a new folder.")
    if outside and target.is_relative_to(outside):
        raise UserError(
            f"{folder} lies inside this course. Name one beside it, as ../{target.name}"
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=target.parent, prefix=".", suffix=".part"))
    try:
        yield draft
        if target.exists():  # it may be someone's working directory, so it stays
            target.chmod(0o700)
            for child in draft.iterdir():
                child.rename(target / child.name)
        else:
            draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yields a file to write, which then takes the name ``path``."""
    refuse_existing(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".part")
    os.close(descriptor)
    try:
        yield Path(name)
        path.touch(mode=0o600, exist_ok=False)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise UserError(f"{path} exists, and nothing is overwritten. Move it, or name another.")
