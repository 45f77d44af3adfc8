"""Says why a cell stopped, and where."""

import errno
import linecache
import traceback
from types import TracebackType
from typing import Any

from .values import type_name
from .wire import Message

_STOPS = {
    "StdinNotImplementedError": "input",
    "SystemExit": "exit",
    "MemoryError": "memory",
    "CellTimeout": "timeout",
}
_SYSTEM_STOPS = {
    errno.ENOMEM: "memory",
    errno.EAGAIN: "processes",
    errno.ENOSPC: "disk",
    errno.EFBIG: "disk",
    errno.EDQUOT: "disk",
}
_MAX_FRAMES = 12


def message_of(error: BaseException) -> str:
    try:
        return str(error.msg if isinstance(error, SyntaxError) else error)[:2000]
    except BaseException:
        return ""


def stop_of(error: BaseException) -> str:
    for base in type(error).__mro__:
        if base.__name__ in _STOPS:
            return _STOPS[base.__name__]
    if isinstance(error, OSError) and isinstance(error.errno, int):
        return _SYSTEM_STOPS.get(error.errno, "error")
    if isinstance(error, RuntimeError) and message_of(error) == "can't start new thread":
        return "processes"
    return "error"


def describe(error: BaseException, namespace: dict[str, Any], blank_lines: int) -> Message:
    """The kind, message and line of the error that stopped a cell.

    ``blank_lines`` is how many opened the cell: IPython drops them before it counts lines.
    """
    places = [
        (frame.f_code.co_filename, line or 1)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is namespace
    ]
    lines = [line for file, line in places if file == places[0][0]]
    # Under a cell magic such as %%time, the body starts on the second line.
    lines += [line + 1 for file, line in places if file == "<timed exec>" and lines[0] == 1]
    if not lines and isinstance(error, SyntaxError) and isinstance(error.lineno, int):
        lines = [error.lineno]
    return {
        "stop": stop_of(error),
        "name": type_name(error),
        "message": message_of(error),
        "line": lines[-1] + blank_lines if lines else None,
        "stop_line": lines[0] if places else 0,
    }


def brief_traceback(
    shell: Any, error: BaseException, trace: TracebackType | None, folder: str
) -> list[str]:
    """The student's own frames. IPython's full report takes longer than most notebooks."""
    lines = []
    for frame, number in traceback.walk_tb(trace):
        file, function = frame.f_code.co_filename, frame.f_code.co_name
        if frame.f_globals is shell.user_ns or file.startswith(folder):
            label = shell.compile.format_code_name(file)
            place = " ".join(label) if label else f"File {file.removeprefix(folder).lstrip('/')}"
            inside = "" if function == "<module>" else f", in {function}"
            code = linecache.getline(file, number or 0).strip()[:300]
            lines.append(f"{place}, line {number}{inside}\n    {code}")
    if len(lines) > _MAX_FRAMES:
        lines[_MAX_FRAMES // 2 : -_MAX_FRAMES // 2] = ["..."]
    if isinstance(error, SyntaxError) and isinstance(error.text, str):
        lines.append(f"Line {error.lineno}\n    {error.text.strip()[:300]}")
    return [*lines, f"{type_name(error)}: {message_of(error)}"]
