"""From stored submissions to results. Nothing here writes to the gradebook."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

from generator.errors import UserError
from generator.language import translatable
from generator.stamp import read_stamp
from grader.course import Assignment
from grader.course.generation import frozen_tasks
from grader.course.gradebook.results import Result, Run
from grader.course.gradebook.submissions import Submission
from grader.execution.model import Engine, Execution, Job
from grader.feedback.notebook import render_cells
from grader.formats.notebooks import read_notebook
from grader.formats.notebooks.model import UnreadableError
from grader.marking.assessment import assess
from grader.marking.capture import Capture
from grader.marking.model import Flag
from grader.marking.paper import Paper
from grader.policy.receiving import LEFT_OUT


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
    flags: tuple[Flag, ...] = ()


def prepare(
    assignment: Assignment, student: str, notebook: str, files: Mapping[str, bytes]
) -> Prepared:
    """A notebook with the tasks of the student with this key. Raises `UnreadableError`."""
    course, read = assignment.course, read_notebook(files[notebook])
    handouts = course.gradebook.handouts.of(assignment.name, student)
    paper = Paper(read, frozen_tasks(assignment, next(iter(handouts), None)))
    earlier = handouts[1:]
    flags: tuple[Flag, ...] = ()
    if _is_for_another_assignment(assignment.name, paper):
        raise UnreadableError(translatable("This is the notebook of another assignment."))
    if earlier and _holds_other_data(paper):
        # Work done on data that we once gave this student is marked on those data.
        for handout in earlier:
            variants = course.gradebook.handouts.variants(assignment.name, handout)
            tasks = [
                replace(t, variant=variants.get(t.exercise.id, t.variant)) for t in paper.tasks
            ]
            if not _holds_other_data(old := Paper(read, tasks)):
                paper = old
                flags = (Flag("superseded_data", "done on data that were later replaced"),)
                break
    beside = {name: content for name, content in files.items() if name != notebook}
    language = course.language(course.students_by_key.get(student))
    return Prepared(paper, paper.job(beside, assignment.limits), language, flags)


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
            yield _finish(assignment, *running.pop(future), future)

    pool = ThreadPoolExecutor(engine.jobs, "fitgrade-run")
    try:
        for submission in submissions:
            started = _start(assignment, submission, rerun)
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


def _start(
    assignment: Assignment, submission: Submission, rerun: bool = False
) -> Outcome | Prepared:
    gradebook = assignment.course.gradebook
    if submission.student is None or submission.notebook is None:
        return Outcome(submission, Result("unreadable", submission.problem or ""))
    files = gradebook.submissions.files(submission)
    capture = None if rerun else gradebook.results.capture(submission.id)
    try:
        prepared = prepare(assignment, submission.student, submission.notebook, files)
    except UnreadableError as error:
        return Outcome(submission, Result("unreadable", str(error)))
    except Exception as error:
        return Outcome(submission, _failed(error))
    if (submission.problem or "").startswith(LEFT_OUT):
        left_out = Flag("files_left_out", submission.problem or "")
        prepared = replace(prepared, flags=(*prepared.flags, left_out))
    if capture and capture.covers(prepared.job):
        return Outcome(submission, _marked(assignment, prepared, capture))
    return prepared


def _finish(
    assignment: Assignment, submission: Submission, prepared: Prepared, future: Future[Execution]
) -> Outcome:
    try:
        execution = future.result()
        capture = Capture.of(prepared.job, execution)
        run = Run(capture, render_cells(prepared.paper.notebook, execution.cells))
    except Exception as error:
        return Outcome(submission, _failed(error))
    return Outcome(submission, _marked(assignment, prepared, capture), run)


def _marked(assignment: Assignment, prepared: Prepared, capture: Capture) -> Result:
    try:
        assessment = assess(prepared.paper, capture, prepared.language)
    except Exception as error:
        return _failed(error)
    assessment = replace(assessment, flags=(*prepared.flags, *assessment.flags))
    return Result("graded", digest=assignment.digest(prepared.language), assessment=assessment)


def _failed(error: Exception) -> Result:
    """Whatever goes wrong with one submission, the batch goes on and the student is not charged."""
    is_worded = isinstance(error, UserError)
    return Result("failed", str(error) if is_worded else f"{type(error).__name__}: {error}")


def _holds_other_data(paper: Paper) -> bool:
    return any(map(paper.carried.differs_from, paper.tasks))


def _is_for_another_assignment(name: str, paper: Paper) -> bool:
    stamped = {stamp.assignment for stamp in map(read_stamp, paper.code.values()) if stamp}
    if not stamped or name in stamped:
        return False
    return _holds_other_data(paper) or not any(paper.sections.owners.values())
