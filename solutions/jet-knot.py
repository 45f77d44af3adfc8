import math
from typing import Any

import numpy as np

from fitgrade import P_VALUE, Array, Rng, Table, answer, condition, data, figure, given, stats, step

READINGS = ("overestimated", "about right", "underestimated")
# The power of the errors that a fit takes for σ: the right one, then those of the mistakes.
WEIGHTINGS = (1, 0, 2, 0.5, -1, -2, -0.5)


@data
def knot(rng: Rng) -> Table:
    year = np.sort(rng.choice(np.arange(20, 121), rng.integers(10, 27), replace=False)) / 10
    error = rng.uniform(0.04, 0.2, year.size).round(3)
    # A bend that no line can follow, scaled by what it adds to χ² on average.
    bend = stats.fit_line(year, year**2, error)
    speeding_up = bend.residuals * np.sqrt(rng.choice([0, 17], p=[0.35, 0.65]) / bend.chi2)
    track = rng.uniform(0.8, 3) + rng.uniform(0.4, 1.6) * year + speeding_up
    return {"year": year, "separation": rng.normal(track, error).round(3), "error": error}


@given
def alpha(rng: Rng) -> float:
    return float(rng.choice([0.01, 0.05, 0.1]))


@given
def other_reduced_chi2(rng: Rng) -> float:
    return round(float(rng.uniform(*rng.choice([(0.08, 0.3), (0.93, 1.07), (3, 8)]))), 2)


@step
def line(knot: Table) -> Array:
    return stats.fit_line(knot["year"], knot["separation"], knot["error"]).parameters


@line.mistake(credit=0.5)
def unweighted(knot: Table) -> Array:
    """Your fit is unweighted, as in the course notes. The test needs the line of least χ²."""
    return stats.fit_line(knot["year"], knot["separation"]).parameters


@line.mistake(credit=0.5)
def weights_squared(knot: Table) -> Array:
    r"""Your squared residuals are weighted by $1/\sigma^4$: the errors were squared twice.
    `curve_fit` takes $\sigma$ as `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and
    `WLS` takes $1/\sigma^2$."""
    return stats.fit_line(knot["year"], knot["separation"], knot["error"] ** 2).parameters


@line.mistake(credit=0.5)
def weights_not_squared(knot: Table) -> Array:
    r"""Your squared residuals are weighted by $1/\sigma$, not by $1/\sigma^2$. `curve_fit` takes
    $\sigma$ as `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and `WLS` takes
    $1/\sigma^2$."""
    return stats.fit_line(knot["year"], knot["separation"], np.sqrt(knot["error"])).parameters


@line.mistake(credit=0.25)
def errors_as_weights(knot: Table) -> Array:
    r"""Your weights are upside down, so the worst points count most. `curve_fit` takes $\sigma$ as
    `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and `WLS` takes $1/\sigma^2$."""
    return stats.fit_line(knot["year"], knot["separation"], 1 / knot["error"]).parameters


@line.mistake(credit=0.25)
def variances_as_weights(knot: Table) -> Array:
    r"""Your weights are upside down and squared twice, so the worst points count most. `curve_fit`
    takes $\sigma$ as `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and `WLS` takes
    $1/\sigma^2$."""
    return stats.fit_line(knot["year"], knot["separation"], knot["error"] ** -2).parameters


@line.mistake(credit=0.25)
def errors_as_squared_weights(knot: Table) -> Array:
    r"""Your squared residuals are multiplied by $\sigma$, so the worst points count most.
    `curve_fit` takes $\sigma$ as `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and
    `WLS` takes $1/\sigma^2$."""
    return stats.fit_line(knot["year"], knot["separation"], knot["error"] ** -0.5).parameters


@line.mistake(credit=0.25)
def order_reversed(line: Array) -> Array:
    """Slope and intercept are swapped. `np.polyfit` lists the highest power first."""
    return line[::-1]


@line.mistake(credit=0.5)
def not_converted(knot: Table) -> Array:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    return np.polynomial.Polynomial.fit(
        knot["year"], knot["separation"], 1, w=1 / knot["error"]
    ).coef


@condition
def the_weights_matter(knot: Table, line: Array) -> bool:
    slips = (unweighted, weights_squared, weights_not_squared, errors_as_weights)
    return not any(np.allclose(slip(knot), line, rtol=0.006) for slip in slips)


@condition
def p_is_in_the_tables(p_knot: float) -> bool:
    return 0.001 < p_knot < 0.9


@answer
def knot_start(line: Array) -> float:
    """The intercept $a_0$, in mas."""
    return float(line[0])


@answer
def knot_speed(line: Array) -> float:
    """The slope $a_1$, in mas per year."""
    return float(line[1])


@step
def residuals(knot: Table, knot_start: float, knot_speed: float) -> Array:
    return np.asarray(knot["separation"] - knot_start - knot_speed * knot["year"])


@answer
def chi2_knot(residuals: Array, knot: Table) -> float:
    r"""The $\chi^2$ of your line."""
    return float(np.sum((residuals / knot["error"]) ** 2))


def _fit_behind(a0: float, a1: float, knot: Table) -> stats.Fit | None:
    """The mistaken fit that gives these coefficients, if any, so that it is charged only once."""
    fits = [
        stats.fit_line(knot["year"], knot["separation"], knot["error"] ** power)
        for power in WEIGHTINGS
    ]
    gaps = [np.abs(np.array([a0, a1]) / fit.parameters - 1).max() for fit in fits]
    is_a_slip = gaps[0] > 0.001 and min(gaps) < 0.005
    return fits[int(np.argmin(gaps))] if is_a_slip else None


