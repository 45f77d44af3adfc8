"""What Moodle's worksheet says of a student's own deadline., in the words of its source."""

import pytest

from tests.lms.classroom import (
    CLASS,
    ISIL,
    LATE,
    SAM,
    canvas_rows,
    edit,
    moodle_rows,
    read_rows,
    run,
    start,
    worked_on,
    write_rows,
    write_zip,
)
from tests.lms.fixtures import engine  # noqa: F401
from tests.support import COIN

pytestmark = pytest.mark.usefixtures("engine")
STATUS, SAMS_LINE = 4, 1 + CLASS.index(SAM)
DAYS = {
    "en": "Friday, {} March 2026, 5:00 PM",
    "tr": "{} Mart 2026, Cuma, 17:00",
    "de": "Freitag, {}. März 2026, 17:00",
}
EXTENDED = {
    "en": "Submitted for grading - Extension granted until: {} -  - ",
    "tr": "Not verilmesi için gönderildi - Şu zamana kadar ek süre tanındı : {}",
    "de": "Zur Bewertung abgegeben - Bewertet - Verlängertes Abgabeende bis: {}",
}


def worksheet(language="en", how=None):
    """Sam handed in eight hours after the class's deadline, and may have until the 20th."""
    rows, day = moodle_rows(language, [(SAM, COIN, LATE)]), DAYS[language]
    if how == "extension":
        rows[SAMS_LINE][STATUS] = EXTENDED[language].format(day.format(20))
    elif how:
        titles = ["From", "Due date" if how == "override" else "Échéance", "Cut-off"]
        for line, row in enumerate(rows):
            dates = [day.format(1), day.format(20 if line == SAMS_LINE else 14), day.format(30)]
            row[STATUS + 1 : STATUS + 1] = dates if line else titles
    return rows


def take_in(root, rows):
    return run(root, "roster", write_rows(root / "in.csv", rows), "--assignment", "hw1")


def exported(root, rows, *options):
    arguments = ("--to", "moodle", "--template", write_rows(root / "in.csv", rows), *options)
    run(root, "export", "hw1", *arguments, "-o", "out.csv")
    header, *filled = read_rows(root / "out.csv")
    column = next(i for i, title in enumerate(header) if title in ("Grade", "Not", "Bewertung"))
    return {row[2]: row[column] for row in filled}


@pytest.fixture
def root(tmp_path):
    root = start(tmp_path)
    take_in(root, worksheet())
    run(root, "generate", "hw1")
    work = worked_on((root / "release/hw1" / SAM.id / "hw1.ipynb").read_bytes(), COIN)
    name = f"{SAM.name}_{SAM.number + 1000}_assignsubmission_file/hw1.ipynb"
    run(root, "grade", "hw1", write_zip(root / "in.zip", {name: work}))
    return root


@pytest.mark.parametrize("language", DAYS)
@pytest.mark.parametrize("how", ["extension", "override", "override under an unknown title"])
def test_a_later_deadline_in_moodle_holds(root, language, how):
    assert exported(root, worksheet(language)) == {SAM.id: "15"}
    assert exported(root, worksheet(language, how)) == {SAM.id: "20"}


def test_an_older_worksheet_does_not_take_an_extension_back(root):
    assert "Later deadlines taken from Moodle: 020" in take_in(root, worksheet(how="extension"))
    assert exported(root, worksheet()) == {SAM.id: "20"}
    run(root, "extend", "hw1", SAM.id, "--undo")
    assert exported(root, worksheet()) == {SAM.id: "15"}


def test_what_a_student_typed_grants_nothing(root):
    rows = worksheet()
    rows[0][STATUS] = "Statut"
    typed = EXTENDED["en"].format(DAYS["en"].format(20))
    rows[SAMS_LINE][1], rows[SAMS_LINE][-1] = f"{SAM.name} - {typed}", typed
    assert exported(root, rows) == {SAM.id: "15"}


def test_an_extension_that_cannot_be_read_is_an_error(root):
    rows = worksheet()
    rows[SAMS_LINE][STATUS] = EXTENDED["en"].format("03/04/2026 17:00")
    said = run(root, "roster", write_rows(root / "in.csv", rows), "--assignment", "hw1", status=1)
    assert "line 5: the extension" in said


def test_the_handouts_do_not_take_the_time_of_real_work(root):
    run(root, "grade", "hw1", "release/hw1")
    assert exported(root, worksheet())[SAM.id] == "15"


def test_an_exam_is_withheld_from_a_student_whose_time_is_not_up(root):
    edit(root / "assignments/hw1.toml", "late =", "exam = true\nlate =")
    run(root, "mark", "hw1", ISIL.id, "4")
    run(root, "extend", "hw1", ISIL.id, "2099-01-01")
    run(root, "release", "hw1", "--anyway")
    assert exported(root, worksheet()) == {SAM.id: "15"}
    template = write_rows(root / "canvas.csv", canvas_rows())
    said = run(root, "export", "hw1", "--to", "canvas", "--template", template)
    assert "Left out 007: the exam is not released to them" in said
    assert exported(root, worksheet(), "--hidden") == {ISIL.id: "16", SAM.id: "15"}


@pytest.mark.parametrize(("late", "points"), [([ISIL], "20"), ([ISIL, SAM], "15")])
def test_work_that_moodle_calls_on_time_is_whatever_the_teachers_zone(root, late, points):
    rows = worksheet()
    for person in late:
        rows[1 + CLASS.index(person)][STATUS] = "Submitted for grading - 8 hours 5 mins late -  - "
    assert exported(root, rows) == {SAM.id: points}
