"""Attempts that are kept, but cannot count whatever they score."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from generator.language import translatable
from grader.course.gradebook import facts
from grader.policy.disclosure import results_were_out
from grader.policy.model import Attempt, SetAside, Work
from grader.policy.record import Record

REASONS: dict[SetAside, str] = {
    "untouched": translatable("is the handout, with no work in it"),
    "no_answers": translatable("gave no answer a value"),
    "not_theirs": translatable("is a notebook that was handed out to someone else"),
    "other_data": translatable("holds data that were changed, and scores no more"),
    "lacks_part": translatable("lacks a part of the assignment, and scores no more"),
    "older_file": translatable("is an older file"),
    "late": translatable("is late, and scores no more after its penalty"),
    "was_late": translatable("was late when it came, and scores no more"),
    "old_data": translatable("was done on data that were replaced"),
    "after_release": translatable("came after the results were released"),
    "not_chosen": translatable("is not the one that the staff chose"),
    "by_staff": translatable("was set aside by the staff"),
}
"""Each follows the words "attempt 2"."""

_LESSER: dict[Work, SetAside] = {
    Work.UNTOUCHED: "untouched",
    Work.NOT_THEIRS: "not_theirs",
    Work.NO_ANSWERS: "no_answers",
}


def screened(record: Record, attempts: Sequence[Attempt]) -> list[Attempt]:
    """The attempts, with ``set_aside`` and ``after_release`` filled in."""
    is_aside = {e.fact.submission: e.fact.is_aside for e in record.entries.of(facts.SetAside)}
    attempts = aside(attempts, "by_staff", lambda a: is_aside.get(a.original.id))
    choice, make_up = record.entries.last(facts.Chosen), record.make_up
    is_void = make_up and choice and make_up.id > choice.id
    chosen = next((a for a in attempts if choice and a.original.id == choice.fact.submission), None)
    if choice and chosen and not (is_void or chosen.set_aside):
        seen = [each for each in attempts if each.original.received_at <= choice.at]
        # An older attempt may turn up in a later download.
        last = max(each.number for each in (chosen, *seen))
        attempts = aside(attempts, "not_chosen", lambda a: a is not chosen and a.number <= last)
    else:
        chosen = None
    attempts = aside(
        attempts, "not_theirs", lambda a: a.submission.upload == "refused" and a is not chosen
    )
    attempts = _after_release(record, _after_make_up(record, attempts, chosen), chosen)
    most = max((each.work for each in attempts if not each.set_aside), default=Work.ANSWERS)
    return [
        replace(a, set_aside=_LESSER.get(a.work)) if a.work < most and not a.set_aside else a
        for a in attempts
    ]


def aside(
    attempts: Sequence[Attempt], reason: SetAside, test: Callable[[Attempt], object]
) -> list[Attempt]:
    """The attempts, with those that pass the test set aside. The first reason given holds."""
    return [replace(a, set_aside=reason) if not a.set_aside and test(a) else a for a in attempts]


def _is_on_spoilt_data(record: Record, attempt: Attempt) -> bool:
    is_since = record.data_spoilt_at is not None and attempt.came_at > record.data_spoilt_at
    return is_since and attempt.assessment.has("superseded_data")


def _after_make_up(
    record: Record, attempts: Sequence[Attempt], chosen: Attempt | None
) -> Sequence[Attempt]:
    """The first sitting counts only until the make-up is handed in."""
    if record.make_up is None:
        return attempts
    given_at = record.make_up.at

    def is_old(attempt: Attempt) -> bool:
        is_earlier = attempt.original.received_at < given_at
        return is_earlier or attempt.assessment.has("superseded_data")

    is_sat = any(a.work == Work.ANSWERS and not (is_old(a) or a.set_aside) for a in attempts)
    return aside(
        attempts,
        "old_data",
        lambda a: a is not chosen and is_old(a) and (is_sat or a.came_at > given_at),
    )


def _after_release(
    record: Record, attempts: Sequence[Attempt], chosen: Attempt | None
) -> list[Attempt]:
    """Work that came while its student could see the results never displaces earlier work.

    With none earlier it is not set aside, and waits for a person.
    """
    attempts = [
        replace(a, after_release=True)
        if a is not chosen
        and (results_were_out(record, a.came_at) or _is_on_spoilt_data(record, a))
        else a
        for a in attempts
    ]
    real = [a for a in attempts if a.work == Work.ANSWERS]
    fair = [a.came_at for a in real if not (a.after_release or a.set_aside)]
    return aside(
        attempts, "after_release", lambda a: a.after_release and any(at < a.came_at for at in fair)
    )
