from typing import Any

import numpy as np

from fitgrade import (
    Array,
    Curve,
    Plot,
    Points,
    Rng,
    Table,
    answer,
    condition,
    data,
    figure,
    stats,
    step,
)

LOW, HIGH = 0.5, 1.5
# The power of the errors that a fit takes for σ: the right one, then those of the mistakes.
WEIGHTINGS = (1, 0, 2, 0.5, -1, -2, -0.5)


@data
def nova_shell(rng: Rng) -> Table:
    count = rng.integers(24, 31)
    t = np.sort(rng.choice(np.arange(0, 400), count, replace=False)) / 10
    error = (rng.uniform(0.08, 0.2, count) * (3.5 - t / 16)).round(2)
    line = rng.uniform(0.15, 0.45) * (t + rng.uniform(12, 30))
    radius = rng.normal(line, rng.choice([0.55, 1, 1.6]) * error)
    return {"years": t, "radius": radius.round(2), "error": error}


def _line(shell: Table, sigma: Array | None) -> stats.Fit:
    return stats.fit_line(shell["years"], shell["radius"], sigma)


@step
def weighted(nova_shell: Table) -> stats.Fit:
    return _line(nova_shell, nova_shell["error"])


@step
def line(weighted: stats.Fit) -> stats.Fit:
    r"""The line that minimises $\chi^2$."""
    return weighted


@line.mistake(credit=0.25)
def weights_ignored(nova_shell: Table) -> stats.Fit:
    """This comes from an unweighted fit. Pass `w=1/shell_error` to `np.polyfit`."""
    return _line(nova_shell, None)


@line.mistake(credit=0.5)
def weights_squared(nova_shell: Table) -> stats.Fit:
    r"""Your squared residuals are weighted by $1/\sigma^4$: the errors were squared twice.
    `curve_fit` takes $\sigma$ as `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and
    `WLS` takes $1/\sigma^2$."""
    return _line(nova_shell, nova_shell["error"] ** 2)


@line.mistake(credit=0.25)
def errors_as_weights(nova_shell: Table) -> stats.Fit:
    r"""Your weights are upside down, so the worst points count most. `curve_fit` takes $\sigma$ as
    `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and `WLS` takes $1/\sigma^2$."""
    return _line(nova_shell, 1 / nova_shell["error"])


@line.mistake(credit=0.25)
def variances_as_weights(nova_shell: Table) -> stats.Fit:
    r"""Your weights are upside down and squared twice, so the worst points count most. `curve_fit`
    takes $\sigma$ as `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and `WLS` takes
    $1/\sigma^2$."""
    return _line(nova_shell, nova_shell["error"] ** -2)


@line.mistake(credit=0.25)
def errors_as_squared_weights(nova_shell: Table) -> stats.Fit:
    r"""Your squared residuals are multiplied by $\sigma$, so the worst points count most.
    `curve_fit` takes $\sigma$ as `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and
    `WLS` takes $1/\sigma^2$."""
    return _line(nova_shell, nova_shell["error"] ** -0.5)


@line.mistake(credit=0.5)
def weights_not_squared(nova_shell: Table) -> stats.Fit:
    r"""Your squared residuals are weighted by $1/\sigma$, not by $1/\sigma^2$. `curve_fit` takes
    $\sigma$ as `sigma`; `np.polyfit` and lmfit take the weight $1/\sigma$, and `WLS` takes
    $1/\sigma^2$."""
    return _line(nova_shell, np.sqrt(nova_shell["error"]))


@line.mistake(credit=0.5)
def not_converted(nova_shell: Table) -> stats.Fit:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    t = nova_shell["years"]
    return _line({**nova_shell, "years": np.interp(t, t[[0, -1]], [-1, 1])}, nova_shell["error"])


@condition
def the_weights_matter(nova_shell: Table, weighted: stats.Fit) -> bool:
    slips = (_line(nova_shell, nova_shell["error"] ** power) for power in WEIGHTINGS[1:])
    return not any(np.allclose(slip.parameters, weighted.parameters, rtol=0.0011) for slip in slips)


