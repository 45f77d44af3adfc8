"""Taking an upload in, and grading it in the background. The gradebook is the queue."""

import logging
import threading
import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from fitgrade.web.site import Site
from fitgrade.web.standing import Standing, team_of
from generator.language import translatable
from grader.course import Assignment
from grader.course.gradebook.submissions import Submission, file_digests
from grader.feedback import write_feedback
from grader.intake import Arrival
from grader.pipeline.running import run_and_mark
from grader.policy import grade_of
from grader.policy.receiving import store
from grader.roster.model import Student

_log = logging.getLogger(__name__)

FREE_UPLOADS_AN_HOUR = 10
"""Unreadable files and our own failures, which use up no attempt."""
FIRST_RETRY_SECONDS = 30
MOST_WATCHERS = 4

TOO_MANY_FREE = translatable(
    "Too many of your files could not be marked within an hour. Try later, or ask the staff."
)


class ClosedError(Exception):
    """The upload is not taken. The message is a catalogue string."""


@dataclass(frozen=True)
class Receipt:
    number: int
    """The attempt's."""
    is_new: bool


def take_upload(
    assignment: Assignment, student: Student, arrival: Arrival, moment: datetime
) -> Receipt:
    """Once this returns, the upload is on disk. Raises `ClosedError`."""
    gradebook = assignment.course.gradebook
    # One transaction from the count to the store, so that two at once cannot share an attempt.
    with gradebook.transaction():
        standing = Standing.of(assignment, student, moment)
        last = standing.grade.attempts[-1] if standing.grade.attempts else None
        if last and not last.set_aside and _is_same_work(last.original, arrival):
            return Receipt(last.number, is_new=False)  # a double click, or a lost answer
        if reason := standing.why_closed:
            raise ClosedError(reason)
        free = [each for each in standing.uploads if each.status in ("unreadable", "failed")]
        recent = sum(moment - each.original.received_at < timedelta(hours=1) for each in free)
        if recent >= FREE_UPLOADS_AN_HOUR:
            raise ClosedError(TOO_MANY_FREE)
        stored = store(assignment, replace(arrival, submitted_at=moment), moment)
        gradebook.database.execute("INSERT INTO uploads VALUES (?)", stored.id)
        earlier = sum(each.original.sequence < stored.sequence for each in standing.grade.attempts)
    return Receipt(earlier + 1, is_new=True)


def _is_same_work(earlier: Submission, arrival: Arrival) -> bool:
    return bool(arrival.files) and earlier.files == file_digests(arrival.files)


@dataclass(frozen=True)
class _Setback:
    under: Assignment
    """Once its files are edited, it is tried again at once."""
    wait: float
    until: float


class UploadQueue:
    """Grades each upload that has no result, oldest first, and tries our failures again."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._changed = threading.Condition()
        self._in_hand: set[int] = set()
        self._setbacks: dict[int, _Setback] = {}
        self._watchers = threading.Semaphore(MOST_WATCHERS)

    def grade_next(self) -> bool:
        """Whether there was one to grade."""
        if (claimed := self._claim()) is None:
            return False
        assignment, submission = claimed
        is_settled = False
        try:
            is_settled = self._grade(assignment, submission)
        finally:
            self._release(assignment, submission.id, is_settled)
        self._site.grades_changed()
        refresh_feedback(assignment, submission.student or "")
        return True

    def await_result(self, submission: int, seconds: float) -> None:
        """Only a few wait at once, so that a rush leaves threads for the other pages."""
        results = self._site.course.gradebook.results
        if self._watchers.acquire(blocking=False):
            try:
                with self._changed:
                    self._changed.wait_for(lambda: results.get(submission), seconds)
            finally:
                self._watchers.release()

    def _claim(self) -> tuple[Assignment, Submission] | None:
        assignments = {each.name: each for each in self._site.assignments()}
        with self._changed:
            waiting = self._site.database.execute(
                "SELECT id, assignment FROM uploads u JOIN submissions ON id = u.submission "
                "LEFT JOIN results r ON r.submission = id "
                "WHERE status IS NULL OR status = 'failed' ORDER BY status IS NOT NULL, id"
            ).fetchall()
            for number, name in waiting:
                assignment = assignments.get(name)
                if assignment is None or number in self._in_hand:
                    continue
                setback = self._setbacks.get(number)
                if setback and setback.under is assignment and time.monotonic() < setback.until:
                    continue
                if submission := assignment.course.gradebook.submissions.get(number):
                    self._in_hand.add(number)
                    return assignment, submission
        return None

    def _grade(self, assignment: Assignment, submission: Submission) -> bool:
        gradebook = assignment.course.gradebook
        (outcome,) = run_and_mark(assignment, [submission], self._site.engine)
        has_failed = outcome.result.status == "failed"
        if self._site.workers.stopping.is_set():
            return False  # the engine may have been closed under it; the next start takes it up
        if has_failed:
            _log.error("Submission %s was not graded: %s", submission.id, outcome.result.problem)
        with gradebook.transaction():
            # A command may have graded it meanwhile, or given it to someone else.
            stored = gradebook.results.get(submission.id)
            is_open = stored is None or stored.status == "failed"
            if is_open and gradebook.submissions.get(submission.id) == submission:
                gradebook.results.store(submission.id, outcome.result, outcome.run)
        return not has_failed

    def _release(self, assignment: Assignment, number: int, is_settled: bool) -> None:
        with self._changed:
            self._in_hand.remove(number)
            earlier = self._setbacks.pop(number, None)
            if not is_settled:
                wait = 2 * earlier.wait if earlier else FIRST_RETRY_SECONDS
                self._setbacks[number] = _Setback(assignment, wait, time.monotonic() + wait)
            self._changed.notify_all()


def refresh_feedback(assignment: Assignment, key: str) -> None:
    """The files in ``feedback/`` of this student and their team."""
    team = set(team_of(assignment, key))
    students = (each for each in assignment.students if each.key in team)
    write_feedback(assignment, [grade_of(assignment, each) for each in students])
