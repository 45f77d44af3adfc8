"""What staff decide about a grade. Each decision is checked, then recorded with who and why.

Front doors get their `Decisions` from `grader.term.deciding`, which also refreshes the pages.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from generator.errors import UserError, suggest
from grader.course import Assignment
from grader.course.generation import require_handed_out
from grader.course.gradebook import facts
from grader.course.gradebook.database import now
from grader.course.gradebook.journal import EVERYONE, Entries
from grader.marking.model import Hold, Mark
from grader.policy.disclosure import released
from grader.policy.model import Attempt, Grade
from grader.policy.record import latest_reading
from grader.policy.standing import standings
from grader.roster.model import Student
from grader.roster.search import describe

LONGEST_COMMENT = 20_000
MOST_GRANTED = 100


@dataclass(frozen=True)
class Decisions:
    """One person's decisions, for one reason. ``None`` withdraws an earlier one."""

    assignment: Assignment
    who: str | None = None
    why: str = ""
    concerned: set[str] = field(default_factory=set)
    """The keys of those about whom something was recorded; `EVERYONE` for the class."""

    def mark(self, attempt: Attempt, answer: str, points: float | None) -> None:
        """Mark one answer of one attempt, or override its automatic mark."""
        mark = find_mark(attempt, answer)
        _check_range(points, mark.max_points, mark.key)
        fact = facts.Marked(
            answer=mark.key,
            submission=attempt.original.id,
            points=points,
            max_points=mark.max_points,
            before=mark.points,
        )
        self.record(attempt.original.student or EVERYONE, fact)

    def total(self, grade: Grade, score: float | None) -> None:
        """Set the whole score, whatever was or was not handed in."""
        _check_range(score, grade.max_score, self.assignment.name)
        self.record(grade.student.key, facts.Total(score=score, out_of=grade.max_score))

    def comment(self, grade: Grade, text: str | None, answer: str = "") -> None:
        """A comment that the student reads, on one answer or on the whole."""
        subject = find_mark(grade.to_mark, answer).key if answer else ""
        text = (text or "").strip()
        if len(text) > LONGEST_COMMENT:
            raise UserError(f"A comment takes up to {LONGEST_COMMENT:,} characters. Shorten it.")
        self.record(grade.student.key, facts.Comment(answer=subject, text=text or None))

    def extend(self, student: Student, until: datetime | None) -> None:
        """Give a later deadline. Withdrawing it also withdraws one that came from an LMS."""
        due, until = self.assignment.due, until and self.deadline(until)
        if until and due and until.timestamp() < due.timestamp():
            clock = self.assignment.course.clock(due)
            raise UserError(f"That is before the deadline, {clock}. Check the date.")
        self.record(student.key, facts.Extension(until=until))
        if until is None:
            self.note_lms_deadline(student, None, is_live=True)

    def excuse(self, student: Student, excused: bool = True) -> None:
        self.record(student.key, facts.Excusal(excused=excused))

    def grant_attempts(self, student: Student, count: int) -> None:
        if not 1 <= count <= MOST_GRANTED:
            raise UserError(f"Grant from 1 to {MOST_GRANTED} attempts.")
        self.record(student.key, facts.Granted(count=count))

    def handed_in(self, attempt: Attempt, moment: datetime | None) -> None:
        """Say when an attempt was handed in, where its file does not, or says so wrongly."""
        fact = facts.HandedIn(submission=attempt.original.id, moment=moment and self.time(moment))
        self.record(attempt.original.student or EVERYONE, fact)

    def choose(self, student: Student, attempt: Attempt | None) -> None:
        """Count this attempt in place of all that have come so far. Its late penalty stays."""
        if attempt and attempt.set_aside == "by_staff":
            raise UserError(f"Attempt {attempt.number} was set aside. Undo that first.")
        self.record(student.key, facts.Chosen(submission=attempt.original.id if attempt else None))

    def set_aside(self, attempt: Attempt, is_aside: bool = True) -> None:
        """Keep an attempt, but neither grade it nor count it."""
        fact = facts.SetAside(submission=attempt.original.id, is_aside=is_aside)
        self.record(attempt.original.student or EVERYONE, fact)

    def settle(self, grades: Iterable[Grade], cause: str, is_settled: bool = True) -> None:
        """Let the marks stand of all their attempts so far that are held for this cause."""
        concerned = {
            attempt.original.id: attempt.original.student or EVERYONE
            for grade in grades
            for attempt in grade.attempts
            if _has(attempt.assessment.holds, cause) and _has(attempt.holds, cause) == is_settled
        }
        if not concerned:
            raise UserError(
                f"No such work is {'held' if is_settled else 'settled'} for `{cause}`. "
                f"`fitgrade settle {self.assignment.name}` lists the causes."
            )
        for number, student in concerned.items():
            self.record(
                student, facts.Settled(cause=cause, submission=number, is_settled=is_settled)
            )

    def release(self, *, feedback_only: bool = False, anyway: bool = False) -> None:
        """Refused while anyone may still be working, unless ``anyway``."""
        assignment = self.assignment
        require_handed_out(assignment)
        tells_something = assignment.settings.exam or not feedback_only
        if tells_something and not anyway and (objection := why_not_release(assignment)):
            raise UserError(f"Nothing was released: {objection} Wait, or pass --anyway.")
        due = assignment.settings.due and latest_reading(assignment, assignment.settings.due)
        fact = facts.Release(
            what="feedback" if feedback_only else "solutions",
            is_out=True,
            was_due=tells_something and not (due and now() - due <= assignment.grace),
        )
        self.record(EVERYONE, fact)

    def withdraw_release(self, *, feedback_only: bool = False) -> None:
        if feedback_only and released(self.assignment).solutions:
            raise UserError(
                "The solutions are out, and they include the feedback. Use --undo alone."
            )
        self.record(EVERYONE, facts.Release(what="solutions", is_out=False))
        self.record(EVERYONE, facts.Release(what="feedback", is_out=False))

    def note_lms_deadline(
        self, student: Student, until: datetime | None, *, is_live: bool = False
    ) -> None:
        """Take on the deadline that an LMS shows a student, if it is later than the class's here.

        A file may be an old one, so only a live answer brings such a deadline forward again.
        """
        due, last = self.assignment.due, self._entries(student).last(facts.LmsDeadline)
        known, until = last and last.fact.until, until and latest_reading(self.assignment, until)
        new, old = (each.timestamp() if each else 0 for each in (until, known))
        if due and new <= due.timestamp():
            until, new = None, 0
        if new > old or (new < old and is_live):
            self.record(student.key, facts.LmsDeadline(until=until))

    def note_lms_guesses(
        self, student: Student, guesses: Iterable[facts.Guess], shown_by: datetime
    ) -> None:
        """Take on the choices whose marks an LMS had shown, in attempts that are not here."""
        known = [entry.fact for entry in self._entries(student).of(facts.LmsGuess)]
        for guess in dict.fromkeys(guesses):
            if not any(each.guess == guess and each.shown_by <= shown_by for each in known):
                self.record(student.key, facts.LmsGuess(guess=guess, shown_by=shown_by))

    def note_lms_time(self, student: Student, moment: datetime) -> None:
        """Take on when a student last handed in, from an LMS whose download does not say."""
        fact = facts.LmsTime(moment=self.assignment.course.zoned(moment))
        if not self._entries(student).of(facts.LmsTime, moment=fact.moment.astimezone(UTC)):
            self.record(student.key, fact)

    def note_lms_excusal(self, student: Student, excused: bool) -> None:
        """Follow an LMS's excusal, unless staff have decided about that here."""
        last = self._entries(student).last(facts.Excusal)
        if (last is None or last.who == self.who) and excused != bool(last and last.fact.excused):
            self.excuse(student, excused)

    def time(self, moment: datetime) -> datetime:
        """A time that staff typed, checked and in the course's zone."""
        if not 2000 <= moment.year < 3000:
            raise UserError(f"The year is {moment.year}. Check the date.")
        return self.assignment.course.zoned(moment)

    def deadline(self, moment: datetime) -> datetime:
        """As `time`, but with the kinder reading of an hour that the clocks repeat."""
        self.time(moment)  # checks it
        return latest_reading(self.assignment, moment)

    def record(self, student: str, fact: facts.Fact) -> None:
        journal = self.assignment.course.gradebook.journal
        journal.record(self.assignment.name, student, fact, self.who, self.why)
        self.concerned.add(student)

    def _entries(self, student: Student) -> Entries:
        return self.assignment.course.gradebook.journal.entries(self.assignment.name, student.key)


