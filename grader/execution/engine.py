"""The engine that callers share between threads."""

import contextlib
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from generator.errors import UserError
from grader.execution.children import Spawner, WarmParent
from grader.execution.model import Engine, EngineError, EngineName, Execution, Isolation, Job
from grader.execution.preloading import preloadable, shadows_a_package
from grader.execution.sandbox import SandboxPlan

_TRIES = 3


def can_fork() -> bool:
    return sys.platform == "linux"


@contextlib.contextmanager
def open_engine(
    engine: EngineName | None = None,
    *,
    isolation: Isolation = "full",
    jobs: int | None = None,
    hidden: Sequence[Path] = (),
    preload: Iterable[str] = (),
) -> Iterator[Engine]:
    """An engine, still warming up. Notebooks cannot read the ``hidden`` folders.

    ``preload`` names modules to import once for all notebooks: see ``imported_modules``.
    """
    name = engine or ("fork" if can_fork() else "kernel")
    if name == "fork" and not can_fork():
        raise UserError("The fork engine needs Linux. Pass --engine kernel, or leave it out.")
    modules = preloadable(preload)
    starter = WarmParent(name, modules) if can_fork() else Spawner(modules)
    with contextlib.closing(starter):
        # Imported and run only now, so that it overlaps the warm parent's start.
        from grader.execution.sandbox.planning import plan_confinement

        yield SharedEngine(name, starter, plan_confinement(isolation, hidden), jobs or _cores())


def _cores() -> int:
    """How many cores we may use. A container's quota may be a small part of the machine's."""
    from loky import cpu_count

    return int(cpu_count())


class SharedEngine:
    def __init__(
        self, name: EngineName, starter: WarmParent | Spawner, plan: SandboxPlan, jobs: int
    ) -> None:
        self.name = name
        self.jobs = jobs
        self.shortfalls = plan.shortfalls
        self.starter = starter
        self._plan = plan
        self._slots = threading.Semaphore(jobs)

    def run(self, job: Job) -> Execution:
        from grader.execution.session import run_job

        for file in job.files:
            windows_root = sys.platform == "win32" and PureWindowsPath(file).anchor
            if windows_root or file.startswith("/") or ".." in PurePosixPath(file).parts:
                raise EngineError(f"{file} does not lie inside the notebook's folder.")
        # Only a fresh interpreter lets a student's file stand in for a package of its name.
        name = "kernel" if shadows_a_package(job.files) else self.name
        given_mb = sum(map(len, job.files.values())) >> 20
        limits = replace(job.limits, disk_mb=job.limits.disk_mb + given_mb)
        new_child = partial(self.starter.child, self._plan, name, limits)
        with self._slots:
            for _ in range(_TRIES - 1):
                with contextlib.suppress(EngineError):
                    return run_job(job, new_child)
            return run_job(job, new_child)
