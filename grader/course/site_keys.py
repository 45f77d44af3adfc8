"""Changing who has which link to a static site, in ``lms/<assignment>/keys.json``."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_FILES = "lms/*/keys.json"


def moved_site_keys(root: Path, moves: Mapping[str, str]) -> Iterator[tuple[Path, str]]:
    """Each file that changes when links go from one student key to another, and its new text."""
    for path in sorted(root.glob(_FILES)):
        memory = _read(path)
        if moves.keys() & (keys := memory.get("keys", {})).keys():
            memory["keys"] = {
                moves.get(student, student): link
                for student, link in keys.items()
                if student in moves or student not in moves.values()
            }
            yield path, json.dumps(memory, indent=1)


def drop_site_keys(root: Path) -> list[str]:
    """Forget every link, and delete its pages. Returns the assignments that had a site."""
    paths = sorted(root.glob(_FILES))
    for path in paths:
        path.write_text(json.dumps(_read(path) | {"keys": {}}, indent=1), encoding="utf-8")
        path.with_name("links.csv").unlink(missing_ok=True)
        for pages in path.parent.glob("site/*/"):
            shutil.rmtree(pages)
    return [path.parent.name for path in paths]


def _read(path: Path) -> dict[str, dict[str, str]]:
    """A damaged file holds no links. `fitgrade handout` says what to do about it."""
    with suppress(ValueError):
        match json.loads(path.read_bytes()):
            case {"keys": dict()} as memory:
                return dict(memory)
    return {}
