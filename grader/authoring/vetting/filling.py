"""The real handout, and the same with the solution's answers written into it."""

import re
from dataclasses import replace
from typing import Any

from generator.cells import notebook_json
from generator.errors import AuthorError
from generator.evaluation import Task
from generator.handout import answer_marker, handout_cells
from generator.kinds import kind_of
from generator.kinds.base import Kind
from generator.kinds.function import Function
from generator.kinds.plot import Plot
from generator.stamp import Stamp
from grader.formats.notebooks import Notebook, read_notebook

# The sandbox cannot import a solution, so its function goes in as its results on the hidden inputs.
_FUNCTION = """\
def {name}(*arguments, _calls={calls!r}):
    import numpy

    for inputs, result in _calls:
        if len(inputs) == len(arguments) and all(map(numpy.array_equal, inputs, arguments)):
            return numpy.array(result)
"""


def handout(task: Task, language: str) -> Notebook:
    cells = handout_cells([task], Stamp("vet", "vet"), task.exercise.id, "vet", language)
    return read_notebook(notebook_json(cells).encode())


def filled_in(notebook: Notebook, task: Task) -> Notebook:
    """``notebook``, with the right answers to ``task`` in its answer cells."""
    truth, cells = task.solve(), list(notebook.cells)
    marker = f"{answer_marker(task.exercise.id)}\n"
    places = [at for at, cell in enumerate(cells) if f"{cell.source}\n".startswith(marker)]
    if not places:
        raise AuthorError(
            f"{task.exercise.statement('en').path}, or its translation: ask() makes no answer "
            "cell. Close the ```python block above it, and begin its line with `{{`."
        )
    for answer in task.exercise.asked:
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
        inputs = kind.plain_arguments
        return _FUNCTION.format(name=name, calls=list(zip(inputs, plain["returns"], strict=True)))
    if kind.name == "measurement":
        plain = plain["value"], plain["error"]
    elif kind.name == "table":
        plain = plain["table"]
    return f"{name} = {plain!r}"


def _plot_code(plot: Plot) -> str:
    drawn = plot.drawn()
    lines = ["import matplotlib.pyplot as _plt", "_, _ax = _plt.subplots(dpi=30)"]
    for series in drawn.series:
        style = "-" if series.style == "line" else "o"
        lines.append(f"_ax.errorbar({series.x}, {series.y}, {series.y_error}, fmt={style!r})")
    scales = f"xscale={drawn.x_scale!r}, yscale={drawn.y_scale!r}"
    return "\n".join([*lines, f"_ax.set(xlabel='x', ylabel='y', {scales})", "_plt.show()"])
