"""Time as it is charged to a cell, so that a busy machine costs the student nothing."""

from collections.abc import Callable
from time import monotonic

TICK = 0.1
_IDLE_SHARE = 0.5
_WALL_SHARE = 0.05


class Clock:
    """Counts CPU time, half of the time spent waiting, and at least a twentieth of real time."""

    def __init__(self, cpu_seconds: Callable[[], float]) -> None:
        self._cpu_seconds = cpu_seconds
        self._cpu = cpu_seconds()
        self._wall = monotonic()

    def tick(self) -> float:
        """The charge since the last tick, which should be about ``TICK`` seconds ago."""
        cpu, wall = self._cpu_seconds(), monotonic()
        # A suspended laptop or a stopped grader makes one very long tick.
        used, passed = max(cpu - self._cpu, 0), min(wall - self._wall, 10 * TICK)
        self._cpu, self._wall = cpu, wall
        if used < 0.02 * TICK:
            return min(passed, 2 * TICK) * _IDLE_SHARE
        return max(used, passed * _WALL_SHARE)
