"""From stored submissions to results. Nothing here writes to the gradebook.

Notebooks are read, marked and rendered in a helper process, under limits.
"""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from typing import NoReturn

from generator.errors import AuthorError, UserError
from grader.course import Assignment, Course
from grader.course.environments import built_environment
from grader.course.gradebook.results import IN_CAPTURE, OVER_A_LIMIT, Result, Run
from grader.course.gradebook.submissions import Submission
from grader.course.helpers import limited_on
from grader.course.papers import pair
from grader.execution.environment import Environment
from grader.execution.model import CellRun, Engine, EngineError, Execution, Job
from grader.feedback.notebook import render_cells
from grader.formats.notebooks import causes, read_notebook
from grader.formats.notebooks.model import UnreadableError
from grader.limits import OverLimitError, Overruns, optional, skipped
from grader.marking.capture import Capture
from grader.marking.evidence import Request
from grader.marking.faults import CaptureError
from grader.marking.holds import held_for_environment
from grader.marking.inquiry import Inquiry, Plan, Replies, reply_to
from grader.marking.model import Flag
from grader.marking.paper import Paper

_BY_A_SOLUTION = "solution"
"""The digest of a result that failed through a fault of its solution."""
_GONE_WITHOUT = {
    "cutting": "cells that hold several exercises were not cut apart",
    "diagnosis": "the notebook was not searched for why answers are missing",
    "follow-through": "the solution was not worked through on the student's own values",
}
_FIRST_RUN = "the notebook"
_MOST_KEPT, _LARGEST_KEPT = 32, 1_000_000


@dataclass(frozen=True)
class Outcome:
    submission: Submission
    result: Result
    run: Run | None = None
    """``None`` if nothing was run."""


@dataclass(frozen=True)
class Prepared:
    paper: Paper
    job: Job
    language: str
    edition: int
    digest: str
    flags: tuple[Flag, ...] = ()


@dataclass(frozen=True)
class _Underway:
    """What the grader's own process knows of a submission that is being marked."""

    submission: Submission
    rerun: bool = False
    searches: bool = True
    capture: Capture | None = None
    """Of its first run, unless that is stored or is yet to be made."""
    cells: Sequence[CellRun] = ()
    replies: Replies = field(default_factory=dict)
    ticket: str = field(default_factory=secrets.token_hex)

    def after(self, request: Request, reply: Execution | EngineError) -> "_Underway":
        if request.label != _FIRST_RUN:
            return replace(self, replies={**self.replies, request.label: reply})
        if isinstance(reply, EngineError):
            raise reply
        return replace(self, capture=Capture.of(request.job, reply), cells=reply.cells)


_kept: dict[str, tuple[Prepared, Inquiry | None]] = {}
"""In a helper, by ticket. Another helper, which lacks it, prepares the submission again."""


def _too_costly(*_: object) -> NoReturn:
    raise UnreadableError(causes.TOO_COSTLY)


@optional("reading", instead=_too_costly)
def prepare(
    assignment: Assignment,
    student: str,
    notebook: str,
    files: Mapping[str, bytes],
    stored: Submission | None = None,
) -> Prepared:
    """A notebook with the tasks of the student with this key. Call it under limits.

    Raises `UnreadableError`.
    """
    pairing = pair(assignment, student, read_notebook(files[notebook]), stored)
    beside = {name: content for name, content in files.items() if name != notebook}
    language = assignment.course.language(assignment.course.students_by_key.get(student))
    paper = pairing.paper.with_files(beside)
    paper.sections, paper.carried  # noqa: B018 - read now, under these limits
    environment = built_environment(assignment.course, assignment.settings.environment)
    job = replace(paper.job(beside, assignment.limits), environment=environment)
    digest = assignment.editions.digest(pairing.edition, language)
    return Prepared(paper, job, language, pairing.edition, digest, pairing.flags)


def remark(assignment: Assignment, submission: Submission) -> Outcome | None:
    """The result under today's solutions, from stored values; ``None`` if it needs a run."""
    found = _step(assignment, _Underway(submission), Overruns())
    return found if isinstance(found, Outcome) else None


def run_and_mark(
    assignment: Assignment,
    submissions: Iterable[Submission],
    engine: Engine,
    rerun: bool = False,
    *,
    environment: Environment | None = None,
    searches: bool = True,
) -> Iterator[Outcome]:
    """Each submission's outcome, as it is ready. Unless ``rerun``, stored values may do.

    Without ``searches``, looking for the lines of slips is left for a later call, and what is run
    for an exam does not depend on its marks.
    """
    running: dict[Future[_Underway], tuple[Assignment, Submission, Overruns]] = {}

    def run(work: _Underway, request: Request) -> _Underway:
        job = replace(request.job, environment=environment) if environment else request.job
        return work.after(request, reply_to(job, engine))

    def advance(under: Assignment, work: _Underway, overruns: Overruns) -> Iterator[Outcome]:
        found = _step(under, work, overruns)
        if isinstance(found, Outcome):
            yield found
        else:
            running[pool.submit(run, work, found)] = under, work.submission, overruns

    def finished() -> Iterator[Outcome]:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            under, submission, overruns = running.pop(future)
            if isinstance(error := future.exception(), Exception):
                yield Outcome(submission, _failed(error))
            else:
                yield from advance(under, future.result(), overruns)

    pool = ThreadPoolExecutor(engine.jobs, "fitgrade-run")
    try:
        for submission in submissions:
            work = _Underway(submission, rerun, searches)
            yield from advance(_mended(assignment, submission), work, Overruns())
            # Enough wait that no worker idles, and few enough that memory stays flat.
            while len(running) > 2 * engine.jobs:
                yield from finished()
        while running:
            yield from finished()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _mended(assignment: Assignment, submission: Submission) -> Assignment:
    """Where a frozen solution has failed on this work, the course's own, which may be mended."""
    result = assignment.course.gradebook.results.get(submission.id)
    has_failed = result and result.status == "failed" and result.digest == _BY_A_SOLUTION
    return (
        assignment.with_draft
        if has_failed and not assignment.editions.draft_problem
        else assignment
    )


