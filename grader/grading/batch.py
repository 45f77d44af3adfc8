"""Grading a class: take in, run, mark, store, and write the feedback."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from generator.bank import SHIPPED
from generator.errors import UserError
from grader.cluster import Cluster, Order, open_cluster
from grader.copying import review
from grader.course import Assignment
from grader.execution import imported_modules, open_engine
from grader.execution.model import Engine, EngineName, Isolation
from grader.feedback import write_feedback
from grader.gradebook.submissions import Submission
from grader.grading.receiving import receive
from grader.grading.running import run_and_mark
from grader.intake import collect
from grader.pages import warm_up
from grader.roster.model import id_key

Progress = Callable[[int, int], None]
"""Told how many are done, and of how many."""


@dataclass(frozen=True)
class EngineChoice:
    engine: EngineName | None = None
    isolation: Isolation = "full"
    jobs: int | None = None
    cluster: Cluster | None = None
    """Where notebooks run, if not on this machine."""

    def __post_init__(self) -> None:
        if self.cluster and self.isolation != "full":
            raise UserError(
                "Notebooks are always confined on a cluster, or one could take its worker's key. "
                "Leave out --isolation or --cluster."
            )

    def open(
        self, hidden: Sequence[Path] = (), preload: Iterable[str] = ()
    ) -> AbstractContextManager[Engine]:
        if self.cluster:
            folders = tuple(str(path.resolve()) for path in hidden)
            order = Order(self.engine, folders, tuple(preload))
            return open_cluster(self.cluster, order, self.jobs)
        return open_engine(
            self.engine,
            isolation=self.isolation,
            jobs=self.jobs,
            hidden=[SHIPPED / "solutions", *hidden],
            preload=preload,
        )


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
    using: EngineChoice = EngineChoice(),
    progress: Progress | None = None,
) -> Batch:
    """Grade the folders, zips and notebooks in ``paths``, and whatever still waits.

    ``assigned`` gives the student's id for files whose names do not tell.
    """
    course, places = assignment.course, [Path(path) for path in paths]
    teams = assignment.settings.teams
    students = list(map(assignment.in_their_team, course.students))
    arrivals = collect(places, students, assignment.name, assigned, teams=teams)
    if not course.gradebook.handouts.any(assignment.name):
        raise UserError(
            f"{assignment.name} has not been handed out from {course.root}, so there are no data "
            f"to mark against. Run `fitgrade generate {assignment.name}`, or restore the gradebook."
        )
    received = receive(assignment, arrivals, by_hand=set(map(id_key, assigned.values())))
    waiting = course.gradebook.submissions.ungraded(assignment.name)
    if waiting:
        with using.open([course.root, *places], batch_imports(assignment, waiting)) as engine:
            grade_stored(assignment, waiting, engine, progress)
    write_feedback(assignment)
    review(assignment)
    return Batch(len(received), len(waiting))


def grade_stored(
    assignment: Assignment,
    submissions: Sequence[Submission],
    engine: Engine,
    progress: Progress | None = None,
) -> None:
    """Each result is stored as it comes, so an interrupted run loses nothing."""
    assignment.exercises  # noqa: B018 - a solution that cannot load is one message, not one each
    warm_up()
    for done, outcome in enumerate(run_and_mark(assignment, submissions, engine), start=1):
        results = assignment.course.gradebook.results
        results.store(outcome.submission.id, outcome.result, outcome.run)
        if progress:
            progress(done, len(submissions))


def batch_imports(assignment: Assignment, submissions: Sequence[Submission]) -> set[str]:
    """What an even sample of the notebooks imports: what few import is not worth preloading."""
    stored = assignment.course.gradebook.submissions
    sample = map(stored.notebook, submissions[:: len(submissions) // 60 + 1])
    cells = (cell for notebook in sample if notebook for cell in notebook.cells)
    return imported_modules({cell.source for cell in cells if cell.kind == "code"})
