"""What has been released. `Standing.disclosed` says how much of it has reached one student."""

from dataclasses import dataclass
from datetime import datetime

from generator.errors import UserError
from grader.course import Assignment, Course
from grader.course.gradebook.facts import Release
from grader.course.gradebook.journal import EVERYONE, Entries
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
    return _released_by(assignment, entries, None)


def were_solutions_released(course: Course, name: str) -> bool:
    """At any time, even if they are withdrawn now."""
    entries = course.gradebook.journal.entries(name, EVERYONE)
    return bool(entries.of(Release, what="solutions", is_out=True))


def disclosed_to(record: Record, moment: datetime) -> Disclosure:
    """A release reaches a student once their own sitting has opened and their time is up."""
    is_early = record.opens is not None and moment < record.opens
    if is_early or record.has_time(moment):
        return _before_any_release(record.assignment)
    return _released_by(record.assignment, record.entries, None)


def results_were_out(record: Record, moment: datetime) -> bool:
    """Whether a release had reached the student at that moment, even if it is withdrawn now."""
    if record.has_time(moment):
        return False
    assignment = record.assignment
    return _released_by(assignment, record.entries, moment) != _before_any_release(assignment)


def require_feedback_released(assignment: Assignment, otherwise: str = "") -> None:
    if not released(assignment).feedback:
        raise UserError(
            f"{assignment.name} is an exam that is not released, and students see what an LMS is "
            f"given. Run `fitgrade release {assignment.name} --feedback-only` first{otherwise}."
        )


def _before_any_release(assignment: Assignment) -> Disclosure:
    return Disclosure(feedback=not assignment.settings.exam)


def _released_by(assignment: Assignment, entries: Entries, moment: datetime | None) -> Disclosure:
    """At that moment, or with none, after the last entry."""
    made = (entry.fact for entry in entries.of(Release) if moment is None or entry.at < moment)
    is_out = {fact.what: bool(fact.is_out) for fact in made}
    solutions = is_out.get("solutions", False)
    return Disclosure(
        solutions or is_out.get("feedback") or not assignment.settings.exam, solutions
    )
