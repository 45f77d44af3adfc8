"""The worked solution: one offline file for each student."""

from collections.abc import Sequence

from generator.errors import UserError
from generator.evaluation import Task
from grader.course.papers import tasks_of
from grader.feedback.worked.working import work_through
from grader.formats.html import highlight, templates
from grader.policy import Standing


def worked_page(tasks: Sequence[Task], title: str, addressee: str, language: str) -> str:
    """``title`` and ``addressee`` are plain text. Any number of threads may call this."""
    workings = [work_through(task, language) for task in tasks]
    template = templates(__package__, language).get_template("worked.html")
    return template.render(title=title, addressee=addressee, workings=workings, highlight=highlight)


def solution_for(standing: Standing) -> str:
    """The page for the data that this student's grade rests on, once it is released to them."""
    assignment, student, counted = standing.assignment, standing.student, standing.grade.counted
    if not standing.disclosed.solutions:
        raise UserError(f"The solutions of {assignment.name} are not released to {student.id}.")
    tasks = tasks_of(assignment, student, counted.graded if counted else None)
    language = assignment.course.language(student)
    return worked_page(tasks, assignment.title, student.addressee, language)
