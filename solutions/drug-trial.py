import math
from typing import Any

import numpy as np

from fitgrade import (
    P_VALUE,
    Rng,
    Table,
    absolute,
    answer,
    condition,
    data,
    figure,
    given,
    stats,
    step,
)


@given
def usual_percent(rng: Rng) -> int:
    return int(rng.integers(62, 86))


@given
def alpha(rng: Rng) -> float:
    return float(rng.choice([0.01, 0.05, 0.1]))


@given
def useless_drugs(rng: Rng) -> int:
    return 20 * int(rng.integers(6, 46))


@data
def trial(rng: Rng, usual_percent: int) -> Table:
    n, p = rng.integers(3000, 12001), usual_percent / 100
    # The benefit is set in standard deviations, so that it is as hard to see in any trial.
    healthy = round(n * p + rng.uniform(0.3, 3.1) * math.sqrt(n * p * (1 - p)))
    return {"volunteers": np.array([n]), "healthy": np.array([healthy])}


@step
def volunteers(trial: Table) -> int:
    return int(trial["volunteers"][0])


@step
def healthy(trial: Table) -> int:
    return int(trial["healthy"][0])


@condition
def every_method_decides_alike(healthy: int, threshold: float) -> bool:
    return abs(healthy - threshold) > 5


@answer(tolerance=absolute(0.5))
def expected_healthy(volunteers: int, usual_percent: int) -> float:
    r"""The number $\mu$ who stay healthy on average if the drug does nothing."""
    return volunteers * usual_percent / 100


@expected_healthy.mistake(credit=0.25)
def p_and_q_swapped(volunteers: int, expected_healthy: float) -> float:
    """This is the number expected to fall ill. The trial counts those who stay healthy."""
    return volunteers - expected_healthy


@expected_healthy.mistake
def observed_for_expected(healthy: int) -> float:
    """This is the number observed. The expected number follows from $H_0$."""
    return healthy


@answer
def sigma_healthy(volunteers: int, usual_percent: int) -> float:
    r"""The standard deviation $\sigma$ of that number."""
    return math.sqrt(volunteers * usual_percent * (100 - usual_percent)) / 100


@sigma_healthy.method
def sigma_from_sample(volunteers: int, healthy: int) -> float:
    """You took $p$ from the trial. The test usually takes it from $H_0$."""
    return math.sqrt(healthy * (1 - healthy / volunteers))


@sigma_healthy.mistake(credit=0.25)
def variance_for_sigma(sigma_healthy: float) -> float:
    """This is the variance $npq$, whose root one formula in the course notes leaves out."""
    return sigma_healthy**2


@sigma_healthy.mistake(credit=0.25)
def poisson_for_binomial(volunteers: int, usual_percent: int) -> float:
    r"""$\sqrt{np}$ holds for rare events. Staying healthy is common: keep the factor $1 - p$."""
    return math.sqrt(volunteers * usual_percent / 100)


@answer(tolerance=absolute(0.5))
def threshold(expected_healthy: float, sigma_healthy: float, alpha: float) -> float:
    """The number of healthy volunteers above which $H_0$ is rejected."""
    return expected_healthy + stats.normal_critical(alpha) * sigma_healthy


@threshold.method
def first_count_that_rejects(threshold: float) -> float:
    return math.ceil(threshold)


@threshold.method
def last_count_that_does_not(threshold: float) -> float:
    return math.floor(threshold)


@threshold.method
def one_count_further(threshold: float) -> float:
    """You went one count further, as the course notes do. The first one past the limit rejects."""
    return math.ceil(threshold) + 1


@threshold.mistake(credit=0.5)
def two_sided_z(expected_healthy: float, sigma_healthy: float, alpha: float) -> float:
    r"""You split $\alpha$ between two tails. Only a benefit counts here, so it all lies above."""
    return expected_healthy + stats.normal_critical(alpha / 2) * sigma_healthy


@threshold.mistake(credit=0.25)
def two_sigma(expected_healthy: float, sigma_healthy: float) -> float:
    r"""This is $\mu + 2\sigma$, as the course notes misprint it. Find $z$ from your $\alpha$."""
    return expected_healthy + 2 * sigma_healthy


@threshold.mistake(credit=0.25)
def lower_tail(expected_healthy: float, threshold: float) -> float:
    r"""This lies below $\mu$. `norm.ppf` takes the area to the left, which is $1 - \alpha$."""
    return 2 * expected_healthy - threshold


@step
def z(healthy: int, expected_healthy: float, sigma_healthy: float) -> float:
    return (healthy - expected_healthy) / sigma_healthy


