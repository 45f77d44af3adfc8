"""The edition of a notebook that does not say which it is, such as another grader's handout."""

import re
from collections.abc import Iterable, Mapping

from generator.cells import NotebookCell, is_locked, markdown_to_cells, name_of
from generator.statement import Statement
from grader.formats.notebooks import Notebook
from grader.marking.layout.matching import lines_of

_RAW = re.compile(r"\{% (?:end)?raw %\}")


def likeliest(notebook: Notebook, statements: Mapping[int, Iterable[Statement]]) -> int:
    """The one with most of its cells there and fewest absent. Of equals, the first."""
    names = {cell.name for cell in notebook.cells if cell.name}
    lines = {line for cell in notebook.cells for line in lines_of(cell.kind, cell.source)}

    def evidence(cell: NotebookCell) -> int:
        kind = cell["cell_type"]
        own = lines_of(kind, _RAW.sub("", cell["source"]))
        is_to_fill_in = name_of(cell) and not is_locked(cell)
        if is_to_fill_in or all(kind == "code" and each.startswith("#") for each in own):
            return name_of(cell) in names
        return 1 if lines.issuperset(own) else -1

    def likeness(number: int) -> int:
        return sum(evidence(cell) for e in statements[number] for cell in markdown_to_cells(e.body))

    return max(statements, key=likeness)
