"""Errors in our own code, which go to the grader so that they are not charged to the student."""

import contextlib
import traceback
from collections.abc import Iterator

from .hooks import is_students
from .wire import Message

MAX_FAULTS = 50

_faults: dict[tuple[str, str], str] = {}


def _describe(error: BaseException) -> str:
    """The error, and the last line of ours that ran."""
    ours = [
        f" ({frame.f_globals['__name__'].rpartition('.')[2]}.py, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__package__") == __package__
    ]
    return f"{traceback.format_exception_only(error)[0].strip()[:300]}{''.join(ours[-1:])}"


@contextlib.contextmanager
def reporting(task: str, name: str = "") -> Iterator[None]:
    """End the block at an error, and keep it for the report unless the student's code raised it.

    ``task`` and ``name`` are as in ``grader.execution.model.Fault``.
    """
    try:
        yield
    except Exception as error:
        frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
        if len(_faults) < MAX_FAULTS and not any(map(is_students, frames)):
            _faults.setdefault((task, name), _describe(error))


def broken(error: Exception) -> Message:
    """The last message of a process in which our code cannot go on."""
    return {"broken": _describe(error), "memory": isinstance(error, MemoryError)}


def take() -> list[Message]:
    """The faults since the last call."""
    taken = [{"task": task, "name": name, "cause": text} for (task, name), text in _faults.items()]
    _faults.clear()
    return taken
