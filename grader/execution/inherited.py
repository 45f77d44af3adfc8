"""Limits that the grader was started with, which no notebook can be given more than."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from grader.execution.inside.watchdog import IMPORT_SECONDS
from grader.execution.model import Execution, Limits
from grader.execution.sandbox.model import MEGABYTE
from grader.execution.sandbox.usage import budget_for

REMEDY = (
    "Raise it in the shell, service or batch job that starts fitgrade, or lower the assignment's "
    "own limit."
)
# A notebook's memory comes on top of Python's and the libraries'. Threads reserve far more
# address space than they use.
_OWN_DATA_MB, _OWN_ADDRESS_SPACE_MB = 512, 2048
_MOST_OWN_TASKS = 10_000
"""Counting them is slow, so a limit with this much to spare is taken to be enough."""

_NO_MEMORY = (
    "memory crash exit processes import",
    "MemoryError|failed to map segment|annot allocate",
)
_SIGNS = {
    "-v": _NO_MEMORY,
    "-d": _NO_MEMORY,
    "-t": ("crash", "SIGKILL|SIGXCPU|Killed|time limit exceeded"),
    "-f": ("disk", "SIGXFSZ|File too large|size limit exceeded|disk I/O error"),
    "-u": ("processes crash exit", "BlockingIOError|temporarily unavailable|start new thread"),
}
"""By `ulimit`'s option: how a cell stops at that limit, and what is said if it goes on."""
_LOST_WORKER = "BrokenProcessPool|TerminatedWorkerError"


@dataclass(frozen=True)
class LowLimit:
    option: str
    """That of `ulimit`."""
    subject: str
    unit: str
    given: int
    needed: int

    def __str__(self) -> str:
        return (
            f"fitgrade was started with a limit on {self.subject} of {self.given:,}{self.unit} "
            f"(`ulimit {self.option}`), and a notebook may need {self.needed:,}{self.unit}."
        )


def low_limits(limits: Limits) -> Iterator[LowLimit]:
    """Those that leave a notebook less than ``limits`` promise."""
    if sys.platform == "win32":
        return
    import resource

    memory, seconds = limits.memory_mb, int(limits.notebook_seconds + IMPORT_SECONDS)
    for option, kind, subject, unit, needed in (
        ("-v", resource.RLIMIT_AS, "address space", " MB", memory + _OWN_ADDRESS_SPACE_MB),
        ("-d", resource.RLIMIT_DATA, "data", " MB", memory + _OWN_DATA_MB),
        ("-t", resource.RLIMIT_CPU, "CPU time", " s", seconds),
        ("-f", resource.RLIMIT_FSIZE, "file size", " MB", limits.disk_mb),
        ("-u", resource.RLIMIT_NPROC, "processes", "", budget_for(limits, {}).tasks),
    ):
        soft, hard = resource.getrlimit(kind)
        # The sandbox on Linux sets the others afresh, up to the hard limit.
        given = hard if sys.platform == "linux" and option != "-t" else soft
        if given == resource.RLIM_INFINITY:
            continue
        given //= MEGABYTE if unit == " MB" else 1
        if option == "-u" and given < needed + _MOST_OWN_TASKS:
            needed += _own_tasks()
        if given < needed:
            yield LowLimit(option, subject, unit, given, needed)


def limits_met(limits: Limits, execution: Execution) -> list[LowLimit]:
    """The low limits that may have stopped a cell, an import or a call of a function."""
    stops: set[str] = {run.failure.stop for run in execution.cells if run.failure}
    raised = [
        each["raised"]
        for call in execution.returns
        for each in call or ()
        if isinstance(each, dict) and "raised" in each
    ]
    stops |= {"crash" for name in raised if str(name).startswith("SIG")}
    if not execution.missing_packages:
        # An import that fails is passed over, and its error is not shown.
        stops |= {"import" for run in execution.cells for r in run.repairs if r.kind == "import"}
    if not (stops or raised) or not (low := list(low_limits(limits))):
        return []
    said = str([raised, [(run.failure, run.outputs) for run in execution.cells]])

    def is_met(limit: LowLimit) -> bool:
        kinds, signs = _SIGNS[limit.option]
        # A pool waits for ever for a worker that was killed.
        if limit.option == "-t" and "timeout" in stops and limit.given < limits.cell_seconds:
            return True
        is_said = any(sign in said for sign in f"{signs}|{_LOST_WORKER}".split("|"))
        return is_said or not stops.isdisjoint(kinds.split())

    return list(filter(is_met, low))


def _own_tasks() -> int:
    """What the user runs already, which counts against the same limit. Root's jobs are others'."""
    import psutil

    if sys.platform == "win32" or not (user := os.getuid()):
        return 0
    found = (each.info for each in psutil.process_iter(["uids", "num_threads"]))
    own = [each["num_threads"] or 1 for each in found if each["uids"] and each["uids"].real == user]
    return sum(own) if sys.platform == "linux" else len(own)
