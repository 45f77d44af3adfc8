"""Where a student stands in one assignment."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from grader.course.gradebook.submissions import Submission
from grader.marking.model import Assessment, Flag, Mark
from grader.roster.model import Student

Status = Literal["graded", "pending", "missing", "unreadable", "failed", "excused"]
"""``pending`` waits for a person; ``failed`` is our fault. Only ``graded`` has a score."""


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
    set_aside: str = ""
    """Why it cannot count, for staff."""
    after_release: bool = False
    """It came when the solutions were out, and its student's time was up."""

    @property
    def score(self) -> float:
        earned = max(0.0, self.assessment.score - self.submission.deduction)
        return round(earned * (1 - self.penalty), 4)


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
    opens: datetime | None = None
    """This student's own opening time, which a make-up moves."""
    open_until: datetime | None = None
    """Their deadline, while they can still hand in on time."""

    @property
    def marks(self) -> tuple[Mark, ...]:
        return self.counted.assessment.marks if self.counted else ()

    @property
    def score_so_far(self) -> float | None:
        return self.counted.score if self.counted and self.status == "pending" else self.score
