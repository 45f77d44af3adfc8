from typing import Any

import numpy as np

from fitgrade import Array, Curve, Plot, Points, Rng, Table, answer, data, figure, stats, step


@data
def langley(rng: Rng) -> Table:
    count = rng.integers(10, 15)
    airmass = np.geomspace(rng.uniform(1.1, 1.4), rng.uniform(4.5, 6), count).round(2)
    depth = rng.uniform(0.25, 0.55)
    clear = rng.uniform(900, 3000) * np.exp(-depth * airmass)
    haze = rng.lognormal(0, depth * rng.uniform(0.25, 0.5), count)
    return {"airmass": airmass, "voltage": (clear * haze).round(1)}


@step
def linearised(langley: Table) -> stats.Linearised:
    return stats.linearise_exponential(langley["airmass"], langley["voltage"])


@step
def exponential(linearised: stats.Linearised) -> Array:
    r"""The pair $(\alpha, \beta)$, from the line through $\ln V$."""
    return np.array([linearised.alpha, linearised.beta])


@exponential.mistake(credit=0.5)
def direct_fit(langley: Table, exponential: Array) -> Array:
    r"""You fitted the curve to $V$ itself. That is a sound but different estimator, which
    favours the largest readings. Here the line through $\ln V$ was asked for."""
    return stats.fit_curve(
        lambda x, a, b: a * np.exp(b * x), langley["airmass"], langley["voltage"], exponential
    ).parameters


@exponential.mistake
def airmass_transformed_too(langley: Table) -> Array:
    """You took the logarithm of the air mass too, which fits a power law. Transform only $V$."""
    law = stats.linearise_power(langley["airmass"], langley["voltage"])
    return np.array([law.alpha, law.beta])


@exponential.mistake(credit=0.25)
def coefficients_swapped(exponential: Array) -> Array:
    """The line's slope and intercept are swapped. `np.polyfit` lists the slope first."""
    return np.array([np.exp(exponential[1]), np.log(exponential[0])])


@exponential.mistake(credit=0.5)
def not_converted(langley: Table) -> Array:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    log_alpha, beta = np.polynomial.Polynomial.fit(
        langley["airmass"], np.log(langley["voltage"]), 1
    ).coef
    return np.array([np.exp(log_alpha), beta])


@exponential.mistake
def x_on_y(langley: Table) -> Array:
    """The two variables are swapped in your fit. `np.polyfit` and `linregress` take $x$ first, then
    $y$."""
    log_alpha, beta = stats.fit_line(np.log(langley["voltage"]), langley["airmass"]).parameters
    return np.array([np.exp(log_alpha), beta])


@answer(unit="mV")
def sun_alpha(exponential: Array) -> float:
    r"""The reading above the atmosphere, $\alpha$."""
    return float(exponential[0])


@sun_alpha.mistake(credit=0.5)
def logarithm_not_undone(sun_alpha: float) -> float:
    r"""This is the intercept, $\ln\alpha$. Undo the logarithm with `np.exp`."""
    return float(np.log(sun_alpha))


@sun_alpha.mistake(credit=0.5)
def log10_not_undone(sun_alpha: float) -> float:
    r"""This is the intercept, $\log_{10}\alpha$. Raise 10 to that power."""
    return float(np.log10(sun_alpha))


@sun_alpha.mistake(credit=0.5)
def log10_undone_with_exp(sun_alpha: float) -> float:
    """You took base-10 logarithms but undid them with `exp`. Use one base throughout."""
    return float(np.exp(np.log10(sun_alpha)))


@sun_alpha.mistake(credit=0.5)
def ln_undone_with_10(sun_alpha: float) -> float:
    """`np.log` is the natural logarithm, so undo it with `np.exp`, not with a power of 10."""
    return float(10 ** np.log(sun_alpha))


@answer
def sun_beta(exponential: Array) -> float:
    r"""The coefficient $\beta$, with its sign."""
    return float(exponential[1])


@sun_beta.mistake(credit=0.5)
def slope_of_log10(sun_beta: float) -> float:
    r"""This is the slope of $\log_{10} V$. Multiply it by $\ln 10$, or fit $\ln V$."""
    return float(sun_beta / np.log(10))


@sun_beta.mistake(credit=0.75)
def optical_depth_for_beta(sun_beta: float) -> float:
    r"""This is the optical depth, $-\beta$. The model has no minus sign, so $\beta < 0$."""
    return -sun_beta


