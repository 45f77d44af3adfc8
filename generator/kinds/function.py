"""A function that the student writes, judged on what it returns for inputs they have not seen."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from generator.forms import FormError, magnitudes
from generator.kinds.base import MalformedError
from generator.kinds.numeric import Numeric
from generator.language import translatable, translate
from generator.plain import Plain

_COMMON_ERRORS = frozenset(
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

    @property
    def plain_arguments(self) -> tuple[tuple[Plain, ...], ...]:
        return tuple(tuple(np.asarray(each).tolist() for each in call) for call in self.arguments)

    def plain(self, expected: Any) -> Plain:
        return {"returns": [np.asarray(result).tolist() for result in self._results(expected)]}

    def read(self, plain: Plain) -> list[Any]:
        if not (isinstance(plain, dict) and "returns" in plain):
            raise MalformedError(translatable("A function is wanted here. Write it with `def`."))
        # Nothing that came back is quoted: it could spell out the hidden inputs.
        raised = [r["raised"] for r in plain["returns"] if isinstance(r, dict) and "raised" in r]
        if raised and raised[0] in _COMMON_ERRORS:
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
            return [np.array(magnitudes(each, None), dtype=float) for each in plain["returns"]]
        except (FormError, ValueError):
            raise MalformedError(
                translatable("Your function must `return` finite numbers, not only print them.")
            ) from None

    def gap(self, value: Any, expected: Any) -> float:
        if len(value) != len(self.arguments):
            return math.inf
        return max(map(self._widest_gap, value, self._results(expected)))

    def rule(self, language: str) -> str:
        return self._rule(translate("a function, tried on other data", language), language)

    def shown(self, plain: Plain) -> Plain:
        return None

    def hint(self, value: Any, expected: Any) -> str:
        return translatable("On other data, your function does not return the right values.")

    def _results(self, function: Any) -> list[Any]:
        with np.errstate(all="ignore"):
            return [np.asarray(function(*each), dtype=float) for each in self.arguments]
