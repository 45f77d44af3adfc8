from collections.abc import Callable
from typing import Any

import numpy as np

from fitgrade import Array, Rng, Table, answer, data, figure, hidden, stats, step

Statistic = Callable[[Array], float]
PATTERNS = ("positive", "none", "negative")


@data
def clock_log(rng: Rng) -> Table:
    day = rng.integers(10, 30) + np.arange(rng.integers(40, 81))
    memory = rng.choice([-0.55, 0, 0.6])
    noise = rng.normal(0, rng.uniform(3, 7), day.size)
    for i in range(1, day.size):
        noise[i] += memory * noise[i - 1]
    offset = rng.uniform(100, 400) + rng.uniform(2, 6) * day + noise
    order = rng.permutation(day.size)
    return {"day": day[order], "offset": offset[order].round(2)}


@hidden
def test_series(rng: Rng) -> list[tuple[Array]]:
    """Their means are not zero, which shows a function that subtracts the mean."""
    return [(rng.normal(1, 2, n).round(2),) for n in (5, 12, 31)]


@answer(points=2, called_with=test_series)
def dw_statistic() -> Statistic:
    """`dw_statistic(residuals)` returns $D$ for a NumPy array of residuals in time order."""
    return stats.durbin_watson


def wrapped(r: Array) -> float:
    return float(np.sum((r - np.roll(r, 1)) ** 2) / (r @ r))


def first_left_out(r: Array) -> float:
    return float(np.sum(np.diff(r) ** 2) / (r[1:] @ r[1:]))


@dw_statistic.mistake(credit=0.5)
def function_wraps_round() -> Statistic:
    """Your function also pairs the first residual with the last. There are only $n - 1$ pairs."""
    return wrapped


@dw_statistic.mistake(credit=0.5)
def function_skips_first() -> Statistic:
    """Your denominator skips the first residual. Only the numerator starts at the second."""
    return first_left_out


@dw_statistic.mistake(credit=0.75)
def function_subtracts_mean() -> Statistic:
    """Your denominator measures the residuals from their mean. It is their plain sum of squares."""
    return lambda r: stats.durbin_watson(r - r.mean())


@dw_statistic.mistake(credit=0.25)
def function_squares_the_sum() -> Statistic:
    """Your function squares the sum of the differences. Square each difference, then add."""
    return lambda r: float(np.diff(r).sum() ** 2 / (r @ r))


@step
def day(clock_log: Table) -> Array:
    return np.sort(clock_log["day"])


@step
def offset(clock_log: Table) -> Array:
    return clock_log["offset"][np.argsort(clock_log["day"])]


@step
def line(day: Array, offset: Array) -> stats.Fit:
    return stats.fit_line(day, offset)


@step
def through_origin(day: Array, offset: Array) -> stats.Fit:
    return stats.fit_linear(day[:, None], offset)


def _fit_behind(rate: float, day: Array, offset: Array) -> stats.Fit | None:
    """The mistaken fit that gives this rate, if any, so that it is charged only once."""
    slips = (stats.fit_line(offset, day), stats.fit_linear(day[:, None], offset))
    found = (fit for fit in slips if np.isclose(rate, fit.parameters[-1], rtol=0.005))
    return next(found, None)


@answer
def clock_start(line: stats.Fit) -> float:
    """The intercept $a_0$, in ms."""
    return float(line.parameters[0])


@clock_start.method
def start_of_own_fit(clock_start: float, clock_rate: float, day: Array, offset: Array) -> float:
    if fit := _fit_behind(clock_rate, day, offset):
        return float(fit.parameters[0]) if fit.parameters.size == 2 else 0.0
    return clock_start


@clock_start.mistake(credit=0.25)
def slope_for_intercept(line: stats.Fit) -> float:
    """This is the slope. `add_constant` puts the constant first, whatever the course notes say."""
    return float(line.parameters[1])


@answer
def clock_rate(line: stats.Fit) -> float:
    """The slope $a_1$, in ms per day."""
    return float(line.parameters[1])


@clock_rate.mistake(credit=0.25)
def intercept_for_slope(line: stats.Fit) -> float:
    """This is the intercept. `add_constant` puts the constant first, and the slope second."""
    return float(line.parameters[0])


@clock_rate.mistake(credit=0.25)
def slope_without_constant(through_origin: stats.Fit) -> float:
    """Your line is forced through the origin. statsmodels needs `add_constant` for an intercept."""
    return float(through_origin.parameters[0])


