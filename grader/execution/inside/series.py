"""One set of drawn points, in the form of ``generator.plain.DrawnSeries``."""

from typing import Any

import numpy as np

from .wire import MAX_ITEMS, Message

MAX_SERIES = 200
"""Of one pair of axes."""


def finished(series: Message) -> Message:
    """A series of arrays as lists, with only its finite points, thinned if there are too many."""
    drawn = np.flatnonzero(np.isfinite(series["x"]) & np.isfinite(series["y"]))
    kept = drawn[:: len(drawn) // MAX_ITEMS + 1]
    return {
        key: value if key == "style" else np.nan_to_num(value[kept]).tolist()
        for key, value in series.items()
    }


def floats(values: Any) -> Any:
    return np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
