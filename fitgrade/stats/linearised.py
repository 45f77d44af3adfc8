"""Curves that become straight lines once x or y is transformed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from fitgrade.stats.arrays import Array, frozen, positive, series
from fitgrade.stats.fit import Fit
from fitgrade.stats.linear import fit_line


@dataclass(frozen=True, eq=False)
class Linearised:
    """A curve from an unweighted line in the transformed variables.

    That is another estimator than ``fit_curve``: its Sr on y is not the least possible.
    """

    alpha: float
    beta: float
    line: Fit
    """The line itself. Its r², Sr and errors refer to the transformed variables."""
    x: Array = field(repr=False)
    y: Array = field(repr=False)
    model: Callable[[Array, float, float], Array] = field(repr=False)

    def predict(self, x: ArrayLike) -> Array:
        """ŷ at x, on the original scale."""
        return self.model(np.asarray(x, dtype=np.float64), self.alpha, self.beta)

    @cached_property
    def residuals(self) -> Array:
        """y − ŷ on the original scale."""
        return frozen(self.y - self.predict(self.x))

    @property
    def sr(self) -> float:
        """Σ(y − ŷ)² on the original scale."""
        return float(self.residuals.dot(self.residuals))

    @property
    def r2(self) -> float:
        """1 − Sr/St on the original scale."""
        return 1 - self.sr / float(self.y.var() * self.y.size)


def linearise_exponential(x: ArrayLike, y: ArrayLike) -> Linearised:
    """y = α·exp(βx), from ln y = a₀ + a₁x: α = exp(a₀) and β = a₁."""
    x, y = series(x, "x"), series(y, "y")
    line = fit_line(x, np.log(positive(y, "y")))
    a0, a1 = line.parameters.tolist()
    return Linearised(float(np.exp(a0)), a1, line, x, y, lambda x, a, b: a * np.exp(b * x))


def linearise_power(x: ArrayLike, y: ArrayLike) -> Linearised:
    """y = α·x^β, from ln y = a₀ + a₁·ln x: α = exp(a₀) and β = a₁."""
    x, y = series(x, "x"), series(y, "y")
    line = fit_line(np.log(positive(x, "x")), np.log(positive(y, "y")))
    a0, a1 = line.parameters.tolist()
    return Linearised(float(np.exp(a0)), a1, line, x, y, lambda x, a, b: a * x**b)


def linearise_rational(x: ArrayLike, y: ArrayLike) -> Linearised:
    """y = αx/(β + x), from 1/y = a₀ + a₁/x: α = 1/a₀ and β = a₁/a₀."""
    x, y = series(x, "x"), series(y, "y")
    if not (x.all() and y.all()):
        raise ValueError("x or y holds a zero, which has no reciprocal. Leave that point out.")
    line = fit_line(1 / x, 1 / y)
    a0, a1 = line.parameters.tolist()
    return Linearised(1 / a0, a1 / a0, line, x, y, lambda x, a, b: a * x / (b + x))
