"""A student's attempts, with the staff's marks, earlier choices and the late policy applied."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.course.gradebook.facts import Comment, Correction, Marked, Settled
from grader.course.gradebook.journal import Entries
from grader.course.gradebook.results import Result
from grader.course.gradebook.submissions import Submission
from grader.marking.model import Assessment, Mark
from grader.policy.choices import with_earlier_choices
from grader.policy.model import Attempt
from grader.policy.record import Record
from grader.policy.timing import days_late, penalty, time_handed_in, timed_originals


def attempts_of(record: Record, proposed: Mapping[int, Result]) -> list[Attempt]:
    attempts = []
    for number, original in enumerate(timed_originals(record), start=1):
        copy, moment = _graded_copy(record, original), time_handed_in(record, original)
        result = proposed.get(copy.id) or record.assignment.course.gradebook.results.get(copy.id)
        is_late = original.late and record.due and original.received_at > record.due
        days = days_late(record, moment) if moment else None if is_late else 0
        attempts.append(
            Attempt(
                number=number,
                submission=copy,
                original=original,
                status=result.status if result else "waiting",
                problem=result.problem if result else "",
                digest=result.digest if result else "",
                assessment=result.assessment if result else Assessment(),
                edition=result.edition if result else 1,
                submitted_at=moment,
                days_late=days,
                penalty=penalty(record, moment),
            )
        )
    decided = {e.fact.answer for e in record.entries if isinstance(e.fact, Marked | Comment)}
    if decided:
        attempts = [_with_staff(each, attempts, decided, record.entries) for each in attempts]
    ruled: list[Attempt] = []
    for each in attempts:
        attempt = with_earlier_choices(record, each, attempts, ruled)
        ruled.append(_held(attempt, record.entries) if attempt.assessment.holds else attempt)
    return ruled


def _held(attempt: Attempt, entries: Entries) -> Attempt:
    """A hold ends when it is settled, or when a person has marked each answer in doubt."""
    by_hand = {mark.key for mark in attempt.assessment.marks if mark.overridden}
    told = entries.of(Settled, submission=attempt.original.id)
    is_settled = {entry.fact.cause: entry.fact.is_settled for entry in told}
    holds = (each for each in attempt.assessment.holds if not is_settled.get(each.cause))
    return replace(attempt, holds=tuple(h for h in holds if not by_hand.issuperset(h.answers)))


def _graded_copy(record: Record, original: Submission) -> Submission:
    """The staff's last corrected copy of these files, unless they have withdrawn it."""
    copies = {each.id: each for each in record.submissions if each.corrects}
    if not copies:
        return original
    alike = {each.id for each in record.submissions if each.content == original.content}
    alike = alike if original.files else {original.id}
    made = [e.fact for e in record.entries.of(Correction) if e.fact.original in alike]
    return copies.get(made[-1].submission or 0, original) if made else original


def _with_staff(
    attempt: Attempt, attempts: Sequence[Attempt], decided: set[str], entries: Entries
) -> Attempt:
    """What a person said holds for the attempt that they saw, and for the same answer again."""
    marks = []
    for mark in attempt.assessment.marks:
        if mark.key in decided:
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


def _marked(mark: Mark, alike: Sequence[Submission], entries: Entries) -> Mark:
    ids = {each.id for each in alike}
    given = [e.fact for e in entries.of(Marked, answer=mark.key) if e.fact.submission in ids]
    if not given or given[-1].points is None:
        return mark
    points, out_of = given[-1].points, given[-1].max_points
    if not out_of and mark.max_points:
        return mark  # 0 of 0 says nothing about an answer that has since been given points
    scale = mark.max_points / out_of if out_of else 0  # it may have been reweighted since
    return replace(mark, points=round(points * scale, 6), overridden=True)


def _commented(mark: Mark, alike: Sequence[Submission], entries: Entries) -> Mark:
    entry = entries.last(Comment, answer=mark.key)
    if entry and entry.fact.text and any(each.received_at <= entry.at for each in alike):
        return replace(mark, comment=entry.fact.text)
    return mark
