import io
from datetime import datetime

import pytest
import xlsxwriter

from generator.errors import UserError
from grader.formats.spreadsheets import csv_bytes, parse_number, parse_time, read_table, xlsx_bytes


def table(tmp_path, content):
    (tmp_path / "t").write_bytes(content)
    return read_table(tmp_path / "t")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1254"])
@pytest.mark.parametrize(("delimiter", "end"), [(";", "\r\n"), ("\t", "\n")])
def test_a_template_changes_only_where_asked(tmp_path, encoding, delimiter, end):
    text = 'Sınıf listesi\n\nNo|Adı|Not\n"007"|"Yılmaz, Çağrı"|""\n012|Gül Şen|7,5\n013|Işık|\n'
    text = text.replace("|", delimiter).replace("\n", end)
    read = table(tmp_path, text.encode(encoding))
    assert (read.header.line, read.header.find("adi"), read.decimal_mark) == (3, 1, ",")
    assert [read.number(row, 2) for row in read.rows] == [None, 7.5, None]
    expected = text.replace('""', '"9"').replace(f"013{delimiter}Işık{delimiter}{end}", "")
    assert read.filled({(4, 2): "9"}, omit=[6]) == expected.encode(encoding)


def test_text_stays_text(tmp_path):
    texts = ("=1+1", "+1", "-x", "@a", "'=b", "007", "Çağrı", "<r>&</r>")
    rows = [list("abcdefgh"), texts]
    assert table(tmp_path, csv_bytes(rows)).rows[0].cells[:4] == ("'=1+1", "'+1", "'-x", "'@a")
    assert table(tmp_path, csv_bytes(rows)).rows[0].values == texts
    assert table(tmp_path, xlsx_bytes({"a/b": rows})).rows[0].cells[:7] == texts[:7]
    assert csv_bytes([["a", -22.5, None]], decimal_comma=True) == b"a;-22,5;\r\n"


def workbook(line, column):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "id")
        sheet.write(line, column, 124, book.add_format({"num_format": "000000"}))
    return out.getvalue()


def test_a_number_keeps_the_zeros_it_is_shown_with(tmp_path):
    assert table(tmp_path, workbook(1, 0)).rows[0].get(0) == "000124"


def test_bad_tables_are_refused(tmp_path):
    for content, cause in [
        (workbook(5000, 500), "too large"),
        (workbook(1, 0)[:500], "not a table"),
        (b'id,name\n1,"Ada\n2,Bora\n', "line 2: a quotation mark"),
        (b"", "header row"),
    ]:
        with pytest.raises(UserError, match=cause):
            table(tmp_path, content)


def test_numbers():
    assert list(map(parse_number, ["8,5", "1.234,5", "1,234.5", "−2"])) == [8.5, 1234.5, 1234.5, -2]
    for text in ("1,234", "nan", "1_0", "8/10"):
        with pytest.raises(ValueError, match="write"):
            parse_number(text)


@pytest.mark.parametrize(
    "text",
    [
        "Tuesday, 2 March 2027, 2:05 PM",
        "Tuesday, March 2, 2027, 2:05\u202fPM",
        "2 Mart 2027, Salı, 14:05",
        "Salı, 2 Mart 2027, 2:05 ÖS",
        "Dienstag, 2. März 2027, 14:05",
        "2027年 03月 2日(火曜日) 14:05",
        "02.03.2027 14:05",
        "2027-03-02 14:05:00",
    ],
)
def test_times(text):
    assert parse_time(text) == datetime(2027, 3, 2, 14, 5)


@pytest.mark.parametrize("text", ["02/03/2027 14:05", "2 March 2027", "31 February 2027 14:05"])
def test_a_doubtful_time_is_not_guessed(text):
    with pytest.raises(ValueError, match="write it like"):
        parse_time(text)


@pytest.mark.parametrize(
    ("name", "encoding"), [("Ayşe Kaya", "cp1254"), ("Ömer Doğan", "cp1254"), ("Søren", "cp1252")]
)
def test_one_name_is_enough_to_tell_the_encoding(tmp_path, name, encoding):
    assert table(tmp_path, f"id,name\n1,{name}\n".encode(encoding)).rows[0].get(1) == name
