"""What staff decide about a grade. Each decision is checked, then recorded with who and why.

Call `grader.feedback.write_feedback` afterwards, to bring the pages up to date.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from generator.errors import UserError, suggest
from generator.plain import Plain
from grader.course import Assignment
from grader.course.gradebook.journal import EVERYONE, EntryKind
from grader.marking.model import Mark
from grader.policy import Attempt, Grade
from grader.policy.timing import latest_reading
from grader.roster.model import Student

LONGEST_COMMENT = 20_000


@dataclass(frozen=True)
class Decisions:
    """One person's decisions, for one reason. ``None`` withdraws an earlier one."""

    assignment: Assignment
    who: str | None = None
    why: str = ""

    def mark(self, attempt: Attempt, answer: str, points: float | None) -> None:
        """Mark one answer of one attempt, or override its automatic mark."""
        mark = find_mark(attempt, answer)
        _check_range(points, mark.max_points, mark.key)
        value = {
            "points": points,
            "max_points": mark.max_points,
            "before": mark.points,
            "submission": attempt.original.id,
            "submitted": mark.submitted,
        }
        self.record(attempt.original.student or EVERYONE, "mark", value, mark.key)

    def total(self, grade: Grade, score: float | None) -> None:
        """Set the whole score, whatever was or was not handed in."""
        _check_range(score, grade.max_score, self.assignment.name)
        self.record(grade.student.key, "total", score)

    def comment(self, grade: Grade, text: str | None, answer: str = "") -> None:
        """A comment that the student reads, on one answer or on the whole."""
        subject = find_mark(grade.counted, answer).key if answer else ""
        text = (text or "").strip()
        if len(text) > LONGEST_COMMENT:
            raise UserError(f"A comment takes up to {LONGEST_COMMENT:,} characters. Shorten it.")
        self.record(grade.student.key, "comment", text or None, subject)

    def extend(self, student: Student, until: datetime | None) -> None:
        """The later of this and the assignment's deadline holds."""
        moment = until and latest_reading(self.assignment, until)
        self.record(student.key, "extension", self._moment(moment))

    def excuse(self, student: Student, excused: bool = True) -> None:
        self.record(student.key, "excusal", excused or None)

    def handed_in(self, attempt: Attempt, moment: datetime | None) -> None:
        """Say when an attempt was handed in, where its file does not, or says so wrongly."""
        student = attempt.original.student or EVERYONE
        self.record(student, "handed_in", self._moment(moment), str(attempt.original.id))

    def release(self, what: Literal["feedback", "solutions"], released: bool = True) -> None:
        self.record(EVERYONE, "release", released or None, what)

    def _moment(self, moment: datetime | None) -> str | None:
        return self.assignment.course.zoned(moment).isoformat() if moment else None

    def record(self, student: str, kind: EntryKind, value: Plain, subject: str = "") -> None:
        self.assignment.course.gradebook.journal.record(
            self.assignment.name, student, kind, value, subject=subject, who=self.who, why=self.why
        )


def find_mark(attempt: Attempt | None, answer: str) -> Mark:
    """By ``exercise.answer``, or by the answer's name where only one exercise has it."""
    marks = attempt.assessment.marks if attempt else ()
    if not marks:
        raise UserError("There is no marked work from this student. Set their total instead.")
    found = [mark for mark in marks if answer in (mark.key, mark.name)]
    if len(found) != 1:
        problem = "names several answers" if found else "is not an answer"
        names = [mark.key for mark in found] or [mark.name for mark in marks]
        advice = f"Choose from: {', '.join(names)}." if found else suggest(answer, names)
        raise UserError(f"`{answer}` {problem}. {advice}")
    return found[0]


def _check_range(points: float | None, most: float, subject: str) -> None:
    if points is not None and not 0 <= points <= most:
        raise UserError(f"{subject} takes from 0 to {most:g} points, not {points:g}.")
