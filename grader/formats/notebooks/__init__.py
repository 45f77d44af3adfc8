"""Reading notebooks as tools really save them."""

from grader.formats.notebooks.model import Cell, Notebook, UnreadableError
from grader.formats.notebooks.reading import MAX_BYTES, read_notebook

__all__ = ["MAX_BYTES", "Cell", "Notebook", "UnreadableError", "read_notebook"]
