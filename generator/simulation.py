"""Answers that rest on random numbers: their mean over many seeds, and how far one run strays."""

import hashlib
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from generator.errors import AuthorError
from generator.exercise import Exercise
from generator.nodes import Answer
from generator.plain import Plain, is_pandas
from generator.source import part_code, procedure_digest
from generator.variant import Variant

Floats = NDArray[np.float64]

MISSES = 3e-4
"""The share of right runs that the tolerances of one exercise turn away, if the scatter is normal.
It leaves room below 1 in 1,000 for tails that are heavier."""
FEWEST_RUNS, ENOUGH_RUNS, MOST_RUNS = 10, 60, 2000
"""A value that repeats is discrete. It gets the most, since its rare values show only then."""
SECONDS = 2
"""Of CPU time. After so long, the fewest runs will do."""
SMALLEST_SAMPLE, LARGEST_SAMPLE = 30, 25_000
_SLICES = (1, 5, 25, 50, 75, 95, 99)
"""A sample is judged by its mean between each two of these percentiles."""
_LOOSEST = 2
"""The widest tolerance for a sample's centre, in interquartile ranges."""
_MOST_KEPT = 256
_kept: dict[str, Plain] = {}
"""What was not frozen, as after an edit of the procedure."""


class LooseSampleError(AuthorError):
    pass


@dataclass(frozen=True)
class Scatter:
    mean: Floats
    """For a sample, that of each hundredth of it, in order."""
    width: Floats
    """How far one run may lie from that; for a sample, from its `features`."""
    size: int = 0
    """The length of a sample. Other values have none."""
    has_uncertainty: bool = False

    @cached_property
    def value(self) -> Any:
        if self.has_uncertainty:
            from uncertainties import ufloat

            return ufloat(*self.mean)
        if self.size:
            return np.repeat(self.mean, max(1, round(self.size / 100)), axis=0)
        return self.mean if self.mean.ndim else float(self.mean)


