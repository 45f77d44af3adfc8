"""The students and the due dates of an nbgrader course. Its gradebook is only read."""

import csv
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from generator.errors import UserError
from grader.authoring.importing.nbgrader_config import NbgraderConfig
from grader.authoring.importing.sources import mapping
from grader.course import Course
from grader.course.settings import parse_moment
from grader.roster.importing import import_roster

_MOST_ROWS = 100_000


@dataclass(frozen=True)
class NbgraderClass:
    students: list[dict[str, Any]]
    due: dict[str, datetime]
    notes: list[str]


def read_class(config: NbgraderConfig) -> NbgraderClass:
    """From the gradebook, and from the lists that an old ``nbgrader_config.py`` holds."""
    students = list(map(mapping, config["db_students"]))
    assignments = list(map(mapping, config["db_assignments"]))
    notes, url = [], config["db_url"]
    path = (config.root or Path()) / url.removeprefix("sqlite:///")
    if config.root and url.startswith("sqlite:///") and path.is_file():
        try:
            with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as book:
                book.row_factory = sqlite3.Row
                students += _rows(book, "student")
                assignments += _rows(book, "assignment")
                if _rows(book, "submitted_assignment"):
                    notes.append(f"The grades, comments and extensions in {path.name} stay there.")
        except sqlite3.Error as error:
            notes.append(f"{path} cannot be read ({error}), so it gave no students or due dates.")
    elif url != NbgraderConfig()["db_url"]:
        notes.append("The gradebook that db_url names is no SQLite file here, and was not read.")
    due = {}
    for row in (each for each in assignments if each.get("duedate")):
        try:
            moment = parse_moment(str(row["duedate"]).removesuffix("UTC"))
        except ValueError:
            notes.append(f"The due date {row['duedate']} of {row.get('name')} was not understood.")
        else:  # nbgrader keeps its times in UTC
            due[str(row.get("name"))] = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return NbgraderClass(list({each.get("id"): each for each in students}.values()), due, notes)


def enrol(course: Course, students: list[dict[str, Any]]) -> list[str]:
    """Add them to the roster, and return what is to be said of it."""
    with TemporaryDirectory() as folder:
        export = Path(folder, "nbgrader-students.csv")
        with export.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["id", "name", "email", "username"])
            for row in students:
                name = " ".join(str(row[k]) for k in ("first_name", "last_name") if row.get(k))
                writer.writerow([row.get("id"), name, row.get("email"), row.get("lms_user_id")])
        try:
            return list(import_roster(export, course.root / "roster.csv").report())
        except UserError as error:
            return [f"The students were not imported. {str(error).replace(f'{folder}/', '')}"]


def _rows(book: sqlite3.Connection, table: str) -> list[dict[str, Any]]:
    return list(map(dict, book.execute(f"SELECT * FROM {table}").fetchmany(_MOST_ROWS)))
