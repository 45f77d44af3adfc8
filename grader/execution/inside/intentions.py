"""Reads from the student's code whether it expects a file to be missing.

Where it does, the absence is part of what the notebook does, and must not be forgiven.
"""

import ast
import contextlib
import functools
import linecache
import posixpath
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from pathlib import PurePath
from types import FrameType

from .hooks import is_students

_CATCHES = {"BaseException", "Exception", "OSError", "IOError", "FileNotFoundError"}
_TESTS = {"exists", "lexists", "isfile", "isdir", "is_file", "is_dir"}
_COMPARES = {"copyfile", "samefile", "resolve"}
_PLUMBING = {"genericpath", "posixpath", "ntpath", "pathlib"}
_READS = re.compile(r"read\w*|load\w*|genfromtxt|open")
_WRITES = re.compile(r"_?(to_(?!numpy|numeric|datetime|list|dict)\w+|save\w*|write\w*)|makedirs")
_COPIES = re.compile(r"copy2?|copyfile|move|rename")
_REMOVES = re.compile(r"remove|unlink")
_LIKE_A_PATH = re.compile(r"[/\\]|\.\w+$")
_ENDS = {"exit", "quit"}
_SAYS = {"print", "display", "warn", "warning", "error", "exception", "print_exc", *_ENDS}

_cells: list[Callable[[], str]] = []


def use_cells(sources: Iterable[str], as_python: Callable[[str], str]) -> None:
    _cells[:] = [functools.partial(as_python, source) for source in sources]


def is_caught() -> bool:
    """Whether the student's code would catch a missing file here, and do more than complain."""
    for node, line in (each for frame in _stack() for each in _around(frame)):
        if isinstance(node, ast.Try) and line <= (node.body[-1].end_lineno or 0):
            for handler in node.handlers:
                if handler.type is None or _names_missing_file(handler.type):
                    if not _gives_up(handler.body):
                        return True
                    break
        elif isinstance(node, ast.With):
            calls = (item.context_expr for item in node.items)
            if any(_called(each) == "suppress" and _names_missing_file(each) for each in calls):
                return True
    return False


def wants_the_truth(is_elsewhere: bool) -> bool:
    """Whether a running ``stat`` is a test of existence to which "no" is a fair answer."""
    frames = list(_stack())
    inner = list(takewhile(lambda frame: not is_students(frame), frames))
    callers = _of_libraries(inner)
    if _is_writing(callers):
        return True
    if not (any(each.f_code.co_name in _TESTS for each in callers) and _are_in(callers, _PLUMBING)):
        return False
    for node, line in (each for frame in frames[len(inner) :][:1] for each in _around(frame)):
        if isinstance(node, ast.If | ast.Assert) and line <= (node.test.end_lineno or 0):
            return _copes_without(node, is_elsewhere)
    return not is_elsewhere


def is_asked_for(path: str) -> bool:
    """Whether the student's code is looking for this path, and not a library for its own files."""
    frames = list(_stack())
    inner = list(takewhile(lambda frame: not is_students(frame), frames))
    callers = _of_libraries(inner)
    is_copying = any(_COPIES.fullmatch(each.f_code.co_name) for each in callers)
    if len(inner) == len(frames) or _is_writing(callers) or is_copying:
        return False
    if _are_in(callers, _PLUMBING | {"glob", "os"}):
        return True
    # A library also tries a bare word, such as a style's name, as a file.
    return bool(_LIKE_A_PATH.search(path)) and _last_part(path) in map(
        _last_part, _paths_given_to(callers[-1])
    )


def _of_libraries(frames: list[FrameType]) -> list[FrameType]:
    return [each for each in frames if each.f_globals.get("__package__") != __package__]


def _are_in(frames: list[FrameType], modules: set[str]) -> bool:
    return all(each.f_globals.get("__name__", "").partition(".")[0] in modules for each in frames)


def _is_writing(callers: list[FrameType]) -> bool:
    """A library looks before it reads, and also before it overwrites."""
    names = (each.f_code.co_name for each in callers)
    return any(_WRITES.fullmatch(name) or name in _COMPARES for name in names)


def _paths_given_to(frame: FrameType) -> Iterator[str]:
    for value in list(frame.f_locals.values()):
        # `*args` and `**options` hold them too.
        group = (
            value.values() if type(value) is dict else value if type(value) is tuple else [value]
        )
        yield from (str(each) for each in group if issubclass(type(each), str | PurePath))


def _last_part(path: str) -> str:
    return posixpath.basename(_normal(path[-300:]))


