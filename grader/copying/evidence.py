"""Finding and storing the `copied_answers` flags."""

from collections import defaultdict
from collections.abc import Sequence

from grader.copying.answers import copied_answers
from grader.copying.data_cells import copied_data_cells
from grader.copying.model import COPIED, NOT_COMPARED, Finding
from grader.copying.readings import shared_readings
from grader.copying.sheets import Classroom
from grader.course import Assignment
from grader.marking.model import Flag


def find_copies(assignment: Assignment) -> list[Finding]:
    """Find copied data cells and answers in every stored attempt. Nothing is run or stored."""
    return _copies_in(Classroom(assignment))


def _copies_in(classroom: Classroom) -> list[Finding]:
    by_data_cell = list(copied_data_cells(classroom))
    found = [*by_data_cell, *copied_answers(classroom, {each.submission for each in by_data_cell})]
    return [*without_victims(found), *shared_readings(classroom)]


def without_victims(findings: Sequence[Finding]) -> list[Finding]:
    """Where two students point at each other over one exercise, the weaker case is dropped.

    A copier's values can pass for their own by luck, and their source then seems to have copied.
    """
    by_pair = defaultdict(list)
    for finding in findings:
        by_pair[finding.student, finding.other].append(finding)
    return [
        finding
        for finding in findings
        if not any(_outweighs(each, finding) for each in by_pair[finding.other, finding.student])
    ]


def _outweighs(one: Finding, other: Finding) -> bool:
    if not (one.matches and other.matches):
        return bool(other.matches)  # a data cell is the strongest evidence
    ours, theirs = ({m.key.rpartition(".")[0] for m in each.matches} for each in (one, other))
    fit, rival_fit = (sum(not m.is_their_answer for m in each.matches) for each in (one, other))
    return bool(ours & theirs) and fit > rival_fit


def find_shared(assignment: Assignment, flagged: Sequence[Finding]) -> list[Finding]:
    """Pairs with the same wrong numbers, where nothing says who had them first. Never a flag."""
    known = {each.student for each in flagged}
    explained = {each.submission for each in flagged}
    found = copied_answers(Classroom(assignment), explained, directed=False)
    pairs = {frozenset((e.student, e.other)): e for e in found if e.other not in known}
    return list(pairs.values())


def review(assignment: Assignment) -> list[Finding]:
    """Replace the assignment's `copied_answers` flags with those that hold now."""
    classroom, results = Classroom(assignment), assignment.course.gradebook.results
    findings, flags = _copies_in(classroom), defaultdict(list)
    for finding in findings:
        flags[finding.submission].append(finding.flag)
    unread = {number: [Flag(NOT_COMPARED, why)] for number, why in classroom.unread.items()}
    with assignment.course.gradebook.transaction():
        results.replace_evidence(assignment.name, COPIED, flags)
        results.replace_evidence(assignment.name, NOT_COMPARED, unread)
    return findings
