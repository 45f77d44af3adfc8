import math
from typing import Any

import numpy as np
from uncertainties import ufloat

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
    step,
)


@data
def detector_runs(rng: Rng) -> Table:
    runs = rng.integers(6, 10)
    efficiency = rng.uniform(0.004, 0.035, runs).round(4)
    seconds = rng.choice([5, 10, 15, 20, 30, 45, 60, 90, 120], runs, replace=False)
    counts = rng.poisson(rng.uniform(2000, 9000) * efficiency * seconds)
    return {"counts": counts, "seconds": seconds, "efficiency": efficiency}


@given
def certified(rng: Rng, detector_runs: Table) -> int:
    total = detector_runs["counts"].sum()
    errors_away = rng.uniform(*rng.choice([(0.4, 1.6), (2.4, 4)])) * rng.choice([-1, 1])
    exposure = detector_runs["seconds"] @ detector_runs["efficiency"]
    return round(float((total + errors_away * math.sqrt(total)) / exposure))


@step
def exposure(detector_runs: Table) -> Array:
    return np.asarray(detector_runs["seconds"] * detector_runs["efficiency"])


@condition
def certificate_is_no_close_call(mean_activity: Any, certified: int) -> bool:
    return bool(abs(abs(mean_activity.n - certified) / mean_activity.s - 2) > 0.3)


@answer(unit="Bq")
def activities(detector_runs: Table, exposure: Array) -> Array:
    """The activity $A_i$ from each run, in the order of the file."""
    return np.asarray(detector_runs["counts"] / exposure)


@activities.mistake(credit=0.25)
def efficiency_left_out(detector_runs: Table) -> Array:
    """These are count rates. A detector sees only a share of the decays: divide by it."""
    return np.asarray(detector_runs["counts"] / detector_runs["seconds"])


@answer(unit="Bq")
def activity_errors(detector_runs: Table, activities: Array) -> Array:
    r"""The standard deviation $\sigma_i$ of each."""
    return np.asarray(activities / np.sqrt(detector_runs["counts"]))


@activity_errors.mistake(credit=0.25)
def root_of_activity(activities: Array) -> Array:
    r"""Only the raw count is Poisson. Take $\sqrt{N_i}$, and scale it as you scaled $N_i$."""
    return np.asarray(np.sqrt(activities))


@activity_errors.mistake(credit=0.5)
def error_of_count(detector_runs: Table) -> Array:
    r"""These are the errors of the counts. Divide them by $\varepsilon_i t_i$ as well."""
    return np.asarray(np.sqrt(detector_runs["counts"]))


@activity_errors.mistake(credit=0.25)
def variances_for_errors(activity_errors: Array) -> Array:
    """These are variances. Take their square roots."""
    return activity_errors**2


def shares(weights: Array) -> Array:
    return weights / float(weights.sum())


@answer(tolerance=relative(0.01) | absolute(0.001))
def weight_shares(activity_errors: Array) -> Array:
    """Each run's weight, scaled so that the weights add up to 1."""
    return shares(activity_errors**-2.0)


@weight_shares.mistake(credit=0.25)
def one_over_sigma(activity_errors: Array) -> Array:
    r"""You weighted by $1/\sigma$, which is what `polyfit` takes. A mean takes $1/\sigma^2$."""
    return shares(1 / activity_errors)


@weight_shares.mistake
def variance_as_weight(activity_errors: Array) -> Array:
    r"""Weighting by $\sigma^2$ favours the worst runs. The weight is $1/\sigma^2$."""
    return shares(activity_errors**2)


@weight_shares.mistake(credit=0.75)
def not_normalised(activity_errors: Array) -> Array:
    """These weights are right, but do not add up to 1. Divide them by their sum."""
    return activity_errors**-2.0


@answer(points=2, unit="Bq")
def mean_activity(activities: Array, weight_shares: Array, activity_errors: Array) -> Any:
    """The weighted mean with its uncertainty."""
    return ufloat(shares(weight_shares) @ activities, np.sum(activity_errors**-2.0) ** -0.5)


@mean_activity.method
def counts_pooled(detector_runs: Table, exposure: Array) -> Any:
    """You pooled all the counts, which is the best estimate for Poisson data."""
    total = detector_runs["counts"].sum()
    return ufloat(total / exposure.sum(), math.sqrt(total) / exposure.sum())


@mean_activity.mistake(credit=0.5)
def variance_as_error(mean_activity: Any) -> Any:
    r"""The mean is right, but $1/\sum \sigma_i^{-2}$ is its variance. Take the square root."""
    return ufloat(mean_activity.n, mean_activity.s**2)


@mean_activity.mistake(credit=0.5)
def mean_of_errors(mean_activity: Any, activity_errors: Array) -> Any:
    """The mean is right, but you averaged the errors. Together the runs beat even the best one."""
    return ufloat(mean_activity.n, activity_errors.mean())


@mean_activity.mistake(credit=0.25)
def weights_ignored(mean_activity: Any, activities: Array) -> Any:
    """This is the plain mean, in which a short run counts as much as a long one."""
    return ufloat(activities.mean(), mean_activity.s)


@answer(unit="Bq")
def plain_mean_error(activity_errors: Array) -> float:
    """The uncertainty that the unweighted mean would have."""
    return math.sqrt(np.sum(activity_errors**2)) / activity_errors.size


@plain_mean_error.mistake(credit=0.25)
def errors_added(activity_errors: Array) -> float:
    """You averaged the errors. For independent runs it is the variances that add."""
    return float(activity_errors.mean())


@plain_mean_error.mistake(credit=0.5)
def error_from_scatter(activities: Array) -> float:
    r"""This is $s/\sqrt{n}$, from the scatter. Here the $\sigma_i$ are known: propagate them."""
    return float(activities.std(ddof=1)) / math.sqrt(activities.size)


@plain_mean_error.mistake(credit=0.5)
def typical_error(plain_mean_error: float, activities: Array) -> float:
    """You divided the sum of the variances by $n$. The variance of a mean takes $n^2$."""
    return plain_mean_error * math.sqrt(activities.size)


@answer
def certificate_holds(mean_activity: Any, certified: int) -> bool:
    """Whether the certified value lies within two uncertainties of your weighted mean."""
    return bool(abs(mean_activity.n - certified) <= 2 * mean_activity.s)


@certificate_holds.mistake
def decision_reversed(mean_activity: Any, certified: int) -> bool:
    """Your weighted mean says the opposite. Compare the difference with twice its uncertainty."""
    return bool(abs(mean_activity.n - certified) > 2 * mean_activity.s)


@figure
def runs_and_mean(
    ax: Any, activities: Array, activity_errors: Array, mean_activity: Any, certified: int
) -> None:
    mean, error = mean_activity.n, mean_activity.s
    ax.errorbar(np.arange(1, activities.size + 1), activities, activity_errors, fmt="o")
    ax.axhspan(mean - 2 * error, mean + 2 * error, alpha=0.3, label=r"$\bar A \pm 2\sigma$")
    ax.axhline(certified, color="black", linestyle="--", label=f"{certified} Bq")
    ax.set(xlabel="$i$", ylabel="$A$ (Bq)")
    ax.legend()
