"""Puts back the locked cells that a notebook has lost or changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from generator.evaluation import Task
from grader.formats.notebooks.model import Cell, Notebook
from grader.marking.layout.matching import Handed, handed_cells, lines_of, match
from grader.marking.merged import parsed

_ALIKE = 0.6
"""From this likeness on, a line is an edit of ours, and not a line of the student's own."""


def restored(notebook: Notebook, tasks: Sequence[Task]) -> Notebook:
    """What a student added to such a cell stays. A code cell that became text is code again."""
    if not any(task.exercise.placed for task in tasks):
        return notebook
    cells = list(notebook.cells)
    handed = handed_cells(tasks, cells)
    indices = match(handed, cells)
    known = {at: index for at, index in enumerate(indices) if index is not None}
    present = {line for c in cells if c.kind == "code" for line in lines_of("code", c.source)}
    lost = defaultdict(list)
    for index, ours in enumerate(handed):
        if not (ours.name and ours.kind == "code"):
            continue
        copies = [at for at in known if known[at] == index]
        if copies and not any(cells[at].kind == "code" for at in copies):
            cells[copies[0]] = Cell("code", cells[copies[0]].source, name=ours.name)
        if ours.is_test or not ours.is_locked:
            continue
        copies = [at for at in copies if cells[at].kind == "code"]
        kept = {at: set(lines_of("code", cells[at].source)) & set(ours.lines) for at in copies}
        if copies and set().union(*kept.values()) != set(ours.lines):
            # Any other copy may hold the student's own work.
            at = max(copies, key=lambda each: len(kept[each]))
            cells[at] = Cell("code", _merged(ours, cells[at].source), name=ours.name)
        elif not copies and not present.issuperset(ours.lines):
            own = {at: each for at, each in known.items() if handed[each].exercise == ours.exercise}
            earlier = [at for at in own if own[at] < index]
            if own:
                place = max(earlier, key=own.__getitem__) + 1 if earlier else min(own)
                lost[place].append(Cell("code", ours.source, name=ours.name))
    whole = (each for at, cell in enumerate(cells) for each in (*lost.pop(at, ()), cell))
    return replace(notebook, cells=(*whole, *lost[len(cells)]))


def _merged(ours: Handed, theirs: str) -> str:
    text = "\n".join(_lines(ours.source.split("\n"), theirs.split("\n")))
    return text if parsed(text) else ours.source


def _lines(ours: list[str], theirs: list[str]) -> Iterator[str]:
    for kind, start, end, first, last in SequenceMatcher(None, ours, theirs).get_opcodes():
        yield from ours[start:end]
        for line in theirs[first:last] if kind != "equal" else ():
            if all(SequenceMatcher(None, o, line).ratio() < _ALIKE for o in ours[start:end]):
                yield line
