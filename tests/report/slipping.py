"""Slips put straight into stored results, so that showing them is tested without the search."""

from dataclasses import replace

from grader.marking.model import Slip
from grader.marking.slips.hints import HINTS
from grader.policy import grade_of
from tests.support import released_cells


def with_slip(assessment, slip, *names):
    """The assessment with this slip on these answers, and no other."""
    marks = (replace(m, slip=slip if m.name in names else None) for m in assessment.marks)
    return replace(assessment, marks=tuple(marks))


def store_slip(assignment, student, slip, *names):
    results = assignment.course.gradebook.results
    submission = grade_of(assignment, assignment.students_by_key[student]).counted.submission
    result = results.get(submission.id)
    assessment = with_slip(result.assessment, slip, *names)
    results.store(submission.id, replace(result, assessment=assessment))


def answer_cell(cells):
    """The position of the last answer cell, and its number among the code cells."""
    at = max(at for at, cell in enumerate(cells) if " = ..." in cell["source"][-200:])
    return at, sum(cell["cell_type"] == "code" for cell in cells[: at + 1])


def slip_in(assignment, student, line, code, kind, mended=""):
    position, _ = answer_cell(released_cells(assignment, student))
    return Slip(position, line, code, kind, HINTS[kind], mended)
