"""The kinds of answer. What the solution returns says which kind an answer is."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from generator.errors import AuthorError
from generator.evaluation import Evaluation
from generator.forms import label
from generator.kinds.base import Kind
from generator.kinds.check import Checked
from generator.kinds.expression import Expression
from generator.kinds.frame import Frame, holds_numbers, is_frame
from generator.kinds.function import Function
from generator.kinds.numeric import Array, Mask, Measurement, Number, Numeric, NumericTable
from generator.kinds.placed_check import PlacedCheck
from generator.kinds.plot import Drawing, Plot
from generator.kinds.sample import Sample
from generator.kinds.words import Choice, Name, Names, Text, YesNo
from generator.nodes import Answer, Check
from generator.plain import has_labels, is_pandas
from generator.simulation import Scatter
from generator.tolerance import DEFAULT, EXACT, Tolerance

_SETTLED = 1e-5
"""A value that strays by less than this share of itself, as an optimiser's does, is no sample."""


def kind_of(answer: Answer, truth: Evaluation) -> Kind:
    expected = truth[answer.name]
    if isinstance(answer, Check):
        checked = PlacedCheck if answer.at else Checked
        return checked(answer, truth.exercise, tuple(truth[name] for name in answer.draws))
    if isinstance(expected, Plot):
        return Drawing(answer)
    if answer.manual:
        return Text(answer)
    if _is_names(expected, answer):
        is_set = isinstance(expected, set | frozenset)
        is_ordered = not (is_set or answer.choices) if answer.ordered is None else answer.ordered
        return Names(answer, _spellings(expected, truth), is_ordered, set if is_set else list)
    if answer.choices:
        return Choice(answer)
    if isinstance(expected, str):
        return Name(answer, _spellings([expected], truth))
    if isinstance(expected, bool | np.bool_):
        return YesNo(answer)
    if hasattr(expected, "is_Add") and expected.free_symbols:
        return Expression(answer, {each.name: each for each in expected.free_symbols})
    kind = _numeric_kind(answer, expected, truth)
    scatter = truth.scatter(answer.name)
    return _with_scatter(kind, scatter) if scatter else kind


def _is_names(expected: Any, answer: Answer) -> bool:
    if isinstance(expected, set | frozenset):
        return True
    if isinstance(expected, list | tuple):
        return bool(answer.choices) or all(isinstance(each, str) for each in expected)
    is_flat = getattr(expected, "ndim", 0) == 1 and not has_labels(expected)
    return is_flat and expected.dtype.kind in "OUT" and not holds_numbers(expected)


def _spellings(names: Iterable[Any], truth: Evaluation) -> dict[str, Any]:
    columns = (each for table in truth.variant.data.values() for each in table.values())
    known = {cell for each in columns for cell in each if isinstance(cell, str)}
    return {label(each): each for each in (*sorted(known), *names)}


def _numeric_kind(answer: Answer, expected: Any, truth: Evaluation) -> Numeric:
    tolerance = answer.tolerance or DEFAULT
    error = truth.call(answer.standard_error) if answer.standard_error else 0
    if isinstance(expected, int | np.integer):
        return Number(answer, answer.tolerance or EXACT, error)
    is_number = getattr(expected, "shape", None) == () or hasattr(expected, "is_Add")
    if isinstance(expected, float | np.floating) or is_number:
        return Number(answer, tolerance, error)
    if answer.called_with and callable(expected):
        arguments = tuple(map(_arguments, truth[answer.called_with.name]))
        return Function(answer, tolerance, error, arguments, expected)
    if hasattr(expected, "std_dev") and not is_pandas(expected):
        rule, error = answer.tolerance or Tolerance(error_fraction=0.1), error or expected.std_dev
        return Measurement(answer, rule, error, error)
    if is_frame(expected):
        is_counts = is_pandas(expected) and np.asarray(expected).dtype.kind in "iu"
        return Frame(answer, answer.tolerance or (EXACT if is_counts else DEFAULT), error, expected)
    if isinstance(expected, Mapping) or hasattr(expected, "columns"):
        return NumericTable(answer, tolerance, error, tuple(expected.keys()))
    if np.ndim(expected) and (array := np.asarray(expected)).dtype.kind in "iuf":
        default = DEFAULT if array.dtype.kind == "f" else EXACT
        return Array(answer, answer.tolerance or default, error, array.shape)
    if np.ndim(expected) and array.dtype.kind == "b":
        return Mask(answer, EXACT, error, array.shape)
    raise AuthorError(
        f"{answer.place}: {answer.name} returns a {type(expected).__name__}, which cannot be "
        "marked. Return numbers, names or a table; or set choices=, called_with= or manual=True."
    )


def _with_scatter(kind: Numeric, scatter: Scatter) -> Numeric:
    """The scatter takes the place of the default tolerance, and joins the author's own."""
    is_settled = not scatter.size and np.all(scatter.width <= _SETTLED * np.abs(scatter.mean))
    is_kept = is_settled or kind.answer.tolerance or isinstance(kind, Measurement)
    own = kind.tolerance if is_kept else EXACT
    rule = replace(own, error_fraction=1, is_scatter=True)
    if isinstance(kind, Measurement):
        width = max(float(scatter.width[0]), own.error_fraction * kind.error)
        return replace(kind, tolerance=rule, error=width, error_scatter=float(scatter.width[1]))
    if scatter.size:
        return Sample(kind.answer, rule, scatter.width, scatter.value.shape)
    widths = np.maximum(scatter.width, own.error_fraction * np.abs(kind.error))
    return replace(kind, tolerance=rule, error=widths if widths.ndim else float(widths))


def _arguments(call: Any) -> tuple[Any, ...]:
    """One call's arguments as the student's function gets them: each sequence as an array."""
    each = call if isinstance(call, tuple) else (call,)
    return tuple(np.array(item) if isinstance(item, tuple) else item for item in each)
