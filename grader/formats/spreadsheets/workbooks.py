"""The sheets of a workbook as rows of text, as they are shown."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from grader.formats.spreadsheets.reading import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_ROWS,
    not_a_table,
    too_large,
)
from grader.formats.spreadsheets.table import Row

_Widths = dict[tuple[int, int], int]
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    EOFError,
    KeyError,
    RuntimeError,
    ValueError,
)


def read_sheets(path: Path, content: bytes) -> Iterator[tuple[Row, ...]]:
    try:
        padded = _padded_cells(path, content) if content.startswith(b"PK") else {}
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in workbook.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible or sheet.typ != SheetTypeEnum.WorkSheet:
                continue
            widths = padded.get(sheet.name, {})
            loaded = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            grid = loaded.to_python(skip_empty_area=False)
            yield tuple(
                Row(line, tuple(_shown(v, widths.get((line, c), 0)) for c, v in enumerate(values)))
                for line, values in enumerate(grid, 1)
            )
    except _DAMAGE:
        raise not_a_table(path) from None


def _shown(value: object, width: int) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value)).zfill(width)
    return str(value)


def _padded_cells(path: Path, content: bytes) -> dict[str, _Widths]:
    """By sheet, the cells whose format (000000) shows leading zeros, which calamine omits."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > 5 * MAX_BYTES:
            raise too_large(path)
        if "xl/workbook.xml" not in archive.namelist():
            return {}

        def elements(name: str, pattern: str) -> list[ElementTree.Element]:
            if name not in archive.namelist():
                return []
            return ElementTree.fromstring(archive.read(name)).findall(pattern)

        zeros = {
            number_format.get("numFmtId"): len(code)
            for number_format in elements("xl/styles.xml", "{*}numFmts/*")
            if re.fullmatch("0{1,30}", code := number_format.get("formatCode", "").split(";")[0])
        }
        styles = {
            str(index): zeros.get(style.get("numFmtId"), 0)
            for index, style in enumerate(elements("xl/styles.xml", "{*}cellXfs/*"))
        }
        parts = {
            link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/")
            for link in elements("xl/_rels/workbook.xml.rels", "*")
        }
        return {
            sheet.get("name", ""): _widths(path, archive, parts[link], styles)
            for sheet in elements("xl/workbook.xml", "{*}sheets/*")
            for attribute, link in sheet.items()
            if attribute.endswith("}id")
        }


def _widths(path: Path, archive: zipfile.ZipFile, part: str, styles: dict[str, int]) -> _Widths:
    widths = {}
    lines = columns = 0
    with archive.open(part) as file:
        for _, element in ElementTree.iterparse(file):
            place = re.fullmatch(r"([A-Z]{1,3})(\d+)", element.get("r", ""))
            if place and len(element):
                line = int(place[2])
                column = sum(26**i * (ord(c) - 64) for i, c in enumerate(reversed(place[1])))
                lines, columns = max(lines, line), max(columns, column)
                # Calamine fills the whole rectangle, so one far-off cell could exhaust memory.
                if lines > MAX_ROWS or lines * columns > MAX_CELLS:
                    raise too_large(path)
                if width := styles.get(element.get("s", "0")):
                    widths[line, column - 1] = width
            element.clear()
    return widths
