"""The twin run for work whose marks needed none, to show the answers that were typed in."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from generator.plain import numbers_in
from grader.copying.model import TYPED
from grader.course import Assignment
from grader.course.gradebook.submissions import Submission
from grader.course.helpers import limited_on
from grader.execution.model import EngineError, Execution, Job
from grader.marking.assessment import typed_flag
from grader.marking.evidence import value_key
from grader.marking.inquiry import reply_to
from grader.marking.model import Flag
from grader.marking.twin import origins, twin_job
from grader.marking.typed import stands_in, typed_numbers
from grader.pipeline import EngineChoice, Progress, batch_imports
from grader.pipeline.running import as_it_ran, prepare_stored
from grader.policy import grades

_BATCH = 32


@dataclass(frozen=True)
class Rerun:
    run: int
    """How many notebooks needed a second run."""
    flagged: int
    failures: Mapping[str, str]
    """Why a notebook could not be run again, by its source."""


def rerun(assignment: Assignment, using: EngineChoice, progress: Progress | None = None) -> Rerun:
    """Replace the `typed_answers` flags that this gave before. No run or mark is stored."""
    counted = (grade.counted for grade in grades(assignment))
    attempts = (each for each in counted if each and each.graded and not each.assessment.has(TYPED))
    submissions = list({each.submission.id: each.submission for each in attempts}.values())
    flags: dict[int, list[Flag]] = {}
    failures: dict[str, str] = {}
    count, imports = 0, batch_imports(assignment, submissions)
    with (
        using.open([assignment.course.root], imports) as engine,
        ThreadPoolExecutor(engine.jobs) as pool,
    ):
        for start in range(0, len(submissions), _BATCH):
            jobs: list[tuple[Submission, Job]] = []
            for each in submissions[start : start + _BATCH]:
                with _noting(failures, each):
                    job = limited_on(assignment, "marking", _job_if_in_doubt, each)
                    jobs += [(each, job)] if job else []
            replies = pool.map(partial(reply_to, engine=engine), [job for _, job in jobs])
            for (each, _), reply in zip(jobs, replies, strict=True):
                with _noting(failures, each):
                    if isinstance(reply, EngineError):
                        raise reply
                    if keys := limited_on(assignment, "marking", _typed, each, reply):
                        flags[each.id] = [typed_flag(keys)]
            count += len(jobs)
            if progress:
                progress(min(start + _BATCH, len(submissions)), len(submissions))
    assignment.course.gradebook.results.replace_evidence(assignment.name, TYPED, flags)
    return Rerun(count, len(flags), failures)


@contextmanager
def _noting(failures: dict[str, str], submission: Submission) -> Iterator[None]:
    """One notebook's failure does not stop the others."""
    try:
        yield
    except Exception as error:
        failures[submission.source] = str(error)


def _job_if_in_doubt(assignment: Assignment, submission: Submission) -> Job | None:
    prepared = prepare_stored(assignment, submission)
    capture = assignment.course.gradebook.results.capture(submission.id)
    paper, typed = prepared.paper, typed_numbers(prepared.paper)
    values = (each for cell in capture.values.values() for each in cell.values()) if capture else ()
    if not (capture and any(set(numbers_in(v)) - {0, 1} and stands_in(v, typed) for v in values)):
        return None
    return as_it_ran(assignment.course, twin_job(paper, prepared.job, paper.truths), capture)


def _typed(assignment: Assignment, submission: Submission, run: Execution) -> list[str]:
    """The keys of the answers that are."""
    paper, results = (
        prepare_stored(assignment, submission).paper,
        assignment.course.gradebook.results,
    )
    capture, result = results.capture(submission.id), results.get(submission.id)
    assert capture and result
    found = {task.exercise.id: origins(paper, capture, task, run) for task in paper.tasks}
    return [
        mark.key
        for mark in result.assessment.marks
        if found.get(mark.exercise, {}).get(value_key(mark.name, mark.cell or 0)) == "typed"
    ]
