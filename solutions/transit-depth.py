import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fitgrade import (
    Array,
    Rng,
    Table,
    absolute,
    answer,
    condition,
    data,
    figure,
    given,
    hidden,
    standard_errors,
    stats,
    step,
)

SIDES: Array = np.array([-1, 1])
Density = Callable[[float, int], float]


@given
def confidence(rng: Rng) -> int:
    return int(rng.choice([90, 95, 98, 99]))


@data
def transit_depths(rng: Rng) -> Table:
    depths = rng.normal(rng.uniform(5000, 16000), rng.uniform(200, 600), rng.integers(5, 19))
    return {"depth": depths.round().astype(int)}


@given
def infrared_depth(rng: Rng, transit_depths: Table, confidence: int) -> int:
    mean, error = stats.sample_mean(transit_depths["depth"])
    t = stats.t_critical((100 - confidence) / 200, transit_depths["depth"].size - 1)
    half_widths = rng.uniform(*rng.choice([(0.3, 0.88), (1.15, 1.8)])) * rng.choice(SIDES)
    return round(mean + float(half_widths) * t * error)


@step
def depths(transit_depths: Table) -> Array:
    return transit_depths["depth"]


@step
def tail(confidence: int) -> float:
    return (100 - confidence) / 200


@condition
def no_transit_passes_for_the_mean(depths: Array, mean_depth: float) -> bool:
    return bool(np.abs(depths - mean_depth).min() > 2)


@answer(tolerance=absolute(1))
def mean_depth(depths: Array) -> float:
    """The mean depth, in ppm."""
    return float(depths.mean())


@answer
def depth_error(depths: Array) -> float:
    """The standard error of that mean, in ppm."""
    return stats.sample_mean(depths).error


@depth_error.mistake(credit=0.5)
def divisor_n(depths: Array) -> float:
    """Your $s$ has the divisor $N$, as `np.std` does. For $N - 1$, set `ddof=1`."""
    return float(depths.std()) / math.sqrt(depths.size)


@depth_error.mistake(credit=0.25)
def sd_for_error(depths: Array) -> float:
    r"""This is $s$, the scatter of one transit. The error of the mean is $s/\sqrt{N}$."""
    return float(depths.std(ddof=1))


@depth_error.mistake(credit=0.25)
def n_for_its_root(depths: Array) -> float:
    r"""This is $s/N$. The standard error is $s/\sqrt{N}$."""
    return float(depths.std(ddof=1)) / depths.size


@answer
def depth_dof(depths: Array) -> int:
    r"""The degrees of freedom $\nu$."""
    return depths.size - 1


@depth_dof.mistake
def mean_not_counted(depths: Array) -> int:
    """The deviations from the mean add up to zero, so only $N - 1$ of them are free to vary."""
    return depths.size


@depth_dof.mistake
def two_subtracted(depths: Array) -> int:
    """$N - 2$ belongs to a straight line. Here one parameter is fitted: the mean."""
    return depths.size - 2


@hidden
def density_points(rng: Rng) -> list[tuple[float, int]]:
    return [(side * rng.uniform(1.3, 3.5), int(rng.integers(3, 20))) for side in (1, -1, 1)]


def _shape(t: float, dof: int) -> float:
    return math.pow(1 + t**2 / dof, -(dof + 1) / 2)


def _density(t: float, dof: int) -> float:
    peak = math.gamma((dof + 1) / 2) / (math.sqrt(dof * math.pi) * math.gamma(dof / 2))
    return peak * _shape(t, dof)


@answer(called_with=density_points)
def t_density() -> Density:
    r"""`t_density(t, dof)` returns $f(t)$ for one number $t$ and $\nu$ = `dof`."""
    return _density


@t_density.mistake(credit=0.25)
def factor_left_out() -> Density:
    """The factor with the gamma functions is missing. It makes the area under the curve 1."""
    return _shape


