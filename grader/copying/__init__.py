"""Evidence of copying, for a person to judge. It is no part of a mark, and no student sees it."""

from grader.copying.evidence import find_copies, review
from grader.copying.page import STYLESHEET, Copies, copies, copies_body, copies_page

__all__ = ["STYLESHEET", "Copies", "copies", "copies_body", "copies_page", "find_copies", "review"]
