"""What the commands that change a grade share."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

import click

from fitgrade.cli.console import open_assignment
from fitgrade.terminal import say
from generator.errors import UserError

if TYPE_CHECKING:
    from grader.course import Assignment
    from grader.policy import Grade
    from grader.policy.decisions import Decisions

why_option = click.option("--why", default="", metavar="TEXT", help="The reason, for the record.")
attempt_option = click.option(
    "--attempt",
    type=click.IntRange(1),
    metavar="N",
    help="Which attempt.  [default: the one that waits for a person, or counts]",
)


def find_grade(assignment: "Assignment", text: str, *, of_anyone: bool = False) -> "Grade":
    """``of_anyone`` admits those who have left, or for whom the assignment is not set."""
    from grader.policy import grade_of
    from grader.roster import find_student

    student = find_student(assignment.course.students, text)
    if not of_anyone and student not in assignment.students:
        cause = f"is not among `students` in {assignment.path}" if student.active else "has left"
        raise UserError(f"{student.id} {cause}, so has no grade in {assignment.name}.")
    return grade_of(assignment, student)


@contextmanager
def changing(name: str, student: str, why: str) -> Iterator[tuple["Decisions", "Grade"]]:
    """`deciding` about one student. Yields their grade as it stands, and then prints the change."""
    from grader.term.deciding import deciding

    assignment = open_assignment(name)
    with deciding(assignment, why=why) as decisions:
        before = find_grade(assignment, student)
        yield decisions, before
    say_change(assignment, before)


def say_change(assignment: "Assignment", before: "Grade") -> None:
    from grader.policy import grade_of
    from grader.term.changes import grade_text

    after = grade_of(assignment, before.student)
    old, new = grade_text(before), grade_text(after)
    say(f"{addressee(after)}: {f'{old} → {new}' if old != new else f'still {new}'}")
    if before.overridden and after.overridden and old == new:
        say("Their total was set by hand, and that holds.")


def addressee(grade: "Grade") -> str:
    from grader.roster.search import describe

    return describe([grade.student])


def read_moment(text: str, *, day_ends: bool = True) -> datetime:
    from grader.course.settings import parse_moment
    from grader.formats.spreadsheets import parse_time

    try:
        return parse_moment(text, day_ends)
    except ValueError:
        try:
            return parse_time(text)
        except ValueError as error:
            raise UserError(f"{text!r} {error}.") from None


def read_points(text: str) -> float:
    from grader.formats.spreadsheets import parse_number

    try:
        return parse_number(text)
    except ValueError as error:
        raise UserError(f"The points, {text!r}: that {error}.") from None
