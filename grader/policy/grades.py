"""A student's grade: the attempt that counts, under the staff's decisions on the whole."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from grader.course import Assignment
from grader.course.gradebook.facts import Comment, Excusal, Total
from grader.course.gradebook.results import Result
from grader.policy.attempts import attempts_of
from grader.policy.counting import count, why_passed_over
from grader.policy.flags import flags_on
from grader.policy.model import Attempt, Grade
from grader.policy.record import Record
from grader.policy.setting_aside import screened
from grader.roster.model import Student


def grades(assignment: Assignment) -> Iterator[Grade]:
    """Every student's grade, in the roster's order."""
    return (grade_of(assignment, student) for student in assignment.students)


def grade_of(
    assignment: Assignment, student: Student, proposed: Mapping[int, Result] = {}
) -> Grade:
    """``proposed`` stands in for the stored results of some submissions, to preview a regrade."""
    return grade_from(Record.of(assignment, student), proposed)


def grade_from(record: Record, proposed: Mapping[int, Result] = {}) -> Grade:
    assignment, own = record.assignment, record.own
    attempts = screened(record, attempts_of(record, proposed))
    found = count(assignment, attempts)
    for place, attempt in enumerate(attempts):
        if not attempt.set_aside and (reason := why_passed_over(assignment, attempt, found)):
            attempts[place] = replace(attempt, set_aside=reason)

    counted, status = found.counted, found.status
    score = counted.score if counted and status == "graded" else None
    total, excusal, comment = own.last(Total), own.last(Excusal), own.last(Comment, answer="")
    by_hand = total.fact.score if total else None
    if excusal and excusal.fact.excused:
        status, score = "excused", None
    elif by_hand is not None:
        status, score = "graded", by_hand
    if counted and counted.graded:
        most = counted.assessment.max_score
    else:
        most = assignment.editions.max_score(record.edition)
    if total and by_hand is not None and total.fact.out_of:
        most = min(most, total.fact.out_of)  # points added since must not shrink its share
    grade = Grade(
        student=record.student,
        status=status,
        score=score,
        max_score=most,
        counted=counted,
        attempts=tuple(attempts),
        due=record.due,
        comment=(comment and comment.fact.text) or "",
        overridden=by_hand is not None,
        awaited=found.awaited,
    )
    return replace(grade, flags=tuple(dict.fromkeys(flags_on(record, grade, found.rival))))


def is_stale(assignment: Assignment, grade: Grade) -> bool:
    """Whether its marks predate today's solutions or settings."""
    course, editions = assignment.course, assignment.editions
    is_usable = not editions.draft_problem

    def digest(attempt: Attempt) -> str:
        sender = course.students_by_key.get(attempt.submission.student or "")
        return editions.digest(attempt.edition, course.language(sender), with_draft=is_usable)

    return any(each.status == "graded" and each.digest != digest(each) for each in grade.attempts)
