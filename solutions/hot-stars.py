import math
from typing import Any

import numpy as np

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
    relative,
    stats,
    step,
)

LETTERS = ("A", "B", "C", "D")
SIDES: Array = np.array([-1, 1])


@given
def claimed_percent(rng: Rng) -> int:
    return int(rng.integers(20, 39))


@given
def first_reading(rng: Rng) -> int:
    """Which of the statement's four readings of a p-value is listed first."""
    return int(rng.integers(4))


@data
def spectral_census(rng: Rng, claimed_percent: int) -> Table:
    n, p = rng.integers(200, 901), claimed_percent / 100
    # Below both critical values, between them, or above both.
    size = rng.uniform(*rng.choice([(0.8, 1.75), (2.12, 2.4), (2.8, 3.3)], p=[0.35, 0.25, 0.4]))
    z = rng.choice(SIDES) * size
    hot = round(n * p + z * math.sqrt(n * p * (1 - p)))
    return {"stars": np.array([n]), "hot": np.array([hot])}


@step
def stars(spectral_census: Table) -> int:
    return int(spectral_census["stars"][0])


@step
def hot(spectral_census: Table) -> int:
    return int(spectral_census["hot"][0])


@step
def mu(stars: int, claimed_percent: int) -> float:
    return stars * claimed_percent / 100


@step
def sigma(mu: float, stars: int) -> float:
    return math.sqrt(mu * (1 - mu / stars))


@sigma.mistake(credit=0.25)
def variance_for_sigma(sigma: float) -> float:
    r"""You used $npq$ for $\sigma$, as one formula in the course notes does. Take its root."""
    return sigma**2


@step
def sample_sigma(hot: int, stars: int) -> float:
    return math.sqrt(hot * (1 - hot / stars))


@condition
def count_is_clear_of_the_limits(hot: int, range_5: Array, range_1: Array) -> bool:
    return bool(np.abs(np.r_[range_5, range_1] - hot).min() > 1)


@answer(tolerance=relative(0.005) | absolute(0.005))
def z_hot(hot: int, mu: float, sigma: float) -> float:
    """The $z$ of the count, with its sign."""
    return (hot - mu) / sigma


@z_hot.method
def z_with_continuity_correction(z_hot: float, sigma: float) -> float:
    """You applied a continuity correction, which is sound, though not needed here."""
    return z_hot - math.copysign(0.5 / sigma, z_hot)


@z_hot.method
def z_with_sample_variance(hot: int, mu: float, sample_sigma: float) -> float:
    """You took the variance from the sample. The test usually takes it from $H_0$."""
    return (hot - mu) / sample_sigma


@z_hot.mistake(credit=0.5)
def sign_reversed(z_hot: float) -> float:
    """The sign is wrong: $z$ is observed minus expected, so too few hot stars make it negative."""
    return -z_hot


@step
def tail(z_hot: float) -> float:
    return stats.normal_tail(abs(z_hot))


@step
def accepted_tails(
    z_hot: float, sigma: float, sample_sigma: float, hot: int, stars: int, claimed_percent: int
) -> Array:
    z = abs(z_hot)
    normal = map(stats.normal_tail, (z, z - 0.5 / sigma, z * sigma / sample_sigma))
    return np.array([*normal, exact_binomial(hot, stars, claimed_percent) / 2])


def _unless_near(height: float, areas: Array) -> float | None:
    """Where a density is this near an accepted p-value, the two cannot be told apart."""
    return None if np.isclose(height, areas, rtol=0.101, atol=0).any() else height


@tail.mistake
def density_for_area(z_hot: float, accepted_tails: Array) -> float | None:
    """This is the height of the curve, `norm.pdf`. A p-value is an area: use `norm.sf`."""
    return _unless_near(math.exp(-(z_hot**2) / 2) / math.sqrt(2 * math.pi) / 2, accepted_tails)


@tail.mistake
def density_doubled(z_hot: float, accepted_tails: Array) -> float | None:
    """You doubled the height of the curve, `norm.pdf`. A tail is an area: use `norm.sf`."""
    return _unless_near(math.exp(-(z_hot**2) / 2) / math.sqrt(2 * math.pi), accepted_tails)


@answer(tolerance=P_VALUE)
def p_hot(tail: float) -> float:
    """The two-sided p-value."""
    return 2 * tail


@p_hot.method
def exact_binomial(hot: int, stars: int, claimed_percent: int) -> float:
    """You used the exact binomial test, which is sound."""
    return stats.binomial_p(hot, stars, claimed_percent / 100)


@p_hot.method
def p_with_continuity_correction(hot: int, stars: int, claimed_percent: int) -> float:
    """You applied a continuity correction, which is sound."""
    return stats.count_z_test(hot, stars, claimed_percent / 100, continuity=True).p


@p_hot.mistake(credit=0.5)
def one_tail(p_hot: float) -> float:
    """This is one tail, as the course notes print it. $H_1$ is two-sided, so double it."""
    return p_hot / 2


@p_hot.mistake(credit=0.25)
def cdf_for_sf(p_hot: float) -> float:
    """This is the area on the near side of your $z$. Take the tail beyond it, and double that."""
    return 1 - p_hot / 2


@p_hot.mistake(credit=0.25)
def wrong_tail_doubled(p_hot: float) -> float:
    """A probability cannot exceed 1. Double the smaller tail: use `norm.sf(abs(z))`."""
    return 2 - p_hot


def limits(mu: float, sigma: float, tail: float) -> Array:
    return mu + SIDES * stats.normal_critical(tail) * sigma


