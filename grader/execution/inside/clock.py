"""Time as it is charged to a cell, so that a busy machine costs the student nothing."""

import os
from collections.abc import Callable
from pathlib import Path
from time import monotonic

TICK = 0.1
_IDLE_SHARE = 0.5
_WALL_SHARE = 0.05


class Clock:
    """Counts CPU time, and half of the time spent asleep. Waiting for a core is free.

    ``wants_a_core`` says whether the code would be running if the machine let it.
    """

    def __init__(self, cpu_seconds: Callable[[], float], wants_a_core: Callable[[], bool]) -> None:
        self._cpu_seconds = cpu_seconds
        self._wants_a_core = wants_a_core
        self._cpu = cpu_seconds()
        self._wall = monotonic()
        self.held_up = 0.0
        """Seconds spent waiting for a core."""

    def tick(self) -> float:
        """The charge since the last tick, which should be about ``TICK`` seconds ago."""
        cpu, wall = self._cpu_seconds(), monotonic()
        # A suspended laptop or a stopped grader makes one very long tick.
        used, passed = max(cpu - self._cpu, 0), min(wall - self._wall, 10 * TICK)
        self._cpu, self._wall = cpu, wall
        # A tick that comes late was itself kept waiting.
        if used < passed * _IDLE_SHARE and (passed > 3 * TICK or self._wants_a_core()):
            self.held_up += passed - used
            return used
        if used < 0.02 * TICK:
            return min(passed, 2 * TICK) * _IDLE_SHARE
        return max(used, passed * _WALL_SHARE)


def threads_awake(process: int | str) -> int:
    """How many of a process's threads are ready to run, stopped, or waiting for a disk.

    It is 0 where Linux's ``/proc`` cannot be read.
    """
    folder = Path(f"/proc/{process}/task")
    try:
        states = [Path(folder, name, "stat").read_bytes() for name in os.listdir(folder)]  # noqa: PTH208
    except OSError:
        return 0
    return sum(state.rpartition(b") ")[2][:1] in (b"R", b"T", b"D") for state in states)
