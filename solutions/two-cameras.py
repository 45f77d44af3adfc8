from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from fitgrade import (
    P_VALUE,
    Array,
    Rng,
    Table,
    answer,
    condition,
    data,
    figure,
    given,
    hidden,
    relative,
    stats,
    step,
)

Density = Callable[[float, int, int], float]


@given
def alpha(rng: Rng) -> float:
    return float(rng.choice([0.02, 0.05, 0.1]))


@data
def camera_test(rng: Rng) -> Table:
    sizes = rng.permutation([rng.integers(10, 19), rng.integers(24, 42)])
    scatter = rng.uniform(4, 9) * rng.permutation([1, rng.choice([1.15, 2.0])])
    return {
        "camera": np.repeat(["A", "B"], sizes),
        "mmag": rng.normal(rng.uniform(-400, -150), np.repeat(scatter, sizes)).round(1),
    }


@step
def samples(camera_test: Table) -> list[Array]:
    return [camera_test["mmag"][camera_test["camera"] == name] for name in "AB"]


@condition
def p_is_in_the_tables(p_cameras: float) -> bool:
    return 0.0005 < p_cameras < 0.8


@condition
def either_convention_decides_alike(p_cameras: float, alpha: float) -> bool:
    """A p-value of one tail must not turn a comparison with α into a rejection."""
    return not alpha < p_cameras < 2.2 * alpha


@answer(points=3)
def variances(samples: list[Array]) -> Array:
    """The two sample variances, in mmag², as `[A, B]`."""
    return np.array([sample.var(ddof=1) for sample in samples])


@variances.mistake(credit=0.5)
def divisor_n(samples: list[Array]) -> Array:
    """You divided by $n$, as `np.var` does. For $n - 1$, set `ddof=1`."""
    return np.array([sample.var() for sample in samples])


@variances.mistake(credit=0.5)
def standard_deviations(variances: Array) -> Array:
    """These are standard deviations. The variances are their squares."""
    return np.asarray(np.sqrt(variances))


@answer
def f_cameras(variances: Array) -> float:
    """The $F$ statistic."""
    return float(variances.max() / variances.min())


@f_cameras.mistake(credit=0.5)
def ratio_inverted(f_cameras: float) -> float:
    """This is upside down. With the larger variance on top, $F$ is at least 1."""
    return 1 / f_cameras


@f_cameras.mistake(credit=0.25)
def squared_again(f_cameras: float) -> float:
    """Variances are squares already, though the course notes write them $s$. Take their ratio."""
    return f_cameras**2


@f_cameras.mistake(credit=0.25)
def ratio_of_deviations(f_cameras: float) -> float:
    """This is the ratio of the standard deviations. $F$ is that of the variances."""
    return float(np.sqrt(f_cameras))


@answer
def f_dof(samples: list[Array], variances: Array) -> Array:
    """Its degrees of freedom, as `[numerator, denominator]`."""
    return np.array([samples[i].size - 1 for i in np.argsort(-variances)])


@f_dof.mistake(credit=0.25)
def order_swapped(f_dof: Array) -> Array:
    """The order is swapped. The numerator's belong to the camera with the larger variance."""
    return f_dof[::-1]


@f_dof.mistake(credit=0.25)
def sizes_for_dof(f_dof: Array) -> Array:
    """These are the sample sizes. Each sample's mean uses up one degree of freedom."""
    return f_dof + 1


@hidden
def density_points(rng: Rng) -> list[tuple[float, int, int]]:
    dofs = (rng.choice(np.arange(3, 13), 2, replace=False).tolist() for _ in range(3))
    return [(rng.uniform(1.3, 3.5), dof1, dof2) for dof1, dof2 in dofs]


def _density(x: float, dof1: int, dof2: int) -> float:
    ratio = dof1 / dof2
    shape = x ** (dof1 / 2 - 1) * (1 + ratio * x) ** (-(dof1 + dof2) / 2)
    return float(ratio ** (dof1 / 2) * shape / special.beta(dof1 / 2, dof2 / 2))


@answer(called_with=density_points)
def f_density() -> Density:
    """`f_density(x, dof1, dof2)` returns $f(x)$ for one number $x$."""
    return _density


@f_density.mistake(credit=0.5)
def density_dof_swapped() -> Density:
    r"""The degrees of freedom are swapped. $\nu_1$, the numerator's, comes first."""
    return lambda x, dof1, dof2: _density(x, dof2, dof1)


