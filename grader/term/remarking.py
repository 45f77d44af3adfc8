"""Today's result for each stored submission. Nothing here writes to the gradebook."""

import importlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from importlib.machinery import PathFinder

from grader.course import Assignment
from grader.course.cores import on_all_cores
from grader.course.gradebook.results import Result
from grader.course.gradebook.submissions import Submission
from grader.execution.model import Engine
from grader.formats.html import warm_up
from grader.pipeline import EngineChoice, batch_imports
from grader.pipeline.running import Outcome, remark, run_and_mark


def fresh_outcomes(
    assignment: Assignment,
    submissions: Sequence[Submission],
    using: Engine | EngineChoice,
    rerun: bool = False,
) -> Iterator[Outcome]:
    """From captured values where they suffice. An engine is opened only if some do not."""
    importlib.invalidate_caches()
    to_run = {each.id: each for each in submissions}

    def remarked(share: Sequence[Submission]) -> Iterator[Outcome]:
        return filter(None, (remark(assignment, each) for each in share))

    for outcome in on_all_cores(
        remarked, () if rerun else submissions, assignment.course.gradebook
    ):
        if not any(map(_is_installed, missing_packages(outcome.result))):
            del to_run[outcome.submission.id]
            yield outcome
    if to_run:
        yield from _run_afresh(assignment, list(to_run.values()), using)


def missing_packages(result: Result) -> set[str]:
    return {flag.detail for flag in result.assessment.flags if flag.kind == "missing_package"}


def _run_afresh(
    assignment: Assignment, submissions: Sequence[Submission], using: Engine | EngineChoice
) -> Iterator[Outcome]:
    with (
        using.open([assignment.course.root], batch_imports(assignment, submissions))
        if isinstance(using, EngineChoice)
        else nullcontext(using)
    ) as engine:
        warm_up()
        yield from run_and_mark(assignment, submissions, engine, rerun=True)


def _is_installed(package: str) -> bool:
    """The name is a student's, so it is looked for and never imported."""
    name = package.partition(".")[0]
    return name.isidentifier() and PathFinder.find_spec(name) is not None
