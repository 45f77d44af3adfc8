"""The frozen data, and who was given which."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from generator.variant import Variant
from grader.course.gradebook.database import Database, to_json


@dataclass(frozen=True)
class Handout:
    owner: str
    draw: int = 0


@dataclass(frozen=True)
class Handouts:
    database: Database

    def of(self, assignment: str, student: str) -> list[Handout]:
        """Everything that a student was given, the current one first."""
        rows = self.database.execute(
            "SELECT owner, draw FROM handouts WHERE assignment = ? AND student = ? "
            "ORDER BY id DESC",
            assignment,
            student,
        )
        return [Handout(*row) for row in rows]

    def current(self, assignment: str, student: str) -> Handout | None:
        return next(iter(self.of(assignment, student)), None)

    def any(self, assignment: str) -> bool:
        sql = "SELECT 1 FROM handouts WHERE assignment = ? LIMIT 1"
        return self.database.path.exists() and self.database.one(sql, assignment) is not None

    def last_draw(self, assignment: str, owner: str) -> int:
        sql = "SELECT max(draw) FROM handouts WHERE assignment = ? AND owner = ?"
        return self.database.one(sql, assignment, owner)[0] or 0

    def sharing(self, assignment: str, owner: str) -> list[str]:
        """The students whose current data are this owner's."""
        sql = "SELECT DISTINCT student FROM handouts WHERE assignment = ? AND owner = ?"
        students = [row[0] for row in self.database.execute(sql, assignment, owner)]
        return [each for each in students if self.of(assignment, each)[0].owner == owner]

    def team(self, assignment: str, student: str) -> list[str]:
        """The keys of those who share this student's data, their own among them."""
        handout = self.current(assignment, student)
        is_shared = handout and handout.owner != student
        return self.sharing(assignment, handout.owner) if handout and is_shared else [student]

    def give(self, assignment: str, student: str, handout: Handout) -> None:
        with self.database.transaction():
            if self.current(assignment, student) != handout:
                self.database.execute(
                    "INSERT INTO handouts (assignment, student, owner, draw) VALUES (?, ?, ?, ?)",
                    *(assignment, student, handout.owner, handout.draw),
                )

    def variants(self, assignment: str, handout: Handout) -> dict[str, Variant]:
        """By exercise."""
        rows = self.database.execute(
            "SELECT exercise, frozen FROM variants WHERE assignment = ? AND owner = ? AND draw = ?",
            *(assignment, handout.owner, handout.draw),
        )
        return {exercise: Variant(**json.loads(frozen)) for exercise, frozen in rows}

    def freeze(
        self, assignment: str, handout: Handout, variants: Mapping[str, Variant]
    ) -> dict[str, Variant]:
        """Add what is new, and return what is now frozen. What was frozen before never changes."""
        with self.database.transaction():
            frozen = self.variants(assignment, handout)
            for exercise, variant in variants.items():
                kept = frozen.get(exercise)
                merged = variant.with_values_of(kept) if kept else variant
                if kept is None or merged.names != kept.names:
                    self.database.execute(
                        "INSERT OR REPLACE INTO variants VALUES (?, ?, ?, ?, ?)",
                        *(assignment, handout.owner, handout.draw, exercise),
                        to_json(merged.as_plain()),
                    )
                frozen[exercise] = merged
            return frozen
