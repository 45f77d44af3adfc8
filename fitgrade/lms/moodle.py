"""Moodle's participant numbers and dates, and what the teacher must do in Moodle."""

from collections.abc import Mapping

from generator.errors import UserError
from grader.course import Assignment
from grader.roster import Student
from grader.roster.moodle import Dates
from grader.roster.search import describe
from grader.term.deciding import deciding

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


ZERO = "0.00001"
"""Recent Moodles pass over a grade of 0, however it is spelt. They keep this, and show 0.00."""


def take_on(assignment: Assignment, dates: Mapping[str, Dates], *, times: bool) -> list[str]:
    """Record a worksheet's deadlines and, if asked, its times. Returns what to tell the staff."""
    theirs = [
        (student, own)
        for student in assignment.course.students
        if (own := dates.get(participant(student, assignment.name) or ""))
    ]
    handed_in = [(student, own.handed_in) for student, own in theirs if times and own.handed_in]
    with deciding(assignment, "Moodle") as decisions:
        for student, own in theirs:
            decisions.note_lms_deadline(student, own.due)
        extended = [student for student, _ in theirs if student.key in decisions.concerned]
        for student, moment in handed_in:
            decisions.note_lms_time(student, moment)
    notes = [f"Submission times recorded for {assignment.name}: {len(handed_in)}."] * times
    return notes + [f"Later deadlines taken from Moodle: {describe(extended)}."] * bool(extended)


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
