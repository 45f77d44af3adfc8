"""A submission's path: find it, store it, run and mark it, and write the pages.

Whether it then counts, and who may see what of it, is for `grader.policy` to say.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.copying import review
from grader.course import Assignment
from grader.course.generation import require_handed_out
from grader.course.gradebook.submissions import Submission
from grader.execution.model import Engine
from grader.feedback import refresh_pages
from grader.formats.html import warm_up
from grader.intake import collect
from grader.pipeline.engines import EngineChoice, batch_imports
from grader.pipeline.environments import run_in_environments
from grader.policy.receiving import receive
from grader.roster.model import id_key

__all__ = ["EngineChoice", "Progress", "batch_imports", "grade", "grade_stored", "take_in"]

Progress = Callable[[int, int], None]
"""Told how many are done, and of how many."""


@dataclass(frozen=True)
class Batch:
    received: int
    """Submissions that were new."""
    processed: int
    """Those that were run or marked: the new ones, and any left from an interrupted run."""


def grade(
    assignment: Assignment,
    paths: Sequence[str | Path] = (),
    *,
    assigned: Mapping[str, str] = {},
    using: EngineChoice = EngineChoice(),  # noqa: B008 - it is frozen
    progress: Progress | None = None,
) -> Batch:
    """Grade the folders, zips and notebooks in ``paths``, and whatever still waits.

    ``assigned`` gives the student's id for files whose names do not tell.
    """
    batch = take_in(assignment, [Path(path) for path in paths], assigned, using, progress)
    refresh_pages(assignment)
    review(assignment)
    return batch


def take_in(
    assignment: Assignment,
    paths: Sequence[Path],
    assigned: Mapping[str, str],
    using: EngineChoice,
    progress: Progress | None = None,
) -> Batch:
    """As `grade`, but it changes only the gradebook."""
    course, teams = assignment.course, assignment.settings.teams
    students = list(map(assignment.in_their_team, course.students))
    arrivals = collect(
        paths, students, assignment.name, assigned, teams=teams, parts=assignment.editions.parts()
    )
    require_handed_out(assignment)
    received = receive(assignment, arrivals, by_hand=set(map(id_key, assigned.values())))
    if waiting := course.gradebook.submissions.ungraded(assignment.name):
        with using.open([course.root, *paths], batch_imports(assignment, waiting)) as engine:
            grade_stored(assignment, waiting, engine, progress)
    return Batch(len(received), len(waiting))


def grade_stored(
    assignment: Assignment,
    submissions: Sequence[Submission],
    engine: Engine,
    progress: Progress | None = None,
    *,
    searches: bool = True,
) -> None:
    """Each result is stored as it comes, so an interrupted run loses nothing."""
    warm_up()
    outcomes = run_in_environments(assignment, submissions, engine, searches=searches)
    for done, outcome in enumerate(outcomes, start=1):
        results = assignment.course.gradebook.results
        results.store(outcome.submission.id, outcome.result, outcome.run)
        if progress:
            progress(done, len(submissions))
