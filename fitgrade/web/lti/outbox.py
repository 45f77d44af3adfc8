"""The scores that the LMS has yet to take. They are in the gradebook, so a kill loses none.

The outbox is filled by comparing each grade with what was last queued. So it does not matter who
changed a grade, or whether the site was running.
"""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from fitgrade.lms.http import ServiceError, UnavailableError
from fitgrade.web.lti.platforms import Platform, platform_numbered
from fitgrade.web.lti.scores import MEDIA_TYPE, Due, score_due, score_post, scores_url
from fitgrade.web.lti.services import Services
from fitgrade.web.lti.vocabulary import SCORE_SCOPE
from grader.course import Assignment
from grader.course.gradebook.database import Database, from_text, now, to_text

FIRST_WAIT_SECONDS = 15
LONGEST_WAIT_SECONDS = 3600

CELLS = (
    "SELECT k.id AS column_id, a.id AS account, k.url, k.assignment, a.subject, a.student, "
    "a.label, c.platform, state, score, s.problem, tries, stamp, held "
    "FROM lti_columns k JOIN lti_contexts c ON c.id = k.context "
    "JOIN lti_accounts a ON a.context = k.context "
    "LEFT JOIN lti_scores s ON s.column_id = k.id AND s.account = a.id"
)
"""Each account in each column of its LMS course."""
_UNSENT = "state IN ('waiting', 'refused')"
_CELL = "column_id = ? AND account = ?"


@dataclass(frozen=True)
class _Setback:
    problem: str
    is_refusal: bool = False
    """Waiting will not cure it. It is still tried hourly, as someone may mend the LMS's side."""
    is_general: bool = False
    """The platform's other scores would fare no better."""
    seconds: int = 0


