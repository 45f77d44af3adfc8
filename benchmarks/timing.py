"""Timing whole commands."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

JOBS = 2
FITGRADE = Path(sys.executable).with_name("fitgrade")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    """Of the whole machine, which must otherwise be idle: no child escapes the count."""


def use_two_cores() -> None:
    """Every grader gets the same two, and one BLAS thread for each notebook."""
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:JOBS])
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    print(f"{JOBS} cores, {platform.platform()}, Python {platform.python_version()}\n")


def run(folder: Path, *command: str | Path, succeeds: bool = True) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if succeeds and done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr[-3000:]}")
    return done.stdout


def in_parallel(actions: Sequence[Callable[[], object]]) -> None:
    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(lambda action: action(), actions))


def cost(action: Callable[[], object]) -> Cost:
    os.sync()  # what the last command wrote must not slow this one
    began, busy = time.perf_counter(), _busy_seconds()
    action()
    return Cost(time.perf_counter() - began, _busy_seconds() - busy)


def peak_megabytes(action: Callable[[], object]) -> float:
    """The most memory that our descendants held together, with shared pages counted once."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(action)
        while not running.done():
            peak = max(peak, sum(map(_memory, psutil.Process().children(recursive=True))))
            time.sleep(0.5)
        running.result()
    return peak / 1e6


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_full_info().pss)
    return 0


def _busy_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system + times.irq + times.softirq