def _step(assignment: Assignment, work: _Underway, overruns: Overruns) -> Outcome | Request:
    """The outcome, or what is to be run before there is one."""
    submission = work.submission
    if submission.student is None or submission.notebook is None:
        return Outcome(submission, Result("unreadable", submission.problem or ""))
    try:
        return limited_on(assignment, "marking", _step_in_helper, work, overruns=overruns)
    except UnreadableError as error:
        return Outcome(submission, Result("unreadable", str(error)))
    except Exception as error:
        return Outcome(submission, _failed(error))


def _step_in_helper(assignment: Assignment, work: _Underway) -> Outcome | Request:
    submission, results = work.submission, assignment.course.gradebook.results
    kept = _kept.pop(work.ticket, None)
    prepared, inquiry = kept or (prepare_stored(assignment, submission), None)
    capture = work.capture or (None if work.rerun else results.capture(submission.id))
    if work.capture and not work.capture.is_of(prepared.job):
        raise UserError("What is asked changed while the notebook ran. Grade it again.")
    if capture is None or not (work.capture or capture.covers(prepared.job)):
        _keep(work.ticket, prepared, None)
        return Request(_FIRST_RUN, prepared.job)
    try:
        paper, language = prepared.paper, prepared.language
        plan: Plan = "all" if work.searches else "blind" if assignment.settings.exam else "marks"
        inquiry = inquiry or Inquiry(paper, prepared.job, capture, language, plan)
        found = inquiry.outcome(work.replies)
    except MemoryError:
        raise
    except Exception as error:
        return Outcome(submission, _failed(error), _run(assignment, work, prepared, capture))
    if isinstance(found, Request):
        _keep(work.ticket, prepared, inquiry)
        return replace(found, job=as_it_ran(assignment.course, found.job, capture))
    lacking = (Flag("over_a_limit", text) for k, text in _GONE_WITHOUT.items() if k in skipped())
    assessment = replace(found, flags=(*prepared.flags, *found.flags, *lacking))
    if assignment.settings.environment and not capture.environment:
        assessment = held_for_environment(assessment, assignment.settings.environment)
    result = Result("graded", "", prepared.digest, assessment, prepared.edition)
    return Outcome(submission, result, _run(assignment, work, prepared, inquiry.capture))


def as_it_ran(course: Course, job: Job, capture: Capture) -> Job:
    """A further job for a notebook, in the environment of its first run."""
    return replace(job, environment=built_environment(course, capture.environment))


def _run(
    assignment: Assignment, work: _Underway, prepared: Prepared, capture: Capture
) -> Run | None:
    """What is to be stored of the runs, if any were made."""
    if work.capture:
        return Run(capture, render_cells(prepared.paper.notebook, work.cells))
    results = assignment.course.gradebook.results
    return Run(capture, results.cells_html(work.submission.id)) if work.replies else None


def _keep(ticket: str, prepared: Prepared, inquiry: Inquiry | None) -> None:
    if len(_kept) >= _MOST_KEPT:
        del _kept[next(iter(_kept))]
    sizes = (*prepared.job.files.values(), *(c.source for c in prepared.paper.notebook.cells))
    if sum(map(len, sizes)) <= _LARGEST_KEPT:
        _kept[ticket] = prepared, inquiry


def prepare_stored(assignment: Assignment, submission: Submission) -> Prepared:
    files = assignment.course.gradebook.submissions.files(submission)
    student, notebook = submission.student or "", submission.notebook or ""
    prepared = prepare(assignment, student, notebook, files, submission)
    if submission.left_out:
        detail = f"Links, or files with unsafe names, were left out: {submission.left_out}"
        prepared = replace(prepared, flags=(*prepared.flags, Flag("files_left_out", detail)))
    return prepared


def _failed(error: Exception) -> Result:
    """Whatever goes wrong with one submission, the batch goes on and the student is not charged."""
    if isinstance(error, OverLimitError):
        advice = "If the solution is slow, raise `cell_timeout`; or else set this attempt aside."
        return Result("failed", f"Marking it {error}. {advice}", OVER_A_LIMIT)
    if isinstance(error, CaptureError):
        return Result("failed", str(error), IN_CAPTURE)
    if isinstance(error, UserError):
        return Result(
            "failed", str(error), _BY_A_SOLUTION if isinstance(error, AuthorError) else ""
        )
    return Result("failed", f"{type(error).__name__}: {error}")
