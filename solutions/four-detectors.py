from collections.abc import Mapping
from typing import Any

import numpy as np

from fitgrade import Array, Rng, Table, answer, condition, data, figure, hidden, stats, step

LETTERS = ("A", "B", "C", "D")
Letters = Mapping[str, str]
Runs = Mapping[str, tuple[Array, Array]]


@hidden
def letters(rng: Rng) -> Letters:
    faults = ("sound", "curved", "outlier", "one_point")
    return dict(zip(faults, rng.permutation(LETTERS).tolist(), strict=True))


@data
def detectors(rng: Rng, letters: Letters) -> Table:
    n = int(rng.integers(11, 15))
    x = rng.uniform(3, 6) + rng.uniform(0.8, 1.3) * np.arange(n)
    offset, gain, r2 = rng.uniform(20, 50), rng.uniform(3, 8), rng.uniform(0.55, 0.85)
    root_sr = gain * np.sqrt(n * x.var() * (1 / r2 - 1))
    # All but one point at a single x, with the same mean and variance as the others.
    bunched = x.mean() + x.std() * (n * (np.arange(n) == n - 1) - 1) / np.sqrt(n - 1)
    spike = np.arange(n) == rng.choice([1, 2, 3, n - 4, n - 3, n - 2])
    shapes = {
        "sound": (x, rng.uniform(-1, 1, n)),
        "curved": (x, -((x - x.mean()) ** 2)),
        "outlier": (x, spike + rng.normal(0, 0.015, n)),
        "one_point": (bunched, rng.uniform(-1, 1, n)),
    }
    runs = {}
    for fault, (light, shape) in shapes.items():
        # Residuals of any shape leave the line as it is, and their length sets r².
        residuals = shape - np.polyval(np.polyfit(light, shape, 1), light)
        scaled = root_sr * residuals / np.linalg.norm(residuals)
        runs[letters[fault]] = (light, offset + gain * light + scaled)
    light, signal = np.hstack([runs[letter] for letter in LETTERS])
    return {"detector": np.repeat(LETTERS, n), "light": light.round(3), "signal": signal.round(2)}


@step
def runs(detectors: Table) -> Runs:
    rows = {letter: detectors["detector"] == letter for letter in LETTERS}
    return {key: (detectors["light"][own], detectors["signal"][own]) for key, own in rows.items()}


@step
def line(runs: Runs) -> stats.Fit:
    return stats.fit_line(*runs["A"])


@condition
def sound_one_looks_sound(runs: Runs, letters: Letters) -> bool:
    x, y = runs[letters["sound"]]
    line, parabola = stats.fit_line(x, y), stats.fit_polynomial(x, y, 2)
    return bool(np.abs(line.residuals).max() < 1.8 * line.s_yx and parabola.sr > 0.85 * line.sr)


@answer
def gain(line: stats.Fit) -> float:
    """The slope of detector A's line, in mV per nW."""
    return float(line.parameters[1])


@gain.mistake(credit=0.25)
def intercept_for_slope(line: stats.Fit) -> float:
    """This is the intercept. `np.polyfit` lists the slope first; statsmodels lists it last."""
    return float(line.parameters[0])


@gain.mistake
def x_on_y(runs: Runs) -> float:
    """You fitted the light against the signal. The signal is $y$."""
    return float(stats.fit_line(*runs["A"][::-1]).parameters[1])


def _rescaled_slope(runs: Runs) -> float:
    return float(np.polynomial.Polynomial.fit(*runs["A"], 1).coef[1])


@gain.mistake(credit=0.5)
def not_converted(runs: Runs, line: stats.Fit) -> float | None:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    slope = _rescaled_slope(runs)
    return None if np.isclose(slope, line.parameters[0], rtol=0.0011) else slope


@step
def sr(gain: float, runs: Runs) -> float:
    x, y = runs["A"]
    return float(x.size * np.var(y - gain * x))


@answer
def detector_r2(sr: float, line: stats.Fit) -> float:
    """$r^2$ of detector A's line."""
    return 1 - sr / line.st


