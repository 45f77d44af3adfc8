"""Checks what a child says. A report that is not of the right form is ignored as a whole."""

import math
import re
from dataclasses import dataclass
from typing import Any, TypeVar, get_args

from generator.plain import DrawnAxes, DrawnSeries, Plain
from grader.execution.inside.faults import MAX_FAULTS
from grader.execution.inside.outputs import MAX_OUTPUTS
from grader.execution.inside.wire import MAX_DEPTH, MAX_ITEMS, MAX_TEXT, Message
from grader.execution.model import CellRun, Failure, Fault, Repair, Stop

Kind = TypeVar("Kind")

_STOPS = set(get_args(Stop)) - {"not_run"}
_REPAIRS = get_args(Repair.__annotations__["kind"])
_TASKS = get_args(Fault.__annotations__["task"])
_MIME_TYPE = re.compile(r"[\w.+-]{1,60}/[\w.+-]{1,100}", re.ASCII)
_JSON_TYPE = re.compile(r"application/(.*\+)?json")
_SURROGATE = re.compile("[\ud800-\udfff]")
_FORMS = (
    *({"table"}, {"table", "index"}, {"value", "index"}, {"value", "error"}, {"value", "unit"}),
    *({"other"}, {"other", "members"}, {"other", "tree"}, {"other", "some"}),
)


class _FormError(Exception):
    pass


@dataclass(frozen=True)
class CellReport:
    run: CellRun
    missing: tuple[str, ...]
    stop_line: int
    """Of the top-level statement that failed, or 0."""
    faults: tuple[Fault, ...]
    display_ids: tuple[str | None, ...]
    """For each output, the display handle that can replace it."""
    updates: dict[str, Message]
    """What handles from earlier cells now show."""


@dataclass(frozen=True)
class CallReport:
    is_function: bool
    result: Plain = None
    is_faulty: bool = False
    missing: tuple[str, ...] = ()
    """Our code failed to read the result."""


@dataclass(frozen=True)
class Breakdown:
    """Our code in the child could not go on, or sent a whole report that is malformed."""

    cause: str
    is_out_of_memory: bool = False


def read_breakdown(message: Message) -> Breakdown | None:
    """What a message that is no valid report says of our own code, if anything."""
    if isinstance(cause := message.get("broken"), str):
        return Breakdown(_text(cause, 400), message.get("memory") is True)
    if message.keys() >= {"cell", "values", "outputs"} or message.keys() >= {"call", "result"}:
        return Breakdown("its report was malformed")
    return None


def read_cell(
    message: Message, *, position: int, count: int, names: frozenset[str]
) -> CellReport | None:
    """The child's report on one cell, or ``None`` if it is malformed.

    ``count`` is the cell's execution count.
    """
    try:
        _require(_a(int, message.get("cell")) == position)
        values = _a(dict, message.get("values"))
        _require(values.keys() <= names)
        failure = message.get("failure")
        outputs = _outputs(message.get("outputs"), count)
        updates = _outputs(message.get("updates", []), count)
        run = CellRun(
            position,
            tuple(output for _, output in outputs),
            {name: _Value().read(value) for name, value in values.items()},
            tuple(map(_axes, _list(message.get("axes"), 1000))),
            None if failure is None else _failure(_a(dict, failure)),
            tuple(map(_repair, _list(message.get("repairs"), 200))),
        )
        missing = _missing(message)
        return CellReport(
            run,
            missing,
            _line(failure.get("stop_line")) or 0 if failure else 0,
            tuple(map(_fault, _list(message.get("faults", []), MAX_FAULTS))),
            tuple(handle for handle, _ in outputs),
            {handle: output for handle, output in updates if handle and "data" in output},
        )
    except _FormError:
        return None


def read_call(message: Message, *, index: int) -> CallReport | None:
    try:
        _require(_a(int, message.get("call")) == index)
        if not _a(bool, message.get("callable")):
            return CallReport(False)
        result = message.get("result")
        if isinstance(result, dict) and result.keys() == {"raised"}:
            raised = {"raised": _text(result["raised"], 100)}
            return CallReport(True, raised, missing=_missing(message))
        return CallReport(True, _Value().read(result), message.get("faulty") is True)
    except _FormError:
        return None


def _missing(message: Message) -> tuple[str, ...]:
    return tuple(_text(name, 100) for name in _a(list, message.get("missing"))[:50])


def _require(condition: bool) -> None:
    if not condition:
        raise _FormError


def _a(kind: type[Kind], value: object) -> Kind:
    if type(value) is not kind:
        raise _FormError
    return value


def _list(value: object, most: int) -> list[Any]:
    items = _a(list, value)
    _require(len(items) <= most)
    return items


def _text(value: object, most: int | None = None) -> str:
    text = _a(str, value)[:most]
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _line(value: object) -> int | None:
    return value if type(value) is int and 0 < value < 10**7 else None


