"""The scores that the LMS has yet to take. They are in the gradebook, so a kill loses none.

The outbox is filled by comparing each grade with what was last queued. So it does not matter who
changed a grade, or whether the site was running.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from fitgrade.lms.http import ServiceError, UnavailableError
from fitgrade.web.lti.scores import MEDIA_TYPE, Due, score_due, score_post, scores_url
from fitgrade.web.lti.services import Services
from fitgrade.web.lti.vocabulary import SCORE_SCOPE
from grader.course import Assignment
from grader.course.gradebook.database import Database, now
from grader.course.gradebook.lti.platforms import Platform, Platforms
from grader.course.gradebook.lti.scores import LmsScores, ScoreCell, ScorePost

FIRST_WAIT_SECONDS = 15
LONGEST_WAIT_SECONDS = 3600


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

    @property
    def _store(self) -> LmsScores:
        return LmsScores(self.database)

    def fill(self) -> None:
        cells = self._store.cells()
        assignments = {name: self.assignment(name) for name in {c.assignment for c in cells}}
        dues = [(cell, score_due(assignments[cell.assignment], cell.student)) for cell in cells]
        if changed := [(cell, due) for cell, due in dues if _differs(cell, due)]:
            with self.database.transaction():
                for cell, due in changed:
                    self._store.queue(cell, due.score, due.why_none, now())

    def send_next(self) -> bool:
        """Oldest first, but one that has failed never holds up the rest. False if none is due."""
        cell = self._store.next_due(now())
        if cell is None:
            return False
        if platform := Platforms(self.database).get(cell.platform):
            self._send(platform, cell)
        return True

    def _send(self, platform: Platform, cell: ScoreCell) -> None:
        assignment = self.assignment(cell.assignment)
        # The grade is read again with its timestamp, so of two senders the later has the newer.
        with self.database.transaction():
            if not self._store.is_current(cell):
                return
            due = score_due(assignment, cell.student)
            if _differs(cell, due):
                self._store.queue(cell, due.score, due.why_none, now())
            if due.score is None:
                return
            post = ScorePost(cell, due.score, _after(cell.stamp))
            self._store.begin(post)
        setback = self._post(platform, cell.url, score_post(post.score, cell.subject, post.stamp))
        with self.database.transaction():
            if setback:
                self._put_off(post, setback)
            else:
                self._store.acknowledge(post, json.loads(post.score)["scoreGiven"])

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

    def _put_off(self, post: ScorePost, setback: _Setback) -> None:
        seconds = max(setback.seconds, FIRST_WAIT_SECONDS * 2 ** min(post.cell.tries or 0, 10))
        if setback.is_refusal:
            self._store.put_off(post, "refused", setback.problem, _in(LONGEST_WAIT_SECONDS))
        else:
            self._store.put_off(post, "waiting", setback.problem, _in(seconds))
        if setback.is_general:
            until = _in(max(setback.seconds, FIRST_WAIT_SECONDS))
            self._store.put_off_all(post.cell.platform, setback.problem, until)


def _differs(cell: ScoreCell, due: Due) -> bool:
    is_newly_explained = cell.state == "withheld" and cell.problem != due.why_none
    return cell.score != due.score or is_newly_explained


def _after(last: datetime | None) -> datetime:
    """A whole second on at least, since Moodle compares whole seconds. Clocks can go back."""
    return max(now(), last + timedelta(seconds=1)) if last else now()


def _in(seconds: float) -> datetime:
    return now() + timedelta(seconds=min(seconds, LONGEST_WAIT_SECONDS))
