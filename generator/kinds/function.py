"""A function that the student writes, judged on what it returns for inputs they have not seen."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from generator.forms import FormError, magnitudes
from generator.kinds.base import MalformedError
from generator.kinds.frame import Frame, is_frame
from generator.kinds.numeric import Numeric
from generator.language import translatable, translate
from generator.plain import Plain, is_pandas, plain_labelled

COMMON_ERRORS = frozenset(
    {
        "AttributeError",
        "IndexError",
        "KeyError",
        "NameError",
        "TypeError",
        "UnboundLocalError",
        "ValueError",
        "ZeroDivisionError",
    }
)
"""Only these are named: a class of the student's own could spell out the inputs in its name."""


@dataclass(frozen=True)
class Function(Numeric):
    """Its plain form is ``{"returns": [...]}``, with one item for each call."""

    name = "function"
    arguments: tuple[tuple[Any, ...], ...] = ()
    reference: Callable[..., Any] | None = field(default=None, compare=False)

    @property
    def needs_labels(self) -> bool:
        return any(self._tables)

    @property
    def plain_arguments(self) -> tuple[tuple[Plain, ...], ...]:
        return tuple(tuple(map(plain_argument, call)) for call in self.arguments)

    def plain(self, expected: Any) -> Plain:
        results = zip(self._tables, self.results(expected), strict=True)
        return {"returns": [table.plain(r) if table else r.tolist() for table, r in results]}

    def read(self, plain: Plain) -> list[Any]:
        if not (isinstance(plain, dict) and "returns" in plain):
            raise MalformedError(translatable("A function is wanted here. Write it with `def`."))
        # Nothing that came back is quoted: it could spell out the hidden inputs.
        raised = [r["raised"] for r in plain["returns"] if isinstance(r, dict) and "raised" in r]
        if raised and raised[0] in COMMON_ERRORS:
            raise MalformedError(
                translatable(
                    "Your function raised `%(error)s` when we called it. "
                    "It must work from its arguments alone, for data of any length."
                ),
                error=raised[0],
            )
        if raised:
            raise MalformedError(
                translatable(
                    "Your function raised an error or did not finish when we called it. "
                    "It must work from its arguments alone, for data of any length."
                )
            )
        try:
            return [
                table.read(each) if table else np.array(magnitudes(each, None), dtype=float)
                for table, each in zip_longest(self._tables, plain["returns"])
            ]
        except (FormError, ValueError):
            raise MalformedError(
                translatable("Your function must `return` finite numbers, not only print them.")
            ) from None

    def gap(self, value: Any, expected: Any) -> float:
        if len(value) != len(self.arguments):
            return math.inf
        results = zip(self._tables, value, self.results(expected), strict=True)
        return max((t.gap if t else self._widest_gap)(own, right) for t, own, right in results)

    def rule(self, language: str) -> str:
        return self._rule(translate("a function, tried on other data", language), language)

    def shown(self, plain: Plain) -> Plain:
        return None

    def hint(self, value: Any, expected: Any, language: str) -> str:
        text = translate("On other data, your function does not return the right values.", language)
        for table, own in zip(self._tables, value, strict=False):
            if table and table.gap(own, table.like) > 1:
                return f"{text} {table.hint(own, table.like, language)}"
        return text

    @cached_property
    def _tables(self) -> list[Frame | None]:
        """For each call, how its result is judged if that is a table."""
        return [
            Frame(self.answer, self.tolerance, self.error, each) if is_frame(each) else None
            for each in self.results(self.reference)
        ]

    def results(self, function: Any) -> list[Any]:
        with np.errstate(all="ignore"):
            calls = ([a.copy() if is_pandas(a) else a for a in each] for each in self.arguments)
            results = (function(*each) for each in calls)
            return [each if is_frame(each) else np.asarray(each, dtype=float) for each in results]


def plain_argument(value: Any) -> Plain:
    """As `inside.values.as_argument` takes it."""
    if is_pandas(value):
        plain = plain_labelled(value)
        return plain if isinstance(plain, dict) else {"value": plain}
    if isinstance(value, Mapping):
        return {"dict": {name: plain_argument(each) for name, each in value.items()}}
    return np.asarray(value.data if hasattr(value, "writeto") else value).tolist()
