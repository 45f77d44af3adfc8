"""The manual's examples are run, in the order that each page gives them."""

import csv
import shutil
from contextlib import chdir

import pytest

from generator.cells import code_cell, notebook_json
from grader.course import open_course
from grader.course.generation import generate
from grader.formats.spreadsheets import xlsx_bytes
from grader.policy import grades
from tests.docs.manual import SHELLS, blocks, follow
from tests.support import COIN, hand_in, invoke, write_exercise

pytestmark = pytest.mark.usefixtures("engines_opened")

ESSAY = '''
@answer(manual=True)
def reason():
    """Why?"""
    return "Because."
'''


def commands(page):
    return [(kind, text) for kind, text in blocks(page) if kind in SHELLS]


def run_python(page, folder):
    (source,) = (text for kind, text in blocks(page) if kind == "python")
    names = {}
    with chdir(folder):
        exec(source, names)
    return names


def test_the_readme_course(tmp_path):
    (text,) = (text for _, text in commands("README.md") if "fitgrade init" in text)
    start, roster, handing_out, *rest = [
        ("sh", line) for line in text.replace("~/", "").split("\n")
    ]
    root, _ = follow([start], tmp_path)
    listed = [["Student ID", "Name"], ["0412", "Ada Invented"]]
    (root / "class-list.xlsx").write_bytes(xlsx_bytes({"class": listed}))
    follow([roster, handing_out], root)
    hand_in(open_course(root).assignment("hw1"), "0412", {"coin-counts": coin_work()})
    shutil.make_archive(str(root / "submissions"), "zip", root / "inbox")
    follow(rest, root)
    (row,) = csv.DictReader((root / "grades.csv").read_text("utf-8-sig").splitlines())
    assert (row["id"], row["score"]) == ("0412", "5")


def coin_work():
    return 'flips, heads = map(int, open("coin.csv").read().split()[1].split(","))' + COIN


def test_getting_started(tmp_path):
    root, outputs = follow(blocks("docs/getting-started.md"), tmp_path)
    assert any("hw1: 2 graded" in output for output in outputs)
    assert (root / "hw1.xlsx").is_file()
    assert not (root / "feedback").exists()


def test_the_tutorial(tmp_path):
    root, outputs = follow(blocks("docs/tutorial.md"), tmp_path)
    assert sum(": fair (50 variants" in output for output in outputs) == 2
    assert "Squaring the period" in (root / "reports/pendulum.preview.html").read_text("utf-8")
    assert (root / "release/hw2/007/pendulum.csv").is_file()


def test_the_python_interface(tmp_path):
    assert run_python("docs/python.md", tmp_path)["standing"]["007"] == ("missing", None)


def test_running_notebooks(tmp_path):
    for name in ("analysis", "other"):
        (tmp_path / f"{name}.ipynb").write_text(notebook_json([code_cell("print(6 * 7)")]))
    follow(commands("docs/execution.md"), tmp_path)
    assert "42" in (tmp_path / "executed/other.ipynb").read_text("utf-8")
    assert run_python("docs/execution.md", tmp_path)["execution"].cells[1].values


@pytest.fixture
def root(tmp_path):
    """A course in which all three have handed in the coin's answers and an essay."""
    invoke(tmp_path, "init", "stats-101")
    root = tmp_path / "stats-101"
    write_exercise(root, "essay", ESSAY, '# Essay\n{{ ask("reason") }}')
    settings = root / "assignments/hw1.toml"
    settings.write_text(settings.read_text().replace('"coin-counts"', '"coin-counts", "essay"'))
    hw1 = open_course(root).assignment("hw1")
    generate(hw1)
    for student in ("001", "002", "007"):
        hand_in(hw1, student, {"coin-counts": coin_work(), "essay": 'reason = "So."'})
    invoke(root, "grade", "hw1", "inbox")
    return root


def ada(root, name="hw1"):
    return next(grades(open_course(root).assignment(name)))


def add_settings(page, path):
    (settings,) = (text for kind, text in blocks(page) if kind == "toml")
    with path.open("a", encoding="utf-8") as file:
        file.write(f"\n{settings}")


def test_regrading(root):
    add_settings("docs/regrading.md", root / "assignments/hw1.toml")
    _, (preview, applied, _) = follow(commands("docs/regrading.md"), root)
    assert "3 would gain" in preview
    assert "Applied." in applied
    plan = run_python("docs/regrading.md", root)["plan"]
    assert [each.gain for each in plan.changes] == [2, 2, 2]


def test_marking_by_hand(root):
    follow(commands("docs/marking-by-hand.md"), root)
    assert (ada(root).score, ada(root).counted.submission.deduction) == (18.5, 1)


def test_the_term(root):
    follow(commands("docs/term.md"), root)
    assert ada(root.parent / "restored").marks == ada(root).marks
    assert open_course(root.parent / "stats-2028").students == ()


def test_exams(root):
    (root / "assignments/final.toml").write_text('exercises = ["coin-counts"]')
    add_settings("docs/exams.md", root / "assignments/final.toml")
    invoke(root, "generate", "final")
    follow(commands("docs/exams.md"), root)
    assert f"{ada(root, 'final').due:%Y-%m-%d %H:%M}" == "2027-06-08 12:00"
