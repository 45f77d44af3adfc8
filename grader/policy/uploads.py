"""Whether the site takes an upload, and storing it if so."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from generator.language import translatable
from grader.course import Assignment
from grader.course.gradebook.submissions import content_of, file_digests
from grader.course.helpers import limited_on
from grader.course.papers import pair
from grader.formats.notebooks import UnreadableError, read_notebook
from grader.intake import Arrival
from grader.marking.model import FlagKind
from grader.policy.model import Attempt
from grader.policy.receiving import store
from grader.policy.record import Record
from grader.policy.standing import Standing, uses_an_attempt
from grader.roster.model import Student

FREE_UPLOADS_AN_HOUR = 10
"""Of those that use no attempt."""
MOST_KEPT_BYTES = 200 * 2**20
"""For one student and one assignment. Past it, only their ordinary notebooks are taken."""
ORDINARY_BYTES = 10 * 2**20
_NO_WORK = ("unreadable", "untouched", "not_theirs")

TOO_MANY_FREE = translatable(
    "Too many of your files could not be marked within an hour. Try later, or ask the staff."
)
NO_ROOM = translatable(
    "Your uploads for this assignment would take more than 200 MB. Hand in your own notebook, "
    "with at most 10 MB of new files and output, or ask the staff. No attempt was used."
)
UNTOUCHED = translatable(
    "This is the notebook as you got it, with no work in it. Save your work, and hand in that "
    "file. No attempt was used."
)
NOT_THEIRS = translatable(
    "This notebook was handed out to someone else. Hand in your own. No attempt was used."
)
OLD_DATA = translatable(
    "This notebook holds data that were replaced. Get your new notebook, and work in that. No "
    "attempt was used."
)


class UploadRefusedError(Exception):
    """The upload is no attempt. The message is a catalogue string."""


@dataclass(frozen=True)
class Receipt:
    number: int
    """The attempt's."""
    is_new: bool


def objection(record: Record, arrival: Arrival) -> str | None:
    """Why a file is plainly not work that can count, to tell them at once. Nothing is run."""
    return _objection(record, _first_look(record.assignment, record.student, arrival))


def _objection(record: Record, kinds: set[FlagKind]) -> str | None:
    if "superseded_data" in kinds and (record.make_up or record.data_spoilt_at):
        return OLD_DATA
    return NOT_THEIRS if "not_theirs" in kinds else UNTOUCHED if "untouched" in kinds else None


def may_hold_work(assignment: Assignment, student: Student, arrival: Arrival) -> bool:
    """Whether it can be read, and is neither the handout nor someone else's."""
    return _first_look(assignment, student, arrival).isdisjoint(_NO_WORK)


def _first_look(assignment: Assignment, student: Student, arrival: Arrival) -> set[FlagKind]:
    try:
        content = arrival.files[arrival.notebook or ""]
        return limited_on(assignment, "glance", _flagged, student.key, content)
    except (UnreadableError, KeyError):
        return {"unreadable"}
    except Exception:  # a limit passed, or whatever else is wrong with it or us: grading will say
        return {"over_a_limit"}


def _flagged(assignment: Assignment, key: str, content: bytes) -> set[FlagKind]:
    return {flag.kind for flag in pair(assignment, key, read_notebook(content)).flags}


def take_upload(
    assignment: Assignment, student: Student, arrival: Arrival, moment: datetime
) -> Receipt:
    """Once this returns, the upload is on disk. Raises `UploadRefusedError`.

    Someone else's notebook is refused too, but is kept for the staff.
    """
    kinds = _first_look(assignment, student, arrival)  # before other writers are kept waiting
    refusal = _objection(Record.of(assignment, student), kinds)
    # One transaction from the count to the store, so that two at once cannot share an attempt.
    with assignment.course.gradebook.transaction():
        standing = Standing.of(assignment, student, moment)
        attempts = standing.grade.attempts
        if not refusal and (repeated := _repeated(standing, arrival)):
            return Receipt(repeated.number, is_new=False)  # a double click, or a lost answer
        if reason := standing.why_closed:
            raise UploadRefusedError(reason)
        if refusal and (refusal != NOT_THEIRS or any(_is_same(a, arrival) for a in attempts)):
            raise UploadRefusedError(refusal)
        if _is_one_too_many(standing, kinds):
            raise UploadRefusedError(TOO_MANY_FREE)
        timed = replace(arrival, submitted_at=moment, late=standing.penalty > 0)
        submissions = assignment.course.gradebook.submissions
        before = submissions.uploaded_bytes(assignment.name, student.key)
        stored = store(assignment, timed, moment, "refused" if refusal else "taken")
        # Only storing shows how much room it takes. Raising here takes it out again.
        kept = submissions.uploaded_bytes(assignment.name, student.key)
        is_work = kinds.isdisjoint((*_NO_WORK, "over_a_limit"))
        is_ordinary = is_work and kept - before <= ORDINARY_BYTES
        if kept > MOST_KEPT_BYTES and not is_ordinary:
            raise UploadRefusedError(refusal or NO_ROOM)
    if refusal:
        raise UploadRefusedError(refusal)
    return Receipt(1 + sum(a.original.sequence < stored.sequence for a in attempts), is_new=True)


def _is_one_too_many(standing: Standing, kinds: set[FlagKind]) -> bool:
    """Of the uploads that use no attempt. Bad files never shut out a good one."""
    recent = [
        each
        for each in standing.grade.attempts
        if each.original.upload and not uses_an_attempt(each)
        if standing.moment - each.original.received_at < timedelta(hours=1)
    ]
    if sum(each.status == "failed" for each in recent) >= FREE_UPLOADS_AN_HOUR:
        return True
    is_many = len(recent) >= FREE_UPLOADS_AN_HOUR
    return is_many and not kinds.isdisjoint(_NO_WORK)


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
    sent = content_of(arrival.notebook, file_digests(arrival.files))
    return bool(sent) and sent == attempt.original.content
