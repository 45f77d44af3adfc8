"""Worked solutions: each student's own numbers and plots, step by step."""

from grader.feedback.worked.page import worked_page, worked_path, write_worked

__all__ = ["worked_page", "worked_path", "write_worked"]
