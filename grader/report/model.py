"""What a class's marks say, as plain values. Students are given by their roster ids."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from grader.policy.overview import Overview

Relation = Literal[
    "rounding", "sign", "swap", "constant", "factor", "offset", "complement", "power"
]


@dataclass(frozen=True)
class Item:
    """One answer, across the class."""

    exercise: str
    name: str
    meaning: str
    """Markdown."""
    verdicts: Mapping[str, int]
    credit: float | None
    """The mean share of its points that was earned: the lower, the harder."""
    discrimination: float | None
    """The correlation of its points with the points for everything else, if both vary."""

    @property
    def key(self) -> str:
        return f"{self.exercise}.{self.name}"


@dataclass(frozen=True)
class NamedMistake:
    key: str
    name: str
    text: str
    """Markdown."""
    students: tuple[str, ...]


@dataclass(frozen=True)
class Example:
    student: str
    submitted: float
    expected: float


@dataclass(frozen=True)
class Pattern:
    """Students who are off in the same way, for which the solution names no mistake."""

    key: str
    relation: Relation
    amount: float | str | None
    """The factor, offset, power or constant; for a swap, the other answer's name."""
    members: tuple[Example, ...]


@dataclass(frozen=True)
class Offer:
    """A mistake to paste at the end of the solution. It holds no code of any student's."""

    code: str
    students: tuple[str, ...]
    """Those whose values it gives; for a skeleton, those for whom nothing was found."""
    is_skeleton: bool
    translations: Mapping[str, str]
    """By language, the line for the top of that statement."""


@dataclass(frozen=True)
class SlipGroup:
    """Students whose answer went wrong on a line that needs the same kind of change."""

    key: str
    kind: str
    students: tuple[str, ...]
    code: str
    """The commonest such line, as written."""
    mended: str
    named: Mapping[str, int]
    """How many of them made each mistake that the solution names."""
    offers: tuple[Offer, ...]
    untried: int
    """How many more have no named mistake, beyond those on whose work the offers were tried."""


@dataclass(frozen=True)
class Doubt:
    """An answer on which so many disagree with the solution that it may be the one at fault."""

    key: str
    tried: int
    """Students who gave this answer, with everything before it right."""
    missed: int
    mistake: NamedMistake | None
    """The named mistake that many of them seem to make."""
    pattern: Pattern | None
    examples: tuple[Example, ...]
    downstream: tuple[str, ...]
    """Later answers that follow-through has credited to many of them."""


@dataclass(frozen=True)
class Bin:
    """Scores from ``low`` up to ``high``, which only the last bin includes."""

    low: float
    high: float
    count: int


@dataclass(frozen=True)
class Report:
    overview: Overview
    marked: int
    """The notebooks behind the figures on answers. A team's counts once."""
    histogram: tuple[Bin, ...]
    items: tuple[Item, ...]
    mistakes: tuple[NamedMistake, ...]
    """The most common first, as are the patterns and the slips."""
    patterns: tuple[Pattern, ...]
    doubts: tuple[Doubt, ...]
    slips: tuple[SlipGroup, ...]
