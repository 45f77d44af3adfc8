"""The frozen data, and who was given which."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from generator.variant import Variant
from grader.course.gradebook.contents import Contents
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
        return list(dict.fromkeys(Handout(*row) for row in rows))

    def current(self, assignment: str, student: str) -> Handout | None:
        return next(iter(self.of(assignment, student)), None)

    def edition(self, assignment: str, student: str) -> int | None:
        """That of the last notebook that a student was given."""
        sql = "SELECT edition FROM handouts WHERE assignment = ? AND student = ? ORDER BY id DESC"
        row = self.database.one(f"{sql} LIMIT 1", assignment, student)
        return row[0] if row else None

    def editions(self, assignment: str, student: str) -> list[int]:
        """All that a student or anyone in their team was given, oldest first."""
        rows = self.database.execute(
            "SELECT DISTINCT edition FROM handouts WHERE assignment = ?1 AND owner IN (SELECT "
            "owner FROM handouts WHERE assignment = ?1 AND student = ?2) ORDER BY edition",
            *(assignment, student),
        )
        return [row[0] for row in rows]

    def editions_with(self, assignment: str, handout: Handout) -> list[int]:
        """Those that went out with these data, oldest first."""
        sql = (
            "SELECT DISTINCT edition FROM handouts WHERE assignment = ? AND owner = ? AND draw = ?"
        )
        rows = self.database.execute(sql, assignment, handout.owner, handout.draw)
        return sorted(row[0] for row in rows)

    def exercises(self, assignment: str) -> set[str]:
        """Those for which anyone has data."""
        sql = "SELECT DISTINCT exercise FROM variants WHERE assignment = ?"
        return {row[0] for row in self.database.execute(sql, assignment)}

    def assignments_with(self, exercise: str) -> list[str]:
        sql = "SELECT DISTINCT assignment FROM variants WHERE exercise = ?"
        return [row[0] for row in self.database.execute(sql, exercise)]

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

    def give(self, assignment: str, student: str, handout: Handout, edition: int) -> None:
        with self.database.transaction():
            given = self.current(assignment, student), self.edition(assignment, student)
            if given != (handout, edition):
                self.database.execute(
                    "INSERT INTO handouts VALUES (NULL, ?, ?, ?, ?, ?)",
                    *(assignment, student, handout.owner, handout.draw, edition),
                )

    def variants(self, assignment: str, handout: Handout) -> dict[str, Variant]:
        """By exercise."""
        rows = self.database.execute(
            "SELECT exercise, frozen FROM variants WHERE assignment = ? AND owner = ? AND draw = ?",
            *(assignment, handout.owner, handout.draw),
        )
        return {exercise: self._thawed(frozen) for exercise, frozen in rows.fetchall()}

    def all_data(self, assignment: str) -> Iterator[tuple[str, str, Variant]]:
        """Each owner's data for each exercise, those since replaced included."""
        sql = "SELECT owner, exercise, frozen FROM variants WHERE assignment = ?"
        rows = self.database.execute(sql, assignment)
        return ((row[0], row[1], self._thawed(row[2])) for row in rows)

    def _thawed(self, frozen: str) -> Variant:
        return Variant.from_plain(json.loads(frozen), Contents(self.database).get)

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
                    for binary in merged.binary.values():
                        Contents(self.database).add(binary.digest, binary.content)
                    self.database.execute(
                        "INSERT OR REPLACE INTO variants VALUES (?, ?, ?, ?, ?)",
                        *(assignment, handout.owner, handout.draw, exercise),
                        to_json(merged.as_plain()),
                    )
                frozen[exercise] = merged
            return frozen
