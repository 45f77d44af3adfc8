"""Today's result for each stored submission. Nothing here writes to the gradebook."""

import importlib
from collections.abc import Container, Iterator, Sequence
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
    afresh = set(to_run) if rerun else set()

    def remarked(share: Sequence[Submission]) -> Iterator[Outcome]:
        return filter(None, (remark(assignment, each) for each in share))

    for outcome in on_all_cores(
        remarked, () if rerun else submissions, assignment.course.gradebook
    ):
        if _is_worth_a_run(assignment, outcome, built):
            afresh.add(outcome.submission.id)
        else:
            del to_run[outcome.submission.id]
            yield outcome
    if to_run:
        yield from run_where_needed(assignment, list(to_run.values()), using, afresh)


def missing_packages(result: Result) -> set[str]:
    return {flag.detail for flag in result.assessment.flags if flag.kind == "missing_package"}


def _is_worth_a_run(assignment: Assignment, outcome: Outcome, built: Sequence[Environment]) -> bool:
    """A package has come, or the work has newly lost points and was not tried in an environment."""
    if nearest(outcome.result.assessment, built):
        stored = assignment.course.gradebook.results.get(outcome.submission.id)
        if not (stored and stored.assessment.their_versions is not None):
            return True
    return any(map(is_installed, missing_packages(outcome.result)))


def run_where_needed(
    assignment: Assignment,
    submissions: Sequence[Submission],
    using: Engine | EngineChoice,
    afresh: Container[int] = (),
) -> Iterator[Outcome]:
    """Those whose id is in ``afresh`` are run again; the others as far as marking asks."""
    with (
        using.open([assignment.course.root], batch_imports(assignment, submissions))
        if isinstance(using, EngineChoice)
        else nullcontext(using)
    ) as engine:
        warm_up()
        for rerun in (True, False):
            chosen = [each for each in submissions if (each.id in afresh) == rerun]
            yield from run_in_environments(assignment, chosen, engine, rerun)
