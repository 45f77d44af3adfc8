"""Canvas's students, into ``roster.csv``."""

import tempfile
from pathlib import Path

from fitgrade.lms.canvas.api import RemoteCourse
from generator.errors import UserError
from generator.files import write_whole
from grader.course import Course
from grader.formats.spreadsheets import csv_bytes
from grader.roster.importing import Import, import_roster

# A whole name under "First name" is taken as it stands, whatever commas it holds.
_HEADER = ("First name", "ID", "SIS User ID", "SIS Login ID", "Email")


def pull_roster(course: Course, remote: RemoteCourse, dry: bool) -> Import:
    """As a gradebook export, so that it is merged by the same rules."""
    rows = [(u.name, str(u.id), u.sis_user_id, u.login_id, u.email) for u in remote.students()]
    if not rows:
        raise UserError("Canvas lists no students. Check `canvas_url` in course.toml.")
    roster = course.root / "roster.csv"
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch) / "canvas-students.csv"
        write_whole(export, csv_bytes([_HEADER, *rows]))
        target = Path(scratch) / roster.name if dry else roster
        if dry and roster.exists():
            write_whole(target, roster.read_bytes())
        return import_roster(export, target)
