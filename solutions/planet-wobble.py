from collections.abc import Callable
from typing import Any

import numpy as np

from fitgrade import (
    Array,
    Rng,
    Table,
    absolute,
    answer,
    data,
    figure,
    given,
    hidden,
    relative,
    stats,
    step,
)

Design = Callable[[Array, float], Array]


def _columns(t: Array, angle: Array) -> Array:
    return np.column_stack([np.ones(len(t)), t, np.sin(angle), np.cos(angle)])


def _design(t: Array, period: float) -> Array:
    return _columns(t, 2 * np.pi * t / period)


@given
def orbit_period(rng: Rng) -> float:
    return round(rng.uniform(11, 27), 2)


@given
def velocity_error(rng: Rng) -> float:
    return round(rng.uniform(6, 10), 1)


@data
def wobble(rng: Rng, orbit_period: float, velocity_error: float) -> Table:
    count = rng.integers(20, 29)
    t = np.sort(rng.choice(90, count, replace=False) + rng.uniform(0.1, 0.4, count)).round(2)
    sizes = rng.uniform([10, 0.2, 9, 9], [40, 0.5, 25, 25]) * rng.choice([-1, 1], 4)
    velocity = rng.normal(_design(t, orbit_period) @ sizes, velocity_error)
    return {"day": t, "velocity": velocity.round(1)}


@hidden
def other_campaigns(rng: Rng) -> list[tuple[Array, float]]:
    return [(np.sort(rng.uniform(1, 60, n)).round(2), rng.uniform(3, 40)) for n in (6, 9)]


@answer(points=2, called_with=other_campaigns, tolerance=relative(1e-3) | absolute(1e-3))
def design_matrix() -> Design:
    """Your function `design_matrix(t, period)`, which returns $Z$."""
    return _design


@design_matrix.mistake(credit=0.75)
def transposed() -> Design:
    """Your matrix has a row for each basis function. $Z$ has a row for each time: transpose it."""
    return lambda t, period: _design(t, period).T


@design_matrix.mistake(credit=0.75)
def cosine_first() -> Design:
    """Your last two columns are swapped. The sine comes before the cosine."""
    return lambda t, period: _design(t, period)[:, [0, 1, 3, 2]]


@design_matrix.mistake(credit=0.25)
def constant_left_out() -> Design:
    """The column of ones is missing. $a_0$ multiplies the basis function $z_0 = 1$."""
    return lambda t, period: _design(t, period)[:, 1:]


@design_matrix.mistake(credit=0.25)
def two_pi_left_out() -> Design:
    r"""`np.sin` takes radians, so one period must make an angle of $2\pi$."""
    return lambda t, period: _columns(t, t / period)


@design_matrix.mistake(credit=0.5)
def period_built_in(orbit_period: float) -> Design:
    """Your function always uses your own planet's period. Use its argument `period`."""
    return lambda t, _: _design(t, orbit_period)


@step
def z(wobble: Table, orbit_period: float) -> Array:
    return _design(wobble["day"], orbit_period)


@step
def orbit(z: Array, wobble: Table) -> stats.Fit:
    return stats.fit_linear(z, wobble["velocity"])


@answer(points=2)
def wobble_coefficients(orbit: stats.Fit) -> Array:
    """$[a_0, a_1, a_2, a_3]$, in this order."""
    return orbit.parameters


@wobble_coefficients.mistake(credit=0.75)
def sine_and_cosine_swapped(wobble_coefficients: Array) -> Array:
    """$a_2$ and $a_3$ are swapped. $a_2$ multiplies the sine."""
    return wobble_coefficients[[0, 1, 3, 2]]


@wobble_coefficients.mistake(credit=0.5)
def fitted_without_constant(z: Array, wobble: Table) -> Array:
    """You fitted without the constant. $Z$ needs a column of ones."""
    return stats.fit_linear(z[:, 1:], wobble["velocity"]).parameters


@wobble_coefficients.mistake(credit=0.5)
def fitted_without_two_pi(wobble: Table, orbit_period: float) -> Array:
    r"""These belong to $\sin(t/P)$ and $\cos(t/P)$. The angle is $2\pi t/P$."""
    t = wobble["day"]
    return stats.fit_linear(_columns(t, t / orbit_period), wobble["velocity"]).parameters


