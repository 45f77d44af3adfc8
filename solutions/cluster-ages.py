from typing import Any

import numpy as np
from scipy import special

from fitgrade import P_VALUE, Array, Rng, Table, answer, condition, data, figure, stats, step

ALPHA = 0.05


@data
def clusters(rng: Rng) -> Table:
    sizes = rng.integers(5, 11, rng.integers(3, 6))
    scatter = rng.uniform(0.5, 0.9)
    means = rng.uniform(4, 7) + rng.normal(0, rng.choice([0.1, 0.75]) * scatter, sizes.size)
    return {
        "cluster": np.repeat(list("ABCDE")[: sizes.size], sizes),
        "age": rng.normal(np.repeat(means, sizes), scatter).round(2),
    }


@step
def groups(clusters: Table) -> list[Array]:
    """The ages, cluster by cluster."""
    names = dict.fromkeys(clusters["cluster"].tolist())
    return [clusters["age"][clusters["cluster"] == name] for name in names]


@step
def anova(groups: list[Array]) -> stats.Anova:
    return stats.one_way_anova(groups)


@step
def means(groups: list[Array]) -> Array:
    return np.array([group.sum() / group.size for group in groups])


@condition
def p_is_in_the_tables(anova: stats.Anova) -> bool:
    return 0.001 < anova.p < 0.8


@answer
def ssb(anova: stats.Anova) -> float:
    """The sum of squares between the clusters, in Gyr²."""
    return anova.ssb


@ssb.mistake(credit=0.25)
def sizes_left_out(means: Array, clusters: Table) -> float:
    """Each cluster's squared deviation must be multiplied by its number of stars."""
    return float(np.sum((means - clusters["age"].mean()) ** 2))


@ssb.mistake(credit=0.5)
def mean_of_means(means: Array, groups: list[Array]) -> float | None:
    """The clusters differ in size, so the grand mean is that of all stars, not of the means."""
    sizes = np.array([group.size for group in groups])
    return float(sizes @ (means - means.mean()) ** 2) if np.ptp(sizes) else None


@ssb.mistake(credit=0.5)
def mean_square_between(anova: stats.Anova) -> float:
    """This is the mean square. The sum of squares is not yet divided by $k - 1$."""
    return anova.msb


@ssb.mistake(credit=0.25)
def within_for_between(anova: stats.Anova) -> float:
    """This is the sum of squares within the clusters."""
    return anova.sse


@answer
def sse(anova: stats.Anova) -> float:
    """The sum of squares within the clusters, in Gyr²."""
    return anova.sse


@sse.mistake
def total_sum_of_squares(anova: stats.Anova) -> float:
    """This is the total sum of squares. Measure each star from its own cluster's mean."""
    return anova.ssb + anova.sse


@sse.mistake(credit=0.5)
def mean_square_within(anova: stats.Anova) -> float:
    """This is the mean square. The sum of squares is not yet divided by $N - k$."""
    return anova.mse


@sse.mistake(credit=0.25)
def between_for_within(anova: stats.Anova) -> float:
    """This is the sum of squares between the clusters."""
    return anova.ssb


@answer
def f_stat(ssb: float, sse: float, anova: stats.Anova) -> float:
    """The $F$ statistic."""
    return (ssb / anova.dof_between) / (sse / anova.dof_within)


@f_stat.mistake(credit=0.25)
def f_inverted(f_stat: float) -> float:
    """This is upside down, as in one sentence of the course notes. Take between over within."""
    return 1 / f_stat


@f_stat.mistake(credit=0.25)
def sums_for_mean_squares(ssb: float, sse: float) -> float:
    """Divide each sum of squares by its degrees of freedom before you take the ratio."""
    return ssb / sse


@answer
def f_critical(anova: stats.Anova) -> float:
    r"""The critical $F$ at $\alpha = 0.05$."""
    return stats.f_critical(ALPHA, anova.dof_between, anova.dof_within)


@f_critical.mistake(credit=0.25)
def dof_swapped(anova: stats.Anova) -> float:
    """The degrees of freedom are swapped. The numerator's, $k - 1$, come first."""
    return stats.f_critical(ALPHA, anova.dof_within, anova.dof_between)


@f_critical.mistake(credit=0.25)
def wrong_tail(anova: stats.Anova) -> float:
    r"""This cuts off the lower tail. Use `f.ppf` with $1 - \alpha$, or `f.isf` with $\alpha$."""
    return stats.f_critical(1 - ALPHA, anova.dof_between, anova.dof_within)


@f_critical.mistake(credit=0.5)
def alpha_halved(anova: stats.Anova) -> float:
    r"""ANOVA rejects only for a large $F$, so all of $\alpha$ lies in the upper tail."""
    return stats.f_critical(ALPHA / 2, anova.dof_between, anova.dof_within)


@f_critical.mistake
def observed_for_critical(anova: stats.Anova) -> float:
    """`f_oneway` returns the observed $F$. The critical value comes from the $F$ distribution."""
    return anova.f


def _density(x: float, dof1: int, dof2: int) -> float:
    ratio = dof1 / dof2
    shape = x ** (dof1 / 2 - 1) * (1 + ratio * x) ** (-(dof1 + dof2) / 2)
    return float(ratio ** (dof1 / 2) * shape / special.beta(dof1 / 2, dof2 / 2))


@step
def tail(f_stat: float, anova: stats.Anova) -> float:
    return stats.f_tail(f_stat, anova.dof_between, anova.dof_within)


@tail.mistake
def density_for_area(f_stat: float, anova: stats.Anova) -> float:
    """This is the height of the curve, `f.pdf`. A p-value is an area: use `f.sf`."""
    return _density(f_stat, anova.dof_between, anova.dof_within)


@answer(tolerance=P_VALUE)
def p_anova(tail: float) -> float:
    """The p-value."""
    return tail


@p_anova.mistake(credit=0.25)
def cdf_for_sf(p_anova: float) -> float:
    """This is the area below your $F$. The p-value is the area above it: use `f.sf`."""
    return 1 - p_anova


@p_anova.mistake(credit=0.5)
def p_doubled(p_anova: float) -> float:
    """Do not double it: only a large $F$ speaks against equal ages."""
    return 2 * p_anova


@answer
def ages_differ(p_anova: float) -> bool:
    r"""Whether equal mean ages are rejected at $\alpha = 0.05$."""
    return p_anova < ALPHA


@ages_differ.method
def by_critical_value(f_stat: float, f_critical: float) -> bool:
    return f_stat > f_critical


@ages_differ.mistake
def decision_reversed(p_anova: float) -> bool:
    r"""Your p-value says the opposite. Equal ages are rejected when $p < \alpha$."""
    return p_anova >= ALPHA


@figure
def ages_by_cluster(ax: Any, clusters: Table, means: Array) -> None:
    ax.plot(clusters["cluster"], clusters["age"], "o", alpha=0.6)
    ax.plot(list(dict.fromkeys(clusters["cluster"])), means, "_", markersize=30)
    ax.axhline(clusters["age"].mean(), color="grey", linestyle=":")
    ax.set(ylabel="Gyr")
