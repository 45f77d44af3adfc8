"""Which attempt counts, and what the grade then is."""

from collections.abc import Iterator, Mapping, Sequence

from grader.course import Assignment
from grader.course.gradebook.journal import EVERYONE, Entry
from grader.course.gradebook.results import Result
from grader.marking.model import Flag
from grader.policy.attempts import attempts_of
from grader.policy.eligibility import screened
from grader.policy.entries import holding, last_entry
from grader.policy.model import Attempt, Grade, Status
from grader.policy.timing import deadline, extension, if_open, opening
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
    concerned = {EVERYONE, *team, *(each.student for each in submissions if each.student)}
    journals = {key: gradebook.journal.entries(name, key) for key in concerned}
    shared = sorted((e for entries in journals.values() for e in entries), key=lambda e: e.id)
    own = journals[student.key]

    due = deadline(assignment, [journals[key] for key in team])
    attempts = attempts_of(assignment, submissions, shared, due, proposed)
    attempts = screened(attempts, own, journals[EVERYONE], due)
    counted, status = _counting(assignment, [a for a in attempts if not a.set_aside])
    score = counted.score if counted and status == "graded" else None
    total = holding(own, "total")
    if holding(own, "excusal"):
        status, score = "excused", None
    elif total is not None:
        status, score = "graded", total
    is_marked = counted and counted.status == "graded"
    most = counted.assessment.max_score if counted and is_marked else assignment.max_score
    flags = (*_flags(assignment, attempts, counted), *_doubts_on_total(own, attempts, most))
    closes = due or extension(assignment, own)
    return Grade(
        student=student,
        status=status,
        score=score,
        max_score=most,
        counted=counted,
        attempts=attempts,
        due=due,
        flags=tuple(dict.fromkeys(flags)),
        comment=holding(own, "comment") or "",
        overridden=total is not None,
        opens=opening(assignment, own),
        open_until=None if status == "excused" else if_open(assignment, closes),
    )


def is_stale(assignment: Assignment, grade: Grade) -> bool:
    """Whether its marks predate today's solutions or settings."""
    course = assignment.course

    def digest(attempt: Attempt) -> str:
        sender = course.students_by_key.get(attempt.submission.student or "")
        return assignment.digest(course.language(sender))

    return any(each.status == "graded" and each.digest != digest(each) for each in grade.attempts)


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
    return lateness_matters or attempt.after_release or attempt.assessment.waits_for_a_person


def _ceiling(attempt: Attempt) -> float:
    open_points = sum(m.max_points for m in attempt.assessment.marks if m.points is None)
    return attempt.score + open_points * (1 - attempt.penalty)


def _is_empty(attempt: Attempt) -> bool:
    return {mark.verdict for mark in attempt.assessment.marks} == {"missing"}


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
        if attempt.set_aside:
            yield Flag("set_aside", f"attempt {attempt.number} {attempt.set_aside}")
        for submission in sorted({attempt.original.id, attempt.submission.id}):
            yield from assignment.course.gradebook.results.evidence(submission)
    if counted:
        yield from counted.assessment.flags
        if _is_empty(counted) and any(each.score for each in attempts):
            yield Flag("empty_attempt", "the attempt that counts has no answers; another one has")
        if counted.days_late is None:
            yield Flag("late", "the LMS says late, but not how late: see `fitgrade handed-in`")
        if counted.after_release:
            advice = "accept it with `fitgrade handed-in` or `fitgrade extend`, or set a total"
            yield Flag("after_release", f"came after the solutions were released: {advice}")


def _doubts_on_total(
    own: Sequence[Entry], attempts: Sequence[Attempt], max_score: float
) -> Iterator[Flag]:
    entry = last_entry(own, "total")
    if entry is None or entry.value is None:
        return
    if any(attempt.original.received_at > entry.at for attempt in attempts):
        yield Flag("doubtful_total", "work came in after the total was set by hand, which holds")
    if entry.value > max_score:
        yield Flag("doubtful_total", f"the total set by hand is above today's {max_score:g} points")
