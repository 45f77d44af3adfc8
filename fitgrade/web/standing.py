"""What one student may see and do in one assignment, at one moment."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import cast

from generator.language import translatable
from grader.course import Assignment
from grader.course.gradebook.database import now
from grader.course.gradebook.journal import EntryKind
from grader.feedback import Disclosure, Feedback, disclosure, feedback_for
from grader.policy import Attempt, Grade, grade_of
from grader.policy.decisions import Decisions
from grader.policy.entries import make_up
from grader.roster.model import Student

IN_TRANSIT = timedelta(minutes=1)
"""A file sent just before the site closes takes a while to arrive."""
GRANT = cast(EntryKind, "attempts")

NOT_OPEN = translatable("This assignment is not open yet.")
RELEASED = translatable("The results are out, so no more work is taken.")
PAST_DEADLINE = translatable("The deadline has passed. Ask the staff if you need more time.")
NO_ATTEMPTS = translatable("You have used all your attempts. The staff can grant more.")


@dataclass(frozen=True)
class Standing:
    assignment: Assignment
    grade: Grade
    moment: datetime

    @classmethod
    def of(
        cls, assignment: Assignment, student: Student, moment: datetime | None = None
    ) -> "Standing":
        return cls(assignment, grade_of(assignment, student), moment or now())

    @property
    def has_opened(self) -> bool:
        return self.grade.opens is None or self.grade.opens <= self.moment

    @property
    def is_overdue(self) -> bool:
        return self.grade.due is not None and self.grade.due < self.moment

    @cached_property
    def disclosed(self) -> Disclosure:
        if not self.has_opened:
            return Disclosure(feedback=not self.assignment.settings.exam)
        return disclosure(self.assignment).to(self.assignment, self.grade)

    @property
    def score(self) -> float | None:
        return self.grade.score_so_far if self.disclosed.feedback else None

    @cached_property
    def shown_grade(self) -> Grade:
        """Which attempt is the best one is a result too."""
        if self.disclosed.feedback:
            return self.grade
        readable = [each for each in self.grade.attempts if each.status != "unreadable"]
        return replace(self.grade, counted=readable[-1] if readable else None)

    def feedback(self, attempt: Attempt | None) -> Feedback:
        return feedback_for(self.assignment, self.shown_grade, attempt, self.disclosed)

    @cached_property
    def uploads(self) -> list[Attempt]:
        """Those that came through the site, from anyone in the team."""
        database = self.assignment.course.gradebook.database
        sql = "SELECT 1 FROM uploads WHERE submission = ?"
        return [each for each in self.grade.attempts if database.one(sql, each.original.id)]

    @cached_property
    def attempts_used(self) -> int:
        """One that waits is counted until it proves unreadable. A make-up starts afresh."""
        journal = self.assignment.course.gradebook.journal
        sitting = make_up(journal.entries(self.assignment.name, self.grade.student.key))
        return sum(
            each.status in ("graded", "waiting")
            for each in self.uploads
            if sitting is None or each.original.received_at >= sitting.at
        )

    @cached_property
    def attempts_allowed(self) -> int:
        journal, name = self.assignment.course.gradebook.journal, self.assignment.name
        team = team_of(self.assignment, self.grade.student.key)
        grants: list[int] = [
            each.value for key in team for each in journal.entries(name, key) if each.kind == GRANT
        ]
        return self.assignment.settings.attempts + sum(grants)

    @property
    def attempts_left(self) -> int:
        return max(0, self.attempts_allowed - self.attempts_used)

    @property
    def why_closed(self) -> str | None:
        """Why no upload is taken, as a catalogue string."""
        settings, due = self.assignment.settings, self.grade.due
        if not self.has_opened:
            return NOT_OPEN
        if self.disclosed.solutions or (settings.exam and self.disclosed.feedback):
            return RELEASED
        takes_late_work = "per_day" in settings.late.model_fields_set
        grace = timedelta(minutes=settings.late.grace_minutes) + IN_TRANSIT
        if due and not takes_late_work and self.moment - due > grace:
            return PAST_DEADLINE
        return None if self.attempts_left else NO_ATTEMPTS


def is_set_for(assignment: Assignment, student: Student) -> bool:
    """Whether it is theirs, and their data have been generated."""
    handouts = assignment.course.gradebook.handouts
    is_listed = any(each.id == student.id for each in assignment.students)
    return is_listed and handouts.current(assignment.name, student.key) is not None


def team_of(assignment: Assignment, key: str) -> list[str]:
    """The keys of those who share this student's data, their own among them."""
    handouts = assignment.course.gradebook.handouts
    handout = handouts.current(assignment.name, key)
    return handouts.sharing(assignment.name, handout.owner) if handout else [key]


def grant_attempts(decisions: Decisions, student: Student, count: int) -> None:
    decisions.record(student.key, GRANT, count, "granted")
