import math
from itertools import permutations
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
    relative,
    stats,
    step,
)

MODELS = ("line", "parabola", "exponential", "power")
K = np.array([2, 3, 2, 2])


@data
def radio_flare(rng: Rng) -> Table:
    n = rng.integers(10, 17)
    day = (np.linspace(10, rng.uniform(28, 40), n) + rng.uniform(-0.5, 0.5, n)).round(1)
    x, fall = (day - day[0]) / np.ptp(day), rng.uniform(0.35, 0.5)
    shapes = [
        1 - (1 - fall) * x,
        1 - (1 - fall) * x * (0.65 + 0.35 * x),
        fall**x,
        fall ** (np.log(day / day[0]) / np.log(day[-1] / day[0])),
    ]
    flux = rng.uniform(12, 60) * rng.normal(rng.choice(shapes), rng.uniform(0.025, 0.04))
    return {"day": day, "flux": flux.round(2)}


@step
def n(radio_flare: Table) -> int:
    return radio_flare["day"].size


@step
def linearised(radio_flare: Table) -> list[stats.Linearised]:
    day, flux = radio_flare["day"], radio_flare["flux"]
    return [stats.linearise_exponential(day, flux), stats.linearise_power(day, flux)]


@step
def fits(radio_flare: Table, linearised: list[stats.Linearised]) -> list[stats.Fit]:
    day, flux = radio_flare["day"], radio_flare["flux"]
    curves = [stats.fit_curve(c.model, day, flux, [c.alpha, c.beta]) for c in linearised]
    return [stats.fit_line(day, flux), stats.fit_polynomial(day, flux, 2), *curves]


def lead(weights: Array) -> float:
    second, first = np.sort(weights)[-2:]
    return float(first / second)


@condition
def the_winner_leads_without_sweeping(akaike_weights: Array) -> bool:
    return 1.4 < lead(akaike_weights) < 20


@condition
def slips_are_told_from_the_other_route(
    sums: Array, linearised: list[stats.Linearised], n: int
) -> bool:
    """A slip with one kind of fit, direct or linearised, must not pass as right for the other."""
    routes = (sums, through_logarithms(sums, linearised))
    tables = [with_penalties(n * np.log(sr / n), n) for sr in routes]
    for table, other in permutations(tables):
        right = stats.akaike_weights(other["aicc"])
        if any(np.abs(slip(table) - right).max() < 0.02 for slip in (from_aic, half_left_out)):
            return False
        ratio = lead(stats.akaike_weights(table["aicc"]))
        if np.isclose([difference_for_ratio(ratio), 1 / ratio], lead(right), rtol=0.06).any():
            return False
    return True


@step
def sums(fits: list[stats.Fit]) -> Array:
    return np.array([fit.sr for fit in fits])


@sums.method
def through_logarithms(sums: Array, linearised: list[stats.Linearised]) -> Array:
    r"""You fitted lines in $\ln S$, as the course notes do. Those $S_r$ are a little above the
    minima that AIC assumes, which can change the ranking."""
    return np.array([*sums[:2], *(curve.sr for curve in linearised)])


@answer(points=2)
def flare_sr(sums: Array) -> Array:
    """The four $S_r$, in mJy²."""
    return sums


@flare_sr.mistake(credit=0.5)
def sr_of_logarithms(flare_sr: Array, linearised: list[stats.Linearised]) -> Array:
    r"""Your last two sums are in $\ln S$. Only sums over the same data, $S$, can be compared."""
    return np.array([*flare_sr[:2], *(curve.line.sr for curve in linearised)])


@flare_sr.mistake(credit=0.5)
def divided_by_dof(flare_sr: Array, n: int) -> Array:
    """These are divided by the degrees of freedom. $S_r$ is the plain sum."""
    return np.asarray(flare_sr / (n - K))


@step
def misfit(flare_sr: Array, n: int) -> Array:
    return np.asarray(n * np.log(flare_sr / n))


def with_penalties(misfit: Array, n: int, k: Array = K) -> Table:
    aic = misfit + 2 * k
    return {"aic": aic, "aicc": aic + 2 * k * (k + 1) / (n - k - 1)}


@answer(points=2, tolerance=absolute(0.1))
def criteria(misfit: Array, n: int) -> Table:
    """AIC and AICc, with a row for each model."""
    return with_penalties(misfit, n)


@criteria.method
def full_likelihood(misfit: Array, n: int) -> Table:
    r"""You kept the constant $n(1 + \ln 2\pi)$, as statsmodels does. It cancels in $\Delta$."""
    return with_penalties(misfit + n * math.log(2 * math.pi * math.e), n)


@criteria.method
def variance_counted(misfit: Array, n: int) -> Table:
    """You counted the variance in $k$, as many texts do. The course counts only the curve's."""
    return with_penalties(misfit, n, K + 1)


@criteria.method
def full_likelihood_and_variance(misfit: Array, n: int) -> Table:
    """You used the full likelihood and counted the variance in $k$, which is consistent."""
    return with_penalties(misfit + n * math.log(2 * math.pi * math.e), n, K + 1)


