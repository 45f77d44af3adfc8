"""Values that follow from a student's right but rounded answers, by a route of their own.

A solution may take slope and intercept from one fit, while the student works out the intercept
from the rounded slope. The solution's graph has no such edge, so it is measured: the data are
nudged, and we see how the two answers move together.
"""

import itertools
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from generator.errors import AuthorError
from generator.evaluation import Evaluation
from generator.kinds.base import Kind, MalformedError
from generator.kinds.numeric import Number
from generator.nodes import Answer
from generator.plain import Plain, is_pandas

MOST_SLACK = 0.05
"""The share of an answer that the rounding of other ones may explain."""
MOST_FIGURES = 6
MOST_SOURCES = 6
"""Of this many rounded answers, one value may come from any three."""
MOST_SETS = 8
NUDGES = 32
NUDGE = 1e-4
IDENTITY = 0.9999
"""With this share of its movement explained by other answers, an answer is a function of them."""
TIED = 0.5
"""With this share explained by one other answer, it may have been worked out from that one."""
DOUBT = 0.2
"""How far its shift may then differ from the predicted one: the student's weights are not known."""


class RoundedAnswers:
    """The numbers that a student gave rightly but rounded, and what may follow from them."""

    def __init__(
        self, truth: Evaluation, kinds: Mapping[Answer, Kind], submitted: Mapping[str, Plain]
    ) -> None:
        self._truth, self._kinds, self._submitted = truth, kinds, submitted

    def explain(self, kind: Number, value: float) -> bool:
        """Whether ``value`` is off by just what their rounding leads to."""
        name = kind.answer.name
        expected = self._truth[name]
        if kind.is_guessable or abs(value - expected) > MOST_SLACK * abs(expected):
            return False
        upstream = self._truth.exercise.upstream
        sources = [each for each in self._shifts if name not in {each, *upstream[each]}]
        try:
            spans = list(self._spans(name, sources[:MOST_SOURCES]))
        except (AuthorError, TypeError, ValueError):  # the solution cannot do with nudged data
            return False
        nearest = (min(max(value - expected, min(span)), max(span)) for span in spans)
        return any(kind.gap(value, expected + shift) <= 1 for shift in nearest)

    def _spans(self, name: str, sources: list[str]) -> Iterator[tuple[float, float]]:
        """The ranges into which the rounding of some of ``sources`` moves an answer."""
        identities: list[set[str]] = []
        for size in (1, 2, 3):
            for subset in itertools.combinations(sources, size):
                if any(found <= set(subset) for found in identities):
                    continue
                fits = [self._predicted(name, subset, nudged) for nudged in self._nudged]
                if exact := [shift for shift, share in fits if share > IDENTITY]:
                    identities.append(set(subset))
                    yield exact[0], exact[0]
                elif size == 1:
                    tied = (shift for shift, share in fits if share > TIED)
                    yield from ((shift * (1 - DOUBT), shift * (1 + DOUBT)) for shift in tied)

    def _predicted(
        self, name: str, sources: tuple[str, ...], nudged: list[Evaluation]
    ) -> tuple[float, float]:
        """An answer's shift by regression on ``sources``, and the share of it that they explain."""
        moves = np.array([[each[n] - self._truth[n] for n in (name, *sources)] for each in nudged])
        sizes = np.linalg.norm(moves, axis=0)
        if not (np.isfinite(sizes).all() and sizes.all()):
            return 0, 0
        own, others = (moves / sizes)[:, 0], (moves / sizes)[:, 1:]
        slopes = np.linalg.lstsq(others, own, rcond=1e-3)[0]
        shifts = np.array([self._shifts[each] for each in sources]) / sizes[1:]
        return float(sizes[0] * slopes @ shifts), 1 - float(np.sum((own - others @ slopes) ** 2))

    @cached_property
    def _shifts(self) -> dict[str, float]:
        """How far rounding has moved each accepted number."""
        shifts = {}
        for answer, kind in self._kinds.items():
            if not isinstance(kind, Number) or kind.tolerance.is_scatter:
                continue
            try:
                value, right = kind.read(self._submitted.get(answer.name)), self._truth[answer.name]
            except MalformedError:
                continue
            roundings = (float(f"{right:.{n}g}") for n in range(1, MOST_FIGURES + 1))
            if value != right and value in roundings and kind.gap(value, right) <= 1:
                shifts[answer.name] = value - right
        return shifts

    @cached_property
    def _nudged(self) -> list[list[Evaluation]]:
        """Sets of solutions, each with one column nudged by one kind of noise."""
        truth, rng = self._truth, np.random.default_rng(0)
        tables = [draw.name for draw in truth.exercise.draws if draw.name in truth.variant.data]
        sets = (
            [
                truth.supposing({table: _with_noise(truth[table], name, noise)})
                for noise in NUDGE * size * rng.normal(size=(NUDGES, len(size)))
            ]
            for table in tables
            for name, size in _noise_sizes(truth[table])
        )
        return list(itertools.islice(sets, MOST_SETS))


def _with_noise(table: Any, name: str, noise: Any) -> Any:
    changed = {name: table[name] + noise}
    return table.assign(**changed) if is_pandas(table) else {**table, **changed}


def _noise_sizes(table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The noise that a fit may assume in each column: even, in proportion, or as in another."""
    columns = {name: np.asarray(each) for name, each in table.items() if _is_measured(each)}
    for name, column in columns.items():
        errors = [c for c in columns.values() if c.min() > 0 and c.max() < 2 * column.std()]
        for size in (np.ones(len(column)), column, *(c for c in errors if c is not column)):
            yield name, column.std() * size / np.abs(size).max()


def _is_measured(column: Any) -> bool:
    """Labels and counts cannot be nudged, and with few values all answers move together."""
    return bool(column.dtype.kind == "f" and len(column) > 5 and (column % 1).any())
