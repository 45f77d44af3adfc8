"""A solution's plots, as images for an offline page."""

import base64
import io
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from generator.kinds.plot import Plot, Sketch

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Separate figures still share Matplotlib's parser of maths, which is not thread-safe.
_DRAWING = threading.Lock()


def image(draw: Callable[["Axes"], object]) -> str:
    """What ``draw`` puts on a fresh pair of axes, as a ``data:`` URI."""
    from matplotlib.figure import Figure

    png = io.BytesIO()
    with _DRAWING:
        figure = Figure(figsize=(6.4, 3.8), dpi=110, layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(png, format="png", metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode("ascii")


def plot_image(plot: Plot) -> str:
    if isinstance(plot, Sketch):
        return image(plot.draw)
    drawn = plot.drawn()

    def draw(ax: "Axes") -> None:
        for series in drawn.series:
            style = "-" if series.style == "line" else "o"
            ax.errorbar(series.x, series.y, series.y_error, fmt=style, markersize=4, capsize=2)
        ax.set(xscale=drawn.x_scale, yscale=drawn.y_scale)

    return image(draw)
