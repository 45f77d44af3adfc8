"""Grading the staff's corrected copy of a notebook. The original stays as it came."""

import difflib

from generator.errors import UserError
from grader.course import Assignment
from grader.course.gradebook.database import now
from grader.course.gradebook.facts import Correction
from grader.course.gradebook.journal import EVERYONE
from grader.course.gradebook.submissions import Submission
from grader.course.helpers import limited_on
from grader.execution.model import Engine
from grader.feedback import refresh_pages
from grader.formats.notebooks import Notebook
from grader.intake.model import Arrival
from grader.limits import OverLimitError
from grader.pipeline import grade_stored
from grader.policy import Attempt
from grader.policy.decisions import Decisions
from grader.term.deciding import deciding
from grader.term.office_hours import prepare_upload


def notebook_bytes(assignment: Assignment, submission: Submission) -> bytes:
    if submission.notebook is None:
        raise UserError(
            f"{submission.source} holds no notebook: {submission.problem} "
            "If the student sends one, give it as the corrected copy."
        )
    return assignment.course.gradebook.submissions.content(submission, submission.notebook)


def correct(
    assignment: Assignment,
    attempt: Attempt,
    name: str,
    content: bytes,
    engine: Engine,
    deduction: float = 0,
    why: str = "",
) -> None:
    """Grade ``content`` in the attempt's place, with its other files, its time and its number."""
    original = attempt.original
    gradebook, student = assignment.course.gradebook, original.student or EVERYONE
    if not 0 <= deduction <= assignment.max_score:
        raise UserError(f"A deduction is from 0 to {assignment.max_score:g} points.")
    _, flags = prepare_upload(assignment, student, name, content)
    if any(flag.kind == "not_theirs" for flag in flags) and not attempt.assessment.has(
        "not_theirs"
    ):
        raise UserError(f"{name} is another student's notebook. Check the file and the id.")
    notebook = original.notebook or name
    files = {**gradebook.submissions.files(original), notebook: content}
    arrival = Arrival(f"{original.source} (corrected)", student, notebook, files)
    with deciding(assignment, why=why) as decisions:
        added = gradebook.submissions.add(
            assignment.name, arrival, original.owner, now(), original.id, deduction
        )
        fact = Correction(original=original.id, submission=added.id, deduction=deduction)
        decisions.record(student, fact)
    grade_stored(assignment, [added], engine)
    refresh_pages(assignment, [student])


def withdraw_correction(decisions: Decisions, attempt: Attempt) -> None:
    """The original counts again. The copy stays on record."""
    if attempt.submission.corrects is None:
        raise UserError(f"Attempt {attempt.number} has no corrected copy.")
    original = attempt.original
    decisions.record(original.student or EVERYONE, Correction(original=original.id))


def difference(assignment: Assignment, attempt: Attempt) -> list[str]:
    """What the staff changed, as the lines of a unified diff of the cells' text."""
    if attempt.submission.corrects is None:
        return []
    try:
        return limited_on(assignment, "glance", _difference, attempt.original, attempt.submission)
    except OverLimitError as error:
        return [f"The changes are not shown: comparing the two notebooks {error}."]


def _difference(assignment: Assignment, *submissions: Submission) -> list[str]:
    stored = assignment.course.gradebook.submissions
    before, after = (stored.glance(each, _lines) for each in submissions)
    return list(difflib.unified_diff(before, after, "handed in", "corrected", n=1, lineterm=""))


def _lines(notebook: Notebook) -> list[str]:
    cells = notebook.cells
    return [line for cell in cells for line in (f"# %% {cell.kind}", *cell.source.splitlines())]
