import csv

import pytest

from grader.formats.spreadsheets import read_table, xlsx_bytes
from tests.term.lab import RIGHT

TEXTS = {"001": '=HYPERLINK("x")', "002": "Two,\nlines; so.", "007": "Çünkü kare."}


@pytest.fixture
def lab(make_lab):
    lab = make_lab(essay=True)
    for student, text in TEXTS.items():
        lab.hand_in(student, f"{RIGHT}reason = {text!r}")
    return lab


def read(path):
    table = read_table(path)
    return [dict(zip(table.header.values, row.values, strict=True)) for row in table.rows]


@pytest.fixture
def rows(lab):
    lab.run("sheets", "hw1", "--ta", "Kim")
    return read(lab.root / "reports/sheets/hw1-kim.xlsx")


def save(lab, rows, name="back.csv", encoding="utf-8", delimiter=",", title=""):
    with (lab.root / name).open("w", encoding=encoding, errors="replace", newline="") as file:
        file.write(title)
        csv.writer(file, delimiter=delimiter).writerows([rows[0], *map(dict.values, rows)])
    return name


def test_sheets_split_the_work_keep_text_as_text_and_are_never_overwritten(lab):
    lab.run("sheets", "hw1", "--ta", "Kim", "--ta", "../Öz", "--to", "csv")
    kim, oz = (lab.root / f"reports/sheets/hw1-{name}.csv" for name in ("kim", "oz"))
    assert {row["id"]: row["text"] for row in read(kim) + read(oz)} == TEXTS
    assert (len(read(kim)), len(read(oz))) == (2, 1)
    assert "'=HYPERLINK" in kim.read_text(encoding="utf-8")
    assert "exists" in lab.run("sheets", "hw1", "--ta", "Kim", "--to", "csv", code=1)


def test_a_workbook_comes_back_and_is_recorded_as_its_markers(lab, rows):
    rows[0] |= {"points": 1.5, "comment": "Say more."}
    rows[1] |= {"points": 0}
    table = [list(rows[0]), *(list(row.values()) for row in reversed(rows))]
    (lab.root / "back.xlsx").write_bytes(xlsx_bytes({"marks": table}))
    assert "Would enter 2" in lab.run("import-marks", "hw1", "back.xlsx", "--dry-run")
    assert lab.scores() == [None, None, None]
    assert "Still to mark: 1" in lab.run("import-marks", "hw1", "back.xlsx")
    assert lab.scores() == [11.5, 10, None]
    assert "Say more." in lab.page("001")
    assert "Kim  001  square.reason: 1.5 of 2  (back.xlsx, line 4)" in lab.run("history", "hw1")
    assert "Entered 0" in lab.run("import-marks", "hw1", "back.xlsx")


@pytest.mark.parametrize("encoding", ["cp1254", "cp1252", "utf-16"])
def test_a_sheet_as_excel_saves_it(lab, rows, encoding):
    for row, points in zip(rows, ("1,5", " 2 ", "0,25"), strict=True):
        row |= {"id": row["id"].lstrip("0"), "points": points}
    rows = [{name.upper(): value for name, value in reversed(row.items())} for row in rows]
    lab.run("import-marks", "hw1", save(lab, rows, "back.csv", encoding, ";", "Marks\r\n\r\n"))
    assert lab.scores() == [11.5, 12, 10.25]


def test_each_bad_row_is_reported_and_the_good_one_entered(lab, rows):
    bad = [
        *(({"points": each}, "look like a date") for each in ("1-May", "01.05", "01.May", "46143")),
        ({"points": "2027-05-01 00:00:00"}, "look like a date"),
        ({"points": "2.5"}, "from 0 to 2"),
        ({"points": "-1"}, "from 0 to 2"),
        ({"points": "1/2"}, "not a number"),
        ({"points": "1", "id": "002"}, "its `ref` is for 001"),
        ({"points": "1", "name": "Deniz Invented"}, "its `ref` is for 001"),
        ({"points": "1", "answer": "square.rim"}, "its `ref` is for 001"),
        ({"points": "1", "ref": ""}, "`ref` is missing"),
        ({"points": "1", "ref": rows[0]["ref"].replace("r1-", "r2-")}, "no answer of this"),
    ]
    sheet = [*(rows[0] | change for change, _ in bad), rows[2] | {"points": "2"}]
    said = lab.run("import-marks", "hw1", save(lab, sheet), code=1).splitlines()[-len(bad) :]
    for number, (line, (_, cause)) in enumerate(zip(said, bad, strict=True), start=2):
        assert f"back.csv, line {number}: " in line
        assert cause in line
    assert lab.scores() == [None, None, 12]


def test_a_mark_changed_since_is_replaced_only_when_asked(lab, rows):
    lab.run("mark", "hw1", "001", "reason", "2")
    lab.run("mark", "hw1", "002", "reason", "2", "--comment", "Mine.")
    lab.run("mark", "hw1", "007", "reason", "2")
    sheet = save(lab, [rows[0] | {"points": "1"}, rows[1] | {"comment": "Kim's."}, rows[2]])
    said = lab.run("import-marks", "hw1", sheet, code=1)
    assert "says 1, but the points were set to 2 by prof" in said
    assert "the comment was changed to 'Mine.'" in said
    assert lab.scores() == [12, 12, 12]
    lab.run("import-marks", "hw1", sheet, "--overwrite")
    assert (lab.scores(), lab.grade("002").marks[-1].comment) == ([11, 12, 12], "Kim's.")


def test_an_untouched_row_never_reverts_a_later_change(lab):
    lab.run("sheets", "hw1", "--answer", "rim")
    rows = read(lab.root / "reports/sheets/hw1-marks.xlsx")
    lab.run("mark", "hw1", "001", "rim", "1")
    lab.run("import-marks", "hw1", save(lab, [rows[0], rows[1] | {"points": "3"}]), "--overwrite")
    assert [lab.grade(each).marks[1].points for each in TEXTS] == [1, 3, 4]


def test_sheets_that_disagree_enter_neither_mark(lab, rows):
    one = save(lab, [rows[0] | {"points": "1"}, rows[1] | {"points": "1"}], "one.csv")
    two = save(lab, [rows[0] | {"points": "2"}, rows[1] | {"points": "1.0"}], "two.csv")
    said = lab.run("import-marks", "hw1", one, two, "--overwrite", code=1)
    assert "one.csv, line 2 (001, square.reason) says 1; two.csv, line 2" in said
    assert lab.scores() == [None, 11, None]


def test_a_new_attempt_or_a_reweighting_since_is_reported(lab, rows):
    lab.hand_in("001", f"{RIGHT}reason = 'Other words.'")
    assert "handed in again" in lab.run(
        "import-marks", "hw1", save(lab, [rows[0] | {"points": "1"}]), code=1
    )
    lab.set("[points]\nsquare.reason = 10")
    lab.run("regrade", "hw1", "--yes")
    assert "what it is worth" in lab.run(
        "import-marks", "hw1", save(lab, [rows[1] | {"points": "2"}]), code=1
    )
    assert lab.scores() == [None, None, None]


def test_a_file_that_is_no_sheet_stops_the_import(lab, rows):
    good = save(lab, [rows[0] | {"points": "1"}])
    assert "roster.csv does not have" in lab.run("import-marks", "hw1", good, "roster.csv", code=1)
    assert lab.grade("001").score is None
