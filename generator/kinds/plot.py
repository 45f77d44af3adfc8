"""A plot, judged on the data drawn, their error bars, the scales and the labels."""

import math
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from generator.kinds.base import Flaw, Kind
from generator.language import translatable, translate
from generator.plain import DrawnAxes, DrawnSeries, Plain

Scale = Literal["linear", "log"]
Key = tuple[tuple[float, ...], ...]
NEAR = 0.005
"""How far a drawn value may be off, as a share of the range of the values: about two pixels."""
TRIES = 5
"""Of many attempts at one series, this many count from the start and as many from the end."""
RIVAL = 0.5
"""A series that stays this near to a wanted one, on the scale of `NEAR`, is an attempt at it."""


@dataclass(frozen=True)
class Points:
    """These points in any order, as markers, joined by a line, or as the tops of bars."""

    x: ArrayLike
    y: ArrayLike
    y_error: ArrayLike | None = None

    def drawn(self) -> DrawnSeries:
        x, y = _floats(self.x), _floats(self.y)
        bars = None if self.y_error is None else _floats(np.broadcast_to(self.y_error, len(y)))
        return DrawnSeries("points", x, y, bars)


@dataclass(frozen=True)
class Curve:
    """A line along ``function``, over most of the range of ``over``."""

    function: Callable[[Any], Any]
    over: ArrayLike

    def drawn(self) -> DrawnSeries:
        x = np.linspace(np.min(self.over), np.max(self.over), 100)
        return DrawnSeries("line", _floats(x), _floats(self.function(x)))


class Plot:
    """What one pair of axes must show. It may show more. A scale of ``None`` is the student's."""

    def __init__(
        self,
        *series: Points | Curve,
        x_scale: Scale | None = None,
        y_scale: Scale | None = None,
        labels: bool = True,
    ) -> None:
        self.series, self.labels = series, labels
        self.x_scale, self.y_scale = x_scale, y_scale

    def drawn(self) -> DrawnAxes:
        series = tuple(each.drawn() for each in self.series)
        return DrawnAxes(series, "x", "y", self.x_scale or "linear", self.y_scale or "linear")


class Sketch(Plot):
    """The model for a plot that a person marks: whatever ``draw`` puts on a pair of axes."""

    def __init__(self, draw: Callable[[Any], object]) -> None:
        super().__init__()
        self.draw = draw


SERIES_MISSING = Flaw(
    "series_missing",
    0.5,
    translatable("Part of the plot is right, but something asked for is missing or misplaced."),
)
ERROR_BARS = Flaw(
    "wrong_error_bars", 0.5, translatable("The error bars are missing or of the wrong length.")
)
TOO_MANY = translatable(
    "Your plots offer too many versions of this, so only the first and last few count. "
    "Draw the one that you mean, last."
)
SCALE = Flaw("wrong_scale", 0.5, translatable("An axis does not have the scale asked for."))
LABELS = Flaw("labels_missing", 0.75, translatable("Label both axes."))


class Drawing(Kind):
    """Its plain form is ``{"axes": [...]}``: every `DrawnAxes` on offer. The best one counts."""

    name = "plot"

    def plain(self, expected: Any) -> Plain:
        return {"axes": [asdict(expected.drawn())]}

    def read(self, plain: Plain) -> list[DrawnAxes]:
        return [DrawnAxes.from_plain(axes) for axes in plain["axes"]]

    def gap(self, value: Any, expected: Any) -> float:
        excess = _excess(value, expected)
        return 0.0 if any(_flaws(axes, expected, excess) == [] for axes in value) else math.inf

    def flaw(self, value: Any, expected: Any) -> Flaw | None:
        excess = _excess(value, expected)
        found = [flaws for axes in value if (flaws := _flaws(axes, expected, excess))]
        if not found:
            return None
        best = max(found, key=_credit)
        is_crowded = excess and best[0] in (SERIES_MISSING, ERROR_BARS)
        return Flaw(best[0].name, _credit(best), TOO_MANY if is_crowded else best[0].text)

    def resemblances(
        self, by_cell: Mapping[int, Sequence[DrawnAxes]], expected: Plot
    ) -> dict[int, float]:
        """For each cell, from 0, for plots of something else, to 1.

        Tries that do not count are passed over, or the feedback would point to the right one.
        """
        excess = _excess([axes for drawn in by_cell.values() for axes in drawn], expected)

        def credit(axes: DrawnAxes) -> float:
            flaws = _flaws(axes, expected, excess)
            return 0 if flaws is None else _credit(flaws)

        return {cell: max(map(credit, drawn), default=0) for cell, drawn in by_cell.items()}

    def rule(self, language: str) -> str:
        return translate("a Matplotlib plot with labelled axes; no variable is needed", language)

    def shown(self, plain: Plain) -> Plain:
        return None

    def hint(self, value: Any, expected: Any, language: str) -> str:
        if _excess(value, expected):
            return translate(TOO_MANY, language)
        return translate("None of your plots shows the values asked for.", language)


def _credit(flaws: Sequence[Flaw]) -> float:
    return math.prod(flaw.credit for flaw in flaws)


def _excess(offered: Sequence[DrawnAxes], plot: Plot) -> set[Key]:
    """The attempts at the wanted series that do not count. One that is drawn again is one."""
    excess: set[Key] = set()
    if sum(len(axes.series) for axes in offered) <= 2 * TRIES:
        return excess
    for wanted in plot.series:
        tries = [_key(s) for axes in offered for s in _offers(axes, wanted, plot, RIVAL)]
        first, last = (list(dict.fromkeys(each))[:TRIES] for each in (tries, tries[::-1]))
        if len(set(tries)) > 2 * TRIES:
            excess |= set(tries) - {*first, *last}
    return excess


