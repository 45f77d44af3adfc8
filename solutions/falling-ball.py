import math
from typing import Any

import numpy as np
from scipy import special

from fitgrade import (
    P_VALUE,
    Array,
    Rng,
    Table,
    absolute,
    answer,
    condition,
    data,
    figure,
    given,
    hidden,
    relative,
    stats,
    step,
)

ALPHA = 0.05


@hidden
def gate(rng: Rng) -> dict[str, float]:
    return {"mean": rng.uniform(550, 1100), "sd": rng.uniform(12, 30)}


@hidden
def timings(rng: Rng, gate: dict[str, float]) -> Array:
    """Normal, or drawn towards two peaks by a release that sometimes sticks."""
    n = rng.integers(400, 701)
    split = rng.choice([0, 0.72], p=[0.35, 0.65])
    z = split * rng.choice([-1, 1], n) + math.sqrt(1 - split**2) * rng.normal(size=n)
    return np.asarray(gate["mean"] + gate["sd"] * z).round(2)


@given
def parent(rng: Rng) -> str:
    return str(rng.choice(["known", "fitted"]))


@given
def mu(parent: str, gate: dict[str, float], timings: Array) -> float:
    return round(gate["mean"] if parent == "known" else float(timings.mean()), 1)


@given
def sigma(parent: str, gate: dict[str, float], timings: Array) -> float:
    return round(gate["sd"] if parent == "known" else float(timings.std(ddof=1)), 1)


@data
def fall_times(rng: Rng, timings: Array, mu: float, sigma: float) -> Table:
    bins = int(rng.integers(8, 16))
    width = round(5 * sigma / bins)
    edges = round(mu - width * bins / 2) + width * np.arange(bins + 1)
    return {"low": edges[:-1], "high": edges[1:], "count": np.histogram(timings, edges)[0]}


@step
def counts(fall_times: Table) -> Array:
    return fall_times["count"]


@step
def edges(fall_times: Table, mu: float, sigma: float) -> Array:
    """In standard deviations from the mean."""
    return np.asarray((np.r_[fall_times["low"], fall_times["high"][-1]] - mu) / sigma)


@condition
def no_bin_is_sparse(counts: Array, expected_counts: Array) -> bool:
    return bool(counts.min() >= 1 and expected_counts.min() >= 4)


@step
def accepted_chi2(counts: Array, edges: Array, prediction: Array) -> Array:
    """One for each accepted prediction. A slip with one must not pass as right with another."""
    others = (integrated, integrated_with_tails, integrated_and_rescaled)
    expected = [prediction, rescaled(counts, prediction), *(way(counts, edges) for way in others)]
    return np.array([stats.histogram_chi2(counts, each).statistic for each in expected])


@condition
def denominators_are_told_apart(
    counts: Array, edges: Array, prediction: Array, parent: str, accepted_chi2: Array
) -> bool:
    usual = np.array([prediction, integrated(counts, edges)])
    wrong = np.sum((counts - usual) ** 2 / counts, axis=1)
    return parent == "fitted" or not np.isclose(wrong[:, None], accepted_chi2, rtol=0.003).any()


@condition
def tails_are_told_apart(accepted_chi2: Array, dof_ball: int) -> bool:
    p = special.chdtrc(dof_ball, accepted_chi2)
    return not np.isclose(1 - p[:, None], p, rtol=0.08).any()


@condition
def p_is_in_the_tables(p_ball: float) -> bool:
    return 0.001 < p_ball < 0.9


@step
def prediction(counts: Array, edges: Array) -> Array:
    centres = (edges[1:] + edges[:-1]) / 2
    density = np.exp(-(centres**2) / 2) / math.sqrt(2 * math.pi)
    return np.asarray(counts.sum() * np.diff(edges) * density)


@prediction.method
def integrated(counts: Array, edges: Array) -> Array:
    """You integrated the Gaussian over each bin, which is the more exact way."""
    return np.asarray(counts.sum() * np.diff(special.ndtr(edges)))


@prediction.method
def integrated_with_tails(counts: Array, edges: Array) -> Array:
    """You added the tails to the outer bins. Strictly, the timings out there were not counted."""
    return np.asarray(counts.sum() * np.diff(np.r_[0, special.ndtr(edges[1:-1]), 1]))


@prediction.method
def rescaled(counts: Array, prediction: Array) -> Array:
    """You scaled the predictions to add up to $N$, which is sound."""
    return np.asarray(prediction * counts.sum() / prediction.sum())


@prediction.method
def integrated_and_rescaled(counts: Array, edges: Array) -> Array:
    """You integrated over each bin and scaled the predictions to add up to $N$, which is sound."""
    chances = np.diff(special.ndtr(edges))
    return np.asarray(counts.sum() * chances / chances.sum())


@answer(points=2, tolerance=relative(0.02) | absolute(0.1))
def expected_counts(prediction: Array) -> Array:
    """The count that the Gaussian predicts for each bin, in the order of the file."""
    return prediction


@expected_counts.mistake(credit=0.5)
def width_left_out(expected_counts: Array, fall_times: Table) -> Array:
    """A density is a probability per millisecond. Multiply it by the width of the bin."""
    return np.asarray(expected_counts / (fall_times["high"] - fall_times["low"]))


@expected_counts.mistake(credit=0.5)
def probabilities_for_counts(expected_counts: Array, counts: Array) -> Array:
    """These are the probabilities of the bins. Multiply them by the number of drops."""
    return expected_counts / int(counts.sum())


