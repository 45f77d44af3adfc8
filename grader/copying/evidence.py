"""Finding and storing the `copied_answers` flags."""

from collections import defaultdict
from collections.abc import Sequence

from grader.copying.answers import copied_answers
from grader.copying.data_cells import copied_data_cells
from grader.copying.model import COPIED, Finding
from grader.copying.sheets import Classroom
from grader.course import Assignment


def find_copies(assignment: Assignment) -> list[Finding]:
    """From the stored marks of every attempt. Nothing is run or stored."""
    classroom = Classroom(assignment)
    by_data_cell = list(copied_data_cells(classroom))
    return [*by_data_cell, *copied_answers(classroom, {each.submission for each in by_data_cell})]


def find_shared(assignment: Assignment, flagged: Sequence[Finding]) -> list[Finding]:
    """Pairs with the same wrong numbers, where nothing says who had them first. Never a flag."""
    known = {each.student for each in flagged}
    explained = {each.submission for each in flagged}
    found = copied_answers(Classroom(assignment), explained, directed=False)
    pairs = {frozenset((e.student, e.other)): e for e in found if e.other not in known}
    return list(pairs.values())


def review(assignment: Assignment) -> list[Finding]:
    """Replace the assignment's `copied_answers` flags with those that hold now."""
    findings, flags = find_copies(assignment), defaultdict(list)
    for finding in findings:
        flags[finding.submission].append(finding.flag)
    assignment.course.gradebook.results.replace_evidence(assignment.name, COPIED, flags)
    return findings
