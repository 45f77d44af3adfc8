"""How far each student's work has come, kept between requests.

Counting and paging through a class would otherwise work out every grade for every page. No mark is
ever read from here.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

from fitgrade.web.marking import Place, work_ref
from grader.course import Assignment
from grader.course.gradebook.journal import EVERYONE
from grader.policy import Grade, grade_of
from grader.policy.model import Status
from grader.roster.model import Student


@dataclass(frozen=True)
class Line:
    student: Student
    status: Status
    ref: str = ""
    """Of the work that counts, if its answers can be marked."""
    marked: frozenset[str] = frozenset()
    unmarked: frozenset[str] = frozenset()


_lock = threading.Lock()
# An edit to the course's files gives a new `Assignment`, and so starts afresh.
_kept: WeakKeyDictionary[Assignment, dict[str, tuple[int, Line]]] = WeakKeyDictionary()


def class_progress(assignment: Assignment) -> list[Line]:
    """As the gradebook now is, whoever changed it, in the roster's order."""
    with _lock:
        kept, lines = _kept.setdefault(assignment, {}), []
        for student, key, version in _versions(assignment):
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
    if grade.counted is None or grade.status == "excused" or grade.overridden:
        return Line(grade.student, grade.status)
    return Line(
        grade.student,
        grade.status,
        work_ref(assignment, grade.counted),
        marked=_one_copy(frozenset(m.key for m in grade.marks if m.points is not None)),
        unmarked=_one_copy(frozenset(m.key for m in grade.marks if m.points is None)),
    )


@lru_cache(maxsize=256)
def _one_copy(keys: frozenset[str]) -> frozenset[str]:
    return keys


def _versions(assignment: Assignment) -> Iterator[tuple[Student, str, int]]:
    """A number that changes with any record of the student, or of anyone who shared their data."""
    gradebook, name = assignment.course.gradebook, assignment.name
    results = gradebook.results.fingerprints(name)
    records: defaultdict[str, list[object]] = defaultdict(list)
    owners, members = defaultdict(list), defaultdict(list)
    sql = "SELECT student, max(id) FROM journal WHERE assignment = ? GROUP BY student"
    for key, last in gradebook.database.execute(sql, name):
        records[key].append(last)
    sql = "SELECT student, id FROM submissions WHERE assignment = ? ORDER BY id"
    for key, submission in gradebook.database.execute(sql, name):
        records[key].append((submission, results.get(submission)))
    sql = "SELECT student, owner FROM handouts WHERE assignment = ? ORDER BY id"
    for key, owner in gradebook.database.execute(sql, name):
        records[key].append(owner)
        owners[key].append(owner)
        members[owner].append(key)
    for student in assignment.students:
        key = student.key
        concerned = (EVERYONE, key, *(each for owner in owners[key] for each in members[owner]))
        yield student, key, hash(tuple(tuple(records[each]) for each in concerned))
