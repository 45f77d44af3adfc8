from typing import Any

import numpy as np

from fitgrade import Array, Curve, Plot, Points, Rng, Table, answer, data, figure, stats, step


def _rational(r: Array, alpha: float, beta: float) -> Array:
    return alpha * r / (beta + r)


def _power(r: Array, a: float, b: float) -> Array:
    return np.asarray(a * r**b)


@data
def rotation(rng: Rng) -> Table:
    count = rng.integers(9, 14)
    radius = np.geomspace(rng.uniform(0.5, 0.9), rng.uniform(7, 12), count).round(2)
    if rng.random() < 0.5:
        speed = _rational(radius, rng.uniform(70, 150), rng.uniform(1.5, 3.5))
    else:
        speed = _power(radius, rng.uniform(20, 40), rng.uniform(0.4, 0.65))
    return {"radius": radius, "velocity": (speed * rng.lognormal(0, 0.05, count)).round(1)}


@step
def reciprocal_line(rotation: Table) -> Array:
    """The coefficients $(a_0, a_1)$ of $1/v$ against $1/R$."""
    return stats.fit_line(1 / rotation["radius"], 1 / rotation["velocity"]).parameters


@reciprocal_line.mistake(credit=0.25)
def coefficients_swapped(reciprocal_line: Array) -> Array:
    """The line's slope and intercept are swapped. `np.polyfit` lists the slope first."""
    return reciprocal_line[::-1]


@reciprocal_line.mistake
def radius_not_inverted(rotation: Table) -> Array:
    """You fitted $1/v$ against $R$. The model is straight only against $1/R$."""
    return stats.fit_line(rotation["radius"], 1 / rotation["velocity"]).parameters


@reciprocal_line.mistake(credit=0.5)
def not_converted(rotation: Table) -> Array:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    return np.polynomial.Polynomial.fit(1 / rotation["radius"], 1 / rotation["velocity"], 1).coef


@reciprocal_line.mistake
def x_on_y(rotation: Table) -> Array:
    """The two variables are swapped in your fit. `np.polyfit` and `linregress` take $x$ first, then
    $y$."""
    return stats.fit_line(1 / rotation["velocity"], 1 / rotation["radius"]).parameters


@reciprocal_line.mistake(credit=0.5)
def rational_fitted_directly(reciprocal_line: Array, rotation: Table) -> Array:
    """You fitted the curve to $v$ itself. That is a sound but different estimator. Here the line
    through the reciprocals was asked for."""
    start = np.array([1, reciprocal_line[1]]) / reciprocal_line[0]
    fit = stats.fit_curve(_rational, rotation["radius"], rotation["velocity"], start)
    return np.asarray(np.array([1, fit.parameters[1]]) / fit.parameters[0])


@answer(unit="km/s")
def flat_speed(reciprocal_line: Array) -> float:
    r"""The speed far out, $\alpha$."""
    return float(1 / reciprocal_line[0])


@flat_speed.mistake(credit=0.5)
def intercept_for_alpha(flat_speed: float) -> float:
    r"""This is the intercept, $a_0 = 1/\alpha$. Take its reciprocal."""
    return 1 / flat_speed


@answer(unit="kpc")
def half_radius(reciprocal_line: Array) -> float:
    r"""The radius at which half that speed is reached, $\beta$."""
    return float(reciprocal_line[1] / reciprocal_line[0])


@half_radius.method
def slope_times_alpha(reciprocal_line: Array, flat_speed: float) -> float:
    return float(reciprocal_line[1] * flat_speed)


@half_radius.mistake(credit=0.5)
def slope_for_beta(reciprocal_line: Array) -> float:
    r"""This is the slope, $a_1 = \beta/\alpha$. Divide it by the intercept."""
    return float(reciprocal_line[1])


@step
def power_law(rotation: Table) -> Array:
    """The pair $(a, b)$, from a line through the logarithms."""
    law = stats.linearise_power(rotation["radius"], rotation["velocity"])
    return np.array([law.alpha, law.beta])


@power_law.mistake(credit=0.5)
def power_fitted_directly(power_law: Array, rotation: Table) -> Array:
    """You fitted the power law to $v$ itself. That is a sound but different estimator. Here the
    line through the logarithms was asked for."""
    return stats.fit_curve(_power, rotation["radius"], rotation["velocity"], power_law).parameters


@power_law.mistake
def radius_not_logged(rotation: Table) -> Array:
    """Only the speed was transformed, which fits an exponential. Take both logarithms."""
    law = stats.linearise_exponential(rotation["radius"], rotation["velocity"])
    return np.array([law.alpha, law.beta])


@power_law.mistake(credit=0.25)
def log_coefficients_swapped(power_law: Array) -> Array:
    """The slope and the intercept of the line are swapped: its slope is $b$."""
    return np.array([np.exp(power_law[1]), np.log(power_law[0])])


@power_law.mistake(credit=0.5)
def logs_not_converted(rotation: Table) -> Array:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    log_a, b = np.polynomial.Polynomial.fit(
        np.log(rotation["radius"]), np.log(rotation["velocity"]), 1
    ).coef
    return np.array([np.exp(log_a), b])


