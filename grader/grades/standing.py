"""Which attempt counts, and what the grade then is."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from grader.course import Assignment
from grader.gradebook.journal import Entry
from grader.gradebook.results import Result
from grader.grades.attempts import attempts_of, holding
from grader.grades.model import Attempt, Grade, Status
from grader.marking.model import Flag
from grader.roster.model import Student


def grades(assignment: Assignment) -> Iterator[Grade]:
    """Every student's grade, in the roster's order."""
    return (grade_of(assignment, student) for student in assignment.students)


def grade_of(
    assignment: Assignment, student: Student, proposed: Mapping[int, Result] = {}
) -> Grade:
    """``proposed`` stands in for the stored results of some submissions, to preview a regrade."""
    gradebook, name = assignment.course.gradebook, assignment.name
    handout = gradebook.handouts.current(name, student.key)
    owner = handout.owner if handout and handout.owner != student.key else None
    submissions = gradebook.submissions.of(name, student.key, owner)
    team = gradebook.handouts.sharing(name, owner) if owner else [student.key]
    concerned = {*team, *(each.student for each in submissions if each.student)}
    journals = {key: gradebook.journal.entries(name, key) for key in concerned}
    shared = sorted((e for entries in journals.values() for e in entries), key=lambda e: e.id)
    own = journals[student.key]

    due = _deadline(assignment, [journals[key] for key in team])
    attempts = attempts_of(assignment, submissions, shared, due, proposed)
    counted, status = _counting(assignment, attempts)
    score = counted.score if counted and status == "graded" else None
    total = holding(own, "total")
    if holding(own, "excusal"):
        status, score = "excused", None
    elif total is not None:
        status, score = "graded", total
    is_marked = counted and counted.status == "graded"
    return Grade(
        student=student,
        status=status,
        score=score,
        max_score=counted.assessment.max_score if counted and is_marked else assignment.max_score,
        counted=counted,
        attempts=attempts,
        due=due,
        flags=tuple(dict.fromkeys(_flags(assignment, attempts, counted))),
        comment=holding(own, "comment") or "",
        overridden=total is not None,
    )


def is_stale(assignment: Assignment, grade: Grade) -> bool:
    """Whether its marks predate today's solutions or settings."""
    digest = assignment.digest(assignment.course.language(_sender(assignment, grade)))
    return any(each.status == "graded" and each.digest != digest for each in grade.attempts)


def _sender(assignment: Assignment, grade: Grade) -> Student | None:
    key = grade.counted and grade.counted.submission.student
    return assignment.course.students_by_key.get(key or "")


def _deadline(assignment: Assignment, journals: Sequence[Sequence[Entry]]) -> datetime | None:
    """An extension never brings a deadline forward, and one member's extends the team's."""
    extensions = filter(None, (holding(entries, "extension") for entries in journals))
    moments = [assignment.course.zoned(datetime.fromisoformat(each)) for each in extensions]
    return max(filter(None, [assignment.due, *moments]), default=None)


def _counting(assignment: Assignment, attempts: Sequence[Attempt]) -> tuple[Attempt | None, Status]:
    if not attempts:
        return None, "missing"
    readable = [attempt for attempt in attempts if attempt.status != "unreadable"]
    if not readable:
        return attempts[-1], "unreadable"
    contenders = readable if assignment.settings.counts == "best" else readable[-1:]
    if unmarked := [attempt for attempt in contenders if attempt.status != "graded"]:
        return unmarked[-1], "failed"
    best = max(reversed(contenders), key=lambda attempt: attempt.score)
    # An attempt that waits for a person matters while it could still come out best.
    undecided = [
        attempt
        for attempt in contenders
        if _is_undecided(assignment, attempt)
        and (attempt is best or _ceiling(attempt) > best.score)
    ]
    if undecided:
        return (best if any(each is best for each in undecided) else undecided[-1]), "pending"
    return best, "graded"


def _is_undecided(assignment: Assignment, attempt: Attempt) -> bool:
    lateness_matters = attempt.days_late is None and assignment.settings.late.per_day > 0
    return lateness_matters or attempt.assessment.waits_for_a_person


def _ceiling(attempt: Attempt) -> float:
    open_points = sum(m.max_points for m in attempt.assessment.marks if m.points is None)
    return attempt.score + open_points * (1 - attempt.penalty)


def _flags(
    assignment: Assignment, attempts: Sequence[Attempt], counted: Attempt | None
) -> Iterator[Flag]:
    for attempt in attempts:
        source = attempt.original.source
        if attempt.status == "unreadable" and (not counted or attempt.number >= counted.number):
            yield Flag("unreadable", f"{source}: {attempt.problem}")
        elif attempt is counted and attempt.status == "failed":
            yield Flag("failed", attempt.problem)
        elif attempt is counted and attempt.status == "waiting":
            yield Flag("waiting", f"not graded yet: run `fitgrade grade {assignment.name}`")
        yield from assignment.course.gradebook.results.evidence(attempt.submission.id)
    if counted:
        yield from counted.assessment.flags
        if counted.days_late is None:
            yield Flag("late", "the LMS says late, but not how late: see `fitgrade handed-in`")
