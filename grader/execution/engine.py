"""The engine that callers share between threads."""

import contextlib
import errno
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from generator.errors import UserError
from grader.execution.inherited import REMEDY, limits_met, low_limits
from grader.execution.installations import Installations, can_fork
from grader.execution.model import Engine, EngineError, EngineName, Execution, Isolation, Job
from grader.execution.preloading import preloadable, shadows_a_package
from grader.execution.temporary import LEAST_MB, require_temporary_folder, temporary_fault

_TRIES = 3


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
    require_temporary_folder()
    with contextlib.closing(Installations(name, preloadable(preload))) as installations:
        # Only now, so that it overlaps the warm parent's start.
        installations.confine(isolation, hidden)
        yield SharedEngine(name, installations, jobs or _cores())


def _cores() -> int:
    """How many cores we may use. A container's quota may be a small part of the machine's."""
    from loky import cpu_count

    return int(cpu_count())


class SharedEngine:
    def __init__(self, name: EngineName, installations: Installations, jobs: int) -> None:
        self.name = name
        self.jobs = jobs
        self.installations = installations
        self.shortfalls = installations.get(None).plan.shortfalls
        self._slots = threading.Semaphore(jobs)

    def run(self, job: Job) -> Execution:
        from grader.execution.jobs import run_job

        for file in job.files:
            windows_root = sys.platform == "win32" and PureWindowsPath(file).anchor
            if windows_root or file.startswith("/") or ".." in PurePosixPath(file).parts:
                raise EngineError(f"{file} does not lie inside the notebook's folder.")
        # Only a fresh interpreter lets a student's file stand in for a package of its name.
        name = "kernel" if shadows_a_package(job.files) else self.name
        given_mb = sum(map(len, job.files.values())) >> 20
        limits = replace(job.limits, disk_mb=job.limits.disk_mb + given_mb)
        home = self.installations.get(job.environment)
        new_child = partial(home.starter.child, home.plan, name, limits)

        def attempt() -> Execution:
            try:
                execution = run_job(job, new_child)
            except (EngineError, OSError) as error:
                cause = temporary_fault(LEAST_MB + given_mb) or str(error)
                raise EngineError(" ".join([cause, *map(str, low_limits(limits))])) from error
            # Without namespaces, all jobs write to the temporary folder. Unless it has room for
            # what they may write together, a write that failed is not this notebook's fault.
            if not home.plan.namespaces:
                needed = 2 * self.jobs * limits.disk_mb if _lacked_space(execution) else LEAST_MB
                if fault := temporary_fault(needed):
                    raise EngineError(fault)
            environment = job.environment.name if job.environment else ""
            return replace(execution, environment=environment, versions=home.versions)

        with self._slots:
            execution = _retried(attempt)
        if met := limits_met(limits, execution):
            causes = " ".join(map(str, met))
            raise EngineError(f"The notebook was stopped, perhaps unfairly: {causes} {REMEDY}")
        return execution


def _retried(attempt: Callable[[], Execution]) -> Execution:
    for _ in range(_TRIES - 1):
        with contextlib.suppress(EngineError):
            return attempt()
    return attempt()


def _lacked_space(execution: Execution) -> bool:
    """Whether a cell met a full disk, even one that a library or a shell line only told of."""
    said = str([(run.failure, run.outputs) for run in execution.cells])
    signs = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "disk is full")
    stopped = any(run.failure and run.failure.stop == "disk" for run in execution.cells)
    return stopped or any(sign in said for sign in signs)
