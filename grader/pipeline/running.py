"""From stored submissions to results. Nothing here writes to the gradebook."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

from generator.errors import AuthorError, UserError
from grader.course import Assignment
from grader.course.gradebook.results import Result, Run
from grader.course.gradebook.submissions import Submission
from grader.course.papers import pair
from grader.execution.model import Engine, Execution, Job
from grader.feedback.notebook import render_cells
from grader.formats.notebooks import read_notebook
from grader.formats.notebooks.model import UnreadableError
from grader.marking.assessment import assess
from grader.marking.capture import Capture
from grader.marking.model import Flag
from grader.marking.paper import Paper

_BY_A_SOLUTION = "solution"
"""The digest of a result that failed through a fault of its solution."""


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


def prepare(
    assignment: Assignment,
    student: str,
    notebook: str,
    files: Mapping[str, bytes],
    stored: Submission | None = None,
) -> Prepared:
    """A notebook with the tasks of the student with this key. Raises `UnreadableError`."""
    pairing = pair(assignment, student, read_notebook(files[notebook]), stored)
    beside = {name: content for name, content in files.items() if name != notebook}
    language = assignment.course.language(assignment.course.students_by_key.get(student))
    job, digest = (
        pairing.paper.job(beside, assignment.limits),
        assignment.editions.digest(pairing.edition, language),
    )
    return Prepared(pairing.paper, job, language, pairing.edition, digest, pairing.flags)


def remark(assignment: Assignment, submission: Submission) -> Outcome | None:
    """The result under today's solutions, from stored values; ``None`` if it must be run."""
    started = _start(assignment, submission)
    return started if isinstance(started, Outcome) else None


def run_and_mark(
    assignment: Assignment, submissions: Iterable[Submission], engine: Engine, rerun: bool = False
) -> Iterator[Outcome]:
    """Each submission's outcome, as it is ready. Unless ``rerun``, stored values may do."""
    running: dict[Future[Execution], tuple[Submission, Prepared]] = {}

    def finished() -> Iterator[Outcome]:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield _finish(*running.pop(future), future)

    pool = ThreadPoolExecutor(engine.jobs, "fitgrade-run")
    try:
        for submission in submissions:
            started = _start(_mended(assignment, submission), submission, rerun)
            if isinstance(started, Outcome):
                yield started
                continue
            running[pool.submit(engine.run, started.job)] = submission, started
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
) -> Outcome | Prepared:
    gradebook = assignment.course.gradebook
    if submission.student is None or submission.notebook is None:
        return Outcome(submission, Result("unreadable", submission.problem or ""))
    files = gradebook.submissions.files(submission)
    capture = None if rerun else gradebook.results.capture(submission.id)
    try:
        prepared = prepare(assignment, submission.student, submission.notebook, files, submission)
    except UnreadableError as error:
        return Outcome(submission, Result("unreadable", str(error)))
    except Exception as error:
        return Outcome(submission, _failed(error))
    if submission.left_out:
        detail = f"Links, or files with unsafe names, were left out: {submission.left_out}"
        prepared = replace(prepared, flags=(*prepared.flags, Flag("files_left_out", detail)))
    if capture and capture.covers(prepared.job):
        return Outcome(submission, _marked(prepared, capture))
    return prepared


def _finish(submission: Submission, prepared: Prepared, future: Future[Execution]) -> Outcome:
    try:
        execution = future.result()
        capture = Capture.of(prepared.job, execution)
        run = Run(capture, render_cells(prepared.paper.notebook, execution.cells))
    except Exception as error:
        return Outcome(submission, _failed(error))
    return Outcome(submission, _marked(prepared, capture), run)


def _marked(prepared: Prepared, capture: Capture) -> Result:
    try:
        assessment = assess(prepared.paper, capture, prepared.language)
    except Exception as error:
        return _failed(error)
    assessment = replace(assessment, flags=(*prepared.flags, *assessment.flags))
    return Result("graded", "", prepared.digest, assessment, prepared.edition)


def _failed(error: Exception) -> Result:
    """Whatever goes wrong with one submission, the batch goes on and the student is not charged."""
    if isinstance(error, UserError):
        return Result(
            "failed", str(error), _BY_A_SOLUTION if isinstance(error, AuthorError) else ""
        )
    return Result("failed", f"{type(error).__name__}: {error}")
