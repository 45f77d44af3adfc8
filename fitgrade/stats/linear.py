"""Least squares for models that are linear in their parameters.

Each fit is made in doubles, with an estimate of how far rounding errors grew on the way. If that
is too far, it is made again in decimal arithmetic.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fitgrade.stats import precise
from fitgrade.stats.arrays import Array, errors_of, finite, series
from fitgrade.stats.fit import Fit, require_enough_points

_Solution = tuple[Array, Array, Array]
"""The parameters, the residuals and the root of the covariance."""


class Factors(NamedTuple):
    """A matrix A as Q·L⁻¹ with orthonormal Q, so that A·p ≈ b is solved by p = L·Qᵀb."""

    basis: Array
    root: Array
    condition: float


def factorise(matrix: Array, condition_limit: float) -> Factors | None:
    """By the SVD of ``matrix`` with unit columns; ``None`` if its condition is past the limit."""
    lengths = np.sqrt((matrix * matrix).sum(axis=0))
    if not all(0 < length < math.inf for length in lengths.tolist()):
        return None
    basis, singular, rotation = np.linalg.svd(matrix / lengths, full_matrices=False)
    if singular[0] > condition_limit * singular[-1]:
        return None
    return Factors(basis, (rotation / lengths).T / singular, float(singular[0] / singular[-1]))


def fit_line(x: ArrayLike, y: ArrayLike, sigma: ArrayLike | None = None) -> Fit:
    """y = a₀ + a₁x, with a₁ = Σw(x − x̄)(y − ȳ)/Σw(x − x̄)², a₀ = ȳ − a₁x̄ and w = 1/σ²."""
    return fit_polynomial(x, y, 1, sigma)


def fit_polynomial(x: ArrayLike, y: ArrayLike, degree: int, sigma: ArrayLike | None = None) -> Fit:
    """y = Σaⱼxʲ for j from 0 to ``degree``, minimising Σ((y − ŷ)/σ)²."""
    if degree < 0:
        raise ValueError(f"The degree must be 0 or more, but is {degree}.")
    y = series(y, "y")
    x = series(x, "x", y.size)
    sigma = errors_of(sigma, y.size)
    require_enough_points(y.size, degree + 1)
    powers = partial(_powers, degree=degree)
    solution = _solve_line(x, y, sigma) if degree == 1 else _solve(powers(x), y, sigma)
    if solution is None:
        with precise.high_precision():
            design = np.vander(precise.decimals(x), degree + 1, increasing=True)
            design[:, 0] = precise.decimals(np.ones(1))
            solution = precise.solve(design, y, sigma)
    return _fit(solution, y, sigma, powers)


def fit_linear(design: ArrayLike, y: ArrayLike, sigma: ArrayLike | None = None) -> Fit:
    """y = Z·a, minimising Σ((y − ŷ)/σ)².

    The design Z has a row for each point and a column for each parameter. No constant is added:
    for an intercept, include a column of ones.
    """
    y = series(y, "y")
    design = finite(design, "design")
    if design.ndim != 2 or len(design) != y.size or not design.size:
        raise ValueError(
            f"design needs a row for each of the {y.size} points, but has shape {design.shape}. "
            "Build it with numpy.column_stack."
        )
    sigma = errors_of(sigma, y.size)
    require_enough_points(*design.shape)
    solution = _solve(design, y, sigma)
    if solution is None:
        with precise.high_precision():
            solution = precise.solve(precise.decimals(design), y, sigma)
    return _fit(solution, y, sigma, np.asarray)


def _powers(x: Array, degree: int) -> Array:
    return x[..., None] ** np.arange(degree + 1.0)


def _fit(solution: _Solution, y: Array, sigma: Array, basis: Callable[[Array], Array]) -> Fit:
    parameters, residuals, root = solution
    return Fit(parameters, residuals, y, sigma, root, lambda x: basis(x) @ parameters, basis)


def _solve_line(x: Array, y: Array, sigma: Array) -> _Solution | None:
    """About the weighted means, where slope and height are independent."""
    weights = 1 / (sigma * sigma)
    total = float(weights.sum())
    x_mean, y_mean = float(weights.dot(x)) / total, float(weights.dot(y)) / total
    dx, dy = x - x_mean, y - y_mean
    weighted_dx = weights * dx
    sxx = float(weighted_dx.dot(dx))
    if sxx * precise.TOLERABLE_LOSS**2 <= total * x_mean**2:
        return None
    slope = float(weighted_dx.dot(dy)) / sxx
    intercept = y_mean - slope * x_mean
    residuals = dy - slope * dx
    scatter = math.sqrt(float((weights * residuals).dot(residuals)) / total)
    rise = abs(slope) * math.sqrt(sxx / total)
    size = abs(y_mean) + abs(slope * x_mean) + rise + scatter
    if size > precise.TOLERABLE_LOSS * min(abs(intercept), rise, scatter):
        return None
    root = np.array([[total**-0.5, -x_mean * sxx**-0.5], [0.0, sxx**-0.5]])
    return np.array([intercept, slope]), residuals, root


def _solve(design: Array, y: Array, sigma: Array) -> _Solution | None:
    factors = factorise(design / sigma[:, None], precise.TOLERABLE_LOSS)
    if factors is None:
        return None
    basis, root, condition = factors
    target = y / sigma
    parameters = root.dot(target.dot(basis))
    # One round of refinement takes out the rounding errors of the factors.
    parameters += root.dot(((y - design.dot(parameters)) / sigma).dot(basis))
    residuals = y - design.dot(parameters)
    misfit = residuals / sigma
    scatter = math.sqrt(misfit.dot(misfit))
    # Rounding acts like independent noise of this size, times a double's epsilon, on each point.
    noise = (math.sqrt(target.dot(target)) + condition * scatter) / math.sqrt(y.size)
    significance = (np.abs(parameters) / np.sqrt((root * root).sum(axis=1))).min()
    if noise > precise.TOLERABLE_LOSS * min(significance, scatter):
        return None
    return parameters, residuals, root
