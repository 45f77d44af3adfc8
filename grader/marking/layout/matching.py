"""Which cell of the handout each cell of a notebook is."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from generator.cells import is_locked, name_of
from generator.evaluation import Task
from generator.handout import CLOSING_MARKER, is_folded, statement_cells
from generator.named_cells import TEST_LINE
from generator.nodes import Check
from grader.formats.notebooks.model import Cell

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_ADDRESS = re.compile(r"""\]\([^)]*\)|\bsrc=["']?[^\s>]*""")
_PLUMBING = re.compile(
    r"(?:\s*(?:#.*|%reset -f|import otter|grader = otter\.Notebook\(.*\)"
    r"|grader\.(?:check_all|export)\(.*\))$)++\s*",
    re.MULTILINE,
)
_OTTER_TEXTS = ("## Submission\n\nMake sure you have run all", "---\n\nTo double-check your work")


@dataclass(frozen=True)
class Handed:
    """One cell of the handout."""

    exercise: str
    name: str
    kind: str
    source: str
    is_locked: bool
    is_test: bool

    @cached_property
    def lines(self) -> tuple[str, ...]:
        return lines_of(self.kind, self.source)


def lines_of(kind: str, source: str) -> tuple[str, ...]:
    """A cell's text, without what differs between our handout and that of another grader."""
    text = (
        TEST_LINE.sub("", source) if kind == "code" else _ADDRESS.sub("", _COMMENT.sub("", source))
    )
    return tuple(line.rstrip() for line in text.splitlines() if line.strip())


def is_plumbing(cell: Cell) -> bool:
    """Whether it is a grader's own cell, with nothing of the exercise or the student in it."""
    if cell.kind != "code":
        return CLOSING_MARKER in cell.source or _COMMENT.sub("", cell.source).lstrip().startswith(
            _OTTER_TEXTS
        )
    is_all_comment = all(line.lstrip().startswith("#") for line in lines_of("code", cell.source))
    return is_folded(cell.source) or (not is_all_comment and bool(_PLUMBING.fullmatch(cell.source)))


def handed_cells(tasks: Sequence[Task], cells: Sequence[Cell]) -> list[Handed]:
    """Those of each exercise, in the language that the notebook has most of."""
    theirs = {lines_of(cell.kind, cell.source) for cell in cells}
    found = []
    for task in tasks:
        versions = (_handed(task, language) for language in task.exercise.statements)
        found += max(versions, key=lambda each: sum(cell.lines in theirs for cell in each))
    return found


def _handed(task: Task, language: str) -> list[Handed]:
    tests = {answer.at for answer in task.exercise.placed if isinstance(answer, Check)}
    return [
        Handed(
            task.exercise.id,
            name_of(c),
            c["cell_type"],
            c["source"],
            is_locked(c),
            name_of(c) in tests,
        )
        for c in statement_cells(task, language)
    ]


def match(handed: Sequence[Handed], cells: Sequence[Cell]) -> list[int | None]:
    """For each cell, its index in ``handed``: by its name, or else by its text."""
    by_name, by_text = defaultdict(list), defaultdict(list)
    for index, each in enumerate(handed):
        by_name[each.name].append(index)
        by_text[each.kind, each.lines].append(index)
    tests = [(index, set(e.lines)) for index, e in enumerate(handed) if e.is_test and e.lines]

    def candidates(cell: Cell) -> tuple[list[int], bool]:
        """With whether they are by name."""
        marker = TEST_LINE.search(cell.source)
        lines = lines_of(cell.kind, cell.source)
        same = by_text.get((cell.kind, lines), []) if lines else []
        if (name := marker[1] if marker else cell.name) and name in by_name:
            return [each for each in by_name[name] if each in same] or by_name[name], True
        within = (index for index, own in tests if cell.kind == "code" and own.issubset(lines))
        return same or list(within), False

    options = list(map(candidates, cells))
    found = [each[0] if len(each) == 1 else None for each, _ in options]
    following, previous = next_known(found, len(handed)), -1
    for at, (indices, is_named) in enumerate(options):
        if len(indices) > 1:  # like cells are told apart by their neighbours
            between = [each for each in indices if previous < each <= following[at]]
            nearest = sorted(indices, key=lambda each: abs(each - previous)) if is_named else []
            found[at] = next(iter(between + nearest), None)
        previous = previous if (own := found[at]) is None else own
    return found


def next_known(indices: Sequence[int | None], last: int) -> list[int]:
    """For each cell, its own index or that of the first after it to have one."""
    found = []
    for index in reversed(indices):
        found.append(last := last if index is None else index)
    return found[::-1]
