from typing import Any

import numpy as np

from fitgrade import Array, Rng, Table, answer, data, figure, stats, step


@data
def rocket(rng: Rng) -> Table:
    count = rng.integers(8, 12)
    speed = (np.linspace(10, rng.uniform(70, 110), count) + rng.uniform(-2, 2, count)).round(1)
    drag = rng.uniform(0.15, 0.4) * speed ** rng.uniform(1.8, 2.05)
    return {"speed": speed, "force": (drag * rng.lognormal(0, 0.18, count)).round(1)}


@step
def line(rocket: Table) -> stats.Fit:
    return stats.fit_line(rocket["speed"], rocket["force"])


@step
def reversed_line(rocket: Table) -> stats.Fit:
    return stats.fit_line(rocket["force"], rocket["speed"])


def _rescaled_line(rocket: Table) -> stats.Fit:
    speed = rocket["speed"]
    return stats.fit_line(np.interp(speed, [speed.min(), speed.max()], [-1, 1]), rocket["force"])


def _fit_behind(slope: float, rocket: Table) -> stats.Fit | None:
    """The mistaken fit that gives this slope, if any, so that it is charged only once."""
    x, y = rocket["speed"], rocket["force"]
    slips = (stats.fit_line(y, x), stats.fit_linear(x[:, None], y), _rescaled_line(rocket))
    found = (fit for fit in slips if np.isclose(slope, fit.parameters[-1], rtol=0.005))
    return next(found, None)


@answer(unit="N s/m")
def slope(line: stats.Fit) -> float:
    """Slope $a_1$ of the line."""
    return float(line.parameters[1])


@slope.mistake(credit=0.25)
def intercept_for_slope(line: stats.Fit) -> float:
    """This is the intercept. `np.polyfit` lists the slope first; statsmodels lists it last."""
    return float(line.parameters[0])


@slope.mistake
def x_on_y(reversed_line: stats.Fit) -> float:
    """You fitted speed against force. The force is $y$, the quantity to be explained."""
    return float(reversed_line.parameters[1])


@slope.mistake
def no_intercept(rocket: Table) -> float:
    """Your line is forced through the origin. With statsmodels, call `add_constant` first."""
    return float(rocket["speed"] @ rocket["force"] / (rocket["speed"] @ rocket["speed"]))


@slope.mistake(credit=0.5)
def not_converted(rocket: Table) -> float:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    return float(_rescaled_line(rocket).parameters[1])


@slope.mistake
def sum_of_squares_for_squared_sum(rocket: Table) -> float:
    r"""The denominator is $n\sum x^2 - (\sum x)^2$. Its last term is the square of the sum."""
    x, y, n = rocket["speed"], rocket["force"], len(rocket["speed"])
    return float((n * x @ y - x.sum() * y.sum()) / ((n - 1) * x @ x))


@answer(unit="N")
def intercept(slope: float, rocket: Table) -> float:
    """Intercept $a_0$ of the line."""
    return float(rocket["force"].mean() - slope * rocket["speed"].mean())


@intercept.method
def intercept_of_own_fit(intercept: float, slope: float, rocket: Table) -> float:
    if fit := _fit_behind(slope, rocket):
        return float(fit.parameters[0]) if fit.parameters.size == 2 else 0.0
    return intercept


@intercept.mistake(credit=0.25)
def slope_for_intercept(line: stats.Fit) -> float:
    """This is the slope. `np.polyfit` lists the intercept last; statsmodels lists it first."""
    return float(line.parameters[1])


@intercept.mistake
def intercept_of_x_on_y(reversed_line: stats.Fit) -> float:
    """This is the intercept of speed against force. Fit the force against the speed."""
    return float(reversed_line.parameters[0])


@step
def sr(slope: float, intercept: float, rocket: Table) -> float:
    residuals = rocket["force"] - (intercept + slope * rocket["speed"])
    return float(residuals @ residuals)


@answer(unit="N")
def s_yx(sr: float, line: stats.Fit) -> float:
    """Standard error of the estimate, $S_{y/x}$."""
    return float(np.sqrt(sr / line.dof))


@s_yx.method
def scatter_of_own_fit(s_yx: float, slope: float, rocket: Table) -> float:
    fit = _fit_behind(slope, rocket)
    return fit.s_yx if fit else s_yx


@s_yx.mistake(credit=0.5)
def divided_by_n(sr: float, line: stats.Fit) -> float:
    """You divided $S_r$ by $n$. A line uses up two degrees of freedom, which leaves $n - 2$."""
    return float(np.sqrt(sr / line.n))


@s_yx.mistake(credit=0.5)
def divided_by_n_minus_1(sr: float, line: stats.Fit) -> float:
    """You divided $S_r$ by $n - 1$. A line has two parameters, so divide by $n - 2$."""
    return float(np.sqrt(sr / (line.n - 1)))


@s_yx.mistake(credit=0.5)
def root_left_out(s_yx: float) -> float:
    """This is $S_r/(n - 2)$, a variance. Take its square root."""
    return s_yx**2


@s_yx.mistake
def scatter_about_the_mean(line: stats.Fit) -> float:
    """This is $S_y$, the scatter about the mean. $S_{y/x}$ is the scatter about the line."""
    return line.s_y


@answer(unit="N s/m")
def slope_error(s_yx: float, rocket: Table) -> float:
    """Standard error of the slope, estimated from the scatter."""
    return float(s_yx / np.sqrt(rocket["speed"].var() * len(rocket["speed"])))


