"""The course's environments: one requirements file for each, in ``environments/``."""

import re
from pathlib import Path

from generator.errors import UserError
from grader.course.folder import Course
from grader.execution.environment import Environment

FOLDER = "environments"
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")


def environments_of(course: Course) -> list[Environment]:
    paths = sorted((course.root / FOLDER).glob("*.txt"))
    named = (path for path in paths if _NAME.fullmatch(path.stem) and path.is_file())
    return [Environment(path.stem, path.read_text("utf-8-sig", "replace")) for path in named]


def built_environments(course: Course) -> list[Environment]:
    """Those that can be used on this machine."""
    return [each for each in environments_of(course) if each.is_built]


def built_environment(course: Course, name: str) -> Environment | None:
    built = built_environments(course) if name else ()
    return next((each for each in built if each.name == name), None)


def environment_path(course: Course, name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise UserError(
            f"{name!r} cannot name an environment. Use up to 40 small letters, digits and hyphens."
        )
    return course.root / FOLDER / f"{name}.txt"
