"""Reading notebooks as tools really save them."""

from grader.notebooks.model import Cell, Notebook, UnreadableError
from grader.notebooks.reading import MAX_BYTES, read_notebook

__all__ = ["MAX_BYTES", "Cell", "Notebook", "UnreadableError", "read_notebook"]
