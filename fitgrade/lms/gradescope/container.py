"""The container's folders, and what its time and memory leave for a notebook."""

from dataclasses import dataclass, replace
from pathlib import Path

from grader.course import Assignment
from grader.execution.model import Limits

_OWN_MB = 400
"""For the grader, the libraries that notebooks share, scratch files and Gradescope's harness."""
_SCRATCH_MB = 64
_OWN_SECONDS = 120


@dataclass(frozen=True)
class Container:
    minutes: int = 10
    memory_mb: int = 768

    @property
    def seconds(self) -> int:
        """When we stop by ourselves."""
        return 60 * self.minutes - 30

    def narrow(self, limits: Limits) -> Limits:
        # A notebook that runs out of time gets half as much again, to have its functions called.
        seconds = (self.seconds - _OWN_SECONDS) / 1.5
        return replace(
            limits,
            notebook_seconds=min(limits.notebook_seconds, seconds),
            memory_mb=min(limits.memory_mb, self.memory_mb - _OWN_MB),
            disk_mb=min(limits.disk_mb, _SCRATCH_MB),
        )


@dataclass(frozen=True, eq=False)
class ContainedAssignment(Assignment):
    container: Container

    @property
    def limits(self) -> Limits:
        return self.container.narrow(super().limits)


@dataclass(frozen=True)
class Folders:
    root: Path

    @property
    def source(self) -> Path:
        return self.root / "source"

    @property
    def submission(self) -> Path:
        return self.root / "submission"

    @property
    def metadata(self) -> Path:
        return self.root / "submission_metadata.json"

    @property
    def results(self) -> Path:
        return self.root / "results" / "results.json"

    @property
    def private(self) -> list[Path]:
        """What a notebook must not read."""
        return [self.source, self.submission, self.metadata, self.results.parent]
