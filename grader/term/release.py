"""Letting students see their feedback, the expected values and the worked solution."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from generator.errors import UserError
from grader.course import Assignment
from grader.course.cores import on_all_cores
from grader.feedback import disclosure, feedback_path, write_feedback
from grader.policy import Grade, grade_of, grades
from grader.policy.decisions import Decisions
from grader.roster.model import Student
from grader.roster.search import describe


def still_working(assignment: Assignment) -> list[Grade]:
    """Those who can still hand in on time."""
    return [grade for grade in grades(assignment) if grade.open_until]


def release(decisions: Decisions, *, feedback_only: bool = False, anyway: bool = False) -> None:
    """Refused while anyone may still hand in, unless ``anyway``."""
    assignment = decisions.assignment
    assignment.exercises  # noqa: B018 - nothing is recorded under a solution that cannot load
    if not assignment.course.gradebook.handouts.any(assignment.name):
        raise UserError(f"{assignment.name} has not been handed out: there is nothing to release.")
    tells_something = assignment.settings.exam or not feedback_only
    if tells_something and not anyway and (working := still_working(assignment)):
        students = [grade.student for grade in working]
        last = max(filter(None, (grade.open_until for grade in working)), key=datetime.timestamp)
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
    hold_back_solutions(assignment, assignment.course.students)
    for student in assignment.course.students:  # with those who have left, whom nothing rewrites
        feedback_path(assignment, student.id).unlink(missing_ok=True)
    write_feedback(assignment)


def refresh_pages(assignment: Assignment) -> None:
    """The feedback, and once released the worked solutions of those whose time is up."""
    is_released = disclosure(assignment).solutions

    def write(students: Sequence[Student]) -> Iterable[None]:
        write_feedback(assignment, (grade_of(assignment, each) for each in students))
        if is_released:
            _write_solutions(assignment, students)
        return ()

    list(on_all_cores(write, assignment.students, assignment.course.gradebook))


def _write_solutions(assignment: Assignment, students: Iterable[Student]) -> None:
    from grader.feedback.worked import write_worked

    for student in students:
        if grade_of(assignment, student).open_until:
            hold_back_solutions(assignment, [student])
        else:
            write_worked(assignment, [student])


def hold_back_solutions(assignment: Assignment, students: Iterable[Student]) -> None:
    from grader.feedback.worked import worked_path

    for student in students:
        worked_path(assignment, student.id).unlink(missing_ok=True)
