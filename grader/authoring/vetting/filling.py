"""The real handout, and the same with the solution's answers written into it."""

import pickle
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from generator.cells import notebook_json
from generator.errors import AuthorError
from generator.evaluation import Task
from generator.handout import answer_marker, handout_cells
from generator.kinds import kind_of
from generator.kinds.base import Kind
from generator.kinds.expression import Expression
from generator.kinds.frame import Frame
from generator.kinds.function import Function
from generator.kinds.plot import Plot, Points
from generator.nodes import Check
from generator.stamp import Stamp
from grader.formats.notebooks import Notebook, read_notebook

# The sandbox cannot import a solution, so its function goes in as its results on the hidden inputs.
_FUNCTION = """\
def {name}(*arguments, _results=__import__("itertools").cycle({results})):
    return next(_results)
"""


def handout(task: Task, language: str) -> Notebook:
    cells = handout_cells([task], Stamp("vet", "vet"), task.exercise.id, "vet", language)
    return read_notebook(notebook_json(cells).encode())


def filled_in(notebook: Notebook, task: Task) -> Notebook:
    """``notebook``, with the right answers to ``task`` in its answer cells."""
    truth, cells = task.solve(), list(notebook.cells)
    worked = {part.at: str(truth.call(part)) for part in task.exercise.worked}
    cells = [replace(cell, source=worked.get(cell.name, cell.source)) for cell in cells]
    asked = [each for each in task.exercise.asked if not (isinstance(each, Check) or each.at)]
    marker = f"{answer_marker(task.exercise.id)}\n"
    places = [at for at, cell in enumerate(cells) if f"{cell.source}\n".startswith(marker)]
    if not places and any(not each.at for each in task.exercise.asked):
        raise AuthorError(
            f"{task.exercise.statement('en').path}, or its translation: ask() makes no answer "
            "cell. Close the ```python block above it, and begin its line with `{{`."
        )
    for answer in asked:
        code = _answer_code(kind_of(answer, truth), truth[answer.name])
        blank = re.compile(rf"^{answer.name} = \.\.\.$", re.MULTILINE)
        # A plot has no blank of its own.
        place = next((at for at in places if blank.search(cells[at].source)), places[-1])
        cells[place] = replace(cells[place], source=f"{blank.sub('', cells[place].source)}\n{code}")
    return replace(notebook, cells=tuple(cells))


def _answer_code(kind: Kind, expected: Any) -> str:
    if isinstance(expected, Plot):
        return _plot_code(expected)
    name, plain = kind.answer.name, kind.plain(expected)
    if isinstance(kind, Function):
        return _FUNCTION.format(name=name, results=_pickled(kind.results(expected)))
    if kind.name == "measurement":
        return f"{name} = {(plain['value'], plain['error'])!r}"
    if isinstance(kind, Frame | Expression):
        return f"{name} = {_pickled(dict(expected) if isinstance(expected, Mapping) else expected)}"
    return f"{name} = {plain['table'] if kind.name == 'table' else plain!r}"


def _pickled(value: Any) -> str:
    return f"__import__('pickle').loads({pickle.dumps(value)!r})"


def _plot_code(plot: Plot) -> str:
    drawn = (plot if plot.series else Plot(Points([0, 1], [0, 1]))).drawn()
    lines = ["import matplotlib.pyplot as _plt", "_, _ax = _plt.subplots(dpi=30)"]
    for series in drawn.series:
        style = "-" if series.style == "line" else "o"
        lines.append(f"_ax.errorbar({series.x}, {series.y}, {series.y_error}, fmt={style!r})")
    scales = f"xscale={drawn.x_scale!r}, yscale={drawn.y_scale!r}"
    return "\n".join([*lines, f"_ax.set(xlabel='x', ylabel='y', {scales})", "_plt.show()"])
