"""Submission times from Moodle's offline grading worksheet: its zip has none."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from generator.errors import UserError
from grader.formats.spreadsheets import Row, fold
from grader.roster.columns import participant_number, read_layout


def read_moodle_times(path: Path) -> Mapping[str, datetime]:
    """When each participant, by number, last changed their submission, in the teacher's zone."""
    layout = read_layout(path, export=True)
    if "participant" not in layout.columns:
        raise UserError(
            f"{path} is not a Moodle grading worksheet. "
            'Choose "Download grading worksheet" on the assignment\'s page.'
        )
    table = layout.table
    column, _ = modified_columns(table.header)
    if column is None:
        return {}
    return {
        number: time
        for row in table.rows
        if (number := participant_number(row.get(layout.columns["participant"])))
        and (time := table.time(row, column))
    }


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
