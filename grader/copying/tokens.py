"""Code as runs of tokens, in which the names of variables, comments and layout do not show."""

import builtins
import keyword
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from generator.data_cell import is_data_cell
from generator.handout import own_part
from grader.formats.notebooks.model import Notebook

RUN = 12
"""Tokens in one run: about a line."""
MOST_CHARACTERS = 100_000
"""Of one notebook's code. The rest is not compared."""

Runs = NDArray[np.uint64]

# Not the tokenize module: it gives up at the first slip, and cells hold magics.
_TOKEN = re.compile(
    r"(?P<comment>#.*)"
    r"""|(?P<string>[bfruBFRU]{0,2}(?:(?P<quotes>"{3}|'{3})(?s:.*?)(?:(?P=quotes)|\Z)"""
    r"""|"(?:\\.|[^"\n])*+"?|'(?:\\.|[^'\n])*+'?))"""
    r"|(?P<number>(?:\d[\d_]*+\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)"
    r"|\.\w++|(?P<name>\w++)|\S"
)
_KEPT = frozenset((*keyword.kwlist, *dir(builtins)))
_WEIGHTS = np.array([pow(0x9E3779B97F4A7C15, n + 1, 2**64) for n in range(RUN)], dtype=np.uint64)


def own_code(notebook: Notebook) -> list[str]:
    """The code cells, without the data cell and the self-check."""
    cells, room = [], MOST_CHARACTERS
    for cell in notebook.cells:
        if cell.kind == "code" and room > 0 and not is_data_cell(cell.source):
            cells.append(own_part(cell.source)[:room])
            room -= len(cell.source)
    return cells


@lru_cache(maxsize=64)
def runs(source: str) -> Runs:
    """A hash for the run that starts at each token."""
    codes = np.array([_code(text) for text, _ in _tokens(source)], dtype=np.uint64)
    return np.convolve(codes, _WEIGHTS, "valid") if len(codes) >= RUN else codes[:0]


def lines_holding(source: str, wanted: Runs) -> set[int]:
    """The lines, from 0, that lie mostly within the ``wanted`` runs."""
    starts = np.flatnonzero(np.isin(runs(source), wanted))
    if not len(starts):
        return set()
    breaks = [found.start() for found in re.finditer("\n", source)]
    lines = np.searchsorted(breaks, [offset for _, offset in _tokens(source)])
    covered = np.unique(starts[:, None] + np.arange(RUN))
    shared = np.bincount(lines[covered], minlength=lines[-1] + 1)
    return set(np.flatnonzero(2 * shared > np.bincount(lines)).tolist())


def _tokens(source: str) -> Iterator[tuple[str, int]]:
    for token in _TOKEN.finditer(source):
        kind, text = token.lastgroup, token[0]
        if kind != "comment":
            yield (f"<{kind}>" if kind and text not in _KEPT else text), token.start()


@lru_cache(maxsize=4096)
def _code(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
