"""Every decision of the staff, with who made it, when and why. Nothing is ever erased."""

import getpass
import json
import os
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from generator.plain import Plain
from grader.course.gradebook.database import Database, now, to_json, to_text

EntryKind = Literal[
    "mark",  # subject: an answer's key; value: {points, max_points, submission, submitted}
    "total",  # value: the whole score
    "comment",  # subject: an answer's key, or "" for the whole; value: the text
    "extension",  # value: the student's own deadline
    "excusal",  # value: true
    "handed_in",  # subject: a submission's id; value: when
    "lms_time",  # value: when the LMS says that the student last handed in
    "release",  # for the whole assignment; subject: "feedback" or "solutions"; value: true
    "redraw",
    "regrade",
    "correction",
    "renamed",  # value: the student's id until then
    "assignment",  # a submission given to its student by hand
]
"""The value ``None`` withdraws an earlier entry."""

EVERYONE = ""


@dataclass(frozen=True)
class Entry:
    id: int
    assignment: str
    student: str
    kind: EntryKind
    subject: str
    value: Plain
    who: str
    why: str
    at: datetime


@dataclass(frozen=True)
class Journal:
    database: Database

    def record(
        self,
        assignment: str,
        student: str,
        kind: EntryKind,
        value: Plain,
        *,
        subject: str = "",
        who: str | None = None,
        why: str = "",
    ) -> None:
        """``who`` is by default ``FITGRADE_USER``, or else the login name."""
        who = who or os.environ.get("FITGRADE_USER") or getpass.getuser()
        self.database.execute(
            "INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(assignment, student, kind, subject, to_json(value), who, why, to_text(now())),
        )

    def entries(self, assignment: str, student: str | None = None) -> list[Entry]:
        """One student's, or all of them, oldest first."""
        condition, parameters = ("", ()) if student is None else ("AND student = ?", (student,))
        sql = f"SELECT * FROM journal WHERE assignment = ? {condition} ORDER BY id"
        return [_entry(row) for row in self.database.execute(sql, assignment, *parameters)]

    def last_id(self, assignment: str) -> int:
        sql = "SELECT max(id) FROM journal WHERE assignment = ?"
        return self.database.one(sql, assignment)[0] or 0

    def value(self, assignment: str, student: str, kind: EntryKind, subject: str = "") -> Plain:
        """What holds now, or ``None``."""
        row = self.database.one(
            "SELECT value FROM journal WHERE assignment = ? AND student = ? AND kind = ? "
            "AND subject = ? ORDER BY id DESC LIMIT 1",
            *(assignment, student, kind, subject),
        )
        return json.loads(row[0]) if row else None


def _entry(row: sqlite3.Row) -> Entry:
    decoded = {"value": json.loads(row["value"]), "at": datetime.fromisoformat(row["at"])}
    return Entry(**(dict(row) | decoded))
