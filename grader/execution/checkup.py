"""Showing that an engine can do what ordinary notebooks do."""

import errno
import os
from collections.abc import Iterable
from dataclasses import dataclass

from grader.execution.environment import Environment
from grader.execution.inherited import REMEDY, low_limits
from grader.execution.model import CellRun, Engine, EngineError, Job, Limits

STACK = ("astropy.units", "lmfit", "matplotlib.pyplot", "pandas", "statsmodels.api")
"""For ``open_engine`` to preload, as it would for a class."""

_LIMITS = Limits(cell_seconds=15, notebook_seconds=60)
_OUTCOME = "outcome"
_WORKED, _NOT_INSTALLED = "worked", "not installed"

_INSTALL = (
    "Install the package again, in the Python that runs the notebooks. Do not use `pip install -e` "
    "or PYTHONPATH: a notebook can read only Python's own folders."
)
_MORE_PROCESSES = "Raise the limit on processes: `ulimit -u`, or the container's limit of pids."
_COMPARE = (
    "Try the same in Jupyter, with this Python. If it works there, the sandbox is in its way: "
    "grade on another machine, and report this output as a fault in fitgrade."
)
_REMEDIES = {
    "was started with a limit": "Raise that limit.",
    "is not built on this machine": "Run `fitgrade environments add` with its name.",
    "path too long|is longer than": (
        "Set TMPDIR to a short path, such as /tmp. A socket's path can have about 100 characters."
    ),
    "ModuleNotFoundError|ImportError|No module named": _INSTALL,
    f"can't start new thread|{os.strerror(errno.EAGAIN)}": _MORE_PROCESSES,
    f"{os.strerror(errno.ENOSPC)}|{os.strerror(errno.EDQUOT)}": "Set TMPDIR to a folder with room.",
    "MemoryError": "Free some memory, or raise `ulimit -v` and `ulimit -d`.",
}
"""By the signs in an error's text, which `|` separates."""


@dataclass(frozen=True)
class Finding:
    task: str
    """What a notebook tried, such as "Draw a plot"."""
    problem: str = ""
    """What went wrong, if anything did."""
    remedy: str = ""
    skipped: str = ""
    """Why it was not tried, where that is no fault."""


@dataclass(frozen=True)
class _Trial:
    task: str
    source: str
    """A cell that raises unless the task was done."""
    optional_package: str = ""
    draws: bool = False

    @property
    def cell(self) -> str:
        lines = [*self.source.strip().splitlines(), f"{_OUTCOME} = {_WORKED!r}"]
        if not self.optional_package:
            return "\n".join(lines)
        opening = f"{_OUTCOME} = {_NOT_INSTALLED!r}\nimport importlib.util\n"
        opening += f"if importlib.util.find_spec({self.optional_package!r}):"
        return "\n    ".join([opening, *lines])


