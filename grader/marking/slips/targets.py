"""How near an edited notebook's answers come to values that would be accepted."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from generator.evaluation import Evaluation
from generator.kinds import kind_of
from generator.kinds.base import Kind, MalformedError
from generator.kinds.numeric import Numeric
from generator.nodes import Answer
from generator.plain import Plain, numbers_in
from grader.marking.slips.sound_values import is_round
from grader.marking.verdicts import accepted_values

# These are in tolerances.
NEAR = 0.25
"""An edit that comes no nearer has hit by chance."""
TIGHT = 0.01
"""Nearer than this, it is not worth looking for a better edit."""
EXACT = 1e-5
"""No list of guesses comes as near, so this needs no twin."""
_BY_CHANCE = 0.2
"""Stands for any pass of a simulated answer, where coming nearer shows nothing."""


@dataclass(frozen=True)
class Targets:
    kinds: Mapping[str, Kind]
    values: Callable[[Answer], Sequence[Any]]

    @classmethod
    def of(cls, truth: Evaluation, submitted: Mapping[str, Plain]) -> "Targets":
        """What is right by any method, or after the earlier values in ``submitted``."""
        kinds = {answer: kind_of(answer, truth) for answer in truth.exercise.answers}
        values = cache(accepted_values(truth, kinds, submitted))
        return cls({answer.name: kind for answer, kind in kinds.items()}, values)

    def gap(self, name: str, plain: Plain) -> float:
        """To the nearest of them. A value that passes, and is rounded, counts as `NEAR`."""
        kind = self.kinds[name]
        try:
            value = kind.read(plain)
            gaps = [kind.gap(value, each) for each in self.values(kind.answer)]
        except (MalformedError, ArithmeticError, TypeError, ValueError):
            return math.inf
        gap = min((each for each in gaps if not math.isnan(each)), default=math.inf)
        if isinstance(kind, Numeric) and kind.tolerance.is_scatter:
            return _BY_CHANCE if EXACT < gap <= 1 else gap
        return NEAR if TIGHT < gap <= 1 and is_short(plain) else gap


def is_tight(gap: float) -> bool:
    return gap <= TIGHT or gap == NEAR


def is_short(plain: Plain) -> bool:
    """Whether it has so few figures that it is rounded, or could be guessed."""
    return all(map(is_round, numbers_in(plain)))
