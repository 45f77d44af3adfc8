"""A student's attempts, with the staff's marks and the late policy applied."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from generator.plain import Plain
from grader.course import Assignment
from grader.gradebook.journal import Entry, EntryKind
from grader.gradebook.results import Result
from grader.gradebook.submissions import Submission
from grader.grades.model import Attempt
from grader.marking.model import Assessment, Mark


def holding(entries: Sequence[Entry], kind: EntryKind, subject: str = "") -> Plain:
    """The value of the last such entry, or ``None``."""
    found = (e.value for e in reversed(entries) if e.kind == kind and e.subject == subject)
    return next(found, None)


def attempts_of(
    assignment: Assignment,
    submissions: Sequence[Submission],
    entries: Sequence[Entry],
    due: datetime | None,
    proposed: Mapping[int, Result],
) -> tuple[Attempt, ...]:
    originals = [each for each in submissions if each.corrects is None]
    corrected = {each.corrects: each for each in sorted(submissions, key=lambda each: each.id)}
    times = _times(assignment, originals, entries)
    attempts = []
    for number, original in enumerate(originals, start=1):
        copy = corrected.get(original.id, original)
        result = proposed.get(copy.id) or assignment.course.gradebook.results.get(copy.id)
        assessment = result.assessment if result else Assessment()
        if entries:
            marks = tuple(_with_staff(mark, original, entries) for mark in assessment.marks)
            assessment = replace(assessment, marks=marks)
        days = _days_late(assignment, original, times[original.id], due)
        late = assignment.settings.late
        attempts.append(
            Attempt(
                number=number,
                submission=copy,
                original=original,
                status=result.status if result else "waiting",
                problem=result.problem if result else "",
                digest=result.digest if result else "",
                assessment=assessment,
                submitted_at=times[original.id],
                days_late=days,
                penalty=min(late.most, round(late.per_day * (days or 0), 6)),
            )
        )
    return tuple(attempts)


def _with_staff(mark: Mark, original: Submission, entries: Sequence[Entry]) -> Mark:
    """A person's mark holds for the attempt that they saw, and for the same answer sent again."""
    mark = replace(mark, comment=holding(entries, "comment", mark.key) or "")
    for entry in reversed(entries):
        if entry.kind != "mark" or entry.subject != mark.key:
            continue
        value = entry.value
        is_same = mark.submitted is not None and value["submitted"] == mark.submitted
        if value["submission"] == original.id or is_same:
            if value["points"] is None:
                break
            # The answer may have been reweighted since.
            scale = mark.max_points / value["max_points"] if value["max_points"] else 1
            return replace(mark, points=round(value["points"] * scale, 6), overridden=True)
    return mark


def _times(
    assignment: Assignment, originals: Sequence[Submission], entries: Sequence[Entry]
) -> dict[int, datetime | None]:
    """When each was handed in. When we happened to grade it says nothing about that."""

    def read(text: str) -> datetime:
        return assignment.course.zoned(datetime.fromisoformat(text))

    reported = sorted({read(entry.value) for entry in entries if entry.kind == "lms_time"})
    untimed = [each.id for each in originals if each.submitted_at is None]
    times = {each.id: each.submitted_at for each in originals}
    times |= zip(reversed(untimed), reversed(reported), strict=False)
    for each in originals:
        if stated := holding(entries, "handed_in", str(each.id)):
            times[each.id] = read(stated)
    return times


def _days_late(
    assignment: Assignment, submission: Submission, moment: datetime | None, due: datetime | None
) -> int | None:
    if due is None:
        return 0
    if moment is None:
        return None if submission.late and submission.received_at > due else 0
    overdue = moment.astimezone(UTC) - due.astimezone(UTC)
    if overdue <= timedelta(minutes=assignment.settings.late.grace_minutes):
        return 0
    return math.ceil(overdue / timedelta(days=1))
