"""A statement's named cells, and the checks, written answers and worked text that are at them."""

import re
from collections import Counter
from collections.abc import Sequence

from generator.cells import NotebookCell, name_of
from generator.errors import AuthorError, suggest
from generator.evaluation import Evaluation
from generator.exercise import Exercise
from generator.language import points_text
from generator.nodes import Answer, Check, Worked

TEST_LINE = re.compile(r"^# Test ([\w.-]+): [\d.e+-]+ \w+$", re.MULTILINE)
"""Says what a cell's checks are worth. It also names the cell, where an editor drops metadata."""


def require_named_cells(exercise: Exercise, cells: Sequence[NotebookCell], language: str) -> None:
    """Raise `AuthorError` unless each cell that the solution names is there, once."""
    path = exercise.statement(language).path
    for name, count in Counter(filter(None, map(name_of, cells))).items():
        if count > 1:
            raise AuthorError(f"{path} has {count} cells named {name}. Rename all but one.")
    kinds = {name_of(cell): cell["cell_type"] for cell in cells if name_of(cell)}
    parts: tuple[Answer | Worked, ...] = (*exercise.placed, *exercise.worked)
    for part in parts:
        if part.at not in kinds or (isinstance(part, Check) and kinds[part.at] != "code"):
            raise AuthorError(
                f"{part.place}: {path} has no fitting cell named {part.at}. Begin one with "
                f"```python cell={part.at}. {suggest(part.at, kinds.keys() - {part.at})}"
            )


def head_tests(exercise: Exercise, cells: Sequence[NotebookCell], language: str) -> None:
    """Give each cell that has checks its `TEST_LINE`."""
    points: dict[str, float] = {}
    for check in (each for each in exercise.asked if isinstance(each, Check) and each.at):
        points[check.at] = points.get(check.at, 0) + exercise.points(check)
    for cell in cells:
        if (name := name_of(cell)) in points:
            lines = [f"# Test {name}: {points_text(round(points[name], 3), language)}"]
            # A cell magic must stay on the first line.
            lines.insert(not cell["source"].startswith("%%"), cell["source"])
            cell["source"] = "\n".join(lines).strip("\n")


def fill_in(truth: Evaluation, cells: Sequence[NotebookCell]) -> None:
    """Put the author's own text in each cell for which the solution has it."""
    texts = {part.at: part for part in truth.exercise.worked}
    for cell in cells:
        if part := texts.get(name_of(cell)):
            cell["source"] = str(truth.call(part)).strip("\n")
