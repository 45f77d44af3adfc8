"""The formats that need no file of an LMS's own."""

from collections.abc import Iterable

from generator.errors import UserError, suggest
from grader.course import Assignment
from grader.feedback.slips import stored_numbers
from grader.formats.spreadsheets import csv_bytes, xlsx_bytes
from grader.policy import Grade, grades
from grader.term.exports.junit import grades_junit
from grader.term.exports.records import grades_json
from grader.term.exports.tables import grade_rows

FORMATS = ("json", "csv", "xlsx", "junit")


def export(
    assignment: Assignment,
    to: str = "json",
    *,
    of: Iterable[Grade] | None = None,
    decimal_comma: bool = False,
) -> bytes:
    """The content of a file in one of `FORMATS`, with every student's grade or those in ``of``."""
    chosen = grades(assignment) if of is None else of
    numbered = ((each, stored_numbers(assignment, each.counted)) for each in chosen)
    match to:
        case "json":
            return grades_json(assignment.name, numbered)
        case "csv":
            return csv_bytes(grade_rows(chosen), decimal_comma=decimal_comma)
        case "xlsx":
            return xlsx_bytes({"grades": grade_rows(chosen)})
        case "junit":
            return grades_junit(assignment.name, numbered)
    raise UserError(f"There is no format `{to}`. {suggest(to, FORMATS)}")
