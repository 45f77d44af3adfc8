"""``fitgrade roster``: bringing an export's students into ``roster.csv``."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from generator.errors import UserError
from grader.roster.columns import read_layout
from grader.roster.files import load_roster, save_roster
from grader.roster.ids import name_key
from grader.roster.merging import Merge, merge
from grader.roster.model import Student
from grader.roster.rows import read_student, student_rows
from grader.roster.search import describe

_MAX_LISTED = 10


@dataclass(frozen=True)
class Import:
    merge: Merge
    lms: str | None
    dropped: Sequence[Student]
    """Invented students of the sample roster."""
    unused_columns: Sequence[str]
    other_rows: int
    """Totals, Canvas's points row, an LMS's test student."""

    def report(self) -> Iterator[str]:
        added, changed = self.merge.added, self.merge.changed
        if self.dropped:
            yield f"Removed the sample roster's invented students: {describe(self.dropped)}."
        yield f"Added {len(added)}{': ' if added else ''}{describe(added)}."
        yield f"Changed {len(changed)}{':' if changed else '.'}"
        # A value that was replaced is always shown, so that it can be put back.
        shown = {
            student: changes
            for place, (student, changes) in enumerate(changed.items())
            if place < _MAX_LISTED or any("(was " in change for change in changes)
        }
        yield from (f"  {student}: {', '.join(changes)}" for student, changes in shown.items())
        if len(changed) > len(shown):
            yield f"  and {len(changed) - len(shown)} more"
        if self.unused_columns:
            yield f"Ignored columns: {', '.join(self.unused_columns)}."
        if self.other_rows:
            yield f"Ignored rows that are no student's: {self.other_rows}."
        yield from (f"Note: {remark}." for remark in self.merge.remarks)
        yield from (f"Not imported: {reason}." for reason in self.merge.skipped)
        yield f"Students in roster.csv: {len(self.merge.students)}."


def import_roster(export: Path, roster: Path, assignment: str | None = None) -> Import:
    """Add the export's students to the roster. ``assignment`` is what a Moodle worksheet is for."""
    layout = read_layout(export, export=True)
    if layout.lms == "Moodle" and not assignment:
        raise UserError(
            f"{export} is a Moodle grading worksheet, whose participant numbers hold for one "
            "assignment only. Say which, as in --assignment hw1."
        )
    rows = [
        (row.line, _without_slashes(read_student(layout, row, assignment)))
        for row in student_rows(layout)
    ]
    if not rows:
        raise UserError(f"{export} lists no students. Check that it is the right file.")
    before = load_roster(roster) if roster.exists() else []
    dropped = _samples(before, [student for _, student in rows])
    result = merge([s for s in before if s not in dropped], rows, from_lms=bool(layout.lms))
    if len(result.skipped) == len(rows):
        reasons = "".join(f"\n  {reason}." for reason in result.skipped[:_MAX_LISTED])
        raise UserError(f"No row of {export} could be imported, so nothing was changed:{reasons}")
    if result.students != before:
        save_roster(roster, result.students)
    unused = [title for title in layout.other_columns if not title.startswith("moodle:")]
    unused = [] if "participant" in layout.columns else unused  # a worksheet's dates are read later
    return Import(result, layout.lms, dropped, unused, len(layout.table.rows) - len(rows))


def _without_slashes(student: Student) -> Student:
    """CSC/2027/001 is a real kind of id, but no file name."""
    safe = re.sub(r"(?<=\w)/(?=\w)", "-", student.id)
    if safe == student.id:
        return student
    return replace(student, id=safe, aliases={**student.aliases, "student_id": student.id})


def _samples(roster: Sequence[Student], rows: Sequence[Student]) -> list[Student]:
    """The invented students, unless the export is itself about them."""
    samples = [student for student in roster if student.is_invented]
    invented = {(key, name_key(sample.name)) for sample in samples for key in (sample.key, "")}
    real = any(
        not row.is_invented and (row.email or (row.key, name_key(row.name)) not in invented)
        for row in rows
    )
    return samples if real else []
