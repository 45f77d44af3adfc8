"""The stored facts that one student's standing in one assignment rests on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from grader.course import Assignment
from grader.course.gradebook.facts import Extension, LmsDeadline, Redraw, Release
from grader.course.gradebook.journal import EVERYONE, Entries, Entry
from grader.course.gradebook.submissions import Submission
from grader.roster.model import Student


@dataclass(frozen=True)
class Record:
    assignment: Assignment
    student: Student
    team: Sequence[str]
    """The keys of those who share their data, their own among them."""
    submissions: Sequence[Submission]
    """Their team's, oldest first."""
    entries: Entries
    """About the class, their team, and anyone who handed in for it."""

    @classmethod
    def of(cls, assignment: Assignment, student: Student) -> "Record":
        gradebook, name = assignment.course.gradebook, assignment.name
        handout = gradebook.handouts.current(name, student.key)
        owner = handout.owner if handout and handout.owner != student.key else None
        team = gradebook.handouts.team(name, student.key) if owner else [student.key]
        submissions = gradebook.submissions.of(name, student.key, owner)
        concerned = {EVERYONE, *team, *(each.student for each in submissions if each.student)}
        return cls(
            assignment, student, team, submissions, gradebook.journal.entries(name, *concerned)
        )

    @cached_property
    def own(self) -> Entries:
        return self.entries.about(self.student.key)

    @cached_property
    def edition(self) -> int:
        """That of their last notebook, or of the one that they would get."""
        assignment = self.assignment
        given = assignment.course.gradebook.handouts.edition(assignment.name, self.student.key)
        return given or max(assignment.editions.history.handed_out, default=1)

    @cached_property
    def make_up(self) -> Entry[Redraw] | None:
        return self.own.last(Redraw, purpose="make-up")

    @cached_property
    def data_spoilt_at(self) -> datetime | None:
        """When they last got new data in place of some whose solution had been released."""
        entry = self.own.last(Redraw, was_shown=True)
        return entry.at if entry else None

    @property
    def opens(self) -> datetime | None:
        """Their own opening time, which a make-up moves."""
        return (self.make_up and self.make_up.fact.opens) or self.assignment.opens

    def has_opened(self, moment: datetime) -> bool:
        return self.opens is None or self.opens <= moment

    @cached_property
    def deadline(self) -> datetime | None:
        """The latest of the class's, and of any that staff or an LMS gave one of their team."""
        due = self.assignment.settings.due
        given = filter(None, [due and latest_reading(self.assignment, due), *self._extensions()])
        latest = max(given, key=datetime.timestamp, default=None)
        return latest and self.assignment.course.zoned(latest)

    @property
    def due(self) -> datetime | None:
        """The deadline from which work is late. If the class has none, nobody is ever late."""
        return self.assignment.settings.due and self.deadline

    def is_in_time(self, moment: datetime) -> bool:
        """Whether they have a deadline, and it and its grace have not passed by then."""
        return self._is_before(moment, self.deadline)

    def has_time(self, moment: datetime) -> bool:
        """As `is_in_time`; but once a release has reached the class, only their own dates count."""
        has_reached = False
        for entry in self.entries.of(Release):
            if entry.at < moment:
                has_reached = bool(entry.fact.is_out) and (has_reached or entry.fact.was_due)
        if not has_reached:
            return self.is_in_time(moment)
        return any(self._is_before(moment, each) for each in self._extensions())

    def _is_before(self, moment: datetime, deadline: datetime | None) -> bool:
        return bool(deadline and moment.astimezone(UTC) - deadline <= self.assignment.grace)

    def _extensions(self) -> Iterator[datetime | None]:
        for entries in map(self.entries.about, self.team):
            for entry in (entries.last(Extension), entries.last(LmsDeadline)):
                yield entry.fact.until if entry else None


def latest_reading(assignment: Assignment, moment: datetime) -> datetime:
    """A deadline in the hour that a change of the clocks repeats or skips is read as the later."""
    readings = [moment] if moment.tzinfo else [moment, moment.replace(fold=1)]
    return max(map(assignment.course.zoned, readings), key=datetime.timestamp)
