"""Each student's total for the term. One that can still change is never shown as final."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grader.course import Assignment, Course
from grader.formats.spreadsheets import Value
from grader.policy import Standing, is_stale, released, standings
from grader.policy.model import UNSETTLED
from grader.roster.model import Student


@dataclass(frozen=True)
class Share:
    """One assignment's part in one student's total."""

    score: float
    max_score: float
    note: str = ""
    """Shown in place of the score."""
    is_final: bool = True


@dataclass(frozen=True)
class Total:
    student: Student
    shares: Mapping[str, Share]
    """By assignment; only those set for this student."""

    @property
    def unsettled(self) -> list[str]:
        return [f"{name}: {each.note}" for name, each in self.shares.items() if not each.is_final]

    @property
    def so_far(self) -> float:
        return round(sum(each.score for each in self.shares.values()), 4)

    @property
    def max_score(self) -> float:
        return round(sum(each.max_score for each in self.shares.values()), 4)

    @property
    def score(self) -> float | None:
        return None if self.unsettled else self.so_far


def handed_out(course: Course) -> list[Assignment]:
    names = filter(course.gradebook.handouts.any, course.assignment_names())
    return list(map(course.assignment, names))


def term_totals(
    course: Course, assignments: Sequence[Assignment], missing_as_zero: bool = False
) -> list[Total]:
    """In the roster's order. ``missing_as_zero`` says that no more work is expected."""
    shares: dict[str, dict[str, Share]] = {student.key: {} for student in course.students}
    for assignment in assignments:
        doubt = "" if missing_as_zero else _why_work_may_yet_come(assignment)
        for standing in standings(assignment):
            shares[standing.student.key][assignment.name] = _share(standing, doubt)
    return [Total(student, shares[student.key]) for student in course.students if student.active]


def total_rows(totals: Sequence[Total], names: Sequence[str]) -> list[list[Value]]:
    summary = ["total", "out_of", "percent", "so_far", "not_final"]
    rows: list[list[Value]] = [["id", "name", "email", *names, *summary]]
    for total in totals:
        student, score, most = total.student, total.score, total.max_score
        shares = (total.shares.get(name, Share(0, 0, "not set")) for name in names)
        cells: list[Value] = [each.note or each.score for each in shares]
        percent = round(100 * score / most, 2) if score is not None and most else None
        so_far = total.so_far if score is None else None
        cells += [score, most, percent, so_far, "; ".join(total.unsettled)]
        rows.append([student.id, student.name, student.email, *cells])
    return rows


def _share(standing: Standing, doubt_on_missing: str) -> Share:
    grade = standing.grade
    if grade.status == "excused":
        return Share(0, 0, "excused")
    if doubt := _doubt(standing, doubt_on_missing):
        return Share(grade.score_so_far or 0, grade.max_score, doubt, is_final=False)
    return Share(grade.score or 0, grade.max_score, "missing" if grade.score is None else "")


def _doubt(standing: Standing, doubt_on_missing: str) -> str:
    assignment, grade = standing.assignment, standing.grade
    if grade.overridden:
        is_doubtful = any(flag.kind == "doubtful_total" for flag in grade.flags)
        return "check the total set by hand" if is_doubtful else ""
    if grade.status in UNSETTLED:
        return grade.status
    if standing.open_until:
        return "still open"
    if grade.status == "graded":
        return "needs a regrade" if is_stale(assignment, grade) else ""
    if not assignment.course.gradebook.handouts.current(assignment.name, grade.student.key):
        return "not handed out"
    return doubt_on_missing


def _why_work_may_yet_come(assignment: Assignment) -> str:
    submissions = assignment.course.gradebook.submissions.all(assignment.name)
    if not submissions:
        return "nothing is graded yet"
    if any(each.student is None for each in submissions):
        return "missing, but some work has no owner"
    if assignment.due is None and not released(assignment).solutions:
        return "missing, with no deadline"
    return ""
