"""Filling an LMS's file: the right cell, or a message."""

import pytest

from fitgrade.lms.titles import is_called
from grader.formats.spreadsheets import xlsx_bytes
from tests.lms.classroom import (
    ADA,
    CLASS,
    ISIL,
    OTHER_ADA,
    SETTINGS,
    blackboard_rows,
    brightspace_rows,
    canvas_rows,
    edit,
    moodle_rows,
    read_rows,
    run,
    start,
    worked_on,
    write_rows,
)
from tests.lms.fixtures import engine  # noqa: F401
from tests.support import COIN


@pytest.fixture
def root(tmp_path):
    """Işıl has 3.3 of 5, and the first Ada 0."""
    root = start(tmp_path)
    rows = [[p.id, p.name, p.email, p.login, p.number, p.number + 1000] for p in CLASS]
    header = ["id", "name", "email", "username", "canvas_id", "moodle:hw1"]
    write_rows(root / "roster.csv", [header, *rows])
    run(root, "generate", "hw1")
    run(root, "mark", "hw1", ISIL.id, "3.3")
    run(root, "mark", "hw1", ADA.id, "0")
    return root


def export(root, lms, rows, *options, status=0, **dialect):
    write_rows(root / "in.csv", rows, **dialect)
    arguments = ("--to", lms, "--template", "in.csv", "-o", "out.csv", *options)
    said = run(root, "export", "hw1", *arguments, status=status)
    assert (root / "out.csv").exists() == (status == 0)
    return said


def changed(rows, *cells):
    for line, column, value in cells:
        rows[line][column] = value
    return rows


@pytest.mark.parametrize("title", ["hw1", "HW 1", "hw-01", "H.W. 1", "COİN FLIPS", "coinflips"])
def test_titles_that_match(title):
    assert is_called(title, ["hw1", "Coin flips"])


@pytest.mark.parametrize("title", ["HW 10", "HW 11", "HW 1.1", "HW 1 quiz", "HW", "1", "", "…"])
def test_titles_that_do_not(title):
    assert not is_called(title, ["hw1", "Coin flips", "…"])


@pytest.mark.parametrize(
    ("lms", "rows", "message"),
    [
        ("canvas", canvas_rows("HW 1 redo (812)"), "no column called 'Coin flips'"),
        ("canvas", changed(canvas_rows(), (0, 5, "Coin flips (811)")), "several columns"),
        ("canvas", changed(canvas_rows(), (2, 6, "0.00")), "maximum of 'HW 1' is 0"),
        ("canvas", changed(canvas_rows(), (2, 6, "")), "--out-of"),
        ("canvas", changed(canvas_rows(), (3, 2, ADA.id)), "line 4: its ids are of several"),
        ("canvas", changed(canvas_rows(), (3, 1, "9999")), "has the canvas_id 9999, not 4711"),
        ("canvas", changed(canvas_rows(), (3, 2, "999")), "but has the id 999"),
        ("canvas", [*canvas_rows(), canvas_rows()[3]], "is also on line 4"),
        ("canvas", canvas_rows()[:3], "no grade to fill in"),
        ("canvas", moodle_rows(), "Use --to moodle"),
        ("canvas", [["id", "name", "HW 1 (812)"], ["007", "Işıl", ""]], "not Canvas's own file"),
        ("moodle", moodle_rows(offset=2000), "the worksheet of another assignment"),
        ("moodle", changed(moodle_rows(), (1, 3, ADA.email)), "ids are of several students"),
        ("moodle", changed(moodle_rows(), (0, 6, "Scale")), "grade type to Point"),
        ("blackboard", blackboard_rows("HW 1"), "no column called"),
        ("blackboard", blackboard_rows("HW 1 [Total Pts: 20 Letter] |7"), "does not show points"),
        ("blackboard", changed(blackboard_rows(), (1, 2, "new")), "has the username new"),
        ("brightspace", brightspace_rows("HW 1 Scheme Symbol"), "no column called"),
        (
            "brightspace",
            changed(brightspace_rows(), (1, 1, "#"), (1, 2, "X"), (1, 3, "Y")),
            "name Y X",
        ),
    ],
)
def test_what_is_in_doubt_is_an_error(root, lms, rows, message):
    assert message in export(root, lms, rows, status=1)


