"""A table as it was saved, with all that is needed to write it back."""

import csv
import io
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from generator.errors import UserError
from grader.formats.spreadsheets.text import clean, fold
from grader.formats.spreadsheets.values import parse_number, parse_time


@dataclass(frozen=True)
class Row:
    line: int
    """Where the row starts in the file, from 1."""
    cells: tuple[str, ...]
    """As saved, padding included."""
    raw: str | None = None
    """The row's own text with its line end; ``None`` in a workbook."""

    @cached_property
    def values(self) -> tuple[str, ...]:
        """The cells, trimmed."""
        return tuple(map(clean, self.cells))

    def get(self, column: int | None) -> str:
        """The trimmed cell, or "" where the row or the table has no such column."""
        return self.values[column] if column is not None and column < len(self.cells) else ""

    def find(self, *names: str) -> int | None:
        """The column of the first of ``names`` in this row, whatever its case or accents."""
        folded = [fold(value) for value in self.values]
        return next((folded.index(name) for name in map(fold, names) if name in folded), None)


@dataclass(frozen=True)
class Table:
    path: Path
    header: Row
    all_rows: tuple[Row, ...]
    """Titles, the header and empty rows too."""
    encoding: str = "utf-8"
    bom: bool = True
    delimiter: str = ","

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """The rows below the header that say something. Rules and repeated headers do not."""
        return tuple(
            row
            for row in self.all_rows
            if row.line > self.header.line
            and any(value.strip("-=_` ") for value in row.values)
            and row.values != self.header.values
        )

    @cached_property
    def decimal_mark(self) -> str:
        """The decimal mark that the table's numbers use; with none, "," beside semicolons."""
        marks = [
            found[1]
            for row in self.rows
            for value in row.values
            if (found := re.fullmatch(r"\d+([.,])\d\d?", value))
        ]
        return max(".,", key=marks.count) if marks else "," if self.delimiter == ";" else "."

    def where(self, row: Row) -> str:
        """The start of a message about ``row``."""
        return f"{self.path}, line {row.line}"

    def number(self, row: Row, column: int) -> float | None:
        """The cell as a number, or ``None`` if it is blank or a dash."""
        try:
            return None if row.get(column) in ("", "-") else parse_number(row.get(column))
        except ValueError as error:
            raise self._bad_cell(row, column, error) from None

    def time(self, row: Row, column: int) -> datetime | None:
        """The cell as a date and time, or ``None`` if it is blank or a dash."""
        try:
            return None if row.get(column) in ("", "-") else parse_time(row.get(column))
        except ValueError as error:
            raise self._bad_cell(row, column, error) from None

    def filled(self, changes: Mapping[tuple[int, int], str], omit: Collection[int] = ()) -> bytes:
        """The file with the cells at ``(line, column)`` changed and the lines ``omit`` left out.

        Other rows keep their bytes. Changes are written as given, so pass users' text through
        ``inert``. A workbook comes back as CSV, which is what an LMS takes.
        """
        by_line: dict[int, dict[int, str]] = {}
        for (line, column), value in changes.items():
            by_line.setdefault(line, {})[column] = value
        omitted = set(omit)
        text = "".join(
            self._text(row, by_line.get(row.line, {}))
            for row in self.all_rows
            if row.line not in omitted
        )
        try:
            return ("\ufeff" * self.bom + text).encode(self.encoding)
        except UnicodeEncodeError as error:
            raise UserError(
                f"{self.path} is saved as {self.encoding}, which has no "
                f"{error.object[error.start]!r}. Save it as CSV UTF-8 and run the command again."
            ) from None

    def _text(self, row: Row, changes: Mapping[int, str]) -> str:
        if row.raw is not None and not changes:
            return row.raw
        width = max(len(row.cells), len(self.header.cells), max(changes, default=0) + 1)
        cells = dict(enumerate(row.cells)) | dict(changes)
        raw = row.raw or "\r\n"
        all_quoted = raw.startswith('"') and raw.count('"') >= 2 * len(row.cells)
        out = io.StringIO()
        csv.writer(
            out,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_ALL if all_quoted else csv.QUOTE_MINIMAL,
        ).writerow(cells.get(column, "") for column in range(width))
        return out.getvalue().removesuffix("\r\n") + raw[len(raw.rstrip("\r\n")) :]

    def _bad_cell(self, row: Row, column: int, error: ValueError) -> UserError:
        title = self.header.get(column)
        return UserError(f"{self.where(row)}: {row.get(column)[:80]!r} under {title!r} {error}.")
