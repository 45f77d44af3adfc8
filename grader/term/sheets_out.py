"""Marking sheets as they go out: a row for each answer to mark, split between the markers."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from generator.errors import UserError
from generator.files import new_file, refuse_existing
from grader.course import Assignment
from grader.feedback.values import value_text
from grader.formats.spreadsheets import Value, csv_bytes, fold
from grader.marking.model import Mark
from grader.policy import Attempt, grades
from grader.policy.decisions import named_mark
from grader.roster.model import Student
from grader.term.sheet_refs import Ref

# `ref` comes last, so that a row whose cells have slipped sideways has none.
COLUMN_WIDTHS = {
    "id": 12,
    "name": 20,
    "answer": 22,
    "question": 28,
    "text": 70,
    "points": 8,
    "out_of": 8,
    "comment": 40,
    "model_answer": 40,
    "marker": 12,
    "ref": 12,
}
LONGEST_TEXT = 30_000
"""A spreadsheet's cell takes 32,767 characters."""

Item = tuple[Student, Attempt, Mark]


def to_mark(assignment: Assignment, answers: Sequence[str] = ()) -> list[Item]:
    """What waits for a person, or else these answers of everyone. A team's work comes once."""
    items: dict[tuple[str, int], Item] = {}
    markable = [
        (grade, attempt)
        for grade in grades(assignment)
        if (attempt := grade.to_mark) and attempt.graded
        if not (grade.status == "excused" or grade.overridden)
    ]
    # Editions differ in what they ask, so a name need not be in every notebook.
    asked = {mark.key: mark for _, attempt in markable for mark in attempt.assessment.marks}
    keys = {named_mark([*asked.values()], each).key for each in answers} if asked else set()
    for grade, attempt in markable:
        marks = attempt.assessment.marks
        for mark in (m for m in marks if (m.key in keys if answers else m.points is None)):
            items.setdefault((mark.key, attempt.original.id), (grade.student, attempt, mark))
    # By answer, so that each is marked by as few people as may be.
    return sorted(items.values(), key=lambda item: item[2].key)


def split(items: Sequence[Item], markers: Sequence[str]) -> dict[str, Sequence[Item]]:
    """Even shares. A marker for whom nothing is left gets none."""
    if len(set(map(fold, markers))) < len(markers):
        raise UserError("Two markers have the same name. Give each their own.")
    ends = [-(-len(items) * index // len(markers)) for index in range(len(markers) + 1)]
    shares = {name: items[ends[index] : ends[index + 1]] for index, name in enumerate(markers)}
    return {name: share for name, share in shares.items() if share}


def sheet_bytes(items: Sequence[Item], marker: str, to: Literal["xlsx", "csv"] = "xlsx") -> bytes:
    rows = [_row(*item, marker) for item in items]
    return csv_bytes([list(COLUMN_WIDTHS), *rows]) if to == "csv" else _workbook(rows)


def write_sheets(
    assignment: Assignment,
    folder: Path,
    markers: Sequence[str] = (),
    answers: Sequence[str] = (),
    to: Literal["xlsx", "csv"] = "xlsx",
) -> dict[Path, int]:
    """Returns each file with its number of rows. A sheet may hold marks, so none is overwritten."""
    shares = split(to_mark(assignment, answers), markers or [""])
    paths = {name: folder / f"{assignment.name}-{fold(name) or 'marks'}.{to}" for name in shares}
    for path in paths.values():
        refuse_existing(path)
    for name, path in paths.items():
        with new_file(path) as file:
            file.write(sheet_bytes(shares[name], name, to))
    return {path: len(shares[name]) for name, path in paths.items()}


def _row(student: Student, attempt: Attempt, mark: Mark, marker: str) -> list[Value]:
    elsewhere = f"`fitgrade show {attempt.original.assignment} {student.id} --page FILE`"
    text = f"A plot: see {elsewhere}." if mark.kind == "plot" else value_text(mark.submitted)
    if len(text) > LONGEST_TEXT:
        text = f"{text[:LONGEST_TEXT]}… The rest is in {elsewhere}."
    model = "" if mark.kind == "plot" else value_text(mark.expected)
    return [
        *(student.id, student.name, mark.key, mark.meaning, text),
        *(mark.points, mark.max_points, mark.comment, model, marker, str(Ref.of(attempt, mark))),
    ]


def _workbook(rows: Sequence[Sequence[Value]]) -> bytes:
    """Laid out for reading prose, and refusing points that are out of range as they are typed."""
    import xlsxwriter

    out, names = io.BytesIO(), list(COLUMN_WIDTHS)
    points = names.index("points")
    with xlsxwriter.Workbook(out, {"in_memory": True}) as workbook:
        prose = workbook.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        number = workbook.add_format({"valign": "top", "align": "center"})
        sheet = workbook.add_worksheet("marks")
        for column, (name, width) in enumerate(COLUMN_WIDTHS.items()):
            sheet.set_column(column, column, width, number if column == points else prose)
            sheet.write_string(0, column, name, workbook.add_format({"bold": True}))
        for line, row in enumerate(rows, start=1):
            for column, value in enumerate(row):
                if isinstance(value, int | float):
                    sheet.write_number(line, column, value, number)
                elif value:
                    # XlsxWriter takes a string of the form <r>…</r> for its own markup.
                    text = value.encode(errors="replace").decode()
                    sheet.write_string(line, column, text + " " * text.startswith("<r>"), prose)
        within = {"validate": "decimal", "criteria": "between", "minimum": 0, "maximum": "=$G2"}
        sheet.data_validation(1, points, len(rows), points, within)
        sheet.freeze_panes(1, 2)
    return out.getvalue()
