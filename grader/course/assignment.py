"""An assignment: its settings, its exercises and its students."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from generator.errors import UserError
from generator.exercise import Exercise
from grader.course.editions import Editions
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
    adopts_draft: bool = field(default=False, kw_only=True)
    """Mark by the course's files as they are now, as a regrade's preview does."""
    takes_shipped: bool = field(default=False, kw_only=True)
    """In that draft, take shipped exercises from this fitgrade, not from the last edition."""
    undoes_regrade: bool = field(default=False, kw_only=True)
    """Mark as if the last regrade had not been made, as the preview of its undoing does."""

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
    def editions(self) -> Editions:
        return Editions(self)

    @cached_property
    def with_draft(self) -> "Assignment":
        return self if self.adopts_draft else replace(self, adopts_draft=True)

    @property
    def exercises(self) -> tuple[Exercise, ...]:
        """As they are marked: those of every handout, or before the first, today's."""
        return self.editions.in_use()

    @property
    def max_score(self) -> float:
        """Of the last notebook that was handed out."""
        return self.editions.max_score()
