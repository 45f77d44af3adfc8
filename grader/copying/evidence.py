"""Finding and storing the `copied_answers` flags."""

from collections import defaultdict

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


def review(assignment: Assignment) -> list[Finding]:
    """Replace the assignment's `copied_answers` flags with those that hold now."""
    findings, flags = find_copies(assignment), defaultdict(list)
    for finding in findings:
        flags[finding.submission].append(finding.flag)
    assignment.course.gradebook.results.replace_evidence(assignment.name, COPIED, flags)
    return findings
