"""An executed notebook as fragments of HTML."""

from collections.abc import Callable, Sequence
from html import escape

from generator.handout import is_folded
from grader.execution.model import CellRun
from grader.formats.html.code import highlight
from grader.formats.html.markdown import render_markdown
from grader.formats.html.outputs import Allowance, plain_outputs, render_outputs
from grader.formats.html.text import OMITTED, clip, preformatted
from grader.formats.notebooks.model import Cell, Notebook
from grader.limits import optional

MAX_CHARACTERS = 32_000_000
"""Of HTML for one notebook, images included. A cell that does not fit is left out."""


@optional("page", instead=lambda notebook, runs: _fragments(notebook, runs, _plain_cell))
def render_cells(notebook: Notebook, runs: Sequence[CellRun]) -> list[str]:
    """One safe fragment for each cell, with ``id="cell-<position>"``; ``""`` for an empty cell.

    Fragments hold no words of ours, so they suit a page in any language. Code cells are numbered
    from 1, empty ones included. Call it under limits: a cell that passes them is shown plain.
    """
    return _fragments(notebook, runs, _rich_cell)


def _fragments(
    notebook: Notebook, runs: Sequence[CellRun], render: Callable[[Cell, CellRun, Allowance], str]
) -> list[str]:
    by_position = {run.position: run for run in runs}
    allowance, room = Allowance(), MAX_CHARACTERS
    fragments = []
    number = 0
    for position, cell in enumerate(notebook.cells):
        number += cell.kind == "code"
        if not cell.source.strip():
            fragments.append("")
            continue
        run = by_position.get(position, CellRun(position))
        html = render(cell, run, allowance)
        html = html if len(html) <= room else OMITTED
        room -= len(html)
        fragments.append(_framed(html, cell, run, number))
    return fragments


def _framed(html: str, cell: Cell, run: CellRun, number: int) -> str:
    if cell.kind != "code":
        return (
            f'<div class="nb-cell" id="cell-{run.position}"><div class="nb-rich">{html}</div></div>'
        )
    state = ""
    if run.failure:
        state = " nb-not-run" if run.failure.stop == "not_run" else " nb-failed"
    return (
        f'<div class="nb-cell nb-code{state}" id="cell-{run.position}">'
        f'<span class="nb-number">{number}</span>{html}</div>'
    )


def _plain_cell(cell: Cell, run: CellRun, _: Allowance) -> str:
    return preformatted(cell.source) + _under_code(plain_outputs(run.outputs), run)


@optional("cell", instead=_plain_cell, key=lambda _, run, __: run.position)
def _rich_cell(cell: Cell, run: CellRun, allowance: Allowance) -> str:
    if cell.kind == "markdown" and allowance.covers(cell.source):
        return str(render_markdown(cell.source, cell.attachments))
    if cell.kind != "code":
        return preformatted(cell.source)
    source = str(highlight(cell.source, run.failure.line if run.failure else None))
    if is_folded(cell.source) and not run.failure:
        summary = escape(cell.source.partition("\n")[0][:200])
        source = f'<details class="nb-folded"><summary>{summary}</summary>{source}</details>'
    return source + _under_code(render_outputs(run.outputs, allowance), run)


def _under_code(outputs: str, run: CellRun) -> str:
    """The rendered outputs, and the cell's failure if they do not show it."""
    failure = run.failure
    if failure and failure.name and all(each["output_type"] != "error" for each in run.outputs):
        cause = clip(": ".join(filter(None, (failure.name, failure.message))), 2_000)
        outputs += f'<pre class="nb-text nb-traceback">{escape(cause)}</pre>'
    return f'<div class="nb-outputs">{outputs}</div>' if outputs else ""