@slope_error.method
def error_of_own_fit(slope_error: float, slope: float, rocket: Table) -> float:
    fit = _fit_behind(slope, rocket)
    return float(fit.errors[-1]) if fit else slope_error


@slope_error.mistake(credit=0.5)
def variance_for_error(slope_error: float) -> float:
    """This is the slope's variance. Take the square root of the covariance's diagonal."""
    return slope_error**2


@slope_error.mistake(credit=0.25)
def unscaled_covariance(line: stats.Fit) -> float:
    """This takes every force to be good to 1 N. Scale the covariance by $S_r/(n - 2)$."""
    return float(line.absolute_errors[1])


@slope_error.mistake(credit=0.25)
def error_of_intercept(line: stats.Fit) -> float:
    """This is the error of the intercept. Take the other diagonal element."""
    return float(line.errors[0])


@answer
def r2(sr: float, line: stats.Fit) -> float:
    """Coefficient of determination, $r^2$."""
    return 1 - sr / line.st


@r2.mistake(credit=0.5)
def r_for_r2(r2: float) -> float:
    """This is $r$. Square it."""
    return float(np.sqrt(r2))


@r2.mistake(credit=0.5)
def adjusted_r2(r2: float, line: stats.Fit) -> float:
    """This is the adjusted $r^2$. The plain one is $1 - S_r/S_t$."""
    return 1 - (1 - r2) * (line.n - 1) / line.dof


@r2.mistake
def ratio_inverted(sr: float, line: stats.Fit) -> float:
    """This is $1 - S_t/S_r$, as one line of the course notes misprints it. Use $1 - S_r/S_t$."""
    return 1 - line.st / sr


@r2.mistake(credit=0.25)
def unexplained_share(r2: float) -> float:
    """This is $S_r/S_t$, the share of the scatter that is left. Subtract it from 1."""
    return 1 - r2


@step
def power_law(rocket: Table) -> Array:
    """The pair $(a, b)$, from a line through the logarithms."""
    law = stats.linearise_power(rocket["speed"], rocket["force"])
    return np.array([law.alpha, law.beta])


@power_law.mistake(credit=0.5)
def direct_fit(rocket: Table, power_law: Array) -> Array:
    """You fitted the curve to the forces themselves. That is a sound but different estimator,
    which favours the largest forces. Here the line through the logarithms was asked for."""
    return stats.fit_curve(
        lambda v, a, b: a * v**b, rocket["speed"], rocket["force"], power_law
    ).parameters


@power_law.mistake
def log_coefficients_swapped(power_law: Array) -> Array:
    r"""The slope and the intercept of the line are swapped: its slope is $b$."""
    return np.array([np.exp(power_law[1]), np.log(power_law[0])])


@power_law.mistake(credit=0.5)
def logs_not_converted(rocket: Table) -> Array:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    log_a, b = np.polynomial.Polynomial.fit(
        np.log(rocket["speed"]), np.log(rocket["force"]), 1
    ).coef
    return np.array([np.exp(log_a), b])


@power_law.mistake(credit=0.5)
def log10s_not_converted(rocket: Table) -> Array:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    a, b = logs_not_converted(rocket)
    return np.array([a, b / np.log(10)])


@power_law.mistake
def log_x_on_log_y(rocket: Table) -> Array:
    """The two variables are swapped in your fit. `np.polyfit` and `linregress` take $x$ first, then
    $y$."""
    law = stats.linearise_power(rocket["force"], rocket["speed"])
    return np.array([law.alpha, law.beta])


@answer
def power_a(power_law: Array) -> float:
    """The factor $a$, for speeds in m/s and forces in N."""
    return float(power_law[0])


@power_a.mistake(credit=0.5)
def logarithm_not_undone(power_a: float) -> float:
    r"""This is the intercept, $\ln a$. Undo the logarithm with `np.exp`."""
    return float(np.log(power_a))


@power_a.mistake(credit=0.5)
def log10_not_undone(power_a: float) -> float:
    r"""This is the intercept, $\log_{10} a$. Raise 10 to that power."""
    return float(np.log10(power_a))


@power_a.mistake(credit=0.5)
def log10_undone_with_exp(power_a: float) -> float:
    """You took base-10 logarithms but undid them with `exp`. Use one base throughout."""
    return float(np.exp(np.log10(power_a)))


@power_a.mistake(credit=0.5)
def ln_undone_with_10(power_a: float) -> float:
    """`np.log` is the natural logarithm, so undo it with `np.exp`, not with a power of 10."""
    return float(10 ** np.log(power_a))


@answer
def power_b(power_law: Array) -> float:
    """The exponent $b$."""
    return float(power_law[1])


@power_b.mistake
def speed_not_transformed(rocket: Table) -> float:
    """Only the force was transformed, which fits an exponential. Take both logarithms."""
    return stats.linearise_exponential(rocket["speed"], rocket["force"]).beta


@figure
def both_models(ax: Any, rocket: Table, line: stats.Fit, power_a: float, power_b: float) -> None:
    speed = np.linspace(rocket["speed"].min(), rocket["speed"].max())
    ax.plot(rocket["speed"], rocket["force"], "o")
    ax.plot(speed, line.predict(speed), label="$a_0 + a_1 v$")
    ax.plot(speed, power_a * speed**power_b, label="$a v^b$")
    ax.set(xlabel="$v$ (m/s)", ylabel="$F$ (N)")
    ax.legend()
