"""The grader's end of the line to a child, which may say anything or nothing."""

import contextlib
import json
import time
from collections import deque
from collections.abc import Callable
from typing import TypeVar

import psutil

from grader.execution.children import Child
from grader.execution.inside.clock import TICK, Clock
from grader.execution.inside.wire import MAX_DATA_BYTES, Message
from grader.execution.model import Failure, Limits

Parsed = TypeVar("Parsed")

_SEND_SECONDS = 60
_MAX_STRAY_LINES = 10_000
_CENSUS_TICKS = 10


class Channel:
    def __init__(self, child: Child, limits: Limits) -> None:
        self._child = child
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()
        self._max_bytes = 2 * MAX_DATA_BYTES + int(limits.output_mb * 2_000_000) + 3_000_000
        self._death: Failure | None = None
        self._ticks = 0
        self._cpu = 0.0
        self._used: dict[psutil.Process, float] = {}
        self._clock = Clock(self._cpu_seconds)
        self._next_tick = time.monotonic() + TICK
        self.received = 0
        """Bytes in the lines read so far."""
        self.seconds = 0.0
        """Charged to this child so far."""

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
            self.seconds += self._clock.tick()

    def _cpu_seconds(self) -> float:
        """The CPU time used so far, by the busiest of the child and its first descendants."""
        self._ticks += 1
        # Listing processes is slow, and most notebooks are over before it matters.
        if self._ticks % _CENSUS_TICKS == 0:
            with contextlib.suppress(psutil.Error):
                child = psutil.Process(self._child.pid)
                for process in (child, *child.children(recursive=True)[:3]):
                    self._used.setdefault(process, sum(process.cpu_times()[:2]))
        most = 0.0
        for process, before in self._used.items():
            with contextlib.suppress(psutil.Error):
                self._used[process] = sum(process.cpu_times()[:2])
                most = max(most, self._used[process] - before)
        self._cpu += most
        return self._cpu


def _parsed(line: bytes, parse: Callable[[Message], Parsed | None]) -> Parsed | None:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return parse(message) if isinstance(message, dict) else None