def _copes_without(node: ast.If | ast.Assert, is_elsewhere: bool) -> bool:
    """Whether the statement, which tests for a file, has a use for its absence."""
    test, is_negated = node.test, False
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, is_negated = test.operand, True
    is_plain = _called(test) in _TESTS
    if isinstance(node, ast.Assert):
        return is_negated or not (is_plain or is_elsewhere)
    present, absent = (node.orelse, node.body) if is_negated else (node.body, node.orelse)
    if _calls(present, _REMOVES) or _calls(absent, _WRITES):
        return True
    if is_elsewhere:
        return False
    is_needed = any(map(_ends, absent)) or _calls(present, _READS)
    return not (is_plain and is_needed and _gives_up(absent))


def is_product(path: str) -> bool:
    """Whether any cell writes ``path``, while the file of that name is taken from another place.

    With no other place, the notebook only updates a file that its author keeps there.
    """
    written, named = _paths_in_cells()
    path = _normal(path)
    name = posixpath.basename(path).casefold()
    return path in written and any(
        posixpath.basename(each).casefold() == name for each in named - written
    )


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/")).removeprefix("/content/")


@functools.cache
def _paths_in_cells() -> tuple[set[str], set[str]]:
    """The paths that the notebook writes, and those that it reads, where they are spelt out."""
    written: set[str] = set()
    named: set[str] = set()
    variables: dict[str, str] = {}
    for cell in _cells:
        nodes: list[ast.AST] = []
        with contextlib.suppress(Exception):  # IPython rejects a bad cell in many ways
            nodes = list(ast.walk(ast.parse(cell())))
        for node in sorted(nodes, key=lambda node: getattr(node, "lineno", 0)):
            if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
                variables[target.id] = _spelt(node.value, variables)
            elif isinstance(node, ast.Call):
                if _READS.fullmatch(_called(node)) or _COPIES.fullmatch(_called(node)):
                    named.update(_normal(_spelt(each, variables)) for each in node.args[:1])
                written.update(_normal(_spelt(each, variables)) for each in _targets(node))
    return written, named


def _targets(call: ast.Call) -> list[ast.expr]:
    name = _called(call)
    if name in ("write_text", "write_bytes") and isinstance(call.func, ast.Attribute):
        return [call.func.value]
    if name == "open":
        modes = [*call.args[1:2], *(each.value for each in call.keywords if each.arg == "mode")]
        return call.args[:1] if any(_spelt(mode, {})[0] in "wx" for mode in modes) else []
    if _COPIES.fullmatch(name):
        return call.args[1:2]
    return call.args[:1] if _WRITES.fullmatch(name) else []


def _spelt(node: ast.expr, variables: dict[str, str]) -> str:
    """The path that an expression spells, with ``?`` for what only running it would tell."""
    separator, parts = "/", []
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Name(name):
            return variables.get(name, "?")
        case ast.FormattedValue(value):
            parts = [value]
        case ast.JoinedStr(values):
            separator, parts = "", values
        case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
            separator, parts = "/" * isinstance(operator, ast.Div), [left, right]
        case ast.Call(args=arguments) if _called(node) in ("Path", "join", "str"):
            parts = arguments
    return separator.join(_spelt(part, variables) for part in parts)[:1000] or "?"


def _stack() -> Iterator[FrameType]:
    return (frame for frame, _ in traceback.walk_stack(sys._getframe()))


def _around(frame: FrameType) -> Iterator[tuple[ast.stmt, int]]:
    """Each statement that holds the line which a student's frame is on, with that line."""
    if is_students(frame):
        line = frame.f_lineno or 0
        first = 0 if frame.f_code.co_name == "<module>" else frame.f_code.co_firstlineno
        for node in _statements("".join(linecache.getlines(frame.f_code.co_filename))):
            if first <= node.lineno <= line <= (node.end_lineno or 0):
                yield node, line


@functools.lru_cache(maxsize=32)
def _statements(source: str) -> list[ast.stmt]:
    try:
        return [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    except (SyntaxError, ValueError, RecursionError):
        return []


def _name(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _called(node: ast.AST) -> str:
    return _name(node.func) if isinstance(node, ast.Call) else ""


def _calls(block: list[ast.stmt], names: re.Pattern[str]) -> bool:
    return any(names.fullmatch(_called(each)) for node in block for each in ast.walk(node))


def _names_missing_file(node: ast.AST) -> bool:
    return any(_name(each) in _CATCHES for each in ast.walk(node))


def _ends(node: ast.stmt) -> bool:
    return isinstance(node, ast.Raise) or _called(getattr(node, "value", node)) in _ENDS


def _gives_up(block: list[ast.stmt]) -> bool:
    """Whether the block raises, or says something and at most leaves ``None`` behind."""
    values = [getattr(node, "value", node) for node in block]
    rest = [each for each in values if each is not None and _called(each) not in _SAYS]
    is_idle = all(isinstance(each, ast.Constant) and each.value is None for each in rest)
    return any(map(_ends, block)) or (is_idle and any(_called(each) in _SAYS for each in values))
