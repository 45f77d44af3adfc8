"""Notes what each figure shows when it is shown, saved, or left open at the end of a cell."""

import sys
import warnings
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

from .faults import reporting
from .wire import MAX_DATA_BYTES, Message

_MAX_AXES = 200


class Plots:
    """The axes of the running cell."""

    def __init__(self) -> None:
        self.wanted = False
        self._seen: list[tuple[Any, Message]] = []
        self._reported: weakref.WeakKeyDictionary[Any, Message] = weakref.WeakKeyDictionary()

    def look_at(self, figure: Any, *, only_changes: bool = False) -> None:
        if not self.wanted:
            return
        with reporting("plot"):
            from .drawn import read_axes

            for axes in (inner for outer in figure.axes for inner in (outer, *outer.child_axes)):
                with reporting("plot"):
                    drawn = _read(partial(read_axes, axes), figure.draw_without_rendering)
                    if drawn and not (only_changes and self._reported.get(axes) == drawn):
                        self._reported[axes] = drawn
                        self._keep(axes, drawn)

    def look_at_plotly(self, figure: Any) -> None:
        if not self.wanted:
            return
        with reporting("plot"):
            from plotly.graph_objects import Figure

            from .drawn_by_plotly import read_figure

            def built() -> Any:
                return Figure(figure) if isinstance(figure, dict) else figure

            for index, drawn in enumerate(_read(lambda: read_figure(built()), built) or ()):
                # Showing a figure may pass it through several of the functions that look.
                if all(drawn != old for _, old in self._seen):
                    self._keep((id(figure), index), drawn)

    def _keep(self, axes: Any, drawn: Message) -> None:
        # Axes that were saved and then added to count once; cleared and used again, twice.
        self._seen = [
            (other, old)
            for other, old in self._seen[:_MAX_AXES]
            if other != axes or any(series not in drawn["series"] for series in old["series"])
        ]
        self._seen.append((axes, drawn))

    def finish(self) -> list[Message]:
        with reporting("plot"):
            for figure in open_figures() if self.wanted else ():
                self.look_at(figure, only_changes=True)
        seen, self._seen = self._seen, []
        kept, room = [], MAX_DATA_BYTES
        for _, drawn in seen:
            size = sum(25 * len(series["x"]) * (len(series) - 1) for series in drawn["series"])
            if size <= room:
                room -= size
                kept.append(drawn)
        return kept


plots = Plots()


def _read(read: Callable[[], Any], draw: Callable[[], object]) -> Any:
    """What ``read`` finds in a drawing. If the library cannot ``draw`` it either, there is none."""
    import numpy as np

    # The notebook may have turned warnings into errors.
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        try:
            return read()
        except Exception:
            try:
                draw()
            except Exception:
                return None
            raise


def open_figures() -> list[Any]:
    if "matplotlib.pyplot" not in sys.modules:
        return []
    from matplotlib._pylab_helpers import Gcf

    return [manager.canvas.figure for manager in Gcf.get_all_fig_managers()]
