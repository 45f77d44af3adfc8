"""Tests on counts: of successes in n trials, and in the bins of histograms."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fitgrade.stats.arrays import Array, positive, require_between_0_and_1, series
from fitgrade.stats.distributions import chi2_tail, normal_tail

Alternative = Literal["two-sided", "greater", "less"]


@dataclass(frozen=True)
class CountTest:
    mean: float
    sigma: float
    z: float
    p: float


@dataclass(frozen=True)
class Chi2Test:
    statistic: float
    dof: int

    @property
    def p(self) -> float:
        """The upper tail."""
        return chi2_tail(self.statistic, self.dof)


def count_z_test(
    count: float,
    n: int,
    p0: float,
    alternative: Alternative = "two-sided",
    *,
    continuity: bool = False,
) -> CountTest:
    """z = (count − μ)/σ with μ = n·p₀ and σ = √(n·p₀(1 − p₀)).

    With ``continuity``, the tail starts half a count early, so that it holds all of ``count``.
    """
    _check_trials(count, n, p0, alternative)
    mean, sigma = float(n * p0), math.sqrt(n * p0 * (1 - p0))
    excess = float(count - mean)
    if continuity:
        inwards = math.copysign(min(0.5, abs(excess)), excess)
        excess -= {"greater": 0.5, "less": -0.5, "two-sided": inwards}[alternative]
    z = excess / sigma
    if alternative == "two-sided":
        return CountTest(mean, sigma, z, 2 * normal_tail(abs(z)))
    return CountTest(mean, sigma, z, normal_tail(z if alternative == "greater" else -z))


def binomial_p(count: int, n: int, p0: float, alternative: Alternative = "two-sided") -> float:
    """The exact p-value of a count, from P(k) = C(n, k)·p₀ᵏ(1 − p₀)ⁿ⁻ᵏ.

    One-sided, it is the tail that includes ``count``. Two-sided, it is the sum over all counts
    that are no likelier than this one, as in ``scipy.stats.binomtest``.
    """
    _check_trials(count, n, p0, alternative)
    if count != int(count):
        raise ValueError(f"The count must be a whole number, but is {count}.")
    if alternative == "greater":
        return _at_least(count, n, p0)
    if alternative == "less":
        return _at_least(n - count, n, 1 - p0)
    k = np.arange(n + 1)
    log_odds = math.log(p0 / (1 - p0))
    log_chance = k * log_odds - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    # The margin keeps rounding from parting counts that are equally likely.
    likelier = k[log_chance > log_chance[int(count)] + 1e-7]
    if not likelier.size:
        return 1.0
    return _at_least(likelier[-1] + 1, n, p0) + _at_least(n - likelier[0] + 1, n, 1 - p0)


def histogram_chi2(observed: ArrayLike, expected: ArrayLike, fitted: int = 0) -> Chi2Test:
    """χ² = Σ(observed − expected)²/expected, with ν = bins − 1 − ``fitted``.

    ``fitted`` counts the parent's parameters that were taken from the sample, its size aside.
    """
    counts = _counts(observed, "observed")
    model = positive(series(expected, "expected", counts.size), "expected")
    return Chi2Test(float(((counts - model) ** 2 / model).sum()), counts.size - 1 - fitted)


def two_histogram_chi2(first: ArrayLike, second: ArrayLike, *, normalise: bool = False) -> Chi2Test:
    """χ² = Σ(g − h)²/(g + h), with ν = bins. Bins that are empty in both do not count.

    With ``normalise`` only the shapes are compared: for totals G and H,
    χ² = Σ(Hg − Gh)²/(GH(g + h)), with ν = bins − 1.
    """
    g = _counts(first, "first")
    h = _counts(second, "second", g.size)
    used = g + h > 0
    g, h = g[used], h[used]
    balance = math.sqrt(h.sum() / g.sum()) if normalise else 1.0
    statistic = ((g * balance - h / balance) ** 2 / (g + h)).sum()
    return Chi2Test(float(statistic), g.size - normalise)


def _at_least(count: float, n: int, p0: float) -> float:
    if count > n:
        return 0.0
    return float(special.betainc(count, n - count + 1, p0)) if count else 1.0


def _check_trials(count: float, n: int, p0: float, alternative: str) -> None:
    require_between_0_and_1(p0, "p0")
    if n < 1 or not 0 <= count <= n:
        raise ValueError(f"A count of {count} cannot come from {n} trials.")
    if alternative not in ("two-sided", "greater", "less"):
        raise ValueError(f"alternative must be two-sided, greater or less, but is {alternative!r}.")


def _counts(values: ArrayLike, name: str, size: int | None = None) -> Array:
    counts = series(values, name, size)
    if counts.min() < 0 or not counts.any():
        raise ValueError(f"{name} must hold counts: none below zero, and not all zero.")
    return counts
