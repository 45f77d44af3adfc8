"""The course that fdc7394 stored, what that version said of it, and what has been put right."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from tests.support import invoke

FILES = Path(__file__).parent / "fdc7394"
ASSIGNMENTS = ("hw1", "lab", "final")
WAYS = ("unzip", "restore")

PUT_RIGHT = {
    # The blank handout came after right work. It was 0.
    ("hw1", "021"): {"score": 5, "score_so_far": 5, "points": [1, 1, 1, 1, 1]},
    # A classmate's notebook came after right work. It was 0.
    ("hw1", "022"): {"score": 5, "score_so_far": 5, "points": [1, 1, 1, 1, 1]},
    # Perfect work came 3.2 days late, after 4 points on time. It was 0.
    ("hw1", "023"): {"score": 4, "score_so_far": 4, "points": [1, 1, 1, 1, 0], "late_penalty": 0},
    # Perfect work came after the solutions, which were then withdrawn. It was 5.
    ("hw1", "024"): {"score": 4, "score_so_far": 4, "points": [1, 1, 1, 1, 0]},
    # The best attempt has 6 points, and one that may beat it waits for a person. It showed 4.
    ("lab", "025"): {"score_so_far": 6, "points": [0, 4, 2]},
}
"""The only grades that may differ from what fdc7394 said, with their right values."""

_OF_A_GRADE = (
    *("status", "score", "score_so_far", "max_score"),
    *("attempts", "submitted_at", "late_penalty", "comment"),
)
_OF_AN_ANSWER = ("exercise", "name", "verdict", "max_points", "mistake", "overridden", "comment")


def said(name):
    return (FILES / "said" / name).read_text(encoding="utf-8")


SITE = json.loads(said("site.json"))


def run(folder, *arguments):
    result = invoke(folder, *arguments)
    assert result.exit_code == 0, result.output
    return result.stdout.removeprefix("\ufeff")


def unpack(way, folder):
    """The course in `folder`: as it lay on its disk, or through `fitgrade restore`."""
    root = folder / "stats-101"
    if way == "restore":
        run(folder, "restore", FILES / "backup.zip", root)
    else:
        with zipfile.ZipFile(FILES / "backup.zip") as archive:
            archive.extractall(root)
    return root


def move_lms(root, url):
    """Point the course at the test's own LMS: the stored port may now be anyone's."""
    addresses = {
        "lti_platforms": ("issuer", "login_url", "keys_url", "token_url", "audience", "sites"),
        "lti_contexts": ("members_url", "columns_url"),
        "lti_columns": ("url",),
    }
    with closing(sqlite3.connect(root / "gradebook.sqlite")) as gradebook, gradebook:
        for table, columns in addresses.items():
            for column in columns:
                sql = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                gradebook.execute(sql, (SITE["lms"], url))


def exported(root, name):
    return run(root, "export", name, "--to", "json")


def records(export):
    return {each["id"]: each for each in json.loads(export)["students"]}


def grades_in(export):
    """By student, what must not change. The wording of a diagnosis may."""
    return {
        student: {field: record[field] for field in _OF_A_GRADE}
        | {
            "points": [each["points"] for each in record["answers"]],
            "answers": [[each[field] for field in _OF_AN_ANSWER] for each in record["answers"]],
        }
        for student, record in records(export).items()
    }


def untouched(name, by_student):
    return {key: each for key, each in by_student.items() if (name, key) not in PUT_RIGHT}
