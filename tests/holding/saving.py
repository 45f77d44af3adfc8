"""Notebooks as their authors save them: with the outputs of their own session."""

import json
import re
import zlib
from copy import deepcopy

from generator.cells import notebook_json
from grader.execution.model import Job


def session(engine, cells, order=None, environment=None, files=None, stop_at_error=False):
    """The cells with their outputs, once run in `order`.

    A step is a position, or a position and the code that its cell held at the time.
    """
    cells = [cell | {"source": "".join(cell["source"])} for cell in deepcopy(cells)]
    order = code_positions(cells) if order is None else order
    steps = [each if isinstance(each, tuple) else (each, cells[each]["source"]) for each in order]
    job = Job(dict(enumerate(code for _, code in steps)), files or {}, environment=environment)
    for count, ((position, _), run) in enumerate(zip(steps, engine.run(job).cells, strict=True), 1):
        if position is not None:
            cells[position] |= {"execution_count": count, "outputs": list(run.outputs)}
        if run.failure and stop_at_error:
            break
    return cells


def code_positions(cells):
    return [at for at, cell in enumerate(cells) if cell["cell_type"] == "code"]


def claiming(cells, **versions):
    """The cells, with other versions in the last one's output."""
    return _with_snapshot(cells, lambda saved: {"versions": saved["versions"] | versions})


def as_if_run(cells):
    """The cells, with a last one that says that they all ran as they now stand."""
    ran = [zlib.crc32("".join(cell["source"].split()).encode()) for cell in cells]
    return _with_snapshot(cells, lambda _: {"ran": ran})


def _with_snapshot(cells, changes):
    cells = deepcopy(cells)
    data = cells[-1]["outputs"][0]["data"]
    saved = json.loads(re.search(r"snapshot (.*) -->", data["text/html"])[1])
    data["text/html"] = f"<!-- fitgrade snapshot {json.dumps(saved | changes(saved))} -->"
    return cells


def as_file(cells):
    return notebook_json(cells).encode()
