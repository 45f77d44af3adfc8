"""Making a call in a helper process, and ending that process past a limit."""

import atexit
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakSet

from grader.limits import model
from grader.limits.helper import OUT_OF_MEMORY, is_helper
from grader.limits.model import Bounds, OverLimitError, Overruns, Step, Terms, Work
from grader.limits.starting import Helper, Nursery, can_fork_now, spawned_helper

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

FORKS = sys.platform == "linux"
USUAL_HELPERS = 4
"""A call that finds this many busy waits for `PATIENCE_SECONDS`, and then gets one of its own."""
PATIENCE_SECONDS = 0.25
_POLL_SECONDS = 0.05
_TIME, _MEMORY = "took too much time", "took too much memory"


def limited(
    work: Work,
    function: Callable[[*Arguments], T],
    *arguments: *Arguments,
    overruns: Overruns | None = None,
    stretch: float = 1,
    answer: Callable[..., object] | None = None,
) -> T:
    """``function(*arguments)`` in a helper process. Raises what it raises, or `OverLimitError`.

    All is pickled, and the call may be repeated, so it must change nothing. ``stretch`` multiplies
    the times, and ``answer`` replies to `ask_caller`. In a helper, the limits in force go on.
    """
    if is_helper():
        return function(*arguments)
    seconds = {kind: stretch * each for kind, each in model.SECONDS.items()}
    overruns = overruns or Overruns()
    # On Windows a helper cannot time its own steps.
    tells_steps = bool(overruns.steps) or sys.platform == "win32"
    terms = Terms(work, seconds, model.MEGABYTES * 2**20, overruns, tells_steps)
    call = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
    while True:
        try:
            with _pool.turn():
                ending, value = _try(terms, call, answer)
        except _EndedError as ended:
            if not terms.tells_steps:
                terms = terms._replace(tells_steps=True)
            elif ended.step:
                overruns.steps.append(ended.step)
            elif ended.cause:
                raise OverLimitError(ended.cause) from None
            else:
                raise ChildProcessError(
                    "The process that reads notebooks could not start, or was killed. "
                    "Check that the machine has memory to spare"
                ) from None
            continue
        if ending == "raised":
            raise value
        returned: T = value
        return returned


def renew_helpers() -> None:
    """After slow imports: have helpers begin with them, if this process can still be forked."""
    if FORKS and can_fork_now() and not is_helper():
        _pool.renew()


def end_helpers() -> None:
    """As this process ends. Calls under way, and later ones, raise `ChildProcessError`."""
    _pool.close()


class _EndedError(Exception):
    """The helper ended. With no ``cause``, that was none of the call's doing."""

    def __init__(self, cause: str | None = None, step: Step | None = None) -> None:
        self.cause, self.step = cause, step


def _try(terms: Terms, call: bytes, answer: Callable[..., object] | None) -> tuple[str, Any]:
    helper = _pool.take()
    watch, is_spent = _Watch(helper.pid), True
    try:
        watch.start()
        _send(helper, pickle.dumps(terms), call)
        while message := _receive(helper):
            kind, content = message
            if kind == "bounds":
                watch.bounds = content
            elif kind == "question" and answer:
                bounds, watch.bounds = watch.bounds, None  # the wait is ours, not the helper's
                reply = pickle.dumps(answer(*content), pickle.HIGHEST_PROTOCOL)
                watch.bounds = bounds
                _send(helper, reply)
            else:
                value, is_spent = content
                return kind, value
    finally:
        watch.stop()
        if is_spent or watch.cause:
            status = helper.end()
        else:
            _pool.put_back(helper)
    if watch.bounds is None:
        raise _EndedError
    raise _EndedError(watch.cause or _cause(status), watch.bounds.step)


def _send(helper: Helper, *messages: bytes) -> None:
    with suppress(OSError):  # if it has died, receiving says so
        helper.line.send_pickled(*messages)


