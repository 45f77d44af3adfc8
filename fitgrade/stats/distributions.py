"""Upper tails and critical values. A critical value is the point whose upper tail is alpha."""

import numpy as np
from scipy import special

from fitgrade.stats.arrays import require_between_0_and_1

TABULATED_P = np.array([0.99, 0.98, 0.95, *np.arange(9, 0, -1) / 10, 0.05, 0.02, 0.01, 0.001])


def normal_tail(z: float) -> float:
    """P(Z > z) for a standard normal Z."""
    return float(special.ndtr(-z))


def t_tail(t: float, dof: float) -> float:
    """P(T > t) for Student's T."""
    _require_dof(dof)
    return float(special.stdtr(dof, -t))


def chi2_tail(x: float, dof: float) -> float:
    """P(χ² > x)."""
    _require_dof(dof)
    return float(special.chdtrc(dof, max(x, 0.0)))


def chi2_tail_from_table(x: float, dof: float) -> float:
    """P(χ² > x) as read from a printed table: linear between its columns, constant beyond them."""
    _require_dof(dof)
    return float(np.interp(x, special.chdtri(dof, TABULATED_P), TABULATED_P))


def f_tail(f: float, dof1: float, dof2: float) -> float:
    """P(F > f), with ``dof1`` for the numerator and ``dof2`` for the denominator."""
    _require_dof(dof1, dof2)
    return float(special.fdtrc(dof1, dof2, max(f, 0.0)))


def normal_critical(alpha: float) -> float:
    """The z with P(Z > z) = alpha. For a two-sided test pass alpha / 2."""
    require_between_0_and_1(alpha, "alpha")
    return -float(special.ndtri(alpha))


def t_critical(alpha: float, dof: float) -> float:
    """The t with P(T > t) = alpha. For a two-sided test pass alpha / 2."""
    require_between_0_and_1(alpha, "alpha")
    _require_dof(dof)
    return -float(special.stdtrit(dof, alpha))


def chi2_critical(alpha: float, dof: float) -> float:
    """The x with P(χ² > x) = alpha."""
    require_between_0_and_1(alpha, "alpha")
    _require_dof(dof)
    return float(special.chdtri(dof, alpha))


def f_critical(alpha: float, dof1: float, dof2: float) -> float:
    """The f with P(F > f) = alpha."""
    require_between_0_and_1(alpha, "alpha")
    _require_dof(dof1, dof2)
    # 1/F has the degrees of freedom swapped; this way a tiny alpha is not lost in 1 − alpha.
    return 1 / float(special.fdtri(dof2, dof1, alpha))


def _require_dof(*dofs: float) -> None:
    for dof in dofs:
        if not dof > 0:
            raise ValueError(f"The degrees of freedom must be above zero, but are {dof}.")
