"""Grading uploads in the background. The gradebook is the queue."""

import logging
import threading
import time
from dataclasses import dataclass, replace

from fitgrade.web.site import Site
from grader.course import Assignment
from grader.course.gradebook.results import Result
from grader.course.gradebook.submissions import Submission
from grader.execution.model import Engine, Execution, Job
from grader.feedback import refresh_pages
from grader.pipeline.environments import run_in_environments
from grader.pipeline.running import run_and_mark
from grader.policy.disclosure import released

_log = logging.getLogger(__name__)

FIRST_RETRY_SECONDS = 30
MOST_WATCHERS = 4


@dataclass(frozen=True)
class _Setback:
    under: Assignment
    """Once its files are edited, it is tried again at once."""
    wait: float
    until: float


@dataclass
class _Stoppable:
    """An engine whose jobs end once ``called_off`` is set."""

    engine: Engine
    called_off: threading.Event
    jobs: int = 1
    shortfalls: tuple[str, ...] = ()

    def run(self, job: Job) -> Execution:
        return self.engine.run(replace(job, called_off=self.called_off))


class UploadQueue:
    """Grades each upload that has no result, oldest first, and tries our failures again.

    Marks come first: the lines of slips are looked for when no upload waits, one at a time.
    """

    def __init__(self, site: Site) -> None:
        self._site = site
        self._changed = threading.Condition()
        self._in_hand: dict[int, threading.Event] = {}
        """The uploads that are being graded, each with what calls it off."""
        self._setbacks: dict[int, _Setback] = {}
        self._watchers = threading.Semaphore(MOST_WATCHERS)
        self._unsearched: dict[int, str] = {}
        """The uploads whose slips are still to be looked for, each with its assignment."""
        self._searchable: set[str] = set()
        self._searching: int | None = None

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
        refresh_pages(assignment, [submission.student or ""])
        return True

    def stop_those_set_aside(self) -> None:
        """End the job of each upload that the staff have set aside since it began."""
        with self._changed:
            in_hand = dict(self._in_hand)
        for number, called_off in in_hand.items():
            if self._site.course.gradebook.submissions.is_set_aside(number):
                called_off.set()

    def await_result(self, submission: int, seconds: float) -> None:
        """Only a few wait at once, so that a rush leaves threads for the other pages."""
        results = self._site.course.gradebook.results
        if self._watchers.acquire(blocking=False):
            try:
                with self._changed:
                    self._changed.wait_for(lambda: results.get(submission), seconds)
            finally:
                self._watchers.release()

    def is_busy_with(self, submission: int) -> bool:
        """Whether its result is about to change."""
        with self._changed:
            return submission in self._in_hand or submission in self._unsearched

    def _claim(self) -> tuple[Assignment, Submission] | None:
        assignments = {each.name: each for each in self._site.assignments()}
        submissions = self._site.course.gradebook.submissions
        with self._changed:
            # An exam waits for its release: how long a search takes tells that something is wrong.
            for name in assignments.keys() - self._searchable:
                if released(assignments[name]).feedback:
                    self._searchable.add(name)
                    self._unsearched |= dict.fromkeys(submissions.unsearched_uploads(name), name)
            searches = () if self._searching in self._in_hand else self._unsearched.items()
            for number, name in (*submissions.ungraded_uploads(), *searches):
                assignment = assignments.get(name)
                if assignment is None or number in self._in_hand:
                    continue
                setback = self._setbacks.get(number)
                if setback and setback.under is assignment and time.monotonic() < setback.until:
                    continue
                if self._unsearched.pop(number, None):
                    self._searching = number
                if submission := assignment.course.gradebook.submissions.get(number):
                    self._in_hand[number] = threading.Event()
                    return assignment, submission
        return None

    def _grade(self, assignment: Assignment, submission: Submission) -> bool:
        gradebook = assignment.course.gradebook
        called_off = self._in_hand[submission.id]
        engine = _Stoppable(self._site.engine, called_off)
        if (before := gradebook.results.get(submission.id)) and before.status == "graded":
            self._search(assignment, submission, before, engine)
            return True
        (outcome,) = run_in_environments(assignment, [submission], engine, searches=False)
        if called_off.is_set():
            return True  # with no result, it is graded afresh if the staff undo that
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
        with self._changed:
            if outcome.result.assessment.awaits_search and assignment.name in self._searchable:
                self._unsearched[submission.id] = assignment.name
        return not has_failed

    def _search(
        self, assignment: Assignment, submission: Submission, before: Result, engine: _Stoppable
    ) -> None:
        """Add the lines of its slips to a result. This never takes a point away."""
        if not before.assessment.awaits_search:
            return
        (outcome,) = run_and_mark(assignment, [submission], engine)
        gradebook, new = assignment.course.gradebook, outcome.result
        is_cut_off = engine.called_off.is_set() or self._site.workers.stopping.is_set()
        is_fit = new.digest == before.digest and new.assessment.score >= before.assessment.score
        with gradebook.transaction():
            now = gradebook.results.get(submission.id), gradebook.submissions.get(submission.id)
            if is_fit and not is_cut_off and now == (before, submission):
                gradebook.results.store(submission.id, new, outcome.run)

    def _release(self, assignment: Assignment, number: int, is_settled: bool) -> None:
        with self._changed:
            del self._in_hand[number]
            earlier = self._setbacks.pop(number, None)
            if not is_settled:
                wait = 2 * earlier.wait if earlier else FIRST_RETRY_SECONDS
                self._setbacks[number] = _Setback(assignment, wait, time.monotonic() + wait)
            self._changed.notify_all()
