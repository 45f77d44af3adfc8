"""New tables. A ``str`` is always written as text, whatever it looks like."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from grader.formats.spreadsheets.text import inert

Value = str | int | float | None
_Rows = Iterable[Sequence[Value]]


def csv_bytes(rows: _Rows, *, decimal_comma: bool = False) -> bytes:
    """UTF-8, with the byte-order mark that Excel needs if any text is not ASCII.

    ``decimal_comma`` writes 8,5 between semicolons, for a Turkish, French or German Excel.
    """

    def cell(value: Value) -> str:
        if value is None or isinstance(value, str):
            return inert(value or "")
        return f"{value:.15g}".replace(".", "," if decimal_comma else ".")

    out = io.StringIO()
    writer = csv.writer(out, delimiter=";" if decimal_comma else ",")
    writer.writerows(map(cell, row) for row in rows)
    text = out.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", errors="replace")


def xlsx_bytes(sheets: Mapping[str, _Rows]) -> bytes:
    """A workbook with these sheets, each with its first row as a frozen header."""
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        text = workbook.add_format({"num_format": "@"})
        heading = workbook.add_format({"num_format": "@", "bold": True})
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(re.sub(r"[][:*?/\\']", "-", name)[:31])
            for line, row in enumerate(rows):
                for column, value in enumerate(row):
                    if isinstance(value, int | float):
                        sheet.write_number(line, column, value)
                    elif value:
                        # XlsxWriter takes a string of the form <r>…</r> for its own markup.
                        plain = f"{value} " if value.startswith("<r>") else value
                        sheet.write_string(line, column, plain, text if line else heading)
            sheet.freeze_panes(1, 0)
            sheet.autofit()
    return out.getvalue()
