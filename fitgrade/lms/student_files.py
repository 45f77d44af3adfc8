"""The files that each student may be given now."""

from collections.abc import Iterator
from dataclasses import dataclass

from fitgrade.lms.outbox import LeftOut
from grader.course import Assignment
from grader.course.generation import current_tasks, handout_files, notebook_name, require_handed_out
from grader.feedback import pages_of
from grader.policy import Standing, standings
from grader.policy.disclosure import require_feedback_released

FEEDBACK, SOLUTION = "feedback.html", "solution.html"


@dataclass(frozen=True)
class StudentFiles:
    standing: Standing
    files: dict[str, bytes]


def notebooks(
    assignment: Assignment, left_out: LeftOut, early: bool = False
) -> Iterator[StudentFiles]:
    """Each student's notebook, which carries its data, once it opens for them or if ``early``."""
    require_handed_out(assignment)
    name = notebook_name(assignment)
    for standing in standings(assignment):
        student = standing.student
        if reason := standing.why_no_notebook(early=early):
            left_out.add(student, reason)
        else:
            files = handout_files(assignment, student, current_tasks(assignment, student))
            yield StudentFiles(standing, {name: files[name]})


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
