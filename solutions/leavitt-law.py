from typing import Any

import numpy as np
from uncertainties import ufloat

from fitgrade import Array, Rng, Table, absolute, answer, data, figure, given, relative, stats, step

ZERO_POINT = -1.4


@data
def leavitt(rng: Rng) -> Table:
    count = rng.integers(8, 13)
    x = np.linspace(rng.uniform(0.4, 0.6), rng.uniform(1.3, 1.7), count)
    x = (x + rng.uniform(-0.04, 0.04, count)).round(2)
    line = rng.uniform(17, 24) + rng.uniform(-3.1, -2.5) * x
    return {"log_period": x, "magnitude": rng.normal(line, rng.uniform(0.25, 0.5)).round(2)}


@step
def line(leavitt: Table) -> stats.Fit:
    return stats.fit_line(leavitt["log_period"], leavitt["magnitude"])


@given
def rough_slope(rng: Rng) -> float:
    return round(rng.uniform(-1.9, -1.0), 2)


def _criteria(residuals: Array) -> Array:
    return np.array([residuals.sum(), np.abs(residuals).sum(), residuals @ residuals])


@answer(tolerance=relative(0.005) | absolute(0.005))
def rough_misfits(leavitt: Table, rough_slope: float) -> Array:
    r"""$[\sum e, \sum |e|, \sum e^2]$ for the rough line, in this order."""
    x, y = leavitt["log_period"], leavitt["magnitude"]
    return _criteria(y - y.mean() - rough_slope * (x - x.mean()))


@rough_misfits.mistake(credit=0.25)
def fitted_line_judged(line: stats.Fit) -> Array:
    """These belong to the least-squares line. Take the residuals from the rough line."""
    return _criteria(line.residuals)


@rough_misfits.mistake(credit=0.5)
def misfits_averaged(rough_misfits: Array, line: stats.Fit) -> Array:
    """These are means. The three criteria are sums, not divided by $n$."""
    return rough_misfits / line.n


# The formulae subtract nearly equal numbers, so three figures are too few.
@answer(tolerance=relative(1e-4))
def sums(leavitt: Table) -> Array:
    r"""The five sums $[\sum x, \sum y, \sum x^2, \sum xy, \sum y^2]$, in this order."""
    x, y = leavitt["log_period"], leavitt["magnitude"]
    return np.array([x.sum(), y.sum(), x @ x, x @ y, y @ y])


@sums.mistake(credit=0.25)
def summed_before_squaring(sums: Array) -> Array:
    r"""You squared the sums. For $\sum x^2$, square each value first and then add."""
    sx, sy, _, sxy, _ = sums
    return np.array([sx, sy, sx**2, sxy, sy**2])


@sums.mistake(credit=0.75)
def last_sums_swapped(sums: Array) -> Array:
    r"""The sums are right, but $\sum xy$ is wanted before $\sum y^2$."""
    return sums[[0, 1, 2, 4, 3]]


@sums.mistake(credit=0.25)
def x_and_y_swapped(sums: Array) -> Array:
    """$x$ and $y$ are swapped. The magnitude is $y$, the quantity to be explained."""
    return sums[[1, 0, 4, 3, 2]]


@sums.mistake(credit=0.5)
def means_for_sums(sums: Array, line: stats.Fit) -> Array:
    """These are the means. The formulae take the sums, not divided by $n$."""
    return sums / line.n


@step
def delta(sums: Array, line: stats.Fit) -> float:
    return float(line.n * sums[2] - sums[0] ** 2)


@answer
def pl_slope(sums: Array, delta: float, line: stats.Fit) -> float:
    """The slope $a_1$."""
    return float((line.n * sums[3] - sums[0] * sums[1]) / delta)


@pl_slope.mistake(credit=0.25)
def intercept_for_slope(line: stats.Fit) -> float:
    """This is the intercept. The slope is $a_1$, the coefficient of $x$."""
    return float(line.parameters[0])


@pl_slope.mistake
def x_on_y(leavitt: Table) -> float:
    """This is the slope of $x$ against $y$. The magnitude is $y$, the quantity to be explained."""
    return float(stats.fit_line(leavitt["magnitude"], leavitt["log_period"]).parameters[1])


@pl_slope.mistake
def no_intercept(sums: Array) -> float:
    r"""This is $\sum xy/\sum x^2$, the slope of a line forced through the origin."""
    return float(sums[3] / sums[2])


@pl_slope.mistake(credit=0.25)
def sum_of_squares_for_squared_sum(pl_slope: float, sums: Array, line: stats.Fit) -> float:
    r"""The last term of $\Delta$ is $(\sum x)^2$, the square of the sum, and not $\sum x^2$."""
    return float(pl_slope * (line.n * sums[2] - sums[0] ** 2) / ((line.n - 1) * sums[2]))


@answer
def pl_intercept(pl_slope: float, sums: Array, line: stats.Fit) -> float:
    """The intercept $a_0$."""
    return float((sums[1] - pl_slope * sums[0]) / line.n)


@pl_intercept.mistake(credit=0.25)
def slope_for_intercept(line: stats.Fit) -> float:
    """This is the slope. The intercept is $a_0$; `np.polyfit` lists it last."""
    return float(line.parameters[1])


@pl_intercept.mistake(credit=0.25)
def slope_term_added(pl_slope: float, sums: Array, line: stats.Fit) -> float:
    r"""Mind the sign: $a_0 = \bar y - a_1 \bar x$, and your $a_1$ is itself negative."""
    return float((sums[1] + pl_slope * sums[0]) / line.n)


@answer
def pl_slope_error(pl_slope: float, sums: Array, delta: float, line: stats.Fit) -> float:
    r"""The error of the slope, $\varepsilon(a_1)$."""
    left_over = line.n * sums[4] - sums[1] ** 2 - pl_slope**2 * delta
    return float(np.sqrt(left_over / (line.dof * delta)))


