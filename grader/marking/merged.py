"""Cells that hold the work of several exercises."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from generator.data_cell import is_only_data
from generator.evaluation import Task
from grader.formats.notebooks.model import Cell, Notebook
from grader.limits import optional
from grader.marking.sections import exercises_named

_LONGEST_CELL = 200_000
_MAGIC = re.compile(r"^(?:%(?!%)|!).*", re.MULTILINE)


@optional("cutting", instead=lambda notebook, _: notebook)
def unmerged(notebook: Notebook, tasks: Sequence[Task]) -> Notebook:
    """Values are taken after each cell, so one is cut where a later exercise reuses a name."""
    if len(tasks) < 2:
        return notebook
    cells = tuple(piece for cell in notebook.cells for piece in _pieces(cell, tasks))
    return replace(notebook, cells=cells)


def parsed(source: str) -> ast.Module | None:
    """Line magics and shell lines are passed over."""
    if len(source) > _LONGEST_CELL:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(_MAGIC.sub("", source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def assigned_in(node: ast.AST) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {each.id for each in names if isinstance(each.ctx, ast.Store)}


def _pieces(cell: Cell, tasks: Sequence[Task]) -> list[Cell]:
    if cell.kind != "code" or is_only_data(cell.source) or "\r" in cell.source:
        return [cell]
    if len(exercises_named(cell.source, tasks)) < 2:
        return [cell]
    lines = cell.source.split("\n")
    cuts = [0, *_cuts(cell.source, tasks), len(lines)]
    return [replace(cell, source="\n".join(lines[a:b])) for a, b in pairwise(cuts)]


def _cuts(source: str, tasks: Sequence[Task]) -> Iterator[int]:
    """Each line on which another exercise begins, if an answer from before is set again later."""
    answers = {answer.name for task in tasks for answer in task.exercise.answers}
    module = parsed(source)
    body, lines = module.body if module else [], source.split("\n")
    names = [assigned_in(node) & answers for node in body]
    last_set = {name: index for index, each in enumerate(names) for name in each}
    topic, start, last_reuse = None, 0, -1
    for index, node in enumerate(body):
        found = exercises_named("\n".join(lines[start : node.end_lineno]), tasks)
        named = found[0] if len(found) == 1 else None
        if named and named != topic and last_reuse >= index and start < node.lineno:
            yield start
        topic, start = named or topic, node.end_lineno or node.lineno
        last_reuse = max([last_reuse, *(last_set[name] for name in names[index])])
