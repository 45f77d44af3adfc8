"""Draws in which a name, or the rows that make a cut, rest on a tie.

A tie is broken by the order of the rows, or by that of the alphabet. So each is turned round.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from generator.data_files import Columns
from generator.errors import AuthorError
from generator.evaluation import Evaluation
from generator.kinds import kind_of
from generator.kinds.base import Kind, MalformedError
from generator.kinds.frame import Frame
from generator.kinds.words import Name
from generator.nodes import Answer

Turn = Callable[[Columns, str], Iterable[Columns]]
"""Gives a table in other guises, by one of its text columns."""

_RANK = re.compile(r"~\d+~")
_MOST_COLUMNS = 3


def _rows_turned(table: Columns, column: str) -> Iterator[Columns]:
    order = sorted(range(len(table[column])), key=lambda at: str(table[column][at]))
    for rows in (order, order[::-1]):
        yield {name: [cells[at] for at in rows] for name, cells in table.items()}


def _alphabet_turned(table: Columns, column: str) -> Iterator[Columns]:
    names = sorted((each for each in set(table[column]) if isinstance(each, str)), reverse=True)
    ranked = {name: f"~{at:07}~{name}" for at, name in enumerate(names)}
    yield {**table, column: [ranked.get(each, each) for each in table[column]]}


TURNS: tuple[Turn, ...] = (_rows_turned, _alphabet_turned)


def can_tie(answer: Answer, truth: Evaluation) -> bool:
    if answer.manual or answer.choices or answer.name in truth.exercise.simulated:
        return False
    return isinstance(kind_of(answer, truth), Name | Frame)


def changes(answer: Answer, truth: Evaluation, turn: Turn) -> bool:
    """Whether the answer is another, or cannot be had, after this turn."""
    kind, expected = kind_of(answer, truth), truth[answer.name]
    return any(e is None or kind.gap(e, expected) > 1 for e in _turned(answer, truth, turn))


def may_tie(kind: Kind, value: Any, truth: Evaluation) -> bool:
    """Whether the solution itself gives this other name after a turn."""
    if not (isinstance(kind, Name) and can_tie(kind.answer, truth)):
        return False
    others = (each for turn in TURNS for each in _turned(kind.answer, truth, turn))
    return any(each is not None and kind.gap(value, each) <= 1 for each in others)


def _turned(answer: Answer, truth: Evaluation, turn: Turn) -> Iterator[Any]:
    kind, expected, variant = kind_of(answer, truth), truth[answer.name], truth.variant
    said = json.dumps(kind.plain(expected))
    naming = [
        (name, column)
        for name, table in variant.data.items()
        if name in truth.exercise.upstream[answer.name]
        for column, cells in table.items()
        if any(isinstance(each, str) and json.dumps(each) in said for each in set(cells))
    ]
    for name, column in naming[:_MOST_COLUMNS]:
        for table in turn(variant.data[name], column):
            turned = replace(variant, data={**variant.data, name: table})
            try:
                plain = kind.plain(Evaluation(truth.exercise, turned, run=0)[answer.name])
                value = kind.read(json.loads(_RANK.sub("", json.dumps(plain))))
            except (AuthorError, MalformedError):
                value = None
            yield value
