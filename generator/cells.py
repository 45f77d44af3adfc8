"""Markdown to notebook cells, and cells to the text of a notebook file."""

import json
import re
from collections.abc import Sequence
from typing import Any

NotebookCell = dict[str, Any]

_CELL = re.compile(
    r"^(?:(?P<fence>`{3,})(?P<kind>python|markdown(?= +cell\b))"
    r"(?: +cell(?:=(?P<name>[\w.-]+))?(?P<locked> +locked)?)?[ \t]*\n"
    r"(?P<text>.*?)^(?P=fence)|<!-- cell -->)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def markdown_cell(source: str, **metadata: Any) -> NotebookCell:
    return {"cell_type": "markdown", "metadata": metadata, "source": source.strip("\n")}


def code_cell(source: str, **metadata: Any) -> NotebookCell:
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": metadata,
        "outputs": [],
        "source": source.strip("\n"),
    }


def markdown_to_cells(text: str) -> list[NotebookCell]:
    """Each block fenced as ``python`` becomes a code cell; the text between, Markdown cells.

    A fence may go on with ``cell=NAME`` and ``locked``; so may one of ``markdown``.
    """
    cells, start = [], 0
    for found in (*_CELL.finditer(text), None):
        if (between := text[start : found and found.start()]).strip():
            cells.append(markdown_cell(between))
        if found and found["fence"]:
            make = code_cell if found["kind"] == "python" else markdown_cell
            cells.append(make(found["text"], **_metadata(found["name"], bool(found["locked"]))))
        start = found.end() if found else start
    return cells


def _metadata(name: str | None, is_locked: bool) -> dict[str, Any]:
    named = {"fitgrade": {"cell": name}, "deletable": False} if name else {}
    return named | ({"editable": False} if is_locked else {})


def name_of(cell: NotebookCell) -> str:
    return str(cell["metadata"].get("fitgrade", {}).get("cell", ""))


def is_locked(cell: NotebookCell) -> bool:
    return cell["metadata"].get("editable") is False


def notebook_json(cells: Sequence[NotebookCell]) -> str:
    """A version 4.5 notebook, a cell to a line. nbformat's writer is too slow for a class."""
    lines = (
        json.dumps(cell | {"id": f"cell-{index}"}, ensure_ascii=False)
        for index, cell in enumerate(cells)
    )
    rest = json.dumps({"metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5})
    return '{"cells": [\n' + ",\n".join(lines) + "\n], " + rest[1:] + "\n"
