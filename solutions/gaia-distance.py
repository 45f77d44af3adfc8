import math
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
    relative,
    stats,
    step,
)

FROM_A_TABLE = relative(0.005)


@given
def confidence(rng: Rng) -> int:
    return int(rng.choice([90, 95, 99]))


@data
def gaia_scans(rng: Rng) -> Table:
    distances = rng.normal(rng.uniform(150, 420), rng.uniform(3, 9), rng.integers(60, 141))
    return {"distance": distances.round(1)}


@given
def orbit_distance(rng: Rng, gaia_scans: Table, confidence: int) -> float:
    mean, error = stats.sample_mean(gaia_scans["distance"])
    half_widths = rng.uniform(*rng.choice([(0.2, 0.8), (1.25, 2.2)])) * rng.choice([-1, 1])
    return round(mean + float(half_widths) * error * z_for(confidence), 2)


def z_for(confidence: int) -> float:
    return stats.normal_critical((100 - confidence) / 200)


@step
def distances(gaia_scans: Table) -> Array:
    return gaia_scans["distance"]


@condition
def no_scan_passes_for_the_mean(distances: Array, mean_distance: float) -> bool:
    return bool(np.abs(distances - mean_distance).min() > 0.011)


@answer(tolerance=absolute(0.01), unit="pc")
def mean_distance(distances: Array) -> float:
    """The mean of the scans."""
    return float(distances.mean())


@answer(unit="pc")
def scan_sd(distances: Array) -> float:
    """Their sample standard deviation $s$."""
    return float(distances.std(ddof=1))


@scan_sd.mistake(credit=0.75)
def divisor_n(distances: Array) -> float:
    """You divided by $n$, as `np.std` and the course notes' code do. For $n - 1$, set `ddof=1`."""
    return float(distances.std())


@scan_sd.mistake(credit=0.25)
def variance_for_sd(scan_sd: float) -> float:
    """This is the variance. The standard deviation is its square root."""
    return scan_sd**2


@answer(unit="pc")
def distance_error(scan_sd: float, distances: Array) -> float:
    """The standard error of the mean."""
    return scan_sd / math.sqrt(distances.size)


@distance_error.mistake(credit=0.25)
def n_for_its_root(scan_sd: float, distances: Array) -> float:
    r"""This is $s/n$. The standard error is $s/\sqrt{n}$."""
    return scan_sd / distances.size


@distance_error.mistake
def sd_for_error(scan_sd: float) -> float:
    r"""This is the scatter of one scan. Their mean is better known, by the factor $\sqrt{n}$."""
    return scan_sd


@step
def multiple(confidence: int) -> float:
    return z_for(confidence)


@multiple.method
def t_for_z(confidence: int, distances: Array) -> float:
    """You used Student's $t$, which is sound. With this many scans it is close to $z$."""
    return stats.t_critical((100 - confidence) / 200, distances.size - 1)


@multiple.method
def two_sigma(confidence: int) -> float | None:
    """You used 2, the rule of thumb for 1.96."""
    return 2 if confidence == 95 else None


@multiple.method
def misprinted_z(confidence: int) -> float | None:
    """You used 1.95, as the course notes do in one place. The value is 1.96."""
    return 1.95 if confidence == 95 else None


@multiple.mistake(credit=0.5)
def one_sided_z(confidence: int) -> float:
    """Your $z$ is one-sided. What the interval leaves out is split between two tails."""
    return stats.normal_critical((100 - confidence) / 100)


@multiple.mistake(credit=0.5)
def lower_tail(multiple: float) -> float:
    """Your $z$ cuts off the lower tail, so it is negative. `norm.ppf` takes the area to the
    left."""
    return -multiple


@multiple.mistake(credit=0.5)
def full_width(multiple: float) -> float:
    """This is the whole width of the interval. The number after the ± is half of it."""
    return 2 * multiple


@multiple.mistake(credit=0.25)
def level_ignored(confidence: int) -> float | None:
    """1.96 belongs to 95 %. Find the $z$ for your own confidence level."""
    return None if confidence == 95 else z_for(95)


@answer(tolerance=FROM_A_TABLE, unit="pc")
def scan_half_width(multiple: float, scan_sd: float) -> float:
    """The half-width of the range of single scans."""
    return multiple * scan_sd


@scan_half_width.mistake(credit=0.25)
def mean_for_scan(multiple: float, distance_error: float) -> float:
    r"""This belongs to the mean. Single scans scatter by $s$, with no $\sqrt{n}$."""
    return multiple * distance_error


@scan_half_width.mistake(credit=0.25)
def variance_as_scale(multiple: float, scan_sd: float) -> float:
    """You used the variance as the scale. SciPy's `scale` is the standard deviation."""
    return multiple * scan_sd**2


@answer(tolerance=FROM_A_TABLE, unit="pc")
def mean_half_width(multiple: float, distance_error: float) -> float:
    """The half-width of the confidence interval for the star's distance."""
    return multiple * distance_error


@mean_half_width.mistake(credit=0.5)
def scan_for_mean(multiple: float, scan_sd: float) -> float:
    r"""This is $z s$, as in the course notes: the range of single scans. Use $s/\sqrt{n}$."""
    return multiple * scan_sd


# The recipe keeps the orbit's distance clear of the ends; 5 % of the mean is many half-widths.
@answer(margin=0)
def orbit_agrees(mean_distance: float, mean_half_width: float, orbit_distance: float) -> bool:
    """Whether the orbit's distance lies in the confidence interval for the star's distance."""
    return abs(orbit_distance - mean_distance) <= mean_half_width


@orbit_agrees.mistake
def decision_reversed(mean_distance: float, mean_half_width: float, orbit_distance: float) -> bool:
    """Your interval says the opposite. Use the mean's interval: a value inside it agrees."""
    return abs(orbit_distance - mean_distance) > mean_half_width


@figure
def both_intervals(
    ax: Any,
    distances: Array,
    mean_distance: float,
    scan_half_width: float,
    mean_half_width: float,
    orbit_distance: float,
) -> None:
    ax.hist(distances, 15, color="grey", alpha=0.5)
    for half, label in (scan_half_width, r"$\pm zs$"), (mean_half_width, r"$\pm zs/\sqrt{n}$"):
        alpha = 0.15 if half == scan_half_width else 0.6
        ax.axvspan(mean_distance - half, mean_distance + half, alpha=alpha, label=label)
    ax.axvline(orbit_distance, color="black", label=f"{orbit_distance} pc")
    ax.set(xlabel="$d$ (pc)", ylabel="$N$")
    ax.legend()
