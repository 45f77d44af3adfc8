"""The files that go out with an exercise: all that is in ``exercises/<id>/``."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from generator.errors import AuthorError

MOST_FILES, MOST_MB = 500, 100
_DEBRIS = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")


def attachment_folder(root: Path, exercise_id: str) -> Path:
    return root / "exercises" / exercise_id


def attachment_paths(root: Path, exercise_id: str) -> dict[str, Path]:
    """By path within that folder. Hidden files and what editors leave behind stay at home."""
    folder, found = attachment_folder(root, exercise_id), {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if not any(
            p.startswith((".", "~$")) or p.endswith("~") or p in _DEBRIS for p in name.parts
        ):
            if path.is_symlink() and not path.is_file():
                raise AuthorError(
                    f"{path} is a link to a folder, or to nothing. Copy the files in."
                )
            if path.is_file():
                found[name.as_posix()] = path
    if len(found) > MOST_FILES or sum(e.stat().st_size for e in found.values()) > MOST_MB * 2**20:
        raise AuthorError(
            f"{folder} is handed out whole, and holds over {MOST_FILES} files or {MOST_MB} MB. "
            "Take out what students do not need."
        )
    return found


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Let a solution import its helpers. They are then forgotten, so no other gets them."""
    if not folder.is_dir():
        yield
        return
    known, was_off = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.path_importer_cache.pop(str(folder), None)
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = was_off
        new = {name: vars(sys.modules[name]) for name in sys.modules.keys() - known}
        places = {
            n: each.get("__file__") or [*each.get("__path__", ()), ""][0] for n, each in new.items()
        }
        sys.path.remove(str(folder))
        for name, place in places.items():
            if Path(place).is_relative_to(folder):
                del sys.modules[name]