class _Value:
    def __init__(self) -> None:
        self._room = 2 * MAX_ITEMS

    def read(self, value: object, depth: int = 0) -> Plain:
        self._room -= 1
        _require(self._room >= 0 and depth <= MAX_DEPTH)
        if value is None or isinstance(value, float):
            return value
        if isinstance(value, int):
            _require(value.bit_length() <= 64)
            return value
        if isinstance(value, str):
            return _text(value, MAX_TEXT)
        if isinstance(value, list):
            return [self.read(item, depth + 1) for item in value]
        form = _a(dict, value)
        _require(form.keys() in _FORMS)
        if "index" in form:
            levels = self._entries(form["index"], depth)
            _require(all(isinstance(each, list) for each in levels.values()))
            if "value" in form:
                return {"value": self.read(_a(list, form["value"]), depth + 1), "index": levels}
            return {"table": self._entries(form["table"], depth), "index": levels}
        if "table" in form:
            return {"table": self._entries(form["table"], depth)}
        if "other" in form:
            parts = {k: self.read(_a(list, v), depth + 1) for k, v in form.items() if k != "other"}
            return {"other": _text(form["other"], 100), **parts}
        if "unit" in form:
            return {"value": self.read(form["value"], depth + 1), "unit": _text(form["unit"], 200)}
        error = form["error"]
        return {
            "value": _a(float, form["value"]),
            "error": None if error is None else _a(float, error),
        }

    def _entries(self, table: object, depth: int) -> dict[str, Plain]:
        return {self.read(key): self.read(item, depth + 2) for key, item in _a(dict, table).items()}


def _failure(failure: Message) -> Failure:
    stop: Any = _text(failure.get("stop"))
    _require(stop in _STOPS)
    name, message = _text(failure.get("name", ""), 100), _text(failure.get("message", ""), 2000)
    return Failure(stop, name, message, _line(failure.get("line")))


def _repair(value: object) -> Repair:
    pair = _a(list, value)
    _require(len(pair) == 2 and pair[0] in _REPAIRS)
    return Repair(pair[0], _text(pair[1], 300))


def _fault(value: object) -> Fault:
    fault = _a(dict, value)
    _require(fault.get("task") in _TASKS)
    return Fault(fault["task"], _text(fault.get("cause"), 400), _text(fault.get("name"), 100))


def _axes(value: object) -> DrawnAxes:
    axes = _a(dict, value)
    words = (_text(axes.get(key), 500) for key in ("x_label", "y_label", "x_scale", "y_scale"))
    return DrawnAxes(tuple(map(_series, _list(axes.get("series"), 1000))), *words)


def _series(value: object) -> DrawnSeries:
    series = _a(dict, value)
    _require(series.get("style") in ("points", "line", "bars"))
    count = len(_list(series.get("x"), MAX_ITEMS))

    def column(key: str) -> tuple[float, ...]:
        numbers = _a(list, series.get(key))
        _require(len(numbers) == count and set(map(type, numbers)) <= {float})
        _require(all(map(math.isfinite, numbers)))
        return tuple(numbers)

    errors = (column(key) if key in series else None for key in ("y_error", "x_error"))
    return DrawnSeries(series["style"], column("x"), column("y"), *errors)


def _outputs(value: object, count: int) -> list[tuple[str | None, Message]]:
    """The well-formed outputs, each after its display handle."""
    return [
        (each["id"][:200] if "data" in output and isinstance(each.get("id"), str) else None, output)
        for each in _list(value, MAX_OUTPUTS * 2)
        if (output := _output(each, count))
    ]


def _output(value: object, count: int) -> Message | None:
    """One checked output, or ``None`` if it is malformed.

    Honest code can publish a malformed output, so the rest of the report still counts.
    """
    try:
        output = _a(dict, value)
        kind = output.get("output_type")
        if kind == "stream":
            _require(output.get("name") in ("stdout", "stderr"))
            return {"output_type": kind, "name": output["name"], "text": _text(output.get("text"))}
        if kind == "error":
            return {
                "output_type": kind,
                "ename": _text(output.get("ename"), 100),
                "evalue": _text(output.get("evalue"), 2000),
                "traceback": [_text(line, 2200) for line in _list(output.get("traceback"), 100)],
            }
        _require(kind in ("display_data", "execute_result"))
        data = {
            mime: _json(item) if _JSON_TYPE.fullmatch(mime) else _text(item)
            for mime, item in _a(dict, output.get("data")).items()
            if _MIME_TYPE.fullmatch(mime)
        }
        numbered = {"execution_count": count} if kind == "execute_result" else {}
        metadata = _json(_a(dict, output.get("metadata")))
        return {"output_type": kind, "data": data, "metadata": metadata, **numbered}
    except _FormError:
        return None


def _json(value: object, depth: int = 0) -> object:
    _require(depth <= MAX_DEPTH)
    if isinstance(value, dict):
        return {_text(key): _json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_json(item, depth + 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return _text(value) if isinstance(value, str) else value
