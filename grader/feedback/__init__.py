"""What a student is shown of their grade."""

from grader.feedback.files import feedback_path, pages_of, refresh_pages, worked_path
from grader.feedback.page import Feedback, feedback_body, feedback_for, feedback_page

__all__ = [
    "Feedback",
    "feedback_body",
    "feedback_for",
    "feedback_page",
    "feedback_path",
    "pages_of",
    "refresh_pages",
    "worked_path",
]