@clock_rate.mistake(credit=0.25)
def day_regressed_on_offset(day: Array, offset: Array) -> float:
    """You fitted the day against the offset. `OLS` takes $y$ first, then $X$."""
    return float(stats.fit_line(offset, day).parameters[1])


@answer
def clock_rate_error(line: stats.Fit) -> float:
    """The standard error of the slope, in ms per day, as ordinary least squares reports it."""
    return float(line.errors[1])


@clock_rate_error.method
def error_of_own_fit(
    clock_rate_error: float, clock_rate: float, day: Array, offset: Array
) -> float:
    fit = _fit_behind(clock_rate, day, offset)
    return float(fit.errors[-1]) if fit else clock_rate_error


@clock_rate_error.mistake(credit=0.25)
def error_of_intercept(line: stats.Fit) -> float:
    """This is the error of the intercept, which comes first in `bse`."""
    return float(line.errors[0])


@clock_rate_error.mistake(credit=0.5)
def variance_of_slope(line: stats.Fit) -> float:
    """This is the variance of the slope. The standard error is its square root."""
    return float(line.errors[1] ** 2)


@clock_rate_error.mistake(credit=0.5)
def error_without_constant(through_origin: stats.Fit) -> float:
    """This belongs to a line through the origin. statsmodels needs `add_constant`."""
    return float(through_origin.errors[0])


@step
def residuals(day: Array, offset: Array, clock_start: float, clock_rate: float) -> Array:
    return offset - clock_start - clock_rate * day


@answer
def d_clock(residuals: Array) -> float:
    """$D$ for the residuals of your line."""
    return stats.durbin_watson(residuals)


@d_clock.method
def d_of_own_fit(d_clock: float, clock_rate: float, day: Array, offset: Array) -> float:
    fit = _fit_behind(clock_rate, day, offset)
    return stats.durbin_watson(fit.residuals) if fit else d_clock


@d_clock.mistake(credit=0.5)
def order_of_the_file(residuals: Array, clock_log: Table) -> float:
    """Your residuals are in the order of the file, which hides any pattern. Sort by day first."""
    return stats.durbin_watson(residuals[clock_log["day"] - clock_log["day"].min()])


@d_clock.mistake(credit=0.25)
def offsets_for_residuals(offset: Array) -> float:
    """You used the offsets themselves. $D$ is computed from what the line leaves over."""
    return stats.durbin_watson(offset)


@d_clock.mistake(credit=0.25)
def residuals_without_constant(through_origin: stats.Fit) -> float:
    """These residuals are from a line through the origin. statsmodels needs `add_constant`."""
    return stats.durbin_watson(through_origin.residuals)


@d_clock.mistake(credit=0.75)
def wrapped_pair(residuals: Array) -> float:
    """You also paired the first residual with the last. There are only $n - 1$ pairs."""
    return wrapped(residuals)


@d_clock.mistake(credit=0.75)
def first_residual_skipped(residuals: Array) -> float | None:
    """Your denominator skips the first residual. Only the numerator starts at the second."""
    shows = residuals[0] ** 2 > 0.003 * (residuals @ residuals)
    return first_left_out(residuals) if shows else None


@answer(choices=PATTERNS)
def autocorrelation(d_clock: float) -> str:
    """The autocorrelation that your $D$ shows."""
    return PATTERNS[int(np.searchsorted([1.5, 2.5], d_clock))]


# Each goes by what was chosen, not by what is right, so that it gives nothing away.
@autocorrelation.mistake
def taken_for_positive(autocorrelation: str) -> str | None:
    """Positive autocorrelation makes neighbouring residuals alike. Work out what that would do to
    $D$."""
    return None if autocorrelation == "positive" else "positive"


@autocorrelation.mistake
def taken_for_negative(autocorrelation: str) -> str | None:
    """Negative autocorrelation makes the residuals alternate in sign. Work out what that would do
    to $D$."""
    return None if autocorrelation == "negative" else "negative"


@figure
def residuals_in_order(ax: Any, day: Array, residuals: Array, d_clock: float) -> None:
    ax.plot(day, residuals, "o-", label=f"$D = {d_clock:.2f}$")
    ax.axhline(0, color="grey")
    ax.set(xlabel="$t$ (d)", ylabel="$R$ (ms)")
    ax.legend()
