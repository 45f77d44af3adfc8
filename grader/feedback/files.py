"""The files in ``feedback/``: each student's feedback page and worked solution."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from generator.files import write_whole
from grader.course import Assignment
from grader.course.cores import on_all_cores
from grader.feedback.page import feedback_page, outline, with_notebook
from grader.marking.model import READINGS
from grader.policy import Standing
from grader.roster.model import Student


def feedback_path(assignment: Assignment, student_id: str) -> Path:
    return assignment.course.feedback_folder / assignment.name / f"{student_id}.html"


def worked_path(assignment: Assignment, student_id: str) -> Path:
    return feedback_path(assignment, f"{student_id}.solution")


def refresh_pages(assignment: Assignment, keys: Collection[str] | None = None) -> None:
    """Make the files say what may be shown now: everyone's, or those of these students' teams."""
    course = assignment.course
    students = course.students
    if keys is not None:
        teams = {
            each for key in keys for each in course.gradebook.handouts.team(assignment.name, key)
        }
        students = tuple(each for each in students if each.key in teams)

    def refresh(share: Sequence[Student]) -> Iterable[None]:
        for student in share:
            if student.key in assignment.students_by_key:
                pages_of(Standing.of(assignment, student))
            else:  # nothing would keep the pages of someone who has left up to date
                feedback_path(assignment, student.id).unlink(missing_ok=True)
                worked_path(assignment, student.id).unlink(missing_ok=True)
        return ()

    list(on_all_cores(refresh, students, course.gradebook))


def pages_of(standing: Standing) -> tuple[Path | None, Path | None]:
    """One student's feedback page and worked solution, up to date. ``None`` where there is none."""
    return _feedback_file(standing), _worked_file(standing)


def _feedback_file(standing: Standing) -> Path | None:
    path, attempt = (
        feedback_path(standing.assignment, standing.student.id),
        standing.shown_grade.counted,
    )
    if not (attempt or standing.grade.overridden):
        path.unlink(missing_ok=True)  # the work it was about has gone to another student
        return None
    shown = outline(standing, attempt)
    basis = shown, attempt and attempt.submission.id
    return _sealed(path, basis, lambda: feedback_page(with_notebook(standing, shown, attempt)))


def _worked_file(standing: Standing) -> Path | None:
    assignment, student, counted = standing.assignment, standing.student, standing.grade.counted
    course, path = assignment.course, worked_path(assignment, student.id)
    handouts = course.gradebook.handouts.of(assignment.name, student.key)
    if not (standing.disclosed.solutions and handouts):
        path.unlink(missing_ok=True)
        return None
    from grader.feedback.worked import solution_for  # which imports Matplotlib

    edition = counted.edition if counted and counted.graded else standing.record.edition
    digest = edition, assignment.editions.digest(edition, course.language(student))
    has_own = len(handouts) > 1 or any(each.kind == READINGS for each in standing.grade.marks)
    which = counted.submission.id if counted and has_own else None
    basis = digest, assignment.title, student.name, handouts, which
    return _sealed(path, basis, lambda: solution_for(standing))


def _sealed(path: Path, basis: object, page: Callable[[], str]) -> Path:
    """Write the page, unless its first line shows that it was made from the same ``basis``."""
    seal = f"<!-- {hashlib.sha256(ascii(basis).encode()).hexdigest()} -->\n"
    try:
        with path.open("rb") as file:
            is_current = file.read(len(seal)) == seal.encode()
    except FileNotFoundError:
        is_current = False
    if not is_current:
        write_whole(path, seal + page())
    return path
