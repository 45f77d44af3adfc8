"""Runs a check as top-level code among a notebook's variables."""

import builtins
import dis
from collections.abc import Sequence
from itertools import pairwise
from numbers import Real
from types import CodeType
from typing import Any

from .checks import Guard, own_files_last
from .values import type_name
from .wire import Message

globals()["__builtins__"] = dict(vars(builtins))


class PlacedCheck:
    def __init__(
        self,
        guard: Guard,
        request: Message,
        namespace: dict[str, Any],
        ours: Sequence[str],
        tested: Sequence[str],
    ) -> None:
        self._guard, self._request, self._ours, self._tested = guard, request, ours, tested
        self._names = dict(namespace) if request["place"] == "copy" else namespace

    def run(self, *arguments: Any) -> list[Any]:
        """Returns the proof that it ran to its end, and the points that it gives."""
        names, entry = self._names, self._request["name"]
        code = compile(self._request["check"], "<check>", "exec", optimize=0)
        before, hooks = dict(names), self._guard.hooks()
        names.update(zip(self._ours, arguments, strict=True), __builtins__=builtins, **hooks)
        try:
            for name in self._tested:
                hooks["__honest__"](names.get(name))
            with own_files_last():
                exec(code, names)
            proof, outcome = names.pop(entry)
            return [proof, _points(outcome)]
        finally:
            if self._request["place"] == "undone":
                names.clear()
                names.update(before)
            # The student's `sum` or `stats` is theirs again.
            names.update({n: before[n] for n in (*self._ours, *_imported(code)) if n in before})


def _imported(code: CodeType) -> list[str]:
    steps = (each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG")
    return [
        after.argval
        for step, after in pairwise(steps)
        if step.opname in ("IMPORT_NAME", "IMPORT_FROM") and after.opname.startswith("STORE_")
    ]


def _points(outcome: Any) -> float | None:
    """``None`` stands for all of them."""
    if type_name(outcome) in ("bool", "bool_"):
        return None if outcome else -1.0
    if isinstance(outcome, Real):
        points = float(outcome) if outcome < 1e9 or outcome != outcome else 1e9
        return points if points >= 0 else -1.0  # nor is NaN
    return None
