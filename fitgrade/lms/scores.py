"""A grade as an LMS takes it."""

from datetime import datetime

from generator.errors import UserError
from grader.course import Assignment
from grader.feedback import disclosure
from grader.grades import Grade

NO_SCORE = {
    "pending": "waiting for a person",
    "missing": "nothing handed in",
    "unreadable": "what they handed in is unreadable",
    "failed": "not graded yet",
    "excused": "excused, which must be entered in the LMS by hand",
}


def scaled(grade: Grade, maximum: float) -> float:
    """The score of a graded student, out of the LMS's maximum."""
    assert grade.score is not None
    if not grade.max_score:
        raise UserError(
            "The assignment is worth 0 points, so its scores cannot be scaled to the LMS's "
            "maximum. Give an answer some points."
        )
    return round(grade.score / grade.max_score * maximum, 2 if maximum >= 10 else 4)


def score_text(score: float) -> str:
    """With no exponent and no thousands separator."""
    return f"{score:.4f}".rstrip("0").rstrip(".")


def predates(grade: Grade, handed_in: datetime | None) -> bool:
    """Whether the LMS has work that came after all that we graded."""
    seen = [each.original.submitted_at or each.original.received_at for each in grade.attempts]
    return bool(handed_in and seen and not grade.overridden and handed_in > max(seen))


def require_release(assignment: Assignment, otherwise: str = "") -> None:
    if not disclosure(assignment).feedback:
        raise UserError(
            f"{assignment.name} is an exam that is not released, and students see what an LMS is "
            f"given. Run `fitgrade release {assignment.name} --feedback-only` first{otherwise}."
        )
