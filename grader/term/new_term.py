"""The next term's course: the same material, with nothing of the last term's students."""

import re
import shutil
import tomllib
from pathlib import Path

from generator.files import write_whole
from grader.course import Course
from grader.course.creation import init_course
from grader.term.folders import new_folder

MATERIAL = ("assignments", "exercises", "solutions")
# Last term's deadline would make everyone late, and its Canvas course would get the new grades.
OF_ONE_TERM = ("due", "opens", "students", "canvas_url", "canvas_id")


def new_term(course: Course, folder: Path) -> list[str]:
    """Returns the settings that were commented out, as ``hw1.toml: due``."""
    for name in course.assignment_names():
        course.assignment(name)  # a file that cannot be read is named where it can be mended
    retired = []
    with new_folder(folder, outside=course.root) as root:
        init_course(root)
        shutil.rmtree(root / "assignments")
        write_whole(root / "roster.csv", "id,name,email\n")
        shutil.copyfile(course.root / "course.toml", root / "course.toml")
        for name in MATERIAL:
            if (course.root / name).is_dir():
                skipped = shutil.ignore_patterns("__pycache__", ".*")
                shutil.copytree(course.root / name, root / name, ignore=skipped, dirs_exist_ok=True)
        for path in (root / "course.toml", *sorted(root.glob("assignments/*.toml"))):
            text = path.read_text(encoding="utf-8-sig")
            for setting in filter(tomllib.loads(text).__contains__, OF_ONE_TERM):
                text = _commented_out(text, setting)
                retired.append(f"{path.name}: {setting}")
            write_whole(path, text)
    return retired


def _commented_out(text: str, setting: str) -> str:
    """A value may run over several lines."""
    lines = text.split("\n")
    starts = re.compile(rf"""\s*["']?{setting}["']?\s*=""")
    start = next(index for index, line in enumerate(lines) if starts.match(line))
    end = next(end for end in range(start + 1, len(lines) + 1) if _is_toml(lines[start:end]))
    lines[start:end] = [f"# {line}" for line in lines[start:end]]
    return "\n".join(lines)


def _is_toml(lines: list[str]) -> bool:
    try:
        tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError:
        return False
    return True
