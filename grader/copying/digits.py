"""The numbers in a mark, and how precisely a student gave them."""

import math
from collections.abc import Collection

import numpy as np

from generator.forms import FormError, magnitudes
from generator.plain import Plain
from generator.plain import numbers_in as all_numbers
from grader.marking.typed import figures

NUMERIC_KINDS = frozenset({"number", "measurement", "array", "table", "frame"})
COMPUTING_NOISE = 1e-6
"""Two programs that compute the same value agree to this share of it."""


def numbers_in(plain: Plain) -> list[float]:
    """The numbers in ``plain`` as a flat list, which is empty unless all are finite numbers."""
    if type(plain) is float:
        return [plain] if math.isfinite(plain) else []
    try:
        return list(np.ravel(magnitudes(plain, None)).tolist())
    except (FormError, ValueError):
        return []


def one_number(kind: str, plain: Plain) -> float:
    """The number that stands for a value, or NaN. An array's first is too often a fixed 0."""
    if kind == "frame":  # whose rows and columns may come in any order
        cells = (each for each in all_numbers(plain) if math.isfinite(each))
        return max(cells, key=lambda each: (each % 1 != 0, abs(each)), default=math.nan)
    numbers = numbers_in(plain) if kind in NUMERIC_KINDS else []
    return numbers[-1 if kind in ("array", "table") else 0] if numbers else math.nan


def takes_few_values(values: Collection[float]) -> bool:
    """Whether many of these values repeat, as a count's or a critical value's do."""
    return len(np.unique([float(f"{each:.9g}") for each in values])) < 0.85 * len(values)


def half_unit(value: float) -> float:
    """How far ``value`` may lie from what it was rounded from: 0.005 for 2.35, 5 for 1230."""
    first_place = int(f"{value:.11e}".partition("e")[2])
    last_place = min(first_place + 1 - figures(value), max(0, first_place - 2))
    return max(0.5 * 10.0**last_place * (1 + 1e-9), COMPUTING_NOISE * abs(value))
