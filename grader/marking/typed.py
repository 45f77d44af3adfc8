"""The numbers that stand in a student's code, and what they may have been copied from."""

import re
from collections.abc import Iterable

from generator.data_cell import after_data
from generator.handout import own_part
from generator.plain import Plain, numbers_in
from grader.marking.paper import Paper

_NUMBER = re.compile(r"(?<![\w.])(?:\d[\d_]*+\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?")
_PASTED = 0.75
"""With this share of a column's values in it, code holds a copy, perhaps a faulty one."""


def typed_in(code: str) -> set[float]:
    """Without their signs."""
    return {float(text.replace("_", "")) for text in _NUMBER.findall(code)}


def typed_numbers(paper: Paper) -> set[float]:
    return typed_in("\n".join(after_data(each) or own_part(each) for each in paper.code.values()))


def stands_in(plain: Plain, typed: set[float]) -> bool:
    return typed.issuperset(map(abs, numbers_in(plain)))


def is_pasted(column: Plain, typed: set[float]) -> bool:
    values = set(map(abs, numbers_in(column)))
    return bool(values) and len(values & typed) >= _PASTED * len(values)


def figures(number: float) -> int:
    """Significant ones, up to twelve."""
    return len(f"{abs(number):.11e}".partition("e")[0].rstrip("0")) - 1


def rounded(number: float, count: int) -> float:
    return float(f"{number:.{count}g}")


class Printed:
    """Numbers that a notebook has shown, which its student may then have typed in."""

    def __init__(self, cells: Iterable[str]) -> None:
        """Each cell's are as in `Capture.printed`."""
        words = {word for cell in cells for word in cell.split()} - {"True", "False"}
        self.numbers = {abs(float(word)) for word in words}
        self._rounded: dict[int, set[float]] = {}

    def __contains__(self, typed: float) -> bool:
        """Whether it is one of them, perhaps rounded, and too long to be so by chance."""
        if (count := figures(typed)) < 3:
            return bool(typed % 1) and abs(typed) in self.numbers
        if count not in self._rounded:
            self._rounded[count] = {rounded(each, count) for each in self.numbers}
        return rounded(abs(typed), count) in self._rounded[count]
