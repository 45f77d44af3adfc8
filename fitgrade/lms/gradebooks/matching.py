"""Whose each row of an LMS's file is. A name alone never decides."""

from collections import defaultdict
from collections.abc import Iterator

from fitgrade.lms import moodle
from generator.errors import UserError
from grader.course import Assignment
from grader.formats.spreadsheets import Row, words
from grader.roster import Student, id_key
from grader.roster.columns import Layout
from grader.roster.ids import near_key
from grader.roster.merging import identifiers
from grader.roster.rows import read_student, student_rows
from grader.roster.search import describe


def match_rows(
    layout: Layout, assignment: Assignment
) -> Iterator[tuple[Row, Student, Student | None]]:
    """Each student's row, the student as the LMS has them, and as the roster does."""
    index: defaultdict[tuple[str, str], dict[str, Student]] = defaultdict(dict)
    for student in assignment.course.students:
        for label in identifiers(student):
            index[label][student.key] = student
    lines: dict[str, int] = {}
    for row in student_rows(layout):
        listed, where = read_student(layout, row, assignment.name), layout.table.where(row)
        found = {key: s for label in sorted(identifiers(listed)) for key, s in index[label].items()}
        if number := moodle.participant(listed, assignment.name):
            _check_worksheet(where, assignment, number, list(found.values()))
        if len(found) > 1:
            raise _conflict(
                where, f"its ids are of several students: {describe([*found.values()])}"
            )
        known = next(iter(found.values()), None)
        if known and (difference := _difference(known, listed)):
            raise _conflict(where, f"it is of {describe([known])}, but has {difference}")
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


def _difference(known: Student, listed: Student) -> str | None:
    """E-mails may differ: a roster keeps its own when an import has another."""
    for alias in ("canvas_id", "username"):
        ours, theirs = known.aliases.get(alias), listed.aliases.get(alias)
        if ours and theirs and id_key(ours) != id_key(theirs):
            return f"the {alias} {theirs}, not {ours}"
    ids = {near_key(value) for kind, value in identifiers(known) if kind == "id"}
    if listed.id and near_key(listed.id) not in ids:
        return f"the id {listed.id}"
    agreeing = {value for _, value in identifiers(known) & identifiers(listed)}
    shared_words = set(words(known.name)) & set(words(listed.name))
    if known.name and listed.name and not shared_words and len(agreeing) < 2:
        return f"the name {listed.name}"
    return None


def _conflict(where: str, cause: str) -> UserError:
    return UserError(
        f"{where}: {cause}. Nothing was written. Mend roster.csv, or import this file with "
        "`fitgrade roster`."
    )
