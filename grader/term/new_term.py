"""The next term's course: the same material, with nothing of the last term's students."""

import re
import shutil
import stat
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from generator.errors import UserError
from generator.files import new_folder, whole_file, write_whole
from grader.course import Course
from grader.course.creation import ignore_private_files, init_course
from grader.term.material import Material

# Last term's deadline would make everyone late, and its Canvas course would get the new grades.
OF_ONE_TERM = ("due", "opens", "students", "canvas_url", "canvas_id")


@dataclass(frozen=True)
class NewTerm:
    retired: Sequence[str]
    """The settings that were commented out, as ``hw1.toml: due``."""
    left_out: Mapping[str, Sequence[Path]]
    """By the reason for it."""
    doubtful: Sequence[Path]
    """Tables that were copied because a solution names them, but look like class lists."""


def new_term(course: Course, folder: Path) -> NewTerm:
    """Copy the instructor's material to a new or empty folder, whole or not at all."""
    for name in course.assignment_names():
        course.assignment(name)  # a file that cannot be read is named where it can be mended
    if folder.resolve().is_relative_to(course.root):
        raise UserError(
            f"{folder} lies inside this course. Name one beside it, as ../{folder.resolve().name}"
        )
    with new_folder(folder, last="course.toml") as root:
        material = Material(course)
        init_course(root)
        (root / "assignments" / "hw1.toml").unlink()
        write_whole(root / "roster.csv", "id,name,email\n")
        for path in material.files:
            _copy(course.root / path, root / path)
        lines = (root / ".gitignore").read_bytes().splitlines(keepends=True)
        own = (x for x in lines if not material.traces.mentions_one(x.decode(errors="replace")))
        write_whole(root / ".gitignore", b"".join(own), "usual")
        ignore_private_files(root)
        retired = _retire_settings(root)
    return NewTerm(retired, material.left_out, material.doubtful)


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as original, whole_file(target) as copy:
        shutil.copyfileobj(original, copy)
    target.chmod(source.stat().st_mode & 0o777 | stat.S_IRUSR | stat.S_IWUSR)


def _retire_settings(root: Path) -> list[str]:
    retired = []
    for path in (root / "course.toml", *sorted(root.glob("assignments/[!.]*.toml"))):
        text = path.read_text(encoding="utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
        for setting in filter(tomllib.loads(text).__contains__, OF_ONE_TERM):
            text = _commented_out(text, setting)
            retired.append(f"{path.name}: {setting}")
        write_whole(path, text, "usual")
    return retired


def _commented_out(text: str, setting: str) -> str:
    """A value may run over several lines. A list of students is emptied too."""
    lines = text.split("\n")
    starts = re.compile(rf"""\s*["']?{setting}["']?\s*=""")
    start = next(index for index, line in enumerate(lines) if starts.match(line))
    end = next(end for end in range(start + 1, len(lines) + 1) if _is_toml(lines[start:end]))
    kept = ["students = []"] if setting == "students" else lines[start:end]
    lines[start:end] = [f"# {line}" for line in kept]
    return "\n".join(lines)


def _is_toml(lines: list[str]) -> bool:
    try:
        tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError:
        return False
    return True
