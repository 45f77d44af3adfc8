"""When a student's work came, in which order, and how late."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from grader.course.gradebook.facts import HandedIn, LmsTime
from grader.course.gradebook.submissions import Submission
from grader.policy.record import Record

_ZIP_PRECISION = timedelta(seconds=2)


def times_handed_in(record: Record, originals: Sequence[Submission]) -> dict[int, datetime | None]:
    """By submission. When we happened to grade it says nothing about that."""
    times = {each.id: each.submitted_at for each in originals}
    for student in {each.student or "" for each in originals if each.submitted_at is None}:
        told = record.entries.about(student).of(LmsTime)
        untimed = [s for s in originals if s.student == student and s.submitted_at is None]
        times |= _paired(untimed, sorted({entry.fact.moment.astimezone(UTC) for entry in told}))
    for each in originals:
        stated = record.entries.last(HandedIn, submission=each.id)
        if stated and stated.fact.moment:
            times[each.id] = stated.fact.moment
    return times


def days_late(record: Record, moment: datetime) -> int:
    """Days begun since the student's own deadline."""
    if record.due is None or record.is_in_time(moment):
        return 0
    # Across a change of the clocks a day has 23 or 25 hours. The student gets the kinder count.
    elapsed = moment.astimezone(UTC) - record.due.astimezone(UTC)
    on_the_clock = record.assignment.course.zoned(moment) - record.due
    return max(1, math.ceil(min(elapsed, on_the_clock) / timedelta(days=1)))


def penalty(record: Record, days: int) -> float:
    """The share of the score that so many days cost."""
    late = record.assignment.settings.late
    return min(late.most, round(late.per_day * days, 6))


def is_surely_newer(later: Submission, earlier: Submission) -> bool:
    """Whether the one that is listed later was certainly handed in later."""
    if later.submitted_at or later.saved_at is None:
        return True  # it is listed by its own time, or nothing speaks against the list
    if later.serial > 0 and earlier.serial > 0 and not earlier.submitted_at:
        return True  # the LMS numbered both
    if later.received_at == earlier.received_at and later.rank[-1:] == earlier.rank[-1:]:
        return True  # they came together, named as versions
    if later.source == earlier.source:
        return earlier.saved_at is None or later.saved_at >= earlier.saved_at
    return later.saved_at >= (earlier.submitted_at or earlier.received_at)


def seems_older(one: Submission, other: Submission) -> bool:
    """Whether ``one`` was written first, by the files' dates, or else is listed first."""
    if abs(gap := _written_at(other) - _written_at(one)) > _ZIP_PRECISION:
        return gap > timedelta()
    return one.sequence < other.sequence


def _written_at(submission: Submission) -> datetime:
    received = submission.received_at
    return submission.submitted_at or min(submission.saved_at or received, received)


def _paired(untimed: list[Submission], reported: list[datetime]) -> dict[int, datetime]:
    """The times of a worksheet, each with the download that it belongs to, newest first."""
    files = [each for each in untimed if "_assignsubmission_" in each.source] or untimed
    # A spare time after our last download belongs to work that we have not seen.
    while len(reported) > len(files) and reported[-1] > files[-1].received_at:
        reported.pop()
    if any(not is_surely_newer(b, a) for a, b in pairwise(files)):
        files = sorted(files, key=_written_at)
    return dict(zip((each.id for each in reversed(files)), reversed(reported), strict=False))
