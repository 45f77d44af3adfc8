import math
from typing import Any

import numpy as np

from fitgrade import P_VALUE, Array, Rng, Table, answer, condition, data, figure, stats, step

ALPHA = 0.05


@data
def meteors(rng: Rng) -> Table:
    magnitude = 4.5 - 0.5 * np.arange(rng.integers(7, 16))[::-1]
    rate = rng.uniform(12, 25) * np.linspace(1, 2.5, magnitude.size) ** 2
    tilt = magnitude - np.average(magnitude, weights=rate)
    # Both changes are scaled by what they add to χ² on average.
    tilt *= rng.choice([-3.7, 0, 3.7], p=[0.43, 0.14, 0.43]) / np.sqrt(rate @ tilt**2 / 2)
    surge = rng.choice([-1, 1]) * rng.uniform(0.5, 2.3) / np.sqrt(rate.sum() / 2)
    second = rng.poisson(rate * np.exp(surge + tilt))
    return {"magnitude": magnitude, "first": rng.poisson(rate), "second": second}


@step
def g(meteors: Table) -> Array:
    return meteors["first"]


@step
def h(meteors: Table) -> Array:
    return meteors["second"]


@condition
def no_bin_is_sparse(g: Array, h: Array) -> bool:
    return bool(min(g.min(), h.min()) >= 5)


@condition
def p_is_in_the_tables(p_counts: float, p_shapes: float) -> bool:
    return min(p_counts, p_shapes) > 0.001 and max(p_counts, p_shapes) < 0.9


@answer
def chi2_counts(g: Array, h: Array) -> float:
    r"""The $\chi^2$ between the counts as they are."""
    return stats.two_histogram_chi2(g, h).statistic


@chi2_counts.mistake(credit=0.25)
def first_night_as_model(g: Array, h: Array) -> float:
    """You treated the first night as an exact model. Both nights scatter: add their variances."""
    return float(np.sum((g - h) ** 2 / g))


@chi2_counts.mistake(credit=0.25)
def second_night_as_model(g: Array, h: Array) -> float:
    """You treated the second night as an exact model. Both nights scatter: add their variances."""
    return float(np.sum((g - h) ** 2 / h))


@chi2_counts.mistake(credit=0.25)
def counts_as_errors(g: Array, h: Array) -> float:
    """A count is its own variance, not its own standard deviation. Do not square it."""
    return float(np.sum((g - h) ** 2 / (g**2 + h**2)))


def _density(chi2: float, dof: int) -> float:
    return float((chi2 / 2) ** (dof / 2 - 1) * np.exp(-chi2 / 2) / (2 * math.gamma(dof / 2)))


@step
def counts_tail(chi2_counts: float, g: Array) -> float:
    return stats.chi2_tail(chi2_counts, g.size)


@counts_tail.mistake
def density_for_counts(chi2_counts: float, g: Array) -> float:
    """This is the height of the curve, `chi2.pdf`. A p-value is an area: use `chi2.sf`."""
    return _density(chi2_counts, g.size)


@answer(tolerance=P_VALUE)
def p_counts(counts_tail: float) -> float:
    """Its p-value."""
    return counts_tail


@p_counts.method
def counts_in_a_table(chi2_counts: float, g: Array) -> float:
    return stats.chi2_tail_from_table(chi2_counts, g.size)


@p_counts.mistake(credit=0.5)
def one_dof_too_few(chi2_counts: float, g: Array) -> float | None:
    r"""Nothing was scaled to match, so every bin is free: $\nu$ is the number of bins."""
    p = stats.chi2_tail(chi2_counts, g.size - 1)
    return p if p < 0.5 else None  # above that, one degree of freedom hardly shows


@p_counts.mistake(credit=0.25)
def cdf_for_counts(p_counts: float) -> float:
    r"""This is the area below your $\chi^2$. The p-value is the area above it: use `chi2.sf`."""
    return 1 - p_counts


@answer(margin=0.02)
def counts_differ(p_counts: float) -> bool:
    """Whether equal rates in every bin are rejected."""
    return p_counts < ALPHA


@counts_differ.method
def counts_by_critical_value(chi2_counts: float, g: Array) -> bool:
    return chi2_counts > stats.chi2_critical(ALPHA, g.size)


