"""Work that goes on behind the pages."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Worker:
    name: str
    step: Callable[[], object]
    every: float
    woken: threading.Event = field(default_factory=threading.Event)


class Workers:
    """Threads that run only inside `running`. A test may call their steps itself instead."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._workers: list[_Worker] = []

    def add(self, name: str, step: Callable[[], object], every: float) -> None:
        """Call ``step`` at the start, after each `wake`, and otherwise ``every`` so many seconds.

        While it returns something true, it is called again at once. It runs outside any request.
        What it raises is logged. Commands change grades unannounced, which ``every`` is for.
        """
        self._workers.append(_Worker(name, step, every))

    def wake(self) -> None:
        for worker in self._workers:
            worker.woken.set()

    @contextmanager
    def running(self) -> Iterator[None]:
        """A step may be cut off at the end, as by a kill: keep its state in the gradebook."""
        threads = [
            threading.Thread(target=self._loop, args=(each,), name=each.name, daemon=True)
            for each in self._workers
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self.stopping.set()
            self.wake()
            for thread in threads:
                thread.join(2 / len(threads))

    def _loop(self, worker: _Worker) -> None:
        while True:
            worker.woken.clear()
            if self.stopping.is_set():
                return
            try:
                has_more = worker.step()
            except Exception:
                if not self.stopping.is_set():  # or what it needs has merely been closed
                    _log.exception("%s failed, and will try again.", worker.name)
                has_more = False
            if not has_more:
                worker.woken.wait(worker.every)
