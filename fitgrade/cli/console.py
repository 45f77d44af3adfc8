"""What the commands share: opening the course, naming paths and showing progress."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fitgrade.cli.completion import assignment_names
from fitgrade.terminal import say

if TYPE_CHECKING:
    from grader.course import Assignment


assignment_argument = click.argument("name", metavar="ASSIGNMENT", shell_complete=assignment_names)


def open_assignment(name: str) -> "Assignment":
    from grader.course import open_course

    return open_course().assignment(name)


def say_environments_stay(assignment: "Assignment", where: str, remedy: str) -> None:
    """Warn, if the course has environments, that grading ``where`` goes on without them."""
    from grader.course.environments import environments_of

    if names := [each.name for each in environments_of(assignment.course)]:
        lacking = f"{where} cannot use the course's environments ({', '.join(names)})"
        say(f"{lacking}, so work that needs one is held. {remedy}", err=True)


def near(path: Path) -> str:
    """A path as it is shortest to type from here."""
    return os.path.relpath(path) if path.is_relative_to(Path.cwd().resolve()) else str(path)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal. In a log, a line for each hundred, and after 20 s of silence."""
    if not sys.stderr.isatty():
        said = time.monotonic()

        def log(done: int, total: int) -> None:
            nonlocal said
            if not done % 100 or time.monotonic() > said + 20:
                say(f"{label} {done}/{total}", err=True)
                said = time.monotonic()

        yield log
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # With no thread of its own, which would keep helper processes from being forked.
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task, drawn = bar.add_task(label, total=None), 0.0

        def show(done: int, total: int) -> None:
            nonlocal drawn
            bar.update(task, completed=done, total=total)
            if time.monotonic() > drawn + 0.25:
                bar.refresh()
                drawn = time.monotonic()

        yield show
