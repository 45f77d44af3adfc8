"""Pairs of students who share code that few others wrote."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from generator.handout import handout_cells
from generator.stamp import Stamp
from grader.copying.tokens import Runs, lines_holding, own_code, runs
from grader.course import Assignment
from grader.course.generation import current_tasks
from grader.course.gradebook.submissions import Submission
from grader.formats.html import highlight
from grader.formats.notebooks import Notebook
from grader.limits import OverLimitError
from grader.policy import grades
from grader.roster.model import Student

T = TypeVar("T")

FEWEST_RUNS = 40
LEAST_SHARE = 0.2
TIMES_USUAL = 3
"""A pair must share this many times what a usual student shares with their nearest classmate."""
MOST_PARTNERS = 3
MOST_SHOWN = 40


@dataclass(frozen=True)
class Excerpt:
    lines: tuple[str, ...]
    """As highlighted HTML."""
    marked: frozenset[int]
    """The shared lines, from 0."""


@dataclass(frozen=True)
class SimilarPair:
    students: tuple[Student, Student]
    share: float
    """Of the uncommon code of the one who has less of it."""
    excerpts: tuple[tuple[Excerpt, ...], ...]
    """Each student's cells that hold shared code. Only the first `MOST_SHOWN` pairs have them."""


def similar_code(assignment: Assignment, unread: set[str] | None = None) -> list[SimilarPair]:
    """The pairs who share uncommon code in the attempts that count, those with most first.

    The id of a student whose notebook passes a limit is added to ``unread``.
    """
    authors: dict[str, tuple[Student, Submission]] = {}
    for grade in grades(assignment):
        if grade.counted and grade.counted.status == "graded":
            team = assignment.owner(grade.student)
            authors.setdefault(team, (grade.student, grade.counted.submission))
    work = list(authors.values())
    if len(work) < 2:
        return []

    def glance(index: int, otherwise: T, function: Callable[..., T], given: Runs) -> T:
        student, submission = work[index]
        try:
            return assignment.course.gradebook.submissions.glance(submission, function, given)
        except OverLimitError:
            if unread is not None:
                unread.add(student.id)
            return otherwise

    given = _handout_runs(assignment, [student for student, _ in work])
    uncommon = _uncommon([glance(at, runs(""), _own_runs, given) for at in range(len(work))])
    pairs = []
    for rank, (count, one, other) in enumerate(_unusual_pairs(uncommon)):
        shared = np.intersect1d(uncommon[one], uncommon[other])
        sides = (one, other) if rank < MOST_SHOWN else ()
        pairs.append(
            SimilarPair(
                (work[one][0], work[other][0]),
                count / min(len(uncommon[one]), len(uncommon[other])),
                tuple(tuple(glance(side, [], _excerpts, shared)) for side in sides),
            )
        )
    return pairs


def _own_runs(notebook: Notebook, given: Runs) -> Runs:
    return np.setdiff1d(_all_runs(own_code(notebook)), given)


def _all_runs(cells: Sequence[str]) -> Runs:
    return np.concatenate([runs(""), *map(runs, cells)])


def _handout_runs(assignment: Assignment, students: Sequence[Student]) -> Runs:
    by_language = {assignment.course.language(student): student for student in students}
    cells = (
        cell
        for language, student in by_language.items()
        for cell in handout_cells(
            current_tasks(assignment, student), Stamp(assignment.name, student.id), "", "", language
        )
    )
    return np.unique(_all_runs([cell["source"] for cell in cells if cell["cell_type"] == "code"]))


def _uncommon(written: Sequence[Runs]) -> list[Runs]:
    """Each student's runs of tokens, without those that many wrote.

    The cap of 30 also bounds the pairs that one run can suggest.
    """
    most = max(2, min(len(written) // 2, max(5, len(written) // 10), 30))
    every, counts = np.unique(np.concatenate(written), return_counts=True)
    return [each[counts[every.searchsorted(each)] <= most] for each in written]


def _unusual_pairs(uncommon: Sequence[Runs]) -> list[tuple[int, int, int]]:
    """The pairs who share unusually many runs: how many, and the two students.

    Only students who share a run are ever compared.
    """
    sizes = [len(each) for each in uncommon]
    every = np.concatenate(uncommon)
    order = np.argsort(every)
    every, authors = every[order], np.repeat(np.arange(len(sizes)), sizes)[order]
    found, nearest = set(), []
    for one, own in enumerate(uncommon):
        starts = every.searchsorted(own)
        lengths = every.searchsorted(own, "right") - starts
        # The places of all holders of all of this student's runs, in one array.
        places = np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
        met = authors[places]
        others, counts = np.unique(met[met != one], return_counts=True)
        nearest.append(int(counts.max(initial=0)))
        for at in np.argsort(-counts, kind="stable")[:MOST_PARTNERS]:
            count, other = int(counts[at]), int(others[at])
            if count >= LEAST_SHARE * min(sizes[one], sizes[other]):
                found.add((count, min(one, other), max(one, other)))
    usual = sorted(nearest)[len(nearest) // 3] if len(nearest) >= 10 else 0
    least = max(FEWEST_RUNS, TIMES_USUAL * usual)
    return sorted((pair for pair in found if pair[0] >= least), key=lambda p: (-p[0], p[1:]))


def _excerpts(notebook: Notebook, shared: Runs) -> list[Excerpt]:
    marked = ((source, lines_holding(source, shared)) for source in own_code(notebook))
    return [Excerpt(_highlighted(source), frozenset(lines)) for source, lines in marked if lines]


def _highlighted(source: str) -> tuple[str, ...]:
    return tuple(str(highlight(source)).partition("<code>")[2].rpartition("</code>")[0].split("\n"))
