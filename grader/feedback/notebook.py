"""An executed notebook as fragments of HTML."""

from collections.abc import Sequence
from html import escape

from generator.handout import is_folded
from grader.execution.model import CellRun
from grader.formats.html.code import highlight
from grader.formats.html.markdown import render_markdown
from grader.formats.html.maths import one_document
from grader.formats.html.outputs import Allowance, render_outputs
from grader.formats.html.text import clip, preformatted
from grader.formats.notebooks.model import Cell, Notebook


@one_document()
def render_cells(notebook: Notebook, runs: Sequence[CellRun]) -> list[str]:
    """One safe fragment for each cell, with ``id="cell-<position>"``; ``""`` for an empty cell.

    Fragments hold no words of ours, so they suit a page in any language. Code cells are numbered
    from 1, empty ones included.
    """
    by_position = {run.position: run for run in runs}
    allowance = Allowance()
    fragments = []
    number = 0
    for position, cell in enumerate(notebook.cells):
        number += cell.kind == "code"
        if not cell.source.strip():
            fragments.append("")
        elif cell.kind == "code":
            run = by_position.get(position, CellRun(position))
            fragments.append(_code_cell(cell, run, number, allowance))
        else:
            fragments.append(_text_cell(cell, position, allowance))
    return fragments


def _text_cell(cell: Cell, position: int, allowance: Allowance) -> str:
    if cell.kind == "markdown" and allowance.covers(cell.source):
        html: str = render_markdown(cell.source, cell.attachments)
    else:
        html = preformatted(cell.source)
    return f'<div class="nb-cell" id="cell-{position}"><div class="nb-rich">{html}</div></div>'


def _code_cell(cell: Cell, run: CellRun, number: int, allowance: Allowance) -> str:
    outputs = render_outputs(run.outputs, allowance)
    failure = run.failure
    state = ""
    if failure:
        state = " nb-not-run" if failure.stop == "not_run" else " nb-failed"
        has_traceback = any(output["output_type"] == "error" for output in run.outputs)
        if failure.name and not has_traceback:
            cause = clip(": ".join(filter(None, (failure.name, failure.message))), 2_000)
            outputs += f'<pre class="nb-text nb-traceback">{escape(cause)}</pre>'
    source: str = highlight(cell.source, failure.line if failure else None)
    if is_folded(cell.source) and not failure:
        summary = escape(cell.source.partition("\n")[0][:200])
        source = f'<details class="nb-folded"><summary>{summary}</summary>{source}</details>'
    if outputs:
        outputs = f'<div class="nb-outputs">{outputs}</div>'
    return (
        f'<div class="nb-cell nb-code{state}" id="cell-{run.position}">'
        f'<span class="nb-number">{number}</span>{source}{outputs}</div>'
    )
