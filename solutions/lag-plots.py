from typing import Any

import numpy as np

from fitgrade import (
    Array,
    Plot,
    Points,
    Rng,
    Table,
    absolute,
    answer,
    condition,
    data,
    figure,
    hidden,
    stats,
    step,
)

PATTERNS = ("random", "sinusoid", "red noise")
CORRELATION = absolute(0.001)


@hidden
def source(rng: Rng) -> str:
    return str(rng.choice(PATTERNS))


@data
def light_curve(rng: Rng, source: str) -> Table:
    count = rng.integers(90, 121)
    wiggle = rng.normal(0, 1, count)
    if source == "sinusoid":
        phase = rng.uniform(0.7, 1.2) * np.arange(count) + rng.uniform(0, 2 * np.pi)
        wiggle = np.sin(phase) + 0.06 * wiggle
    elif source == "red noise":
        wiggle = np.convolve(rng.normal(0, 1, count + 59), 0.92 ** np.arange(60), "valid")
    t = 2 * np.arange(count)
    drift = rng.choice([-1, 1]) * rng.uniform(3.5, 8) * t / t[-1]
    counts = rng.uniform(4000, 9000) + rng.uniform(20, 50) * (drift + wiggle / wiggle.std())
    return {"minute": t, "counts": counts.round(1)}


@hidden
def hits(rng: Rng) -> Array:
    """The frames that a cosmic ray struck: never neighbours, nor the first or the last."""
    return rng.choice(np.arange(3, 78, 3), rng.integers(3, 10), replace=False)


@data
def dark_frames(rng: Rng, hits: Array) -> Table:
    level = rng.normal(rng.uniform(200, 400), 3, 80)
    # Each hit is stronger than the last, so that no two overlap in a plot.
    level[hits] += np.cumsum(rng.uniform(14, 22, hits.size)) + 35
    return {"level": level.round(1)}


def _wrapped(values: Array) -> float:
    return stats.correlation(values, np.roll(values, 1))


def _autocorrelation(values: Array) -> float:
    deviations = values - values.mean()
    return float(deviations[:-1] @ deviations[1:] / (deviations @ deviations))


@answer(tolerance=CORRELATION)
def raw_lag_r(light_curve: Table) -> float:
    """The lag-1 correlation of the counts."""
    return stats.lag_correlation(light_curve["counts"])


@raw_lag_r.method
def raw_pair_wrapped(light_curve: Table) -> float:
    """You kept the pair that joins the last count to the first, as some plots in the course notes
    do. Those two are not neighbours in time, so it is better dropped."""
    return _wrapped(light_curve["counts"])


@raw_lag_r.method
def raw_autocorrelation(light_curve: Table) -> float:
    """This is the autocorrelation function's estimate, which uses the whole series' mean and
    variance. It differs a little from the correlation of the pairs."""
    return _autocorrelation(light_curve["counts"])


@raw_lag_r.mistake
def correlated_with_time(light_curve: Table) -> float:
    """This is the correlation of the counts with time. Pair each count with the next one."""
    return stats.correlation(light_curve["minute"], light_curve["counts"])


@answer
def count_drift(light_curve: Table) -> float:
    """The slope of the line, in counts per minute."""
    return float(stats.fit_line(light_curve["minute"], light_curve["counts"]).parameters[1])


@count_drift.mistake(credit=0.5)
def drift_per_exposure(count_drift: float) -> float:
    """This is the drift per exposure, and they are two minutes apart. Fit against `minute`."""
    return 2 * count_drift


@count_drift.mistake(credit=0.25)
def intercept_for_slope(count_drift: float, light_curve: Table) -> float:
    """This is the intercept. `np.polyfit` lists the slope first."""
    return float(np.mean(light_curve["counts"] - count_drift * light_curve["minute"]))


@count_drift.mistake(credit=0.5)
def not_converted(light_curve: Table) -> float:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    return float(
        np.polynomial.Polynomial.fit(light_curve["minute"], light_curve["counts"], 1).coef[1]
    )


