from collections.abc import Callable
from typing import Any

import numpy as np

from fitgrade import Array, Rng, Table, answer, data, decimals, figure, standard_errors, stats, step

ORIGIN = 1960
Curve = Callable[[float], float]


@data
def keeling(rng: Rng) -> Table:
    between = rng.choice(np.arange(1962, 2004), rng.integers(9, 13), replace=False)
    year = np.sort(np.r_[ORIGIN, between, 2010])
    t = year - ORIGIN
    trend = rng.uniform(314, 319) + rng.uniform(0.7, 0.95) * t + rng.uniform(0.011, 0.015) * t**2
    return {"year": year, "co2": (trend + rng.normal(0, 0.8, t.size)).round(2)}


@step
def parabola(keeling: Table) -> stats.Fit:
    return stats.fit_polynomial(keeling["year"] - ORIGIN, keeling["co2"], 2)


@step
def line(keeling: Table) -> stats.Fit:
    return stats.fit_line(keeling["year"] - ORIGIN, keeling["co2"])


@step
def coefficients(parabola: stats.Fit) -> Array:
    return parabola.parameters


@coefficients.mistake(credit=0.25)
def calendar_year_as_t(coefficients: Array) -> Array:
    """You fitted against the calendar year. Subtract 1960 first."""
    a0, a1, a2 = coefficients
    return np.array([a0 - a1 * ORIGIN + a2 * ORIGIN**2, a1 - 2 * a2 * ORIGIN, a2])


@coefficients.mistake(credit=0.25)
def order_reversed(coefficients: Array) -> Array:
    """The coefficients are in reverse order. `np.polyfit` lists the highest power first."""
    return coefficients[::-1]


@coefficients.mistake(credit=0.5)
def not_converted(keeling: Table) -> Array:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    return np.polynomial.Polynomial.fit(keeling["year"], keeling["co2"], 2).coef


# A relative tolerance would let any reading near 316 ppm pass for a0.
@answer(tolerance=standard_errors(0.1, of=lambda parabola: parabola.errors[0]) | decimals(1))
def a0(coefficients: Array) -> float:
    """The constant term, in ppm."""
    return float(coefficients[0])


@a0.mistake
def first_reading(keeling: Table) -> float:
    """This is the reading of 1960. $a_0$ is the fitted curve's value then, which differs."""
    return float(keeling["co2"][0])


@a0.mistake
def intercept_of_line(line: stats.Fit) -> float:
    """This belongs to the straight line. A parabola is a polynomial of degree 2."""
    return float(line.parameters[0])


@answer
def a1(coefficients: Array) -> float:
    """The coefficient of $t$, in ppm per year."""
    return float(coefficients[1])


@a1.mistake
def slope_of_line(line: stats.Fit) -> float:
    """This is the slope of the straight line. A parabola is a polynomial of degree 2."""
    return float(line.parameters[1])


@answer
def a2(coefficients: Array) -> float:
    """The coefficient of $t^2$, in ppm per year²."""
    return float(coefficients[2])


@step
def curve(a0: float, a1: float, a2: float) -> Curve:
    """The concentration, as a function of $t$."""
    return lambda t: a0 + a1 * t + a2 * t**2


@curve.mistake(credit=0.25)
def origin_forgotten(a0: float, a1: float, a2: float) -> Curve:
    """You put the calendar year into the curve. Its variable is $t$ = year − 1960."""
    return lambda t: a0 + a1 * (t + ORIGIN) + a2 * (t + ORIGIN) ** 2


@curve.mistake(credit=0.5)
def coefficients_rounded(a0: float, a1: float, a2: float) -> Curve:
    """You rounded the coefficients to two decimals first. The error in $a_2$ grows as $t^2$."""
    return lambda t: round(a0, 2) + round(a1, 2) * t + round(a2, 2) * t**2


@answer(
    tolerance=standard_errors(0.1, of=lambda parabola: parabola.prediction_error(45)) | decimals(1)
)
def co2_2005(curve: Curve) -> float:
    """The parabola's value for 2005, in ppm."""
    return curve(2005 - ORIGIN)


@co2_2005.mistake
def line_used_for_2005(line: stats.Fit) -> float:
    """This comes from the straight line. Use the parabola."""
    return line.predict(2005 - ORIGIN)


@answer(
    tolerance=standard_errors(0.1, of=lambda parabola: parabola.prediction_error(70)) | decimals(1)
)
def co2_2030(curve: Curve) -> float:
    """The parabola's value for 2030, in ppm."""
    return curve(2030 - ORIGIN)


@co2_2030.mistake(credit=0.75)
def end_of_2030(curve: Curve) -> float:
    """You used $t = 71$, the end of 2030. The year itself is $t = 70$."""
    return curve(2031 - ORIGIN)


@co2_2030.mistake
def line_used_for_2030(line: stats.Fit) -> float:
    """This comes from the straight line, which misses the speeding up. Use the parabola."""
    return line.predict(2030 - ORIGIN)


@step
def sr_parabola(a0: float, a1: float, a2: float, keeling: Table) -> float:
    t = keeling["year"] - ORIGIN
    residuals = keeling["co2"] - (a0 + a1 * t + a2 * t**2)
    return float(residuals @ residuals)


@answer
def f_curvature(line: stats.Fit, sr_parabola: float) -> float:
    """The nested $F$ of the parabola against the line."""
    return (line.sr - sr_parabola) / (sr_parabola / (line.n - 3))


@f_curvature.mistake
def plain_ratio(line: stats.Fit, sr_parabola: float) -> float:
    """This is the plain ratio of the two $S_r$. For nested models, test their difference."""
    return line.sr / sr_parabola


@f_curvature.mistake
def ratio_of_variances(line: stats.Fit, sr_parabola: float) -> float:
    r"""This is the ratio of the two $S_r/\nu$. For nested models, test the drop in $S_r$."""
    return (line.sr / line.dof) / (sr_parabola / (line.n - 3))


@f_curvature.mistake(credit=0.25)
def line_in_denominator(line: stats.Fit, sr_parabola: float) -> float:
    """The denominator holds the line's $S_r$. It takes that of the larger model."""
    return (line.sr - sr_parabola) / (line.sr / (line.n - 3))


@f_curvature.mistake(credit=0.5)
def dof_of_line(f_curvature: float, line: stats.Fit) -> float:
    """The denominator has $n - 2$ degrees of freedom. The parabola leaves $n - 3$."""
    return f_curvature * line.dof / (line.n - 3)


@figure
def both_models(ax: Any, keeling: Table, line: stats.Fit, parabola: stats.Fit) -> None:
    t = np.linspace(0, 70)
    ax.plot(keeling["year"], keeling["co2"], "o")
    ax.plot(ORIGIN + t, parabola.predict(t), label="$a_0 + a_1 t + a_2 t^2$")
    ax.plot(ORIGIN + t, line.predict(t), "--", label="$b_0 + b_1 t$")
    ax.set(xlabel="$1960 + t$", ylabel="CO$_2$ (ppm)")
    ax.legend()
