"""The one place where tables are read and written: CSV, TSV and workbooks."""

from grader.formats.spreadsheets.reading import read_table
from grader.formats.spreadsheets.table import Row, Table
from grader.formats.spreadsheets.text import fold, inert, words
from grader.formats.spreadsheets.values import parse_number, parse_time
from grader.formats.spreadsheets.writing import Value, csv_bytes, xlsx_bytes

__all__ = [
    "Row",
    "Table",
    "Value",
    "csv_bytes",
    "fold",
    "inert",
    "parse_number",
    "parse_time",
    "read_table",
    "words",
    "xlsx_bytes",
]