@chi2_knot.method
def chi2_of_own_fit(chi2_knot: float, knot_start: float, knot_speed: float, knot: Table) -> float:
    fit = _fit_behind(knot_start, knot_speed, knot)
    return fit.chi2 if fit else chi2_knot


@chi2_knot.mistake
def errors_left_out(residuals: Array) -> float:
    """This is the plain sum of squares. Divide each residual by its error first."""
    return float(residuals @ residuals)


@chi2_knot.mistake(credit=0.25)
def errors_not_squared(residuals: Array, knot: Table) -> float:
    r"""You divided the squared residuals by $\sigma$. Divide them by $\sigma^2$."""
    return float(np.sum(residuals**2 / knot["error"]))


@chi2_knot.mistake(credit=0.5)
def reduced_for_chi2(chi2_knot: float, residuals: Array) -> float:
    r"""This is the reduced $\chi^2$. The test takes $\chi^2$ itself, not divided by $\nu$."""
    return chi2_knot / (residuals.size - 2)


@answer
def dof_knot(knot: Table) -> int:
    r"""The degrees of freedom $\nu$."""
    return knot["year"].size - 2


@dof_knot.mistake
def one_parameter_counted(dof_knot: int) -> int:
    """A line has two fitted parameters, and each uses up one degree of freedom."""
    return dof_knot + 1


@dof_knot.mistake
def no_parameter_counted(dof_knot: int) -> int:
    """This is the number of points. Subtract the number of fitted parameters."""
    return dof_knot + 2


@answer
def chi2_limit(alpha: float, dof_knot: int) -> float:
    r"""The critical $\chi^2$."""
    return stats.chi2_critical(alpha, dof_knot)


@chi2_limit.mistake(credit=0.25)
def lower_tail(alpha: float, dof_knot: int) -> float:
    r"""This cuts off the lower tail. Use `chi2.ppf` with $1 - \alpha$, or `chi2.isf`."""
    return stats.chi2_critical(1 - alpha, dof_knot)


@chi2_limit.mistake(credit=0.5)
def alpha_halved(alpha: float, dof_knot: int) -> float:
    r"""Only a large $\chi^2$ speaks against the line, so all of $\alpha$ is in the upper tail."""
    return stats.chi2_critical(alpha / 2, dof_knot)


def _density(chi2: float, dof: int) -> float:
    return float((chi2 / 2) ** (dof / 2 - 1) * np.exp(-chi2 / 2) / (2 * math.gamma(dof / 2)))


@step
def tail(chi2_knot: float, dof_knot: int) -> float:
    return stats.chi2_tail(chi2_knot, dof_knot)


@tail.mistake
def density_for_area(chi2_knot: float, dof_knot: int) -> float:
    """This is the height of the curve, `chi2.pdf`. A p-value is an area: use `chi2.sf`."""
    return _density(chi2_knot, dof_knot)


@answer(tolerance=P_VALUE)
def p_knot(tail: float) -> float:
    """The p-value."""
    return tail


@p_knot.method
def interpolated_in_a_table(chi2_knot: float, dof_knot: int) -> float:
    return stats.chi2_tail_from_table(chi2_knot, dof_knot)


@p_knot.mistake(credit=0.25)
def cdf_for_sf(p_knot: float) -> float:
    r"""This is the area below your $\chi^2$. The p-value is the area above it: use `chi2.sf`."""
    return 1 - p_knot


@p_knot.mistake(credit=0.5)
def p_doubled(p_knot: float) -> float:
    r"""Do not double it: only a large $\chi^2$ speaks against the line."""
    return 2 * p_knot


@p_knot.mistake(credit=0.25)
def reduced_chi2_looked_up(chi2_knot: float, dof_knot: int, p_knot: float) -> float | None:
    r"""This is near 1, as when $\chi^2/\nu$ is put into the distribution. It takes $\chi^2$."""
    # For a small p this cannot be told from 1 − p.
    return stats.chi2_tail(chi2_knot / dof_knot, dof_knot) if p_knot > 0.07 else None


@answer(margin=0.02)
def line_rejected(p_knot: float, alpha: float) -> bool:
    """Whether steady motion is rejected."""
    return p_knot < alpha


@line_rejected.method
def by_critical_value(chi2_knot: float, chi2_limit: float) -> bool:
    return chi2_knot > chi2_limit


@line_rejected.mistake
def decision_reversed(p_knot: float, alpha: float) -> bool:
    r"""Your p-value says the opposite. The line is rejected when $p < \alpha$."""
    return p_knot >= alpha


@answer(choices=READINGS)
def other_errors(other_reduced_chi2: float) -> str:
    """What the other team's errors are."""
    return READINGS[int(np.searchsorted([0.5, 2], other_reduced_chi2))]


# Each goes by what was chosen, not by what is right, so that it gives nothing away.
@other_errors.mistake
def taken_for_too_small(other_errors: str) -> str | None:
    r"""The errors are in the denominator. Work out what errors that are too small would do to
    $\chi^2_\nu$."""
    return None if other_errors == "underestimated" else "underestimated"


@other_errors.mistake
def taken_for_too_large(other_errors: str) -> str | None:
    r"""The errors are in the denominator. Work out what errors that are too large would do to
    $\chi^2_\nu$."""
    return None if other_errors == "overestimated" else "overestimated"


@figure
def residuals_of_the_line(ax: Any, knot: Table, residuals: Array) -> None:
    ax.errorbar(knot["year"], residuals, knot["error"], fmt="o")
    ax.axhline(0, color="grey")
    ax.set(xlabel="$t$", ylabel="$r - a_0 - a_1 t$ (mas)")
