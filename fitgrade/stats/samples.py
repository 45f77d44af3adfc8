"""Means, intervals and serial correlation of a sample."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fitgrade.stats.arrays import Array, errors_of, require_between_0_and_1, series
from fitgrade.stats.distributions import normal_critical, t_critical


class Estimate(NamedTuple):
    value: float
    error: float


class Interval(NamedTuple):
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2


def sample_mean(values: ArrayLike) -> Estimate:
    """x̄ and its standard error s/√n, where s² = Σ(x − x̄)²/(n − 1)."""
    sample = series(values, "values")
    if sample.size < 2:
        raise ValueError("A standard error needs at least 2 values, but there is 1.")
    return Estimate(float(sample.mean()), math.sqrt(sample.var(ddof=1) / sample.size))


def weighted_mean(values: ArrayLike, sigma: ArrayLike) -> Estimate:
    """x̄ = Σ(x/σ²)/Σ(1/σ²) and its error 1/√Σ(1/σ²)."""
    sample = series(values, "values")
    weights = errors_of(sigma, sample.size) ** -2.0
    total = float(weights.sum())
    return Estimate(float(weights.dot(sample)) / total, total**-0.5)


def normal_interval(centre: float, scale: float, confidence: float = 0.95) -> Interval:
    """centre ± z·scale. The scale is σ for one measurement, and σ/√n for a mean of n."""
    return _interval(centre, scale, normal_critical(_each_tail(confidence)))


def t_interval(centre: float, scale: float, dof: float, confidence: float = 0.95) -> Interval:
    """centre ± t·scale. The scale is s/√n for the mean, and s·√(1 + 1/n) for a new measurement."""
    return _interval(centre, scale, t_critical(_each_tail(confidence), dof))


def lag_pairs(values: ArrayLike, lag: int = 1) -> tuple[Array, Array]:
    """The n − lag pairs (yᵢ, yᵢ₊lag) as two arrays, earlier then later. Nothing wraps round."""
    sample = series(values, "values")
    if not 0 < lag < sample.size:
        raise ValueError(f"The lag must be from 1 to {sample.size - 1}, but is {lag}.")
    return sample[:-lag], sample[lag:]


def correlation(x: ArrayLike, y: ArrayLike) -> float:
    """Pearson's r = Σ(x − x̄)(y − ȳ)/√(Σ(x − x̄)²·Σ(y − ȳ)²), which has the sign of the slope."""
    x = series(x, "x")
    y = series(y, "y", x.size)
    if x.min() == x.max() or y.min() == y.max():
        raise ValueError("The correlation is undefined, since x or y does not vary.")
    dx, dy = x - x.mean(), y - y.mean()
    return min(1.0, max(-1.0, float(dx.dot(dy)) / math.sqrt(dx.dot(dx) * dy.dot(dy))))


def lag_correlation(values: ArrayLike, lag: int = 1) -> float:
    """Pearson's r of the pairs in a lag plot."""
    return correlation(*lag_pairs(values, lag))


def durbin_watson(residuals: ArrayLike) -> float:
    """D = Σ(Rᵢ − Rᵢ₋₁)²/ΣRᵢ², for residuals in their order."""
    ordered = series(residuals, "residuals")
    if ordered.size < 2 or not ordered.any():
        raise ValueError("D needs at least 2 residuals that are not all zero.")
    steps = np.diff(ordered)
    return float(steps.dot(steps) / ordered.dot(ordered))


def _each_tail(confidence: float) -> float:
    require_between_0_and_1(confidence, "confidence")
    return (1 - confidence) / 2


def _interval(centre: float, scale: float, multiple: float) -> Interval:
    if not scale >= 0:
        raise ValueError(f"The scale must be 0 or more, but is {scale}.")
    return Interval(float(centre - multiple * scale), float(centre + multiple * scale))
