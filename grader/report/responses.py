"""The marks of a class, answer by answer, with only what the report needs of each."""

import sys
from collections import defaultdict
from dataclasses import dataclass

from generator.plain import Plain
from grader.copying.digits import one_number
from grader.course import Assignment
from grader.course.gradebook.submissions import Submission
from grader.feedback.slips import first_spoilt
from grader.marking.model import Slip
from grader.policy import grades
from grader.roster.model import Student


@dataclass(frozen=True)
class Slipped:
    """A slip, with what it takes to try a mistake on that student's work."""

    slip: Slip
    student: Student
    submission: Submission
    submitted: Plain


@dataclass(frozen=True, slots=True)
class Response:
    verdict: str
    points: float | None
    max_points: float
    mistake: str | None
    submitted: float
    """NaN, like ``expected``, for anything but a single number."""
    expected: float
    slipped: Slipped | None = None
    """Only on the first answer that a slip spoils."""


Responses = dict[str, dict[str, Response]]
"""By answer's key, then by student's id."""


def collect(assignment: Assignment) -> Responses:
    """Each student's response to each answer, from the attempts that count.

    A team's notebook stands under its first member.
    """
    responses: Responses = defaultdict(dict)
    seen = set()
    for grade in grades(assignment):
        if not grade.counted or grade.status == "excused" or grade.counted.submission.id in seen:
            continue
        seen.add(grade.counted.submission.id)
        slipped = {
            mark.key: Slipped(mark.slip, grade.student, grade.counted.submission, mark.submitted)
            for mark in first_spoilt(grade.marks)
            if mark.slip
        }
        for mark in grade.marks:
            kind = mark.kind if mark.kind in ("number", "measurement") else ""
            responses[mark.key][grade.student.id] = Response(
                *(sys.intern(mark.verdict), mark.points, mark.max_points, mark.mistake),
                *(one_number(kind, mark.submitted), one_number(kind, mark.expected)),
                slipped.get(mark.key),
            )
    return responses
