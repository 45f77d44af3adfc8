from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import leastsq

from fitgrade import (
    Array,
    Rng,
    Table,
    answer,
    condition,
    data,
    figure,
    hidden,
    relative,
    stats,
    step,
)

READY = 0.5
# A fit that runs off stops anywhere, so all values beyond these count as the same.
HUGE, TINY = 100.0, 0.01
# A fit that stops early moves its covariance more than its parameters.
ERRORS = relative(0.01)
Residuals = Callable[[Array, Array, Array], Array]


def _model(t: Array, a: float, b: float, c: float) -> Array:
    return np.asarray(a * np.exp(-b * t) + c)


def _residuals(params: Array, t: Array, y: Array) -> Array:
    return np.asarray(y - _model(t, *params))


@data
def mirror(rng: Rng) -> Table:
    rate = rng.uniform(0.5, 1.1)
    t = np.linspace(0.1, rng.uniform(2.1, 2.6) / rate, rng.integers(18, 27)).round(2)
    curve = _model(t, rng.uniform(9, 16), rate, rng.uniform(3, 9))
    return {"hours": t, "temperature": rng.normal(curve, rng.uniform(0.2, 0.4)).round(2)}


@hidden
def other_nights(rng: Rng) -> list[tuple[Array, Array, Array]]:
    return [
        (rng.uniform([8, 0.3, 2], [15, 1.2, 6]), rng.uniform(0.2, 3, n), rng.uniform(2, 20, n))
        for n in (5, 8)
    ]


@answer(points=2, called_with=other_nights)
def mirror_residuals() -> Residuals:
    """Your function `mirror_residuals(params, t, y)`."""
    return _residuals


@mirror_residuals.method
def model_minus_data() -> Residuals:
    """You return model − data. `leastsq` squares it, so either sign gives the same fit."""
    return lambda params, t, y: -_residuals(params, t, y)


@mirror_residuals.mistake(credit=0.5)
def squares_returned() -> Residuals:
    """You return the squared residuals. `leastsq` squares them itself, so it would minimise the
    fourth powers."""
    return lambda params, t, y: _residuals(params, t, y) ** 2


@mirror_residuals.mistake(credit=0.25)
def sum_returned() -> Residuals:
    """You return $S_r$, one number. `leastsq` needs the residual of every point."""
    return lambda params, t, y: np.sum(_residuals(params, t, y) ** 2)


@mirror_residuals.mistake(credit=0.25)
def model_returned() -> Residuals:
    """You return the model, as for `curve_fit`. For `leastsq`, subtract it from the data."""
    return lambda params, t, y: _model(t, *params)


@mirror_residuals.mistake(credit=0.5)
def exponent_positive() -> Residuals:
    """Your model has $e^{+bt}$. Here it is $e^{-bt}$, with a positive $b$."""
    return lambda params, t, y: _residuals(params, -t, y)


@mirror_residuals.mistake(credit=0.5)
def offset_missing() -> Residuals:
    """Your model lacks $c$, so it cools to 0 °C instead of to the air's temperature."""
    return lambda params, t, y: _residuals(params, t, y) + params[2]


@step
def cooling(mirror: Table) -> stats.Fit:
    y = mirror["temperature"]
    return stats.fit_curve(_model, mirror["hours"], y, [np.ptp(y), 1, y.min()])


def _run_off(cooling: stats.Fit, parameters: list[float]) -> stats.Fit:
    return replace(cooling, parameters=np.array(parameters), covariance_root=HUGE**2 * np.eye(3))


@cooling.mistake
def ran_off_to_a_line(cooling: stats.Fit) -> stats.Fit:
    """Your fit ended in a false minimum: with $b$ near 0, the curve is a straight line. Check the
    sign in $e^{-bt}$, and start from values that you read off a plot."""
    return _run_off(cooling, [-HUGE, TINY, HUGE])


@cooling.mistake
def ran_off_to_a_constant(cooling: stats.Fit) -> stats.Fit:
    """Your fit ended in a false minimum: with so large a $b$, the curve is flat. Start from values
    that you read off a plot."""
    return _run_off(cooling, [HUGE, HUGE, float(cooling.y.mean())])


def _capped(value: float) -> float:
    return min(max(value, -HUGE), HUGE)


def _capped_rate(rate: float) -> float:
    return TINY if abs(rate) < TINY else _capped(rate)


def _capped_errors(errors: Array) -> Array:
    return np.full(errors.shape, HUGE) if errors.max() > HUGE else errors


@condition
def no_reading_has_reached_the_air(cooling: stats.Fit) -> bool:
    return bool(cooling.y.min() > cooling.parameters[2] + 0.1)


@condition
def the_default_start_finds_the_minimum(cooling: stats.Fit, mirror: Table) -> bool:
    """From all ones, some data lead off to a straight line. The same work must earn the same."""
    readings = (mirror["hours"], mirror["temperature"])
    found = leastsq(_residuals, np.ones(3), readings, full_output=True, maxfev=200)
    return bool(np.allclose(found[0], cooling.parameters, rtol=1e-4))


