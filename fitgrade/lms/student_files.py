"""The files that each student may be given now."""

from collections.abc import Iterator
from dataclasses import dataclass

from fitgrade.lms.outbox import LeftOut
from grader.course import Assignment
from grader.course.generation import (
    as_one_file,
    current_files_beside,
    current_notebook,
    notebook_name,
    require_handed_out,
)
from grader.feedback import pages_of
from grader.policy import Standing, standings
from grader.policy.disclosure import require_feedback_released

FEEDBACK, SOLUTION = "feedback.html", "solution.html"


@dataclass(frozen=True)
class StudentFiles:
    standing: Standing
    files: dict[str, bytes]


def notebooks(
    assignment: Assignment, left_out: LeftOut, early: bool = False, *, is_zipped: bool = True
) -> Iterator[StudentFiles]:
    """Each student's notebook, once it opens for them or if ``early``.

    It carries its data, or else ``is_zipped`` together with them.
    """
    require_handed_out(assignment)
    name = notebook_name(assignment)
    for standing in standings(assignment):
        student = standing.student
        if reason := standing.why_no_notebook(early=early):
            left_out.add(student, reason)
        else:
            beside = current_files_beside(assignment, student) if is_zipped else {}
            file = as_one_file(name, current_notebook(assignment, student), beside)
            yield StudentFiles(standing, dict([file]))


def feedback(assignment: Assignment, left_out: LeftOut) -> Iterator[StudentFiles]:
    require_handed_out(assignment)
    require_feedback_released(assignment)
    for standing in standings(assignment):
        if files := feedback_files(standing):
            yield StudentFiles(standing, files)
        else:
            left_out.add(standing.student, "nothing handed in")


def feedback_files(standing: Standing) -> dict[str, bytes]:
    """The feedback page and the worked solution, as far as the student may see them."""
    paths = zip((FEEDBACK, SOLUTION), pages_of(standing), strict=True)
    return {name: path.read_bytes() for name, path in paths if path}
