from typing import Any

import numpy as np

from fitgrade import (
    Array,
    Plot,
    Points,
    Rng,
    Table,
    absolute,
    answer,
    data,
    figure,
    stats,
    step,
)

LIMIT = 2
# The power of the errors that a fit takes for σ: the right one, then those of the mistakes.
WEIGHTINGS = (1, 0, 2, 0.5, -1, -2, -0.5)


@data
def timings(rng: Rng) -> Table:
    old, new = rng.integers(10, 14), rng.integers(18, 24)
    x = np.r_[np.linspace(0.2, 3.8, old), np.linspace(4.1, 10, new)]
    x = (x + rng.uniform(-0.1, 0.1, x.size)).round(4)
    error = np.r_[rng.uniform(12, 25, old), rng.uniform(2, 5, new)].round(1)
    trend = np.polyval(rng.uniform([-5, 15, -90], [-2, 40, -30]), x)
    wave = np.sin(2 * np.pi * (x / rng.uniform(2.2, 3.2) + rng.random()))
    delay = rng.normal(trend + rng.choice([0, rng.uniform(8, 13)]) * wave, error)
    return {"epoch": x, "o_minus_c": delay.round(1), "error": error}


def _parabola(timings: Table, sigma: Array | None) -> stats.Fit:
    return stats.fit_polynomial(timings["epoch"], timings["o_minus_c"], 2, sigma)


@step
def parabola(timings: Table) -> stats.Fit:
    return _parabola(timings, timings["error"])


@answer
def ephemeris(parabola: stats.Fit) -> Array:
    """$[a_0, a_1, a_2]$, in this order."""
    return parabola.parameters


@ephemeris.mistake(credit=0.75)
def order_reversed(ephemeris: Array) -> Array:
    """The coefficients are in reverse order. `np.polyfit` lists the highest power first."""
    return ephemeris[::-1]


@ephemeris.mistake(credit=0.25)
def weights_ignored(timings: Table) -> Array:
    """This is the unweighted parabola. Pass `w=1/timing_error` to `np.polyfit`."""
    return _parabola(timings, None).parameters


@ephemeris.mistake(credit=0.5)
def weights_squared(timings: Table) -> Array:
    r"""Your squared residuals are weighted by $1/\sigma^4$: the errors were squared twice.
    `curve_fit` takes $\sigma$ as `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and
    `WLS` takes $1/\sigma^2$."""
    return _parabola(timings, timings["error"] ** 2).parameters


@ephemeris.mistake(credit=0.25)
def errors_as_weights(timings: Table) -> Array:
    r"""Your weights are upside down, so the worst points count most. `curve_fit` takes $\sigma$ as
    `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and `WLS` takes $1/\sigma^2$."""
    return _parabola(timings, 1 / timings["error"]).parameters


@ephemeris.mistake(credit=0.5)
def weights_not_squared(timings: Table) -> Array:
    r"""Your squared residuals are weighted by $1/\sigma$, not by $1/\sigma^2$. `curve_fit` takes
    $\sigma$ as `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and `WLS` takes
    $1/\sigma^2$."""
    return _parabola(timings, timings["error"] ** 0.5).parameters


@ephemeris.mistake(credit=0.25)
def variances_as_weights(timings: Table) -> Array:
    r"""Your weights are upside down and squared twice, so the worst points count most. `curve_fit`
    takes $\sigma$ as `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and `WLS` takes
    $1/\sigma^2$."""
    return _parabola(timings, timings["error"] ** -2).parameters


@ephemeris.mistake(credit=0.25)
def errors_as_squared_weights(timings: Table) -> Array:
    r"""Your squared residuals are multiplied by $\sigma$, so the worst points count most.
    `curve_fit` takes $\sigma$ as `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and
    `WLS` takes $1/\sigma^2$."""
    return _parabola(timings, timings["error"] ** -0.5).parameters


@ephemeris.mistake(credit=0.5)
def not_converted(timings: Table) -> Array:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    x, y = timings["epoch"], timings["o_minus_c"]
    return np.polynomial.Polynomial.fit(x, y, 2, w=1 / timings["error"]).coef


@step
def residuals(ephemeris: Array, timings: Table) -> Array:
    return np.asarray(timings["o_minus_c"] - np.polyval(ephemeris[::-1], timings["epoch"]))


@answer(unit="s")
def timing_rmse(residuals: Array) -> float:
    """The RMSE."""
    return float(np.sqrt(np.mean(residuals**2)))


@timing_rmse.mistake(credit=0.5)
def dof_for_n(timing_rmse: float, parabola: stats.Fit) -> float:
    r"""You divided by $\nu$, which gives $S_{y/x}$. The RMSE divides by $n$."""
    return float(timing_rmse * np.sqrt(parabola.n / parabola.dof))


@timing_rmse.mistake(credit=0.5)
def root_left_out(timing_rmse: float) -> float:
    """This is the mean squared error. Take its square root."""
    return timing_rmse**2


