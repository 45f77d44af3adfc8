"""Reads the markers, lines and bars of a Plotly figure, as ``generator.plain.DrawnAxes``."""

from collections import defaultdict
from typing import Any

import numpy as np

from .series import MAX_SERIES, finished, floats
from .wire import Message


def read_figure(figure: Any) -> list[Message]:
    traces: dict[tuple[str, str], list[Message]] = defaultdict(list)
    for trace in figure.data:
        if trace.type in ("scatter", "scattergl", "bar") and trace.visible in (None, True):
            traces[trace.xaxis or "x", trace.yaxis or "y"].append(finished(_series(trace)))
    return [
        {"series": series[:MAX_SERIES], **_side(figure.layout, x), **_side(figure.layout, y)}
        for (x, y), series in traces.items()
    ]


def _side(layout: Any, name: str) -> Message:
    """The label and scale of an axis such as ``x2``. Axes that match share a label."""
    side, settings = name[0], layout.to_plotly_json()
    axes = {key.replace("axis", ""): settings[key] for key in settings if key.startswith(side)}
    own = axes.get(name, {})
    leader = own.get("matches", name)
    linked = [each for key, each in axes.items() if each.get("matches", key) == leader]
    labels = (each.get("title", {}).get("text") for each in (own, *linked))
    return {
        f"{side}_label": next(filter(None, labels), ""),
        f"{side}_scale": "log" if own.get("type") == "log" else "linear",
    }


def _series(trace: Any) -> Message:
    count = min((len(each) for each in (trace.x, trace.y) if each is not None), default=0)
    if trace.type == "bar":
        series: Message = {"style": "bars"}
    else:
        series = {"style": "points" if "markers" in (trace.mode or "") else "line"}
    for side in "xy":
        series[side] = _numbers(trace[side], count)
        if (errors := _errors(trace[f"error_{side}"], series[side])) is not None:
            series[f"{side}_error"] = errors
    return series


def _numbers(values: Any, count: int) -> Any:
    """Categories, dates and values that were left out are counted from 0."""
    try:
        return np.arange(float(count)) if values is None else floats(values[:count]).reshape(count)
    except (TypeError, ValueError):
        return np.arange(float(count))


def _errors(bars: Any, values: Any) -> Any:
    if bars.visible is False:
        return None
    if bars.array is not None:
        ends = [each for each in (bars.array, bars.arrayminus) if each is not None]
        if any(len(each) < len(values) for each in ends):
            return None
        return np.mean([_numbers(each, len(values)) for each in ends], axis=0)
    if bars.type == "sqrt":
        return np.sqrt(abs(values))
    if bars.value is None:
        return None
    return bars.value * (np.ones(len(values)) if bars.type == "constant" else abs(values) / 100)
