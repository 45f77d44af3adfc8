"""An LMS's own file, with our column filled in.

A row that we have no grade for is left out: of all ways to say nothing, only that one changes
nothing in every LMS.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fitgrade.lms import moodle
from fitgrade.lms.comments import comment_lines, html_comment
from fitgrade.lms.gradebooks.columns import Column, canvas_heading_rows, find_column, maximum_of
from fitgrade.lms.gradebooks.matching import match_rows
from fitgrade.lms.outbox import LeftOut
from fitgrade.lms.scores import scaled, score_text
from generator.errors import UserError
from grader.course import Assignment
from grader.formats.spreadsheets import Row, Table, fold, inert
from grader.policy import Grade, standings
from grader.policy.disclosure import require_feedback_released
from grader.roster.columns import Layout, read_layout
from grader.roster.moodle import read_worksheet

_EXPORTS = {
    "canvas": "Grades, Export",
    "moodle": '"Download grading worksheet" on the assignment\'s page',
    "blackboard": "Work Offline, Download",
    "brightspace": "Grades, Export",
}


@dataclass
class Filled:
    column: str
    maximum: float
    suffix: str
    content: bytes = b""
    grades: list[Grade] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    """Grades that the file held and that change, as ``007 (6 → 8.5)``."""
    left_out: LeftOut = field(default_factory=LeftOut)
    notes: list[str] = field(default_factory=list)


def fill_template(
    assignment: Assignment,
    lms: str,
    template: Path,
    *,
    column: str | None = None,
    out_of: float | None = None,
    hidden: bool = False,
) -> Filled:
    """``hidden`` says that students cannot see the column, so an unreleased exam may go in it."""
    if not hidden:
        require_feedback_released(assignment, ", or hide the column there and pass --hidden")
    layout = _read(template, lms)
    table = layout.table
    if lms == "moodle":
        moodle.require_participants(assignment)
    matches = list(match_rows(layout, assignment))
    ours = find_column(table, lms, assignment, column)
    is_tabbed = lms == "blackboard" and table.delimiter == "\t"
    filled = Filled(ours.title, maximum_of(table, ours, out_of), ".xls" if is_tabbed else ".csv")
    dates = read_worksheet(template) if lms == "moodle" else {}
    filled.notes += moodle.take_on(assignment, dates, times=False)
    unplaced = {standing.student.key: standing for standing in standings(assignment)}
    # Moodle reads a point in any language, but in English cuts 8,5 short.
    mark = "." if lms == "moodle" else table.decimal_mark
    changes: dict[tuple[int, int], str] = {}
    for row, listed, student in matches:
        if student is None:
            who = listed.name or listed.id or listed.email or "a row"
            filled.left_out.add(f"{who} (line {row.line})", "no id of theirs is in roster.csv")
            continue
        if (standing := unplaced.pop(student.key, None)) is None:
            filled.left_out.add(student, "the assignment is not set for them")
            continue
        grade, own = standing.grade, dates.get(moodle.participant(listed, assignment.name) or "")
        handed_in = assignment.course.zoned(own.handed_in) if own and own.handed_in else None
        if reason := standing.why_no_lms_score(
            handed_in, is_hidden=hidden, takes_excusals=lms == "canvas"
        ) or _obstacle(lms, table, row, ours, grade):
            filled.left_out.add(student, reason)
            continue
        if handed_in and standing.lacks_late_time(handed_in):
            raise UserError(
                f"{table.where(row)}: {student.id} handed in late, which their grade does not "
                f"reflect yet. Run {moodle.import_advice(assignment)} with this file, then export "
                "again."
            )
        text = _grade_text(row, ours, grade, filled).replace(".", mark)
        changes[row.line, ours.index] = moodle.ZERO if (lms, text) == ("moodle", "0") else text
        if ours.comment is not None and standing.disclosed.feedback:
            changes |= _comment_cells(table, row, ours, comment_lines(standing))
        filled.grades.append(grade)
    for standing in unplaced.values():
        filled.left_out.add(standing.student, f"no row of {template.name} has an id of theirs")
    if not filled.grades:
        raise UserError(f"There is no grade to fill in, so nothing was written.{filled.left_out}")
    filled.content = _rewritten(table, lms, changes)
    return filled


def _read(template: Path, lms: str) -> Layout:
    layout = read_layout(template, export=True)
    # Blackboard can be told to leave out the columns that give it away.
    seen = layout.lms or ("Blackboard" if "username" in layout.columns else None)
    if layout.lms and layout.lms.lower() != lms:
        raise UserError(f"{template} is {seen}'s file. Use --to {layout.lms.lower()}.")
    if seen != lms.title():
        raise UserError(f"{template} is not {lms.title()}'s own file. Get it from {_EXPORTS[lms]}.")
    return layout


def _obstacle(lms: str, table: Table, row: Row, column: Column, grade: Grade) -> str | None:
    cell = row.get(column.index).upper()
    if lms == "canvas" and cell == "N/A":
        return "Canvas has not assigned it to them, or grades it anonymously"
    if cell in ("EX", "EXEMPT") and grade.status != "excused":
        return "excused in the LMS but not here; see `fitgrade excuse`"
    changeable = table.header.find("Grade can be changed", "Not değiştirilebilir")
    if fold(row.get(changeable)) in ("no", "hayir"):
        return "Moodle has locked their grade"
    if lms in ("moodle", "brightspace") and (grade.score or 0) > grade.max_score:
        return f"their total is above the maximum, which {lms.title()} does not take"
    return None


def _grade_text(row: Row, column: Column, grade: Grade, filled: Filled) -> str:
    text = "EX" if grade.status == "excused" else score_text(scaled(grade, filled.maximum))
    before = row.get(column.index).replace(",", ".")
    if before.replace(".", "", 1).isdecimal() and score_text(float(before)) != text:
        filled.replaced.append(f"{grade.student.id} ({score_text(float(before))} → {text})")
    return text


def _comment_cells(
    table: Table, row: Row, column: Column, lines: list[str]
) -> dict[tuple[int, int], str]:
    assert column.comment is not None
    comment = html_comment(lines, row.get(column.comment))
    encodable = comment.encode(table.encoding, "xmlcharrefreplace").decode(table.encoding)
    cells = {(row.line, column.comment): inert(encodable)}
    if column.comment_format is not None:
        cells[row.line, column.comment_format] = "HTML"
    return cells


def _rewritten(table: Table, lms: str, changes: Mapping[tuple[int, int], str]) -> bytes:
    headings = [table.header, *(canvas_heading_rows(table) if lms == "canvas" else ())]
    kept = {row.line for row in headings} | {line for line, _ in changes}
    return table.filled(changes, omit={row.line for row in table.all_rows} - kept)
