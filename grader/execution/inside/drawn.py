"""Reads what a figure shows, in the form of ``generator.plain.DrawnAxes``."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.container import BarContainer, ErrorbarContainer, StemContainer
from matplotlib.patches import Polygon, StepPatch

from .series import MAX_SERIES, finished, floats
from .wire import Message

_NOTHING = {"None", "none", "", " "}


def read_axes(axes: Any) -> Message | None:
    if not axes.get_visible() or hasattr(axes, "_colorbar") or axes.name == "3d":
        return None
    return {
        "series": [finished(series) for series in _series(axes)[:MAX_SERIES]],
        "x_label": _label(axes, "x"),
        "y_label": _label(axes, "y"),
        "x_scale": axes.get_xscale(),
        "y_scale": axes.get_yscale(),
    }


def _label(axes: Any, side: str) -> str:
    for each in (axes, *getattr(axes, f"get_shared_{side}_axes")().get_siblings(axes)):
        if text := getattr(each, f"get_{side}label")():
            return str(text)
    return str(getattr(axes.figure, f"get_sup{side}label", str)())  # new in Matplotlib 3.8


def _new(style: str, points: Any) -> Message:
    x, y = floats(points).reshape(-1, 2).T
    return {"style": style, "x": x, "y": y}


def _series(axes: Any) -> list[Message]:
    found: list[Message] = []
    error_bars: list[tuple[Any, bool]] = []
    taken: set[Any] = set()
    for container in axes.containers:
        taken.update(container.get_children())
        if isinstance(container, BarContainer):
            found.append(_bars(container))
        elif isinstance(container, StemContainer):
            found.append(_new("bars", container.markerline.get_xydata()))
        elif isinstance(container, ErrorbarContainer):
            line, _, collections = container.lines
            segments = [_segments(collection) for collection in collections]
            if line is None or {str(line.get_marker()), line.get_linestyle()} <= _NOTHING:
                error_bars += [(each, True) for each in segments]
                continue
            found.append(_line(line))
            sides = ["x"] * container.has_xerr + ["y"] * container.has_yerr
            for side, each in zip(sides, segments, strict=False):
                if len(each) == len(found[-1]["x"]):
                    found[-1][f"{side}_error"] = _half_lengths(each, side)
    for artist in (*axes.lines, *axes.collections, *axes.patches):
        if artist in taken or not artist.get_visible():
            continue
        if isinstance(artist, PathCollection):
            if artist.get_offset_transform() == axes.transData:
                found.append(_new("points", artist.get_offsets()))
        elif hasattr(artist, "get_slope"):
            # `axline` has no points of its own, so take those at which it leaves the axes.
            ends = artist.get_transform().transform(artist.get_xydata())
            found.append(_new("line", axes.transData.inverted().transform(ends)))
        elif not artist.get_transform().contains_branch(axes.transData):
            continue
        elif isinstance(artist, LineCollection):
            error_bars.append((_segments(artist), False))
        elif hasattr(artist, "get_xydata"):
            found.append(_line(artist))
        else:
            found += _outline(artist)
    for segments, is_data in error_bars:
        _attach(segments, is_data, found)
    return [series for series in found if len(series["x"])]


def _line(line: Any) -> Message:
    if str(line.get_marker()) not in _NOTHING:
        return _new("points", line.get_xydata())
    return _new("points" if line.get_linestyle() in _NOTHING else "line", line.get_xydata())


def _bars(bars: Any) -> Message:
    if bars.orientation == "horizontal":
        return _new("bars", [(b.get_width(), b.get_y() + b.get_height() / 2) for b in bars])
    return _new("bars", [(b.get_x() + b.get_width() / 2, b.get_height()) for b in bars])


def _outline(artist: Any) -> Iterator[Message]:
    """Histograms drawn as one outline, by ``stairs`` or by ``hist(histtype="step")``."""
    if isinstance(artist, StepPatch):
        heights, edges, _ = artist.get_data()
        points = np.column_stack([(edges[:-1] + edges[1:]) / 2, heights])
        yield _new("bars", points if artist.orientation == "vertical" else points[:, ::-1])
    elif isinstance(artist, Polygon) and len(artist.get_xy()):
        corners = floats(artist.get_xy())
        # The top runs left to right, from the second corner, in level pairs.
        count = int(np.argmax(corners[:, 0])) // 2
        left, right = corners[1 : 2 * count : 2], corners[2 : 2 * count + 1 : 2]
        level = np.array_equal(left[:, 1], right[:, 1])
        if count > 1 and level and np.array_equal(left[1:, 0], right[:-1, 0]):
            yield _new("bars", (left + right) / 2)


def _segments(collection: Any) -> Any:
    """The ends of a collection's lines, as an array indexed by line, end and coordinate."""
    ends = [path.vertices for path in collection.get_paths()]
    missing = np.full((2, 2), np.nan)
    return floats([each if len(each) == 2 else missing for each in ends]).reshape(-1, 2, 2)


def _half_lengths(segments: Any, side: str) -> Any:
    return np.ptp(segments[:, :, "xy".index(side)], axis=1) / 2


def _attach(segments: Any, is_data: bool, found: list[Message]) -> None:
    """Give free-standing bars, as from ``vlines``, to the points that they pass through."""
    if not np.isfinite(segments).any():
        return
    side, across = ("x", "y") if np.nansum(_half_lengths(segments, "x")) else ("y", "x")
    middles = segments.mean(axis=1)
    halves = _half_lengths(segments, side)
    passed = []
    for series in found:
        if f"{side}_error" in series or len(series["x"]) != len(segments):
            continue
        aligned = np.allclose(
            series[across], middles[:, "xy".index(across)], rtol=1e-9, atol=0, equal_nan=True
        )
        off_centre = np.nan_to_num(abs(series[side] - middles[:, "xy".index(side)]))
        # A fitted line may pass through every bar too, but the bars are not its own.
        reach = halves * (1e-6 if series["style"] == "line" else 1 + 1e-9)
        if aligned and not (off_centre > reach).any():
            passed.append((off_centre.sum(), series))
    if passed:
        min(passed, key=lambda each: each[0])[1][f"{side}_error"] = halves
    elif is_data:
        found.append({**_new("points", middles), f"{side}_error": halves})
    elif side == "y" and len(segments) > 2 and not segments[:, 0, 1].any():
        found.append(_new("bars", segments[:, 1]))
