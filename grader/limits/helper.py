"""A helper process from the inside: it makes calls, and says which limits hold at each moment."""

import faulthandler
import functools
import mmap
import os
import pickle
import signal
import sys
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, ParamSpec, TypeVar

from grader.limits.model import Bounds, Line, Step, Terms, Work

P = ParamSpec("P")
T = TypeVar("T")

OUT_OF_MEMORY = 12
"""A helper's exit status after a `MemoryError`."""
_MOST_GROWTH = 150 * 2**20
"""A helper that keeps more than this is replaced."""
_FOR_THREADS = (os.cpu_count() or 1) * 128 * 2**20


class _Call:
    """The call in hand. Its clock and its memory leave out what was `exempt`."""

    def __init__(self, line: Line, terms: Terms) -> None:
        self.line, self.terms = line, terms
        self.skipped: list[Step] = []
        self.spent: defaultdict[Step, float] = defaultdict(float)
        self.exempt_seconds, self.exempt_bytes = 0.0, 0
        self.size, self.resident = _memory()
        self.open: list[tuple[Step | None, float]] = [
            (None, self.clock() + terms.seconds[terms.work])
        ]
        """The steps that have begun, outermost first, each with its deadline."""
        self.is_exempt = False

    def clock(self) -> float:
        return time.process_time() - self.exempt_seconds

    def enforce(self) -> None:
        """Put the limits of the innermost step in force."""
        step, deadline = self.open[-1]
        if self.terms.tells_steps:
            self.line.send(("bounds", None if self.is_exempt else self.bounds(step, deadline)))
        _end_after(0 if self.is_exempt else max(deadline - self.clock(), 0.001))

    def bounds(self, step: Step | None, deadline: float) -> Bounds:
        memory = self.resident + self.exempt_bytes + self.terms.memory
        return Bounds(step, deadline + self.exempt_seconds, memory)

    @contextmanager
    def within(self, step: Step) -> Iterator[None]:
        started, left = self.clock(), self.terms.seconds[step.work] - self.spent[step]
        self.open.append((step, min(self.open[-1][1], started + left)))
        self.enforce()
        try:
            yield
        except MemoryError:
            os._exit(OUT_OF_MEMORY)
        finally:
            self.spent[step] += self.clock() - started
            self.open.pop()
            self.enforce()


_call: _Call | None = None


def is_helper() -> bool:
    return _call is not None


def optional(
    work: Work, instead: Callable[..., Any], key: Callable[..., object] = lambda *_, **__: ""
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Give a function limits of its own within a `limited` call, and a fall-back past them.

    ``instead`` and ``key`` take its arguments. Calls with one ``key`` share their time and their
    fate. Outside a `limited` call, the function is simply called.
    """

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def guarded(*arguments: P.args, **options: P.kwargs) -> T:
            if _call is None:
                return function(*arguments, **options)
            step = Step(work, f"{function.__name__} {key(*arguments, **options)}")
            if _call.terms.overruns.rule_out(step):
                _call.skipped.append(step)
                fallen_back: T = instead(*arguments, **options)
                return fallen_back
            with _call.within(step):
                return function(*arguments, **options)

        return guarded

    return decorate


def skipped() -> set[Work]:
    """The kinds of optional step that the call in hand has gone without so far."""
    return {step.work for step in _call.skipped} if _call else set()


@contextmanager
def exempt() -> Iterator[None]:
    """Lift the limits for work that no student shapes: imports, or a solution on its true data."""
    if (call := _call) is None or call.is_exempt:
        yield
        return
    started, before, call.is_exempt = time.process_time(), _memory(), True
    call.enforce()
    _cap_address_space(None)
    try:
        yield
    finally:
        call.size, resident = _memory()
        call.exempt_seconds += time.process_time() - started
        call.exempt_bytes += max(0, resident - before[1])
        call.is_exempt = False
        _cap_address_space(call)
        call.enforce()


def ask_caller(*question: object) -> Any:
    """What the ``answer`` that was given to `limited` returns for these arguments."""
    assert _call
    _call.line.send(("question", question))
    return _call.line.receive()


def serve(line: Line) -> NoReturn:
    """Make calls until the caller is gone."""
    global _call
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
    # On Windows, Ctrl-C wakes a caller that reads from us only by ending us.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        line.send(os.getpid())
        usual = _memory()[1]
        while True:
            _call = call = _Call(line, line.receive())
            ending, value = _outcome(call)
            usual += call.exempt_bytes
            # After a skipped step, caches may hold its fall-back.
            is_spent = bool(call.skipped) or _memory()[1] > usual + _MOST_GROWTH
            line.send((ending, (value, is_spent)))
            del value
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    finally:
        os._exit(1)


def _outcome(call: _Call) -> tuple[str, object]:
    try:
        with exempt():  # unpickling imports the function's module
            function, arguments = call.line.receive()
        call.line.send(("bounds", call.bounds(*call.open[0])))
        return "returned", function(*arguments)
    except MemoryError:
        raise
    except Exception as error:
        error.add_note("".join(traceback.format_tb(error.__traceback__)))
        try:
            return "raised", pickle.loads(pickle.dumps(error))
        except Exception:
            return "raised", RuntimeError(f"{type(error).__name__}: {error}")
    finally:
        _end_after(0)


def _end_after(seconds: float) -> None:
    """End this process after so much CPU time, even inside native code. 0 cancels that."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:  # the caller keeps the limit; this is for a caller that was killed
        faulthandler.dump_traceback_later(60 + 10 * seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def _memory() -> tuple[int, int]:
    """This process's address space and resident memory, in bytes."""
    with suppress(OSError), open("/proc/self/statm", "rb", 0) as file:  # noqa: PTH123 - it is quicker
        size, resident = map(int, file.read(100).split()[:2])
        return size * mmap.PAGESIZE, resident * mmap.PAGESIZE
    import psutil

    found = psutil.Process().memory_info()
    return found.vms, found.rss


def _cap_address_space(call: _Call | None) -> None:
    """Bound what can be taken between two of the caller's polls, leaving room for threads."""
    if sys.platform == "linux":
        import resource

        most = hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        if call:
            most = call.size + 2 * call.terms.memory + _FOR_THREADS
        with suppress(ValueError):  # the host's own limit is lower
            resource.setrlimit(resource.RLIMIT_AS, (most, hard))
