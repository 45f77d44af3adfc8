"""A course's ``roster.csv``."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from generator.errors import UserError
from grader.formats.spreadsheets import csv_bytes
from grader.roster.columns import read_layout
from grader.roster.ids import id_fault
from grader.roster.model import Student
from grader.roster.rows import read_student, student_rows


def load_roster(path: Path) -> list[Student]:
    """The students in the file's order. Columns of the user's own are kept among the aliases."""
    if not path.exists():
        raise UserError(
            f"{path} is missing; git does not keep it. Copy it here, restore a backup, or start "
            "one with `fitgrade roster FILE`."
        )
    layout = read_layout(path, export=False)
    if "id" not in layout.columns:
        raise UserError(f"{path} has no id column. Its first line should be: id,name,email")
    own_columns = {
        title: column
        for title, column in layout.other_columns.items()
        if not title.lower().startswith("moodle:")
    }
    students: dict[str, Student] = {}
    lines: dict[str, int] = {}
    for row in student_rows(layout):
        student, where = read_student(layout, row), layout.table.where(row)
        own = {title: row.get(column) for title, column in own_columns.items() if row.get(column)}
        student = replace(student, aliases={**student.aliases, **own})
        if not student.id:
            raise UserError(f"{where} has no id. Give the student one, or delete the row.")
        if fault := id_fault(student.id):
            raise UserError(f"{where}: the id {student.id!r} {fault}.")
        if students.setdefault(student.key, student) != student:
            raise UserError(
                f"{where}: the id {student.id!r} is also on line {lines[student.key]} "
                "(case and spaces do not count). Keep one row for each student."
            )
        lines.setdefault(student.key, row.line)
    return list(students.values())


def roster_bytes(students: Sequence[Student]) -> bytes:
    """The file's content. Optional columns appear only if someone has a value."""
    records = [student.cells for student in students]
    used = {title for record in records for title, value in record.items() if value}
    optional = dict.fromkeys(title for record in records for title in record if title in used)
    titles = list(dict.fromkeys(["id", "name", "email", *optional]))
    return csv_bytes([titles, *([record.get(t, "") for t in titles] for record in records)])


def save_roster(path: Path, students: Sequence[Student]) -> None:
    """Replace the file in one step."""
    content, target = roster_bytes(students), path.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