@pl_slope_error.method
def from_the_residuals(pl_slope: float, pl_intercept: float, leavitt: Table) -> float:
    x = leavitt["log_period"]
    residuals = leavitt["magnitude"] - pl_intercept - pl_slope * x
    return float(np.sqrt(residuals @ residuals / ((x.size - 2) * x.size * x.var())))


@pl_slope_error.mistake(credit=0.5)
def variance_of_slope(pl_slope_error: float) -> float:
    """This is the slope's variance. Take its square root."""
    return pl_slope_error**2


@pl_slope_error.mistake(credit=0.5)
def n_for_n_minus_2(pl_slope_error: float, line: stats.Fit) -> float:
    """You divided by $n$. The line uses up two degrees of freedom, which leaves $n - 2$."""
    return float(pl_slope_error * np.sqrt(line.dof / line.n))


@pl_slope_error.mistake(credit=0.25)
def unscaled_covariance(line: stats.Fit) -> float:
    """This takes every star to be good to 1 mag. Scale the covariance by $S_r/(n - 2)$."""
    return float(line.absolute_errors[1])


@answer
def pl_intercept_error(pl_slope_error: float, sums: Array, line: stats.Fit) -> float:
    r"""The error of the intercept, $\varepsilon(a_0)$."""
    return float(pl_slope_error * np.sqrt(sums[2] / line.n))


@pl_intercept_error.mistake(credit=0.5)
def variance_of_intercept(pl_intercept_error: float) -> float:
    """This is the intercept's variance. Take its square root."""
    return pl_intercept_error**2


@pl_intercept_error.mistake(credit=0.25)
def mean_for_root_mean_square(pl_slope_error: float, sums: Array, line: stats.Fit) -> float:
    r"""You multiplied by $\bar x$. The factor is $\sqrt{\sum x^2/n}$, which is larger."""
    return float(pl_slope_error * sums[0] / line.n)


@answer
def s_y(sums: Array, line: stats.Fit) -> float:
    """The standard deviation of the magnitudes, $S_y$."""
    return float(np.sqrt((sums[4] - sums[1] ** 2 / line.n) / (line.n - 1)))


@s_y.mistake(credit=0.5)
def divided_by_n(s_y: float, line: stats.Fit) -> float:
    """You divided by $n$, as `np.std` does unless you pass `ddof=1`. Divide by $n - 1$."""
    return float(s_y * np.sqrt((line.n - 1) / line.n))


@s_y.mistake(credit=0.5)
def root_left_out(s_y: float) -> float:
    """This is the variance of the magnitudes. Take its square root."""
    return s_y**2


@s_y.mistake
def scatter_about_the_line(line: stats.Fit) -> float:
    """This is $S_{y/x}$, the scatter about the line. $S_y$ is the scatter about the mean."""
    return line.s_yx


@s_y.mistake(credit=0.25)
def error_of_the_mean(s_y: float, line: stats.Fit) -> float:
    r"""This is the standard error of the mean. $S_y$ is not divided by $\sqrt n$."""
    return float(s_y / np.sqrt(line.n))


@answer
def pl_r(pl_slope: float, sums: Array, delta: float, line: stats.Fit) -> float:
    """The correlation coefficient $r$, with its sign."""
    return float(pl_slope * np.sqrt(delta / (line.n * sums[4] - sums[1] ** 2)))


@pl_r.method
def from_sr_and_st(pl_slope: float, pl_intercept: float, leavitt: Table, line: stats.Fit) -> float:
    residuals = leavitt["magnitude"] - pl_intercept - pl_slope * leavitt["log_period"]
    return float(np.sign(pl_slope) * np.sqrt(1 - residuals @ residuals / line.st))


@pl_r.mistake(credit=0.75)
def sign_lost(pl_r: float) -> float:
    r"""The course notes take $r = +\sqrt{r^2}$, but $r$ has the sign of the slope."""
    return -pl_r


@pl_r.mistake(credit=0.5)
def r2_for_r(pl_r: float) -> float:
    """This is $r^2$. Take its square root, and give it the sign of the slope."""
    return pl_r**2


@answer(unit="kpc")
def galaxy_distance(pl_intercept: float, pl_intercept_error: float) -> Any:
    """The distance $d$ with its uncertainty."""
    distance = 10 ** ((pl_intercept - ZERO_POINT) / 5 - 2)
    return ufloat(distance, np.log(10) / 5 * distance * abs(pl_intercept_error))


@galaxy_distance.mistake(credit=0.75)
def in_parsecs(galaxy_distance: Any) -> Any:
    """This is in parsecs. Divide both numbers by 1000."""
    return 1000 * galaxy_distance


@galaxy_distance.mistake(credit=0.25)
def zero_point_added(galaxy_distance: Any) -> Any:
    """$M_0$ is negative, so $a_0 - M_0$ is larger than $a_0$."""
    return galaxy_distance * 10 ** (2 * ZERO_POINT / 5)


@galaxy_distance.mistake(credit=0.5)
def error_not_propagated(galaxy_distance: Any, pl_intercept_error: float) -> Any:
    r"""The distance is right, but $\varepsilon(a_0)$ is in magnitudes. Turn it into kpc."""
    return ufloat(galaxy_distance.n, abs(pl_intercept_error))


@figure
def period_luminosity(ax: Any, leavitt: Table, line: stats.Fit) -> None:
    ax.plot(leavitt["log_period"], leavitt["magnitude"], "o")
    ax.plot(leavitt["log_period"], line.fitted, label="$a_0 + a_1 x$")
    ax.set(xlabel=r"$x = \log_{10} P$", ylabel="$y$ (mag)")
    ax.legend()
