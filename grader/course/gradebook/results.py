"""What running and marking each submission gave."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from generator.plain import Plain
from grader.course.gradebook.contents import from_packed_json, to_packed_json
from grader.course.gradebook.database import Database, now, to_json, to_text
from grader.marking.capture import Capture
from grader.marking.model import Assessment, Flag, FlagKind

IN_CAPTURE = "capture"
"""The digest of a result that failed since our capture code did, and points were lost."""
OVER_A_LIMIT = "limit"
"""The digest of a result that failed by passing a limit. The site does not try it again."""


@dataclass(frozen=True)
class Result:
    status: Literal["graded", "unreadable", "failed"]
    problem: str = ""
    digest: str = ""
    """The `Editions.digest` under which it was marked."""
    assessment: Assessment = field(default_factory=Assessment)
    edition: int = 1
    """That of the handout which the notebook was made from."""


@dataclass(frozen=True)
class Run:
    capture: Capture
    cells_html: Sequence[str]
    """The executed notebook, one sanitised fragment for each cell."""


@dataclass(frozen=True)
class Results:
    database: Database

    def store(self, submission: int, result: Result, run: Run | None = None) -> None:
        """Without ``run``, the stored one stays."""
        with self.database.transaction():
            if run:
                self.database.execute(
                    "INSERT OR REPLACE INTO runs VALUES (?, ?, ?)",
                    submission,
                    *map(to_packed_json, (run.capture.as_plain(), run.cells_html)),
                )
            self.database.execute(
                "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?)",
                *(submission, result.status, result.problem, result.digest),
                *(to_json(result.assessment.as_plain()), result.edition),
            )
            for mark in result.assessment.marks:
                if mark.choice:
                    sql = "INSERT OR IGNORE INTO choices_marked VALUES (?, ?, ?, ?)"
                    self.database.execute(sql, submission, mark.key, mark.choice, to_text(now()))

    def choices_marked(self, original: int, copy: int) -> dict[tuple[str, str], datetime]:
        """By answer and choice, when it was first marked in a submission or its corrected copy."""
        rows = self.database.execute(
            "SELECT answer, choice, min(at) FROM choices_marked WHERE submission IN (?, ?) "
            "GROUP BY answer, choice",
            *(original, copy),
        )
        return {(answer, choice): datetime.fromisoformat(at) for answer, choice, at in rows}

    def get(self, submission: int) -> Result | None:
        sql = "SELECT status, problem, digest, assessment, edition FROM results"
        row = self.database.one(f"{sql} WHERE submission = ?", submission)
        if row is None:
            return None
        return Result(row[0], row[1], row[2], Assessment.from_plain(json.loads(row[3])), row[4])

    def fingerprints(self, assignment: str) -> dict[int, int]:
        """By submission, a number that changes with its result. It holds within one process."""
        rows = self.database.execute(
            "SELECT id, student, status, digest, assessment FROM submissions "
            "JOIN results ON submission = id WHERE assignment = ?",
            assignment,
        )
        return {row[0]: hash(tuple(row)) for row in rows}

    def capture(self, submission: int) -> Capture | None:
        row = self.database.one("SELECT capture FROM runs WHERE submission = ?", submission)
        return Capture.from_plain(from_packed_json(row[0])) if row else None

    def cells_html(self, submission: int) -> list[str]:
        row = self.database.one("SELECT cells_html FROM runs WHERE submission = ?", submission)
        return list(from_packed_json(row[0])) if row else []

    def graded(self, assignment: str) -> Iterator[tuple[int, str, str | None, Plain]]:
        """Each graded submission's id, student, owner and plain assessment."""
        rows = self.database.execute(
            "SELECT id, student, owner, assessment FROM submissions "
            "JOIN results ON submission = id "
            "WHERE assignment = ? AND status = 'graded' AND student IS NOT NULL",
            assignment,
        )
        return ((row[0], row[1], row[2], json.loads(row[3])) for row in rows)

    def evidence(self, submission: int) -> list[Flag]:
        sql = "SELECT kind, detail, other FROM evidence WHERE submission = ? ORDER BY rowid"
        return [Flag(*row) for row in self.database.execute(sql, submission)]

    def replace_evidence(
        self, assignment: str, kind: FlagKind, flags: Mapping[int, Iterable[Flag]]
    ) -> None:
        """All of an assignment's evidence of one kind, by submission."""
        with self.database.transaction():
            self.database.execute(
                "DELETE FROM evidence WHERE kind = ? AND submission IN "
                "(SELECT id FROM submissions WHERE assignment = ?)",
                *(kind, assignment),
            )
            for submission, found in flags.items():
                for flag in found:
                    sql = "INSERT INTO evidence VALUES (?, ?, ?, ?)"
                    self.database.execute(sql, submission, kind, flag.detail, flag.other)
