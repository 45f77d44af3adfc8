"""The result of any least-squares fit. Each derived figure is computed when first asked for."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from fitgrade.stats import criteria
from fitgrade.stats.arrays import Array, frozen
from fitgrade.stats.distributions import chi2_tail


class FitError(ValueError):
    """The data do not determine the parameters, or the iteration did not reach a minimum."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A model ŷ with m parameters, fitted to n points y with errors σ (1 if not given)."""

    parameters: Array
    """Lowest power first, or in the order of the design's columns or the model's arguments."""
    residuals: Array
    """y − ŷ."""
    y: Array = field(repr=False)
    sigma: Array = field(repr=False)
    covariance_root: Array = field(repr=False)
    """L with L·Lᵀ = (JᵀWJ)⁻¹, W = diag(1/σ²). Errors taken from L are sums of squares."""
    curve: Callable[[Array], Array] = field(repr=False)
    gradient: Callable[[Array], Array] = field(repr=False)
    """∂ŷ/∂parameters at x, along the last axis."""

    def __post_init__(self) -> None:
        for array in (self.parameters, self.residuals, self.y, self.sigma, self.covariance_root):
            frozen(array)

    @property
    def n(self) -> int:
        return self.y.size

    @property
    def dof(self) -> int:
        """ν = n − m."""
        return self.n - self.parameters.size

    @cached_property
    def fitted(self) -> Array:
        """ŷ at the data."""
        return frozen(self.y - self.residuals)

    @cached_property
    def normalised_residuals(self) -> Array:
        """(y − ŷ)/σ."""
        return frozen(self.residuals / self.sigma)

    @cached_property
    def sr(self) -> float:
        """Sr = Σ(y − ŷ)², unweighted even for a weighted fit."""
        return float(self.residuals.dot(self.residuals))

    @cached_property
    def st(self) -> float:
        """St = Σ(y − ȳ)², unweighted even for a weighted fit."""
        deviations = self.y - self.y.sum() / self.n
        return float(deviations.dot(deviations))

    @property
    def r2(self) -> float:
        """r² = 1 − Sr/St. It is negative for a model that does worse than the mean."""
        if self.y.min() == self.y.max():
            raise ValueError("r² is undefined, since every y is the same.")
        return 1 - self.sr / self.st

    @property
    def s_y(self) -> float:
        """S_y = √(St/(n − 1)), the standard deviation of y."""
        return math.sqrt(self.st / (self.n - 1))

    @property
    def s_yx(self) -> float:
        """S_y/x = √(Sr/ν), the standard error of the estimate."""
        return math.sqrt(self._per_dof(self.sr))

    @property
    def rmse(self) -> float:
        """√(Sr/n)."""
        return math.sqrt(self.sr / self.n)

    @cached_property
    def chi2(self) -> float:
        """χ² = Σ((y − ŷ)/σ)², which is Sr if no errors were given."""
        return float(self.normalised_residuals.dot(self.normalised_residuals))

    @property
    def reduced_chi2(self) -> float:
        """χ²/ν."""
        return self._per_dof(self.chi2)

    @property
    def p(self) -> float:
        """The upper tail of χ² with ν degrees of freedom. Meaningful only with real errors."""
        return chi2_tail(self.chi2, self.dof)

    @cached_property
    def absolute_covariance(self) -> Array:
        """(JᵀWJ)⁻¹: the covariance if the errors σ are taken at their word."""
        return frozen(self.covariance_root @ self.covariance_root.T)

    @cached_property
    def covariance(self) -> Array:
        """(JᵀWJ)⁻¹·χ²/ν: the covariance scaled by the scatter."""
        return frozen(self.absolute_covariance * self.reduced_chi2)

    @cached_property
    def absolute_errors(self) -> Array:
        """The root of the diagonal of ``absolute_covariance``."""
        return frozen(np.sqrt(self.absolute_covariance.diagonal()))

    @cached_property
    def errors(self) -> Array:
        """The root of the diagonal of ``covariance``, as SciPy, lmfit and statsmodels report."""
        return frozen(self.absolute_errors * math.sqrt(self.reduced_chi2))

    @cached_property
    def correlation(self) -> Array:
        """Cᵢⱼ/√(Cᵢᵢ·Cⱼⱼ) between the parameters."""
        errors = self.absolute_errors
        return frozen(self.absolute_covariance / np.outer(errors, errors))

    @property
    def aic(self) -> float:
        """n·ln(χ²/n) + 2m, as lmfit reports. Without errors χ² is Sr: the course's formula."""
        return criteria.aic(self.chi2, self.n, self.parameters.size)

    @property
    def aicc(self) -> float:
        """AIC + 2m(m + 1)/(n − m − 1)."""
        return criteria.aicc(self.chi2, self.n, self.parameters.size)

    @property
    def bic(self) -> float:
        """n·ln(χ²/n) + m·ln n."""
        return criteria.bic(self.chi2, self.n, self.parameters.size)

    @overload
    def predict(self, x: float) -> float: ...
    @overload
    def predict(self, x: ArrayLike) -> Array: ...
    def predict(self, x: ArrayLike) -> float | Array:
        """ŷ at x. After ``fit_linear``, x is a row of a design matrix, or several rows."""
        return _float_if_single(self.curve(np.asarray(x, dtype=np.float64)))

    @overload
    def prediction_error(self, x: float, *, absolute: bool = False) -> float: ...
    @overload
    def prediction_error(self, x: ArrayLike, *, absolute: bool = False) -> Array: ...
    def prediction_error(self, x: ArrayLike, *, absolute: bool = False) -> float | Array:
        """√(gᵀCg) with g = ∂ŷ/∂parameters: the standard error of the fitted curve at x.

        It leaves out the scatter of a new measurement. C is scaled unless ``absolute``.
        """
        spread = self.gradient(np.asarray(x, dtype=np.float64)) @ self.covariance_root
        scale = 1.0 if absolute else self.reduced_chi2
        return _float_if_single(np.sqrt((spread * spread).sum(axis=-1) * scale))

    def _per_dof(self, total: float) -> float:
        if not self.dof:
            raise FitError(
                f"{self.n} points and as many parameters leave no scatter to measure. Add points."
            )
        return total / self.dof


def require_enough_points(n: int, parameters: int) -> None:
    if n < parameters:
        raise FitError(f"{parameters} parameters need at least as many points, but there are {n}.")


def _float_if_single(values: Array) -> float | Array:
    return values if np.ndim(values) else float(values)
