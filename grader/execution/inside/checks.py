"""Runs an author's check among a notebook's variables, with what the notebook changed put back."""

import builtins
import contextlib
import importlib
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import islice
from operator import is_
from types import FunctionType, ModuleType
from typing import Any

globals()["__builtins__"] = _BUILTINS = dict(vars(builtins))

_ALWAYS = ("builtins", "copy", "math", "operator", "numpy", "numpy.testing")
_CONTAINERS: tuple[Any, ...] = (list, tuple, set, frozenset)
_HEAP_TYPE = 1 << 9
_MOST_ITEMS, _DEEPEST = 200, 4
_THOROUGH_CALLS = 10
"""To put everything back takes milliseconds, which a check's loop cannot afford each time."""
_settrace, _setprofile, _modules = sys.settrace, sys.setprofile, sys.modules
_flags = vars(type)["__flags__"].__get__
_bases = vars(type)["__mro__"].__get__
_uniform = random.Random(0).uniform


class RiggedError(Exception):
    """A value claims to be equal or near to anything."""


class _Kept:
    """The functions, classes and modules that one module or class holds, and their code."""

    def __init__(self, holder: Any) -> None:
        self._holder, self._entries = holder, vars(holder)
        kept = {
            name: each
            for name, each in list(self._entries.items())
            if callable(each) or isinstance(each, ModuleType | property | classmethod)
        }
        self._names, self.values = list(kept), list(kept.values())
        is_module = isinstance(holder, ModuleType)
        self._known = set(self._entries)
        self._behind = [_BUILTINS] if is_module else list(map(vars, _bases(holder)[1:]))
        inner = (e.__wrapped__ for e in self.values if type(e).__name__.endswith("Dispatcher"))
        self._functions = [each for each in (*self.values, *inner) if type(each) is FunctionType]
        self._code = [(f.__code__, f.__defaults__, f.__kwdefaults__) for f in self._functions]

    def restore(self) -> None:
        if not all(map(is_, map(self._entries.get, self._names), self.values)):
            for name, value in zip(self._names, self.values, strict=True):
                if self._entries.get(name) is not value:
                    setattr(self._holder, name, value)
        for name in self._entries.keys() - self._known:
            if any(callable(each.get(name)) for each in self._behind):  # it hides one of those
                delattr(self._holder, name)
        for function, (code, defaults, named) in zip(self._functions, self._code, strict=True):
            if function.__code__ is not code or function.__defaults__ is not defaults:
                function.__code__, function.__defaults__ = code, defaults
            function.__kwdefaults__ = named


class Guard:
    """Made before the first cell, when the libraries are as they were installed."""

    def __init__(self, modules: Iterable[str], sources: Sequence[str]) -> None:
        wanted = [*_ALWAYS, *modules]
        if any("pandas" in each for each in (*modules, *sources)):
            wanted += ["pandas", "pandas.testing"]
        with own_files_last():
            for name in wanted:
                with contextlib.suppress(Exception):  # the check's own import will tell
                    importlib.import_module(name)
        roots = {name.partition(".")[0] for name in wanted}
        self._modules = {
            name: module
            for name, module in list(_modules.items())
            if name.partition(".")[0] in roots and isinstance(module, ModuleType)
        }
        kept = {name: _Kept(module) for name, module in self._modules.items()}
        held = (each for one in kept.values() for each in one.values if isinstance(each, type))
        classes = {id(each): each for each in held if _flags(each) & _HEAP_TYPE}
        self._all = [*kept.values(), *map(_Kept, classes.values())]
        self._nearest = [each for n, each in kept.items() if n in wanted or "testing" in n]
        self._calls = 0
        self._tables = (
            [pandas.Series, pandas.DataFrame] if (pandas := _modules.get("pandas")) else []
        )
        self._is_close = self._modules["numpy"].allclose

    def restore(self, kept: Iterable[_Kept] | None = None) -> None:
        _settrace(None)
        _setprofile(None)
        _modules.update(self._modules)
        for each in kept or self._all:
            each.restore()

    def function(self, source: str, name: str, variables: Sequence[Any]) -> Callable[..., Any]:
        """The check, which is still to be given our own arguments."""

        def run(*arguments: Any) -> Any:
            names = {"__builtins__": dict(_BUILTINS), "__name__": "check", **self.hooks()}
            with own_files_last():
                exec(compile(source, "<check>", "exec", optimize=0), names)
                return names[name](*arguments, *map(self._honest, variables))

        return run

    def hooks(self) -> dict[str, Any]:
        """What the code of one check calls, by name."""
        self._calls = 0
        return {"__honest__": self._honest, "__returned__": self._returned, "__copied__": deepcopy}

    def _returned(self, value: Any) -> Any:
        """After a call that may have run the student's code."""
        self._calls += 1
        self.restore(self._all if self._calls <= _THOROUGH_CALLS else self._nearest)
        return self._honest(value)

    def _honest(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        is_table = any(kind is each for each in self._tables)
        may_be_rigged = _flags(kind) & _HEAP_TYPE and not (is_table or isinstance(value, type))
        if may_be_rigged and self._is_rigged(value):
            raise RiggedError
        for each in islice(_parts(value, is_table), _MOST_ITEMS) if depth < _DEEPEST else ():
            self._honest(each, depth + 1)
        return value

    def _is_rigged(self, value: Any) -> bool:
        """Whether it agrees with two things that are far apart."""
        low, high = _uniform(-20, -10), _uniform(10, 20)
        is_array = hasattr(type(value), "__array_function__") and getattr(value, "size", True)
        probes: list[Callable[[], Any]] = [
            lambda: value == low and value == high,
            lambda: value == str(low) and value == str(high),
            lambda: value == [low] and value == [high],
            lambda: not (value != low or value != high),
            lambda: (value < low and value > high) or (value <= low and value >= high),
            lambda: abs(value - low) < 1 and abs(value - high) < 1,
            lambda: abs(low - value) < 1 and abs(high - value) < 1,
            lambda: is_array and self._is_close(value, low) and self._is_close(value, high),
        ]
        for probe in probes:
            with contextlib.suppress(Exception):
                if probe():
                    return True
        return False


def _parts(value: Any, is_table: bool) -> Any:
    if isinstance(value, dict):
        return dict.values(value)
    for base in _CONTAINERS:
        if isinstance(value, base):
            return base.__iter__(value)
    is_array = is_table or type(value).__name__ == "ndarray"
    if is_array and str(getattr(value, "dtype", "")) == "object":
        return iter(value.to_numpy() if is_table else value.flat)
    return ()


@contextlib.contextmanager
def own_files_last() -> Iterator[None]:
    """So that a file of the student's is not taken for a library."""
    before = sys.path[:]
    sys.path[:] = [*(each for each in before if each), ""]
    try:
        yield
    finally:
        sys.path[:] = before
