from collections.abc import Mapping
from typing import Any

import numpy as np

from fitgrade import Array, Rng, Table, answer, condition, data, figure, given, hidden, stats, step


def _model(t: Array, a: float, b: float) -> Array:
    return np.asarray(a * np.exp(-b * t))


def _slopes(t: Array, parameters: Array) -> Array:
    a, b = parameters
    return np.column_stack([np.exp(-b * t), -a * t * np.exp(-b * t)])


def _sr(flare: Table, parameters: Array) -> float:
    return float(np.sum((flare["excess"] - _model(flare["minutes"], *parameters)) ** 2))


def _solve(jacobian: Array, residuals: Array, damping: float) -> Array:
    return np.linalg.solve(jacobian.T @ jacobian + damping * np.identity(2), jacobian.T @ residuals)


@hidden
def true_flare(rng: Rng) -> Mapping[str, float]:
    return {"a": rng.uniform(5, 12), "b": rng.uniform(0.2, 0.35)}


@data
def flare(rng: Rng, true_flare: Mapping[str, float]) -> Table:
    count = rng.integers(7, 10)
    t = (np.linspace(0.4, 8, count) + rng.uniform(-0.2, 0.2, count)).round(1)
    return {"minutes": t, "excess": rng.normal(_model(t, **true_flare), 0.2).round(2)}


@given
def start_a(rng: Rng, true_flare: Mapping[str, float]) -> float:
    return round(true_flare["a"] * rng.uniform(1.35, 1.7), 1)


@given
def start_b(rng: Rng, true_flare: Mapping[str, float]) -> float:
    # From much too fast a decay, the step tends to overshoot.
    factor = float(rng.choice([2.1, 4.0])) * rng.uniform(0.9, 1.1)
    return round(true_flare["b"] * factor, 2)


@given
def damping(rng: Rng) -> float:
    return float(rng.choice([0.02, 0.03, 0.04, 0.05]))


@step
def start(start_a: float, start_b: float) -> Array:
    return np.array([start_a, start_b])


@step
def residuals(flare: Table, start: Array) -> Array:
    """$y - f$ at the start."""
    return np.asarray(flare["excess"] - _model(flare["minutes"], *start))


@condition
def residuals_have_both_signs(residuals: Array) -> bool:
    return bool(residuals.min() < -0.1 and residuals.max() > 0.1)


@residuals.mistake(credit=0.5)
def absolute_residuals(residuals: Array) -> Array:
    """You used $|y - f|$, as the course notes misprint it. The residuals keep their signs, which
    tell the step which way to go."""
    return np.abs(residuals)


@residuals.mistake(credit=0.5)
def residuals_reversed(residuals: Array) -> Array:
    """Your step points uphill. With $J$ the derivatives of the model, the residual is $y - f$."""
    return -residuals


@answer
def sr_start(flare: Table, start: Array) -> float:
    """$S_r$ at the start."""
    return _sr(flare, start)


@sr_start.mistake(credit=0.5)
def mean_for_sum(sr_start: float, flare: Table) -> float:
    """This is the mean squared residual. $S_r$ is the sum."""
    return sr_start / len(flare["minutes"])


@sr_start.mistake(credit=0.5)
def norm_for_sum(sr_start: float) -> float:
    r"""This is $\sqrt{S_r}$, the length of the residual vector. Square it."""
    return float(np.sqrt(sr_start))


@answer
def start_jacobian(flare: Table, start: Array) -> Array:
    """$J$ at the start, with $n$ rows and 2 columns."""
    return _slopes(flare["minutes"], start)


@start_jacobian.mistake(credit=0.5)
def minus_sign_lost(start_jacobian: Array) -> Array:
    """The second column has the wrong sign. The derivative of $-bt$ brings down $-t$."""
    return np.asarray(start_jacobian * [1, -1])


@start_jacobian.mistake(credit=0.5)
def factor_a_lost(start_jacobian: Array, start_a: float) -> Array:
    r"""The second column lacks a factor: $\partial f/\partial b = -a\,t\,e^{-bt}$."""
    return np.asarray(start_jacobian / [1, start_a])


@start_jacobian.mistake(credit=0.25)
def differentiated_by_t(start_jacobian: Array, start: Array) -> Array:
    r"""Your second column is $\partial f/\partial t$. Differentiate by the parameter $b$."""
    return np.asarray(np.outer(start_jacobian[:, 0], [1, -start.prod()]))


@start_jacobian.mistake(credit=0.75)
def jacobian_of_residuals(start_jacobian: Array) -> Array:
    """These are the derivatives of $y - f$. Here $J$ holds those of $f$, with the other sign."""
    return -start_jacobian


@start_jacobian.mistake(credit=0.75)
def transposed(start_jacobian: Array) -> Array:
    """Your matrix has a row for each parameter. $J$ has a row for each point: transpose it."""
    return start_jacobian.T


