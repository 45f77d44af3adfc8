from typing import Any

import numpy as np

from fitgrade import Array, Rng, Table, answer, data, figure, given, stats, step


@data
def ellipticals(rng: Rng) -> Table:
    count = rng.integers(16, 25)
    x1 = rng.uniform(2.0, 2.55, count).round(3)
    x2 = (20 + 2 * (x1 - 2.3) + rng.normal(0, 0.55, count)).round(2)
    plane = rng.uniform(1.1, 1.45) * (x1 - 2.3) + rng.uniform(0.28, 0.37) * (x2 - 20)
    y = rng.normal(rng.uniform(0.45, 0.75) + plane, rng.uniform(0.06, 0.13))
    return {"log_dispersion": x1, "brightness": x2, "log_radius": y.round(3)}


@given
def new_dispersion(rng: Rng) -> int:
    return int(rng.integers(210, 320))


@given
def new_brightness(rng: Rng) -> float:
    return round(rng.uniform(19.6, 20.9), 2)


@step
def design(ellipticals: Table) -> Array:
    x1 = ellipticals["log_dispersion"]
    return np.column_stack([np.ones(x1.size), x1, ellipticals["brightness"]])


@step
def plane(design: Array, ellipticals: Table) -> stats.Fit:
    return stats.fit_linear(design, ellipticals["log_radius"])


@step
def coefficients(plane: stats.Fit) -> Array:
    return plane.parameters


@coefficients.mistake(credit=0.25)
def no_constant_column(design: Array, ellipticals: Table) -> Array:
    """Your plane is forced through the origin. Add a column of ones, as `add_constant` does."""
    return np.append(0, stats.fit_linear(design[:, 1:], ellipticals["log_radius"]).parameters)


@coefficients.mistake(credit=0.5)
def predictors_swapped(coefficients: Array) -> Array:
    """$a_1$ and $a_2$ are swapped. They come out in the order of your columns."""
    return coefficients[[0, 2, 1]]


@coefficients.mistake(credit=0.5)
def constant_last(coefficients: Array) -> Array:
    """The coefficients are one place out: your constant comes last, but $a_0$ is the constant."""
    return coefficients[[1, 2, 0]]


@coefficients.mistake
def separate_lines(design: Array, ellipticals: Table) -> Array:
    """You fitted a line to each predictor alone. They are correlated, so each line takes up part
    of the other's effect. Fit both at once."""
    first, second = (stats.fit_line(x, ellipticals["log_radius"]) for x in design.T[1:])
    return np.append(first.parameters, second.parameters[1])


@answer
def plane_a0(coefficients: Array) -> float:
    """The constant, $a_0$."""
    return float(coefficients[0])


@answer
def plane_a1(coefficients: Array) -> float:
    """The coefficient of $x_1$, $a_1$."""
    return float(coefficients[1])


@answer
def plane_a2(coefficients: Array) -> float:
    """The coefficient of $x_2$, $a_2$."""
    return float(coefficients[2])


@step
def sr(plane_a0: float, plane_a1: float, plane_a2: float, design: Array, plane: stats.Fit) -> float:
    return float(np.sum((plane.y - design @ [plane_a0, plane_a1, plane_a2]) ** 2))


@answer
def plane_s_yx(sr: float, plane: stats.Fit) -> float:
    """The standard error of the estimate, $S_{y/x}$."""
    return float(np.sqrt(sr / plane.dof))


def _fit_behind(a1: float, design: Array, plane: stats.Fit) -> stats.Fit | None:
    """The mistaken fit whose last column but one gives ``a1``, if any."""
    slips = (stats.fit_linear(design[:, columns], plane.y) for columns in ([1, 2], [0, 2, 1]))
    if np.isclose(a1, plane.parameters[1], rtol=0.005):
        return None
    return next((fit for fit in slips if np.isclose(a1, fit.parameters[-2], rtol=0.005)), None)