@counts_differ.mistake
def counts_decision_reversed(p_counts: float) -> bool:
    """Your p-value says the opposite. It is a small $p$ that shows a difference."""
    return p_counts >= ALPHA


@answer
def night_scale(g: Array, h: Array) -> float:
    """The factor $c$."""
    return float(g.sum() / h.sum())


@night_scale.mistake(credit=0.5)
def scale_inverted(night_scale: float) -> float:
    """This is upside down. Multiplied by $c$, the second night's total must equal the first's."""
    return 1 / night_scale


@answer
def chi2_shapes(g: Array, h: Array, night_scale: float) -> float:
    r"""The $\chi^2$ between the shapes."""
    return float(np.sum((g - night_scale * h) ** 2 / (g + night_scale**2 * h)))


@chi2_shapes.method
def contingency_table(g: Array, h: Array) -> float:
    """You pooled the variances, as the test of a contingency table does. That is sound."""
    return stats.two_histogram_chi2(g, h, normalise=True).statistic


@chi2_shapes.mistake(credit=0.5)
def scaled_counts_as_variance(
    g: Array, h: Array, night_scale: float, chi2_shapes: float
) -> float | None:
    """You put the scaled counts into the course notes' formula. That is close while $c$ is near 1,
    but the variance of $c h_j$ is $c^2 h_j$."""
    chi2 = float(np.sum((g - night_scale * h) ** 2 / (g + night_scale * h)))
    return (
        None if np.isclose(chi2, [chi2_shapes, contingency_table(g, h)], rtol=0.002).any() else chi2
    )


@chi2_shapes.mistake(credit=0.5)
def variance_not_scaled(g: Array, h: Array, night_scale: float) -> float:
    """Scaling a count by $c$ scales its variance by $c^2$. Your denominator is unscaled."""
    return float(np.sum((g - night_scale * h) ** 2 / (g + h)))


@step
def shapes_tail(chi2_shapes: float, g: Array) -> float:
    return stats.chi2_tail(chi2_shapes, g.size - 1)


@shapes_tail.mistake
def density_for_shapes(chi2_shapes: float, g: Array) -> float:
    """This is the height of the curve, `chi2.pdf`. A p-value is an area: use `chi2.sf`."""
    return _density(chi2_shapes, g.size - 1)


@answer(tolerance=P_VALUE)
def p_shapes(shapes_tail: float) -> float:
    """Its p-value."""
    return shapes_tail


@p_shapes.method
def shapes_in_a_table(chi2_shapes: float, g: Array) -> float:
    return stats.chi2_tail_from_table(chi2_shapes, g.size - 1)


@p_shapes.mistake(credit=0.5)
def one_dof_too_many(chi2_shapes: float, g: Array) -> float | None:
    r"""Making the totals equal uses up one degree of freedom: $\nu$ is the bins minus 1."""
    p = stats.chi2_tail(chi2_shapes, g.size)
    return p if p < 0.6 else None


@p_shapes.mistake(credit=0.25)
def cdf_for_shapes(p_shapes: float) -> float:
    r"""This is the area below your $\chi^2$. The p-value is the area above it: use `chi2.sf`."""
    return 1 - p_shapes


@answer(margin=0.02)
def shapes_differ(p_shapes: float) -> bool:
    """Whether equal shapes are rejected."""
    return p_shapes < ALPHA


@shapes_differ.method
def shapes_by_critical_value(chi2_shapes: float, g: Array) -> bool:
    return chi2_shapes > stats.chi2_critical(ALPHA, g.size - 1)


@shapes_differ.mistake
def shapes_decision_reversed(p_shapes: float) -> bool:
    """Your p-value says the opposite. It is a small $p$ that shows a difference."""
    return p_shapes >= ALPHA


@figure
def both_nights(ax: Any, meteors: Table, g: Array, h: Array) -> None:
    ax.errorbar(meteors["magnitude"] - 0.05, g, np.sqrt(g), fmt="o", label="$g_j$")
    ax.errorbar(meteors["magnitude"] + 0.05, h, np.sqrt(h), fmt="s", label="$h_j$")
    ax.set(xlabel="$m$", ylabel="$N$")
    ax.legend()