@answer
def undamped_step(start_jacobian: Array, residuals: Array) -> Array:
    r"""$[\delta_a, \delta_b]$ for $\lambda = 0$."""
    return _solve(start_jacobian, residuals, 0)


@undamped_step.mistake(credit=0.75)
def undamped_step_added(undamped_step: Array, start: Array) -> Array:
    r"""These are the new parameters. The step $\delta$ alone is wanted."""
    return np.asarray(start + undamped_step)


@answer
def damped_step(start_jacobian: Array, residuals: Array, damping: float) -> Array:
    r"""$[\delta_a, \delta_b]$ for the given $\lambda$, from the same start."""
    return _solve(start_jacobian, residuals, damping)


@damped_step.mistake(credit=0.75)
def damped_step_added(damped_step: Array, start: Array) -> Array:
    r"""These are the new parameters. The step $\delta$ alone is wanted."""
    return np.asarray(start + damped_step)


@damped_step.mistake(credit=0.25)
def damping_added_everywhere(start_jacobian: Array, residuals: Array, damping: float) -> Array:
    r"""You added $\lambda$ to all four elements. Add `damping * np.eye(2)`, the diagonal only."""
    return np.linalg.solve(
        start_jacobian.T @ start_jacobian + damping, start_jacobian.T @ residuals
    )


@damped_step.mistake(credit=0.75)
def marquardt_scaling(start_jacobian: Array, residuals: Array, damping: float) -> Array:
    r"""You damped with $\lambda\,\mathrm{diag}(J^T J)$. That is Marquardt's own form and a sound
    one, but $\lambda I$ was asked for."""
    normal = start_jacobian.T @ start_jacobian
    return np.linalg.solve(
        normal + damping * np.diag(normal.diagonal()), start_jacobian.T @ residuals
    )


@answer
def sr_trial(damped_step: Array, start: Array, flare: Table) -> float:
    """$S_r$ after the damped step."""
    return _sr(flare, start + damped_step)


@sr_trial.mistake(credit=0.5)
def undamped_step_taken(undamped_step: Array, start: Array, flare: Table) -> float:
    """This is $S_r$ after the undamped step. Take the damped one."""
    return _sr(flare, start + undamped_step)


@sr_trial.mistake(credit=0.25)
def step_subtracted(damped_step: Array, start: Array, flare: Table) -> float:
    r"""You subtracted the step. The trial parameters are the start plus $\delta$."""
    return _sr(flare, start - damped_step)


@sr_trial.mistake(credit=0.25)
def linearised_model_used(damped_step: Array, start_jacobian: Array, residuals: Array) -> float:
    r"""This is what $f + J\delta$ promises, which always improves. Try the model itself."""
    return float(np.sum((residuals - start_jacobian @ damped_step) ** 2))


@condition
def trial_is_not_absurd(sr_trial: float) -> bool:
    return sr_trial < 1e6


@answer(choices=("lower", "raise"))
def next_damping(sr_start: float, sr_trial: float) -> str:
    r"""What the method does to $\lambda$ next."""
    return "lower" if sr_trial < sr_start else "raise"


@next_damping.mistake
def rule_reversed(sr_start: float, sr_trial: float) -> str:
    r"""It is the other way round. A larger $\lambda$ makes a shorter, safer step, which is what
    is needed when $S_r$ has gone up."""
    return "raise" if sr_trial < sr_start else "lower"


@answer(points=2)
def flare_best(flare: Table, true_flare: Mapping[str, float]) -> Array:
    """$[a, b]$ at the minimum."""
    near = [true_flare["a"], true_flare["b"]]
    return stats.fit_curve(_model, flare["minutes"], flare["excess"], near).parameters


@flare_best.mistake(credit=0.25)
def stopped_after_one_step(start: Array, damped_step: Array) -> Array:
    """This is only the first trial. Repeat, with a new $J$ each time, until the step is tiny."""
    return np.asarray(start + damped_step)


@flare_best.mistake(credit=0.25)
def line_through_logarithms(flare: Table) -> Array | None:
    r"""This comes from a line through $\ln y$, a different estimator. Minimise $S_r$ on $y$."""
    if flare["excess"].min() <= 0:
        return None
    law = stats.linearise_exponential(flare["minutes"], flare["excess"])
    return np.array([law.alpha, -law.beta])


@figure
def start_and_minimum(ax: Any, flare: Table, start: Array, flare_best: Array) -> None:
    t = np.linspace(0, flare["minutes"].max())
    ax.plot(flare["minutes"], flare["excess"], "o")
    for (a, b), style in ((start, ":"), (flare_best, "-")):
        ax.plot(t, _model(t, a, b), style, label=f"$a = {a:.3g},\\ b = {b:.3g}$")
    ax.set(xlabel="$t$ (min)", ylabel="$y$ (%)")
    ax.legend()
