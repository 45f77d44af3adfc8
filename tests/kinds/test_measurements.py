"""Answers that rest on a student's own readings."""

import shutil
import statistics

import pytest

from grader.course import open_course
from tests.kinds.lab import example, graded, marker, standing
from tests.support import hand_in, invoke

pytestmark = pytest.mark.usefixtures("engines_opened")

OWN = [2.11, 1.93, 2.04, 2.00, 1.99, 2.07, 1.95, 2.02, 2.09]
REST = "\nimport numpy as np\nperiod = np.mean(periods)\ngravity = 4 * np.pi**2 / period**2"


@pytest.fixture(scope="module")
def swing(tmp_path_factory, warm_engine):
    return marker(example("measurements", tmp_path_factory.mktemp("c"))[0], "swing", warm_engine)


def test_answers_come_from_the_students_readings(swing):
    marks = swing(f"periods = {OWN}{REST}")
    assert marks["period"].expected == pytest.approx(statistics.fmean(OWN))
    assert [mark.verdict for mark in marks.values()] == ["correct"] * 3


def test_a_slip_is_found_and_followed_through(swing):
    marks = swing(f"periods = {OWN}{REST}".replace("mean", "median").replace("2.02", "2.4"))
    assert "median" in marks["period"].slip.code
    assert marks["gravity"].verdict == "carried"


@pytest.mark.parametrize(
    ("readings", "said"),
    [
        ("periods = [2.0, 2.1]", "at least five"),
        ("periods = [20.1, 20.3, 19.8, 20.0, 20.4]", "divide by ten"),
        ("periods = 'see my lab book'", "plain number"),
        ("periods = [float(x) for x in open('mine.txt')]", "one zip"),
    ],
)
def test_readings_that_cannot_be_used_get_advice(swing, readings, said):
    marks = swing([readings, REST])
    assert said in marks["periods"].diagnosis
    assert sum(mark.points for mark in marks.values()) == 0
    assert marks["period"].expected is None


def test_readings_from_a_file_in_a_zip(tmp_path):
    root, _ = example("measurements", tmp_path)
    invoke(root, "generate", "hw1")
    work = "periods = [float(x) for x in open('mine.txt')]" + REST
    notebook = hand_in(open_course(root).assignment("hw1"), "001", {"swing": work}, "draft")
    notebook.with_name("mine.txt").write_text("\n".join(map(str, OWN)))
    shutil.make_archive(str(root / "inbox/001"), "zip", notebook.parent)
    invoke(root, "grade", "hw1", "inbox")
    assert standing(root)["001"].score == 3


def test_the_same_readings_are_evidence_except_between_partners(tmp_path):
    root, _ = example("measurements", tmp_path)
    (root / "roster.csv").write_text("id,name,team\n001,A,x\n002,B,x\n007,C,y\n008,D,z\n")
    works = dict.fromkeys(("001", "002"), f"periods = {OWN}{REST}")
    works |= dict.fromkeys(("007", "008"), f"periods = {[*OWN, 2.2]}{REST}")
    graded(root, "swing", works)
    invoke(root, "copies", "hw1")
    said = (root / "reports/hw1-copies.html").read_text("utf-8")
    assert "readings as 007" in said
    assert "readings as 001" not in said


def test_a_later_assignment_has_the_earlier_readings(tmp_path):
    root, _ = example("measurements", tmp_path)
    (root / "assignments/hw2.toml").write_text('exercises = ["swing-again"]')
    assert "Grade that assignment first" in invoke(root, "generate", "hw2").output
    graded(root, "swing", {"001": f"periods = {OWN}{REST}", "002": f"periods = [9] * 6{REST}"})
    assert "002, 007" in invoke(root, "generate", "hw2").output.replace(" and", ",")
    given = (root / "release/hw2/001/timings.csv").read_text().split()
    assert list(map(float, given[1:])) == OWN
    work = "import pandas as pd\nscatter = pd.read_csv('timings.csv').period.std()"
    found = graded(root, "swing-again", {"001": work, "002": work}, "hw2")
    assert (found["001"].score, found["002"].score) == (1, 1)


def test_a_blank_among_readings_is_left_out(tmp_path, warm_engine):
    work = "import pandas as pd\nperiods = pd.Series([2, 2.1, None, 1.9, 2.03, 2.07])\n"
    marks = marker(example("measurements", tmp_path)[0], "swing", warm_engine)
    assert marks(work + "period = periods.mean()")["period"].points == 1