@wobble_coefficients.mistake
def one_at_a_time(z: Array, wobble: Table) -> Array:
    """You fitted each basis function alone. They overlap, so solve for all four at once."""
    return np.asarray(z.T @ wobble["velocity"] / np.sum(z**2, axis=0))


@answer(unit="m/s")
def semi_amplitude(wobble_coefficients: Array) -> float:
    """The semi-amplitude $K$."""
    return float(np.hypot(*wobble_coefficients[2:]))


@semi_amplitude.mistake(credit=0.5)
def peak_to_peak(semi_amplitude: float) -> float:
    """This is the whole swing, from trough to crest. $K$ is half of it."""
    return 2 * semi_amplitude


@semi_amplitude.mistake(credit=0.5)
def root_left_out(semi_amplitude: float) -> float:
    """This is $K^2$. Take its square root."""
    return semi_amplitude**2


@step
def sr(wobble_coefficients: Array, z: Array, wobble: Table) -> float:
    return float(np.sum((wobble["velocity"] - z @ wobble_coefficients) ** 2))


@answer
def wobble_r2(sr: float, orbit: stats.Fit) -> float:
    """The coefficient of determination, $r^2$."""
    return 1 - sr / orbit.st


@wobble_r2.mistake
def ratio_inverted(sr: float, orbit: stats.Fit) -> float:
    """This is $1 - S_t/S_r$, as one line of the course notes misprints it. Use $1 - S_r/S_t$."""
    return 1 - orbit.st / sr


@wobble_r2.mistake(credit=0.5)
def r_for_r2(wobble_r2: float) -> float:
    """This is $r$. Square it."""
    return float(np.sqrt(wobble_r2))


@wobble_r2.mistake(credit=0.25)
def unexplained_share(wobble_r2: float) -> float:
    """This is $S_r/S_t$, the share of the scatter that is left. Subtract it from 1."""
    return 1 - wobble_r2


@answer
def wobble_reduced_chi2(sr: float, velocity_error: float, orbit: stats.Fit) -> float:
    r"""The reduced $\chi^2$, $\chi^2_\nu$."""
    return sr / velocity_error**2 / orbit.dof


@wobble_reduced_chi2.mistake(credit=0.5)
def last_index_for_count(wobble_reduced_chi2: float, orbit: stats.Fit) -> float:
    r"""You divided by $n - 3$. One formula in the course notes subtracts the last index, but
    $a_0$ to $a_3$ are four coefficients: $\nu = n - 4$."""
    return wobble_reduced_chi2 * orbit.dof / (orbit.n - 3)


@wobble_reduced_chi2.mistake(credit=0.5)
def dof_of_a_line(wobble_reduced_chi2: float, orbit: stats.Fit) -> float:
    r"""You divided by $n - 2$, as for a line. Four coefficients leave $\nu = n - 4$."""
    return wobble_reduced_chi2 * orbit.dof / (orbit.n - 2)


@wobble_reduced_chi2.mistake(credit=0.5)
def not_reduced(wobble_reduced_chi2: float, orbit: stats.Fit) -> float:
    r"""This is $\chi^2$ itself. Divide it by the degrees of freedom."""
    return wobble_reduced_chi2 * orbit.dof


@wobble_reduced_chi2.mistake(credit=0.25)
def error_not_squared(wobble_reduced_chi2: float, velocity_error: float) -> float:
    r"""You divided the squared residuals by $\sigma$. Divide them by $\sigma^2$."""
    return wobble_reduced_chi2 * velocity_error


@wobble_reduced_chi2.mistake(credit=0.25)
def error_left_out(sr: float, orbit: stats.Fit) -> float:
    r"""This is $S_r/\nu$, in (m/s)². It can be compared with 1 only once divided by $\sigma^2$."""
    return sr / orbit.dof


@figure
def velocity_curve(
    ax: Any, wobble: Table, orbit: stats.Fit, orbit_period: float, velocity_error: float
) -> None:
    t = np.linspace(0, 90, 400)
    ax.errorbar(wobble["day"], wobble["velocity"], velocity_error, fmt="o")
    ax.plot(t, orbit.predict(_design(t, orbit_period)), label="$Z A$")
    ax.plot(t, orbit.parameters[0] + orbit.parameters[1] * t, ":", label="$a_0 + a_1 t$")
    ax.set(xlabel="$t$", ylabel="$v$ (m/s)")
    ax.legend()
