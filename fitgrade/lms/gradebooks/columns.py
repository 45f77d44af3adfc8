"""Where the grade goes in each LMS's file, and what it is out of."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fitgrade.lms.titles import is_called
from generator.errors import UserError
from grader.course import Assignment
from grader.formats.spreadsheets import Row, Table, fold, parse_number
from grader.roster.moodle import modified_columns

_CANVAS = re.compile(r"(.+) \((\d+)\)")
_BLACKBOARD = re.compile(r"(.+?) *(?:\[([^\[\]]*)\])? *\| *(\d+)")
_BLACKBOARD_POINTS = re.compile(r"[^:]*:\D*(\d[\d.,]*) *(.*)")
_BRIGHTSPACE = re.compile(r"(.+) Points Grade(?: *<(.*)>)?", re.IGNORECASE)
_NOT_POINTS = ("percentage", "letter", "text", "completeincomplete", "yuzde", "harf", "metin")


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    maximum: str
    """As the file spells it, or "" if it does not say."""
    number: str = ""
    """The LMS's own id for it."""
    comment: int | None = None
    comment_format: int | None = None
    holds_points: bool = True


def find_column(table: Table, lms: str, assignment: Assignment, wanted: str | None) -> Column:
    if lms == "moodle":
        return _moodle(table, wanted)
    columns = list(_READERS[lms](table))
    if wanted:
        found = [c for c in columns if wanted.strip() in (table.header.get(c.index), c.number)]
        found = found or [c for c in columns if is_called(c.title, [wanted])]
    elif lms == "canvas" and assignment.settings.canvas_id:
        wanted = str(assignment.settings.canvas_id)
        found = [c for c in columns if c.number == wanted]
    else:
        found = [c for c in columns if is_called(c.title, [assignment.name, assignment.title])]
    if not columns:
        raise UserError(
            f"{table.path} has no grade column of {lms.title()}'s. Make the assignment there, "
            "export the gradebook with its points, and leave the titles as they are."
        )
    if len(found) != 1:
        choices = "; ".join(table.header.get(c.index) for c in found or columns)
        raise UserError(
            f"{table.path} has {'several columns' if found else 'no column'} called "
            f"{wanted or assignment.title!r}. Name one with --column: {choices}"
        )
    if not found[0].holds_points:
        raise UserError(
            f"{table.path}: {table.header.get(found[0].index)!r} does not show points. Set its "
            "primary display to Score, and download the file again."
        )
    return found[0]


def maximum_of(table: Table, column: Column, stated: float | None) -> float:
    where = f"{table.path}: the maximum of {column.title!r}"
    if not column.maximum:
        if stated is None:
            raise UserError(f"{where} is not in the file. Give it with --out-of POINTS.")
        return stated
    try:
        maximum = parse_number(column.maximum)
    except ValueError as error:
        raise UserError(f"{where}, {column.maximum!r}, {error}.") from None
    if maximum <= 0:
        raise UserError(f"{where} is {maximum:g}. Give it points in the LMS, and export again.")
    if stated not in (None, maximum):
        raise UserError(f"{where} is {maximum:g}, not {stated:g}. Leave out --out-of.")
    return maximum


def canvas_heading_rows(table: Table) -> list[Row]:
    """The posting row and the points row, in any language: those above the first student."""
    rows, user = [], table.header.find("ID")
    for row in table.rows:
        if row.get(user):
            break
        rows.append(row)
    return rows


def _canvas(table: Table) -> Iterator[Column]:
    first = next(index for index, title in enumerate(table.header.values) if title)
    # A spreadsheet's sort can move the points row, which still has a name and no id.
    rows = [row for row in table.rows if fold(row.get(first)) == "pointspossible"]
    rows = rows or [row for row in canvas_heading_rows(table) if row.get(first)]
    for index, text in enumerate(table.header.values):
        if found := _CANVAS.fullmatch(text):
            yield Column(index, found[1], rows[0].get(index) if rows else "", found[2])


def _blackboard(table: Table) -> Iterator[Column]:
    header = table.header
    items = {i: found for i, t in enumerate(header.values) if (found := _BLACKBOARD.fullmatch(t))}
    for index, found in items.items():
        end = min((other for other in items if other > index), default=len(header.values))
        beside = {fold(header.get(other)): other for other in range(index + 1, end)}
        points = _BLACKBOARD_POINTS.fullmatch(found[2] or "")
        yield Column(
            index,
            title=found[1],
            maximum=points[1] if points else "",
            number=found[3],
            comment=beside.get("feedbacktolearner"),
            comment_format=beside.get("feedbackformat"),
            holds_points=not points or fold(points[2]) not in _NOT_POINTS,
        )


def _brightspace(table: Table) -> Iterator[Column]:
    for index, text in enumerate(table.header.values):
        if found := _BRIGHTSPACE.fullmatch(text):
            points = re.search(r"MaxPoints: *(\d[\d.,]*)", found[2] or "", re.IGNORECASE)
            yield Column(index, found[1], points[1] if points else "")


def _moodle(table: Table, wanted: str | None) -> Column:
    """In a language that we do not know, the grade is the column before its maximum."""
    header = table.header
    if wanted:
        raise UserError("A Moodle worksheet has one grade column. Leave out --column.")
    submitted, graded = modified_columns(header)
    rows = [row for row in table.rows if sum(map(bool, row.values)) > 2]
    end = submitted or graded or len(header.values)
    constant = {
        index: cells.pop()
        for index in range(len(header.values))
        if len(cells := {row.get(index) for row in rows}) == 1
    }
    index = header.find("Maximum grade", "En yüksek not")
    if index is None:
        # Only the workflow's state and "Grade can be changed" stand between it and the times.
        near = range(end - 1, max(0, end - 4), -1)
        index = next((i for i in near if re.fullmatch(r"\d[\d.,]*", constant.get(i, ""))), None)
    if index is None or index not in constant or header.find("Scale", "Ölçek") is not None:
        raise UserError(
            f"{table.path} does not give one maximum grade for all. Set the assignment's grade "
            "type to Point, download the worksheet again, and do not edit it."
        )
    comment = header.find("Feedback comments")
    if comment is None and graded is not None and sum(map(bool, header.values[graded:])) == 2:
        comment = graded + 1
    named = [i for i, title in enumerate(header.values) if fold(title) in ("grade", "not")]
    grade = min(named, key=lambda i: abs(index - i), default=index - 1)
    return Column(grade, header.get(grade), constant[index], comment=comment)


_READERS: dict[str, Callable[[Table], Iterator[Column]]] = {
    "canvas": _canvas,
    "blackboard": _blackboard,
    "brightspace": _brightspace,
}
