"""Choosing the files that go with an assignment, and keeping from students those that must not."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from generator.attachments import MOST_FILES, MOST_MB
from generator.errors import UserError
from generator.pictures import is_picture
from grader.authoring.importing.model import Master, SupportFiles

_DEBRIS = re.compile(r"\.ipynb_checkpoints|__pycache__|__MACOSX|\.DS_Store|\.git|.*\.pyc|.*~")
_SECRET_NAME = re.compile(
    r"(?<![a-z])(solutions?|soln?s?|hidden|autograder|answers?([ _-]?key)?)(?![a-z])"
)
_SECRET_TEXT = re.compile(
    rb"""BEGIN (SOLUTION|HIDDEN TESTS)|# SOLUTION( NO PROMPT)?\s*$|hidden(['"]: |=)True""", re.M
)
_EXPORTS = (".html", ".md", ".pdf", ".py", ".tex")
_MOST_FOR_GRADING = 2**20


def files_under(
    top: Path, folder: Path, notes: list[str], is_wanted: Callable[[Path], bool] = lambda _: True
) -> Iterator[Path]:
    """``top``, or the files in it. No link is followed out of ``folder``."""
    name = os.path.relpath(top, folder)
    if _DEBRIS.fullmatch(top.name) and top != folder:
        return
    if top != folder and not is_wanted(top):
        return
    if not top.resolve().is_relative_to(folder) or (top.is_symlink() and not top.is_file()):
        notes.append(f"Left out: {name}, a link or a path out of the folder. Copy it in.")
    elif top != folder and top.name.startswith("."):
        notes.append(f"Left out: {name}, since hidden files are not handed out.")
    elif top.is_file():
        yield top
    elif not top.is_dir():
        notes.append(f"Left out: {name}, which is not there.")
    elif top == folder or not (top / "course.toml").exists():
        for child in sorted(top.iterdir()):
            yield from files_under(child, folder, notes, is_wanted)


def read_files(paths: Iterable[Path], base: Path) -> dict[str, bytes]:
    """By path from ``base``."""
    found: dict[str, bytes] = {}
    size = 0
    for path in paths:
        size += path.stat().st_size
        if len(found) >= MOST_FILES or size > MOST_MB * 2**20:
            raise UserError(
                f"{base} has over {MOST_FILES} files or {MOST_MB} MB to hand out. "
                "Move away what students do not need."
            )
        found[path.relative_to(base).as_posix()] = path.read_bytes()
    return found


def is_named(name: str, text: str) -> bool:
    """Whether the text names this file, or imports it."""
    path = PurePosixPath(name)
    if re.search(rf"(?<![\w-]){re.escape(path.name)}(?![\w-])", text):
        return True
    module = rf"^\s*(from|import)\s.*\b{re.escape(path.stem)}\b"
    return path.suffix in (".py", "") and bool(re.search(module, text, re.MULTILINE))


def withhold_secrets(
    files: SupportFiles, masters: Sequence[Master], notes: list[str], delimiters: Sequence[str] = ()
) -> None:
    """Take out of the handout what may hold solutions. The tests keep those that they name."""
    shown = "\n".join(piece.text for master in masters for piece in master.pieces)
    tests = "\n".join(test.code for master in masters for test in master.tests)
    marked = (each.hand_marked for master in masters for each in master.pieces)
    answers = "\n".join(each.model_answer for each in marked if each)
    exports = {master.path.stem + suffix for master in masters for suffix in _EXPORTS}
    for name, content in list(files.handed_out.items()):
        is_copy = ".ipynb" in name or PurePosixPath(name).name in exports
        is_suspect = is_copy or bool(_SECRET_NAME.search(name.lower()))
        if name.endswith(".ipynb"):
            why = "a notebook may hold solutions"
        elif _SECRET_TEXT.search(content) or any(each.encode() in content for each in delimiters):
            why = "it has a solution or hidden tests in it"
        elif is_suspect and not is_named(name, shown):
            why = "its name suggests solutions or hidden tests"
        elif is_picture(name) and is_named(name, answers) and not is_named(name, shown):
            why = "only a model answer shows it"
        else:
            if is_suspect:
                notes.append(f"{name} is handed out, since the students' notebook names it.")
            continue
        del files.handed_out[name]
        files.withheld.append(name)
        notes.append(f"Not handed out: {name}, since {why}.")
        if is_named(name, tests):
            files.for_grading[name] = content
    room = _MOST_FOR_GRADING
    for name, content in list(files.for_grading.items()):
        if len(content) > room:
            del files.for_grading[name]
            notes.append(f"Left out: {name}. Files for the tests alone may take 1 MB in all.")
        else:
            room -= len(content)
            notes.append(f"{name} is kept whole in the solution file, for grading only.")
