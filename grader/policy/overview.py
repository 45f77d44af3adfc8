"""An assignment in a few figures, and what in it needs the instructor's eye."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

from grader.course import Assignment
from grader.course.gradebook.submissions import Submission
from grader.marking.model import Flag
from grader.policy.grades import grades, is_stale


@dataclass(frozen=True)
class Overview:
    statuses: dict[str, list[str]]
    """The ids of the students with each status."""
    scores: list[float]
    """Each scaled to ``max_score``, which is what most of them are out of."""
    max_score: float
    flags: dict[Flag, list[str]]
    """The ids of the students with each flag."""
    to_mark: list[str]
    """The ids of those with an answer that waits for a person's mark."""
    stale: int
    """How many students' marks predate today's solutions."""
    unclaimed: list[Submission]
    outsiders: Counter[str]
    """Submissions by students who have left, or for whom the assignment is not set."""


def overview(assignment: Assignment) -> Overview:
    statuses: defaultdict[str, list[str]] = defaultdict(list)
    flags, scores, to_mark, stale = defaultdict(list), [], [], 0
    for grade in grades(assignment):
        statuses[grade.status].append(grade.student.id)
        scores += [] if grade.score is None else [(grade.score, grade.max_score)]
        if grade.is_provisional and grade.to_mark and grade.to_mark.assessment.waits_for_a_person:
            to_mark.append(grade.student.id)
        stale += is_stale(assignment, grade)
        for flag in grade.flags:
            flags[flag].append(grade.student.id)
    submissions = assignment.course.gradebook.submissions.all(assignment.name)
    listed = {student.key for student in assignment.students}
    most = statistics.mode(out_of for _, out_of in scores) if scores else assignment.max_score
    return Overview(
        statuses=dict(statuses),
        scores=[s if of in (most, 0) else round(s / of * most, 2) for s, of in scores],
        max_score=most,
        flags=dict(flags),
        to_mark=to_mark,
        stale=stale,
        unclaimed=[each for each in submissions if each.student is None],
        outsiders=Counter(s.student for s in submissions if s.student and s.student not in listed),
    )
