"""Starting a course folder."""

import json
import secrets
from pathlib import Path

from tzlocal import get_localzone_name

from generator.errors import UserError
from generator.files import write_whole
from grader.course.folder import GRADEBOOK_FILE, SECRET_FILE, Course, open_course
from grader.roster.sample import SAMPLE_ROSTER

FIRST_EXERCISES = ("rocket-drag", "keeling-co2", "cluster-ages", "coin-counts")
PRIVATE = (
    SECRET_FILE,
    f"{GRADEBOOK_FILE}*",
    *("release/", "feedback/", "submissions/", "reports/"),
    *("/lms/", "/lti/", "/backups/", "/fetched/"),
    # The roster, and the class lists, downloads and exports that gather beside it.
    *("/*.csv", "/*.tsv", "/*.xls", "/*.xlsx", "/*.zip", "/*.html"),
)

FIRST_ASSIGNMENT = f"""\
exercises = {json.dumps(FIRST_EXERCISES)}

# title = "Homework 1"
# due = "2027-03-14 17:00"      # in the course's time zone
# late = {{ per_day = 0.1 }}      # a tenth of the score for each day begun
# cell_timeout = 30             # seconds
"""


def init_course(path: str | Path, language: str = "en") -> Course:
    """A course with ``hw1``, an invented roster and a new secret. No file is overwritten."""
    root = Path(path)
    if (root / "course.toml").exists():
        raise UserError(f"{root} is a course already. Choose another folder.")
    settings = {
        "title": root.resolve().name,
        "language": language,
        "timezone": get_localzone_name() or "UTC",
    }
    files = {
        "roster.csv": SAMPLE_ROSTER,
        "assignments/hw1.toml": FIRST_ASSIGNMENT,
        SECRET_FILE: secrets.token_hex(32) + "\n",
        "course.toml": "".join(
            f"{name} = {json.dumps(value, ensure_ascii=False)}\n"
            for name, value in settings.items()
        ),
    }
    for folder in ("exercises", "solutions"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    with (root / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write("\n# The secret, and students' data and work\n" + "\n".join(PRIVATE) + "\n")
    for name, text in files.items():
        if not (root / name).exists():
            write_whole(root / name, text)
    return open_course(root)
