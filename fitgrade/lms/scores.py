"""A grade as an LMS takes it."""

from datetime import datetime

from generator.errors import UserError
from grader.course import Assignment
from grader.feedback import disclosure
from grader.policy import Grade

NO_SCORE = {
    "pending": "waiting for a person",
    "missing": "nothing handed in",
    "unreadable": "what they handed in is unreadable",
    "failed": "not graded yet",
    "excused": "excused, which must be entered in the LMS by hand",
}
HANDED_IN_AGAIN = (
    "they handed in again since. Fetch and grade that; if it is the same file, confirm its time "
    "with `fitgrade handed-in`"
)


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


def predates(assignment: Assignment, grade: Grade, handed_in: datetime | None) -> bool:
    """Whether the LMS has work that came after all that we graded, and after staff last looked."""
    if not (handed_in and grade.attempts):
        return False
    entries = assignment.course.gradebook.journal.entries(assignment.name, grade.student.key)
    seen = [each.original.submitted_at or each.original.received_at for each in grade.attempts]
    seen += [e.at for e in entries if e.kind in ("handed_in", "total") and e.value is not None]
    return handed_in > max(seen)


def require_release(assignment: Assignment, otherwise: str = "") -> None:
    if not disclosure(assignment).feedback:
        raise UserError(
            f"{assignment.name} is an exam that is not released, and students see what an LMS is "
            f"given. Run `fitgrade release {assignment.name} --feedback-only` first{otherwise}."
        )