def _key(series: DrawnSeries) -> Key:
    return tuple(series.x), tuple(series.y), tuple(series.y_error or ())


def _offers(axes: DrawnAxes, wanted: Points | Curve, plot: Plot, near: float) -> list[DrawnSeries]:
    """The series that lie this near to the wanted one."""
    if isinstance(wanted, Points):
        drawn = wanted.drawn()
        return [s for s in _candidates(axes, drawn) if _same(s, drawn, near)]
    data = [each.drawn() for each in plot.series if isinstance(each, Points)]
    return [s for s in axes.series if _is_model(s, data) and _follows(s, wanted, axes, near)]


def _flaws(axes: DrawnAxes, plot: Plot, excess: Set[Key] = frozenset()) -> list[Flaw] | None:
    """What is amiss with these axes, gravest first; ``None`` if they show something else."""
    matches = [
        [s for s in _offers(axes, wanted, plot, NEAR) if not (excess and _key(s) in excess)]
        for wanted in plot.series
    ]
    shown = list(map(bool, matches))
    if not any(shown):
        return None
    bars = (
        any(_same(s, wanted.drawn(), NEAR, bars=True) for s in found)
        for wanted, found in zip(plot.series, matches, strict=True)
        if isinstance(wanted, Points) and found
    )
    met = {
        SERIES_MISSING: all(shown),
        ERROR_BARS: all(bars),
        SCALE: plot.x_scale in (None, axes.x_scale) and plot.y_scale in (None, axes.y_scale),
        LABELS: not plot.labels or bool(axes.x_label.strip() and axes.y_label.strip()),
    }
    return [flaw for flaw, is_met in met.items() if not is_met]


def _candidates(axes: DrawnAxes, wanted: DrawnSeries) -> list[DrawnSeries]:
    """Each series, and the short ones taken together: points may be drawn group by group."""
    found = list(axes.series)
    for style in ("points", "bars"):
        pieces = [s for s in axes.series if s.style == style and len(s.x) < len(wanted.x)]
        x, y = (tuple(v for s in pieces for v in getattr(s, axis)) for axis in "xy")
        bars = tuple(v for s in pieces for v in s.y_error or (0.0,) * len(s.y))
        found.append(DrawnSeries("points", x, y, bars))
    return found


def _same(series: DrawnSeries, wanted: DrawnSeries, near: float, bars: bool = False) -> bool:
    if len(series.x) != len(wanted.x) or len(series.y) != len(wanted.y):
        return False
    pairs = _near(series.x, wanted.x, near) & _near(series.y, wanted.y, near)
    if bars and wanted.y_error:
        if len(series.y_error or ()) != len(wanted.y_error):
            return False
        pairs &= np.isclose(np.array(series.y_error)[:, None], wanted.y_error, rtol=0.02, atol=0)
    return bool(pairs.any(axis=0).all() and pairs.any(axis=1).all())


def _is_model(series: DrawnSeries, data: Sequence[DrawnSeries]) -> bool:
    """Whether it could be a model. The data may lie near one, but are not it, joined or not."""
    if series.style == "line":
        return not any(
            len(series.y) == len(d.y) and np.allclose(np.sort(series.y), np.sort(d.y), 1e-9, 0)
            for d in data
        )
    # A line with markers on it is captured as points.
    is_other = bool(data) and not any(_same(series, each, NEAR) for each in data)
    return series.style == "points" and is_other and len(series.x) >= max(len(d.x) for d in data)


def _near(drawn: Sequence[float], wanted: Sequence[float], near: float) -> Any:
    """Which drawn values (rows) lie near which wanted ones (columns)."""
    room = near * (np.ptp(wanted) or abs(wanted[0]))
    return np.abs(np.array(drawn)[:, None] - np.array(wanted)) <= room


def _follows(series: DrawnSeries, curve: Curve, axes: DrawnAxes, near: float) -> bool:
    if len(series.x) != len(series.y) or len(series.x) < 2:
        return False
    model = curve.drawn()
    low, high = model.x[0], model.x[-1]
    order = np.argsort(series.x)
    x, y = np.array(series.x)[order], np.array(series.y)[order]
    if not min(x[-1], high) - max(x[0], low) >= 0.8 * (high - low):
        return False
    inside = (low <= x) & (x <= high)
    with np.errstate(all="ignore"):
        if inside.sum() >= 4 and np.ptp(x[inside]) >= 0.5 * (high - low):
            x, y = x[inside], y[inside]
        else:
            x, y = _along(x, y, np.linspace(max(x[0], low), min(x[-1], high), 9), axes)
        room = near * (np.ptp(model.y) or abs(model.y[0]))
        return bool(np.all(np.abs(y - curve.function(x)) <= room))


def _along(x: Any, y: Any, at: Any, axes: DrawnAxes) -> tuple[Any, Any]:
    """Points between a line's few corners, where it is straight on the axes' own scales."""
    across = np.log if axes.x_scale == "log" else np.asarray
    if axes.y_scale == "log":
        return at, np.exp(np.interp(across(at), across(x), np.log(y)))
    return at, np.interp(across(at), across(x), y)


def _floats(values: ArrayLike) -> tuple[float, ...]:
    return tuple(np.asarray(values, dtype=float).ravel().tolist())
