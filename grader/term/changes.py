"""How grades would differ under other results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from generator.plain import Plain
from grader.course import Assignment
from grader.course.gradebook.results import Result
from grader.marking.model import Mark
from grader.policy import Attempt, Grade, grade_of


@dataclass(frozen=True)
class AnswerChange:
    attempt: int
    key: str
    before: Mark | None
    after: Mark | None
    """``None`` where the answer is not asked."""

    def __str__(self) -> str:
        return f"{self.key}: {mark_text(self.before)} → {mark_text(self.after)}"


@dataclass(frozen=True)
class Change:
    """One student whose score, status or marks differ."""

    before: Grade
    after: Grade
    answers: tuple[AnswerChange, ...]

    @property
    def gain(self) -> float:
        return round((self.after.score_so_far or 0) - (self.before.score_so_far or 0), 6)

    @property
    def share_gain(self) -> float:
        """In per cent of the whole, which a change in what is asked moves as well."""
        return round(_percent(self.after) - _percent(self.before), 4)

    @property
    def share_text(self) -> str:
        return f"{round(_percent(self.before), 1):g}% → {round(_percent(self.after), 1):g}%"

    def answer_lines(self) -> list[str]:
        several = len(self.after.attempts) > 1
        return [f"attempt {a.attempt}, {a}" if several else str(a) for a in self.answers]

    def as_plain(self) -> Plain:
        return {
            "before": grade_text(self.before),
            "after": grade_text(self.after),
            "answers": self.answer_lines(),
        }


def changes_between(
    assignment: Assignment, stored: Mapping[int, Result], proposed: Mapping[int, Result]
) -> tuple[Change, ...]:
    """In the roster's order, with those who have left. ``stored`` only saves reading it again."""
    submissions = assignment.course.gradebook.submissions.all(assignment.name)
    moved = [
        each
        for each in submissions
        if each.id in proposed and _summary(stored.get(each.id)) != _summary(proposed[each.id])
    ]
    keys = {each.student for each in moved}
    for owner in {each.owner for each in moved if each.owner and each.owner != each.student}:
        keys.update(assignment.course.gradebook.handouts.sharing(assignment.name, owner))
    future = {**stored, **proposed}
    changes = (
        _change(grade_of(assignment, student, stored), grade_of(assignment, student, future))
        for student in assignment.course.students
        if student.key in keys
    )
    return tuple(c for c in changes if c.answers or grade_text(c.before) != grade_text(c.after))


def grade_text(grade: Grade) -> str:
    if grade.score is not None:
        return f"{grade.score:g} / {grade.max_score:g}"
    if grade.score_so_far is not None:
        return f"{grade.status} ({grade.score_so_far:g} / {grade.max_score:g} so far)"
    return "not graded yet" if grade.status == "failed" else grade.status


def mark_text(mark: Mark | None) -> str:
    if mark is None:
        return "not asked"
    points = "?" if mark.points is None else f"{mark.points:g}"
    verdict = "by hand" if mark.overridden and mark.verdict == "manual" else mark.verdict
    by_staff = ", set by staff" if mark.overridden and mark.verdict != "manual" else ""
    return f"{points}/{mark.max_points:g} ({verdict}{by_staff})"


def _percent(grade: Grade) -> float:
    return 100 * (grade.score_so_far or 0) / (grade.max_score or 1)


def _change(before: Grade, after: Grade) -> Change:
    pairs = zip(before.attempts, after.attempts, strict=False)
    return Change(before, after, tuple(each for pair in pairs for each in _answers(*pair)))


def _answers(before: Attempt, after: Attempt) -> Iterator[AnswerChange]:
    old, new = ({mark.key: mark for mark in each.assessment.marks} for each in (before, after))
    for key in old | new:
        if _standing(old.get(key)) != _standing(new.get(key)):
            yield AnswerChange(after.number, key, old.get(key), new.get(key))


def _standing(mark: Mark | None) -> object:
    return mark and (mark.exercise, mark.name, mark.points, mark.max_points, mark.verdict)


def _summary(result: Result | None) -> object:
    return result and (
        result.status,
        [_standing(mark) for mark in result.assessment.marks],
        result.assessment.holds,
    )
