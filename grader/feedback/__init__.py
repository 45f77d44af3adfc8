"""What a student is shown of their grade."""

from grader.feedback.page import (
    Feedback,
    feedback_body,
    feedback_for,
    feedback_page,
    feedback_path,
    write_feedback,
)
from grader.policy.disclosure import Disclosure, disclosure

__all__ = [
    "Disclosure",
    "Feedback",
    "disclosure",
    "feedback_body",
    "feedback_for",
    "feedback_page",
    "feedback_path",
    "write_feedback",
]