def _receive(helper: Helper) -> Any:
    try:
        return helper.line.receive()
    except (EOFError, OSError):
        return None


def _cause(status: int | None) -> str | None:
    """Why a helper ended by itself, or ``None`` if someone else ended it."""
    names: dict[int | None, str] = {-each: each.name for each in signal.Signals}
    if status is None or names.get(status) in ("SIGKILL", "SIGTERM", "SIGHUP"):
        return None
    if names.get(status) == "SIGPROF":
        return _TIME
    return _MEMORY if status == OUT_OF_MEMORY else "crashed the process that read it"


class _Watch(threading.Thread):
    """Polls a helper, and kills it past its bounds. Most calls are over before the first poll."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.bounds: Bounds | None = None
        self.cause: str | None = None
        self._pid, self._is_over = pid, threading.Event()

    def stop(self) -> None:
        self._is_over.set()
        if self.is_alive():
            self.join()

    def run(self) -> None:
        if self._is_over.wait(_POLL_SECONDS):
            return
        import psutil

        with suppress(psutil.Error):
            process, earlier, used, asleep = psutil.Process(self._pid), self.bounds, 0.0, 0.0
            while not self._is_over.wait(_POLL_SECONDS):
                before, used, bounds = used, sum(process.cpu_times()[:2]), self.bounds
                # Bounds that have lasted a whole poll are not about to be replaced.
                if bounds and bounds is earlier:
                    # Windows calls every process running.
                    is_idle = sys.platform == "win32" or process.status() == psutil.STATUS_SLEEPING
                    asleep += _POLL_SECONDS * (is_idle and used == before)
                    if process.memory_info().rss > bounds.memory:
                        self.cause = _MEMORY
                    elif used > bounds.cpu + 0.5 or asleep > model.ASLEEP_SECONDS:
                        self.cause = _TIME  # where it can, the helper has ended itself by then
                    if self.cause:
                        process.kill()
                        return
                earlier = bounds


class _Pool:
    """This process's helpers."""

    def __init__(self) -> None:
        self.nursery: Nursery | None = None
        self._idle: list[Helper] = []
        self._spawned: WeakSet[Helper] = WeakSet()
        self._lock = threading.RLock()  # a signal's handler may close the pool
        self._turns = threading.Semaphore(USUAL_HELPERS)
        self._is_closed = False

    @contextmanager
    def turn(self) -> Iterator[None]:
        has_turn = self._turns.acquire(timeout=PATIENCE_SECONDS)
        try:
            yield
        finally:
            if has_turn:
                self._turns.release()

    def take(self) -> Helper:
        with self._lock:
            if self._is_closed:
                raise _EndedError
            if self._idle:
                return self._idle.pop()
            if FORKS:
                self.nursery = self.nursery or Nursery()
                try:
                    return self.nursery.helper()
                except (EOFError, OSError):
                    self._clear()
                    raise _EndedError from None
        try:
            helper = spawned_helper()
        except EOFError:
            raise _EndedError from None
        with self._lock:
            self._spawned.add(helper)
        return helper

    def put_back(self, helper: Helper) -> None:
        with self._lock:
            self._idle.append(helper)
            if len(self._idle) > USUAL_HELPERS:
                self._idle.pop(0).end()

    def renew(self) -> None:
        with self._lock:
            if self.nursery is None or len(sys.modules) > self.nursery.modules + 50:
                self._clear()
                self.nursery = Nursery()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for helper in self._spawned:
                helper.kill()
            self._clear()

    def _clear(self) -> None:
        if self.nursery:
            self.nursery.close()
        while self._idle:
            self._idle.pop().end()
        self.nursery = None


def _start_afresh() -> None:
    """In a forked child, which leaves its parent's helpers alone."""
    global _pool
    if _pool.nursery:
        _pool.nursery.disown()
    _pool = _Pool()


_pool = _Pool()
atexit.register(end_helpers)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_start_afresh)
