"""Moodle's participant numbers, and what the teacher must do in Moodle."""

from generator.errors import UserError
from grader.course import Assignment
from grader.roster import Student

SETTINGS = """\
In the Moodle assignment's settings:
  Submission types   tick File submissions
  Feedback types     tick Feedback comments, Feedback files and Offline grading worksheet
  Grade              type Point; no anonymous submissions, and no marking workflow
  Group submission   off"""
UPLOAD_NOTEBOOKS = """\
Then choose "Upload multiple feedback files in a zip". Each student finds their own notebook
under Feedback, as long as the grade item is not hidden in the gradebook."""
UPLOAD_ORDER = """\
Upload in this order, or Moodle takes the worksheet for an old one and skips it:
  1. "Upload grading worksheet". If its dates are not in English, tick "Allow updating records
     that have been modified more recently in Moodle than in the spreadsheet".
  2. "Upload multiple feedback files in a zip", from `fitgrade handout --to moodle --feedback`."""


def participant(student: Student, assignment: str) -> str | None:
    return student.aliases.get(f"moodle:{assignment}")


def import_advice(assignment: Assignment) -> str:
    return f"`fitgrade roster WORKSHEET --assignment {assignment.name}`"


def require_participants(assignment: Assignment) -> None:
    """Moodle never gives one number twice, so two assignments that share one have one worksheet."""
    name, students = assignment.name, assignment.course.students
    if not any(participant(student, name) for student in students):
        raise UserError(
            f"roster.csv has no Moodle participant numbers for {name}; they differ for each "
            f"assignment. Download its grading worksheet and run {import_advice(assignment)}.\n"
            f"{SETTINGS}"
        )
    for other in set(assignment.course.assignment_names()) - {name}:
        if any(participant(s, name) == (participant(s, other) or "") for s in students):
            raise UserError(
                f"roster.csv has the same Moodle participant numbers for {name} and {other}, so "
                "one worksheet was imported for both. Import each assignment's own, as in "
                f"{import_advice(assignment)}, or delete the wrong column."
            )