@power_law.mistake(credit=0.5)
def log10s_not_converted(rotation: Table) -> Array:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    a, b = logs_not_converted(rotation)
    return np.array([a, b / np.log(10)])


@power_law.mistake
def log_x_on_log_y(rotation: Table) -> Array:
    """The two variables are swapped in your fit. `np.polyfit` and `linregress` take $x$ first, then
    $y$."""
    law = stats.linearise_power(rotation["velocity"], rotation["radius"])
    return np.array([law.alpha, law.beta])


@answer
def rise_a(power_law: Array) -> float:
    """The factor $a$, for $R$ in kpc and $v$ in km/s."""
    return float(power_law[0])


@rise_a.mistake(credit=0.5)
def logarithm_not_undone(rise_a: float) -> float:
    r"""This is the intercept, $\ln a$. Undo the logarithm with `np.exp`."""
    return float(np.log(rise_a))


@rise_a.mistake(credit=0.5)
def log10_not_undone(rise_a: float) -> float:
    r"""This is the intercept, $\log_{10} a$. Raise 10 to that power."""
    return float(np.log10(rise_a))


@rise_a.mistake(credit=0.5)
def log10_undone_with_exp(rise_a: float) -> float:
    """You took base-10 logarithms but undid them with `exp`. Use one base throughout."""
    return float(np.exp(np.log10(rise_a)))


@rise_a.mistake(credit=0.5)
def ln_undone_with_10(rise_a: float) -> float:
    """`np.log` is the natural logarithm, so undo it with `np.exp`, not with a power of 10."""
    return float(10 ** np.log(rise_a))


@answer
def rise_b(power_law: Array) -> float:
    """The exponent $b$."""
    return float(power_law[1])


@answer
def loglog_plot(rise_a: float, rise_b: float, rotation: Table) -> Plot:
    """The measurements and your power law, $v$ against $R$, on log-log axes."""
    r = rotation["radius"]
    curve = Curve(lambda r: _power(r, rise_a, rise_b), over=r)
    return Plot(Points(r, rotation["velocity"]), curve, x_scale="log", y_scale="log")


def _logarithms_plotted(log: Any, a: float, b: float, rotation: Table) -> Plot:
    x = log(rotation["radius"])
    return Plot(Points(x, log(rotation["velocity"])), Curve(lambda x: log(a) + b * x, over=x))


@loglog_plot.mistake(credit=0.75)
def ln_on_linear_axes(rise_a: float, rise_b: float, rotation: Table) -> Plot:
    """You drew the natural logarithms. Draw $v$ and $R$ themselves, with `plt.loglog`."""
    return _logarithms_plotted(np.log, rise_a, rise_b, rotation)


@loglog_plot.mistake(credit=0.75)
def log10_on_linear_axes(rise_a: float, rise_b: float, rotation: Table) -> Plot:
    """You drew the base-10 logarithms. Draw $v$ and $R$ themselves, with `plt.loglog`."""
    return _logarithms_plotted(np.log10, rise_a, rise_b, rotation)


@answer
def sr_rational(flat_speed: float, half_radius: float, rotation: Table) -> float:
    """$S_r$ of the rational model, in (km/s)²."""
    fitted = _rational(rotation["radius"], flat_speed, half_radius)
    return float(np.sum((rotation["velocity"] - fitted) ** 2))


@sr_rational.mistake(credit=0.25)
def sr_of_reciprocals(rotation: Table) -> float:
    """This is $S_r$ of the line through $1/v$. Compare models on $v$ itself."""
    return stats.fit_line(1 / rotation["radius"], 1 / rotation["velocity"]).sr


@answer
def sr_power(rise_a: float, rise_b: float, rotation: Table) -> float:
    """$S_r$ of the power law, in (km/s)²."""
    return float(np.sum((rotation["velocity"] - _power(rotation["radius"], rise_a, rise_b)) ** 2))


@sr_power.mistake(credit=0.25)
def sr_of_logarithms(rotation: Table) -> float:
    r"""This is $S_r$ of the line through $\ln v$. Compare models on $v$ itself."""
    return stats.linearise_power(rotation["radius"], rotation["velocity"]).line.sr


@answer(choices=("rational", "power"))
def closer_model(sr_rational: float, sr_power: float) -> str:
    """The model that lies closer to the measurements."""
    return "rational" if sr_rational < sr_power else "power"


@closer_model.mistake
def larger_sr_chosen(sr_rational: float, sr_power: float) -> str:
    """$S_r$ measures what a model misses, so the smaller one wins."""
    return "power" if sr_rational < sr_power else "rational"


@figure
def both_models(
    ax: Any, rotation: Table, flat_speed: float, half_radius: float, rise_a: float, rise_b: float
) -> None:
    r = np.geomspace(rotation["radius"].min(), rotation["radius"].max())
    ax.loglog(rotation["radius"], rotation["velocity"], "o")
    ax.plot(r, _rational(r, flat_speed, half_radius), label=r"$\alpha R/(\beta + R)$")
    ax.plot(r, _power(r, rise_a, rise_b), "--", label="$a R^b$")
    ax.set(xlabel="$R$ (kpc)", ylabel="$v$ (km/s)")
    ax.legend()
