"""How likely it is that a value equals a classmate's by accident."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from grader.copying.sheets import Floats

NEIGHBOURS = 10
"""How many nearby values tell how crowded a place is."""


@dataclass(frozen=True)
class Ranked:
    """Values in order, each with the row that it came from."""

    values: Floats
    rows: NDArray[np.intp]

    @classmethod
    def of(cls, column: Floats) -> "Ranked":
        rows = np.argsort(column)[: np.count_nonzero(~np.isnan(column))]
        return cls(column[rows], rows)

    def near(self, value: float, width: float) -> NDArray[np.intp]:
        start, end = self.values.searchsorted((value - width, value + width))
        return self.rows[start:end]


@dataclass(frozen=True)
class Spread:
    """How the answers vary from one set of data to the next: a row for each set."""

    expected: Floats

    @cached_property
    def columns(self) -> list[Ranked]:
        return [Ranked.of(column) for column in self.expected.T]

    def chance(self, column: int, value: float, width: float) -> float:
        """The chance that one classmate's expected value lies within ``width`` of ``value``."""
        ranked = self.columns[column]
        count = len(ranked.values)
        if count <= NEIGHBOURS:
            return 1.0
        at = int(ranked.values.searchsorted(value))
        nearby = ranked.values[max(0, at - NEIGHBOURS) : at + NEIGHBOURS]
        reach = float(np.sort(np.abs(nearby - value))[NEIGHBOURS - 1])
        smooth = NEIGHBOURS * width / max(reach, width)
        others = len(ranked.near(value, width)) - 1
        return max(smooth / count, others / count, self._repeats[column])

    def freedom(self, column: int, given: Sequence[int]) -> float:
        """The share of an answer's spread that is left once the ``given`` answers are known."""
        if not given:
            return 1.0
        link = self._correlations[given, column]
        among = self._correlations[np.ix_(given, given)]
        explained = link @ np.linalg.lstsq(among, link, rcond=1e-9)[0]
        return math.sqrt(max(0.0, 1 - float(explained)))

    def is_coarse(self, column: int) -> bool:
        """Whether the answer takes so few values that classmates often have the same."""
        return self._repeats[column] > 0.01

    @cached_property
    def _repeats(self) -> list[float]:
        """For each answer, the share of pairs of classmates with the very same value."""
        tallies = (np.unique(ranked.values, return_counts=True)[1] for ranked in self.columns)
        return [float(n @ (n - 1) / max(1, n.sum() * (n.sum() - 1))) for n in tallies]

    @cached_property
    def _correlations(self) -> Floats:
        """The rank correlations between answers, so that one and its square root count as one."""
        ranks = np.zeros(self.expected.shape)
        for column, ranked in enumerate(self.columns):
            left, right = (ranked.values.searchsorted(ranked.values, s) for s in ("left", "right"))
            centred = left + right - len(ranked.values)
            ranks[ranked.rows, column] = centred / (np.linalg.norm(centred) or 1)
        return ranks.T @ ranks
