"""Handing out an instructor's own data file: whole, subsampled or perturbed."""

import inspect
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

import numpy as np

from generator.authoring import Array, Rng
from generator.errors import UserError, suggest
from grader.formats.spreadsheets import Row, Table, parse_number, read_table

_GAPS = frozenset(("", "-", "na", "n/a", "nan", "null", "#n/a", "#na", "<na>", "-nan"))
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def own_data(
    path: str | Path,
    rng: Rng | None = None,
    *,
    rows: int | None = None,
    noise: Mapping[str, float] = {},
    columns: Sequence[str] = (),
    names: Sequence[str] = (),
) -> dict[str, Array]:
    """The columns of a CSV file, a text table or a workbook, for a `data` function to return.

    Args:
        path: The file, relative to the solution's own folder.
        rng: The function's ``rng``. Needed for ``rows`` and ``noise``.
        rows: How many rows each student gets. They are drawn at random and stay in order.
        noise: For each column named, the standard deviation of the normal noise added to it.
        columns: The columns to hand out. By default, all.
        names: The names of the columns, for a file with no header row.
    """
    caller = inspect.currentframe()
    solution = caller and caller.f_back and caller.f_back.f_globals.get("__file__")
    file = Path(solution or "solution").parent / path
    stamp = file.stat().st_mtime_ns if file.exists() else 0
    table = dict(_read(file, stamp, tuple(columns), tuple(names)))
    if rows is None and not noise:
        return table
    if rng is None:
        raise UserError("`rows` and `noise` need the function's rng: own_data(path, rng, …)")
    if rows is not None:
        count = len(next(iter(table.values())))
        if not 0 < rows <= count:
            raise UserError(f"{file} has {count} rows, so `rows` cannot be {rows}")
        chosen = np.sort(rng.choice(count, rows, replace=False))
        table = {name: column[chosen] for name, column in table.items()}
    numeric = [name for name, column in table.items() if column.dtype.kind in "if"]
    for name, width in noise.items():
        if name not in numeric:
            raise UserError(f"{file} has no column of numbers `{name}`. {suggest(name, numeric)}")
        table[name] = _perturbed(table[name], width, rng)
    return table


def _perturbed(column: Array, width: float, rng: Rng) -> Array:
    """The column plus Gaussian noise of standard deviation ``width``.

    It is rounded to as many decimals as the file has, or as many as the noise needs to show.
    """
    exponents = (Decimal(repr(value)).as_tuple().exponent for value in column.tolist())
    decimals = max((-each for each in exponents if isinstance(each, int)), default=0)
    needed = -math.floor(math.log10(width)) if width > 0 else 0
    noisy = (column + rng.normal(0, width, column.size)).round(max(decimals, needed))
    return noisy.astype(int) if column.dtype.kind == "i" and needed <= 0 else noisy


@lru_cache(maxsize=32)
def _read(
    file: Path, _stamp: int, columns: tuple[str, ...], names: tuple[str, ...]
) -> Mapping[str, Array]:
    return read_columns(file, columns, names)


def read_columns(
    file: Path, columns: Sequence[str] = (), names: Sequence[str] = ()
) -> dict[str, Array]:
    """Whole numbers, numbers or text, as each column's cells are. A gap is NaN, or in text None."""
    table = read_table(file)
    header, rows = _header_and_rows(table, bool(names))
    if names:
        header = Row(0, tuple(names))
    elif all(_is_number(value) for value in header.values if value):
        raise UserError(
            f"{table.where(header)} holds numbers where the columns' names should be. "
            'Add a header row, or pass names=("x", "y")'
        )
    if not rows:
        raise UserError(f"{file} has no rows below its header. Check that it is the right file")
    for row in rows:
        if any(row.values[len(header.cells) :]):
            raise UserError(f"{table.where(row)} has more cells than there are columns. Mend it")
    titles = [title for title in header.values if title]
    if twice := next((title for title in titles if titles.count(title) > 1), None):
        raise UserError(f"{table.where(header)} names `{twice}` twice. Rename one")
    found = {}
    for name in columns or titles:
        index = header.values.index(name) if name in titles else header.find(name)
        if index is None:
            raise UserError(f"{file} has no column `{name}`. {suggest(name, titles)}")
        found[name] = _column(table, rows, index, name)
        found[name].flags.writeable = False  # it is kept for the next student
    return found


