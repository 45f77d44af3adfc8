"""A student's own deadline, when their work came, and how late that is."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from grader.course import Assignment
from grader.course.gradebook.database import now
from grader.course.gradebook.journal import Entry
from grader.course.gradebook.submissions import Submission
from grader.policy.entries import holding, make_up


def latest_reading(assignment: Assignment, moment: datetime) -> datetime:
    """A deadline in the hour that a change of the clocks repeats or skips is read as the later."""
    readings = [moment] if moment.tzinfo else [moment, moment.replace(fold=1)]
    return max(map(assignment.course.zoned, readings), key=datetime.timestamp)


def extension(assignment: Assignment, entries: Sequence[Entry]) -> datetime | None:
    until = holding(entries, "extension")
    return _read(assignment, until) if until else None


def deadline(assignment: Assignment, journals: Sequence[Sequence[Entry]]) -> datetime | None:
    """An extension never brings a deadline forward, and one member's extends the team's."""
    if assignment.settings.due is None:
        return None
    extensions = filter(None, (extension(assignment, entries) for entries in journals))
    due = latest_reading(assignment, assignment.settings.due)
    return max([due, *extensions], key=datetime.timestamp)


def if_open(assignment: Assignment, due: datetime | None) -> datetime | None:
    """The deadline, unless it has passed."""
    grace = 60 * assignment.settings.late.grace_minutes
    return due if due and due.timestamp() + grace > now().timestamp() else None


def opening(assignment: Assignment, entries: Sequence[Entry]) -> datetime | None:
    entry = make_up(entries)
    opens = entry.value["opens"] if entry else None
    return _read(assignment, opens) if opens else assignment.opens


def times_handed_in(
    assignment: Assignment, originals: Sequence[Submission], entries: Sequence[Entry]
) -> dict[int, datetime | None]:
    """By submission. When we happened to grade it says nothing about that."""
    times = {each.id: each.submitted_at for each in originals}
    for student in {each.student for each in originals if each.submitted_at is None}:
        untimed = [s for s in originals if s.student == student and s.submitted_at is None]
        told = (e.value for e in entries if e.kind == "lms_time" and e.student == student)
        reported = sorted({_read(assignment, text).astimezone(UTC) for text in told if text})
        # A spare time after our last download belongs to work that we have not seen.
        while len(reported) > len(untimed) and reported[-1] > untimed[-1].received_at:
            reported.pop()
        times |= zip((each.id for each in reversed(untimed)), reversed(reported), strict=False)
    for each in originals:
        if stated := holding(entries, "handed_in", str(each.id)):
            times[each.id] = _read(assignment, stated)
    return times


def days_late(
    assignment: Assignment, submission: Submission, moment: datetime | None, due: datetime | None
) -> int | None:
    """Days begun; ``None`` if it is late by an unknown time."""
    if due is None:
        return 0
    if moment is None:
        return None if submission.late and submission.received_at > due else 0
    elapsed = moment.astimezone(UTC) - due.astimezone(UTC)
    if elapsed <= timedelta(minutes=assignment.settings.late.grace_minutes):
        return 0
    # Across a change of the clocks a day has 23 or 25 hours. The student gets the kinder count.
    on_the_clock = assignment.course.zoned(moment) - assignment.course.zoned(due)
    return max(1, math.ceil(min(elapsed, on_the_clock) / timedelta(days=1)))


def _read(assignment: Assignment, text: str) -> datetime:
    return assignment.course.zoned(datetime.fromisoformat(text))
