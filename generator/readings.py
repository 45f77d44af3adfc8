"""A student's own measurements, in place of the solution's example."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from generator.errors import AuthorError
from generator.evaluation import Evaluation, Task
from generator.forms import items, named, with_columns_named
from generator.kinds import kind_of
from generator.kinds.base import Kind, MalformedError
from generator.kinds.numeric import Array
from generator.language import translatable, translate
from generator.nodes import Answer, Measured
from generator.plain import Plain
from generator.variant import Variant

_UNUSABLE = translatable(
    "The analysis cannot be done on these readings. Check that there are enough of them, that they "
    "are not all the same, and that those which belong together are equally many."
)


def with_readings(task: Task, given: Mapping[str, Plain]) -> Task:
    """``given`` is as captured, by name. Raises `MalformedError`."""
    truth, variant = Evaluation(task.exercise, task.variant, run=0), task.variant
    for part in (each for each in task.exercise.measured if each.name in given):
        value = _read(kind_of(part, truth), given[part.name])
        variant = variant.with_values_of(Variant.of(part, value))
    return replace(task, variant=variant, own_readings=task.own_readings.union(given))


def _read(kind: Kind, plain: Plain) -> Any:
    if isinstance(kind, Array) and len(kind.shape) == 1 and items(plain) and not named(plain):
        # An empty cell of a spreadsheet is no reading.
        plain = [each for each in items(plain) if each is not None and each == each]
    columns = getattr(kind, "columns", ())
    if columns[1:] and len(named(plain)) == len(columns) and _has_other_names(plain, columns):
        plain = None  # its columns would be taken for rows
    value = kind.read(plain)
    if isinstance(kind, Array):
        value = np.atleast_1d(value)
        if value.ndim != len(kind.shape):
            raise MalformedError(translatable("This array has the wrong length or shape."))
    return value


def _has_other_names(plain: Plain, columns: Sequence[str]) -> bool:
    own = named(with_columns_named(plain, columns, ()))
    return all(isinstance(each, list) for each in own.values()) and own.keys().isdisjoint(
        map(str.casefold, columns)
    )


def objection(task: Task, part: Measured, lacking: set[str], language: str) -> str:
    """Why its readings cannot be taken, or "". What rests on the ``lacking`` is not looked at."""
    exercise, truth = task.exercise, Evaluation(task.exercise, task.variant, run=0)
    try:
        for condition in exercise.conditions:
            inputs = exercise.rests_on(condition)
            if part.name in inputs and not inputs & lacking and not truth.call(condition):
                return exercise.text(condition, language)
        for answer in (each for each in exercise.answers if not each.manual):
            inputs = exercise.rests_on(answer)
            if part.name in inputs and not inputs & lacking and not _is_usable(answer, truth):
                return translate(_UNUSABLE, language)
    except (AuthorError, ArithmeticError, LookupError, TypeError, ValueError) as error:
        if isinstance(error.__cause__, MemoryError):
            raise MemoryError from error
        return translate(_UNUSABLE, language)
    return ""


def _is_usable(answer: Answer, truth: Evaluation) -> bool:
    kind = kind_of(answer, truth)
    return kind.is_finite(truth[answer.name]) and bool(np.isfinite(getattr(kind, "error", 0)).all())
