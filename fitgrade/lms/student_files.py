"""The files that each student may be given now."""

from collections.abc import Iterator
from dataclasses import dataclass

from fitgrade.lms.outbox import LeftOut
from fitgrade.lms.scores import NO_SCORE, require_release
from generator.errors import UserError
from grader.course import Assignment
from grader.course.generation import current_tasks, handout_files, notebook_name
from grader.course.gradebook.database import now
from grader.feedback import disclosure, feedback_path, write_feedback
from grader.policy import Grade, grades

FEEDBACK, SOLUTION = "feedback.html", "solution.html"


@dataclass(frozen=True)
class StudentFiles:
    grade: Grade
    files: dict[str, bytes]


def require_generated(assignment: Assignment) -> None:
    if not assignment.course.gradebook.handouts.any(assignment.name):
        raise UserError(
            f"{assignment.name} has no notebooks yet. Run `fitgrade generate {assignment.name}`."
        )


def notebooks(
    assignment: Assignment, left_out: LeftOut, early: bool = False
) -> Iterator[StudentFiles]:
    """Each student's notebook, which carries its data, once it opens for them or if ``early``."""
    require_generated(assignment)
    name = notebook_name(assignment)
    for grade in grades(assignment):
        student = grade.student
        if not assignment.course.gradebook.handouts.current(assignment.name, student.key):
            left_out.add(student, f"no notebook yet; run `fitgrade generate {assignment.name}`")
        elif not (early or is_open(grade)):
            left_out.add(student, f"it opens at {opening_text(grade)}; run this again then")
        else:
            files = handout_files(assignment, student, current_tasks(assignment, student))
            yield StudentFiles(grade, {name: files[name]})


def feedback(assignment: Assignment, left_out: LeftOut) -> Iterator[StudentFiles]:
    require_generated(assignment)
    require_release(assignment)
    for grade in grades(assignment):
        if files := feedback_files(assignment, grade):
            yield StudentFiles(grade, files)
        else:
            left_out.add(grade.student, NO_SCORE["missing"])


def feedback_files(assignment: Assignment, grade: Grade) -> dict[str, bytes]:
    """The feedback page and, once released and this student's time is up, the worked solution."""
    write_feedback(assignment, [grade])
    paths = {FEEDBACK: feedback_path(assignment, grade.student.id)}
    if disclosure(assignment).solutions and not grade.open_until and is_open(grade):
        from grader.feedback.worked import worked_path, write_worked

        paths[SOLUTION] = worked_path(assignment, grade.student.id)
        if not paths[SOLUTION].exists():
            write_worked(assignment, [grade.student])
    return {name: path.read_bytes() for name, path in paths.items() if path.exists()}


def is_open(grade: Grade) -> bool:
    return grade.opens is None or grade.opens <= now()


def opening_text(grade: Grade) -> str:
    return f"{grade.opens:%Y-%m-%d %H:%M %Z}"
