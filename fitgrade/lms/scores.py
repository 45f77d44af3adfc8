"""A grade as an LMS takes it."""

from generator.errors import UserError
from grader.policy import Grade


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
