"""A course as it lies on disk: settings, roster, assignments, secret and gradebook."""

from grader.course.assignment import Assignment
from grader.course.folder import Course, find_course, open_course

__all__ = ["Assignment", "Course", "find_course", "open_course"]