def _fit_behind(a0: float, a1: float, shell: Table) -> stats.Fit | None:
    """The mistaken fit that gives these coefficients, if any, so that it is charged only once."""
    fits = [_line(shell, shell["error"] ** power) for power in WEIGHTINGS]
    gaps = [np.abs(np.array([a0, a1]) / fit.parameters - 1).max() for fit in fits]
    is_a_slip = gaps[0] > 0.001 and min(gaps) < 0.005
    return fits[int(np.argmin(gaps))] if is_a_slip else None


@answer(unit="arcsec")
def shell_a0(line: stats.Fit) -> float:
    """The radius at $t = 0$, $a_0$."""
    return float(line.parameters[0])


@shell_a0.mistake(credit=0.25)
def slope_for_intercept(weighted: stats.Fit) -> float:
    """This is the slope. `np.polyfit` lists the intercept last."""
    return float(weighted.parameters[1])


@answer(unit="arcsec/yr")
def shell_a1(line: stats.Fit) -> float:
    """The rate of expansion, $a_1$."""
    return float(line.parameters[1])


@shell_a1.mistake(credit=0.25)
def intercept_for_slope(weighted: stats.Fit) -> float:
    """This is the intercept. `np.polyfit` lists the slope first."""
    return float(weighted.parameters[0])


@step
def residuals(shell_a0: float, shell_a1: float, nova_shell: Table) -> Array:
    return np.asarray(nova_shell["radius"] - shell_a0 - shell_a1 * nova_shell["years"])


@answer
def shell_chi2(residuals: Array, nova_shell: Table) -> float:
    r"""$\chi^2$ of the line."""
    return float(np.sum((residuals / nova_shell["error"]) ** 2))


@shell_chi2.method
def chi2_of_own_fit(
    shell_chi2: float, shell_a0: float, shell_a1: float, nova_shell: Table
) -> float:
    fit = _fit_behind(shell_a0, shell_a1, nova_shell)
    return fit.chi2 if fit else shell_chi2


@shell_chi2.mistake(credit=0.25)
def divided_by_sigma(residuals: Array, nova_shell: Table) -> float:
    r"""You divided the squared residuals by $\sigma$. Divide them by $\sigma^2$."""
    return float(np.sum(residuals**2 / nova_shell["error"]))


@shell_chi2.mistake
def sr_for_chi2(residuals: Array) -> float:
    """This is $S_r$. Divide each residual by its error before you square it."""
    return float(residuals @ residuals)


@shell_chi2.mistake(credit=0.5)
def reduced_for_chi2(shell_chi2: float, weighted: stats.Fit) -> float:
    r"""This is the reduced $\chi^2$. The sum itself is not divided by $\nu$."""
    return shell_chi2 / weighted.dof


@answer
def shell_reduced_chi2(shell_chi2: float, weighted: stats.Fit) -> float:
    r"""The reduced $\chi^2$, $\chi^2_\nu$."""
    return shell_chi2 / weighted.dof


@shell_reduced_chi2.mistake(credit=0.5)
def divided_by_n(shell_chi2: float, weighted: stats.Fit) -> float:
    r"""You divided by $n$. The line has two parameters, so $\nu = n - 2$."""
    return shell_chi2 / weighted.n


@shell_reduced_chi2.mistake(credit=0.5)
def divided_by_n_minus_1(shell_chi2: float, weighted: stats.Fit) -> float:
    r"""You divided by $n - 1$. Subtract the number of parameters, not the degree: $\nu = n - 2$."""
    return shell_chi2 / (weighted.n - 1)


@shell_reduced_chi2.mistake
def not_reduced(shell_chi2: float) -> float:
    r"""This is $\chi^2$ itself. Divide it by the degrees of freedom."""
    return shell_chi2


@answer(choices=("too small", "about right", "too large"))
def quoted_errors(shell_reduced_chi2: float) -> str:
    """What the quoted errors are, judged by the scatter."""
    if shell_reduced_chi2 > HIGH:
        return "too small"
    return "too large" if shell_reduced_chi2 < LOW else "about right"