@f_density.mistake(credit=0.5)
def misprinted_power() -> Density:
    r"""The first form in the course notes misprints a power: $\nu_1 x$ is raised to $\nu_1$, not
    to $\nu_2$. Their second form is right."""
    return lambda x, dof1, dof2: _density(x, dof1, dof2) * (dof1 * x) ** ((dof2 - dof1) / 2)


@f_density.mistake
def area_for_density() -> Density:
    """This is the area below $x$, the `cdf`. The density is the height of the curve."""
    return lambda x, dof1, dof2: 1 - stats.f_tail(x, dof1, dof2)


@answer(tolerance=relative(0.01))
def f_limit(alpha: float, f_dof: Array) -> float:
    """The critical $F$."""
    return stats.f_critical(alpha / 2, *f_dof)


@f_limit.mistake(credit=0.5)
def alpha_not_halved(alpha: float, f_dof: Array) -> float:
    r"""Either camera could have come out on top, so the upper tail gets only $\alpha/2$."""
    return stats.f_critical(alpha, *f_dof)


@f_limit.mistake(credit=0.5)
def dof_swapped(alpha: float, f_dof: Array) -> float:
    """The degrees of freedom are swapped. The numerator's come first."""
    return stats.f_critical(alpha / 2, *f_dof[::-1])


@f_limit.mistake(credit=0.25)
def lower_tail(alpha: float, f_dof: Array) -> float:
    r"""This cuts off the lower tail. Use `f.ppf` with $1 - \alpha/2$, or `f.isf`."""
    return stats.f_critical(1 - alpha / 2, *f_dof)


@f_limit.mistake
def lower_tail_not_halved(alpha: float, f_dof: Array) -> float:
    r"""This cuts off $\alpha$ in the lower tail. The upper one is wanted, with half of $\alpha$:
    use `f.ppf` with $1 - \alpha/2$."""
    return stats.f_critical(1 - alpha, *f_dof)


@step
def tail(f_cameras: float, f_dof: Array) -> float:
    return stats.FTest(f_cameras, (f_dof[0], f_dof[1])).p_two_sided / 2


@tail.mistake
def density_for_area(f_cameras: float, f_dof: Array) -> float:
    """This is the height of the curve, `f.pdf`. A p-value is an area: use `f.sf`."""
    return _density(f_cameras, *f_dof) / 2


@tail.mistake
def density_doubled(f_cameras: float, f_dof: Array) -> float:
    """You doubled the height of the curve, `f.pdf`. A tail is an area: use `f.sf`."""
    return _density(f_cameras, *f_dof)


@answer(tolerance=P_VALUE)
def p_cameras(tail: float) -> float:
    """The two-sided p-value."""
    return 2 * tail


@p_cameras.mistake(credit=0.5)
def one_tail(p_cameras: float) -> float:
    """This is one tail, as in the course notes. The test is two-sided, so double it."""
    return p_cameras / 2


@p_cameras.mistake(credit=0.25)
def cdf_for_sf(p_cameras: float) -> float:
    """This is the area below your $F$. Take the area above it, with `f.sf`, and double that."""
    return 1 - p_cameras / 2


@p_cameras.mistake(credit=0.25)
def wrong_tail_doubled(p_cameras: float) -> float:
    """A probability cannot exceed 1. Double the smaller tail."""
    return 2 - p_cameras


@answer(margin=0.03)
def precision_differs(p_cameras: float, alpha: float) -> bool:
    """Whether equal variances are rejected."""
    return p_cameras < alpha


@precision_differs.method
def by_critical_value(f_cameras: float, f_limit: float) -> bool:
    return f_cameras > f_limit


@precision_differs.mistake
def decision_reversed(p_cameras: float, alpha: float) -> bool:
    r"""Your p-value says the opposite. Reject when the two-sided $p$ is below $\alpha$."""
    return p_cameras >= alpha


@figure
def both_samples(ax: Any, samples: list[Array]) -> None:
    for position, sample in enumerate(samples):
        ax.plot(np.full(sample.size, position), sample, "o", alpha=0.5)
        ax.errorbar(position + 0.15, sample.mean(), sample.std(ddof=1), fmt="s", color="black")
    ax.set(xticks=[0, 1], xticklabels=["A", "B"], xlim=(-0.5, 1.5), ylabel=r"$\Delta m$ (mmag)")
