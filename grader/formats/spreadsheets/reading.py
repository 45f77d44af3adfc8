"""From a file, as someone saved it, to a table with a header."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from generator.errors import UserError
from grader.formats.spreadsheets.table import Row, Table

MAX_BYTES = 20 * 2**20
MAX_ROWS = 100_000
MAX_CELLS = 2_000_000
_HEADER_WITHIN = 50
_DELIMITERS = ",;\t|"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# What spreadsheets save. A few names are too little text to tell all known encodings apart.
# cp1254 stands for cp1252 too: it trades only Icelandic letters and ž for Turkish ones.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1254 cp1251 cp1253 cp932"


def read_table(
    path: Path, is_header: Callable[[Row], bool] | None = None, expected: str = "a header row"
) -> Table:
    """The table in a CSV, TSV, xlsx, xls or ods file, whatever the file is called.

    Its header is the first row that ``is_header`` accepts, on the first sheet that has one; by
    default, the first row that is about as full as any. ``expected`` words that row for the error.
    """
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(content) > MAX_BYTES:
        raise too_large(path)
    if content.startswith(_WORKBOOKS):
        from grader.formats.spreadsheets.workbooks import read_sheets

        for rows in read_sheets(path, content):
            if header := _header(rows, is_header):
                return Table(path, header, rows)
    else:
        text, encoding, bom = _decode(path, content)
        delimiter = _delimiter(text)
        rows = tuple(_rows(path, text, delimiter))
        if header := _header(rows, is_header):
            return Table(path, header, rows, encoding, bom, delimiter)
    raise UserError(
        f"{path} does not have {expected}. Add one, or check that it is the right file."
    )


def too_large(path: Path) -> UserError:
    return UserError(
        f"{path} is too large for a table: the limits are {MAX_BYTES >> 20} MB, {MAX_ROWS:,} rows "
        f"and {MAX_CELLS:,} cells. Save only the rows and columns that are needed."
    )


def not_a_table(path: Path) -> UserError:
    return UserError(f"{path} is not a table that can be read. Save it as CSV or xlsx.")


def _decode(path: Path, content: bytes) -> tuple[str, str, bool]:
    """The text, the encoding that writes it back, and whether a byte-order mark came first."""
    encoding = "utf-8" if _is_utf8(content) else _guessed_encoding(content)
    # Codecs that name the byte order leave the mark in the text, so it can be written back.
    utf16 = "utf-16-be" if content.startswith(b"\xfe\xff") else "utf-16-le"
    encoding = {"utf-8-sig": "utf-8", "utf-16": utf16}.get(encoding or "", encoding or "utf-8")
    try:
        text = content.decode(encoding)
    except UnicodeError:
        raise not_a_table(path) from None
    return text.removeprefix("\ufeff"), encoding, text.startswith("\ufeff")


def _is_utf8(content: bytes) -> bool:
    """Most tables are, and asking chardet would add a twentieth of a second to every command."""
    try:
        return "\0" not in content.decode()  # UTF-16 can pass for UTF-8, but for its zeros
    except UnicodeError:
        return False


def _guessed_encoding(content: bytes) -> str | None:
    import chardet

    return chardet.detect(
        content,
        max_bytes=MAX_BYTES,
        include_encodings=_ENCODINGS.split(),
        no_match_encoding="cp1254",
        compat_names=False,
    )["encoding"]


def _delimiter(text: str) -> str:
    if stated := re.match(r'"?sep=([,;\t|])', text, re.IGNORECASE):
        return stated[1]
    sample = "\n".join(text[:20_000].replace("\0", "").splitlines()[:_HEADER_WITHIN])
    unquoted = re.sub(r'"[^"]*"', "", sample)
    present = sorted((d for d in _DELIMITERS if d in unquoted), key=unquoted.count, reverse=True)
    if len(present) < 2:
        return present[0] if present else ","
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=present, method="consistency")
    return str(dialect.delimiter) if dialect and dialect.delimiter else present[0]


def _rows(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    if text.count(delimiter) > MAX_CELLS or max(map(text.count, "\r\n")) > 11 * MAX_ROWS:
        raise too_large(path)
    lines = io.StringIO(text, newline="").readlines()
    while lines and not lines[-1].strip(f"{delimiter}\r\n") and len(lines) > MAX_ROWS:
        lines.pop()  # Excel can save its whole grid of empty rows.
    if len(lines) > MAX_ROWS:
        raise too_large(path)
    # The extra line is swallowed only by a quote that is never closed.
    reader = csv.reader([*lines, "\n"], delimiter=delimiter, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if start == len(lines):
                return
            if reader.line_num > len(lines):
                raise csv.Error
            yield Row(start + 1, tuple(cells), "".join(lines[start : reader.line_num]))
            start = reader.line_num
    except csv.Error:
        raise UserError(
            f"{path}, line {start + 1}: a quotation mark is never closed, or a cell is far too "
            "long. Mend that line."
        ) from None


def _header(rows: Sequence[Row], is_header: Callable[[Row], bool] | None) -> Row | None:
    top = [row for row in rows[: 20 * _HEADER_WITHIN] if any(row.cells)][:_HEADER_WITHIN]
    if is_header:
        return next(filter(is_header, top), None)
    filled = [sum(map(bool, row.values)) for row in top]
    return next(
        (r for r, count in zip(top, filled, strict=True) if count > 0.7 * max(filled)), None
    )