def whole_counts(ends: Array) -> Array:
    return np.array([np.ceil(ends[0]), np.floor(ends[1])])


@answer(tolerance=absolute(0.5))
def range_5(mu: float, sigma: float) -> Array:
    r"""The acceptance range at $\alpha = 0.05$, as `[low, high]`."""
    return limits(mu, sigma, 0.025)


@range_5.method
def whole_counts_at_5(range_5: Array) -> Array:
    return whole_counts(range_5)


@range_5.method
def two_sigma(mu: float, sigma: float) -> Array:
    r"""You used $\pm 2\sigma$, the rule of thumb for $\pm 1.96\sigma$."""
    return np.array([mu - 2 * sigma, mu + 2 * sigma])


@range_5.method
def sample_variance_at_5(mu: float, sample_sigma: float) -> Array:
    """You took the variance from the sample. The test usually takes it from $H_0$."""
    return limits(mu, sample_sigma, 0.025)


@range_5.mistake(credit=0.5)
def one_sided_at_5(mu: float, sigma: float) -> Array:
    """This leaves 5 % in each tail. The two tails share it: 2.5 % each, so $z = 1.96$."""
    return limits(mu, sigma, 0.05)


@range_5.mistake(credit=0.25)
def centred_on_count_at_5(hot: int, sigma: float) -> Array:
    """This is centred on your count. The acceptance range is centred on what $H_0$ expects."""
    return limits(hot, sigma, 0.025)


@answer(tolerance=absolute(0.5))
def range_1(mu: float, sigma: float) -> Array:
    r"""The acceptance range at $\alpha = 0.01$, as `[low, high]`."""
    return limits(mu, sigma, 0.005)


@range_1.method
def whole_counts_at_1(range_1: Array) -> Array:
    return whole_counts(range_1)


@range_1.method
def sample_variance_at_1(mu: float, sample_sigma: float) -> Array:
    """You took the variance from the sample. The test usually takes it from $H_0$."""
    return limits(mu, sample_sigma, 0.005)


@range_1.mistake(credit=0.5)
def one_sided_at_1(mu: float, sigma: float) -> Array:
    """This leaves 1 % in each tail. The two tails share it: 0.5 % each, so $z = 2.576$."""
    return limits(mu, sigma, 0.01)


@range_1.mistake(credit=0.25)
def centred_on_count_at_1(hot: int, sigma: float) -> Array:
    """This is centred on your count. The acceptance range is centred on what $H_0$ expects."""
    return limits(hot, sigma, 0.005)


@answer(margin=0.02)
def rejected_at_5(p_hot: float) -> bool:
    r"""Whether $H_0$ is rejected at $\alpha = 0.05$."""
    return p_hot < 0.05


@rejected_at_5.method
def by_z_at_5(z_hot: float) -> bool:
    return abs(z_hot) > stats.normal_critical(0.025)


@rejected_at_5.method
def by_range_at_5(hot: int, range_5: Array) -> bool:
    return not range_5.min() <= hot <= range_5.max()


@rejected_at_5.mistake
def reversed_at_5(p_hot: float) -> bool:
    r"""Your p-value says the opposite. $H_0$ is rejected when $p < \alpha$."""
    return p_hot >= 0.05


@answer(margin=0.02)
def rejected_at_1(p_hot: float) -> bool:
    r"""Whether $H_0$ is rejected at $\alpha = 0.01$."""
    return p_hot < 0.01


@rejected_at_1.method
def by_z_at_1(z_hot: float) -> bool:
    return abs(z_hot) > stats.normal_critical(0.005)


@rejected_at_1.method
def by_range_at_1(hot: int, range_1: Array) -> bool:
    return not range_1.min() <= hot <= range_1.max()


@rejected_at_1.mistake
def reversed_at_1(p_hot: float) -> bool:
    r"""Your p-value says the opposite. This stricter level rejects only when $p < 0.01$."""
    return p_hot >= 0.01


def letter(reading: int, first_reading: int) -> str:
    return LETTERS[(reading - first_reading) % 4]


@answer(choices=LETTERS)
def p_meaning(first_reading: int) -> str:
    """The letter of the right reading."""
    return letter(2, first_reading)


@p_meaning.mistake
def chance_of_hypothesis(first_reading: int) -> str:
    """A test gives no probability to a model. That would need more than the count."""
    return letter(0, first_reading)


@p_meaning.mistake
def chance_of_error(first_reading: int) -> str:
    """Whether a rejection is wrong depends on whether $H_0$ is true, which $p$ does not tell."""
    return letter(1, first_reading)


@p_meaning.mistake
def chance_of_this_count(first_reading: int) -> str:
    """Any one count is unlikely, even the expected one, so its probability tests nothing."""
    return letter(3, first_reading)


@figure
def both_ranges(ax: Any, mu: float, sigma: float, hot: int, range_5: Array, range_1: Array) -> None:
    x = np.arange(round(mu - 4 * sigma), round(mu + 4 * sigma))
    ax.bar(x, np.exp(-(((x - mu) / sigma) ** 2) / 2) / (sigma * math.sqrt(2 * math.pi)))
    ax.axvspan(*range_1, color="grey", alpha=0.15, label=r"$\alpha = 0.01$")
    ax.axvspan(*range_5, color="orange", alpha=0.2, label=r"$\alpha = 0.05$")
    ax.axvline(hot, color="black", label=f"$x = {hot}$")
    ax.set(xlabel="$x$", ylabel=r"$P(x \mid H_0)$")
    ax.legend()