# Each goes by what was chosen, not by what is right, so that it gives nothing away.
@quoted_errors.mistake
def taken_for_too_small(quoted_errors: str) -> str | None:
    r"""The errors are in the denominator. Work out what errors that are too small would do to
    $\chi^2_\nu$."""
    return None if quoted_errors == "too small" else "too small"


@quoted_errors.mistake
def taken_for_too_large(quoted_errors: str) -> str | None:
    r"""The errors are in the denominator. Work out what errors that are too large would do to
    $\chi^2_\nu$."""
    return None if quoted_errors == "too large" else "too large"


@answer(unit="arcsec/yr")
def absolute_error(line: stats.Fit) -> float:
    """The absolute error of $a_1$."""
    return float(line.absolute_errors[1])


@absolute_error.method
def absolute_error_of_own_fit(
    absolute_error: float, shell_a0: float, shell_a1: float, nova_shell: Table
) -> float:
    fit = _fit_behind(shell_a0, shell_a1, nova_shell)
    return float(fit.absolute_errors[1]) if fit else absolute_error


@absolute_error.method
def scaling_undone(
    shell_a0: float,
    shell_a1: float,
    nova_shell: Table,
    shell_reduced_chi2: float,
    weighted: stats.Fit,
) -> float:
    fit = _fit_behind(shell_a0, shell_a1, nova_shell) or weighted
    return float(fit.errors[1] / np.sqrt(shell_reduced_chi2))


@absolute_error.mistake(credit=0.5)
def scaled_for_absolute(line: stats.Fit) -> float:
    """This is the scaled error, which libraries give by default. Use `cov="unscaled"` in
    `np.polyfit`, or `absolute_sigma=True` in `curve_fit`."""
    return float(line.errors[1])


@absolute_error.mistake(credit=0.5)
def absolute_variance(absolute_error: float) -> float:
    """This is the variance. Take the square root of the covariance's diagonal."""
    return absolute_error**2


@absolute_error.mistake(credit=0.25)
def error_of_intercept(line: stats.Fit) -> float:
    """This is the error of the intercept. Take the other diagonal element."""
    return float(line.absolute_errors[0])


@answer(unit="arcsec/yr")
def scaled_error(absolute_error: float, shell_reduced_chi2: float) -> float:
    """The scaled error of $a_1$."""
    return float(absolute_error * np.sqrt(shell_reduced_chi2))


@scaled_error.method
def scaled_error_of_own_fit(
    scaled_error: float, shell_a0: float, shell_a1: float, nova_shell: Table
) -> float:
    fit = _fit_behind(shell_a0, shell_a1, nova_shell)
    return float(fit.errors[1]) if fit else scaled_error


@scaled_error.mistake(credit=0.25)
def absolute_for_scaled(weighted: stats.Fit) -> float:
    r"""This is the absolute error. Multiply it by $\sqrt{\chi^2_\nu}$."""
    return float(weighted.absolute_errors[1])


@scaled_error.mistake(credit=0.5)
def scaled_without_root(absolute_error: float, shell_reduced_chi2: float) -> float:
    r"""$\chi^2_\nu$ scales the variance, so the error takes its square root."""
    return absolute_error * shell_reduced_chi2


@scaled_error.mistake(credit=0.5)
def scaled_variance(scaled_error: float) -> float:
    """This is the scaled variance. Take its square root."""
    return scaled_error**2


@answer
def shell_plot(shell_a0: float, shell_a1: float, nova_shell: Table) -> Plot:
    r"""The radii against time, with error bars of $\pm\sigma$, and your line."""
    t = nova_shell["years"]
    points = Points(t, nova_shell["radius"], nova_shell["error"])
    return Plot(points, Curve(lambda t: shell_a0 + shell_a1 * t, over=t))


@figure
def expansion(ax: Any, nova_shell: Table, weighted: stats.Fit) -> None:
    ax.errorbar(nova_shell["years"], nova_shell["radius"], nova_shell["error"], fmt=".")
    ax.plot(nova_shell["years"], weighted.fitted, label="$a_0 + a_1 t$")
    ax.set(xlabel="$t$", ylabel=r"$\theta$ (″)")
    ax.legend()
