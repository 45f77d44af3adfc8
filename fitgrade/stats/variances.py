"""F tests: of two variances, of nested models, and of several means."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fitgrade.stats import precise
from fitgrade.stats.arrays import Array, series
from fitgrade.stats.distributions import f_tail
from fitgrade.stats.fit import Fit


@dataclass(frozen=True)
class FTest:
    statistic: float
    dof: tuple[int, int]
    """Of the numerator, then of the denominator."""

    @property
    def p(self) -> float:
        """The upper tail."""
        return f_tail(self.statistic, *self.dof)

    @property
    def p_two_sided(self) -> float:
        """Twice the smaller tail."""
        return 2 * min(self.p, 1 - self.p)


@dataclass(frozen=True)
class Anova:
    ssb: float
    """Σnᵢ(x̄ᵢ − x̄)², between the groups."""
    sse: float
    """ΣΣ(x − x̄ᵢ)², within them."""
    dof_between: int
    dof_within: int

    @property
    def msb(self) -> float:
        return self.ssb / self.dof_between

    @property
    def mse(self) -> float:
        return self.sse / self.dof_within

    @property
    def f(self) -> float:
        return self.msb / self.mse

    @property
    def p(self) -> float:
        """The upper tail."""
        return f_tail(self.f, self.dof_between, self.dof_within)


def two_variance_f(variance1: float, n1: int, variance2: float, n2: int) -> FTest:
    """F = the larger sample variance over the smaller, each with n − 1 degrees of freedom."""
    if not (variance1 > 0 and variance2 > 0) or min(n1, n2) < 2:
        raise ValueError("Each sample needs a variance above zero and at least 2 values.")
    if variance1 < variance2:
        return two_variance_f(variance2, n2, variance1, n1)
    return FTest(float(variance1 / variance2), (n1 - 1, n2 - 1))


def nested_f(simple_fit: Fit, full_fit: Fit) -> FTest:
    """F = [(Sr₁ − Sr₂)/(m₂ − m₁)]/[Sr₂/(n − m₂)], with χ² for Sr if the fits are weighted.

    The simple model must be the full one with some parameters fixed.
    """
    if not (
        np.array_equal(simple_fit.y, full_fit.y)
        and np.array_equal(simple_fit.sigma, full_fit.sigma)
    ):
        raise ValueError("The two fits must be to the same y, with the same errors.")
    added = simple_fit.dof - full_fit.dof
    if added < 1:
        raise ValueError("The second fit must have more parameters than the first.")
    if not full_fit.reduced_chi2:
        raise ValueError("F is undefined, since the full model leaves no scatter.")
    gain = (simple_fit.chi2 - full_fit.chi2) / added
    return FTest(gain / full_fit.reduced_chi2, (added, full_fit.dof))


def one_way_anova(groups: Iterable[ArrayLike]) -> Anova:
    """F = [SSB/(k − 1)]/[SSE/(N − k)] for N values in k groups, which may differ in size."""
    samples = [series(group, "Each group") for group in groups]
    k, n = len(samples), sum(sample.size for sample in samples)
    if k < 2 or all(sample.min() == sample.max() for sample in samples):
        raise ValueError("ANOVA needs at least 2 groups, and scatter within one of them.")
    ssb, sse = _sums_of_squares(samples)
    if sum(sample.dot(sample) for sample in samples) > precise.TOLERABLE_LOSS**2 * min(ssb, sse):
        with precise.high_precision():
            ssb, sse = _sums_of_squares([precise.decimals(sample) for sample in samples])
    return Anova(ssb, sse, k - 1, n - k)


def _sums_of_squares(samples: Sequence[Array] | Sequence[precise.Decimals]) -> tuple[float, float]:
    sizes = np.array([sample.size for sample in samples], dtype=samples[0].dtype)
    values = np.concatenate(samples)
    values = values - values.sum() / values.size
    counts = [sample.size for sample in samples]
    means = np.array([part.sum() for part in np.split(values, np.cumsum(counts[:-1]))]) / sizes
    between = means - values.sum() / values.size
    within = values - np.repeat(means, counts)
    return float((sizes * between * between).sum()), float((within * within).sum())
