"""What is kept of an execution: enough to mark it again without running it again."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property

from generator.plain import DrawnAxes, Plain
from generator.snapshot import Snapshot, read_snapshot
from generator.versions import Versions
from grader.execution.model import TIMED_OUT, Call, Execution, Failure, Fault, Job, Limits, Repair
from grader.formats.notebooks.saved_run import printed_in, warnings_in
from grader.marking.evidence import Evidence

LIMIT_STOPS = frozenset({"timeout", "memory", "processes", "disk", "not_run"})


@dataclass(frozen=True)
class Capture:
    """Mappings by ``int`` are by cell position, in order."""

    values: Mapping[int, Mapping[str, Plain]]
    axes: Mapping[int, tuple[DrawnAxes, ...]]
    failures: Mapping[int, Failure]
    repairs: Mapping[int, tuple[Repair, ...]]
    returns: Mapping[str, Plain]
    """By `call_key`."""
    missing_packages: tuple[str, ...]
    names: tuple[str, ...]
    plots: bool
    files_digest: str
    limits: Limits
    environment: str = ""
    """The name of the one that it ran in, if not the grader's own."""
    versions: Versions = field(default_factory=dict)
    snapshot: Snapshot | None = None
    warnings: tuple[str, ...] = ()
    printed: Mapping[int, str] = field(default_factory=dict)
    """With ``warnings``, as a saved cell has them, with a space between numbers."""
    faults: tuple[Fault, ...] = ()
    evidence: Evidence = field(default_factory=Evidence)
    labels: bool = False

    @classmethod
    def of(cls, job: Job, execution: Execution) -> "Capture":
        cells = execution.cells
        return cls(
            values={cell.position: cell.values for cell in cells if cell.values},
            axes={cell.position: cell.axes for cell in cells if cell.axes},
            failures={cell.position: cell.failure for cell in cells if cell.failure},
            repairs={cell.position: cell.repairs for cell in cells if cell.repairs},
            returns=dict(zip(map(call_key, job.calls), execution.returns, strict=True)),
            missing_packages=execution.missing_packages,
            names=tuple(sorted(job.names)),
            plots=job.plots,
            files_digest=_files_digest(job),
            limits=job.limits,
            environment=execution.environment,
            versions=execution.versions,
            snapshot=read_snapshot(each for cell in reversed(cells) for each in cell.outputs),
            warnings=tuple(each for cell in cells for each in warnings_in(cell.outputs)),
            printed={
                c.position: " ".join(shown) for c in cells if (shown := printed_in(c.outputs))
            },
            faults=execution.faults,
            labels=job.labels,
        )

    @cached_property
    def setting(self) -> Mapping[str, list[int]]:
        """For each name, the cells that set it."""
        cells: dict[str, list[int]] = {}
        for position, values in self.values.items():
            for name in values:
                cells.setdefault(name, []).append(position)
        return cells

    def covers(self, job: Job) -> bool:
        """Whether running ``job`` could tell us nothing that this does not."""
        met_a_limit = any(failure.stop in LIMIT_STOPS for failure in self.failures.values())
        met_a_limit |= [TIMED_OUT] in map(list, filter(None, self.returns.values()))
        is_limited = met_a_limit and self.limits != job.limits
        lacks_environment = job.environment and not self.environment
        return self.is_of(job) and not (self.faults or is_limited or lacks_environment)

    def is_of(self, job: Job) -> bool:
        """Whether it was made of the same code and files, and holds all that ``job`` asks for."""
        return (
            job.names.issubset(self.names)
            and (self.plots or not job.plots)
            and (self.labels or not job.labels)
            and all(call_key(call) in self.returns for call in job.calls)
            and self.files_digest == _files_digest(job)
        )

    def as_plain(self) -> Plain:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {
            "axes": {at: [asdict(each) for each in axes] for at, axes in self.axes.items()},
            "failures": {at: vars(failure) for at, failure in self.failures.items()},
            "repairs": {at: [vars(each) for each in made] for at, made in self.repairs.items()},
            "limits": vars(self.limits),
            "snapshot": self.snapshot and vars(self.snapshot),
            "faults": [vars(fault) for fault in self.faults],
            "evidence": self.evidence.as_plain(),
        }

    @classmethod
    def from_plain(cls, plain: Plain) -> "Capture":
        return cls(
            values={int(at): values for at, values in plain["values"].items()},
            axes={int(at): tuple(map(DrawnAxes.from_plain, a)) for at, a in plain["axes"].items()},
            failures={int(at): Failure(**failure) for at, failure in plain["failures"].items()},
            repairs={
                int(at): tuple(Repair(**r) for r in rs) for at, rs in plain["repairs"].items()
            },
            returns=plain["returns"],
            missing_packages=tuple(plain["missing_packages"]),
            names=tuple(plain["names"]),
            plots=plain["plots"],
            files_digest=plain["files_digest"],
            limits=Limits(**plain["limits"]),
            environment=plain.get("environment", ""),
            versions=plain.get("versions", {}),
            snapshot=Snapshot(**plain["snapshot"]) if plain.get("snapshot") else None,
            warnings=tuple(plain.get("warnings", ())),
            printed={int(at): shown for at, shown in plain.get("printed", {}).items()},
            faults=tuple(Fault(**fault) for fault in plain.get("faults", ())),
            evidence=Evidence.from_plain(plain["evidence"]) if "evidence" in plain else Evidence(),
            labels=plain.get("labels", False),
        )


def call_key(call: Call) -> str:
    inputs = hashlib.sha256((json.dumps(call.arguments) + call.check).encode()).hexdigest()[:16]
    return f"{call.name}@{call.after}:{inputs}"


def _files_digest(job: Job) -> str:
    """Of the files and the code: where a merged cell is cut depends on today's answers."""
    digest = hashlib.sha256(json.dumps(list(job.cells.items())).encode())
    # One check that has a place can change what the next finds.
    if placed := [(call_key(call), call.variables, call.place) for call in job.calls if call.place]:
        digest.update(json.dumps([placed, sorted(job.left_out), list(job.before.items())]).encode())
    for name, content in sorted(job.files.items()):
        digest.update(json.dumps([name, len(content)]).encode() + content)
    return digest.hexdigest()
