"""Least squares for models that are not linear in their parameters."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from fitgrade.stats.arrays import Array, errors_of, finite, series
from fitgrade.stats.fit import Fit, FitError, require_enough_points
from fitgrade.stats.linear import factorise, fit_linear

Model = Callable[..., ArrayLike]
"""Called as ``model(x, *parameters)``."""

_CONDITION_LIMIT = 1e8
"""Past this, the errors of a numerical Jacobian would pass for information."""
_POLISHING_STEPS = 40
# What a further step could take off the residuals, as a share of their length:
_FINISHED = 1e-10
_ACCEPTABLE = 1e-5


def fit_curve(
    model: Model, x: ArrayLike, y: ArrayLike, start: ArrayLike, sigma: ArrayLike | None = None
) -> Fit:
    """Minimise Σ((y − model(x, *parameters))/σ)², going downhill from ``start``.

    Levenberg-Marquardt finds the minimum, or failing that a trust region does. Gauss-Newton steps
    then settle the last digits. Raises ``FitError`` unless that ends at a stationary point where
    the data determine every parameter.
    """
    problem = _problem(model, x, y, sigma)
    start = series(start, "start")
    with np.errstate(all="ignore"):
        problem.check(start)
        return problem.best_fit(_descents(problem, start))


def fit_model(
    model: Model,
    x: ArrayLike,
    y: ArrayLike,
    start: Mapping[str, float],
    sigma: ArrayLike | None = None,
    *,
    fixed: Mapping[str, float] | None = None,
) -> Fit:
    """Like ``fit_curve``, through lmfit, with the model's parameters given by name.

    Those in ``start`` are fitted, and the result lists them in that order. Those in ``fixed`` are
    held at their values, and cost no degree of freedom.
    """
    import lmfit

    held = dict(fixed or {})
    wrapped = lmfit.Model(model)
    if sorted([*start, *held]) != sorted(wrapped.param_names):
        raise ValueError(
            f"start and fixed name {', '.join([*start, *held])}, but between them must name each "
            f"of the model's parameters once: {', '.join(wrapped.param_names)}."
        )

    def by_position(x: Array, *values: float) -> ArrayLike:
        return model(x, **dict(zip(start, values, strict=True)), **held)

    problem = _problem(by_position, x, y, sigma)
    parameters = wrapped.make_params(
        **start, **{name: {"value": value, "vary": False} for name, value in held.items()}
    )
    with np.errstate(all="ignore"):
        problem.check(series(list(start.values()), "start"))
        result = wrapped.fit(
            problem.y,
            parameters,
            weights=1 / problem.sigma,
            nan_policy="propagate",
            **{wrapped.independent_vars[0]: problem.x},
        )
        return problem.best_fit(iter([np.array([result.params[name].value for name in start])]))


def jacobian(model: Model, x: ArrayLike, parameters: ArrayLike) -> Array:
    """Jᵢⱼ = ∂model(xᵢ)/∂parameterⱼ, by central differences."""
    x = np.asarray(x, dtype=np.float64)
    values = series(parameters, "parameters")
    curve = _evaluate(model, x, values)
    return np.stack([_derivative(model, x, values, j, curve) for j in range(values.size)], axis=-1)


def levenberg_marquardt_step(
    model: Model,
    x: ArrayLike,
    y: ArrayLike,
    parameters: ArrayLike,
    damping: float,
    sigma: ArrayLike | None = None,
) -> Array:
    """The δ that solves (JᵀJ + λI)δ = Jᵀ(y − f), with λ = ``damping``; add it to the parameters.

    With errors, each row of J and of y − f is divided by its σ. λ = 0 is a Gauss-Newton step.
    """
    if not damping >= 0:
        raise ValueError(f"The damping must be 0 or more, but is {damping}.")
    problem = _problem(model, x, y, sigma)
    values = series(parameters, "parameters")
    # Least squares on J stacked over √λ·I has these normal equations, without forming JᵀJ.
    design = np.vstack([problem.slopes(values), math.sqrt(damping) * np.identity(values.size)])
    return fit_linear(design, np.append(problem.misfit(values), np.zeros(values.size))).parameters


@dataclass(frozen=True)
class _Problem:
    model: Model
    x: Array
    y: Array
    sigma: Array

    def misfit(self, parameters: Array) -> Array:
        return (self.y - _evaluate(self.model, self.x, parameters)) / self.sigma

    def slopes(self, parameters: Array) -> Array:
        return jacobian(self.model, self.x, parameters) / self.sigma[:, None]

    def check(self, start: Array) -> None:
        require_enough_points(self.y.size, start.size)
        first = _evaluate(self.model, self.x, start)
        if first.shape != self.y.shape:
            raise ValueError(f"The model gives shape {first.shape} where y has {self.y.shape}.")
        if not np.isfinite(first).all():
            raise FitError(f"The model is not finite at the start {start}. Start elsewhere.")

    def best_fit(self, candidates: Iterator[Array]) -> Fit:
        for candidate in candidates:
            if minimum := self._polish(candidate):
                parameters, root = minimum
                curve = partial(_evaluate, self.model, parameters=parameters)
                gradient = partial(jacobian, self.model, parameters=parameters)
                residuals = self.y - curve(self.x)
                return Fit(parameters, residuals, self.y, self.sigma, root, curve, gradient)
        raise FitError(
            "The fit did not converge to a minimum that determines every parameter. "
            "Start nearer to the data, or use fewer parameters."
        )

    def _polish(self, parameters: Array) -> tuple[Array, Array] | None:
        """The nearby minimum and its covariance root. Unlike χ², the gradient still moves there."""
        rounding = 1e-14 * _length(self.y / self.sigma)
        ceiling = 1.001 * _length(self.misfit(parameters)) + rounding
        minimum, least_gain = None, math.inf
        for _ in range(_POLISHING_STEPS):
            misfit = self.misfit(parameters)
            scatter = _length(misfit)
            if not (scatter <= ceiling < math.inf and np.isfinite(parameters).all()):
                break
            factors = factorise(self.slopes(parameters), _CONDITION_LIMIT)
            if factors is None:
                break
            pull = misfit.dot(factors.basis)
            gain = _length(pull)
            if gain >= least_gain:
                break
            least_gain = gain
            if gain <= _ACCEPTABLE * scatter + rounding:
                minimum = parameters, factors.root
            if gain <= _FINISHED * scatter:
                break
            parameters = parameters + factors.root.dot(pull)
        return minimum


def _problem(model: Model, x: ArrayLike, y: ArrayLike, sigma: ArrayLike | None) -> _Problem:
    y = series(y, "y")
    return _Problem(model, finite(x, "x"), y, errors_of(sigma, y.size))


def _descents(problem: _Problem, start: Array) -> Iterator[Array]:
    from scipy import optimize

    # full_output keeps a failure from being printed as a warning; polishing judges the result.
    yield optimize.leastsq(
        problem.misfit, start, full_output=True, ftol=1e-14, xtol=1e-12, maxfev=1000 * start.size
    )[0]
    try:
        yield optimize.least_squares(problem.misfit, start, ftol=1e-14, xtol=1e-14, gtol=None).x
    except ValueError:  # It strayed to where the model is not finite.
        return


def _evaluate(model: Model, x: Array, parameters: Array) -> Array:
    return np.asarray(model(x, *parameters), dtype=np.float64)


def _length(values: Array) -> float:
    return math.sqrt(np.vdot(values, values))


def _derivative(model: Model, x: Array, parameters: Array, j: int, curve: Array) -> Array:
    """A parameter's value may say nothing of its scale (a centre near 0, or a Julian date), so
    the step is adjusted until it moves the curve by well over its rounding, yet only a little."""
    size = _length(curve)
    step = 3e-6 * (abs(parameters[j]) or 1.0)
    above, below = parameters.copy(), parameters.copy()
    for _ in range(8):
        above[j], below[j] = parameters[j] + step, parameters[j] - step
        upper, lower = _evaluate(model, x, above), _evaluate(model, x, below)
        moved = _length(upper - curve) + _length(curve - lower)
        if not size or 1e-9 * size <= moved <= 3e-4 * size:
            break
        step *= 1e3 if moved < 1e-9 * size else 1e-2
        step = max(step, math.ulp(parameters[j]))
    return (upper - lower) / float(above[j] - below[j])