def why_not_release(assignment: Assignment) -> str | None:
    """Who may still be working, as a sentence."""
    everyone = list(standings(assignment))
    if deadlines := [each.open_until for each in everyone if each.open_until]:
        students = describe([each.student for each in everyone if each.open_until])
        last = assignment.course.clock(
            max(at.astimezone(UTC) for at in deadlines) + assignment.grace
        )
        return f"{students} can still hand in, the last of them until {last}."
    has_work = any(each.grade.attempts or each.grade.overridden for each in everyone)
    if assignment.due is None and not (has_work or released(assignment).solutions):
        return f"{assignment.name} has no `due`, and no work is in yet."
    return None


def find_attempt(grade: Grade, number: int | None = None) -> Attempt:
    """By its number, or else the one that waits for a person or counts, or else the last."""
    if not grade.attempts:
        raise UserError(f"{grade.student.id} has handed in nothing.")
    if number is None:
        return grade.to_mark or grade.attempts[-1]
    if not 1 <= number <= len(grade.attempts):
        raise UserError(
            f"{grade.student.id} has attempts 1 to {len(grade.attempts)}, not {number}."
        )
    return grade.attempts[number - 1]


def find_mark(attempt: Attempt | None, answer: str) -> Mark:
    """By ``exercise.answer``, or by the answer's name where only one exercise has it."""
    marks = attempt.assessment.marks if attempt else ()
    if not marks:
        raise UserError("There is no marked work from this student. Set their total instead.")
    return named_mark(marks, answer)


def named_mark(marks: Sequence[Mark], answer: str) -> Mark:
    found = [mark for mark in marks if answer in (mark.key, mark.name)]
    if len(found) != 1:
        problem = "names several answers" if found else "is not an answer"
        names = [mark.key for mark in found] or [mark.name for mark in marks]
        advice = f"Choose from: {', '.join(names)}." if found else suggest(answer, names)
        raise UserError(f"`{answer}` {problem}. {advice}")
    return found[0]


def _has(holds: Iterable[Hold], cause: str) -> bool:
    return any(hold.cause == cause for hold in holds)


def _check_range(points: float | None, most: float, subject: str) -> None:
    if points is not None and not 0 <= points <= most:
        raise UserError(f"{subject} takes from 0 to {most:g} points, not {points:g}.")
