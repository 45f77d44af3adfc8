"""Groups of students who are off in the same way, where no named mistake says how."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from grader.copying.digits import half_unit
from grader.report.model import Example, Pattern, Relation
from grader.report.responses import Responses

FEWEST = 3
WIDEST = 0.005
"""A value is taken as rounded by no more than this share, or ``2`` would fit every factor."""
SURROUNDINGS = 20
"""A group must stand out from the students within this many of its widths."""


def _power(submitted: float, expected: float) -> float:
    is_defined = submitted > 0 and abs(expected) not in (0, 1)
    return math.log(submitted) / math.log(abs(expected)) if is_defined else math.nan


_AMOUNTS: Mapping[Relation, Callable[[float, float], float]] = {
    "constant": lambda submitted, _: submitted,
    "factor": lambda submitted, expected: submitted / expected if expected else math.nan,
    "offset": lambda submitted, expected: submitted - expected,
    "complement": lambda submitted, expected: submitted + expected,
    "power": _power,
}


def patterns(key: str, siblings: Sequence[str], responses: Responses) -> Iterator[Pattern]:
    """Groups of students whose wrong values are off in the same way, the largest first.

    A student is in one at most. Of equal groups, the simplest wins.
    """
    left = [
        Example(student, each.submitted, each.expected)
        for student, each in responses[key].items()
        if each.verdict == "wrong" and math.isfinite(each.submitted - each.expected)
    ]
    while len(left) >= FEWEST:
        widths = [min(half_unit(e.submitted), WIDEST * abs(e.submitted)) for e in left]
        groups = [
            *_exact_groups(key, left, widths, siblings, responses),
            *filter(None, (_fitted_group(key, each, left, widths) for each in _AMOUNTS)),
        ]
        best = max(groups, key=lambda group: len(group.members))
        if len(best.members) < FEWEST:
            return
        yield best
        taken = set(best.members)
        left = [each for each in left if each not in taken]


def formula(pattern: Pattern, name: str) -> str | None:
    """Python for what the group gave, where ``name`` holds the right value or the swapped one."""
    amount = pattern.amount
    return {
        "sign": f"-{name}",
        "swap": name,
        "constant": f"{amount}",
        "factor": f"{amount} * {name}",
        "offset": f"{name} + {amount}".replace("+ -", "- "),
        "complement": f"{amount} - {name}",
        "power": f"abs({name}) ** {amount}",
    }.get(pattern.relation)


def _exact_groups(
    key: str,
    left: Sequence[Example],
    widths: Sequence[float],
    siblings: Sequence[str],
    responses: Responses,
) -> Iterator[Pattern]:
    def equal_to(values: Sequence[float]) -> tuple[Example, ...]:
        rows = zip(left, values, widths, strict=True)
        return tuple(each for each, value, width in rows if abs(each.submitted - value) <= width)

    rounded = (
        each
        for each in left
        if each.submitted and abs(each.submitted - each.expected) <= half_unit(each.submitted)
    )
    yield Pattern(key, "rounding", None, tuple(rounded))
    yield Pattern(key, "sign", None, equal_to([-each.expected for each in left]))
    for sibling in siblings:
        found = [responses[sibling].get(each.student) for each in left]
        values = [each.expected if each else math.nan for each in found]
        yield Pattern(key, "swap", sibling.rpartition(".")[2], equal_to(values))


def _fitted_group(
    key: str, relation: Relation, left: Sequence[Example], widths: Sequence[float]
) -> Pattern | None:
    """The largest group that is off by one amount under ``relation``, if there is one.

    Each student's rounding allows a range of amounts. The amount in most ranges is taken.
    """
    amount_of = _AMOUNTS[relation]
    ends = np.array(
        [
            [amount_of(each.submitted + side * width, each.expected) for side in (-1, 1)]
            for each, width in zip(left, widths, strict=True)
        ]
    )
    usable = np.flatnonzero((np.abs(ends) < 1e150).all(axis=1))
    if len(usable) < FEWEST:
        return None
    low, high = ends[usable].min(axis=1), ends[usable].max(axis=1)
    depth = np.sort(low).searchsorted(low, "right") - np.sort(high).searchsorted(low, "left")
    point = low[depth.argmax()]
    inside = (low <= point) & (point <= high)
    reach = SURROUNDINGS * (high - low)[inside].max() / 2
    around = np.count_nonzero(~inside & (np.abs((low + high) / 2 - point) <= reach))
    # Among hundreds of scattered values, a few always meet by chance.
    if np.count_nonzero(inside) < FEWEST + around / 2 + len(left) // 400:
        return None
    amount = _simplest(float(np.median(low[inside])), float(np.median(high[inside])))
    return Pattern(key, relation, amount, tuple(left[at] for at in usable[inside]))


def _simplest(low: float, high: float) -> float:
    """The number in this range that has the fewest figures."""
    middle = (low + high) / 2
    roundings = (0.0, *(float(f"{middle:.{figures}g}") for figures in range(1, 8)))
    return next((each for each in roundings if low <= each <= high), middle)
