"""The remarks that markers use again, in every assignment that asks for the answer."""

from dataclasses import dataclass
from typing import NamedTuple

from grader.course.gradebook.database import Database


class StoredRemark(NamedTuple):
    id: int
    text: str
    share: float
    """Of the answer's points, lost."""


@dataclass(frozen=True)
class Rubrics:
    """An answer is named as ``exercise.answer``."""

    database: Database

    def remarks(self, answer: str) -> list[StoredRemark]:
        """Those in use, oldest first."""
        sql = "SELECT id, remark, share FROM rubric WHERE answer = ? AND NOT retired ORDER BY id"
        return [StoredRemark(*row) for row in self.database.execute(sql, answer)]

    def add(self, answer: str, text: str, share: float) -> None:
        sql = "INSERT INTO rubric (answer, remark, share) VALUES (?, ?, ?)"
        self.database.execute(sql, answer, text, share)

    def retire(self, answer: str, remark: int) -> None:
        sql = "UPDATE rubric SET retired = 1 WHERE id = ? AND answer = ?"
        self.database.execute(sql, remark, answer)