@detector_r2.mistake(credit=0.5)
def r_for_r2(detector_r2: float) -> float:
    """This is $r$, which `linregress` and `corrcoef` return. Square it."""
    return float(np.sqrt(detector_r2))


@detector_r2.mistake(credit=0.5)
def adjusted_r2(detector_r2: float, line: stats.Fit) -> float:
    """This is the adjusted $r^2$. The plain one is $1 - S_r/S_t$."""
    return 1 - (1 - detector_r2) * (line.n - 1) / line.dof


@detector_r2.mistake
def ratio_inverted(sr: float, line: stats.Fit) -> float:
    """This is $1 - S_t/S_r$, as one line of the course notes misprints it. Use $1 - S_r/S_t$."""
    return 1 - line.st / sr


@detector_r2.mistake(credit=0.25)
def unexplained_share(detector_r2: float) -> float:
    """This is $S_r/S_t$, the share of the scatter that is left. Subtract it from 1."""
    return 1 - detector_r2


# These three name no mistakes: to say what a wrongly chosen detector is would answer another.
@answer(choices=LETTERS)
def sound_detector(letters: Letters) -> str:
    """The detector whose points scatter evenly along its line."""
    return letters["sound"]


@answer(choices=LETTERS)
def curved_detector(letters: Letters) -> str:
    """The detector whose response is a smooth curve."""
    return letters["curved"]


@answer(choices=LETTERS)
def glitch_detector(letters: Letters) -> str:
    """The detector that is linear over many light levels, but for one bad reading."""
    return letters["outlier"]


def _without_worst(x: Array, y: Array) -> tuple[Array, Array]:
    worst = np.abs(stats.fit_line(x, y).residuals).argmax()
    return np.delete(x, worst), np.delete(y, worst)


@step
def cleaned(glitch_detector: str, runs: Runs) -> stats.Fit:
    """The line without the point of the largest residual."""
    return stats.fit_line(*_without_worst(*runs[glitch_detector]))


@answer
def clean_gain(cleaned: stats.Fit) -> float:
    """That detector's slope without the bad reading, in mV per nW."""
    return float(cleaned.parameters[1])


@clean_gain.method
def fitted_as_the_gain_was(
    gain: float, glitch_detector: str, runs: Runs, clean_gain: float
) -> float:
    clean = {"A": _without_worst(*runs[glitch_detector])}
    slips = (slip for slip in (x_on_y, _rescaled_slope) if np.isclose(gain, slip(runs), rtol=0.005))
    return next((slip(clean) for slip in slips), clean_gain)


@clean_gain.mistake
def glitch_kept(glitch_detector: str, runs: Runs) -> float:
    """This is the slope with the bad reading still in. Remove its $x$ and $y$, and fit again."""
    return float(stats.fit_line(*runs[glitch_detector]).parameters[1])


@clean_gain.mistake(credit=0.25)
def clean_intercept(cleaned: stats.Fit) -> float:
    """This is the new line's intercept. Its slope is wanted."""
    return float(cleaned.parameters[0])


@answer(manual=True, points=2)
def reply_to_supplier() -> str:
    """Your reply, in three or four sentences."""
    return (
        "r² says only what share of the scatter a line removes, not whether a line is the right "
        "model. Here the same r² comes from random scatter, from a curve, from one outlier, and "
        "from a single point that alone sets the slope. Plots of the data or of the residuals "
        "tell them apart. The run with only two light levels cannot show linearity at all, and "
        "must be repeated with levels in between."
    )


@figure
def residuals_of_all_four(ax: Any, runs: Runs) -> None:
    for (letter, (x, y)), marker in zip(runs.items(), "os^x", strict=True):
        ax.plot(x, stats.fit_line(x, y).residuals, marker, label=letter)
    ax.axhline(0, color="grey", linestyle=":")
    ax.set(xlabel="$x$ (nW)", ylabel=r"$y - \hat y$ (mV)")
    ax.legend()