_TRIALS = (
    _Trial(
        "Import the scientific stack",
        """
import astropy.units, lmfit, numpy, pandas, scipy.optimize, statsmodels.api, uncertainties
assert numpy.linalg.solve([[2.0]], [6.0])[0] == pandas.Series([2, 4]).mean()""",
    ),
    _Trial(
        "Draw a plot",
        """
import matplotlib.pyplot as plt
plt.plot([1, 2], [3, 4]); plt.xlabel(r"$\\sigma$"); plt.show()""",
        draws=True,
    ),
    _Trial(
        "Read and write files",
        """
import pathlib, shutil, tempfile
shutil.copy("given.csv", "copy.csv")
pathlib.Path(tempfile.mkdtemp(), "note").write_text("a note")
assert pathlib.Path("copy.csv").read_text() == '1,2'""",
    ),
    _Trial(
        "Run a shell line",
        """
!echo hello > said
captured = !cat said
assert captured == ["hello"], captured""",
    ),
    _Trial(
        "Use threads",
        """
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(2) as pool: assert list(pool.map(abs, [-1, -2])) == [1, 2]""",
    ),
    _Trial(
        "Await a coroutine",
        """
import asyncio
assert await asyncio.sleep(0, "woken") == 'woken'""",
    ),
    _Trial(
        "Use a process pool, by each start method",
        """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
for method in multiprocessing.get_all_start_methods():
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        assert list(pool.map(abs, [-1, -2])) == [1, 2], method""",
    ),
    _Trial(
        "Share a list through a Manager",
        """
import multiprocessing.connection
multiprocessing.connection.Listener().close()  # Failing in the manager, it gives only EOFError.
with multiprocessing.Manager() as manager:
    shared = manager.list()
    child = multiprocessing.Process(target=shared.append, args=[1])
    child.start(); child.join()
    assert list(shared) == [1], 'a child process could not reach the manager'""",
    ),
    _Trial(
        "Measure and stop its own processes",
        """
import psutil, subprocess
child = psutil.Process(subprocess.Popen(["sleep", "30"]).pid)
assert child in psutil.Process().children() and psutil.Process().memory_info().rss
child.terminate(); child.wait(20)""",
        optional_package="psutil",
    ),
    _Trial(
        "Work in parallel with joblib",
        """
from joblib import Parallel, delayed
assert Parallel(n_jobs=2)(delayed(abs)(each) for each in (-1, -2)) == [1, 2]""",
        optional_package="joblib",
    ),
)


def check_engine(engine: Engine, environment: Environment | None = None) -> list[Finding]:
    """Run a notebook of ordinary tasks, each under a time limit, and say how each went."""
    cells = {position: trial.cell for position, trial in enumerate(_TRIALS)}
    files, names = {"given.csv": b"1,2"}, frozenset({_OUTCOME})
    job = Job(cells, files, names, plots=True, limits=_LIMITS, environment=environment)
    try:
        done = engine.run(job)
    except EngineError as error:
        return [Finding("Start", str(error), _remedy(str(error)))]
    ours = (Finding(f"Read its {each.task}", each.cause, _COMPARE) for each in done.faults)
    return [Finding("Start"), *ours, *map(_finding, _TRIALS, done.cells)]


def check_limits(promised: Iterable[Limits]) -> list[Finding]:
    """A finding for each inherited limit that is too low for any of these."""
    low = sorted((each for one in promised for each in low_limits(one)), key=lambda e: e.needed)
    worst = {each.subject: each for each in low}
    return [
        Finding(f"Reach its limit on {name}", str(each), REMEDY) for name, each in worst.items()
    ]


def _finding(trial: _Trial, run: CellRun) -> Finding:
    if run.failure and run.failure.stop == "not_run":
        return Finding(trial.task, "The tasks before it used up the time.", "Put those right.")
    if not run.failure and run.values.get(_OUTCOME) == _NOT_INSTALLED:
        return Finding(trial.task, skipped=f"{trial.optional_package} is not installed.")
    if problem := _problem(trial, run):
        # An error in a child process shows only in what it printed.
        return Finding(trial.task, problem, _remedy(f"{problem} {run.outputs}"))
    return Finding(trial.task)


def _problem(trial: _Trial, run: CellRun) -> str:
    if missing := [repair.detail for repair in run.repairs if repair.kind == "import"]:
        return f"ImportError: {', '.join(missing)}"
    if failure := run.failure:
        if failure.stop == "timeout":
            return "It did not finish in time."
        first_line = failure.message.strip().partition("\n")[0]
        return ": ".join(filter(None, (failure.name or failure.stop, first_line)))
    if run.values.get(_OUTCOME) != _WORKED:
        return "Its result did not come back."
    shown = any("image/png" in output.get("data", ()) for output in run.outputs)
    return "The figure did not come back." if trial.draws and not (shown and run.axes) else ""


def _remedy(evidence: str) -> str:
    for signs, remedy in _REMEDIES.items():
        if any(sign in evidence for sign in signs.split("|")):
            return remedy
    return _COMPARE
