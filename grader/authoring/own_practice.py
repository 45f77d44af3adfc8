"""Which practice notebooks were drawn on this machine, by this user.

Where there is no sandbox, `check` runs only those without asking.
"""

import contextlib
import hashlib
import os
from pathlib import Path

from generator.files import write_whole
from grader.authoring.practice import Practice


def remember(notebook: Path, practice: Practice) -> None:
    """Note that `practice` wrote this file. If that fails, `check` will merely ask."""
    with contextlib.suppress(OSError):
        record = _record(notebook, practice)
        record.parent.mkdir(parents=True, exist_ok=True)
        write_whole(record, "")


def was_drawn_here(notebook: Path, practice: Practice) -> bool:
    """Whether `practice` wrote this very file, and no download has since taken its place.

    The seed alone would not do: a whole class may use one, and so may its instructor.
    """
    # Browsers and mail programs on Windows give what they save this hidden stream.
    downloaded = os.access(f"{notebook}:Zone.Identifier", os.F_OK)
    return not downloaded and os.access(_record(notebook, practice), os.F_OK)


def _record(notebook: Path, practice: Practice) -> Path:
    described = repr((os.path.normcase(notebook.resolve()), practice.exercises, practice.seed))
    folder = Path(os.environ.get("LOCALAPPDATA") or Path.home(), "fitgrade", "practice")
    return folder / hashlib.sha256(described.encode()).hexdigest()
