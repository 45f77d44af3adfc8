"""A whole sample, such as a bootstrap's or a chain's, judged as a distribution."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from generator.kinds.numeric import Array, Numeric
from generator.language import translate
from generator.plain import Plain, is_too_large
from generator.simulation import features, hundredths

_SHOWN = 50


@dataclass(frozen=True)
class Sample(Array):
    """Its ``error`` is how far each of a run's `features` may stray."""

    name = "sample"

    @property
    def form(self) -> tuple[Any, ...]:
        return "array", *super().form[1:]

    def read(self, plain: Plain) -> Any:
        array = np.squeeze(Numeric.read(self, _rows(plain)))
        is_transposed = array.ndim == 2 and array.shape[1:] != self.shape[1:]
        array = array.T if is_transposed else array
        return array[:, None] if array.ndim == 1 and self.shape[1:] == (1,) else array

    def gap(self, value: Any, expected: Any) -> float:
        if not self._is_large_enough(value, expected):
            return math.inf
        return float(self._gaps(value, expected).max())

    def rule(self, language: str) -> str:
        form = translate("an array, judged as a sample from a distribution", language)
        return self._rule(form, language)

    def carries(self, value: Any) -> bool:
        return bool(value.ndim and value.shape[1:] == self.shape[1:] and value.any())

    def shown(self, plain: Plain) -> Plain:
        rows = _rows(plain)
        return rows[:_SHOWN] if isinstance(rows, list) else rows

    def hint(self, value: Any, expected: Any, language: str) -> str:
        if not self._is_large_enough(value, expected):
            return translate("This sample has too few values, or the wrong shape.", language)
        if self._gaps(value, expected)[:-1].max() <= 1:
            return translate("This sample has the right shape, but is centred elsewhere.", language)
        return translate("The width or the shape of this distribution is not right.", language)

    def _is_large_enough(self, value: Any, expected: Any) -> bool:
        own, right = np.shape(value), np.shape(expected)
        return bool(own) and own[1:] == right[1:] and 2 * own[0] >= right[0]

    def _gaps(self, value: Any, expected: Any) -> Any:
        own, right = (features(hundredths(self._canonical(each))) for each in (value, expected))
        return np.vectorize(self.tolerance.gap)(own, right, self.error)


def _rows(plain: Plain) -> Plain:
    return plain.get("some", plain) if is_too_large(plain) else plain