@step
def tail(z: float) -> float:
    return stats.normal_tail(z)


def _unless_near(height: float, area: float) -> float | None:
    """Where a density is this near an accepted p-value, the two cannot be told apart."""
    return None if 0.88 < height / area < 1.14 else height


@tail.mistake
def density_for_area(z: float, tail: float) -> float | None:
    """This is the height of the curve, `norm.pdf`. A p-value is an area: use `norm.sf`."""
    return _unless_near(math.exp(-(z**2) / 2) / math.sqrt(2 * math.pi), tail)


@tail.mistake
def chance_of_this_count(z: float, sigma_healthy: float) -> float:
    """This is the chance of exactly your count. The p-value is that of as many or more: use
    `sf`."""
    return math.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) / sigma_healthy


@answer(tolerance=P_VALUE)
def p_drug(tail: float) -> float:
    """The one-sided p-value of the trial."""
    return tail


@p_drug.method
def exact_binomial(healthy: int, volunteers: int, usual_percent: int) -> float:
    """You used the exact binomial test, which is sound."""
    return stats.binomial_p(healthy, volunteers, usual_percent / 100, "greater")


@p_drug.method
def continuity_correction(healthy: int, expected_healthy: float, sigma_healthy: float) -> float:
    """You applied a continuity correction, which is sound, though not needed here."""
    return stats.normal_tail((healthy - 0.5 - expected_healthy) / sigma_healthy)


@p_drug.method
def sample_variance(healthy: int, expected_healthy: float, volunteers: int) -> float:
    """You took the variance from the trial. The test usually takes it from $H_0$."""
    sigma = math.sqrt(healthy * (1 - healthy / volunteers))
    return stats.normal_tail((healthy - expected_healthy) / sigma)


@p_drug.mistake(credit=0.5)
def both_tails(p_drug: float) -> float:
    """This is two-sided. $H_1$ says that the drug helps, so only the upper tail counts."""
    return 2 * p_drug


@p_drug.mistake(credit=0.25)
def cdf_for_sf(p_drug: float) -> float:
    """This is the chance of fewer healthy volunteers. You want that of as many or more: `sf`."""
    return 1 - p_drug


# A share of a count in the thousands is no measure of a close call: the condition above is.
@answer(margin=0)
def drug_helps(p_drug: float, alpha: float) -> bool:
    """Whether $H_0$ is rejected in favour of the drug."""
    return p_drug < alpha


@drug_helps.method
def by_threshold(healthy: int, threshold: float) -> bool:
    return healthy > threshold


@drug_helps.mistake
def decision_reversed(p_drug: float, alpha: float) -> bool:
    r"""Your p-value says the opposite. $p < \alpha$ rejects "no effect", which favours the drug."""
    return p_drug >= alpha


@answer(choices=("I", "II"))
def possible_error(drug_helps: bool) -> str:
    """The type of error that you have made if your decision is wrong."""
    return "I" if drug_helps else "II"


@possible_error.mistake
def types_swapped(drug_helps: bool) -> str:
    """It is the other way round. Type I rejects a true $H_0$; Type II keeps a false one."""
    return "II" if drug_helps else "I"


@answer(tolerance=absolute(0.05))
def false_alarms(useless_drugs: int, alpha: float) -> float:
    """How many of the useless drugs pass the test on average, not rounded to a whole number."""
    return useless_drugs * alpha


@false_alarms.mistake(credit=0.25)
def confidence_for_alpha(useless_drugs: int, alpha: float) -> float:
    r"""This many are rightly turned down. A true $H_0$ is rejected with probability $\alpha$."""
    return useless_drugs * (1 - alpha)


@false_alarms.mistake
def p_for_alpha(useless_drugs: int, p_drug: float) -> float:
    r"""The p-value belongs to your one trial. The rate of Type I errors is set by $\alpha$."""
    return useless_drugs * p_drug


@figure
def rejection_region(
    ax: Any, expected_healthy: float, sigma_healthy: float, threshold: float, healthy: int
) -> None:
    z = np.linspace(-4, 4, 401)
    counts = expected_healthy + sigma_healthy * z
    chance = np.exp(-(z**2) / 2) / (sigma_healthy * math.sqrt(2 * math.pi))
    ax.plot(counts, chance, label="$H_0$")
    ax.fill_between(counts, chance, where=counts > threshold, alpha=0.4, label=r"$\alpha$")
    ax.axvline(healthy, color="black", label=f"$x = {healthy}$")
    ax.set(xlabel="$x$", ylabel="$P(x)$")
    ax.legend()
