"""The dates in Moodle's offline grading worksheet: its zip has none."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from generator.errors import UserError
from grader.formats.spreadsheets import Row, Table, fold, parse_time
from grader.roster.columns import participant_number, read_layout

_EXTENSION = re.compile(r"(?:^| - )[^:\d]+: *((?:(?! - ).)*\d{4}(?:(?! - ).)*)")
"""Of the parts of a status, only "Extension granted until: …" has a colon before a year."""
_LATE = re.compile(r" - \d[^-:]* (late|sonrası|zu spät)( - |$)")


@dataclass(frozen=True)
class Dates:
    """One participant's, in the teacher's zone."""

    handed_in: datetime | None
    due: datetime | None
    """The latest of their own due date, their extension, and work that Moodle calls on time."""


def read_worksheet(path: Path) -> Mapping[str, Dates]:
    """By participant number."""
    layout = read_layout(path, export=True)
    if "participant" not in layout.columns:
        raise UserError(
            f"{path} is not a Moodle grading worksheet. "
            'Choose "Download grading worksheet" on the assignment\'s page.'
        )
    table = layout.table
    numbered = {
        number: row
        for row in table.rows
        if (number := participant_number(row.get(layout.columns["participant"])))
    }
    submitted, graded = modified_columns(table.header)
    # Further right stand texts that students and teachers typed.
    others = [
        column
        for column in range(submitted or graded or len(table.header.values))
        if column not in layout.columns.values()
    ]
    due, status = (
        _due_column(table, [*numbered.values()], others),
        table.header.find("Status", "Durum"),
    )

    # Unless it calls someone late, Moodle may have no deadline at all.
    late = {row.line for row in numbered.values() if _LATE.search(row.get(status))}

    def dates(row: Row) -> Dates:
        own = [None if due is None else table.time(row, due)]
        own += _extensions(table, row, others if status is None else [status])
        handed_in = None if submitted is None else table.time(row, submitted)
        own += [handed_in] if late and row.line not in late else []
        return Dates(handed_in, max(filter(None, own), default=None))

    return {number: dates(row) for number, row in numbered.items()}


def _due_column(table: Table, rows: list[Row], columns: list[int]) -> int | None:
    """In any language, it is the middle one of three that hold only dates."""
    named = table.header.find("Due date", "Son teslim tarihi", "Fälligkeitsdatum")
    if named is not None:
        return named
    dated = {c for c in columns if all(_is_date(row.get(c)) for row in rows if row.get(c))}
    first = min((c for c in dated if {c + 1, c + 2} <= dated), default=None)
    return None if first is None else first + 1


def _extensions(table: Table, row: Row, columns: list[int]) -> Iterator[datetime]:
    for text in (found for column in columns for found in _EXTENSION.findall(row.get(column))):
        try:
            yield parse_time(text.rstrip(" -"))
        except ValueError as error:
            raise UserError(f"{table.where(row)}: the extension, {text!r}, {error}.") from None


def _is_date(text: str) -> bool:
    try:
        return ": " not in text and bool(parse_time(text))
    except ValueError:
        return False


def modified_columns(header: Row) -> tuple[int | None, int | None]:
    """Those that say when the submission, and when the grade, was last changed."""
    submission = header.find("Last modified (submission)", "Son düzenleme (gönderim)")
    grade = header.find("Last modified (grade)", "Son düzenleme (not)")
    if submission is not None:
        return submission, grade
    # In other languages, they are the two titles that differ only inside their brackets.
    stems = {
        column: fold(found[1])
        for column, title in enumerate(header.values)
        if (found := re.fullmatch(r"(.+?)[(（].+[)）]", title))
    }
    pair = [column for column, stem in stems.items() if list(stems.values()).count(stem) == 2]
    return (pair[0], pair[1]) if pair else (None, grade)