@dataclass(frozen=True)
class Outbox:
    database: Database
    services: Services
    assignment: Callable[[str], Assignment | None]

    def fill(self) -> None:
        cells = self.database.execute(f"{CELLS} ORDER BY k.id, a.id").fetchall()
        assignments = {name: self.assignment(name) for name in {c["assignment"] for c in cells}}
        dues = [(c, score_due(assignments[c["assignment"]], c["student"])) for c in cells]
        if changed := [(cell, due) for cell, due in dues if _differs(cell, due)]:
            with self.database.transaction():
                for cell, due in changed:
                    self._queue(cell, due)

    def send_next(self) -> bool:
        """Oldest first, but one that has failed never holds up the rest. False if none is due."""
        cell = self.database.one(
            f"{CELLS} WHERE {_UNSENT} AND (next_try IS NULL OR next_try <= ?) "
            "ORDER BY tries, queued_at LIMIT 1",
            to_text(now()),
        )
        if cell is None:
            return False
        if platform := platform_numbered(self.database, cell["platform"]):
            self._send(platform, cell)
        return True

    def _send(self, platform: Platform, cell: sqlite3.Row) -> None:
        assignment, place = self.assignment(cell["assignment"]), _place(cell)
        # The grade is read again with its timestamp, so of two senders the later has the newer.
        with self.database.transaction():
            fresh = self.database.one(f"{CELLS} WHERE k.id = ? AND a.id = ?", *place)
            if fresh is None or tuple(fresh) != tuple(cell):
                return
            due = score_due(assignment, cell["student"])
            if _differs(cell, due):
                self._queue(cell, due)
            if due.score is None:
                return
            stamp = _after(from_text(cell["stamp"]))
            sql = f"UPDATE lti_scores SET stamp = ?, state = 'waiting' WHERE {_CELL}"
            self.database.execute(sql, to_text(stamp), *place)
        setback = self._post(platform, cell["url"], score_post(due.score, cell["subject"], stamp))
        with self.database.transaction():
            ours = (*place, to_text(stamp), due.score)
            if setback:
                self._put_off(cell, ours, setback)
            else:
                self._acknowledge(ours, json.loads(due.score)["scoreGiven"])

    def _post(self, platform: Platform, url: str, body: bytes) -> _Setback | None:
        headers = {"Content-Type": MEDIA_TYPE}
        try:
            answer = self.services.request(platform, SCORE_SCOPE, scores_url(url), headers, body)
        except UnavailableError as error:
            return _Setback(str(error), is_general=True)
        except ServiceError as error:
            return _Setback(str(error), is_refusal=True)
        if answer.is_ok:
            return None
        status, said = answer.status, answer.complaint.lower()
        is_busy = status in (429, 502, 503, 504) or (status == 403 and "rate limit" in said)
        is_stale = status == 409 or (status == 400 and "timestamp" in said)
        will_pass = is_busy or is_stale or status == 408 or status >= 500
        problem = f"The LMS answered {answer.complaint}"
        return _Setback(problem, not will_pass, is_busy, answer.retry_after)

    def _queue(self, cell: sqlite3.Row, due: Due) -> None:
        self.database.execute(
            "INSERT INTO lti_scores (column_id, account, state, score, problem, queued_at) "
            "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (column_id, account) DO UPDATE SET "
            "state = excluded.state, score = excluded.score, problem = excluded.problem, "
            "queued_at = excluded.queued_at, tries = 0, next_try = NULL",
            *(*_place(cell), "waiting" if due.score else "withheld", due.score, due.why_none),
            to_text(now()),
        )

    def _acknowledge(self, ours: tuple[object, ...], points: float) -> None:
        sql = f"UPDATE lti_scores SET held = ? WHERE {_CELL} AND stamp = ?"
        self.database.execute(sql, points, *ours[:-1])
        self.database.execute(
            "UPDATE lti_scores SET state = 'sent', problem = '', tries = 0, next_try = NULL "
            f"WHERE {_CELL} AND stamp = ? AND score = ?",
            *ours,
        )

    def _put_off(self, cell: sqlite3.Row, ours: tuple[object, ...], setback: _Setback) -> None:
        seconds = max(setback.seconds, FIRST_WAIT_SECONDS * 2 ** min(cell["tries"], 10))
        if setback.is_refusal or seconds > LONGEST_WAIT_SECONDS:
            seconds = LONGEST_WAIT_SECONDS
        self.database.execute(
            "UPDATE lti_scores SET state = ?, problem = ?, tries = tries + 1, next_try = ? "
            f"WHERE {_CELL} AND stamp = ? AND score = ?",
            *("refused" if setback.is_refusal else "waiting", setback.problem, _in(seconds), *ours),
        )
        if setback.is_general:
            until = _in(min(max(setback.seconds, FIRST_WAIT_SECONDS), LONGEST_WAIT_SECONDS))
            self.database.execute(
                "UPDATE lti_scores SET next_try = ?, problem = iif(state = 'waiting', ?, problem) "
                f"WHERE {_UNSENT} AND coalesce(next_try, '') < ? AND column_id IN (SELECT k.id "
                "FROM lti_columns k JOIN lti_contexts c ON c.id = k.context WHERE platform = ?)",
                *(until, setback.problem, until, cell["platform"]),
            )


def hurry(database: Database, *, again: bool = False) -> None:
    """Make every unsent score due now; with ``again``, those that were sent too."""
    with database.transaction():
        if again:
            database.execute("UPDATE lti_scores SET state = 'waiting' WHERE state = 'sent'")
        database.execute("UPDATE lti_scores SET next_try = NULL")
        database.execute("UPDATE lti_contexts SET listed_at = NULL")


def _differs(cell: sqlite3.Row, due: Due) -> bool:
    is_newly_explained = cell["state"] == "withheld" and cell["problem"] != due.why_none
    return bool(cell["score"] != due.score or is_newly_explained)


def _after(last: datetime | None) -> datetime:
    """A whole second on at least, since Moodle compares whole seconds. Clocks can go back."""
    return max(now(), last + timedelta(seconds=1)) if last else now()


def _in(seconds: float) -> str | None:
    return to_text(now() + timedelta(seconds=seconds))


def _place(cell: sqlite3.Row) -> tuple[int, int]:
    return cell["column_id"], cell["account"]
