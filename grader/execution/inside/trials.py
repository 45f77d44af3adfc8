"""Runs a list of statements again and again, each time with one of them edited."""

import ast
import base64
import builtins
import contextlib
import copy
import json
import sys
import warnings
from types import CodeType
from typing import Any, NamedTuple

from .values import as_argument

Namespace = dict[str, Any]

_ROUND = "__round__"
_SPARE_ROUNDS = 2000


class _Statement(NamedTuple):
    source: str
    reads: list[str]
    sets: list[str]
    changes: list[str]
    answers: dict[str, list[list[Any]] | None]
    """Those to take after it, a function with the arguments of each call."""
    is_followed: bool
    """Whether trials run it and take its answers, if an edit reaches it."""


class Trials:
    """Making it runs the statements as they are. Each call is one trial."""

    def __init__(self, plan: str) -> None:
        import numpy as np

        self._statements = [_Statement(*each) for each in json.loads(base64.b64decode(plan))]
        self._compiled: dict[int, CodeType] = {}
        self._names: Namespace = {"__name__": "__main__", _ROUND: self._another_round}
        self._before: list[Namespace] = []
        self._unedited: Namespace = {}
        self._rounds, self._most_rounds = 0, sys.maxsize
        warnings.simplefilter("ignore")
        np.seterr(all="ignore")
        for index, statement in enumerate(self._statements):
            self._before.append(dict(self._names))
            self._run(index, None, self._unedited)
            for name in self._names.keys() & statement.sets:
                self._unedited[f"#{name}@{index}"] = _size(self._names[name])
        self._before.append(dict(self._names))
        self._most_rounds = 5 * self._rounds + _SPARE_ROUNDS
        vars(builtins).update(np=np, stats=sys.modules.get("scipy.stats"))

    def __call__(self, index: int = -1, source: str = "") -> Namespace | None:
        """The answers that ``source`` in place of a statement reaches, or ``None`` if it fails.

        With no arguments, all answers as the unedited statements give them. Beside the answers
        stands the `fingerprint` of each variable that was set, as ``name@index``, and if unedited
        its size, as ``#name@index``.
        """
        if index < 0:
            return self._unedited
        self._names.clear()
        self._names.update(self._before[index])
        self._rounds = 0
        answers: Namespace = {}
        if not self._run(index, source, answers):
            return None
        reached = set(self._statements[index].sets)
        for later, statement in enumerate(self._statements[index + 1 :], index + 1):
            if statement.is_followed and not reached.isdisjoint(statement.reads):
                if not self._run(later, None, answers):
                    return None
                reached.update(statement.sets)
            else:
                after = self._before[later + 1]
                self._names.update({name: after[name] for name in statement.sets if name in after})
        return answers

    def _run(self, index: int, source: str | None, answers: Namespace) -> bool:
        statement, names = self._statements[index], self._names
        for name in names.keys() & statement.changes:
            # Earlier states hold the same object.
            with contextlib.suppress(Exception):
                names[name] = copy.deepcopy(names[name])
        try:
            if source is None and index not in self._compiled:
                self._compiled[index] = _compiled(statement.source)
            exec(self._compiled[index] if source is None else _compiled(source), names)
        except Exception:
            return False
        for name in names.keys() & statement.sets:
            if (own := fingerprint(names[name])) is not None:
                answers[f"{name}@{index}"] = own
        for name, calls in statement.answers.items():
            try:
                value = names[name]
                answers[name] = value if calls is None else [self._call(value, c) for c in calls]
            except Exception:
                answers[name] = None
        return True

    def _call(self, function: Any, arguments: list[Any]) -> Any:
        return function(*map(as_argument, arguments))

    def _another_round(self) -> bool:
        """Ends a loop that an edit has made endless, by a count and so on every machine alike."""
        self._rounds += 1
        if self._rounds > self._most_rounds:
            raise RecursionError
        return True


def fingerprint(value: Any) -> float | None:
    """One number that stands for a number, or for an array in any order and with any signs."""
    import numpy as np

    with contextlib.suppress(TypeError, ValueError, ArithmeticError):
        if isinstance(value, float | int | np.floating | np.integer):
            return float(value)
        is_flat = type(value) in (list, tuple) and all(map(np.isscalar, value))
        if is_flat or type(value).__name__ in ("ndarray", "Series"):
            return float(np.abs(np.asarray(value, dtype=float)).sum())
    return None


def _size(value: Any) -> int | None:
    """0 for a number, an array's length, and ``None`` for anything else."""
    if fingerprint(value) is None:
        return None
    return len(value) if getattr(value, "ndim", isinstance(value, list | tuple)) else 0


def _compiled(source: str) -> CodeType:
    if "while" not in source:
        return compile(source, "<trial>", "exec")
    module = ast.parse(source)
    for loop in (each for each in ast.walk(module) if isinstance(each, ast.While)):
        loop.test = ast.BoolOp(
            ast.And(), [ast.Call(ast.Name(_ROUND, ast.Load()), [], []), loop.test]
        )
    return compile(ast.fix_missing_locations(module), "<trial>", "exec")
