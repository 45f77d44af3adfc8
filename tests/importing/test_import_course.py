"""Whole courses, their files, and importing again."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from grader.course import open_course
from tests.docs.manual import blocks, follow
from tests.importing.masters import SQUARE, cell, graded, solved
from tests.support import invoke

CONFIG = """
open("ran", "w")
c.IncludeHeaderFooter.header = "source/header.ipynb"
c.ExecutePreprocessor.timeout = 90
c.ClearSolutions.code_stub = {"python": "pass  # yours"}
c.CourseDirectory.ignore = ["*.log"]
c.ClearSolutions.text_stub = input()
c.Exchange.root = "/srv"
"""
GRADEBOOK = """
CREATE TABLE student (id, first_name, last_name, email);
CREATE TABLE assignment (name, duedate);
CREATE TABLE submitted_assignment (id);
INSERT INTO student VALUES ('ada', 'Ada', 'Invented', 'ada@example.edu'), ('bo', NULL, NULL, NULL);
INSERT INTO assignment VALUES ('Set 1', '2027-03-14 17:00:00.000000');
"""


def test_a_course_comes_with_its_settings_students_and_due_dates(desk):
    desk.write("nbgrader_config.py", CONFIG)
    with closing(sqlite3.connect(desk.old / "gradebook.db")) as book:
        book.executescript(GRADEBOOK)
    desk.write("source/header.ipynb", [cell("markdown", "Work alone.")])
    desk.write("source/In R/a.ipynb", SQUARE, language="R")
    desk.write("source/Set 1/a.ipynb", SQUARE)
    desk.write("source/Set 1/b.ipynb", SQUARE)
    desk.write("source/Set 1/reading.ipynb", [solved("s", "private = 1")])
    desk.write("source/Set 1/run.log", "")
    said = desk.bring("", code=1)
    assert "a.ipynb is in R" in said
    assert "ClearSolutions.text_stub is not set to a plain value" in said
    assert "Exchange.root" in said
    assert not [*desk.old.parent.rglob("ran")]
    course = open_course(desk.root)
    assert course.assignment_names() == ["Set-1"]
    assignment = course.assignment("Set-1")
    assert assignment.settings.exercises == ("set-1-a", "set-1-b")
    assert (assignment.title, assignment.settings.cell_timeout) == ("Set 1", 90)
    assert assignment.due == datetime(2027, 3, 14, 17, tzinfo=UTC)
    assert [(s.id, s.name) for s in course.students] == [("ada", "Ada Invented"), ("bo", "")]
    assert {"Work alone.", "def square(x):\n    pass  # yours"} < set(desk.texts("set-1-b"))
    assert desk.files("set-1-a") == {"reading.ipynb"}
    assert "private" not in (desk.root / "exercises/set-1-a/reading.ipynb").read_text()
    desk.run("generate", "Set-1")


def test_no_solution_or_stranger_is_among_the_files(desk):
    hidden = graded("t", "### BEGIN HIDDEN TESTS\nimport hidden_tests\n### END HIDDEN TESTS")
    cells = [cell("code", "import no_such_package_here"), graded("m", "from mine import x\nx == 7")]
    desk.write("hw/hw.ipynb", [*SQUARE, *cells, hidden])
    desk.write("hw/mine.py", "# BEGIN SOLUTION\nx = 7\n# END SOLUTION")
    for name in ("data/a.csv", "solutions.py", "hidden_tests.py", "autotests.yml", ".env"):
        desk.write(f"hw/{name}", "")
    desk.write("hw/helper.py", "### BEGIN SOLUTION")
    desk.write("hw/.ipynb_checkpoints/hw.ipynb", SQUARE)
    desk.write("hw/old/hw.ipynb", SQUARE)
    desk.write("private.txt", "")
    (desk.old / "hw/link.txt").symlink_to(desk.old / "private.txt")
    said = desk.bring("hw")
    assert desk.files() == {"data/a.csv", "mine.py"}
    assert "7" not in (desk.root / "exercises/hw/mine.py").read_text()
    assert "scores 4 of 4" in said
    assert "not installed: no_such_package_here" in said
    for name in ("solutions.py", "helper.py", "old/hw.ipynb", "link.txt", ".env"):
        assert name in said


def test_importing_again_makes_an_edition_and_keeps_the_settings(desk):
    desk.write("hw/hw.ipynb", SQUARE)
    desk.write("hw/stale/a.csv", "")
    desk.bring("hw")
    desk.run("generate", "hw")
    assert "hw (unchanged)" in desk.bring("hw")
    settings = desk.root / "assignments/hw.toml"
    settings.write_text('attempts = 5  # mine\nexercises = [\n  "hw",\n  "coin-counts",\n]\n')
    (desk.root / "exercises/hw/mine.txt").write_text("mine")
    (desk.old / "hw/stale/a.csv").unlink()
    desk.write("hw/more.ipynb", SQUARE)
    assert "fitgrade regrade hw" in desk.bring("hw")
    assert settings.read_text() == (
        'attempts = 5  # mine\nexercises = ["hw", "coin-counts", "hw-more"]\n'
    )
    assert [path.name for path in (desk.root / "exercises/hw").iterdir()] == ["mine.txt"]


def test_nothing_written_by_hand_is_lost(desk):
    desk.bring_cells(SQUARE)
    statement = desk.root / "exercises/hw.md"
    statement.write_text(edited := statement.read_text() + "\nMine.\n")
    assert "edited or written by hand: exercises/hw.md" in desk.bring("hw.ipynb", code=1)
    assert statement.read_text() == edited
    desk.bring("hw.ipynb", "--replace")
    assert "Mine." not in statement.read_text()
    (desk.root / "assignments/own.toml").write_text('exercises = ["coin-counts"]')
    assert "own.toml was not imported" in desk.bring("hw.ipynb", "--name", "own", code=1)
    desk.write("other/hw.ipynb", SQUARE)
    assert "hw was imported from" in desk.bring("other/hw.ipynb", code=1)
    assert "cannot name an assignment" in desk.bring("hw.ipynb", "--name", "../x", code=1)


def test_a_course_is_started_beside_other_files(desk):
    desk.write("hw.ipynb", SQUARE)
    assert "cd fitgrade-course" in invoke(desk.old, "import", ".", "--name", "hw").output
    assert open_course(desk.old / "fitgrade-course").assignment_names() == ["hw"]


def test_the_untouched_sample_assignment_gives_way(desk):
    desk.run("init", ".")
    desk.write("hw1.ipynb", SQUARE)
    desk.bring("hw1.ipynb")
    assert open_course(desk.root).assignment("hw1").settings.exercises == ("hw1",)


def test_the_manual_gives_each_student_their_own_data(desk):
    desk.write("ps1/problem1.ipynb", SQUARE)
    desk.bring("ps1")
    *additions, commands = blocks("docs/importing.md")[-3:]
    for _, text in additions:
        first, _, added = text.partition("\n")
        with (desk.root / first.split()[1]).open("a", encoding="utf-8") as file:
            file.write(f"\n{added}")
    follow([commands], desk.root)
    assert len({path.read_text() for path in desk.root.glob("release/ps1/*/heights.csv")}) == 3
    mean = "import pandas\nmean_height = pandas.read_csv('heights.csv').cm.mean()"
    work = {"square": f"square = lambda x: x * x\n{mean}"}
    assert desk.points(work, "ps1-problem1") == {"test_square": 2, "mean_height": 2}
