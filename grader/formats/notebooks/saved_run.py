"""What a notebook's saved outputs say of how it ran for its author."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from generator.snapshot import Snapshot, numbers_in, read_snapshot
from generator.versions import checked
from grader.formats.notebooks.model import Cell, Notebook

Saved = dict[str, Any]

_WARNING = re.compile(r"FutureWarning: ?(.{0,40})")
_CODE_LINE = re.compile(r"^[ \t]*[^#\s]", re.MULTILINE)
_MOST_WARNINGS = 10
_EACH_END = 1000
"""So many characters of a long output are read for numbers."""


def with_saved_run(notebook: Notebook, saved: Sequence[Saved], metadata: Saved) -> Notebook:
    outputs = list(map(_outputs, saved))
    # Colab drops the counts of an earlier day, so there a cell with no output may well have run.
    all_ran = "colab" in metadata and any(outputs)
    cells = tuple(
        replace(
            cell,
            was_run=True,
            saved_error=_error(own),
            warnings=warnings_in(own),
            printed=printed_in(own),
        )
        if own or all_ran or cell.execution_count is not None
        else cell
        for cell, own in zip(notebook.cells, outputs, strict=True)
    )
    language = metadata.get("language_info")
    version = language.get("version") if isinstance(language, dict) else None
    notebook = replace(notebook, cells=cells, python=checked({"python": version}).get("python"))
    for cell, own in zip(reversed(cells), reversed(outputs), strict=True):
        if snapshot := read_snapshot(own):
            dated = tuple(_beside(each, snapshot, cell.execution_count) for each in cells)
            return replace(notebook, cells=dated, snapshot=snapshot)
    return notebook


def _beside(cell: Cell, snapshot: Snapshot, taken: int | None) -> Cell:
    """With what the snapshot, taken at that execution count, tells of its code."""
    if cell.kind != "code" or snapshot.has_seen(cell.source):
        return cell
    is_rerun = taken is not None and (cell.execution_count or 0) > taken
    is_edited = (is_rerun or snapshot.lists_every_run) and bool(_CODE_LINE.search(cell.source))
    return replace(cell, is_edited=is_edited, is_rerun=is_rerun)


def _error(outputs: Sequence[Saved]) -> str:
    for output in outputs:
        if output.get("output_type") in ("error", "pyerr"):
            parts = output.get("ename"), output.get("evalue")
            return ": ".join(each[:500] if isinstance(each, str) else "" for each in parts)
    return ""


def warnings_in(outputs: Sequence[Saved]) -> tuple[str, ...]:
    """The start of each warning of a change to come."""
    text = "".join(_text(each.get("text")) for each in outputs if each.get("name") == "stderr")
    return tuple(dict.fromkeys(_WARNING.findall(text)))[:_MOST_WARNINGS]


def printed_in(outputs: Sequence[Saved]) -> tuple[str, ...]:
    """The numbers that a cell printed, or showed as its value."""
    parts = []
    for output in outputs:
        if output.get("name") == "stdout":
            parts.append(_text(output.get("text")))
        elif isinstance(data := output.get("data"), dict) and len(data) == 1:
            parts.append(f"\n{_text(data.get('text/plain'))}\n")
    text = "".join(parts)
    if len(text) > 2 * _EACH_END:  # cut between words, never within a number
        text = f"{text[:_EACH_END].rpartition(' ')[0]} {text[-_EACH_END:].partition(' ')[2]}"
    return tuple(dict.fromkeys(numbers_in(text)))


def _text(saved: object) -> str:
    lines = saved if isinstance(saved, list) else [saved]
    return "".join(line for line in lines if isinstance(line, str))


def _outputs(cell: Saved) -> list[Saved]:
    outputs = cell.get("outputs")
    return [each for each in outputs if isinstance(each, dict)] if isinstance(outputs, list) else []
