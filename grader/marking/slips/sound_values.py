"""The values that a right notebook may hold on its way to the answers."""

import bisect
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from types import FrameType
from typing import Any

import numpy as np

from generator.evaluation import Task
from grader.execution.inside.trials import fingerprint
from grader.limits import exempt

_SAME = 1e-7
"""As a share. A list of guesses does not come as near."""
_FEW = 8
_MOST_VALUES = 5000


class SoundValues:
    """``fingerprint(value) in sound_values`` for what the solution computes or the handout gives.

    Round numbers of the solution's are left out, since a notebook could find them by trying.
    """

    def __init__(self, task: Task, stated: Iterable[float]) -> None:
        with exempt():
            computed = {each for value in _computed(task) for each in _fingerprints(value)}
        columns = [
            column for table in task.variant.data.values() for column in table.values() if column
        ]
        # A sum of the squares of raw data is a slip as often as a step.
        numeric = (each for each in columns if not isinstance(each[0], str | None))
        computed -= {float((np.array(each, dtype=float) ** 2).sum()) for each in numeric}
        self._sorted = sorted(
            {
                *(each for each in computed if math.isfinite(each) and not is_round(each)),
                *(
                    each
                    for number in stated
                    for each in (number, number / 100)
                    if each not in range(10)
                ),
                *(each for column in columns for each in (fingerprint(column) or 0, len(column))),
            }
        )

    def __contains__(self, value: object) -> bool:
        if not isinstance(value, int | float) or not math.isfinite(value):
            return False
        place = bisect.bisect(self._sorted, value - _SAME * abs(value) - 1e-300)
        return any(each <= value + _SAME * abs(value) for each in self._sorted[place : place + 1])


def is_round(number: float) -> bool:
    return math.isclose(number, float(f"{number:.5g}"), rel_tol=1e-12)


def _computed(task: Task) -> list[Any]:
    """The variables and results of the solution's functions, and of fitgrade's statistics."""
    values: list[Any] = []
    file = next(iter(task.exercise.parts.values())).function.__code__.co_filename

    def note(frame: FrameType, event: str, result: Any) -> None:
        if event == "return" and len(values) < _MOST_VALUES:
            module = frame.f_globals.get("__name__", "")
            if frame.f_code.co_filename == file or module.startswith("fitgrade.stats"):
                values.extend((result, *frame.f_locals.values()))

    truth, before = task.solve(), sys.getprofile()
    sys.setprofile(note)
    try:
        values += [truth[answer.name] for answer in task.exercise.answers]
    finally:
        sys.setprofile(before)
    return list({id(each): each for each in values}.values())


def _fingerprints(value: Any, depth: int = 0) -> Iterator[float]:
    """Its own, those of its parts, and the sums that are taken of an array."""
    parts: list[Any] = []
    if (own := fingerprint(value)) is not None:
        yield own
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.ndim and value.size:
        sums = (value.sum(), value.mean(), (value**2).sum())
        yield from map(float, sums if own else ())
        parts = list(value) if len(value) <= _FEW else []
    elif isinstance(value, list | tuple):
        parts = list(value[:_FEW])
    elif isinstance(value, Mapping):
        parts = list(value.values())
    elif is_dataclass(value):
        parts = list(getattr(value, "__dict__", {}).values())
    for part in parts if depth < 2 else ():
        yield from _fingerprints(part, depth + 1)
