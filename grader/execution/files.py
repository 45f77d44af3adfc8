"""Executes notebook files and writes them with their outputs."""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from generator.errors import UserError
from generator.files import write_whole
from grader.execution.engine import open_engine
from grader.execution.model import (
    CellRun,
    Engine,
    EngineError,
    EngineName,
    Execution,
    Isolation,
    Job,
    Limits,
)
from grader.execution.preloading import imported_modules
from grader.formats.notebooks import causes, read_notebook
from grader.formats.notebooks.model import Notebook, UnreadableError
from grader.formats.notebooks.reading import MAX_BYTES
from grader.limits import OverLimitError, limited

MAX_FILES = 1000
MAX_FILE_BYTES = 100 * 2**20
"""Of all the files beside one notebook."""

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_PRIVATE_FOLDER_MARKS = ("course.toml", "pyvenv.cfg")


@dataclass(frozen=True)
class FileResult:
    written: bool
    summary: str


def run_files(
    paths: Sequence[Path],
    folder: Path,
    *,
    engine: EngineName | None = None,
    isolation: Isolation = "full",
    jobs: int | None = None,
    cell_seconds: float = Limits.cell_seconds,
) -> Iterator[FileResult]:
    """Write each notebook into ``folder`` under its own name, and say how it went."""
    paths = list({path.resolve(): path for path in paths}.values())
    _check_targets(paths, folder)
    notebooks: dict[Path, Notebook] = {}
    preload: set[str] = set()
    for path in paths:
        try:
            with path.open("rb") as file:
                notebooks[path], imports = limited("reading", _read, file.read(MAX_BYTES + 1))
            preload |= imports
        except OverLimitError:
            yield FileResult(False, f"{path}: {causes.TOO_COSTLY}")
        except UnreadableError as error:
            yield FileResult(False, f"{path}: {error}")
    if not notebooks:
        return
    limits = Limits(cell_seconds, max(Limits.notebook_seconds, 10 * cell_seconds))
    # The engine closes first, so that Ctrl-C does not wait for running notebooks.
    with (
        ThreadPoolExecutor(jobs or os.cpu_count()) as pool,
        open_engine(engine, isolation=isolation, jobs=jobs, preload=preload) as runner,
    ):
        folder.mkdir(parents=True, exist_ok=True)
        yield from pool.map(
            lambda path: _run_file(runner, path, notebooks[path], folder, limits), notebooks
        )


def _check_targets(paths: Sequence[Path], folder: Path) -> None:
    taken: dict[str, Path] = {}
    for path in paths:
        target = folder / path.name
        if target.exists() and any(map(target.samefile, paths)):
            raise UserError(f"{target} would be overwritten. Give -o another folder.")
        if (other := taken.setdefault(path.name.casefold(), path)) != path:
            raise UserError(
                f"{other} and {path} would both be written to {target}. "
                "Run them one at a time, each with a folder of its own."
            )


def _read(content: bytes) -> tuple[Notebook, set[str]]:
    """The notebook, and what it imports."""
    notebook = read_notebook(content)
    return notebook, imported_modules(_code(notebook))


def _code(notebook: Notebook) -> dict[int, str]:
    return {index: cell.source for index, cell in enumerate(notebook.cells) if cell.kind == "code"}


def _run_file(
    engine: Engine, path: Path, notebook: Notebook, folder: Path, limits: Limits
) -> FileResult:
    files, left_out = _files_beside(path, folder)
    try:
        execution = engine.run(Job(_code(notebook), files, limits=limits))
    except EngineError as error:
        return FileResult(False, f"{path}: {error}")
    target = folder / path.name
    write_whole(target, with_outputs(notebook, execution), "usual")
    notes = [_describe(run) for run in execution.cells if run.failure]
    if execution.missing_packages:
        notes.append(f"not installed: {', '.join(execution.missing_packages)}")
    if left_out:
        notes.append(left_out)
    return FileResult(True, "\n  ".join([f"Wrote {target}", *notes]))


def _describe(run: CellRun) -> str:
    assert run.failure
    words = run.failure.name if run.failure.stop == "error" else run.failure.stop.replace("_", " ")
    line = f", line {run.failure.line}" if run.failure.line else ""
    # The notebook chose these words, and a terminal obeys control characters.
    text = "".join(filter(str.isprintable, f"{words}: {run.failure.message[:200]}"))
    return f"cell {run.position + 1}{line}: {text.removesuffix(': ')}"


def _files_beside(notebook: Path, output: Path) -> tuple[dict[str, bytes], str | None]:
    """The files in and below the notebook's folder, and a note if a limit left some out.

    The nearest come first. Hidden files, links and other notebooks stay behind.
    """
    if (notebook.parent / "course.toml").exists():
        return {}, "no file was copied beside it, since it lies in a course folder"
    files: dict[str, bytes] = {}
    room, note, folders = MAX_FILE_BYTES, None, [notebook.parent]
    for folder in folders:
        for path in sorted(folder.glob("[!.]*")):
            if path.is_symlink() or path.suffix == ".ipynb" or not os.access(path, os.R_OK):
                continue
            if len(files) + len(folders) > MAX_FILES:
                return files, f"only the nearest of over {MAX_FILES} files were copied beside it"
            if path.is_dir():
                private = any((path / name).exists() for name in _PRIVATE_FOLDER_MARKS)
                if not private and path.name != "__pycache__" and not path.samefile(output):
                    folders.append(path)
            elif path.is_file() and path.stat().st_size > room:
                note = f"{path} was not copied beside it: the files pass {MAX_FILE_BYTES >> 20} MB"
            elif path.is_file():
                files[path.relative_to(notebook.parent).as_posix()] = content = path.read_bytes()
                room -= len(content)
    return files, note


def with_outputs(notebook: Notebook, execution: Execution) -> str:
    """The text of an nbformat 4.5 file."""
    runs = {run.position: (count, run) for count, run in enumerate(execution.cells, 1)}
    cells = []
    for position, cell in enumerate(notebook.cells):
        saved: dict[str, Any] = {"cell_type": cell.kind, "id": f"cell-{position + 1}"}
        if position in runs:
            count, run = runs[position]
            saved.update(execution_count=count, outputs=run.outputs)
        elif cell.attachments:
            saved["attachments"] = {name: dict(data) for name, data in cell.attachments.items()}
        cells.append({**saved, "metadata": {}, "source": cell.source})
    metadata = {"kernelspec": _KERNEL, "language_info": {"name": "python"}}
    document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"
