"""Today's result for each stored submission. Nothing here writes to the gradebook."""

import importlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from grader.course import Assignment
from grader.course.cores import on_all_cores
from grader.course.environments import built_environments
from grader.course.gradebook.results import Result
from grader.course.gradebook.submissions import Submission
from grader.execution.environment import Environment, is_installed
from grader.execution.model import Engine
from grader.formats.html import warm_up
from grader.pipeline import EngineChoice, batch_imports
from grader.pipeline.environments import nearest, run_in_environments
from grader.pipeline.running import Outcome, remark


def fresh_outcomes(
    assignment: Assignment,
    submissions: Sequence[Submission],
    using: Engine | EngineChoice,
    rerun: bool = False,
) -> Iterator[Outcome]:
    """From captured values where they suffice. An engine is opened only if some do not."""
    importlib.invalidate_caches()
    built = built_environments(assignment.course)
    to_run = {each.id: each for each in submissions}

    def remarked(share: Sequence[Submission]) -> Iterator[Outcome]:
        return filter(None, (remark(assignment, each) for each in share))

    for outcome in on_all_cores(
        remarked, () if rerun else submissions, assignment.course.gradebook
    ):
        if not _is_worth_a_run(assignment, outcome, built):
            del to_run[outcome.submission.id]
            yield outcome
    if to_run:
        yield from run_afresh(assignment, list(to_run.values()), using)


def missing_packages(result: Result) -> set[str]:
    return {flag.detail for flag in result.assessment.flags if flag.kind == "missing_package"}


def _is_worth_a_run(assignment: Assignment, outcome: Outcome, built: Sequence[Environment]) -> bool:
    """A package has come, or the work has newly lost points and was not tried in an environment."""
    if nearest(outcome.result.assessment, built):
        stored = assignment.course.gradebook.results.get(outcome.submission.id)
        if not (stored and stored.assessment.their_versions is not None):
            return True
    return any(map(is_installed, missing_packages(outcome.result)))


def run_afresh(
    assignment: Assignment,
    submissions: Sequence[Submission],
    using: Engine | EngineChoice,
    rerun: bool = True,
) -> Iterator[Outcome]:
    """Unless ``rerun``, work is run only in the course's environments."""
    with (
        using.open([assignment.course.root], batch_imports(assignment, submissions))
        if isinstance(using, EngineChoice)
        else nullcontext(using)
    ) as engine:
        warm_up()
        yield from run_in_environments(assignment, submissions, engine, rerun)
