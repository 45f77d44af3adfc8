"""Ticks take most of the time that a figure takes. These shortcuts leave the picture the same."""

import contextlib
import copy
from collections.abc import Callable, Iterator
from typing import Any

from matplotlib.axis import XAxis, YAxis

_PARTS = ("tick1line", "tick2line", "gridline", "label1", "label2")
_PRIVATE = ("_update_ticks", "_get_ticklabel_bboxes", "majorTicks", "minorTicks")


@contextlib.contextmanager
def quick_ticks(figure: Any) -> Iterator[None]:
    """Make the figure's ticks cheaper for one drawing, then leave it as it was found."""
    sides = (side for axes in figure.axes for side in (axes.xaxis, axes.yaxis))
    with contextlib.ExitStack() as undo:
        # Polar and 3-D ticks have parts that copies could not share.
        for side in (each for each in sides if type(each) in (XAxis, YAxis)):
            if not all(hasattr(type(side), name) for name in _PRIVATE):
                continue
            shortcuts = {
                "_update_ticks": _once_per_view(side, side._update_ticks),
                "_get_ticklabel_bboxes": _once_per_view(side, side._get_ticklabel_bboxes),
                "get_major_ticks": _by_copying(side, "majorTicks", side.get_major_ticks, undo),
                "get_minor_ticks": _by_copying(side, "minorTicks", side.get_minor_ticks, undo),
            }
            for name, shortcut in shortcuts.items():
                setattr(side, name, shortcut)
                undo.callback(delattr, side, name)
        yield


def _once_per_view(side: Any, method: Callable[..., Any]) -> Callable[..., Any]:
    """``method``, with its result cached until the axis's view changes.

    Matplotlib works out the same ticks, and their sizes, up to four times in one drawing.
    """
    last: list[Any] = [None, None]

    def remembered(*args: Any, **options: Any) -> Any:
        view = (*side.get_view_interval(), *side.axes.bbox.bounds)
        if view != last[0]:
            last[:] = view, method(*args, **options)
        return last[1]

    return remembered


def _by_copying(
    side: Any, kind: str, get_ticks: Callable[..., Any], undo: contextlib.ExitStack
) -> Callable[..., Any]:
    """``get_ticks``, making each new tick as a copy of the first.

    Matplotlib builds each tick anew, and then gives it the looks of the first.
    """

    def with_copies(numticks: int | None = None) -> Any:
        ticks = getattr(side, kind)
        if numticks and numticks > len(ticks):
            undo.callback(ticks.__delitem__, slice(len(ticks), None))
            ticks += [_copy(ticks[0]) for _ in range(numticks - len(ticks))]
        return get_ticks(numticks)

    return with_copies


def _copy(tick: Any) -> Any:
    twin = copy.copy(tick)
    for part in _PARTS:
        setattr(twin, part, copy.copy(getattr(tick, part)))
    return twin
