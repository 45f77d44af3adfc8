"""What a notebook's saved outputs say of how it ran for its author."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from generator.snapshot import read_snapshot
from generator.versions import checked
from grader.formats.notebooks.model import Notebook

Saved = dict[str, Any]


def with_saved_run(notebook: Notebook, saved: Sequence[Saved], metadata: Saved) -> Notebook:
    outputs = list(map(_outputs, saved))
    # Colab drops the counts of an earlier day, so there a cell with no output may well have run.
    all_ran = "colab" in metadata and any(outputs)
    cells = tuple(
        replace(cell, was_run=True, saved_error=_error(own), warned_of_change=_warns(own))
        if own or all_ran or cell.execution_count is not None
        else cell
        for cell, own in zip(notebook.cells, outputs, strict=True)
    )
    language = metadata.get("language_info")
    version = language.get("version") if isinstance(language, dict) else None
    notebook = replace(notebook, cells=cells, python=checked({"python": version}).get("python"))
    for cell, own in zip(reversed(cells), reversed(outputs), strict=True):
        if snapshot := read_snapshot(own):
            return replace(notebook, snapshot=snapshot, snapshot_count=cell.execution_count)
    return notebook


def _error(outputs: Sequence[Saved]) -> str:
    for output in outputs:
        if output.get("output_type") in ("error", "pyerr"):
            parts = output.get("ename"), output.get("evalue")
            return ": ".join(each[:500] if isinstance(each, str) else "" for each in parts)
    return ""


def _warns(outputs: Sequence[Saved]) -> bool:
    return any("FutureWarning" in str(o.get("text")) for o in outputs if o.get("name") == "stderr")


def _outputs(cell: Saved) -> list[Saved]:
    outputs = cell.get("outputs")
    return [each for each in outputs if isinstance(each, dict)] if isinstance(outputs, list) else []
