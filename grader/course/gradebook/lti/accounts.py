"""The accounts in LMS courses: which student each is, or that it is a Moodle teacher's."""

import sqlite3
from dataclasses import astuple, dataclass, fields
from typing import Any, Literal

from grader.course.gradebook.database import Database
from grader.course.gradebook.lti.contexts import Context

TeacherRole = Literal["ta", "instructor"]


@dataclass(frozen=True)
class LmsAccount:
    context: int
    subject: str
    """The LMS's own id for the user."""
    label: str
    student: str | None = None
    """A student's key, or ``None`` while it is in doubt or is a teacher's."""
    doubt: str = ""
    was_listed: bool = False
    """The roster is known to have had that student before the link."""
    shown_role: TeacherRole | None = None
    """What Moodle showed when they last came as a teacher."""
    given_role: TeacherRole | None = None
    has_deep_linked: bool = False
    taken_for: str | None = None
    """The student to whom a teacher's account was linked, until staff have seen to it."""
    id: int = 0

    @property
    def role(self) -> TeacherRole | None:
        """``None`` unless it is a teacher's. One whom staff have linked to a student is not."""
        return None if self.student else self.given_role or self.shown_role


_SAVED = [each.name for each in fields(LmsAccount) if each.name != "id"]


@dataclass(frozen=True)
class LmsAccounts:
    database: Database

    def all(self) -> list[LmsAccount]:
        """Those of the bound courses."""
        return self._where("code IS NULL")

    def get(self, number: int) -> LmsAccount | None:
        return next(iter(self._where("code IS NULL AND a.id = ?", number)), None)

    def of(self, context: Context, subject: str) -> LmsAccount | None:
        return next(iter(self._where("c.id = ? AND subject = ?", context.id, subject)), None)

    def within(self, context: Context) -> list[LmsAccount]:
        return self._where("c.id = ?", context.id)

    def linked_to(self, student: str) -> list[LmsAccount]:
        return self._where("student = ?", student)

    def rival(self, context: Context, subject: str, student: str) -> LmsAccount | None:
        """Another user of the same LMS who is linked to the student."""
        condition = "platform = ? AND student = ? AND subject != ?"
        return next(iter(self._where(condition, context.platform.id, student, subject)), None)

    def lower_raised_teachers(self) -> None:
        """Let the LMS's own word decide again for all who were made instructors by hand."""
        sql = "UPDATE lti_accounts SET given_role = NULL WHERE given_role = 'instructor'"
        self.database.execute(sql)

    def save(self, account: LmsAccount) -> None:
        """Add it if it has no id, or else replace it. Read it in the same transaction."""
        values = astuple(account)[: len(_SAVED)]
        names, marks = ", ".join(_SAVED), ", ".join("?" * len(_SAVED))
        if account.id:
            sql = f"UPDATE lti_accounts SET ({names}) = ({marks}) WHERE id = ?"
            self.database.execute(sql, *values, account.id)
        else:
            self.database.execute(f"INSERT INTO lti_accounts ({names}) VALUES ({marks})", *values)

    def has_records(self, student: str) -> bool:
        """Whether the student has handed anything in, or staff have decided anything on them."""
        return any(
            self.database.one(f"SELECT 1 FROM {table} WHERE student = ? LIMIT 1", student)
            for table in ("submissions", "journal")
        )

    def _where(self, condition: str, *parameters: object) -> list[LmsAccount]:
        rows = self.database.execute(
            "SELECT a.* FROM lti_accounts a JOIN lti_contexts c ON c.id = a.context "
            f"WHERE {condition} ORDER BY a.id",
            *parameters,
        )
        return [_account(row) for row in rows]


def _account(row: sqlite3.Row) -> LmsAccount:
    flags: dict[str, Any] = {name: bool(row[name]) for name in ("was_listed", "has_deep_linked")}
    return LmsAccount(**(dict(row) | flags))
