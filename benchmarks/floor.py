"""What the students' own cells cost in a warm process, with no grader at all."""

import contextlib
import io
import json
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import matplotlib.pyplot as plt


@dataclass(frozen=True)
class Floor:
    """CPU seconds for one notebook."""

    cells: float
    drawing: float
    """Rendering its figures to PNG, once, at 80 dpi and the lightest compression."""


def floor(notebooks: Sequence[Path]) -> Floor:
    plt.switch_backend("agg")
    _run(notebooks[0])
    costs = [_run(notebook) for notebook in notebooks[:20]]
    return Floor(*(sum(column) / len(costs) for column in zip(*costs, strict=True)))


def _run(notebook: Path) -> tuple[float, float]:
    cells = json.loads(notebook.read_bytes())["cells"]
    drawing = 0.0

    def show() -> None:
        nonlocal drawing
        began = time.process_time()
        plt.gcf().savefig(io.BytesIO(), dpi=80, pil_kwargs={"compress_level": 1})
        plt.close()
        drawing += time.process_time() - began

    namespace: dict[str, object] = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
        patch.object(plt, "show", show),
    ):
        began = time.process_time()
        for cell in cells:
            if cell["cell_type"] == "code":
                exec(cell["source"], namespace)
        return time.process_time() - began - drawing, drawing
