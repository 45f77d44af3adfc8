"""The lines on which answers went wrong, as pages and plain text give them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from generator.language import translate
from grader.course import Assignment
from grader.formats.html.code import with_line_marked
from grader.marking.model import Mark
from grader.policy import Attempt

CellNumbers = Mapping[int, int]
"""By a code cell's position, the number that pages give it."""

_NUMBER = re.compile(r'<div [^>]*><span class="nb-number">(\d+)</span>')
_FOLDED = '<details class="nb-folded"'


@dataclass(frozen=True)
class ShownSlip:
    place: str
    """Such as "Code cell 7, line 2"."""
    code: str
    hint: str
    """Markdown. Empty if the answer's diagnosis says the same."""
    mended: str

    def lines(self, language: str) -> list[str]:
        """As plain text. No line starts with the student's own."""
        mended = self.mended and f"{translate('Corrected', language)}: {self.mended}"
        return list(filter(None, [f"{self.place}: {self.code}", self.hint, mended]))


def first_spoilt(marks: Iterable[Mark]) -> list[Mark]:
    """For each slip, the first answer that it spoils."""
    first: dict[object, Mark] = {}
    for mark in marks:
        if mark.slip:
            first.setdefault(mark.slip, mark)
    return list(first.values())


def shown_slips(marks: Iterable[Mark], numbers: CellNumbers, language: str) -> dict[str, ShownSlip]:
    """Each slip once, by the key of the first answer that it spoils."""
    return {
        mark.key: ShownSlip(
            _place(numbers.get(slip.cell), slip.line, language),
            one_line(slip.code),
            "" if slip.hint in mark.diagnosis else slip.hint,
            one_line(slip.mended),
        )
        for mark in first_spoilt(marks)
        if (slip := mark.slip)
    }


def one_line(code: str) -> str:
    """A student's code without its indent, or any character that breaks or reorders a line."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in code).strip()


def cell_numbers(cells_html: Sequence[str]) -> CellNumbers:
    """Read from the executed notebook, which is all that is stored of where its cells lie."""
    found = enumerate(map(_NUMBER.match, cells_html))
    return {position: int(number[1]) for position, number in found if number}


def stored_numbers(assignment: Assignment, attempt: Attempt | None) -> CellNumbers:
    """`cell_numbers` of an attempt. One with no slip needs none, and is spared the reading."""
    if not (attempt and first_spoilt(attempt.assessment.marks)):
        return {}
    return cell_numbers(assignment.course.gradebook.results.cells_html(attempt.submission.id))


def with_slips_marked(
    cells_html: Sequence[str], marks: Iterable[Mark]
) -> tuple[list[str], dict[str, str]]:
    """The executed notebook with each slip's line marked, and by answer the id to link to.

    That is the cell's if the line is not shown, as in a cell that was cut for its length.
    """
    cells, targets, marked = list(cells_html), {}, set()
    for mark in first_spoilt(marks):
        if not (slip := mark.slip) or slip.cell >= len(cells):
            continue
        anchor = f"cell-{slip.cell}-line-{slip.line}"
        if anchor not in marked and (
            cell := with_line_marked(cells[slip.cell], slip.line, slip.code, anchor)
        ):
            cells[slip.cell] = cell.replace(f"{_FOLDED}>", f"{_FOLDED} open>", 1)
            marked.add(anchor)
        targets[mark.key] = anchor if anchor in marked else f"cell-{slip.cell}"
    return cells, targets


def _place(number: int | None, line: int, language: str) -> str:
    if number is None:
        return translate("Line %(line)s", language, line=line)
    return translate("Code cell %(number)s, line %(line)s", language, number=number, line=line)
