import math
from typing import Any

import numpy as np

from fitgrade import (
    Array,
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

MODELS = ("constant", "trend", "planet")
K = np.array([1, 2, 3])
STRENGTHS = ("weak", "positive", "strong", "very strong")


@given
def period(rng: Rng) -> float:
    return round(rng.uniform(9, 25), 2)


@data
def star_velocities(rng: Rng, period: float) -> Table:
    day = np.sort(rng.uniform(0, 90, rng.integers(18, 31))).round(2)
    phase = 2 * np.pi * day / period + rng.uniform(0, 2 * np.pi)
    shape = rng.choice([0 * day, (day - 45) / 26, math.sqrt(2) * np.sin(phase)], p=[0.2, 0.4, 0.4])
    signal = shape * rng.choice([-1, 1]) * rng.uniform(0.5, 1.1)
    velocity = rng.uniform(-20, 20) + rng.uniform(2, 5) * rng.normal(signal)
    return {"day": day, "velocity": velocity.round(2)}


def designs(day: Array, period: float) -> list[Array]:
    one, phase = np.ones(day.size), 2 * np.pi * day / period
    return [one[:, None], np.c_[one, day], np.c_[one, np.sin(phase), np.cos(phase)]]


@step
def n(star_velocities: Table) -> int:
    return star_velocities["day"].size


@step
def fits(star_velocities: Table, period: float) -> list[stats.Fit]:
    return [
        stats.fit_linear(z, star_velocities["velocity"])
        for z in designs(star_velocities["day"], period)
    ]


@condition
def there_is_a_winner(delta_bic: float) -> bool:
    return delta_bic > 0.6


@answer(points=2)
def wobble_sr(fits: list[stats.Fit]) -> Array:
    """The three $S_r$, in (m/s)²."""
    return np.array([fit.sr for fit in fits])


@wobble_sr.mistake(credit=0.5)
def two_pi_left_out(wobble_sr: Array, star_velocities: Table, period: float) -> Array:
    r"""Your planet's phase is $t/P$. A full orbit is $2\pi$ radians: use $2\pi t/P$."""
    design = designs(star_velocities["day"], 2 * np.pi * period)[2]
    return np.array([*wobble_sr[:2], stats.fit_linear(design, star_velocities["velocity"]).sr])


@wobble_sr.mistake(credit=0.5)
def planet_without_constant(wobble_sr: Array, star_velocities: Table, period: float) -> Array:
    r"""Your planet model lacks $\gamma$. Its design matrix needs a column of ones."""
    design = designs(star_velocities["day"], period)[2][:, 1:]
    return np.array([*wobble_sr[:2], stats.fit_linear(design, star_velocities["velocity"]).sr])


@wobble_sr.mistake(credit=0.5)
def divided_by_dof(wobble_sr: Array, n: int) -> Array:
    """These are divided by the degrees of freedom. $S_r$ is the plain sum."""
    return np.asarray(wobble_sr / (n - K))


@answer(points=2, tolerance=absolute(0.15))
def bics(wobble_sr: Array, n: int) -> Array:
    """The three values of BIC."""
    return np.array([stats.bic(sr, n, k) for sr, k in zip(wobble_sr, K, strict=True)])


@bics.method
def full_likelihood(bics: Array, n: int) -> Array:
    r"""You kept the constant $n(1 + \ln 2\pi)$, as statsmodels does. It cancels in a difference."""
    return bics + n * math.log(2 * math.pi * math.e)


@bics.method
def variance_counted(bics: Array, n: int) -> Array:
    """You counted the variance in $k$, as many texts do. It cancels in a difference."""
    return bics + math.log(n)


@bics.method
def full_likelihood_and_variance(bics: Array, n: int) -> Array:
    """You used the full likelihood and counted the variance in $k$, which is consistent."""
    return bics + n * math.log(2 * math.pi * math.e) + math.log(n)


@bics.mistake(credit=0.25)
def aic_for_bic(bics: Array, n: int) -> Array:
    r"""This is AIC, with the penalty $2k$. BIC charges $k \ln n$."""
    return np.asarray(bics + K * (2 - math.log(n)))


@bics.mistake(credit=0.5)
def common_logarithm(bics: Array) -> Array:
    """You used the logarithm to base 10. BIC takes the natural one, `np.log`."""
    return bics / math.log(10)


@bics.mistake(credit=0.25)
def n_and_k_swapped(bics: Array, n: int) -> Array:
    r"""Your penalty is $n \ln k$. It is $k \ln n$: each parameter costs $\ln n$."""
    return np.asarray(bics - K * math.log(n) + n * np.log(K))


@bics.mistake(credit=0.5)
def sr_not_divided(bics: Array, n: int) -> Array:
    """You took the logarithm of $S_r$. Divide it by $n$ first."""
    return bics + n * math.log(n)


@bics.mistake(credit=0.5)
def period_counted(bics: Array, n: int) -> Array:
    """The period was given, not fitted, so the planet has three parameters."""
    return np.asarray(bics + np.array([0, 0, math.log(n)]))


@bics.mistake(credit=0.25)
def libraries_mixed(bics: Array, n: int) -> Array:
    r"""Only your last two hold the $n(1 + \ln 2\pi)$ of statsmodels. Keep to one formula."""
    return np.asarray(bics + n * math.log(2 * math.pi * math.e) * np.array([0, 1, 1]))


@answer(choices=MODELS)
def preferred_model(bics: Array) -> str:
    """The model that BIC prefers."""
    return MODELS[int(bics.argmin())]


# Each goes by what was chosen, not by what is right, so that it gives nothing away.
@preferred_model.mistake
def simplest_chosen(preferred_model: str) -> str | None:
    """The smallest BIC wins: not the largest, nor the simplest model as such."""
    return None if preferred_model == "constant" else "constant"


@preferred_model.mistake
def most_flexible_chosen(preferred_model: str) -> str | None:
    """The smallest BIC wins: not the largest, nor the closest fit as such."""
    return None if preferred_model == "planet" else "planet"


@answer(tolerance=absolute(0.15))
def delta_bic(bics: Array) -> float:
    """The second smallest BIC minus the smallest."""
    return float(np.sort(bics)[1] - bics.min())


@delta_bic.mistake(credit=0.5)
def against_the_worst(bics: Array) -> float:
    """You compared the winner with the worst model. Its real rival is the runner-up."""
    return float(np.ptp(bics))


@delta_bic.mistake(credit=0.75)
def sign_reversed(delta_bic: float) -> float:
    """The sign is wrong. Subtract the smaller BIC from the larger."""
    return -delta_bic


@answer(choices=STRENGTHS, margin=0.03)
def evidence(delta_bic: float) -> str:
    """The strength of the evidence against the runner-up."""
    return STRENGTHS[int(np.searchsorted([2, 6, 10], abs(delta_bic)))]


@figure
def three_models(
    ax: Any, star_velocities: Table, period: float, fits: list[stats.Fit], bics: Array
) -> None:
    t = np.linspace(0, 90, 400)
    ax.plot(star_velocities["day"], star_velocities["velocity"], "o", color="black")
    for fit, design, k, bic in zip(fits, designs(t, period), K, bics, strict=True):
        ax.plot(t, design @ fit.parameters, label=f"$k = {k}$, BIC = {bic:.1f}")
    ax.set(xlabel="$t$ (d)", ylabel="$v$ (m/s)")
    ax.legend()
