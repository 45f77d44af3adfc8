import math
from typing import Any

import numpy as np

from fitgrade import P_VALUE, Rng, Table, answer, condition, data, figure, stats, step

ALPHA = 0.05


@data
def coin(rng: Rng) -> Table:
    flips = rng.integers(200, 2001)
    # The bias is set in standard deviations, so that it is as hard to see for any number of flips.
    bias = rng.choice([-2.7, 0, 2.7]) * 0.5 / math.sqrt(flips)
    return {"flips": np.array([flips]), "heads": np.array([rng.binomial(flips, 0.5 + bias)])}


@step
def flips(coin: Table) -> int:
    return int(coin["flips"][0])


@step
def heads(coin: Table) -> int:
    return int(coin["heads"][0])


@condition
def p_is_in_the_tables(p_value: float) -> bool:
    return 0.002 < p_value < 0.8


@answer
def expected_heads(flips: int) -> float:
    r"""The number of heads that a fair coin gives on average, $\mu$."""
    return flips / 2


@expected_heads.mistake
def observed_for_expected(heads: int) -> float:
    """This is the number that you observed. The expected number follows from the hypothesis."""
    return heads


@answer
def sigma_heads(flips: int) -> float:
    r"""The standard deviation $\sigma$ of that number."""
    return math.sqrt(flips * 0.5 * 0.5)


@sigma_heads.method
def sigma_from_sample(flips: int, heads: int) -> float:
    """You took $p$ from the sample. The test usually takes it from the hypothesis."""
    return math.sqrt(heads * (1 - heads / flips))


@sigma_heads.mistake(credit=0.25)
def variance_for_sigma(sigma_heads: float) -> float:
    """This is the variance, $npq$. The standard deviation is its square root."""
    return sigma_heads**2


@sigma_heads.mistake(credit=0.25)
def q_left_out(flips: int) -> float:
    r"""$\sqrt{np}$ holds for rare events. For a coin, keep the factor $q = 1 - p$."""
    return math.sqrt(flips / 2)


@sigma_heads.mistake(credit=0.25)
def sigma_of_proportion(sigma_heads: float, flips: int) -> float:
    """This is the standard deviation of the share of heads. That of their number is wanted."""
    return sigma_heads / flips


@answer
def z(heads: int, expected_heads: float, sigma_heads: float) -> float:
    """The $z$ of your count, with its sign."""
    return (heads - expected_heads) / sigma_heads


@z.method
def z_with_continuity_correction(z: float, sigma_heads: float) -> float:
    """You applied a continuity correction, which is sound, though not needed here."""
    return z - math.copysign(0.5 / sigma_heads, z)


@z.method
def z_with_sample_variance(heads: int, expected_heads: float, flips: int) -> float:
    """You took the variance from the sample. The test usually takes it from the hypothesis."""
    return (heads - expected_heads) / math.sqrt(heads * (1 - heads / flips))


@z.mistake(credit=0.25)
def divided_by_variance(z: float, sigma_heads: float) -> float:
    r"""You divided by $npq$, as the course notes misprint it. Divide by $\sqrt{npq}$."""
    return z / sigma_heads


@z.mistake(credit=0.5)
def sign_reversed(z: float) -> float:
    """The sign is wrong: $z$ is observed minus expected, and negative for too few heads."""
    return -z


@answer(tolerance=P_VALUE)
def p_value(z: float) -> float:
    """The two-sided p-value."""
    return 2 * stats.normal_tail(abs(z))


@p_value.method
def exact_binomial(heads: int, flips: int) -> float:
    """You used the exact binomial test or a continuity correction, which is sound."""
    return min(1, 2 * stats.binomial_p(max(heads, flips - heads), flips, 0.5, "greater"))


@p_value.mistake(credit=0.5)
def one_tail(p_value: float) -> float:
    """This is one tail. A coin can be biased either way, so double it."""
    return p_value / 2


@p_value.mistake(credit=0.25)
def cdf_for_sf(p_value: float) -> float:
    """This is the area on the near side of your $z$. Take the tail beyond it, and double that."""
    return 1 - p_value / 2


@p_value.mistake(credit=0.25)
def wrong_tail_doubled(p_value: float) -> float:
    """A probability cannot exceed 1. Double the smaller tail: use `norm.sf(abs(z))`."""
    return 2 - p_value


@answer
def coin_biased(p_value: float) -> bool:
    r"""Whether a fair coin is rejected at $\alpha = 0.05$."""
    return p_value < ALPHA


@coin_biased.method
def by_critical_value(z: float) -> bool:
    return abs(z) > stats.normal_critical(ALPHA / 2)


@coin_biased.mistake
def decision_reversed(p_value: float) -> bool:
    r"""Your p-value says the opposite. A fair coin is rejected when $p < \alpha$."""
    return p_value >= ALPHA


@figure
def both_tails(ax: Any, z: float) -> None:
    x = np.linspace(-4, 4, 401)
    density = np.exp(-(x**2) / 2) / math.sqrt(2 * math.pi)
    ax.plot(x, density)
    ax.fill_between(x, density, where=np.abs(x) >= abs(z), alpha=0.4, label="$p$")
    ax.axvline(z, color="black")
    ax.set(xlabel="$z$")
    ax.legend()
