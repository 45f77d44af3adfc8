"""An assignment: its settings, its exercises and its students."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from generator.errors import UserError, suggest
from generator.exercise import Exercise
from grader.course.gradebook.database import now
from grader.course.settings import AssignmentSettings
from grader.execution.model import Limits
from grader.roster.model import Student, id_key

if TYPE_CHECKING:
    from grader.course.folder import Course


@dataclass(frozen=True, eq=False)
class Assignment:
    course: "Course"
    name: str
    path: Path
    settings: AssignmentSettings

    @property
    def title(self) -> str:
        return self.settings.title or self.name

    @property
    def due(self) -> datetime | None:
        return self.settings.due and self.course.zoned(self.settings.due)

    @property
    def opens(self) -> datetime | None:
        return self.settings.opens and self.course.zoned(self.settings.opens)

    @property
    def limits(self) -> Limits:
        seconds = self.settings.cell_timeout
        return Limits(seconds, max(300, 10 * seconds), self.settings.memory_mb)

    @cached_property
    def students(self) -> tuple[Student, ...]:
        """Those whom it is set for, in the roster's order."""
        roster, chosen = self.course.students, set(map(id_key, self.settings.students))
        # A team's name means those whom it was handed out to, once the teams hold.
        names = {s.key: {s.key, id_key(self.in_their_team(s).team)} for s in roster if chosen}
        known = {id_key(student.team) for student in roster}.union(*names.values())
        if unknown := sorted(chosen - known):
            raise UserError(
                f"{self.path}: `students` names {', '.join(unknown)}, but roster.csv has no such "
                "id or team. Mend one of the two files."
            )
        return tuple(
            student
            for student in roster
            if student.active and (not chosen or chosen & names[student.key])
        )

    @cached_property
    def students_by_key(self) -> Mapping[str, Student]:
        return {student.key: student for student in self.students}

    def owner(self, student: Student) -> str:
        """Whose data and work a student shares.

        The roster's teams change during a term. Once work is in or due, those handed out hold.
        """
        listed, gradebook = self.listed_owner(student), self.course.gradebook
        if not gradebook.handouts.any(self.name):
            return listed
        given = gradebook.handouts.current(self.name, student.key)
        if given is None or given.owner == listed:
            return listed
        is_due = self.due is not None and self.due < now()
        return given.owner if is_due or gradebook.submissions.any(self.name) else listed

    def in_their_team(self, student: Student) -> Student:
        """The student, with the team that they have for this assignment."""
        owner = self.owner(student)
        if owner == self.listed_owner(student):
            return student
        return replace(student, team="" if owner == student.key else owner.removeprefix("team "))

    def listed_owner(self, student: Student) -> str:
        """By today's roster and settings: their team, or they alone."""
        in_team = self.settings.teams and student.team
        return f"team {id_key(student.team)}" if in_team else student.key

    @cached_property
    def exercises(self) -> tuple[Exercise, ...]:
        """Loaded, with this assignment's own points and dropped answers."""
        exercises = [self.course.bank.load(each) for each in self.settings.exercises]
        known = [f"{each.id}.{answer.name}" for each in exercises for answer in each.answers]
        points = dict(self._points(self.settings.points))
        for key in (*points, *self.settings.drop):
            if key not in known:
                raise UserError(f"{self.path}: there is no answer `{key}`. {suggest(key, known)}")
        return tuple(
            replace(
                exercise,
                weights=_within(exercise.id, points),
                dropped=frozenset(_within(exercise.id, dict.fromkeys(self.settings.drop))),
            )
            for exercise in exercises
        )

    @property
    def max_score(self) -> float:
        return round(sum(exercise.max_score for exercise in self.exercises), 6)

    def digest(self, language: str) -> str:
        """Changes with anything that could change a mark or its wording."""
        parts = [
            [e.id, e.digest, e.weights, sorted(e.dropped), e.statement(language).texts]
            for e in self.exercises
        ]
        settings = [language, self.settings.cell_timeout, self.settings.memory_mb]
        return hashlib.sha256(json.dumps([parts, settings], sort_keys=True).encode()).hexdigest()

    def _points(self, table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
        """TOML reads ``a.b = 1`` as a nested table and ``"a.b" = 1`` as one key; both are meant."""
        for key, value in table.items():
            if isinstance(value, dict):
                yield from self._points(value, f"{prefix}{key}.")
            elif type(value) in (int, float) and 0 <= value < math.inf:
                yield prefix + key, value
            else:
                raise UserError(
                    f"{self.path}: the points of `{prefix}{key}` are {value!r}. Give a number, "
                    "0 or more. Other settings go above the [points] line."
                )


def _within(exercise_id: str, by_key: Mapping[str, Any]) -> dict[str, Any]:
    keys = ((*key.rsplit(".", 1), value) for key, value in by_key.items())
    return {name: value for exercise, name, value in keys if exercise == exercise_id}
