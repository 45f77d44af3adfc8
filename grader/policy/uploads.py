"""Whether the site takes an upload, and storing it if so."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from generator.language import translatable
from grader.course import Assignment
from grader.course.gradebook.submissions import file_digests
from grader.course.papers import paper_of
from grader.formats.notebooks import read_notebook
from grader.intake import Arrival
from grader.policy.model import Attempt
from grader.policy.receiving import content_of, store
from grader.policy.standing import Standing, uses_an_attempt
from grader.roster.model import Student

FREE_UPLOADS_AN_HOUR = 10
"""Of those that use no attempt."""

TOO_MANY_FREE = translatable(
    "Too many of your files could not be marked within an hour. Try later, or ask the staff."
)
UNTOUCHED = translatable(
    "This is the notebook as you got it, with no work in it. Save your work, and hand in that "
    "file. No attempt was used."
)
NOT_THEIRS = translatable(
    "This notebook was handed out to someone else. Hand in your own. No attempt was used."
)


class UploadRefusedError(Exception):
    """The upload is no attempt. The message is a catalogue string."""


@dataclass(frozen=True)
class Receipt:
    number: int
    """The attempt's."""
    is_new: bool


def objection(assignment: Assignment, student: Student, arrival: Arrival) -> str | None:
    """Why a file is plainly not this student's work, to tell them at once. Nothing is run."""
    with suppress(Exception):  # whatever else is wrong with it, or with us, grading will say
        notebook = read_notebook(arrival.files[arrival.notebook or ""])
        kinds = {flag.kind for flag in paper_of(assignment, student.key, notebook)[1]}
        return NOT_THEIRS if "not_theirs" in kinds else UNTOUCHED if "untouched" in kinds else None
    return None


def take_upload(
    assignment: Assignment, student: Student, arrival: Arrival, moment: datetime
) -> Receipt:
    """Once this returns, the upload is on disk. Raises `UploadRefusedError`.

    Someone else's notebook is refused too, but is kept for the staff.
    """
    refusal = objection(assignment, student, arrival)
    # One transaction from the count to the store, so that two at once cannot share an attempt.
    with assignment.course.gradebook.transaction():
        standing = Standing.of(assignment, student, moment)
        attempts = standing.grade.attempts
        if not refusal and (repeated := _repeated(standing, arrival)):
            return Receipt(repeated.number, is_new=False)  # a double click, or a lost answer
        if reason := standing.why_closed:
            raise UploadRefusedError(reason)
        if refusal == UNTOUCHED or (refusal and any(_is_same(a, arrival) for a in attempts)):
            raise UploadRefusedError(refusal)
        free = [a for a in attempts if a.original.upload and not uses_an_attempt(a)]
        recent = sum(moment - each.original.received_at < timedelta(hours=1) for each in free)
        if recent >= FREE_UPLOADS_AN_HOUR:
            raise UploadRefusedError(TOO_MANY_FREE)
        timed = replace(arrival, submitted_at=moment)
        stored = store(assignment, timed, moment, "refused" if refusal else "taken")
    if refusal:
        raise UploadRefusedError(refusal)
    return Receipt(1 + sum(a.original.sequence < stored.sequence for a in attempts), is_new=True)


def _repeated(standing: Standing, arrival: Arrival) -> Attempt | None:
    """The last attempt, or the last that holds work, if these are its files again."""
    attempts = standing.grade.attempts
    for attempt in (*attempts[-1:], *[each for each in attempts if each.is_own_work][-1:]):
        # Work that a make-up or a release shut out may be sent again once it can count.
        is_shut_out = attempt.set_aside in ("old_data", "after_release", "not_chosen", "older_file")
        if _is_same(attempt, arrival) and not is_shut_out:
            return attempt
    return None


def _is_same(attempt: Attempt, arrival: Arrival) -> bool:
    sent, earlier = content_of(arrival.notebook, file_digests(arrival.files)), attempt.original
    return bool(sent) and sent == content_of(earlier.notebook, earlier.files)
