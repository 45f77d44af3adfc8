"""Plain data: the only form in which a student's values leave the sandbox or are stored.

============================================  ==================================================
In the notebook                               Plain form
============================================  ==================================================
``None``, ``bool``, ``str``                   itself
any real scalar, 0-d array                    ``int`` or ``float`` (NaN and infinities included)
list, tuple, array, matrix, Series            nested ``list``, shape kept
dict, DataFrame, astropy Table, Parameters    ``{"table": {name: plain}}``
``ufloat``, lmfit ``Parameter``               ``{"value": float, "error": float | None}``
astropy or pint quantity                      ``{"value": plain, "unit": "km / s"}``
anything else, or too large                   ``{"other": "the type's name"}``
============================================  ==================================================
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from generator.forms import FormError, from_text

Plain = Any


@dataclass(frozen=True)
class DrawnSeries:
    """One set of points in data coordinates, whichever Matplotlib call drew it.

    Bars and histograms give their centres and heights. Errors are half the length of each bar.
    """

    style: Literal["points", "line", "bars"]
    x: tuple[float, ...]
    y: tuple[float, ...]
    y_error: tuple[float, ...] | None = None
    x_error: tuple[float, ...] | None = None


@dataclass(frozen=True)
class DrawnAxes:
    """What one pair of axes shows. A label or scale shared with a neighbour counts as its own."""

    series: tuple[DrawnSeries, ...]
    x_label: str = ""
    y_label: str = ""
    x_scale: str = "linear"
    y_scale: str = "linear"

    @classmethod
    def from_plain(cls, plain: Plain) -> "DrawnAxes":
        """The inverse of ``dataclasses.asdict``."""
        return cls(**(plain | {"series": tuple(DrawnSeries(**each) for each in plain["series"])}))


def numbers_in(plain: Plain) -> Iterator[float]:
    """Every number in it, at any depth, also where it is written as text."""
    if type(plain) in (int, float):
        yield plain
    elif isinstance(plain, str):
        with suppress(FormError):
            yield from numbers_in(from_text(plain))
    elif isinstance(plain, list | dict):
        for item in plain.values() if isinstance(plain, dict) else plain:
            yield from numbers_in(item)
