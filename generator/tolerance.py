"""How near an answer must be. The same object marks the answer and states the rule."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

from generator.language import translate

# A value typed exactly at the limit must not fail through binary rounding.
_BOUNDARY = 1 + 1e-9


@dataclass(frozen=True)
class Tolerance:
    """A value passes if any one rule admits it. Join rules with ``|``."""

    relative: float = 0
    absolute: float = 0
    figures: int | None = None
    decimals: int | None = None
    error_fraction: float = 0
    error: Callable[..., Any] | None = None
    rounded_to: int | None = None
    """The right value passes when rounded to this many figures, though its neighbours do not."""
    is_p_value: bool = False
    is_scatter: bool = field(default=False, repr=False)
    """The error is how far a run with another seed may stray."""

    def __or__(self, other: "Tolerance") -> "Tolerance":
        rules = {
            rule.name: getattr(other, rule.name)
            for rule in fields(self)
            if getattr(other, rule.name) != rule.default
        }
        return Tolerance(**(vars(self) | rules))

    @property
    def shrinks_to_zero(self) -> bool:
        """Whether a value near zero is left with no room at all."""
        fixed = (
            self.absolute
            or self.error
            or self.is_scatter
            or self.decimals is not None
            or self.is_p_value
        )
        return bool(self.relative or self.figures) and not fixed

    def width(self, expected: float, error: float = 0) -> float:
        """How far from ``expected`` a value may lie."""
        width = max(self.relative * abs(expected), self.absolute, self.error_fraction * abs(error))
        if self.decimals is not None:
            width = max(width, 0.5 * 10.0**-self.decimals)
        if self.figures and expected:
            leading_digit = math.floor(math.log10(abs(expected)))
            width = max(width, 0.5 * 10.0 ** (leading_digit + 1 - self.figures))
        # Graded p-values exceed 1e-6. A carried one may be far smaller, and 1 - cdf gives 0 there.
        return max(width, 1e-15 if self.is_p_value else 1e-12 * abs(expected))

    def gap(self, value: float, expected: float, error: float = 0) -> float:
        """The distance from ``expected`` in widths: up to 1 passes."""
        if value == expected:
            return 0.0
        if not (math.isfinite(value) and math.isfinite(expected)):
            return math.inf
        width = self.width(expected, error) * _BOUNDARY
        gap = abs(value - expected) / width if width else math.inf
        return 1.0 if gap > 1 and self._is_rounding(value, expected) else gap

    def _is_rounding(self, value: float, expected: float) -> bool:
        if not self.rounded_to or abs(value - expected) > abs(expected) / 2:
            return False
        # Either side of a tie: 0.3125 is 0.312 to Python and 0.313 to a person.
        roundings = (f"{expected * (1 + side):.{self.rounded_to}g}" for side in (-1e-9, 1e-9))
        return any(math.isclose(value, float(rounding)) for rounding in roundings)

    def describe(self, language: str) -> str:
        rules = []
        if self.relative:
            percent = f"{100 * self.relative:g}"
            rules.append(translate("within %(percent)s%%", language, percent=percent))
        if self.absolute:
            width = f"{self.absolute:g}"
            rules.append(translate("within ±%(width)s", language, width=width))
        if self.figures:
            rules.append(translate("to %(n)s significant figures", language, n=self.figures))
        if self.decimals is not None:
            rules.append(translate("to %(n)s decimal places", language, n=self.decimals))
        if self.is_scatter:
            rules.append(translate("within the scatter between seeds", language))
        elif self.error_fraction:
            share = f"{self.error_fraction:g}"
            rules.append(translate("within %(share)s standard errors", language, share=share))
        if self.rounded_to:
            rules.append(translate("rounded to %(n)s or more figures", language, n=self.rounded_to))
        either = translate("or", language)
        return f" {either} ".join(rules) or translate("exactly", language)


def relative(fraction: float) -> Tolerance:
    """Within this fraction of the right value."""
    return Tolerance(relative=fraction)


def absolute(width: float) -> Tolerance:
    """Within this distance of the right value."""
    return Tolerance(absolute=width)


def significant_figures(count: int) -> Tolerance:
    """Within half a unit of the right value's last significant figure."""
    return Tolerance(figures=count)


def decimals(count: int) -> Tolerance:
    """Within half a unit of the last decimal place."""
    return Tolerance(decimals=count)


def standard_errors(fraction: float, *, of: Callable[..., Any]) -> Tolerance:
    """Within a fraction of the value's standard error.

    ``of`` gives that error and names what it needs, as in ``of=lambda fit: fit.errors[0]``.
    """
    return Tolerance(error_fraction=fraction, error=of)


EXACT = Tolerance()
DEFAULT = Tolerance(relative=1e-3, rounded_to=3)
P_VALUE = Tolerance(relative=0.05, is_p_value=True)
"""Wide enough for a printed table, or a statistic rounded to three figures."""
