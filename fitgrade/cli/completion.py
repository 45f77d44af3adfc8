"""What the shell offers for an argument. It runs at each Tab, so no course is loaded."""

from pathlib import Path

import click


def assignment_names(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    root = _course_folder()
    paths = root.glob("assignments/[!.]*.toml") if root else ()
    return sorted(path.stem for path in paths if path.stem.startswith(typed))


def exercise_ids(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    from generator.bank import Bank

    return [each for each in Bank(_course_folder()).ids() if each.startswith(typed)]


def _course_folder() -> Path | None:
    """As ``find_course``, whose package takes longer to import than a key press may."""
    here = Path.cwd()
    return next((each for each in (here, *here.parents) if (each / "course.toml").is_file()), None)
