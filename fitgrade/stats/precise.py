"""Decimal arithmetic, for the few problems that lose too many digits in doubles."""

from contextlib import AbstractContextManager
from decimal import Context, Decimal, localcontext

import numpy as np
from numpy.typing import NDArray

from fitgrade.stats.arrays import Array
from fitgrade.stats.fit import FitError

Decimals = NDArray[np.object_]

TOLERABLE_LOSS = 1e3
"""Doubles are used while rounding errors grow by less than this: 3 digits of their 16."""

_DEPENDENT = Decimal("1e-29")
"""The squared sine of the angle below which columns are dependent, but for a double's rounding."""


def high_precision() -> AbstractContextManager[Context]:
    return localcontext(Context(prec=38))


def decimals(values: Array) -> Decimals:
    """Each double as the shortest decimal that gives it, which for typed data is what was typed."""
    exact = map(Decimal, map(repr, values.ravel().tolist()))
    return np.fromiter(exact, dtype=object, count=values.size).reshape(values.shape)


def solve(design: Decimals, y: Array, sigma: Array) -> tuple[Array, Array, Array]:
    """The parameters, residuals and covariance root, by modified Gram-Schmidt.

    Call it under ``high_precision``.
    """
    m = design.shape[1]
    columns = np.vstack([design.T, decimals(y)])
    if (sigma != 1).any():
        columns = columns / decimals(sigma)
    original_squares = [column.dot(column) for column in columns[:m]]
    # Row j says how the original columns combine into the j-th orthogonal one.
    recipes = np.identity(m + 1, dtype=object)
    squares = []
    for j in range(m):
        square = columns[j].dot(columns[j])
        if square <= _DEPENDENT * original_squares[j]:
            raise FitError(
                f"The data do not determine parameter {j}: its column is a combination of those "
                "before it. Use fewer parameters or more distinct x values."
            )
        shares = (columns[j + 1 :].dot(columns[j]) / square)[:, None]
        columns[j + 1 :] -= shares * columns[j]
        recipes[j + 1 :] -= shares * recipes[j]
        squares.append(float(square))
    root = recipes[:m, :m].T.astype(np.float64) / np.sqrt(squares)
    return (-recipes[m, :m]).astype(np.float64), columns[m].astype(np.float64) * sigma, root
