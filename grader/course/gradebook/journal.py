"""Every decision of the staff, with who made it, when and why. Nothing is ever erased."""

import getpass
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from grader.course.gradebook.database import Database, now, to_json, to_text
from grader.course.gradebook.facts import Fact

EVERYONE = ""
F = TypeVar("F", bound=Fact)


@dataclass(frozen=True)
class Entry(Generic[F]):
    id: int
    student: str
    fact: F
    who: str
    why: str
    at: datetime


class Entries:
    """Some of the journal's entries, oldest first."""

    def __init__(self, entries: Iterable[Entry[Any]]) -> None:
        self._entries = sorted(entries, key=lambda entry: entry.id)

    def __iter__(self) -> Iterator[Entry[Fact]]:
        return iter(self._entries)

    def about(self, *students: str) -> "Entries":
        return Entries(entry for entry in self._entries if entry.student in students)

    def of(self, kind: type[F], **fields: object) -> list[Entry[F]]:
        """Those of this kind whose fact has these values."""
        return [
            entry
            for entry in self._entries
            if type(entry.fact) is kind
            and all(getattr(entry.fact, name) == value for name, value in fields.items())
        ]

    def last(self, kind: type[F], **fields: object) -> Entry[F] | None:
        """The one that holds now."""
        return next(reversed(self.of(kind, **fields)), None)


@dataclass(frozen=True)
class Journal:
    database: Database

    def record(
        self, assignment: str, student: str, fact: Fact, who: str | None = None, why: str = ""
    ) -> None:
        """Add an entry. ``who`` is by default ``FITGRADE_USER``, or else the login name."""
        who = who or os.environ.get("FITGRADE_USER") or getpass.getuser()
        subject, value = fact.stored()
        self.database.execute(
            "INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(assignment, student, fact.kind, subject, to_json(value), who, why, to_text(now())),
        )

    def entries(self, assignment: str, *students: str) -> Entries:
        """Those about these students, or with none given, all."""
        condition = f"AND student IN ({', '.join('?' * len(students))})" if students else ""
        rows = self.database.execute(
            "SELECT id, student, kind, subject, value, who, why, at FROM journal "
            f"WHERE assignment = ? {condition}",
            *(assignment, *students),
        )
        return Entries(
            Entry(
                number,
                student,
                Fact.read(kind, subject, json.loads(value)),
                who,
                why,
                datetime.fromisoformat(at),
            )
            for number, student, kind, subject, value, who, why, at in rows
        )

    def last_id(self, assignment: str) -> int:
        sql = "SELECT max(id) FROM journal WHERE assignment = ?"
        return self.database.one(sql, assignment)[0] or 0