@plane_s_yx.method
def scatter_of_own_fit(
    plane_s_yx: float, plane_a1: float, design: Array, plane: stats.Fit
) -> float:
    fit = _fit_behind(plane_a1, design, plane)
    return fit.s_yx if fit else plane_s_yx


@plane_s_yx.mistake(credit=0.5)
def dof_of_a_line(sr: float, plane: stats.Fit) -> float:
    r"""You divided by $n - 2$. Two predictors and a constant leave $\nu = n - 3$."""
    return float(np.sqrt(sr / (plane.n - 2)))


@plane_s_yx.mistake(credit=0.5)
def divided_by_n(sr: float, plane: stats.Fit) -> float:
    r"""You divided by $n$, which gives the RMSE. Three coefficients leave $\nu = n - 3$."""
    return float(np.sqrt(sr / plane.n))


@plane_s_yx.mistake(credit=0.5)
def root_left_out(plane_s_yx: float) -> float:
    r"""This is $S_r/\nu$, a variance. Take its square root."""
    return plane_s_yx**2


@answer
def plane_a1_error(plane_s_yx: float, plane: stats.Fit) -> float:
    """The standard error of $a_1$."""
    return float(plane_s_yx * plane.absolute_errors[1])


@plane_a1_error.method
def error_of_own_fit(
    plane_a1_error: float, plane_a1: float, design: Array, plane: stats.Fit
) -> float:
    fit = _fit_behind(plane_a1, design, plane)
    return float(fit.errors[-2]) if fit else plane_a1_error


@plane_a1_error.mistake(credit=0.5)
def variance_for_error(plane_a1_error: float) -> float:
    """This is the variance of $a_1$. Take its square root."""
    return plane_a1_error**2


@plane_a1_error.mistake(credit=0.25)
def unscaled_covariance(plane: stats.Fit) -> float:
    """This takes every $y$ to have an error of 1. Multiply it by $S_{y/x}$."""
    return float(plane.absolute_errors[1])


@plane_a1_error.mistake(credit=0.25)
def error_of_a0(plane: stats.Fit) -> float:
    """This is the error of $a_0$. That of $a_1$ comes from the second diagonal element."""
    return float(plane.errors[0])


@plane_a1_error.mistake(credit=0.25)
def error_of_a2(plane: stats.Fit) -> float:
    """This is the error of $a_2$. That of $a_1$ comes from the second diagonal element."""
    return float(plane.errors[2])


@answer(unit="kpc")
def new_radius(
    plane_a0: float, plane_a1: float, plane_a2: float, new_dispersion: int, new_brightness: float
) -> float:
    """The radius $R$ that the plane predicts."""
    return float(10 ** (plane_a0 + plane_a1 * np.log10(new_dispersion) + plane_a2 * new_brightness))


@new_radius.mistake(credit=0.5)
def logarithm_not_undone(new_radius: float) -> float:
    r"""This is $y = \log_{10} R$. Raise 10 to that power."""
    return float(np.log10(new_radius))


@new_radius.mistake(credit=0.5)
def undone_with_exp(new_radius: float) -> float:
    """$y$ is a base-10 logarithm, so undo it with a power of 10, not with `exp`."""
    return float(np.exp(np.log10(new_radius)))


@new_radius.mistake(credit=0.25)
def natural_log_of_dispersion(new_radius: float, plane_a1: float, new_dispersion: int) -> float:
    """`np.log` is the natural logarithm. For $x_1$, use `np.log10`."""
    return float(new_radius * new_dispersion ** (plane_a1 * (np.log(10) - 1)))


@figure
def plane_edge_on(ax: Any, plane: stats.Fit) -> None:
    ax.plot(plane.fitted, plane.y, "o")
    ax.axline((plane.y.mean(), plane.y.mean()), slope=1, color="grey")
    ax.set(xlabel="$a_0 + a_1 x_1 + a_2 x_2$", ylabel=r"$y = \log_{10} R$")
