"""What goes into an engine and what comes out of it."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from threading import Event
from typing import Any, Literal, Protocol

from generator.plain import DrawnAxes, Plain
from generator.versions import Versions
from grader.execution.environment import Environment

EngineName = Literal["fork", "kernel"]
Isolation = Literal["full", "container", "none"]
"""``full`` needs all five guarantees; ``container`` those on reading, writing and processes."""

Stop = Literal[
    "error", "timeout", "input", "exit", "crash", "memory", "processes", "disk", "not_run"
]
"""Why a cell did not finish. ``not_run``: the notebook's time was used up before its turn."""


@dataclass(frozen=True)
class Limits:
    cell_seconds: float = 30
    notebook_seconds: float = 300
    memory_mb: int = 1024
    processes: int = 64
    disk_mb: int = 256
    output_mb: float = 8


Place = Literal["", "copy", "cell", "undone"]
"""Whether a check is top-level code, and then what it runs on: a copy of the variables, the
variables themselves, or those until it ends."""


@dataclass(frozen=True)
class Call:
    """Calls of the student's function ``name``, made once cell ``after`` is over, however it ended.

    Each item of ``arguments`` is one call's arguments; a list among them is passed as an array,
    and a table as a DataFrame. The calls leave no trace in the notebook's state or output.
    """

    name: str
    after: int
    arguments: tuple[tuple[Plain, ...], ...]
    check: str = ""
    """Code that defines the function, which is then ours. After ``arguments``, it is passed the
    notebook's ``variables``. It is sent only once every cell has run."""
    variables: tuple[str, ...] = ()
    place: Place = ""
    """With one, the check is run right after its cell, in a replay of which nothing is shown.
    ``variables`` then names its ``arguments``, and after those what the notebook must have set."""


@dataclass(frozen=True)
class Job:
    """One notebook to run. It holds nothing that its student may not see, ``calls`` aside."""

    cells: Mapping[int, str]
    """The source of each code cell, by its position in the notebook."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Placed in the working folder, by relative POSIX path."""
    names: frozenset[str] = frozenset()
    """The variables to capture. A statement ``name = ...`` for one of them is passed over."""
    calls: tuple[Call, ...] = ()
    plots: bool = False
    """Whether to capture what the figures show."""
    limits: Limits = Limits()
    environment: Environment | None = None
    """Where it runs, if not in the grader's own."""
    cell_files: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """By position, the files that a cell means if it takes one without naming it."""
    called_off: Event | None = None
    """Once it is set, the job ends with an `EngineError`. A cluster ignores it."""
    seed: int | None = None
    labels: bool = False
    """Whether to capture the index of a Series or a DataFrame."""
    guarded: tuple[str, ...] = ()
    """The modules that checks use. What the notebook changes in them is put back for a check."""
    left_out: frozenset[int] = frozenset()
    """The cells that checks replace in the replay."""
    before: Mapping[int, str] = field(default_factory=dict)
    """By position, code to run before a cell in the replay."""

    @property
    def random_seed(self) -> int:
        """For random numbers that the notebook does not seed. By default, from code and files."""
        if self.seed is not None:
            return self.seed
        files = {name: base64.b64encode(self.files[name]).decode() for name in sorted(self.files)}
        content = json.dumps([[self.cells[at] for at in sorted(self.cells)], files]).encode()
        return int.from_bytes(hashlib.sha256(content).digest()[:8])


@dataclass(frozen=True)
class Failure:
    stop: Stop
    name: str = ""
    """The exception's class, or the signal."""
    message: str = ""
    line: int | None = None
    """In the cell, from 1."""


@dataclass(frozen=True)
class Repair:
    """Something forgiven. ``detail`` is the path, the line or the module concerned.

    Three kinds are statements that failed and were passed over: an ``import``, one that
    ``needs_import`` because it uses a name left unset by that, and a line of ``set_up``.
    """

    kind: Literal[
        "path",
        "install",
        "colab",
        "import",
        "needs_import",
        "set_up",
        "backend",
        "style",
        "output",
        "absent",  # not forgiven: a path that the notebook looked for in vain
    ]
    detail: str = ""


@dataclass(frozen=True)
class Fault:
    """An error in our own code, while it read a value or a plot, or ran a cell."""

    task: Literal["value", "plot", "run"]
    cause: str
    name: str = ""
    """Of the value."""


@dataclass(frozen=True)
class CellRun:
    position: int
    outputs: tuple[dict[str, Any], ...] = ()
    """Valid nbformat 4 outputs, with text as one string."""
    values: Mapping[str, Plain] = field(default_factory=dict)
    """Each captured name that this cell bound, even to the same value as before, or changed."""
    axes: tuple[DrawnAxes, ...] = ()
    failure: Failure | None = None
    repairs: tuple[Repair, ...] = ()


FOR_CHECKS = "numpy.testing"
"""A check of arrays imports it. An engine that preloads it also makes ready to guard checks."""
TIMED_OUT = {"raised": "CellTimeout"}


@dataclass(frozen=True)
class Execution:
    cells: tuple[CellRun, ...]
    """One for each of the job's cells, in order."""
    returns: tuple[tuple[Plain, ...] | None, ...] = ()
    """For each of the job's calls, what came back, or ``None`` if the name was not a function.

    A call that raised or ran out of time gives ``{"raised": "the exception's class"}``.
    """
    missing_packages: tuple[str, ...] = ()
    environment: str = ""
    """The name of the job's."""
    versions: Versions = field(default_factory=dict)
    """Those that it ran with."""
    faults: tuple[Fault, ...] = ()


class EngineError(Exception):
    """The notebook could not be run through a fault of ours, never of the student."""


class Engine(Protocol):
    jobs: int
    shortfalls: tuple[str, ...]
    """Which of the sandbox's guarantees do not hold, as sentences for staff."""

    def run(self, job: Job) -> Execution:
        """Run one notebook. Any number of threads may call this; ``jobs`` run at once."""
