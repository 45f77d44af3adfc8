"""A task's twin: the same givens, and other data."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from generator.drawing import Key, draw_once
from generator.errors import AuthorError
from generator.evaluation import Task
from generator.plain import Plain
from generator.screening import is_usable
from generator.variant import Variant

_TRIES = 60
_NUDGE = 0.02


def twin_of(task: Task) -> Task:
    """The same for a task on every machine, with or without the course's secret.

    Students type the number of rows, so tables of the same length are preferred. If the recipe
    gives no other data that its solution can use, this is the task itself.
    """
    own = task.variant
    data = json.dumps(own.data, sort_keys=True) + "".join(e.digest for e in own.binary.values())
    key = Key(hashlib.sha256(data.encode()).hexdigest(), "twin", "")
    others: list[Task] = []
    for twin in _draws(task, key):
        if not is_same_size(twin.variant, own):
            others.append(twin)
        elif is_usable(twin):
            return twin
    return next(filter(is_usable, others), task)


def is_same_size(one: Variant, other: Variant) -> bool:
    def sizes(variant: Variant) -> dict[str, list[int]]:
        tables = {name: list(map(len, table.values())) for name, table in variant.data.items()}
        return tables | {name: [len(each.content)] for name, each in variant.binary.items()}

    return sizes(one) == sizes(other)


def _draws(task: Task, key: Key) -> Iterator[Task]:
    exercise, own = task.exercise, task.variant
    bare = replace(own, data={}, frames={}, binary={})
    for attempt in range(_TRIES if own.data or own.binary else 0):
        with suppress(AuthorError):
            drawn = draw_once(exercise, key, attempt, bare)[1]
            if (drawn.data, drawn.binary) == (own.data, own.binary):  # made from hidden draws alone
                drawn = draw_once(exercise, key, attempt, replace(bare, hidden={}))[1]
            rng = key.stream(exercise.id, "nudge", attempt)
            # A table may be fixed, as an instructor's own data are.
            data = {
                name: {n: _nudged(c, rng) for n, c in table.items()}
                if table == own.data.get(name)
                else table
                for name, table in drawn.data.items()
            }
            yield Task(exercise, replace(drawn, data=data))


def _nudged(column: list[Plain], rng: np.random.Generator) -> list[Plain]:
    """Measured values, each moved by a little of their spread. Labels and counts stay."""
    values = np.array(column)
    if values.dtype.kind != "f" or not (np.isfinite(values).all() and (values % 1).any()):
        return column
    size = np.minimum(np.abs(values), values.std() or np.inf)
    return list((values + _NUDGE * size * rng.normal(size=len(values))).tolist())