@pytest.mark.parametrize("column", ["week 3", "812", "Week 3 (812)"])
def test_a_named_column(root, column):
    export(root, "canvas", canvas_rows("Week 3 (812)"), "--column", column)
    assert [row[5:7] for row in read_rows(root / "out.csv")[3:]] == [
        ["3.50", "13.2"],
        ["3.50", "0"],
    ]


def test_a_maximum_that_the_file_lacks(root):
    export(root, "brightspace", brightspace_rows("HW 1 Points Grade"), "--out-of", "1000")
    assert [row[5] for row in read_rows(root / "out.csv")[1:]] == ["660", "0"]


def test_a_turkish_canvas_file_stays_turkish(root):
    rows = changed(canvas_rows(), (2, 0, "    Olası Puanlar"))
    rows = [[*row[:5], *(cell.replace(".", ",") for cell in row[5:])] for row in rows]
    export(root, "canvas", rows, encoding="utf-8-sig", delimiter=";")
    before, after = ((root / name).read_bytes().splitlines() for name in ("in.csv", "out.csv"))
    assert after[:4] == [*before[:3], before[3].replace(b";;70", b";13,2;70")]


def test_a_workbook_with_a_title_comes_back_as_the_lms_wants_it(root):
    (root / "in.xlsx").write_bytes(xlsx_bytes({"grades": [["Spring term"], [], *canvas_rows()]}))
    run(root, "export", "hw1", "--to", "canvas", "--template", "in.xlsx")
    expected = canvas_rows(cells={ISIL: "13.2", ADA: "0"})[:5]
    assert read_rows(root / "lms/hw1/canvas-grades.csv") == expected


def test_the_template_is_never_overwritten(root):
    before = write_rows(root / "in.csv", canvas_rows()).read_bytes()
    arguments = ("--to", "canvas", "--template", "in.csv", "-o", "assignments/../in.csv")
    assert "never overwritten" in run(root, "export", "hw1", *arguments, status=1)
    assert (root / "in.csv").read_bytes() == before


def test_everyone_who_is_left_out_is_named(root):
    run(root, "mark", "hw1", OTHER_ADA.id, "5")
    rows = canvas_rows(cells={ADA: "EX", OTHER_ADA: "N/A"})
    rows[6][:4] = ["Stranger, A", "1", "900", "stranger"]
    said = export(root, "canvas", rows)
    for reason in (
        "012: excused in the LMS but not here",
        "013: Canvas has not assigned it to them",
        "A Stranger (line 7): no id of theirs is in roster.csv",
        "020: no row of in.csv has an id of theirs",
        "031, 044: nothing handed in",
    ):
        assert f"Left out {reason}" in said
    assert len(read_rows(root / "out.csv")) == 4


def test_a_brightspace_student_with_no_id(root):
    export(root, "brightspace", changed(brightspace_rows(), (1, 0, "#")))
    assert read_rows(root / "out.csv")[1][5] == "13.2"


def test_a_worksheet_with_its_columns_moved(root):
    export(root, "moodle", [row[::-1] for row in moodle_rows()])
    assert read_rows(root / "out.csv")[1][4:7] == ["20.00", "13.2", "…"]


def test_a_stray_nul_in_a_file_with_two_possible_separators(root):
    export(root, "blackboard", changed(blackboard_rows(), (1, 8, "pri\0vate")))
    assert read_rows(root / "out.csv")[1][7] == "13.2"