@expected_counts.mistake(credit=0.5)
def density_at_lower_edge(counts: Array, edges: Array) -> Array:
    """You took the density at the lower edge of each bin. Take it at the centre."""
    density = np.exp(-(edges[:-1] ** 2) / 2) / math.sqrt(2 * math.pi)
    return np.asarray(counts.sum() * np.diff(edges) * density)


@answer
def chi2_ball(counts: Array, expected_counts: Array) -> float:
    r"""The $\chi^2$ of the histogram."""
    return stats.histogram_chi2(counts, expected_counts).statistic


@chi2_ball.method
def observed_as_variance(counts: Array, expected_counts: Array, parent: str) -> float | None:
    """You divided by the observed counts, as the course notes advise for an unknown parent. That
    works here, but fails for an empty bin."""
    return float(np.sum((counts - expected_counts) ** 2 / counts)) if parent == "fitted" else None


@chi2_ball.mistake(credit=0.5)
def observed_in_denominator(counts: Array, expected_counts: Array, parent: str) -> float | None:
    """You divided by the observed counts. With a known parent, the variance is the expected one."""
    return float(np.sum((counts - expected_counts) ** 2 / counts)) if parent == "known" else None


@chi2_ball.mistake(credit=0.25)
def divided_by_sigma(counts: Array, expected_counts: Array) -> float:
    r"""You divided by $\sigma_j$, the root of the expected count. Divide by $\sigma_j^2$."""
    return float(np.sum((counts - expected_counts) ** 2 / np.sqrt(expected_counts)))


@chi2_ball.mistake(credit=0.25)
def denominator_squared(counts: Array, expected_counts: Array) -> float:
    """The expected count is already the variance of a count. Do not square it."""
    return float(np.sum((counts / expected_counts - 1) ** 2))


@answer
def dof_ball(counts: Array, parent: str) -> int:
    r"""The degrees of freedom $\nu$."""
    return counts.size - (1 if parent == "known" else 3)


@dof_ball.mistake(credit=0.25)
def fitted_not_subtracted(counts: Array, parent: str) -> int | None:
    r"""Here $\mu$ and $\sigma$ came from these timings, and each uses up a degree of freedom."""
    return counts.size - 1 if parent == "fitted" else None


@dof_ball.mistake(credit=0.25)
def known_subtracted(counts: Array, parent: str) -> int | None:
    r"""Here $\mu$ and $\sigma$ were known beforehand. Only $N$ came from the data."""
    return counts.size - 3 if parent == "known" else None


@dof_ball.mistake(credit=0.25)
def total_not_subtracted(dof_ball: int) -> int:
    """The prediction takes its total $N$ from the data, which uses up a degree of freedom too."""
    return dof_ball + 1


@dof_ball.mistake
def drops_for_bins(dof_ball: int, counts: Array) -> int:
    r"""You started from the number of drops. The terms of $\chi^2$ are the bins."""
    return dof_ball - counts.size + int(counts.sum())


def _density(chi2: float, dof: int) -> float:
    return float((chi2 / 2) ** (dof / 2 - 1) * np.exp(-chi2 / 2) / (2 * math.gamma(dof / 2)))


@step
def tail(chi2_ball: float, dof_ball: int) -> float:
    return stats.chi2_tail(chi2_ball, dof_ball)


@tail.mistake
def density_for_area(chi2_ball: float, dof_ball: int, accepted_chi2: Array) -> float | None:
    """This is the height of the curve, `chi2.pdf`. A p-value is an area: use `chi2.sf`."""
    height, accepted = _density(chi2_ball, dof_ball), special.chdtrc(dof_ball, accepted_chi2)
    return None if np.isclose(height, accepted, rtol=0.101, atol=0).any() else height


@answer(tolerance=P_VALUE)
def p_ball(tail: float) -> float:
    """The p-value."""
    return tail


@p_ball.method
def interpolated_in_a_table(chi2_ball: float, dof_ball: int) -> float:
    return stats.chi2_tail_from_table(chi2_ball, dof_ball)


@p_ball.mistake(credit=0.25)
def cdf_for_sf(p_ball: float) -> float:
    r"""This is the area below your $\chi^2$. The p-value is the area above it: use `chi2.sf`."""
    return 1 - p_ball


@answer(margin=0.03)
def gaussian_rejected(p_ball: float) -> bool:
    r"""Whether the Gaussian is rejected at $\alpha = 0.05$."""
    return p_ball < ALPHA


@gaussian_rejected.method
def by_critical_value(chi2_ball: float, dof_ball: int) -> bool:
    return chi2_ball > stats.chi2_critical(ALPHA, dof_ball)


@gaussian_rejected.mistake
def decision_reversed(p_ball: float) -> bool:
    r"""Your p-value says the opposite. The Gaussian is rejected when $p < \alpha$."""
    return p_ball >= ALPHA


@figure
def observed_and_expected(ax: Any, fall_times: Table, expected_counts: Array) -> None:
    low, high = fall_times["low"], fall_times["high"]
    centres = (low + high) / 2
    ax.bar(centres, fall_times["count"], high - low, alpha=0.4, label="$h_j$")
    error = np.sqrt(expected_counts)
    ax.errorbar(centres, expected_counts, error, fmt="o", color="black", label="$E_j$")
    ax.set(xlabel="$t$ (ms)", ylabel="$h$")
    ax.legend()