@count_drift.mistake
def x_on_y(light_curve: Table) -> float:
    """The two variables are swapped in your fit. `np.polyfit` and `linregress` take $x$ first, then
    $y$."""
    return float(stats.fit_line(light_curve["counts"], light_curve["minute"]).parameters[1])


@step
def residuals(count_drift: float, light_curve: Table) -> Array:
    level = light_curve["counts"] - count_drift * light_curve["minute"]
    return np.asarray(level - level.mean())


@condition
def pattern_is_plain(source: str, residuals: Array) -> bool:
    r = stats.lag_correlation(residuals)
    return {"random": abs(r) < 0.15, "sinusoid": True, "red noise": r > 0.8}[source]


@answer(tolerance=CORRELATION)
def residual_lag_r(residuals: Array) -> float:
    """The lag-1 correlation of the residuals."""
    return stats.lag_correlation(residuals)


@residual_lag_r.method
def residual_pair_wrapped(residuals: Array) -> float:
    """You kept the pair that joins the last residual to the first. It is better dropped."""
    return _wrapped(residuals)


@residual_lag_r.method
def residual_autocorrelation(residuals: Array) -> float:
    """This is the autocorrelation function's estimate, a little different from the pairs'."""
    return _autocorrelation(residuals)


@residual_lag_r.mistake(credit=0.25)
def trend_left_in(light_curve: Table) -> float:
    """This is the value for the counts. A trend alone makes neighbours alike: subtract it first."""
    return stats.lag_correlation(light_curve["counts"])


@residual_lag_r.mistake(credit=0.25)
def lag_of_two(residuals: Array) -> float:
    """This is for a lag of two places. A lag counts exposures, not minutes: shift by one."""
    return stats.lag_correlation(residuals, 2)


@answer
def lag_plot(residuals: Array) -> Plot:
    """The lag plot of the residuals."""
    return Plot(Points(residuals[:-1], residuals[1:]))


@lag_plot.method
def earlier_on_vertical_axis(residuals: Array) -> Plot:
    """You put the earlier residual on the vertical axis, which mirrors the same pattern."""
    return Plot(Points(residuals[1:], residuals[:-1]))


@lag_plot.method
def rolled_back(residuals: Array) -> Plot:
    """`np.roll` also pairs the last residual with the first. That point is better dropped."""
    return Plot(Points(residuals, np.roll(residuals, -1)))


@lag_plot.method
def rolled_forward(residuals: Array) -> Plot:
    """`np.roll` also pairs the first residual with the last. That point is better dropped."""
    return Plot(Points(residuals, np.roll(residuals, 1)))


@lag_plot.mistake(credit=0.5)
def counts_for_residuals(light_curve: Table) -> Plot:
    """This is the lag plot of the counts, which the drift draws out. Plot the residuals."""
    return Plot(Points(*stats.lag_pairs(light_curve["counts"])))


@lag_plot.mistake
def plotted_against_time(residuals: Array, light_curve: Table) -> Plot:
    """You drew the residuals against time. A lag plot has residuals on both axes."""
    return Plot(Points(light_curve["minute"], residuals))


@answer(choices=PATTERNS)
def lag_pattern(source: str) -> str:
    """What the residuals are."""
    return source


@lag_pattern.mistake
def trend_or_ring_read_as_band(source: str) -> str | None:
    """Red noise makes a filled band along the diagonal in the lag plot of the residuals. A hollow
    ellipse is a sinusoid, and a shapeless cloud is random."""
    return None if source == "red noise" else "red noise"


@answer
def cosmic_rays(hits: Array) -> int:
    """The number of frames that were hit."""
    return len(hits)


@cosmic_rays.mistake(credit=0.5)
def each_counted_twice(cosmic_rays: int) -> int:
    """Each outlier makes two stray points: it is the later value of one pair and the earlier
    value of the next."""
    return 2 * cosmic_rays


@figure
def residuals_against_themselves(ax: Any, residuals: Array) -> None:
    ax.plot(*stats.lag_pairs(residuals), "o")
    ax.set(xlabel="$e_i$", ylabel="$e_{i+1}$", aspect="equal")
