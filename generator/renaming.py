"""A solution under the names by which an earlier handout knows its answers and data."""

import copy
import inspect
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import wraps
from typing import Any, TypeVar

from generator.exercise import Exercise
from generator.nodes import Answer, Check, Function, Part, Step

P = TypeVar("P", bound=Part)


def renamed(exercise: Exercise, names: Mapping[str, str]) -> Exercise:
    """``names`` gives the earlier name for each that has changed."""
    # A part that has since taken an earlier name makes way, by taking a later one.
    taken, freed = set(names.values()) - names.keys(), names.keys() - set(names.values())
    swap = {**dict(zip(sorted(taken), sorted(freed), strict=True)), **names}
    parts = (_part(part, swap) for part in exercise.parts.values())
    return replace(
        exercise,
        parts={part.name: part for part in parts},
        statements={
            language: replace(each, texts={swap.get(k, k): v for k, v in each.texts.items()})
            for language, each in exercise.statements.items()
        },
        weights={swap.get(name, name): points for name, points in exercise.weights.items()},
        dropped=frozenset(swap.get(name, name) for name in exercise.dropped),
    )


def _part(part: P, swap: Mapping[str, str]) -> P:
    other = copy.copy(part)
    for cached in vars(part).keys() - {each.name for each in fields(part)}:
        del vars(other)[cached]
    other.function = _function(part.function, swap)
    if isinstance(other, Step):
        other.mistakes = [_part(each, swap) for each in other.mistakes]
        other.methods = [_part(each, swap) for each in other.methods]
    if isinstance(other, Check):
        other.draws = tuple(swap.get(name, name) for name in other.draws)
    if isinstance(other, Answer):
        other.called_with = other.called_with and _part(other.called_with, swap)
        if other.tolerance and other.tolerance.error:
            other.tolerance = replace(other.tolerance, error=_function(other.tolerance.error, swap))
    return other


def _function(function: Function, swap: Mapping[str, str]) -> Function:
    signature = inspect.signature(function)
    written = {swap.get(name, name): name for name in signature.parameters}

    @wraps(function)
    def call(**arguments: Any) -> Any:
        return function(**{written[name]: value for name, value in arguments.items()})

    call.__name__ = swap.get(function.__name__, function.__name__)
    parameters = [p.replace(name=swap.get(p.name, p.name)) for p in signature.parameters.values()]
    vars(call)["__signature__"] = signature.replace(parameters=parameters)
    return call