@sun_beta.mistake(credit=0.25)
def slope_exponentiated(sun_beta: float) -> float:
    r"""Only the intercept is transformed back. The slope is $\beta$ as it stands."""
    return float(np.exp(sun_beta))


@step
def fitted(sun_alpha: float, sun_beta: float, langley: Table) -> Array:
    return np.asarray(sun_alpha * np.exp(sun_beta * langley["airmass"]))


@answer
def r2_of_logs(fitted: Array, langley: Table) -> float:
    r"""$r^2$ of the line, with $S_r$ and $S_t$ both from $\ln V$."""
    logs = np.log(langley["voltage"])
    return float(1 - np.mean((logs - np.log(fitted)) ** 2) / logs.var())


@r2_of_logs.mistake(credit=0.5)
def r_for_r2(r2_of_logs: float) -> float:
    """This is $r$, which `linregress` and `corrcoef` return. Square it."""
    return float(-np.sqrt(r2_of_logs))


@r2_of_logs.mistake(credit=0.5)
def root_of_r2(r2_of_logs: float) -> float:
    """This is the square root of $r^2$. Give $1 - S_r/S_t$ itself."""
    return float(np.sqrt(r2_of_logs))


@r2_of_logs.mistake(credit=0.25)
def voltages_for_logs(linearised: stats.Linearised) -> float:
    r"""This is $r^2$ on $V$. Here both sums are taken over $\ln V$."""
    return linearised.r2


@answer
def r2_of_voltages(fitted: Array, langley: Table) -> float:
    """$r^2$ of the same curve, with $S_r$ and $S_t$ both from $V$."""
    return float(1 - np.mean((langley["voltage"] - fitted) ** 2) / langley["voltage"].var())


@r2_of_voltages.mistake(credit=0.25)
def logs_for_voltages(linearised: stats.Linearised) -> float:
    r"""This is $r^2$ on $\ln V$. It does not carry over to $V$, though the course notes compare
    the two. Take the residuals $V - \alpha e^{\beta X}$."""
    return linearised.line.r2


@r2_of_voltages.mistake
def straight_line_on_voltages(langley: Table) -> float:
    """This is $r^2$ of a straight line through $V$. Take the residuals from your exponential."""
    return stats.fit_line(langley["airmass"], langley["voltage"]).r2


@answer
def semilog_plot(sun_alpha: float, sun_beta: float, langley: Table) -> Plot:
    """The readings and your curve, $V$ against $X$, with a logarithmic $V$ axis."""
    x = langley["airmass"]
    curve = Curve(lambda x: sun_alpha * np.exp(sun_beta * x), over=x)
    return Plot(Points(x, langley["voltage"]), curve, x_scale="linear", y_scale="log")


def _logarithms_plotted(log: Any, alpha: float, beta: float, langley: Table) -> Plot:
    x = langley["airmass"]
    line = Curve(lambda x: log(alpha * np.exp(beta * x)), over=x)
    return Plot(Points(x, log(langley["voltage"])), line, x_scale="linear", y_scale="linear")


@semilog_plot.method
def ln_plotted(sun_alpha: float, sun_beta: float, langley: Table) -> Plot:
    r"""You drew $\ln V$ on a linear axis. That is the same picture; `plt.yscale("log")` would
    keep the readings legible in mV."""
    return _logarithms_plotted(np.log, sun_alpha, sun_beta, langley)


@semilog_plot.method
def log10_plotted(sun_alpha: float, sun_beta: float, langley: Table) -> Plot:
    r"""You drew $\log_{10} V$ on a linear axis. That is the same picture; `plt.yscale("log")`
    would keep the readings legible in mV."""
    return _logarithms_plotted(np.log10, sun_alpha, sun_beta, langley)


@figure
def extrapolated_to_space(ax: Any, langley: Table, linearised: stats.Linearised) -> None:
    x = np.linspace(0, langley["airmass"].max())
    ax.semilogy(langley["airmass"], langley["voltage"], "o")
    ax.plot(x, linearised.predict(x), label=r"$\alpha e^{\beta X}$")
    ax.plot(0, linearised.alpha, "*", markersize=12, label=r"$\alpha$")
    ax.set(xlabel="$X$", ylabel="$V$ (mV)")
    ax.legend()