@timing_rmse.mistake(credit=0.25)
def normalised_for_plain(residuals: Array, timings: Table) -> float:
    """You used the normalised residuals. The RMSE takes the plain ones, in seconds."""
    return float(np.sqrt(np.mean((residuals / timings["error"]) ** 2)))


@answer(tolerance=absolute(0.01))
def normalised_residuals(residuals: Array, timings: Table) -> Array:
    """Every $R_i$, in the file's order."""
    return np.asarray(residuals / timings["error"])


@normalised_residuals.mistake(credit=0.5)
def sign_reversed(normalised_residuals: Array) -> Array:
    """The signs are reversed. A residual is data minus model, positive for a late eclipse."""
    return -normalised_residuals


@normalised_residuals.mistake(credit=0.25)
def divided_by_variance(residuals: Array, timings: Table) -> Array:
    r"""You divided by $\sigma^2$. Dividing by $\sigma$ leaves a pure number."""
    return np.asarray(residuals / timings["error"] ** 2)


@normalised_residuals.mistake(credit=0.25)
def not_normalised(residuals: Array) -> Array:
    """These are the plain residuals, in seconds. Divide each by its own error."""
    return residuals


@normalised_residuals.mistake(credit=0.25)
def divided_by_rmse(residuals: Array, timing_rmse: float) -> Array:
    """You divided them all by the RMSE. Divide each by its own error."""
    return residuals / timing_rmse


@answer
def residual_plot(normalised_residuals: Array, timings: Table) -> Plot:
    """The normalised residuals against $x$."""
    return Plot(Points(timings["epoch"], normalised_residuals))


@residual_plot.mistake(credit=0.5)
def plain_residuals_plotted(residuals: Array, timings: Table) -> Plot:
    """You drew the plain residuals, in which the scatter of the old timings hides the new ones.
    Draw the normalised residuals."""
    return Plot(Points(timings["epoch"], residuals))


@answer
def timing_reduced_chi2(normalised_residuals: Array, parabola: stats.Fit) -> float:
    r"""The reduced $\chi^2$, $\chi^2_\nu$."""
    return float(normalised_residuals @ normalised_residuals / parabola.dof)


@timing_reduced_chi2.method
def from_the_residuals(residuals: Array, timings: Table, parabola: stats.Fit) -> float:
    return float(np.sum((residuals / timings["error"]) ** 2) / parabola.dof)


def _fit_behind(ephemeris: Array, timings: Table) -> stats.Fit | None:
    """The mistaken fit that gives these coefficients, if any, so that it is charged only once."""
    fits = [_parabola(timings, timings["error"] ** power) for power in WEIGHTINGS]
    gaps = [np.abs(ephemeris / fit.parameters - 1).max() for fit in fits]
    is_a_slip = gaps[0] > 0.001 and min(gaps) < 0.005
    return fits[int(np.argmin(gaps))] if is_a_slip else None


@timing_reduced_chi2.method
def reduced_chi2_of_own_fit(timing_reduced_chi2: float, ephemeris: Array, timings: Table) -> float:
    fit = _fit_behind(ephemeris, timings)
    return fit.reduced_chi2 if fit else timing_reduced_chi2


@timing_reduced_chi2.mistake(credit=0.5)
def degree_for_count(timing_reduced_chi2: float, parabola: stats.Fit) -> float:
    r"""You divided by $n - 2$. A parabola has degree 2 but three coefficients: $\nu = n - 3$."""
    return timing_reduced_chi2 * parabola.dof / (parabola.n - 2)


@timing_reduced_chi2.mistake(credit=0.5)
def divided_by_n(timing_reduced_chi2: float, parabola: stats.Fit) -> float:
    r"""You divided by $n$. Three coefficients leave $\nu = n - 3$."""
    return timing_reduced_chi2 * parabola.dof / parabola.n


@timing_reduced_chi2.mistake(credit=0.5)
def not_reduced(timing_reduced_chi2: float, parabola: stats.Fit) -> float:
    r"""This is $\chi^2$ itself. Divide it by the degrees of freedom."""
    return timing_reduced_chi2 * parabola.dof


@answer(margin=0.15)
def needs_another_term(timing_reduced_chi2: float) -> bool:
    """Whether the parabola leaves something unexplained."""
    return timing_reduced_chi2 > LIMIT


@needs_another_term.mistake
def reading_reversed(timing_reduced_chi2: float) -> bool:
    r"""It is a large $\chi^2_\nu$ that marks a poor fit, though one line of the course notes says
    the opposite. Near 1, the errors explain the scatter."""
    return timing_reduced_chi2 <= LIMIT


@figure
def what_is_left(ax: Any, timings: Table, normalised_residuals: Array) -> None:
    ax.axhspan(-1, 1, color="grey", alpha=0.2)
    ax.plot(timings["epoch"], normalised_residuals, "o")
    ax.set(xlabel="$x$", ylabel=r"$R = (y - \hat y)/\sigma$")
