"""Numbers, counts, arrays, tables, and values with their uncertainty."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from generator.kinds.base import Flaw, Kind
from generator.language import translatable, translate
from generator.nodes import Measured
from generator.plain import Plain, numbers_in
from generator.tolerance import EXACT, Tolerance, absolute, relative

UNCERTAINTY = relative(0.05)
"""Admits an uncertainty quoted to two figures."""
_LEFT_OUT = "the student gave no uncertainty"


@dataclass(frozen=True)
class Numeric(Kind):
    tolerance: Tolerance
    error: Any = 0
    """The standard error, where the tolerance is a fraction of it."""

    @property
    def form(self) -> tuple[Any, ...]:
        # A p-value is a plain fraction, so "4.5 %" can mean only one thing.
        return self.name, self.answer.unit or ("1" if self.tolerance.is_p_value else None)

    def _rule(self, form: str, language: str) -> str:
        parts = [form, self.tolerance.describe(language)]
        if isinstance(self.answer, Measured):
            parts = [translate("your own readings, as %(form)s", language, form=form)]
        if self.answer.unit:
            parts.insert(1, translate("in %(unit)s", language, unit=self.answer.unit))
        return ", ".join(parts)

    def mistake_gap(self, value: Any, result: Any) -> float:
        # A mistake's result is one run, and strays as far as the student's.
        return self.gap(value, result) / (math.sqrt(2) if self.tolerance.is_scatter else 1)

    def is_finite(self, expected: Any) -> bool:
        return all(map(math.isfinite, numbers_in(self.plain(expected))))

    def _canonical(self, value: Any) -> Any:
        return self.answer.equivalent(value) if self.answer.equivalent else value

    def _widest_gap(self, value: Any, expected: Any) -> float:
        value, expected = (np.squeeze(self._canonical(np.asarray(x))) for x in (value, expected))
        if value.shape != expected.shape:
            return math.inf
        errors = np.broadcast_to(self.error, expected.shape).flat
        # An element that should be 0 comes out of a computation as rounding noise.
        noise = 1e-12 * float(np.max(np.abs(expected[np.isfinite(expected)]), initial=0))
        gaps = (
            self.tolerance.gap(float(one), float(right), float(error))
            for one, right, error in zip(value.flat, expected.flat, errors, strict=True)
            if not abs(one - right) <= noise
        )
        return max(gaps, default=0.0)


class Number(Numeric):
    name = "number"

    @property
    def is_guessable(self) -> bool:
        return self.tolerance == EXACT

    def plain(self, expected: Any) -> Plain:
        return int(expected) if isinstance(expected, int | np.integer) else float(expected)

    def read(self, plain: Plain) -> Any:
        number = super().read(plain)
        # A count is passed on as an int, since a solution may index or slice with it.
        return int(number) if number.is_integer() and self.tolerance == EXACT else number

    def gap(self, value: Any, expected: Any) -> float:
        value, expected = float(self._canonical(value)), float(self._canonical(expected))
        return self.tolerance.gap(value, expected, self.error)

    def mistake_gap(self, value: Any, result: Any) -> float:
        gap = super().mistake_gap(value, result)
        if not (self.tolerance.is_p_value and gap <= 1 and result > 0.5):
            return gap
        # The wrong tail gives nearly 1. It must agree in what is left, or any guess of 1 would do.
        return max(gap, abs(value - result) / (0.25 * abs(result - round(result)) + 1e-12))

    def rule(self, language: str) -> str:
        return self._rule(translate("a number", language), language)

    def carries(self, value: Any) -> bool:
        return bool(value)

    def hint(self, value: Any, expected: Any, language: str) -> str:
        if self.gap(-value, expected) <= 1:
            return translate("The size is right, but the sign is not.", language)
        if value and expected:
            decades = round(math.log10(abs(value)) - math.log10(abs(expected)))
            if 0 < abs(decades) < 100 and self.gap(value / 10.0**decades, expected) <= 1:
                return translate(
                    "This is off by a power of ten. Check units and percentages.", language
                )
        if is_rounding_of(value, expected):
            return translate(
                "This is rounded too much. Give the value as it was computed.", language
            )
        return super().hint(value, expected, language)


def is_rounding_of(value: float, expected: float) -> bool:
    """To two figures or more. A single one, as in 300, is as likely a guess."""
    roundings = (float(f"{expected:.{figures}g}") for figures in range(2, 8))
    return value in roundings and value != float(f"{value:.1g}")


@dataclass(frozen=True)
class Array(Numeric):
    name = "array"
    shape: tuple[int, ...] = ()

    def plain(self, expected: Any) -> Plain:
        return np.asarray(expected).tolist()

    def read(self, plain: Plain) -> Any:
        # Only a bare number needs the brackets. The self-check asks for them, not to tell the size.
        array = np.array(super().read([plain] if math.prod(self.shape) == 1 else plain))
        fits = np.squeeze(array).shape == tuple(length for length in self.shape if length != 1)
        # Another shape is kept, since it may be a named mistake.
        return array.reshape(self.shape) if fits else np.squeeze(array)

    def gap(self, value: Any, expected: Any) -> float:
        return self._widest_gap(value, expected)

    def rule(self, language: str) -> str:
        return self._rule(translate("an array", language), language)

    def carries(self, value: Any) -> bool:
        return bool(value.shape == self.shape and value.any())

    def hint(self, value: Any, expected: Any, language: str) -> str:
        if value.shape != self.shape:
            return translate("This array has the wrong length or shape.", language)
        if self.gap(np.flip(value), expected) <= 1:
            return translate("The values are right, but in reverse order.", language)
        return super().hint(value, expected, language)


class Mask(Array):
    """An array of `True` and `False`."""

    def read(self, plain: Plain) -> Any:
        array = super().read(plain)
        # Later steps pick elements with it.
        return array.astype(bool) if np.isin(array, (0, 1)).all() else array

    def gap(self, value: Any, expected: Any) -> float:
        return super().gap(np.asarray(value, dtype=float), np.asarray(expected, dtype=float))


@dataclass(frozen=True)
class NumericTable(Numeric):
    name = "table"
    columns: tuple[str, ...] = ()

    def plain(self, expected: Any) -> Plain:
        return {"table": {name: np.asarray(expected[name]).tolist() for name in self.columns}}

    @property
    def form(self) -> tuple[Any, ...]:
        return *super().form, self.columns

    def read(self, plain: Plain) -> Mapping[str, Any]:
        return dict(zip(self.columns, map(np.array, super().read(plain)), strict=True))

    def gap(self, value: Any, expected: Any) -> float:
        return max(self._widest_gap(value[name], expected[name]) for name in self.columns)

    def rule(self, language: str) -> str:
        listed = ", ".join(f"`{name}`" for name in self.columns)
        form = translate("a dict or DataFrame of %(columns)s", language, columns=listed)
        return self._rule(form, language)

    def carries(self, value: Any) -> bool:
        return all(column.any() for column in value.values())

    def hint(self, value: Any, expected: Any, language: str) -> str:
        off = [n for n in self.columns if self._widest_gap(value[n], expected[n]) > 1]
        return columns_differ(off, language)


def columns_differ(names: Sequence[str], language: str) -> str:
    listed = ", ".join(f"`{name}`" for name in names)
    return translate(
        "The values under %(columns)s do not match your data.", language, columns=listed
    )


@dataclass(frozen=True)
class Measurement(Numeric):
    name = "measurement"
    right_error: float = 0
    error_scatter: float = 0
    """How far the uncertainty of a run with another seed may stray."""

    def plain(self, expected: Any) -> Plain:
        return {"value": float(expected.nominal_value), "error": float(expected.std_dev)}

    def read(self, plain: Plain) -> Any:
        from uncertainties import ufloat

        pair = super().read(plain)
        # Without an uncertainty, later answers are worked out with the right one.
        return ufloat(*pair) if pair[1:] else ufloat(pair[0], self.right_error, tag=_LEFT_OUT)

    def gap(self, value: Any, expected: Any) -> float:
        if getattr(value, "tag", None) == _LEFT_OUT:
            return math.inf
        rule = UNCERTAINTY | absolute(self.error_scatter)
        return max(self._centre_gap(value, expected), rule.gap(value.s, expected.s))

    def _centre_gap(self, value: Any, expected: Any) -> float:
        return self.tolerance.gap(self._canonical(value.n), self._canonical(expected.n), self.error)

    def rule(self, language: str) -> str:
        form = translate("a pair `(value, uncertainty)` or a `ufloat`", language)
        error = translate("the uncertainty %(rule)s", language, rule=UNCERTAINTY.describe(language))
        return f"{self._rule(form, language)}; {error}"

    def carries(self, value: Any) -> bool:
        return bool(value.n)

    def flaw(self, value: Any, expected: Any) -> Flaw | None:
        if self._centre_gap(value, expected) > 1:
            return None
        text = translatable("The value is right, but its uncertainty is not.")
        if value.tag == _LEFT_OUT:
            text = translatable("The value is right, but its uncertainty is missing.")
        return Flaw("wrong_uncertainty", 0.5, text)
