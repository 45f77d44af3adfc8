"""Runs an author's check among a notebook's variables, with what the notebook changed put back."""

import builtins
import contextlib
import importlib
import random
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import chain, islice
from operator import attrgetter, is_
from types import FunctionType, ModuleType
from typing import Any

globals()["__builtins__"] = _BUILTINS = dict(vars(builtins))

_ALWAYS = ("builtins", "copy", "math", "operator")
_USES_ARRAYS = re.compile("numpy|pandas|pylab|scipy")
_CONTAINERS: tuple[Any, ...] = (list, tuple, set, frozenset)
_HEAP_TYPE = 1 << 9
_MOST_ITEMS, _DEEPEST = 200, 4
_THOROUGH_CALLS = 10
"""To put everything back takes milliseconds, which a check's loop cannot afford each time."""
_settrace, _setprofile, _modules = sys.settrace, sys.setprofile, sys.modules
_flags = vars(type)["__flags__"].__get__
_bases = vars(type)["__mro__"].__get__
_code_of = attrgetter("__code__", "__defaults__", "__kwdefaults__")
_uniform = random.Random(0).uniform


class RiggedError(Exception):
    """A value claims to be equal or near to anything."""


class _Kept:
    """The functions, classes and modules that one module or class holds, and their code."""

    def __init__(self, holder: Any) -> None:
        self._holder, self.entries = holder, vars(holder)
        kept = {
            name: each
            for name, each in list(self.entries.items())
            if callable(each) or isinstance(each, ModuleType | property | classmethod)
        }
        self._names, self.values = list(kept), list(kept.values())
        is_module = isinstance(holder, ModuleType)
        self._known = set(self.entries)
        self.classes = [e for e in self.values if isinstance(e, type) and _flags(e) & _HEAP_TYPE]
        self._behind = [_BUILTINS] if is_module else list(map(vars, _bases(holder)[1:]))
        inner = (e.__wrapped__ for e in self.values if type(e).__name__.endswith("Dispatcher"))
        self.functions = [each for each in (*self.values, *inner) if type(each) is FunctionType]
        self._code = list(map(_code_of, self.functions))

    @classmethod
    def of(cls, holder: Any) -> "_Kept":
        """The one from before the fork, unless an import has since added to it."""
        kept = _remembered.get(id(holder))
        return kept if kept and len(kept._known) == len(kept.entries) else cls(holder)

    def restore(self) -> None:
        if not all(map(is_, map(self.entries.get, self._names), self.values)):
            for name, value in zip(self._names, self.values, strict=True):
                if self.entries.get(name) is not value:
                    setattr(self._holder, name, value)
        for name in self.entries.keys() - self._known:
            if any(callable(each.get(name)) for each in self._behind):  # it hides one of those
                delattr(self._holder, name)
        for function, (code, defaults, named) in zip(self.functions, self._code, strict=True):
            if function.__code__ is not code or function.__defaults__ is not defaults:
                function.__code__, function.__defaults__ = code, defaults
            function.__kwdefaults__ = named


class _Together:
    """Several of them. To see that none has changed is quicker than to restore each."""

    def __init__(self, kept: Sequence[_Kept]) -> None:
        self._kept, self._seen = kept, list[Any]()
        self._values = [each.entries.values() for each in kept]
        self._functions = [*chain.from_iterable(each.functions for each in kept)]

    def restore(self) -> None:
        now = self._now() if self._seen else [None]
        if len(now) != len(self._seen) or not all(map(is_, now, self._seen)):
            for each in self._kept:
                each.restore()
            self._seen = self._now()

    def _now(self) -> list[Any]:
        return [*chain.from_iterable(chain(self._values, map(_code_of, self._functions)))]


_remembered: dict[int, _Kept] = {}


def remember_libraries(packages: Collection[str]) -> None:
    """In the warm parent, so that each child need not go through them all."""
    for name, module in list(_modules.items()):
        if isinstance(module, ModuleType) and name.partition(".")[0] in packages:
            kept = _remembered[id(module)] = _Kept(module)
            _remembered.update({id(each): _Kept.of(each) for each in kept.classes})


class Guard:
    """Made before the first cell, when the libraries are as they were installed."""

    def __init__(self, modules: Iterable[str], sources: Sequence[str]) -> None:
        wanted = [*_ALWAYS, *modules]
        is_plain = all(name.partition(".")[0] in sys.stdlib_module_names for name in wanted)
        if not is_plain or any(map(_USES_ARRAYS.search, sources)):
            wanted += ["numpy", "numpy.testing"]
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
        kept = {name: _Kept.of(module) for name, module in self._modules.items()}
        classes = {id(each): each for one in kept.values() for each in one.classes}
        self._all = _Together([*kept.values(), *map(_Kept.of, classes.values())])
        self._nearest = _Together([e for n, e in kept.items() if n in wanted or "testing" in n])
        self._calls = 0
        self._tables = (
            [pandas.Series, pandas.DataFrame] if (pandas := _modules.get("pandas")) else []
        )
        self._is_close = getattr(self._modules.get("numpy"), "allclose", lambda *_: False)

    def restore(self, kept: _Together | None = None) -> None:
        _settrace(None)
        _setprofile(None)
        _modules.update(self._modules)
        (kept or self._all).restore()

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
