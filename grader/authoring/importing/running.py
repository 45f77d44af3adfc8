"""Running an instructor's notebook, confined, in an environment that has its packages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.execution.environment import Environment
from grader.execution.model import CellRun, Engine, Execution, Failure, Job, Limits


@dataclass
class Runner:
    """An engine for one assignment. Once an environment has helped, it stays with that one."""

    engine: Engine
    environments: Sequence[Environment]
    limits: Limits = field(default_factory=Limits)
    environment: Environment | None = None
    missing: set[str] = field(default_factory=set)
    """The modules that its runs could not import."""

    def run(self, job: Job) -> Execution:
        execution = self.engine.run(replace(job, environment=self.environment))
        absent = execution.missing_packages
        best = max(self.environments, key=lambda e: sum(map(e.has, absent)), default=None)
        if best and not self.environment and any(map(best.has, absent)):
            self.environment = best
            return self.run(job)
        self.missing.update(absent)
        return execution

    def probe(self, cells: Sequence[str], files: Mapping[str, bytes]) -> Sequence[CellRun]:
        return self.run(Job(dict(enumerate(cells)), files, limits=self.limits)).cells


def shown_by(run: CellRun) -> str:
    """The text of the value of the cell's last line."""
    results = (each for each in run.outputs if each["output_type"] == "execute_result")
    return str(next(results, {}).get("data", {}).get("text/plain", ""))


def cause_of(failure: Failure) -> str:
    if failure.stop == "timeout":
        return "it ran out of time; raise `cell_timeout` in the assignment's settings"
    if failure.stop == "memory":
        return "it ran out of memory; raise `memory_mb` in the assignment's settings"
    cause = ": ".join(filter(None, [failure.name or failure.stop, failure.message]))
    return " ".join(cause.split())[:200]
