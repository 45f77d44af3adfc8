"""Attempts that are kept, but must not count: on a make-up's old data, or after the solutions."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from grader.course.gradebook.journal import Entry
from grader.policy.entries import make_up
from grader.policy.model import Attempt


def screened(
    attempts: Sequence[Attempt],
    own: Sequence[Entry],
    common: Sequence[Entry],
    due: datetime | None,
) -> tuple[Attempt, ...]:
    """``own`` are the student's entries in the journal, and ``common`` the whole assignment's."""
    if entry := make_up(own):
        attempts = _after_make_up(attempts, entry.at)
    if released := _released_at(common):
        granted = [e for e in own if e.kind == "extension"][-1:]
        limits = [due, *(datetime.fromisoformat(e.value) for e in granted if e.value)]
        attempts = _after_release(attempts, max([released, *filter(None, limits)]))
    return tuple(attempts)


def _after_make_up(attempts: Sequence[Attempt], given_at: datetime) -> list[Attempt]:
    """The first sitting counts only until the make-up is handed in."""

    def is_on_old_data(attempt: Attempt) -> bool:
        superseded = any(flag.kind == "superseded_data" for flag in attempt.assessment.flags)
        return superseded or attempt.original.received_at < given_at

    is_sat = any(each.status != "unreadable" and not is_on_old_data(each) for each in attempts)
    return [
        replace(each, set_aside="was done on the data that the make-up replaced")
        if is_on_old_data(each) and (is_sat or _came_at(each) > given_at)
        else each
        for each in attempts
    ]


def _after_release(attempts: Sequence[Attempt], closed_at: datetime) -> list[Attempt]:
    """Such work never displaces earlier work. With none earlier, it waits for a person."""
    has_earlier = any(
        _came_at(each) <= closed_at and each.status != "unreadable" and not each.set_aside
        for each in attempts
    )
    reason = "came after the solutions were released" if has_earlier else ""
    return [
        replace(each, after_release=True, set_aside=each.set_aside or reason)
        if _came_at(each) > closed_at
        else each
        for each in attempts
    ]


def _released_at(common: Sequence[Entry]) -> datetime | None:
    """Since when the solutions have been out without a break."""
    since = None
    for entry in common:
        if entry.kind == "release" and entry.subject == "solutions":
            since = (since or entry.at) if entry.value else None
    return since


def _came_at(attempt: Attempt) -> datetime:
    return attempt.submitted_at or attempt.original.received_at
