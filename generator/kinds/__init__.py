"""The kinds of answer. What the solution returns says which kind an answer is."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from generator.errors import AuthorError
from generator.evaluation import Evaluation
from generator.kinds.base import Kind
from generator.kinds.function import Function
from generator.kinds.numeric import Array, Measurement, Number, NumericTable
from generator.kinds.plot import Drawing, Plot
from generator.kinds.words import Choice, Text, YesNo
from generator.nodes import Answer
from generator.tolerance import DEFAULT, EXACT, Tolerance


def kind_of(answer: Answer, truth: Evaluation) -> Kind:
    expected = truth[answer.name]
    if isinstance(expected, Plot):
        return Drawing(answer)
    if answer.manual:
        return Text(answer)
    if answer.choices:
        return Choice(answer)
    if isinstance(expected, bool | np.bool_):
        return YesNo(answer)
    return _numeric_kind(answer, expected, truth)


def _numeric_kind(answer: Answer, expected: Any, truth: Evaluation) -> Kind:
    tolerance = answer.tolerance or DEFAULT
    error = truth.call(answer.standard_error) if answer.standard_error else 0
    if isinstance(expected, int | np.integer):
        return Number(answer, answer.tolerance or EXACT, error)
    if isinstance(expected, float | np.floating) or getattr(expected, "shape", None) == ():
        return Number(answer, tolerance, error)
    if answer.called_with and callable(expected):
        arguments = tuple(map(_arguments, truth[answer.called_with.name]))
        return Function(answer, tolerance, error, arguments)
    if hasattr(expected, "std_dev"):
        rule = answer.tolerance or Tolerance(error_fraction=0.1)
        return Measurement(answer, rule, error or expected.std_dev)
    if isinstance(expected, Mapping) or hasattr(expected, "columns"):
        return NumericTable(answer, tolerance, error, tuple(expected.keys()))
    if np.ndim(expected) and (array := np.asarray(expected)).dtype.kind in "iuf":
        default = DEFAULT if array.dtype.kind == "f" else EXACT
        return Array(answer, answer.tolerance or default, error, array.shape)
    raise AuthorError(
        f"{answer.place}: {answer.name} returns a {type(expected).__name__}, which cannot be "
        "marked. Return numbers, or set choices=, called_with= or manual=True."
    )


def _arguments(call: Any) -> tuple[Any, ...]:
    """One call's arguments as the student's function gets them: each sequence as an array."""
    each = call if isinstance(call, tuple) else (call,)
    return tuple(np.array(item) if isinstance(item, tuple) else item for item in each)
