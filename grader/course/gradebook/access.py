"""People, and the links and sessions that stand for them. Only digests of tokens are stored."""

import hashlib
import secrets
from dataclasses import astuple, dataclass
from datetime import timedelta
from typing import Literal

from grader.course.gradebook.database import Database, now, to_text
from grader.roster.model import Student

Role = Literal["student", "ta", "instructor"]
Table = Literal["links", "sessions"]


@dataclass(frozen=True)
class Person:
    """``Person.of(student)``, or for staff ``Person("ta", "their name")``."""

    role: Role
    subject: str
    """A student's key. For staff, the name under which their decisions are recorded."""

    @classmethod
    def of(cls, student: Student) -> "Person":
        return cls("student", student.key)

    @property
    def is_staff(self) -> bool:
        return self.role != "student"


@dataclass(frozen=True)
class Tokens:
    database: Database
    table: Table

    def issue(self, person: Person, lifetime: timedelta | None = None) -> str:
        token = secrets.token_urlsafe(24)
        expiry = to_text(now() + lifetime) if lifetime else None
        with self.database.transaction():
            self.database.execute(f"DELETE FROM {self.table} WHERE expires_at < ?", to_text(now()))
            self.database.execute(
                f"INSERT INTO {self.table} VALUES (?, ?, ?, ?)",
                *(_digest(token), person.role, person.subject, expiry),
            )
        return token

    def holder(self, token: str) -> Person | None:
        row = self.database.one(
            f"SELECT role, subject FROM {self.table} "
            "WHERE digest = ? AND (expires_at IS NULL OR expires_at > ?)",
            *(_digest(token), to_text(now())),
        )
        return Person(*row) if row else None

    def holders(self) -> set[Person]:
        sql = f"SELECT role, subject FROM {self.table} WHERE expires_at IS NULL OR expires_at > ?"
        return {Person(*row) for row in self.database.execute(sql, to_text(now()))}

    def end(self, token: str) -> None:
        self.database.execute(f"DELETE FROM {self.table} WHERE digest = ?", _digest(token))

    def end_all(self, person: Person | None = None) -> None:
        """This person's, or everyone's."""
        condition, values = ("role = ? AND subject = ?", astuple(person)) if person else ("1", ())
        self.database.execute(f"DELETE FROM {self.table} WHERE {condition}", *values)


def with_access(database: Database) -> set[Person]:
    """All who have a link or a session."""
    return Tokens(database, "links").holders() | Tokens(database, "sessions").holders()


def revoke(database: Database, person: Person) -> None:
    """End all of a person's links and sessions."""
    with database.transaction():
        Tokens(database, "links").end_all(person)
        Tokens(database, "sessions").end_all(person)


def revoke_all(database: Database) -> set[Person]:
    """End every link and session. Returns those who had a link that does not expire."""
    with database.transaction():
        rows = database.execute("SELECT role, subject FROM links WHERE expires_at IS NULL")
        holders = {Person(*row) for row in rows}
        Tokens(database, "links").end_all()
        Tokens(database, "sessions").end_all()
    return holders


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