@step
def parameters(cooling: stats.Fit) -> Array:
    return cooling.parameters


@parameters.mistake(credit=0.5)
def fourth_powers_minimised(parameters: Array, mirror: Table) -> Array:
    """This minimises the fourth powers of the residuals. Give `leastsq` the plain residuals."""
    t, y = mirror["hours"], mirror["temperature"]
    found = leastsq(lambda p: _residuals(p, t, y) ** 2, parameters.copy(), full_output=True)
    return np.asarray(found[0])


@parameters.mistake(credit=0.25)
def fitted_without_offset(mirror: Table) -> Array:
    """This comes from a fit without $c$. The mirror cools to the air's temperature, not to 0."""
    t, y = mirror["hours"], mirror["temperature"]
    fit = stats.fit_curve(lambda t, a, b: _model(t, a, b, 0), t, y, [y[0], 0.3])
    return np.append(fit.parameters, 0)


@answer(equivalent=_capped)
def mirror_a(parameters: Array) -> float:
    """$a$, by how much the mirror is warmer than the air at $t = 0$, in °C."""
    return float(parameters[0])


@mirror_a.mistake(credit=0.25)
def starting_temperature(parameters: Array) -> float:
    """This is $a + c$, the temperature at $t = 0$. $a$ is only the excess over the air."""
    return float(parameters[0] + parameters[2])


@answer(equivalent=_capped_rate)
def mirror_b(parameters: Array) -> float:
    """$b$, the rate of cooling, per hour."""
    return float(parameters[1])


@mirror_b.mistake(credit=0.5)
def sign_of_b(mirror_b: float) -> float:
    """You fitted $e^{bt}$. The model has $e^{-bt}$, so $b$ is positive."""
    return -mirror_b


@answer(equivalent=_capped)
def mirror_c(parameters: Array) -> float:
    """$c$, the temperature of the air, in °C."""
    return float(parameters[2])


@mirror_c.mistake
def last_reading(mirror: Table) -> float:
    """This is the last reading, when the mirror was still cooling. $c$ is the fitted limit."""
    return float(mirror["temperature"][-1])


@answer(tolerance=ERRORS, equivalent=_capped_errors)
def mirror_errors(cooling: stats.Fit) -> Array:
    """The standard errors of $a$, $b$ and $c$, in this order."""
    return cooling.errors


@mirror_errors.mistake(credit=0.5)
def variances_for_errors(mirror_errors: Array) -> Array:
    """These are the variances. Take the square root of the covariance's diagonal."""
    return mirror_errors**2


@mirror_errors.mistake(credit=0.5)
def covariance_not_scaled(cooling: stats.Fit) -> Array:
    r"""These take every reading to be good to 1 °C. Multiply the covariance from `leastsq` by
    $S_r/\nu$; `curve_fit` does so unless you set `absolute_sigma`."""
    return cooling.absolute_errors


@mirror_errors.mistake(credit=0.5)
def scaled_twice(cooling: stats.Fit) -> Array:
    r"""You scaled by the scatter twice. The covariance from `curve_fit` already holds $S_r/\nu$;
    that from `leastsq` takes it before the square root, not after."""
    return cooling.errors * cooling.s_yx


@mirror_errors.mistake(credit=0.75)
def scaled_with_n(cooling: stats.Fit) -> Array:
    r"""You scaled by $S_r/n$. Three parameters leave $\nu = n - 3$."""
    return cooling.absolute_errors * cooling.rmse


@answer(unit="h")
def ready_after(mirror_a: float, mirror_b: float) -> float:
    """The time $t$ at which the mirror is ready."""
    return float(np.log(mirror_a / READY) / abs(mirror_b))


@ready_after.mistake(credit=0.5)
def log10_for_ln(ready_after: float) -> float:
    """You took a base-10 logarithm. The inverse of $e^x$ is the natural one, `np.log`."""
    return float(ready_after / np.log(10))


@ready_after.mistake(credit=0.25)
def time_constant(mirror_b: float) -> float:
    """This is $1/b$, in which the excess falls by a factor $e$. Solve $a e^{-bt} = 0.5$."""
    return 1 / abs(mirror_b)


@figure
def cooling_curve(ax: Any, mirror: Table, cooling: stats.Fit, ready_after: float) -> None:
    t = np.linspace(0, 1.15 * ready_after)
    ax.plot(mirror["hours"], mirror["temperature"], "o")
    ax.plot(t, cooling.predict(t), label="$a e^{-bt} + c$")
    ax.axhline(cooling.parameters[2], color="grey", linestyle=":", label="$c$")
    ax.plot(ready_after, cooling.parameters[2] + READY, "*", markersize=12, label="$c + 0.5$")
    ax.set(xlabel="$t$ (h)", ylabel="$y$ (°C)")
    ax.legend()