@criteria.mistake(credit=0.5)
def common_logarithm(misfit: Array, n: int) -> Table:
    """You used the logarithm to base 10. AIC takes the natural one, `np.log`."""
    return with_penalties(misfit / math.log(10), n)


@criteria.mistake(credit=0.5)
def sr_not_divided(misfit: Array, n: int) -> Table:
    """You took the logarithm of $S_r$. Divide it by $n$ first."""
    return with_penalties(misfit + n * math.log(n), n)


@criteria.mistake(credit=0.5)
def dof_for_n(misfit: Array, n: int) -> Table:
    """You divided $S_r$ by $n - k$. Divide by $n$: the parameters are paid for in $2k$."""
    return with_penalties(misfit + n * np.log(n / (n - K)), n)


@criteria.mistake(credit=0.5)
def one_parameter_too_few(misfit: Array, n: int) -> Table:
    """Each $k$ is one too small. Count every fitted parameter: a line has two."""
    return with_penalties(misfit, n, K - 1)


@criteria.mistake(credit=0.5)
def parabola_as_two(misfit: Array, n: int) -> Table:
    """The parabola has degree 2, but three parameters."""
    return with_penalties(misfit, n, np.full(4, 2))


@criteria.mistake(credit=0.25)
def libraries_mixed(misfit: Array, n: int) -> Table:
    r"""Only your polynomials hold the $n(1 + \ln 2\pi)$ of statsmodels. Keep to one formula."""
    return with_penalties(misfit + n * math.log(2 * math.pi * math.e) * np.array([1, 1, 0, 0]), n)


@answer(tolerance=absolute(0.01))
def akaike_weights(criteria: Table) -> Array:
    """The four Akaike weights."""
    return stats.akaike_weights(criteria["aicc"])


@akaike_weights.mistake(credit=0.5)
def from_aic(criteria: Table) -> Array:
    """These come from AIC. With so few points, use AICc, which charges more for a parameter."""
    return stats.akaike_weights(criteria["aic"])


@akaike_weights.mistake(credit=0.5)
def half_left_out(criteria: Table) -> Array:
    r"""The exponent is $-\Delta/2$. You left out the half."""
    return stats.akaike_weights(2 * criteria["aicc"])


@akaike_weights.mistake(credit=0.5)
def not_normalised(akaike_weights: Array) -> Array:
    """These do not add up to 1. Divide them by their sum."""
    return akaike_weights / float(akaike_weights.max())


@akaike_weights.mistake(credit=0.25)
def sign_lost(criteria: Table) -> Array:
    r"""The worst model has your largest weight. The exponent is negative: $-\Delta/2$."""
    return stats.akaike_weights(-criteria["aicc"])


@answer(choices=MODELS)
def best_model(criteria: Table) -> str:
    """The best supported model."""
    return MODELS[int(criteria["aicc"].argmin())]


@best_model.method
def by_weight(akaike_weights: Array) -> str:
    return MODELS[int(akaike_weights.argmax())]


@best_model.mistake
def largest_chosen(criteria: Table) -> str:
    """This model has your largest AICc. The smallest wins, even when it is negative."""
    return MODELS[int(criteria["aicc"].argmax())]


@best_model.mistake
def closest_fit_chosen(criteria: Table, flare_sr: Array) -> str | None:
    """This model has the smallest $S_r$, but AICc also charges it for its parameters."""
    closest = int(flare_sr.argmin())
    return None if closest == criteria["aicc"].argmin() else MODELS[closest]


@answer(tolerance=relative(0.03))
def evidence_ratio(akaike_weights: Array) -> float:
    """How many times better supported it is than the runner-up."""
    return lead(akaike_weights)


@evidence_ratio.mistake(credit=0.5)
def ratio_inverted(evidence_ratio: float) -> float:
    """This is upside down. The winner's weight goes on top."""
    return 1 / evidence_ratio


@evidence_ratio.mistake(credit=0.25)
def difference_for_ratio(evidence_ratio: float) -> float:
    r"""This is the difference $\Delta$. The ratio of the weights is $e^{\Delta/2}$."""
    return 2 * math.log(evidence_ratio)


@figure
def four_models(ax: Any, radio_flare: Table, fits: list[stats.Fit], akaike_weights: Array) -> None:
    t = np.linspace(radio_flare["day"].min(), radio_flare["day"].max())
    formulas = ("a_0 + a_1 t", "a_0 + a_1 t + a_2 t^2", r"\alpha e^{\beta t}", r"\alpha t^\beta")
    ax.plot(radio_flare["day"], radio_flare["flux"], "o", color="black")
    for fit, formula, weight in zip(fits, formulas, akaike_weights, strict=True):
        ax.plot(t, fit.predict(t), label=f"${formula}$, $w = {weight:.2f}$")
    ax.set(xlabel="$t$ (d)", ylabel="$S$ (mJy)")
    ax.legend()