def _header_and_rows(table: Table, has_no_header: bool) -> tuple[Row, list[Row]]:
    """The header and the data rows, without ``#`` comments.

    Columns that are lined up with spaces, as instruments and catalogues write them, are split.
    """
    lines = [table.header, *table.rows]
    body = [row for row in lines if not (row.raw or "").lstrip().startswith("#")]
    is_spaced = body and all(len(row.cells) == 1 for row in body[-5:])
    if is_spaced and any(map(_is_number, body[-1].values[0].split())):
        lines = [replace(r, cells=tuple((r.raw or r.values[0]).split())) for r in table.all_rows]
        width = len(body[-1].values[0].split())
        lines = [row for row in lines if row.cells] if width > 1 else [table.header, *table.rows]
    comments = _comments(table, lines, has_no_header)
    body = [row for row in lines if row.line not in comments]
    if has_no_header or not body:
        return table.header, body
    above = [row for row in lines if row.line < body[0].line]
    if above and any(map(_is_number, body[0].values)):
        first, *rest = above[-1].values
        cells = [first.lstrip("# "), *rest] if first.strip("#") or not is_spaced else rest
        return Row(above[-1].line, tuple(cells)), body
    return body[0], body[1 + _has_units_row(body[1:]) :]


def _comments(table: Table, lines: Sequence[Row], has_no_header: bool) -> set[int]:
    """The lines that begin with ``#``, except data such as ``#N/A`` and ``#12``."""
    marked = [row for row in lines if row.get(0).startswith("#") and row.raw]
    plain = [row for row in lines if not (row.get(0).startswith("#") and row.raw)]
    width = len(plain[0].cells) if plain else 0
    firsts = [row.get(0) for row in plain[not has_no_header :] if row.get(0)]
    is_numeric = firsts and sum(map(_is_number, firsts)) > len(firsts) / 2
    comments = set()
    for row in marked:
        first = row.get(0)
        is_full = len(row.cells) == width and re.match(r"#\w", first)
        if is_full and re.fullmatch(r"#(N/?A|[A-Z/0]+[!?])", first, re.IGNORECASE):
            continue
        if not is_full or is_numeric or row.line < plain[0].line:
            comments.add(row.line)
        elif firsts and not re.match(r"#\d", first):
            raise UserError(
                f"{table.where(row)} may be data or a comment. Put a space after the # of a "
                "comment, or respell the label"
            )
    return comments


def _has_units_row(rows: Sequence[Row]) -> bool:
    """Whether the first has words, and no number, where the others have numbers."""
    rest = rows[1:21]
    places = [
        at
        for at in range(len(rest[0].cells) if rest else 0)
        if sum(_is_number(row.get(at)) for row in rest) > len(rest) / 2
    ]
    cells = [rows[0].get(at) for at in places if rows[0].get(at).casefold() not in _GAPS]
    return bool(cells) and not any(re.match(r"[-+.,<>#]?\d(?!0?[/^])|#", each) for each in cells)


def _column(table: Table, rows: Sequence[Row], index: int, name: str) -> Array:
    cells = [row.get(index) for row in rows]
    filled = [cell for cell in cells if cell.casefold() not in _GAPS]
    if sum(map(_is_number, filled)) <= len(filled) / 2:
        # Among words, a dash is one too.
        text = [None if each != "-" and each.casefold() in _GAPS else each for each in cells]
        return np.array(text, dtype=object if None in text else str)
    # 1,234 is read by the decimal mark of the table's other numbers.
    clear = (cell for row in rows for cell in row.values if not _AMBIGUOUS.fullmatch(cell))
    marks = {found[1] for cell in clear if (found := re.fullmatch(r"[+-]?\d*([.,])\d+", cell))}
    numbers = []
    for row, cell in zip(rows, cells, strict=True):
        try:
            numbers.append(math.nan if cell.casefold() in _GAPS else _number(cell, marks))
        except ValueError as error:
            raise UserError(f"{table.where(row)}: {cell[:80]!r} under {name!r} {error}") from None
    is_whole = all(re.fullmatch(r"[+-]?\d{1,15}", cell) for cell in cells)
    return np.array(numbers, dtype=int if is_whole else float)


def _number(cell: str, marks: set[str]) -> float:
    if marks == {","} and _AMBIGUOUS.fullmatch(cell):
        if "." in cell:
            raise ValueError("has a point, but the other numbers have commas; write it as they are")
        return float(cell.replace(",", "."))
    return parse_number(cell)


def _is_number(text: str) -> bool:
    try:
        parse_number(text)
    except ValueError:
        return bool(_AMBIGUOUS.fullmatch(text))
    return True
