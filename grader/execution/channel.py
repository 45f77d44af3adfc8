"""The grader's end of the line to a child, which may say anything or nothing."""

import contextlib
import json
import time
from collections import deque
from collections.abc import Callable
from typing import TypeVar

import psutil

from grader.execution.children import Child
from grader.execution.inside.clock import TICK, Clock, threads_awake
from grader.execution.inside.wire import MAX_DATA_BYTES, Message
from grader.execution.model import EngineError, Failure, Limits

Parsed = TypeVar("Parsed")

TOO_BUSY = (
    "The machine was too busy to run this notebook fairly. Try again when it has less to do, "
    "or with fewer --jobs."
)
_SEND_SECONDS = 60
_MAX_STRAY_LINES = 10_000
_CENSUS_TICKS = 10
_MAX_PROCESSES = 100
_PATIENCE_SECONDS = 600
"""How long a job may wait for a core, in all, before we give up on it."""


class Channel:
    def __init__(
        self,
        child: Child,
        limits: Limits,
        held_up: float = 0,
        on_tick: Callable[[], None] = lambda: None,
    ) -> None:
        """``held_up`` is how long the job's earlier children waited for a core.

        ``on_tick`` may raise, to end the job.
        """
        self._on_tick = on_tick
        self._child = child
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()
        self._max_bytes = 2 * MAX_DATA_BYTES + int(limits.output_mb * 2_000_000) + 3_000_000
        self._death: Failure | None = None
        self._ticks = 0
        self._cpu = 0.0
        self._used: dict[psutil.Process, tuple[float, float]] = {}
        self._used_together = 0.0
        self._clock = Clock(self._cpu_seconds, self._wants_a_core)
        self._clock.held_up = held_up
        self._next_tick = time.monotonic() + TICK
        self.received = 0
        """Bytes in the lines read so far."""
        self.seconds = 0.0
        """Charged to this child so far."""

    @property
    def held_up(self) -> float:
        """Seconds for which the job has waited for a core. They are not charged."""
        return self._clock.held_up

    def send(self, message: Message) -> None:
        # A child that does not listen does not answer either, and `receive` deals with that.
        with contextlib.suppress(OSError):
            self._child.channel.settimeout(_SEND_SECONDS)
            self._child.channel.sendall(json.dumps(message).encode() + b"\n")

    def receive(
        self, parse: Callable[[Message], Parsed | None], seconds: float
    ) -> Parsed | Failure:
        """The first message that ``parse`` accepts within ``seconds``, or why none came."""
        deadline, received, strays = self.seconds + seconds, 0, 0
        while True:
            while self._lines and strays <= _MAX_STRAY_LINES:
                self.received += len(self._lines[0])
                parsed = _parsed(self._lines.popleft(), parse)
                if parsed is not None:
                    return parsed
                strays += 1
            if received > self._max_bytes or strays > _MAX_STRAY_LINES:
                return Failure("crash", message="the notebook garbled its results")
            count = self._read()
            received += count
            if self._lines and not strays:
                continue
            # What a child said before it died still counts.
            if self._death and not count:
                return self._death
            if time.monotonic() >= self._next_tick or not count:
                self._death = self._death or self._child.death()
                self._tick()
            if self.seconds > deadline:
                return Failure("timeout")

    def _read(self) -> int:
        self._child.channel.settimeout(0 if self._death else TICK)
        try:
            data = self._child.channel.recv(1 << 18)
        except (TimeoutError, BlockingIOError):
            return 0
        except OSError:
            data = b""
        if not data and not self._death:
            time.sleep(TICK / 5)
        self._partial += data
        if b"\n" in data:
            *lines, rest = bytes(self._partial).split(b"\n")
            self._lines.extend(filter(None, lines))
            self._partial = bytearray(rest)
        return len(data)

    def _tick(self) -> None:
        if time.monotonic() >= self._next_tick:
            self._next_tick = time.monotonic() + TICK
            self._on_tick()
            self.seconds += self._clock.tick()
            if self.held_up > _PATIENCE_SECONDS:
                raise EngineError(TOO_BUSY)

    def _wants_a_core(self) -> bool:
        """Whether a process waits for a core, and not merely behind the job's other processes."""
        return self._used_together < TICK / 2 and any(threads_awake(p.pid) for p in self._used)

    def _cpu_seconds(self) -> float:
        """The CPU time used so far, by the busiest of the child and its descendants."""
        self._ticks += 1
        # Listing processes is slow, and most notebooks are over before it matters.
        if self._ticks % _CENSUS_TICKS == 0:
            with contextlib.suppress(psutil.Error):
                child = psutil.Process(self._child.pid)
                self._used = {
                    process: self._used.get(process) or _cpu_times(process)
                    for process in (child, *child.children(recursive=True)[:_MAX_PROCESSES])
                }
        most = self._used_together = 0.0
        for process, (own, reaped) in self._used.items():
            now = self._used[process] = _cpu_times(process)
            most = max(most, now[0] - own)
            self._used_together += max(sum(now) - own - reaped, 0)
        self._cpu += most
        return self._cpu


def _cpu_times(process: psutil.Process) -> tuple[float, float]:
    """Its own, and that of its children that have ended. Both are 0 once it is gone."""
    try:
        times = process.cpu_times()
    except psutil.Error:
        return 0, 0
    return times.user + times.system, times.children_user + times.children_system


def _parsed(line: bytes, parse: Callable[[Message], Parsed | None]) -> Parsed | None:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return parse(message) if isinstance(message, dict) else None
