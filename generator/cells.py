"""Markdown to notebook cells, and cells to the text of a notebook file."""

import json
import re
from collections.abc import Sequence
from typing import Any

NotebookCell = dict[str, Any]

_CODE_FENCE = re.compile(r"^```python[ \t]*\n(.*?)^```[ \t]*$", re.DOTALL | re.MULTILINE)
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def markdown_cell(source: str) -> NotebookCell:
    return {"cell_type": "markdown", "metadata": {}, "source": source.strip("\n")}


def code_cell(source: str, **metadata: Any) -> NotebookCell:
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": metadata,
        "outputs": [],
        "source": source.strip("\n"),
    }


def markdown_to_cells(text: str) -> list[NotebookCell]:
    """Each block fenced as ``python`` becomes a code cell; the text between, Markdown cells."""
    return [
        code_cell(piece) if index % 2 else markdown_cell(piece)
        for index, piece in enumerate(_CODE_FENCE.split(text))
        if index % 2 or piece.strip()
    ]


def notebook_json(cells: Sequence[NotebookCell]) -> str:
    """A version 4.5 notebook, a cell to a line. nbformat's writer is too slow for a class."""
    lines = (
        json.dumps(cell | {"id": f"cell-{index}"}, ensure_ascii=False)
        for index, cell in enumerate(cells)
    )
    rest = json.dumps({"metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5})
    return '{"cells": [\n' + ",\n".join(lines) + "\n], " + rest[1:] + "\n"
