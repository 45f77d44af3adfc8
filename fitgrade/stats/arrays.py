"""Turning what a solution passes into checked arrays."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def frozen(array: Array) -> Array:
    array.setflags(write=False)
    return array


def finite(values: ArrayLike, name: str) -> Array:
    """A copy of ``values`` as floats, none of them missing or infinite."""
    array = np.array(values, dtype=np.float64)
    if np.count_nonzero(np.isfinite(array)) != array.size:
        raise ValueError(f"{name} holds a NaN or an infinity. Leave those points out.")
    return array


def series(values: ArrayLike, name: str, size: int | None = None) -> Array:
    """A finite one-dimensional copy of ``values``, of the given size if there is one."""
    array = finite(values, name)
    if array.ndim != 1 or not array.size:
        raise ValueError(f"{name} must be a flat list of numbers, but has shape {array.shape}.")
    if size is not None and array.size != size:
        raise ValueError(f"{name} has {array.size} values where {size} are needed.")
    return array


def positive(array: Array, name: str) -> Array:
    if array.min() <= 0:
        raise ValueError(f"{name} must be above zero, but holds {array.min():g}.")
    return array


def errors_of(sigma: ArrayLike | None, size: int) -> Array:
    """The error of each of ``size`` points: one value serves for all, and none means 1."""
    if sigma is None:
        return np.ones(size)
    if np.ndim(sigma) == 0:
        sigma = np.full(size, sigma)
    return positive(series(sigma, "sigma", size), "sigma")


def require_between_0_and_1(value: float, name: str) -> None:
    if not 0 < value < 1:
        raise ValueError(f"{name} must lie between 0 and 1, but is {value}. Write 5 % as 0.05.")
