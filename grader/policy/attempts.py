"""A student's attempts, with the staff's marks and the late policy applied."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from grader.course import Assignment
from grader.course.gradebook.journal import Entry
from grader.course.gradebook.results import Result
from grader.course.gradebook.submissions import Submission
from grader.marking.model import Assessment, Mark
from grader.policy.entries import last_entry
from grader.policy.model import Attempt
from grader.policy.timing import days_late, times_handed_in


def attempts_of(
    assignment: Assignment,
    submissions: Sequence[Submission],
    entries: Sequence[Entry],
    due: datetime | None,
    proposed: Mapping[int, Result],
) -> tuple[Attempt, ...]:
    originals = [each for each in submissions if each.corrects is None]
    times = times_handed_in(assignment, originals, entries)
    late, attempts = assignment.settings.late, []
    for number, original in enumerate(originals, start=1):
        copy = _graded_copy(original, submissions, entries)
        result = proposed.get(copy.id) or assignment.course.gradebook.results.get(copy.id)
        days = days_late(assignment, original, times[original.id], due)
        attempts.append(
            Attempt(
                number=number,
                submission=copy,
                original=original,
                status=result.status if result else "waiting",
                problem=result.problem if result else "",
                digest=result.digest if result else "",
                assessment=result.assessment if result else Assessment(),
                submitted_at=times[original.id],
                days_late=days,
                penalty=min(late.most, round(late.per_day * (days or 0), 6)),
            )
        )
    decided = [each for each in entries if each.kind in ("mark", "comment") and each.subject]
    return tuple(_with_staff(each, attempts, decided) if decided else each for each in attempts)


def _graded_copy(
    original: Submission, submissions: Sequence[Submission], entries: Sequence[Entry]
) -> Submission:
    """The staff's last corrected copy, unless they have withdrawn it."""
    entry = last_entry(entries, "correction", str(original.id))
    if entry and entry.value is None:
        return original
    copies = (each for each in submissions if each.corrects == original.id)
    return max(copies, key=lambda each: each.id, default=original)


def _with_staff(attempt: Attempt, attempts: Sequence[Attempt], decided: Sequence[Entry]) -> Attempt:
    """What a person said holds for the attempt that they saw, and for the same answer again."""
    marks = []
    for mark in attempt.assessment.marks:
        if entries := [each for each in decided if each.subject == mark.key]:
            alike = [a.original for a in attempts if a is attempt or _gives_the_same(a, mark)]
            mark = _commented(_marked(mark, alike, entries), alike, entries)
        marks.append(mark)
    return replace(attempt, assessment=replace(attempt.assessment, marks=tuple(marks)))


def _gives_the_same(attempt: Attempt, mark: Mark) -> bool:
    if mark.submitted is None:  # nothing is stored of a plot or a function
        return False
    return any(
        (other.key, other.submitted, other.expected, other.verdict)
        == (mark.key, mark.submitted, mark.expected, mark.verdict)
        for other in attempt.assessment.marks
    )


def _marked(mark: Mark, alike: Sequence[Submission], entries: Sequence[Entry]) -> Mark:
    ids = {each.id for each in alike}
    values = [e.value for e in entries if e.kind == "mark" and e.value["submission"] in ids]
    if not values or values[-1]["points"] is None:
        return mark
    points, out_of = values[-1]["points"], values[-1]["max_points"]
    if not out_of and mark.max_points:
        return mark  # 0 of 0 says nothing about an answer that has since been given points
    scale = mark.max_points / out_of if out_of else 0  # it may have been reweighted since
    return replace(mark, points=round(points * scale, 6), overridden=True)


def _commented(mark: Mark, alike: Sequence[Submission], entries: Sequence[Entry]) -> Mark:
    entry = last_entry(entries, "comment", mark.key)
    if entry and entry.value and any(each.received_at <= entry.at for each in alike):
        return replace(mark, comment=entry.value)
    return mark
