"""What the commands share: opening the course, showing progress, and printing users' text."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fitgrade.cli.completion import assignment_names

if TYPE_CHECKING:
    from grader.course import Assignment

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


assignment_argument = click.argument("name", metavar="ASSIGNMENT", shell_complete=assignment_names)


def open_assignment(name: str) -> "Assignment":
    from grader.course import open_course

    return open_course().assignment(name)


def say(text: str = "", *, err: bool = False) -> None:
    """Print text that may hold a student's own, which must not steer the terminal."""
    click.echo(_CONTROL.sub("?", text), err=err)


def near(path: Path) -> str:
    """A path as it is shortest to type from here."""
    return os.path.relpath(path) if path.is_relative_to(Path.cwd().resolve()) else str(path)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def some(items: Sequence[str], most: int = 10) -> str:
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal. In a log, a line for each hundred."""
    if not sys.stderr.isatty():
        yield lambda done, total: None if done % 100 else say(f"{label} {done}/{total}", err=True)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
