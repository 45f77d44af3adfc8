"""Choosing where a batch of notebooks runs, and what is imported for it beforehand."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from generator.bank import SHIPPED
from generator.errors import UserError
from generator.handout import own_part
from grader.cluster import Cluster, Order, open_cluster
from grader.course import Assignment
from grader.course.gradebook.submissions import Submission
from grader.execution import imported_modules, open_engine
from grader.execution.model import FOR_CHECKS, Engine, EngineName, Isolation
from grader.formats.notebooks import Notebook
from grader.limits import OverLimitError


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


def batch_imports(assignment: Assignment, submissions: Sequence[Submission]) -> set[str]:
    """What an even sample of the notebooks imports: what few import is not worth preloading."""
    found: set[str] = set()
    for submission in submissions[:: len(submissions) // 60 + 1]:
        with suppress(OverLimitError):
            found |= assignment.course.gradebook.submissions.glance(submission, _imports)
    editions = assignment.editions
    for version in (each.marking for each in (editions.terms() if submissions else ())):
        if any(each.is_check for each in version.answers.values()):
            solution = editions.files.content(version.files[version.solution])
            found |= imported_modules([solution.decode(errors="replace")])
            found |= {FOR_CHECKS} if found else set()
    return found


def _imports(notebook: Notebook) -> set[str]:
    # The self-check names Astropy, but imports it only to convert a unit.
    return imported_modules(own_part(cell.source) for cell in notebook.cells if cell.kind == "code")
