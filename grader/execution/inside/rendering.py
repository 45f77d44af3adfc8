"""Draws a figure once and encodes it cheaply.

Jupyter draws twice, the first time to measure the margins. Here the figure is drawn on a canvas
with room to spare, and what stays blank is cut off.
"""

import contextlib
import struct
import zlib
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

_DPI = 80
_MAX_PIXELS = 2400
_SPARE_INCHES = 0.5
_MARGIN = 6


class _DiscardedBytes(BytesIO):
    def write(self, data: Any) -> int:
        return 0


def render(figure: Any) -> bytes:
    dpi = min(_DPI, _MAX_PIXELS / max(figure.get_size_inches()))
    # If the error is the figure's own and not our shortcut's, plain drawing raises it again.
    with contextlib.suppress(Exception):
        if picture := _drawn_once(figure, dpi):
            return picture
    canvas: Any = figure.canvas
    if not isinstance(canvas, FigureCanvasAgg):
        canvas = FigureCanvasAgg(figure)
    measured = BytesIO()
    canvas.print_figure(measured, format="png", dpi=dpi, bbox_inches="tight")
    return measured.getvalue()


def _drawn_once(figure: Any, dpi: float) -> bytes | None:
    """The picture, unless it reaches beyond the room to spare."""
    from matplotlib.layout_engine import PlaceHolderLayoutEngine

    from .lettering import LetteringCanvas
    from .ticks import quick_ticks

    own_canvas = figure.canvas
    canvas: Any = LetteringCanvas(figure)
    strays: list[bool] = []
    listener = canvas.mpl_connect("draw_event", lambda event: strays.append(_has_strays(event)))
    layout = figure.get_layout_engine()
    try:
        # What `tight_layout` leaves behind does nothing but cost a second drawing.
        if isinstance(layout, PlaceHolderLayoutEngine):
            figure._layout_engine = None
        padded = figure.bbox_inches.padded(_SPARE_INCHES)
        with quick_ticks(figure):
            canvas.print_figure(
                _DiscardedBytes(), format="raw", dpi=dpi, bbox_inches=padded, facecolor="auto"
            )
    finally:
        figure._layout_engine = layout
        canvas.mpl_disconnect(listener)
        figure.set_canvas(own_canvas)
    pixels = np.asarray(canvas.renderer.buffer_rgba()).view(np.uint32)[:, :, 0]
    # Rounding can leave the outermost pixels off the background.
    pixels = pixels[1:-1, 1:-1]
    ink = pixels != pixels[0, 0]
    rows, columns = ink.any(axis=1), ink.any(axis=0)
    if any(strays[-1:]) or rows[[0, -1]].any() or columns[[0, -1]].any() or not rows.any():
        return None
    return _png(pixels[_inked(rows), _inked(columns)])


def _has_strays(event: Any) -> bool:
    """Whether a legend or a text lies off the canvas altogether."""
    figure = event.canvas.figure
    artists = [*figure.legends, *figure.texts]
    for axes in figure.axes:
        artists += [axes.get_legend(), *axes.texts]
    return any(
        not artist.get_window_extent(event.renderer).overlaps(figure.bbox)
        for artist in artists
        # A legend with no anchor of its own is inside its axes, and slow to place again.
        if artist is not None and artist.get_visible() and getattr(artist, "_bbox_to_anchor", True)
    )


def _inked(lines: Any) -> slice:
    found = np.flatnonzero(lines)
    return slice(max(found[0] - _MARGIN, 0), found[-1] + _MARGIN + 1)


def _png(pixels: Any) -> bytes:
    height, width = pixels.shape
    # Each row begins with a zero, which says that it is not filtered.
    rows = np.zeros((height, 1 + 4 * width), np.uint8)
    rows[:, 1:] = pixels.view(np.uint8)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0),
        b"IDAT" + zlib.compress(rows.data, 1),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
