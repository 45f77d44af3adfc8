"""The results that regrades replaced."""

import json
from dataclasses import dataclass

from grader.course.gradebook.contents import from_packed_json
from grader.course.gradebook.database import Database
from grader.course.gradebook.results import Result, Run
from grader.marking.capture import Capture
from grader.marking.model import Assessment


@dataclass(frozen=True)
class Replaced:
    """A regrade is named by the id of its entry in the journal."""

    database: Database

    def keep(self, regrade: int, submission: int, with_run: bool) -> None:
        """Copy what is stored now, before a regrade overwrites it."""
        self.database.execute(
            "INSERT INTO replaced SELECT ?, s.id, s.student, status, r.problem, digest, "
            "assessment, capture, cells_html, edition FROM submissions s "
            "JOIN results r ON r.submission = s.id LEFT JOIN runs u ON u.submission = s.id AND ? "
            "WHERE s.id = ?",
            *(regrade, with_run, submission),
        )

    def of(self, regrade: int) -> dict[int, tuple[Result, Run | None]]:
        """By submission. Those that have since gone to another student are left out."""
        rows = self.database.execute(
            "SELECT submission, status, r.problem, digest, assessment, edition, capture, "
            "cells_html FROM replaced r JOIN submissions s ON s.id = submission "
            "AND s.student = r.student WHERE regrade = ?",
            regrade,
        )
        return {
            submission: (
                Result(status, problem, digest, Assessment.from_plain(json.loads(marks)), edition),
                Run(Capture.from_plain(from_packed_json(capture)), from_packed_json(html))
                if capture
                else None,
            )
            for submission, status, problem, digest, marks, edition, capture, html in rows
        }

    def forget(self, regrade: int) -> None:
        self.database.execute("DELETE FROM replaced WHERE regrade = ?", regrade)
