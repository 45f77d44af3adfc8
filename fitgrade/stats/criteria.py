"""Information criteria, in the course's form: k counts the curve's parameters only."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fitgrade.stats.arrays import Array, series


def aic(sr: float, n: int, k: int) -> float:
    """AIC = n·ln(Sr/n) + 2k."""
    return _misfit(sr, n) + 2 * k


def aicc(sr: float, n: int, k: int) -> float:
    """AICc = AIC + 2k(k + 1)/(n − k − 1)."""
    if n <= k + 1:
        raise ValueError(f"AICc of {k} parameters needs at least {k + 2} points, but has {n}.")
    return aic(sr, n, k) + 2 * k * (k + 1) / (n - k - 1)


def bic(sr: float, n: int, k: int) -> float:
    """BIC = n·ln(Sr/n) + k·ln n."""
    return _misfit(sr, n) + k * math.log(n)


def akaike_weights(criteria: ArrayLike) -> Array:
    """wᵢ = exp(−Δᵢ/2) / Σ exp(−Δ/2), where Δᵢ = AICᵢ − min AIC."""
    values = series(criteria, "criteria")
    support: Array = np.exp((values.min() - values) / 2)
    return support / float(support.sum())


def _misfit(sr: float, n: int) -> float:
    if not sr > 0:
        raise ValueError(f"AIC and BIC need Sr above zero, but it is {sr}. Give the data scatter.")
    return n * math.log(sr / n)