def hundredths(sample: Any) -> Floats:
    """The mean of each, in each column."""
    ordered = np.sort(np.asarray(sample, dtype=float), axis=0)
    middle = ordered[len(ordered) // 2]
    sums = np.concatenate([np.zeros_like(ordered[:1]), np.cumsum(ordered - middle, axis=0)])
    edges, places = np.linspace(0, len(ordered), 101), np.arange(len(sums))
    at_edges = np.apply_along_axis(lambda column: np.interp(edges, places, column), 0, sums)
    return np.asarray(middle + np.diff(at_edges, axis=0) * 100 / len(ordered))


def features(in_hundredths: Floats) -> Floats:
    """Each slice's mean about the centre, so that the width is judged alone; then the centre."""
    slices = np.array([in_hundredths[a:b].mean(axis=0) for a, b in pairwise(_SLICES)])
    centre = in_hundredths[_SLICES[0] : _SLICES[-1]].mean(axis=0)
    return np.concatenate([slices - centre, [centre]])


class Simulation:
    def __init__(
        self, exercise: Exercise, variant: Variant, run: Callable[[int], Callable[[str], Any]]
    ) -> None:
        """``run`` gives the values of one run, by its number."""
        self._exercise, self._variant, self._run = exercise, variant, run

    def stream(self, name: str, run: int) -> np.random.Generator:
        digest = hashlib.sha256(f"{self._inputs} {name} {run}".encode()).digest()
        return np.random.default_rng(np.frombuffer(digest, dtype="<u4"))

    def as_plain(self) -> dict[str, Plain]:
        """As `Variant.simulated` holds it."""
        names = " ".join(sorted(self._exercise.simulated))
        key = f"{procedure_digest(self._exercise)} {names} {self._inputs}"
        key = hashlib.sha256(key.encode()).hexdigest()[:24]
        if key not in self._variant.simulated and key not in _kept:
            if len(_kept) >= _MOST_KEPT:
                _kept.clear()
            _kept[key] = self._simulate()
        return {key: self._variant.simulated.get(key) or _kept[key]}

    @cached_property
    def scatters(self) -> Mapping[str, Scatter]:
        (found,) = self.as_plain().values()
        return {
            name: Scatter(np.array(mean), np.array(width), *rest)
            for name, (mean, width, *rest) in found["answers"].items()
        }

    @cached_property
    def _inputs(self) -> str:
        exercise = self._exercise
        return self._variant.digest(set().union(*map(exercise.upstream.get, exercise.simulated)))  # type: ignore[arg-type]

    def _simulate(self) -> Plain:
        exercise, start, first = self._exercise, time.process_time(), self._run(0)
        answers = [a for a in exercise.answers if a.name in exercise.simulated and not a.manual]
        runs = {a: [_numbers(a, first(a.name))] for a in answers if not _is_words(first(a.name))}
        # Marking again must give the same marks, so what the clock once decided is kept to.
        earlier = next((each["runs"] for each in self._variant.simulated.values()), None)
        count, most = 1, earlier or ENOUGH_RUNS
        while runs and count < most:
            values = self._run(count)
            for answer, found in runs.items():
                found.append(_numbers(answer, values(answer.name)))
            count += 1
            if not earlier and count >= FEWEST_RUNS and time.process_time() - start > SECONDS:
                break
            if not earlier and count == ENOUGH_RUNS and any(map(_is_discrete, runs.values())):
                most = MOST_RUNS
        judged = {a: _judged(a, found, _is_sorted(exercise, a)) for a, found in runs.items()}
        tests = sum(each[0].size for _, each, _ in judged.values())
        for answer, (_, each, size) in judged.items():
            if size:
                _require_telling(answer, runs[answer], _width(each, tests))
        return {
            "runs": count,
            "answers": {
                a.name: [
                    *(mean.tolist(), (_widening(exercise, a) * _width(each, tests)).tolist()),
                    *(size, hasattr(first(a.name), "std_dev")),
                ]
                for a, (mean, each, size) in judged.items()
            },
        }


def _is_words(value: object) -> bool:
    return isinstance(value, bool | np.bool_ | str | set | frozenset)


def _numbers(answer: Answer, value: Any) -> Floats:
    if hasattr(value, "std_dev"):
        value = value.nominal_value, value.std_dev
    array = np.asarray(None if is_pandas(value) and value.ndim > 1 else value)
    if array.dtype.kind not in "iuf" or array.size > LARGEST_SAMPLE:
        raise AuthorError(
            f"{answer.place}: {answer.name} rests on `rng`, so it must be a number, a ufloat, an "
            f"array of up to {LARGEST_SAMPLE:,} numbers or a decision; or else manual=True."
        )
    if not np.isfinite(array).all():
        raise AuthorError(f"{answer.place}: with some seeds, {answer.name} is NaN or infinite.")
    return array.astype(float)


def _require_telling(answer: Answer, runs: Sequence[Floats], widths: Floats) -> None:
    quartiles = np.array([np.percentile(each, [25, 75], axis=0) for each in runs])
    spread = np.median(quartiles[:, 1] - quartiles[:, 0], axis=0)
    if np.any((spread > 0) & (widths[-1] > _LOOSEST * spread)):
        raise LooseSampleError(
            f"{answer.place}: {answer.name} moves with the seed by more than its own width, so an "
            "invented sample would pass. Ask for a longer chain or burn-in, a closer start or a "
            "steadier value; or set manual=True."
        )


def _is_sorted(exercise: Exercise, answer: Answer) -> bool:
    """As against rising by itself, as a running total does."""
    names = {answer.name, *exercise.upstream[answer.name]} & exercise.simulated
    return any("sort" in part_code(exercise, exercise.parts[name]) for name in names)


def _is_sample(runs: Sequence[Floats], is_sorted: bool = True) -> bool:
    """Whether a value's place in the array says little of it, or only its rank."""
    if any(each.ndim not in (1, 2) or len(each) < SMALLEST_SAMPLE for each in runs):
        return False
    if len({each.shape for each in runs}) > 1:
        return True
    stacked = np.array(runs[:FEWEST_RUNS])
    by_seed, in_all = stacked.var(axis=0, ddof=1).mean(axis=0), stacked.var(axis=(0, 1))
    if (np.diff(stacked, axis=1) >= 0).all():
        return is_sorted
    return bool((by_seed > in_all / 4).any())


def _judged(answer: Answer, runs: Sequence[Floats], is_sorted: bool) -> tuple[Floats, Floats, int]:
    """The mean, what is judged of each run, and the length of a sample."""
    if _is_sample(runs, is_sorted):
        shapes = [hundredths(each) for each in runs]
        size = min(map(len, runs))
        return np.mean(shapes, axis=0), np.array([features(each) for each in shapes]), size
    if len({each.shape for each in runs}) > 1:
        raise AuthorError(f"{answer.place}: the shape of {answer.name} changes with the seed.")
    return np.mean(runs, axis=0), np.array(runs), 0


def _is_discrete(runs: Sequence[Floats]) -> bool:
    rows = [features(hundredths(each)) for each in runs] if _is_sample(runs) else runs
    if len({each.shape for each in rows}) > 1:
        return False
    ordered = np.sort(rows, axis=0)
    return bool((np.isclose(ordered[1:], ordered[:-1], 1e-12, 0).mean(axis=0) > 0.5).any())


def _width(runs: Floats, tests: int) -> Floats:
    """Student's interval for one more run, and no less than past the farthest that was seen."""
    from scipy.special import stdtrit

    count = len(runs)
    factor = -stdtrit(count - 1, MISSES / tests / 2) * math.sqrt(1 + 1 / count)
    farthest = np.abs(runs - runs.mean(axis=0)).max(axis=0)
    return np.asarray(np.maximum(factor * runs.std(axis=0, ddof=1), 1.25 * farthest))


def _widening(exercise: Exercise, answer: Answer) -> float:
    """Another method's value comes from a single run, which strays as the student's does."""
    steps = (s for s in exercise.steps if s is answer or s.name in exercise.upstream[answer.name])
    return math.sqrt(2) if any(step.methods for step in steps) else 1
