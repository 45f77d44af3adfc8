"""Grades, worked out afresh from the stored marks, the journal and today's policy."""

from grader.policy.model import Attempt, Grade
from grader.policy.standing import grade_of, grades, is_stale

__all__ = ["Attempt", "Grade", "grade_of", "grades", "is_stale"]
