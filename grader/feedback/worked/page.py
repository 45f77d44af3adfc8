"""The worked solution: one offline file for each student."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from generator.errors import UserError
from generator.evaluation import Task
from generator.files import write_whole
from grader.course import Assignment
from grader.course.generation import current_tasks
from grader.feedback import disclosure, feedback_path
from grader.feedback.worked.working import work_through
from grader.formats.html import highlight, templates
from grader.roster.model import Student


def worked_page(tasks: Sequence[Task], title: str, addressee: str, language: str) -> str:
    """``title`` and ``addressee`` are plain text. Any number of threads may call this."""
    workings = [work_through(task, language) for task in tasks]
    template = templates(__package__, language).get_template("worked.html")
    return template.render(title=title, addressee=addressee, workings=workings, highlight=highlight)


def worked_path(assignment: Assignment, student_id: str) -> Path:
    return feedback_path(assignment, f"{student_id}.solution")


def write_worked(assignment: Assignment, students: Iterable[Student] | None = None) -> list[Path]:
    """Write the page of each student who was handed data, once the solutions are released."""
    if not disclosure(assignment).solutions:
        raise UserError(
            f"The solutions of {assignment.name} are not released, so no worked solution is "
            "written. See `fitgrade release --help`; `fitgrade preview` shows one to you alone."
        )
    course, written = assignment.course, []
    for student in assignment.students if students is None else students:
        if course.gradebook.handouts.current(assignment.name, student.key):
            addressee = f"{student.name} ({student.id})" if student.name else student.id
            tasks = current_tasks(assignment, student)
            page = worked_page(tasks, assignment.title, addressee, course.language(student))
            written.append(worked_path(assignment, student.id))
            write_whole(written[-1], page)
    return written
