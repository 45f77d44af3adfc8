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
a date, a pandas interval or period           ``str``
set                                           ``{"other": "set", "members": list}``
SymPy expression                              ``{"other": "Add", "tree": [function, *arguments]}``
too many items                                ``{"other": "too large", "some": random rows}``
anything else                                 ``{"other": "the type's name"}``
============================================  ==================================================

Where labels are asked for, a DataFrame with an index of its own gains ``"index": {level: list}``,
and such a Series is ``{"value": list, "index": …}``.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from generator.forms import FormError, from_text

Plain = Any

TOO_LARGE = {"other": "too large"}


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


def is_too_large(plain: Plain) -> bool:
    return isinstance(plain, dict) and plain.get("other") == TOO_LARGE["other"]


def numbers_in(plain: Plain) -> Iterator[float]:
    """Every number in it, at any depth, also where it is written as text."""
    if type(plain) in (int, float):
        yield plain
    elif isinstance(plain, str):
        with suppress(FormError):
            yield from numbers_in(from_text(plain))
    elif isinstance(plain, list):
        for item in plain:
            yield from numbers_in(item)
    elif isinstance(plain, dict):
        entries = plain["table"] if isinstance(plain.get("table"), dict) else plain
        for key, item in entries.items():
            if entries is not plain or key != "index":
                yield from numbers_in(item)


def plain_labelled(value: Any) -> Plain:
    """What is captured of a Series or a DataFrame, where labels are asked for."""
    if hasattr(value, "columns"):
        columns = value.items()
        plain: Plain = {"table": {column_name(name): plain_cells(each) for name, each in columns}}
    else:
        plain = {"value": plain_cells(value)}
    if not has_labels(value):
        return plain.get("value", plain)
    levels = enumerate(level_names(value))
    return plain | {"index": {n: plain_cells(value.index.get_level_values(at)) for at, n in levels}}


def has_labels(value: Any) -> bool:
    """Whether it is a Series or a DataFrame whose index is more than row numbers."""
    return is_pandas(value) and (value.index.names != [None] or value.index.dtype.kind not in "iu")


def is_pandas(value: object) -> bool:
    return hasattr(value, "iloc") and hasattr(value, "index")


def level_names(value: Any) -> list[str]:
    """As ``reset_index`` would call the levels of its index."""
    names = value.index.names
    unnamed = "level_{}" if names[1:] else "index"
    return [unnamed.format(at) if name is None else str(name) for at, name in enumerate(names)]


def column_name(name: object) -> str:
    return str(list(name) if isinstance(name, tuple) else name)


def plain_cells(column: Any) -> list[Plain]:
    from pandas import isna

    cells = (each.item() if hasattr(each, "dtype") else each for each in column.tolist())
    return [math.nan if isna(c) else c if isinstance(c, int | float) else str(c) for c in cells]
