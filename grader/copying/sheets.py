"""A class's answers and expected values, reduced to a few numbers for each submission."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from generator.drawing import practice_task
from generator.errors import UserError
from generator.evaluation import Evaluation, Task
from generator.exercise import Exercise
from generator.kinds import kind_of
from generator.nodes import Answer, Measured
from generator.variant import Variant
from grader.copying.digits import NUMERIC_KINDS, one_number
from grader.course import Assignment

Floats = NDArray[np.float64]
PRACTICE_DRAWS = 40


@dataclass(frozen=True, slots=True)
class Sheet:
    """One graded submission. Each sequence has an item for each of `Classroom.keys`."""

    submission: int
    student: str
    owner: str
    submitted: Floats
    expected: Floats
    verdicts: tuple[str, ...]
    holds_other_data: bool


@dataclass(frozen=True)
class Classroom:
    assignment: Assignment
    unread: dict[int, str] = field(default_factory=dict)
    """Why a submission's notebook could not be read within the limits."""

    @cached_property
    def keys(self) -> list[str]:
        exercises = self.assignment.exercises
        return [f"{each.id}.{answer.name}" for each in exercises for answer in each.asked]

    @cached_property
    def sheets(self) -> list[Sheet]:
        """Every graded attempt, oldest first."""
        return sorted(self._read(), key=lambda sheet: sheet.submission)

    @cached_property
    def holders(self) -> Mapping[str, str]:
        """For each owner of data, a student to name: one who handed in, if any did."""
        course, name = self.assignment.course, self.assignment.name
        found = {sheet.owner: sheet.student for sheet in self.sheets}
        for key in sorted(course.students_by_key.keys() - set(found.values())):
            if handout := course.gradebook.handouts.current(name, key):
                found.setdefault(handout.owner, key)
        return found

    def variants(self, student: str) -> Mapping[str, Variant]:
        handouts, name = self.assignment.course.gradebook.handouts, self.assignment.name
        handout = handouts.current(name, student)
        return handouts.variants(name, handout) if handout else {}

    def sample(self, exercise: Exercise) -> list[Task]:
        """A few dozen sets of data: the class's own, or in a small class fresh ones."""
        if len(self._some_variants) < PRACTICE_DRAWS:
            with suppress(UserError):
                return practice_tasks(exercise)
        variants = (each[exercise.id] for each in self._some_variants if exercise.id in each)
        draws = {draw.name for draw in exercise.drawn}
        return [Task(exercise, variant) for variant in variants if variant.names >= draws]

    @cached_property
    def _some_variants(self) -> list[Mapping[str, Variant]]:
        return [self.variants(key) for key in list(self.holders.values())[:PRACTICE_DRAWS]]

    def roster_id(self, student: str) -> str:
        listed = self.assignment.course.students_by_key.get(student)
        return listed.id if listed else student

    def work_together(self, sheet: Sheet, owner: str) -> bool:
        """Whether the sheet is this owner's, or their teammate's by the roster of today."""
        other, roster = self.holders.get(owner, owner), self.assignment.course.students_by_key
        teams = {
            self.assignment.owner(roster[key]) if key in roster else key
            for key in (sheet.student, other)
        }
        return owner == sheet.owner or len(teams) == 1

    def _read(self) -> Iterator[Sheet]:
        gradebook = self.assignment.course.gradebook
        columns = {key: index for index, key in enumerate(self.keys)}
        # One copy of each row of verdicts serves the whole class.
        rows: dict[tuple[str, ...], tuple[str, ...]] = {}
        for submission, student, owner, plain in gradebook.results.graded(self.assignment.name):
            submitted, expected = np.full((2, len(columns)), np.nan)
            verdicts = ["missing"] * len(columns)
            for mark in plain["marks"]:
                column = columns.get(f"{mark['exercise']}.{mark['name']}")
                if column is not None:
                    submitted[column] = one_number(mark["kind"], mark["submitted"])
                    expected[column] = one_number(mark["kind"], mark["expected"])
                    verdicts[column] = mark["verdict"]
            row = tuple(verdicts)
            foreign = any(flag["kind"] == "other_data" for flag in plain["flags"])
            yield Sheet(
                *(submission, student, owner or student, submitted, expected),
                *(rows.setdefault(row, row), foreign),
            )


def value_of(answer: Answer, working: Evaluation) -> float:
    kind = kind_of(answer, working)
    if kind.name not in NUMERIC_KINDS or isinstance(answer, Measured):
        return math.nan
    return one_number(kind.name, kind.plain(working[answer.name]))


def solved(task: Task) -> Floats:
    """The expected value of each answer asked for. A fault in a solution is for `grade` to tell."""
    truth, values = task.solve(), np.full(len(task.exercise.asked), np.nan)
    with suppress(UserError):
        for index, answer in enumerate(task.exercise.asked):
            values[index] = value_of(answer, truth)
    return values


@lru_cache(maxsize=32)
def practice_tasks(exercise: Exercise) -> list[Task]:
    """Data that nobody has, which show how the answers vary."""
    return [practice_task(exercise, f"spread {draw}") for draw in range(PRACTICE_DRAWS)]


@lru_cache(maxsize=32)
def practice_values(exercise: Exercise) -> Floats:
    values = np.full((PRACTICE_DRAWS, len(exercise.asked)), np.nan)
    with suppress(UserError):
        values[:] = [solved(task) for task in practice_tasks(exercise)]
    return values


def drawn_count(variant: Variant) -> int:
    """How many values a student was given."""
    columns = (column for table in variant.data.values() for column in table.values())
    given = (getattr(variant.value(name), "size", 1) for name in variant.given)
    return (
        sum(map(len, columns)) + sum(given) + sum(len(e.content) for e in variant.binary.values())
    )
