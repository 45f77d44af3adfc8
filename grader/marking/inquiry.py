"""Marking with the further runs that it asks for: the search for slips, and then the twin."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import replace
from typing import Literal, TypeVar

from grader.execution.model import Engine, EngineError, Execution, Job
from grader.limits import optional
from grader.marking.assessment import assessment_of
from grader.marking.capture import Capture
from grader.marking.evidence import Evidence, Request, Search
from grader.marking.judging import judge_task
from grader.marking.model import Assessment
from grader.marking.own_readings import on_own_readings
from grader.marking.paper import Paper
from grader.marking.slips.program import Statement, statements_of
from grader.marking.slips.search import search
from grader.marking.slips.workings import Workings
from grader.marking.twin import origins, twin_job

T = TypeVar("T")
Replies = Mapping[str, Execution | EngineError]
"""By the label of each `Request`."""
Plan = Literal["all", "marks", "blind"]
"""``marks`` leaves out the search. ``blind`` also runs the twin whether or not it is needed, so
that the time taken tells nothing."""


class Inquiry:
    """Says what is to be run next. It runs nothing, so it can be held under limits.

    A new one for the same paper asks for the same jobs, and so can take over from one that is lost.
    Raises `AuthorError` if a solution fails on the student's true data.
    """

    def __init__(
        self, paper: Paper, job: Job, capture: Capture, language: str, plan: Plan = "all"
    ) -> None:
        paper = on_own_readings(paper, capture, language)
        self._paper, self._job, self._language = paper, job, language
        self.capture = capture
        """With the evidence so far."""
        self._judged = [judge_task(paper, task, capture, language) for task in paper.tasks]
        self._steps = self._all_steps(plan)
        self._waiting = next(self._steps, None)

    def outcome(self, replies: Replies) -> Request | Assessment:
        """The first job that has no reply yet, or the marks. A twin's `EngineError` is raised."""
        while self._waiting and (reply := replies.get(self._waiting.label)):
            try:
                if isinstance(reply, EngineError):
                    self._waiting = self._steps.throw(reply)
                else:
                    self._waiting = self._steps.send(reply)
            except StopIteration:
                self._waiting = None
        paper, capture = self._paper, self.capture
        return self._waiting or assessment_of(paper, capture, self._judged, self._language)

    def _all_steps(self, plan: Plan) -> Generator[Request, Execution, None]:
        paper, evidence = self._paper, self.capture.evidence
        unsearched = [each for each in self._judged if plan == "all" and each.awaits_search]
        notebook = _statements(paper, self.capture) if unsearched else []
        for judged in unsearched:
            exercise = judged.task.exercise.id
            workings = Workings(paper, judged, notebook, self.capture.printed)
            try:
                found = Search(judged.sought, tuple((yield from search(workings, self._job))))
            except Exception as error:  # the marks stand without a line, and staff are told
                found = Search(judged.sought, fault=f"{type(error).__name__}: {error}"[:300])
            evidence = replace(evidence, searches={**evidence.searches, exercise: found})
            self._judge_again(evidence, exercise)
        tasks = (each.task for each in self._judged if each.awaits_twin or plan == "blind")
        if doubted := {each.exercise.id: each for each in tasks}:
            run = yield Request(f"twin of {list(doubted)}", twin_job(paper, self._job, doubted))
            shown = {
                name: origins(paper, self.capture, each, run) for name, each in doubted.items()
            }
            self._judge_again(replace(evidence, origins={**evidence.origins, **shown}), *doubted)

    def _judge_again(self, evidence: Evidence, *exercises: str) -> None:
        self.capture = replace(self.capture, evidence=evidence)
        self._judged = [
            judge_task(self._paper, each.task, self.capture, self._language)
            if each.task.exercise.id in exercises
            else each
            for each in self._judged
        ]


def answering(engine: Engine, outcome: Callable[[Replies], Request | T]) -> T:
    """Run what ``outcome`` asks for, until it gives something else."""
    replies: dict[str, Execution | EngineError] = {}
    while isinstance(found := outcome(replies), Request):
        replies[found.label] = reply_to(found.job, engine)
    return found


def reply_to(job: Job, engine: Engine) -> Execution | EngineError:
    try:
        return engine.run(job)
    except EngineError as error:
        return error


@optional("search", instead=lambda *_: [])
def _statements(paper: Paper, capture: Capture) -> list[Statement]:
    return statements_of(paper.code, capture.failures)
