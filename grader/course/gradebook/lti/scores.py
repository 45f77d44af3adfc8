"""The scores for an LMS, and how far each has got. A newer one takes the place of an older."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from grader.course.gradebook.database import Database, from_text, to_text

ScoreState = Literal["waiting", "refused", "sent", "withheld"]

_CELLS = (
    "SELECT k.id AS column_id, a.id AS account, k.url, k.assignment, a.subject, a.student, "
    "a.label, c.platform, state, score, s.problem, tries, stamp, held "
    "FROM lti_columns k JOIN lti_contexts c ON c.id = k.context "
    "JOIN lti_accounts a ON a.context = k.context "
    "LEFT JOIN lti_scores s ON s.column_id = k.id AND s.account = a.id"
)
_UNSENT = "state IN ('waiting', 'refused')"
_AT = "column_id = ? AND account = ?"


@dataclass(frozen=True)
class ScoreCell:
    """One account in one column. From ``state`` on, all is ``None`` until a score is queued."""

    column_id: int
    account: int
    url: str
    assignment: str
    subject: str
    student: str | None
    label: str
    platform: int
    state: ScoreState | None
    score: str | None
    """As JSON."""
    problem: str | None
    tries: int | None
    stamp: datetime | None
    """The timestamp of the last post."""
    held: float | None
    """The last score that the LMS acknowledged."""

    @property
    def place(self) -> tuple[int, int]:
        return self.column_id, self.account


@dataclass(frozen=True)
class ScorePost:
    """One try at sending. Its outcome changes the cell's state only if nothing newer is there."""

    cell: ScoreCell
    score: str
    stamp: datetime


@dataclass(frozen=True)
class LmsScores:
    database: Database

    def cells(self) -> list[ScoreCell]:
        return self._cells("ORDER BY k.id, a.id")

    def count(self) -> int:
        return int(self.database.one("SELECT count(*) FROM lti_scores")[0])

    def gradebook_version(self) -> int:
        """A number that changes whenever another connection writes to the gradebook."""
        return int(self.database.one("PRAGMA data_version")[0])

    def next_due(self, moment: datetime) -> ScoreCell | None:
        """The oldest of those that have failed least often."""
        due = f"WHERE {_UNSENT} AND (next_try IS NULL OR next_try <= ?)"
        found = self._cells(f"{due} ORDER BY tries, queued_at LIMIT 1", to_text(moment))
        return next(iter(found), None)

    def is_current(self, cell: ScoreCell) -> bool:
        return self._cells("WHERE k.id = ? AND a.id = ?", *cell.place) == [cell]

    def queue(self, cell: ScoreCell, score: str | None, why_none: str, moment: datetime) -> None:
        self.database.execute(
            "INSERT INTO lti_scores (column_id, account, state, score, problem, queued_at) "
            "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (column_id, account) DO UPDATE SET "
            "state = excluded.state, score = excluded.score, problem = excluded.problem, "
            "queued_at = excluded.queued_at, tries = 0, next_try = NULL",
            *(*cell.place, "waiting" if score else "withheld", score, why_none, to_text(moment)),
        )

    def begin(self, post: ScorePost) -> None:
        sql = f"UPDATE lti_scores SET stamp = ?, state = 'waiting' WHERE {_AT}"
        self.database.execute(sql, to_text(post.stamp), *post.cell.place)

    def acknowledge(self, post: ScorePost, points: float) -> None:
        sql = f"UPDATE lti_scores SET held = ? WHERE {_AT} AND stamp = ?"
        self.database.execute(sql, points, *post.cell.place, to_text(post.stamp))
        self._settle(post, "state = 'sent', problem = '', tries = 0, next_try = NULL")

    def put_off(self, post: ScorePost, state: ScoreState, problem: str, until: datetime) -> None:
        changes = "state = ?, problem = ?, tries = tries + 1, next_try = ?"
        self._settle(post, changes, state, problem, to_text(until))

    def put_off_all(self, platform: int, problem: str, until: datetime) -> None:
        self.database.execute(
            "UPDATE lti_scores SET next_try = ?, problem = iif(state = 'waiting', ?, problem) "
            f"WHERE {_UNSENT} AND coalesce(next_try, '') < ? AND column_id IN (SELECT k.id "
            "FROM lti_columns k JOIN lti_contexts c ON c.id = k.context WHERE platform = ?)",
            *(to_text(until), problem, to_text(until), platform),
        )

    def hurry(self, *, again: bool = False) -> None:
        """Make the lists of columns and every unsent score due now; with ``again``, all scores."""
        with self.database.transaction():
            if again:
                self.database.execute(
                    "UPDATE lti_scores SET state = 'waiting' WHERE state = 'sent'"
                )
            self.database.execute("UPDATE lti_scores SET next_try = NULL")
            self.database.execute("UPDATE lti_contexts SET listed_at = NULL")

    def _settle(self, post: ScorePost, changes: str, *values: object) -> None:
        sql = f"UPDATE lti_scores SET {changes} WHERE {_AT} AND stamp = ? AND score = ?"
        self.database.execute(sql, *values, *post.cell.place, to_text(post.stamp), post.score)

    def _cells(self, clauses: str, *parameters: object) -> list[ScoreCell]:
        rows = self.database.execute(f"{_CELLS} {clauses}", *parameters)
        return [replace(ScoreCell(**row), stamp=from_text(row["stamp"])) for row in rows]
