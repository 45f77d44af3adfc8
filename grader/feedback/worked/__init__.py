"""Worked solutions: each student's own numbers and plots, step by step."""

from grader.feedback.worked.page import solution_for, worked_page

__all__ = ["solution_for", "worked_page"]
