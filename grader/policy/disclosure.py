"""What has been released. `Standing.disclosed` says how much of it has reached one student."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from generator.errors import UserError
from grader.course import Assignment, Course
from grader.course.gradebook.facts import Release
from grader.course.gradebook.journal import EVERYONE, Entries, Entry
from grader.policy.record import Record


@dataclass(frozen=True)
class Disclosure:
    feedback: bool = True
    """Scores, verdicts and diagnoses."""
    solutions: bool = False
    """Expected values and the worked solution."""


def released(assignment: Assignment) -> Disclosure:
    """For the class as a whole. Nothing for a student may be decided by this alone."""
    entries = assignment.course.gradebook.journal.entries(assignment.name, EVERYONE)
    return _after(assignment, entries.of(Release))


def were_solutions_released(course: Course, name: str) -> bool:
    """At any time, even if they are withdrawn now."""
    entries = course.gradebook.journal.entries(name, EVERYONE)
    return bool(entries.of(Release, what="solutions", is_out=True))


def disclosed_to(record: Record, moment: datetime) -> Disclosure:
    """A release reaches a student once their own sitting has opened and their time is up."""
    has_reached = record.has_opened(moment) and not record.has_time(moment)
    return _after(record.assignment, record.entries.of(Release) if has_reached else [])


def results_were_out(record: Record, moment: datetime) -> bool:
    """Whether a release had reached the student at that moment, even if it is withdrawn now."""
    made = [entry for entry in record.entries.of(Release) if entry.at < moment]
    was_more_shown = _after(record.assignment, made) != _after(record.assignment, [])
    return was_more_shown and not record.has_time(moment)


def was_released_between(record: Record, since: datetime, until: datetime) -> bool:
    """Whether a release reached the student at any time in between, by the decisions of then."""
    # Only a decision takes a release back, so the moment before each is the one to look at.
    for moment in {until, *(entry.at for entry in record.entries if since < entry.at < until)}:
        then = replace(record, entries=Entries(e for e in record.entries if e.at < moment))
        is_out = {entry.fact.what: entry.fact.is_out for entry in then.entries.of(Release)}
        if any(is_out.values()) and then.has_opened(moment) and not then.has_time(moment):
            return True
    return False


def require_feedback_released(assignment: Assignment, otherwise: str = "") -> None:
    if not released(assignment).feedback:
        raise UserError(
            f"{assignment.name} is an exam that is not released, and students see what an LMS is "
            f"given. Run `fitgrade release {assignment.name} --feedback-only` first{otherwise}."
        )


def _after(assignment: Assignment, releases: Iterable[Entry[Release]]) -> Disclosure:
    """What is out after these releases and withdrawals."""
    is_out = {entry.fact.what: bool(entry.fact.is_out) for entry in releases}
    solutions = is_out.get("solutions", False)
    feedback = solutions or is_out.get("feedback") or not assignment.settings.exam
    return Disclosure(feedback, solutions)
