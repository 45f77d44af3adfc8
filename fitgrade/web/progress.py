"""How far each student's work has come, kept between requests.

Counting and paging through a class would otherwise work out every grade for every page. No mark is
ever read from here.
"""

import threading
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

from fitgrade.web.marking import Place, work_ref
from grader.course import Assignment
from grader.policy import Grade, grade_of
from grader.policy.model import Status
from grader.roster.model import Student


@dataclass(frozen=True)
class Line:
    student: Student
    status: Status
    ref: str = ""
    """Of the work to mark, if there is any."""
    marked: frozenset[str] = frozenset()
    unmarked: frozenset[str] = frozenset()


_lock = threading.Lock()
# An edit to the course's files gives a new `Assignment`, and so starts afresh.
_kept: WeakKeyDictionary[Assignment, dict[str, tuple[int, Line]]] = WeakKeyDictionary()


def class_progress(assignment: Assignment) -> list[Line]:
    """As the gradebook now is, whoever changed it, in the roster's order."""
    with _lock:
        kept, lines = _kept.setdefault(assignment, {}), []
        versions = assignment.course.gradebook.versions(assignment.name)
        for student in assignment.students:
            key, version = student.key, versions[student.key]
            if key not in kept or kept[key][0] != version:
                kept[key] = version, _line(assignment, grade_of(assignment, student))
            lines.append(kept[key][1])
        return lines


def works(assignment: Assignment) -> list[Line]:
    """What can be marked, a team's once, in an order that is fixed but is not the roster's."""
    by_ref = {line.ref: line for line in reversed(class_progress(assignment)) if line.ref}
    return [by_ref[ref] for ref in sorted(by_ref)]


def places_of(assignment: Assignment, answer: str) -> list[Place]:
    return [
        Place(line.student, answer, line.ref, answer in line.marked)
        for line in works(assignment)
        if answer in line.marked or answer in line.unmarked
    ]


def _line(assignment: Assignment, grade: Grade) -> Line:
    if grade.to_mark is None or grade.status == "excused" or grade.overridden:
        return Line(grade.student, grade.status)
    marks = grade.to_mark.assessment.marks
    return Line(
        grade.student,
        grade.status,
        work_ref(assignment, grade.to_mark),
        marked=_one_copy(frozenset(m.key for m in marks if m.points is not None)),
        unmarked=_one_copy(frozenset(m.key for m in marks if m.points is None)),
    )


@lru_cache(maxsize=256)
def _one_copy(keys: frozenset[str]) -> frozenset[str]:
    return keys
