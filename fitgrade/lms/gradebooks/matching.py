"""Whose each row of an LMS's file is. A name alone never decides."""

from collections.abc import Iterator

from fitgrade.lms import moodle
from generator.errors import UserError
from grader.course import Assignment
from grader.formats.spreadsheets import Row
from grader.roster import Student
from grader.roster.accounts import AccountMatcher
from grader.roster.columns import Layout
from grader.roster.rows import read_student, student_rows
from grader.roster.search import describe


def match_rows(
    layout: Layout, assignment: Assignment
) -> Iterator[tuple[Row, Student, Student | None]]:
    """Each student's row, the student as the LMS has them, and as the roster does."""
    matcher = AccountMatcher(assignment.course.students)
    lines: dict[str, int] = {}
    for row in student_rows(layout):
        listed, where = read_student(layout, row, assignment.name), layout.table.where(row)
        match = matcher.match(listed, official=True)
        if number := moodle.participant(listed, assignment.name):
            _check_worksheet(where, assignment, number, match.candidates)
        if match.doubt:
            raise _conflict(where, match.doubt)
        known = match.student
        if known and lines.setdefault(known.key, row.line) != row.line:
            raise _conflict(where, f"{describe([known])} is also on line {lines[known.key]}")
        yield row, listed, known


def _check_worksheet(where: str, assignment: Assignment, number: str, found: list[Student]) -> None:
    name = assignment.name
    numbers = {moodle.participant(student, name) for student in found} - {None}
    if number in numbers:
        return
    others = {
        alias.removeprefix("moodle:")
        for student in assignment.course.students
        for alias, value in student.aliases.items()
        if alias.startswith("moodle:") and value == number
    }
    if numbers or others:
        raise UserError(
            f"{where}: participant {number} is not one of {name}'s, so this is the worksheet of "
            f"{min(others, default='another assignment')}. Download that of {name}; if this is "
            f"it, run {moodle.import_advice(assignment)} first."
        )


def _conflict(where: str, cause: str) -> UserError:
    return UserError(
        f"{where}: {cause}. Nothing was written. Mend roster.csv, or import this file with "
        "`fitgrade roster`."
    )