def test_blind_marking_and_a_locked_grade(root):
    rows = [[row[0], *row[4:]] for row in changed(moodle_rows(), (2, 7, "No"))]
    assert "Left out 012: Moodle has locked" in export(root, "moodle", rows)
    assert [row[:3] for row in read_rows(root / "out.csv")[1:]] == [
        ["Participant 5711", "…", "13.2"]
    ]


def test_one_worksheet_imported_for_two_assignments(root):
    (root / "assignments/hw2.toml").write_text(SETTINGS, encoding="utf-8")
    run(root, "roster", write_rows(root / "w.csv", moodle_rows(offset=2000)), "--assignment", "hw2")
    assert "the worksheet of hw2" in export(root, "moodle", moodle_rows(offset=2000), status=1)
    run(root, "roster", "w.csv", "--assignment", "hw1")
    assert "same Moodle participant" in export(root, "moodle", moodle_rows(offset=2000), status=1)
    assert "same Moodle participant" in run(root, "handout", "hw1", "--to", "moodle", status=1)


def test_comments_stay_text_and_replace_only_our_own(root):
    run(root, "mark", "hw1", ISIL.id, "--comment", '=1+1 <b>σ</b>, "x"\n[/fitgrade] first')
    rows = [row for row in moodle_rows("tr") if "李" not in row[1]]
    rows = [[cell.replace("…", "-") for cell in row] for row in rows]
    export(root, "moodle", rows, encoding="cp1254")
    rows = read_rows(root / "out.csv", "cp1254")
    assert rows[1][5] == "13.2"
    assert '<br>=1+1 &lt;b&gt;&#963;&lt;/b&gt;, "x"<br>' in rows[1][10]
    run(root, "mark", "hw1", ISIL.id, "--comment", "second")
    rows[1][10] = f"=Before. {rows[1][10]} After."
    export(root, "moodle", rows)
    comment = read_rows(root / "out.csv")[1][10]
    assert comment.startswith("'=Before. ")
    assert comment.endswith("second<br>[/fitgrade]</p> After.")
    assert "first" not in comment


def test_an_exam_leaks_nothing_until_it_is_released(root):
    edit(root / "assignments/hw1.toml", "late =", "exam = true\nlate =")
    assert "not released" in export(root, "moodle", moodle_rows(), status=1)
    for route in ("moodle", "canvas", "brightspace", "site"):
        assert "not released" in run(root, "handout", "hw1", "--to", route, "--feedback", status=1)
    export(root, "moodle", moodle_rows(), "--hidden")
    assert [(row[5], row[10]) for row in read_rows(root / "out.csv")[1:]] == [
        ("13.2", ""),
        ("0.00001", ""),
    ]
    run(root, "release", "hw1", "--feedback-only")
    export(root, "moodle", moodle_rows())
    assert "Score: 3.3 of 5" in read_rows(root / "out.csv")[1][10]


@pytest.mark.usefixtures("engine")
def test_flags_stay_with_staff_and_unseen_work_holds_a_grade_back(root):
    copied = worked_on((root / "release/hw1/007/hw1.ipynb").read_bytes(), COIN)
    (root / "013.ipynb").write_bytes(copied)
    assert "013: other data: the data cell holds" in run(root, "grade", "hw1", "013.ipynb")
    export(root, "moodle", moodle_rows())
    comment = read_rows(root / "out.csv")[3][10]
    assert "Score:" in comment
    assert not any(word in comment for word in ("007", "Işıl", "the data cell holds"))
    resubmitted = changed(moodle_rows(), (3, 8, "Monday, 5 January 2099, 9:05 AM"))
    assert "Left out 013: they handed in again" in export(root, "moodle", resubmitted)


@pytest.mark.parametrize(
    "arguments", ["--to canvas", "--template roster.csv", "--to json --column x"]
)
def test_options_that_do_not_go_together(root, arguments):
    assert "template" in run(root, "export", "hw1", *arguments.split(), status=2)
