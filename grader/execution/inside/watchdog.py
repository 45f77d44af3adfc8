"""Interrupts code that has run out of time. What resists this is killed from outside."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from time import process_time, sleep
from types import FrameType
from typing import Any

from .clock import TICK, Clock, threads_awake
from .hooks import is_students

IMPORT_SECONDS = 10
"""Importing installed packages is free up to this: whether one was preloaded must not matter."""


class CellTimeout(KeyboardInterrupt):
    pass


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


class Watchdog:
    def __init__(self) -> None:
        self._main = threading.get_ident()
        self._clock: Clock | None = None
        self._left = self._free = 0.0
        self._strikes = self._modules = 0
        self._expired = False
        _thread.start_new_thread(self._watch, ())

    def start(self, seconds: float) -> None:
        signal.signal(signal.SIGINT, self._interrupted)
        self._left, self._free, self._strikes = seconds, IMPORT_SECONDS, 0
        self._expired, self._modules = False, len(sys.modules)
        # The thread that asks is awake itself.
        self._clock = Clock(process_time, lambda: threads_awake("self") > 1)

    def stop(self) -> bool:
        """Stop timing, and say whether time ran out."""
        self._clock = None
        if self._strikes:
            sys.settrace(None)
        return self._expired

    def _watch(self) -> None:
        while True:
            sleep(TICK)
            clock = self._clock
            if clock is None:
                continue
            try:
                charge = clock.tick()
                if self._free > 0 and self._importing():
                    self._free -= charge
                else:
                    self._left -= charge
            except MemoryError:
                continue
            if self._left < 0 and clock is self._clock:
                self._expired = True
                if sys.platform == "win32":
                    _thread.interrupt_main()
                else:
                    signal.pthread_kill(self._main, signal.SIGINT)

    def _importing(self) -> bool:
        """Whether a module came since the last tick. Reading another thread's frames can crash."""
        before, self._modules = self._modules, len(sys.modules)
        return self._modules > before

    def _interrupted(self, number: int, frame: FrameType | None) -> None:
        if self._clock is None:
            return
        if self._left >= 0:
            raise KeyboardInterrupt
        self._strikes += 1
        self._left = 3 * TICK
        if self._strikes > 1:
            # The code caught the last one. Raise again from inside its `except` clause.
            for each in filter(is_students, _stack(frame)):
                each.f_trace = self._raise_on_next_line
            sys.settrace(lambda *_: None)
        raise CellTimeout("the time limit was reached")

    def _raise_on_next_line(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "line" and self._clock is not None:
            raise CellTimeout("the time limit was reached")
        return self._raise_on_next_line
