"""Where a student stands in one assignment."""

from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Literal

from grader.course.gradebook.submissions import Submission
from grader.marking.model import Assessment, Flag, Hold, Mark
from grader.roster.model import Student

Status = Literal["graded", "pending", "held", "missing", "unreadable", "failed", "excused"]
"""``pending`` waits for a person; ``held`` may be our fault, and ``failed`` is. Only ``graded``
has a score."""
UNSETTLED = ("pending", "held", "unreadable", "failed")
"""Handed in, but with no final score."""

SetAside = Literal[
    "untouched",
    "no_answers",
    "not_theirs",
    "other_data",
    "lacks_part",
    "older_file",
    "late",
    "was_late",
    "old_data",
    "after_release",
    "not_chosen",
    "by_staff",
]
"""Why an attempt is kept but does not count. `setting_aside.REASONS` has the words."""


class Work(IntEnum):
    """How much of the student's own work an attempt holds. None displaces one that holds more."""

    UNTOUCHED = 0
    NOT_THEIRS = 1
    UNREADABLE = 2
    NO_ANSWERS = 3
    ANSWERS = 4


@dataclass(frozen=True)
class Attempt:
    number: int
    submission: Submission
    """The staff's corrected copy, if they made one."""
    original: Submission
    status: Literal["graded", "unreadable", "failed", "waiting"]
    problem: str
    digest: str
    assessment: Assessment
    """With the staff's marks and comments in place."""
    submitted_at: datetime | None
    days_late: int | None
    """``None`` if it is late by an unknown time."""
    penalty: float
    """The share of the score lost for lateness."""
    edition: int = 1
    """That of the handout which it was made from."""
    set_aside: SetAside | None = None
    after_release: bool = False
    """It came when the results were out, and its student's time was up."""
    holds: tuple[Hold, ...] = ()
    """Those of its assessment that the staff have not settled."""

    @property
    def score(self) -> float:
        earned = max(0.0, self.assessment.score - self.submission.deduction)
        return round(earned * (1 - self.penalty), 4)

    @property
    def share(self) -> float:
        """Of what its notebook was worth. Attempts are compared by this, since editions differ."""
        return round(self.score / (self.assessment.max_score or 1), 9)

    @property
    def graded(self) -> Submission | None:
        """The submission that its marks are for, if it has any."""
        return self.submission if self.status == "graded" else None

    @property
    def came_at(self) -> datetime:
        return self.submitted_at or self.original.received_at

    @property
    def work(self) -> Work:
        """One that is not marked yet is taken to hold answers."""
        if self.status == "unreadable":
            return Work.UNREADABLE
        if self.submission.upload == "refused" or self.assessment.has("not_theirs"):
            return Work.NOT_THEIRS
        if self.assessment.has("untouched"):
            return Work.UNTOUCHED
        is_empty = {mark.verdict for mark in self.assessment.marks} == {"missing"}
        has_none = is_empty and not self.assessment.score and not self.holds
        return Work.NO_ANSWERS if has_none else Work.ANSWERS

    @property
    def is_own_work(self) -> bool:
        return self.work >= Work.NO_ANSWERS


@dataclass(frozen=True)
class Grade:
    student: Student
    status: Status
    score: float | None
    max_score: float
    counted: Attempt | None
    attempts: tuple[Attempt, ...]
    due: datetime | None
    """This student's own deadline."""
    flags: tuple[Flag, ...] = ()
    comment: str = ""
    overridden: bool = False
    """The whole score was set by hand."""
    awaited: Attempt | None = None
    """The attempt that a person must look at before the grade is final."""

    @property
    def to_mark(self) -> Attempt | None:
        """The attempt that staff mean, unless they name another."""
        return self.awaited or self.counted

    @property
    def marks(self) -> tuple[Mark, ...]:
        return self.counted.assessment.marks if self.counted else ()

    @property
    def is_provisional(self) -> bool:
        return self.status in ("pending", "held")

    @property
    def score_so_far(self) -> float | None:
        return self.counted.score if self.counted and self.is_provisional else self.score

    @property
    def holds(self) -> tuple[Hold, ...]:
        """Why it is held."""
        return self.awaited.holds if self.awaited and self.status == "held" else ()
