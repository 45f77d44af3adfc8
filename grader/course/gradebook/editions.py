"""The editions of each assignment, and their files."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from grader.course.gradebook.contents import Contents
from grader.course.gradebook.database import Database, now, to_text


@dataclass(frozen=True)
class StoredEdition:
    number: int
    made_at: datetime
    is_handed_out: bool
    exercises: str
    """As JSON."""
    is_guessed: bool
    """It was made from the course's files, for notebooks that went out before editions."""


@dataclass(frozen=True)
class StoredEditions:
    database: Database

    def of(self, assignment: str) -> list[StoredEdition]:
        sql = "SELECT number, made_at, is_handed_out, exercises, is_guessed FROM editions"
        rows = self.database.execute(f"{sql} WHERE assignment = ? ORDER BY number", assignment)
        return [
            StoredEdition(n, datetime.fromisoformat(at), bool(out), e, bool(guessed))
            for n, at, out, e, guessed in rows
        ]

    def lacking(self) -> list[str]:
        """The assignments that were handed out, but have no edition."""
        if not self.database.exists():
            return []
        sql = "SELECT assignment FROM handouts EXCEPT SELECT assignment FROM editions"
        return [row[0] for row in self.database.execute(sql)]

    def version(self, assignment: str) -> object:
        """Changes when an edition is added, handed out or adopted. It is cheap to ask."""
        if not self.database.exists():
            return None
        return tuple(
            self.database.one(
                "SELECT group_concat(made_at || is_handed_out), (SELECT max(id) FROM journal "
                "WHERE assignment = ?1 AND student = '') FROM editions WHERE assignment = ?1",
                assignment,
            )
        )

    def add(self, assignment: str, number: int, exercises: str, files: Mapping[str, bytes]) -> None:
        """Store an edition, unless that number is taken. ``files`` are by digest."""
        with self.database.transaction():
            for digest, content in files.items():
                self.add_file(digest, content)
            sql = "INSERT OR IGNORE INTO editions VALUES (?, ?, ?, 0, ?, 0)"
            self.database.execute(sql, assignment, number, to_text(now()), exercises)

    def hand_out(self, assignment: str, number: int, *, is_guessed: bool = False) -> None:
        self.database.execute(
            "UPDATE editions SET is_handed_out = 1, is_guessed = is_guessed OR ? "
            "WHERE assignment = ? AND number = ?",
            *(is_guessed, assignment, number),
        )

    def add_file(self, digest: str, content: bytes) -> None:
        Contents(self.database).add(digest, content)

    def file(self, digest: str) -> bytes:
        return Contents(self.database).get(digest)