@t_density.mistake(credit=0.5)
def exponent_positive() -> Density:
    """Your density grows away from zero. The exponent is negative."""
    return lambda t, dof: _density(t, dof) / _shape(t, dof) ** 2


@t_density.mistake
def area_for_density() -> Density:
    """This is the area below $t$, the `cdf`. The density is the height of the curve."""
    return lambda t, dof: 1 - stats.t_tail(t, dof)


@answer(equivalent=abs)
def t_multiple(tail: float, depth_dof: int) -> float:
    """The critical value of $t$ for your interval."""
    return stats.t_critical(tail, depth_dof)


@t_multiple.mistake(credit=0.25)
def z_for_t(tail: float) -> float:
    """This is the normal $z$. With few values $s$ is itself uncertain, and $t$ allows for that."""
    return stats.normal_critical(tail)


@t_multiple.mistake(credit=0.5)
def one_sided_t(tail: float, depth_dof: int) -> float:
    """This is one-sided. What the interval leaves out is split between two tails."""
    return stats.t_critical(2 * tail, depth_dof)


@t_multiple.mistake(credit=0.5)
def n_as_dof(tail: float, depths: Array) -> float:
    r"""You looked up $\nu = N$. The mean has used up one degree of freedom."""
    return stats.t_critical(tail, depths.size)


@answer(tolerance=standard_errors(0.05, of=lambda depths: stats.sample_mean(depths).error))
def depth_interval(mean_depth: float, t_multiple: float, depth_error: float) -> Array:
    """The confidence interval for the true depth, in ppm, as `[low, high]`."""
    return mean_depth + SIDES * abs(t_multiple) * depth_error


@depth_interval.mistake(credit=0.5)
def range_of_single_transits(mean_depth: float, t_multiple: float, depths: Array) -> Array:
    r"""This is $\pm t s$, as in the course notes. The interval of the mean takes $s/\sqrt{N}$."""
    return mean_depth + SIDES * abs(t_multiple) * float(depths.std(ddof=1))


@depth_interval.mistake(credit=0.25)
def normal_interval(mean_depth: float, tail: float, depth_error: float) -> Array:
    """This is the normal interval, which is too narrow for so few values. Use your $t$."""
    return mean_depth + SIDES * stats.normal_critical(tail) * depth_error


@depth_interval.mistake(credit=0.25)
def one_standard_error(mean_depth: float, depth_error: float) -> Array:
    """This reaches one standard error either way. Multiply the error by your $t$."""
    return mean_depth + SIDES * depth_error


# The recipe keeps the infrared depth clear of the ends; 5 % of the mean is many standard errors.
@answer(margin=0)
def depths_agree(depth_interval: Array, infrared_depth: int) -> bool:
    """Whether the infrared depth lies in your interval."""
    return bool(depth_interval.min() <= infrared_depth <= depth_interval.max())


@depths_agree.method
def by_t_statistic(
    mean_depth: float, depth_error: float, t_multiple: float, infrared_depth: int
) -> bool:
    return abs(infrared_depth - mean_depth) <= abs(t_multiple) * depth_error


@depths_agree.mistake
def decision_reversed(depth_interval: Array, infrared_depth: int) -> bool:
    """Your interval says the opposite. A value inside it agrees with your transits."""
    return not depth_interval.min() <= infrared_depth <= depth_interval.max()


@figure
def transits_and_interval(
    ax: Any, depths: Array, depth_interval: Array, infrared_depth: int
) -> None:
    ax.plot(np.arange(1, depths.size + 1), depths, "o")
    ax.axhspan(*depth_interval, alpha=0.3, label=r"$\bar\delta \pm t s/\sqrt{N}$")
    ax.axhline(infrared_depth, color="black", linestyle="--", label=f"{infrared_depth} ppm")
    ax.set(xlabel="$i$", ylabel=r"$\delta$ (ppm)")
    ax.legend()
