"""What one student may see and do in one assignment, at one moment."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

from generator.language import translatable
from grader.course import Assignment
from grader.course.gradebook.database import now
from grader.course.gradebook.facts import Granted, HandedIn, LmsTime, Total
from grader.course.gradebook.results import IN_CAPTURE
from grader.policy.disclosure import Disclosure, disclosed_to
from grader.policy.grades import grade_from
from grader.policy.model import Attempt, Grade
from grader.policy.record import Record
from grader.policy.timing import days_late, penalty
from grader.roster.model import Student

IN_TRANSIT = timedelta(minutes=1)
"""A file sent just before the site closes takes a while to arrive."""

NOT_OPEN = translatable("This assignment is not open yet.")
RELEASED = translatable("The results are out, so no more work is taken.")
PAST_DEADLINE = translatable("The deadline has passed. Ask the staff if you need more time.")
NO_ATTEMPTS = translatable("You have used all your attempts. The staff can grant more.")

_PLAIN_TO_SEE = ("untouched", "not_theirs", "by_staff")
_NO_SCORE = {
    "pending": "waiting for a person",
    "held": "held, since points may have been lost through us",
    "missing": "nothing handed in",
    "unreadable": "what they handed in is unreadable",
    "failed": "not graded yet",
    "excused": "excused, which must be entered in the LMS by hand",
}


@dataclass(frozen=True)
class Standing:
    record: Record
    grade: Grade
    """All of it, for staff. A student is shown `shown_grade`."""
    moment: datetime

    @classmethod
    def of(
        cls, assignment: Assignment, student: Student, moment: datetime | None = None
    ) -> "Standing":
        record = Record.of(assignment, student)
        return cls(record, grade_from(record), moment or now())

    @property
    def assignment(self) -> Assignment:
        return self.record.assignment

    @property
    def student(self) -> Student:
        return self.record.student

    # What they may see

    @property
    def has_opened(self) -> bool:
        return self.record.has_opened(self.moment)

    def why_no_notebook(self, *, early: bool = False) -> str | None:
        """Why they cannot be sent their notebook now. ``early`` waives the opening time."""
        course, name, opens = self.assignment.course, self.assignment.name, self.record.opens
        if not course.gradebook.handouts.current(name, self.student.key):
            return f"no notebook yet; run `fitgrade generate {name}`"
        if opens and not (early or self.has_opened):
            return f"it opens at {course.clock(opens)}; run this again then"
        return None

    @property
    def open_until(self) -> datetime | None:
        """Their deadline, while work is expected of them and can still be on time."""
        is_open = self.grade.status != "excused" and self.record.has_time(self.moment)
        return self.record.deadline if is_open else None

    @cached_property
    def disclosed(self) -> Disclosure:
        return disclosed_to(self.record, self.moment)

    @cached_property
    def shown_grade(self) -> Grade:
        """The grade without what is withheld. Which attempt counts is a result too."""
        if self.disclosed.feedback:
            return self.grade
        # Only what can be told from the file alone, with no mark, is told.
        attempts = tuple(
            each if each.set_aside in _PLAIN_TO_SEE else replace(each, set_aside=None)
            for each in self.grade.attempts
        )
        taken = [each for each in attempts if not each.set_aside]
        last = max(taken, key=lambda each: (each.is_own_work, each.number), default=None)
        return replace(self.grade, attempts=attempts, counted=last, awaited=None)

    @property
    def score(self) -> float | None:
        """What they are shown, which need not be final."""
        return self.grade.score_so_far if self.disclosed.feedback else None

    def why_no_lms_score(
        self,
        handed_in: datetime | None = None,
        *,
        is_hidden: bool = False,
        takes_excusals: bool = False,
    ) -> str | None:
        """Why an LMS is not to be given their grade now.

        ``handed_in`` is when it last got work from them. ``is_hidden`` says that it shows
        students nothing.
        """
        status = self.grade.status
        if status == "excused" and takes_excusals:
            return None
        if not (self.disclosed.feedback or is_hidden):
            return "the exam is not released to them"
        if status != "graded":
            return _NO_SCORE[status]
        if handed_in and self.grade.attempts and handed_in > self._last_looked_at():
            return (
                "they handed in again since. Fetch and grade that; if it is the same file, "
                "confirm its time with `fitgrade handed-in`"
            )
        return None

    def lacks_late_time(self, handed_in: datetime) -> bool:
        """Whether an LMS's time for their work would cost them, and has not been taken on."""
        is_known = self.record.own.of(LmsTime, moment=handed_in.astimezone(UTC))
        return not is_known and penalty(self.record, handed_in) > 0

    # Whether they may hand in, and what that would cost

    @property
    def sitting_began(self) -> datetime | None:
        """When their attempts began to be counted afresh, for a make-up."""
        return self.record.make_up.at if self.record.make_up else None

    @property
    def awaits_make_up(self) -> bool:
        """Whether they have a make-up, and have handed in no work since it was granted."""
        began, attempts = self.sitting_began, self.grade.attempts
        return bool(began and not any(a.is_own_work and a.came_at > began for a in attempts))

    @property
    def attempts_used(self) -> int:
        """On the site, by anyone in their team. One that waits counts until it proves no work."""
        began, uploads = self.sitting_began, (a for a in self.grade.attempts if a.original.upload)
        this_sitting = (a for a in uploads if began is None or a.original.received_at >= began)
        return sum(map(uses_an_attempt, this_sitting))

    @property
    def attempts_allowed(self) -> int | None:
        """``None`` is no limit: an exam's attempts teach nothing, so it has none unless set."""
        settings = self.assignment.settings
        if settings.exam and "attempts" not in settings.model_fields_set:
            return None
        grants = self.record.entries.about(*self.record.team).of(Granted)
        return settings.attempts + sum(entry.fact.count for entry in grants)

    def attempts_left(self, used: int | None = None) -> int | None:
        """``used`` is the count of a service that keeps its own, in place of the site's."""
        allowed, used = self.attempts_allowed, self.attempts_used if used is None else used
        return None if allowed is None else max(0, allowed - used)

    @property
    def penalty(self) -> float:
        """The share of the score that work handed in now would lose."""
        return penalty(self.record, self.moment)

    @property
    def why_closed(self) -> str | None:
        """Why the site takes no upload, as a catalogue string."""
        settings = self.assignment.settings
        if not self.has_opened:
            return NOT_OPEN
        if self.disclosed.solutions or (settings.exam and self.disclosed.feedback):
            return RELEASED
        takes_late_work = "per_day" in settings.late.model_fields_set
        if not takes_late_work and days_late(self.record, self.moment - IN_TRANSIT):
            return PAST_DEADLINE
        return NO_ATTEMPTS if self.attempts_left() == 0 else None

    def _last_looked_at(self) -> datetime:
        """The time of their newest work that we have, or of the staff's last word on that."""
        own = self.record.own
        moments = [a.original.submitted_at or a.original.received_at for a in self.grade.attempts]
        moments += [entry.at for entry in own.of(HandedIn) if entry.fact.moment]
        moments += [entry.at for entry in own.of(Total) if entry.fact.score is not None]
        return max(moments)


def standings(assignment: Assignment) -> Iterator[Standing]:
    """Every student's, now, in the roster's order."""
    return (Standing.of(assignment, student) for student in assignment.students)


def uses_an_attempt(attempt: Attempt) -> bool:
    """A notebook can feign a fault in capture, which fails only work that is wrong."""
    return attempt.is_own_work and (attempt.status != "failed" or attempt.digest == IN_CAPTURE)


def is_set_for(assignment: Assignment, student: Student) -> bool:
    """Whether it is theirs, and their data have been generated."""
    handouts = assignment.course.gradebook.handouts
    is_listed = student.key in assignment.students_by_key
    return is_listed and handouts.current(assignment.name, student.key) is not None
