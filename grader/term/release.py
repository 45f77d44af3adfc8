"""Letting students see their feedback, the expected values and the worked solution."""

from datetime import datetime
from pathlib import Path

from generator.errors import UserError
from grader.course import Assignment
from grader.decisions import Decisions
from grader.feedback import disclosure, feedback_path, write_feedback
from grader.gradebook.database import now
from grader.grades import Grade, grades
from grader.grades.timing import extension
from grader.roster.model import Student
from grader.roster.search import describe


def open_until(assignment: Assignment, grade: Grade) -> datetime | None:
    """This student's deadline, if they can still hand in on time."""
    entries = assignment.course.gradebook.journal.entries(assignment.name, grade.student.key)
    until = grade.due or extension(assignment, entries)
    grace = 60 * assignment.settings.late.grace_minutes
    is_open = until and until.timestamp() + grace > now().timestamp()
    return until if is_open and grade.status != "excused" else None


def still_working(assignment: Assignment) -> dict[str, datetime]:
    """The deadline of each student for whom it has not passed, by their key."""
    found = {grade.student.key: open_until(assignment, grade) for grade in grades(assignment)}
    return {key: until for key, until in found.items() if until}


def release(decisions: Decisions, *, feedback_only: bool = False, anyway: bool = False) -> None:
    """Refused while anyone may still hand in, unless ``anyway``."""
    assignment = decisions.assignment
    assignment.exercises  # noqa: B018 - nothing is recorded under a solution that cannot load
    if not assignment.course.gradebook.handouts.any(assignment.name):
        raise UserError(f"{assignment.name} has not been handed out: there is nothing to release.")
    tells_something = assignment.settings.exam or not feedback_only
    if tells_something and not anyway and (working := still_working(assignment)):
        students = [assignment.course.students_by_key[key] for key in working]
        last = max(working.values(), key=datetime.timestamp)
        raise UserError(
            f"Nothing was released: {describe(students)} can still hand in, the last of them "
            f"until {last:%Y-%m-%d %H:%M %Z}. Wait until then, or pass --anyway."
        )
    decisions.release("feedback" if feedback_only else "solutions")
    refresh_pages(assignment)


def withdraw(decisions: Decisions, *, feedback_only: bool = False) -> None:
    """Take back all that was released. Copies that students have saved are beyond reach."""
    assignment = decisions.assignment
    if feedback_only and disclosure(assignment).solutions:
        raise UserError("The solutions are out, and they include the feedback. Use --undo alone.")
    with assignment.course.gradebook.transaction():
        decisions.release("solutions", False)
        decisions.release("feedback", False)
    for page in feedback_path(assignment, "any").parent.glob("*.solution.html"):
        page.unlink()
    for student in set(assignment.course.students_by_key) - {s.key for s in assignment.students}:
        left = assignment.course.students_by_key[student]
        feedback_path(assignment, left.id).unlink(missing_ok=True)
    write_feedback(assignment)


def refresh_pages(assignment: Assignment) -> None:
    """The feedback, and once released the worked solutions, under today's data and solutions."""
    write_feedback(assignment)
    if disclosure(assignment).solutions:
        from grader.worked import write_worked

        write_worked(assignment)
        for key in still_working(assignment):
            solution_page(assignment, assignment.course.students_by_key[key]).unlink(
                missing_ok=True
            )


def solution_page(assignment: Assignment, student: Student) -> Path:
    return feedback_path(assignment, f"{student.id}.solution")
