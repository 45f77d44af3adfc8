"""Remarks with a deduction, kept for a question wherever it is asked again."""

from collections.abc import Sequence
from dataclasses import dataclass

from generator.errors import UserError
from grader.course.gradebook.database import Database
from grader.course.gradebook.rubrics import Rubrics

LONGEST_REMARK = 500
MOST_REMARKS = 50


@dataclass(frozen=True)
class Remark:
    id: int
    text: str
    deduction: float


@dataclass(frozen=True)
class Rubric:
    """A mark keeps the points and words that it was given, whatever becomes of the rubric."""

    database: Database
    answer: str
    max_points: float

    def remarks(self) -> list[Remark]:
        stored = Rubrics(self.database).remarks(self.answer)
        return [Remark(r.id, r.text, round(r.share * self.max_points, 4)) for r in stored]

    def add(self, text: str, deduction: float) -> Remark:
        text, deduction = " ".join(text.split()), abs(deduction)  # -1 and 1 both take a point off
        if not 0 < len(text) <= LONGEST_REMARK:
            raise UserError(f"A remark takes from 1 to {LONGEST_REMARK} characters.")
        if not deduction <= self.max_points:
            raise UserError(f"A remark can take off {self.max_points:g} points at most.")
        with self.database.transaction():
            if len(remarks := self.remarks()) >= MOST_REMARKS:
                raise UserError(f"A rubric takes {MOST_REMARKS} remarks. Remove one first.")
            if any(each.text == text for each in remarks):
                raise UserError("The rubric has that remark already.")
            share = deduction / self.max_points if self.max_points else 0
            Rubrics(self.database).add(self.answer, text, share)
            return self.remarks()[-1]

    def retire(self, remark: int) -> None:
        Rubrics(self.database).retire(self.answer, remark)

    def points_with(self, chosen: Sequence[Remark]) -> float:
        return max(0.0, round(self.max_points - sum(each.deduction for each in chosen), 4))

    def split(self, comment: str) -> tuple[list[Remark], str]:
        """The remarks in a stored comment, and the rest of it."""
        lines = comment.split("\n")
        chosen = [each for each in self.remarks() if each.text in lines]
        texts = {each.text for each in chosen}
        return chosen, "\n".join(line for line in lines if line not in texts)


def joined(chosen: Sequence[Remark], comment: str) -> str:
    return "\n".join([*(each.text for each in chosen), comment]).strip()
