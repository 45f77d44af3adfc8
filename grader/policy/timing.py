"""When a student's work came, in which order, and how late."""

import math
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise

from grader.course.gradebook.facts import HandedIn, LmsTime
from grader.course.gradebook.journal import Entry
from grader.course.gradebook.submissions import Submission, oldest_first
from grader.policy.model import Attempt
from grader.policy.record import Record

_ZIP_PRECISION = timedelta(seconds=2)
_ONE_SITTING = timedelta(hours=1)


def timed_originals(record: Record) -> list[Submission]:
    """What they handed in, oldest first, with the times that an LMS's worksheet gave."""
    originals = [each for each in record.submissions if each.corrects is None]
    timed = {each.id: each for each in originals}
    places = dict(timed)
    for student in {each.student or "" for each in originals if each.submitted_at is None}:
        if told := record.entries.about(student).of(LmsTime):
            untimed = [s for s in originals if s.student == student and s.submitted_at is None]
            files = [each for each in untimed if "_assignsubmission_" in each.source] or untimed
            times, following = _paired(files, told), None
            for each in reversed(_as_written(files)):
                if each.id in times:
                    following = times[each.id]
                    timed[each.id] = places[each.id] = replace(each, submitted_at=following)
                elif following:  # it has no time, but is older than a file that has
                    places[each.id] = replace(each, submitted_at=following - _ZIP_PRECISION)
    return [timed[each.id] for each in oldest_first(places.values())]


def time_handed_in(record: Record, original: Submission) -> datetime | None:
    """When we happened to grade it says nothing about that."""
    stated = record.entries.last(HandedIn, submission=original.id)
    return (stated and stated.fact.moment) or original.submitted_at


def finished_by(attempt: Attempt) -> datetime:
    """When it was handed in; or with no such time, the date of its file."""
    original = attempt.original
    return attempt.submitted_at or min(_written_at(original) + _ZIP_PRECISION, original.received_at)


def days_late(record: Record, moment: datetime) -> int:
    """Days begun since the student's own deadline."""
    if record.due is None or record.is_in_time(moment):
        return 0
    # Across a change of the clocks a day has 23 or 25 hours. The student gets the kinder count.
    elapsed = moment.astimezone(UTC) - record.due.astimezone(UTC)
    on_the_clock = record.assignment.course.zoned(moment) - record.due
    return max(1, math.ceil(min(elapsed, on_the_clock) / timedelta(days=1)))


def penalty(record: Record, moment: datetime | None) -> float:
    """The share of its score that work handed in then loses. Work with no time loses none."""
    late, days = record.assignment.settings.late, days_late(record, moment) if moment else 0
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


def _paired(files: list[Submission], told: list[Entry[LmsTime]]) -> dict[int, datetime]:
    """Each worksheet's time, with the download that it belongs to.

    That is one graded straight after it, or one that was waiting for a time, or else the next.
    """
    moments = sorted(entry.fact.moment.astimezone(UTC) for entry in told)
    pairs = list(zip(_as_written(files), moments, strict=False))
    if len(files) == len(moments) and all(at <= each.received_at for each, at in pairs):
        return {each.id: at for each, at in pairs}
    events: list[Submission | Entry[LmsTime]] = [*told, *files]
    events.sort(key=lambda each: each.at if isinstance(each, Entry) else each.received_at)
    times: dict[int, datetime] = {}
    waiting: list[Submission] = []
    spare: list[datetime] = []
    for _, group in groupby(events, key=type):
        run = list(group)
        if graded := _as_written([each for each in run if isinstance(each, Submission)]):
            times |= zip((each.id for each in graded), spare[-len(graded) :], strict=False)
            waiting += graded
        else:
            reported = sorted(e.fact.moment.astimezone(UTC) for e in run if isinstance(e, Entry))
            began = max(e.at for e in run if isinstance(e, Entry))
            is_followed = any(timedelta() <= s.received_at - began < _ONE_SITTING for s in files)
            free = reported[:-1] if is_followed else reported
            fitting = [at for at in free if waiting and at <= waiting[-1].received_at]
            del fitting[len(waiting) :]
            newest_first = (each.id for each in reversed(_as_written(waiting)))
            times |= zip(newest_first, reversed(fitting), strict=False)
            spare = reported[len(fitting) :]
        waiting = [each for each in waiting if each.id not in times]
    return times


def _as_written(files: list[Submission]) -> list[Submission]:
    is_in_order = all(is_surely_newer(later, earlier) for earlier, later in pairwise(files))
    return files if is_in_order else sorted(files, key=_written_at)
