"""From stored submissions to results. Nothing here writes to the gradebook.

Notebooks are read, marked and rendered in a helper process, under limits.
"""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from typing import NoReturn

from generator.errors import AuthorError, UserError
from grader.course import Assignment
from grader.course.gradebook.results import IN_CAPTURE, OVER_A_LIMIT, Result, Run
from grader.course.gradebook.submissions import Submission
from grader.course.helpers import limited_on
from grader.course.papers import pair
from grader.execution.model import CellRun, Engine, Execution, Job
from grader.feedback.notebook import render_cells
from grader.formats.notebooks import causes, read_notebook
from grader.formats.notebooks.model import UnreadableError
from grader.limits import OverLimitError, Overruns, optional, skipped
from grader.marking.assessment import assess
from grader.marking.capture import Capture
from grader.marking.faults import CaptureError
from grader.marking.model import Flag
from grader.marking.paper import Paper

_BY_A_SOLUTION = "solution"
"""The digest of a result that failed through a fault of its solution."""
_GONE_WITHOUT = {
    "cutting": "cells that hold several exercises were not cut apart",
    "diagnosis": "the notebook was not searched for why answers are missing",
    "follow-through": "the solution was not worked through on the student's own values",
}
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
class _Started:
    """What the grader's own process knows of a submission that is to be run."""

    job: Job
    overruns: Overruns = field(default_factory=Overruns)
    ticket: str = field(default_factory=secrets.token_hex)


_kept: dict[str, Prepared] = {}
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
    pairing.paper.sections, pairing.paper.carried  # noqa: B018 - read now, under these limits
    job = pairing.paper.job(beside, assignment.limits)
    digest = assignment.editions.digest(pairing.edition, language)
    return Prepared(pairing.paper, job, language, pairing.edition, digest, pairing.flags)


def remark(assignment: Assignment, submission: Submission) -> Outcome | None:
    """The result under today's solutions, from stored values; ``None`` if it must be run."""
    started = _start(assignment, submission)
    return started if isinstance(started, Outcome) else None


def run_and_mark(
    assignment: Assignment, submissions: Iterable[Submission], engine: Engine, rerun: bool = False
) -> Iterator[Outcome]:
    """Each submission's outcome, as it is ready. Unless ``rerun``, stored values may do."""
    running: dict[Future[Execution], tuple[Assignment, Submission, _Started]] = {}

    def finished() -> Iterator[Outcome]:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield _finish(*running.pop(future), future)

    pool = ThreadPoolExecutor(engine.jobs, "fitgrade-run")
    try:
        for submission in submissions:
            under = _mended(assignment, submission)
            started = _start(under, submission, rerun)
            if isinstance(started, Outcome):
                yield started
                continue
            running[pool.submit(engine.run, started.job)] = under, submission, started
            # Enough wait that no worker idles, and few enough that memory stays flat.
            if len(running) > 2 * engine.jobs:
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


def _start(
    assignment: Assignment, submission: Submission, rerun: bool = False
) -> Outcome | _Started:
    if submission.student is None or submission.notebook is None:
        return Outcome(submission, Result("unreadable", submission.problem or ""))
    overruns = Overruns()
    try:
        found = limited_on(
            assignment, "marking", _marked_or_started, submission, rerun, overruns=overruns
        )
    except UnreadableError as error:
        return Outcome(submission, Result("unreadable", str(error)))
    except Exception as error:
        return Outcome(submission, _failed(error))
    if isinstance(found, Result):
        return Outcome(submission, found)
    return replace(found, overruns=overruns)


def _finish(
    assignment: Assignment, submission: Submission, started: _Started, future: Future[Execution]
) -> Outcome:
    try:
        execution = future.result()
        capture = Capture.of(started.job, execution)
        arguments = submission, started.ticket, capture, execution.cells
        result, cells_html = limited_on(
            assignment, "marking", _marked_and_rendered, *arguments, overruns=started.overruns
        )
    except UnreadableError as error:
        return Outcome(submission, Result("unreadable", str(error)))
    except Exception as error:
        return Outcome(submission, _failed(error))
    return Outcome(submission, result, Run(capture, cells_html))


def _marked_or_started(
    assignment: Assignment, submission: Submission, rerun: bool
) -> Result | _Started:
    """In a helper: the result from stored values if they will do, or else what is to be run."""
    prepared = _prepared(assignment, submission)
    capture = None if rerun else assignment.course.gradebook.results.capture(submission.id)
    if capture and capture.covers(prepared.job):
        return _marked(prepared, capture)
    started = _Started(prepared.job)
    if len(_kept) >= _MOST_KEPT:
        del _kept[next(iter(_kept))]
    sizes = (*prepared.job.files.values(), *(c.source for c in prepared.paper.notebook.cells))
    if sum(map(len, sizes)) <= _LARGEST_KEPT:
        _kept[started.ticket] = prepared
    return started


def _marked_and_rendered(
    assignment: Assignment,
    submission: Submission,
    ticket: str,
    capture: Capture,
    runs: Sequence[CellRun],
) -> tuple[Result, list[str]]:
    """In a helper, once the notebook has run."""
    if (prepared := _kept.pop(ticket, None)) is None:
        prepared = _prepared(assignment, submission)
        if not capture.covers(prepared.job):
            raise UserError("What is asked changed while the notebook ran. Grade it again.")
    return _marked(prepared, capture), render_cells(prepared.paper.notebook, runs)


def _prepared(assignment: Assignment, submission: Submission) -> Prepared:
    files = assignment.course.gradebook.submissions.files(submission)
    student, notebook = submission.student or "", submission.notebook or ""
    prepared = prepare(assignment, student, notebook, files, submission)
    if submission.left_out:
        detail = f"Links, or files with unsafe names, were left out: {submission.left_out}"
        prepared = replace(prepared, flags=(*prepared.flags, Flag("files_left_out", detail)))
    return prepared


def _marked(prepared: Prepared, capture: Capture) -> Result:
    try:
        assessment = assess(prepared.paper, capture, prepared.language)
    except MemoryError:
        raise
    except Exception as error:
        return _failed(error)
    lacking = (Flag("over_a_limit", text) for k, text in _GONE_WITHOUT.items() if k in skipped())
    assessment = replace(assessment, flags=(*prepared.flags, *assessment.flags, *lacking))
    return Result("graded", "", prepared.digest, assessment, prepared.edition)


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
