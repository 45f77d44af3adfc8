"""A course that fdc7394 stored gets its first editions, whatever stops it on the way."""

import json
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

from generator.cells import notebook_json
from grader.course import open_course
from tests.bank.student import work_for, worked_cells
from tests.editions.edits import shipping
from tests.released.stored import ASSIGNMENTS, FILES, exported, records, run, unpack
from tests.support import ROOT

with zipfile.ZipFile(FILES / "bank.zip") as _archive:
    HANDED_OUT = [n.split("/")[1] for n in _archive.namelist() if n.endswith(".ipynb")]

DIES = """
import os, sqlite3, sys
from grader.course import open_course

root, words, times = sys.argv[1], sys.argv[2], [int(sys.argv[3])]
connect = sqlite3.connect

def before(statement):
    times[0] -= words in statement
    if not times[0]:
        os._exit(9)

def watched(*given, **named):
    connection = connect(*given, **named)
    connection.execute("PRAGMA cache_size = 1")  # so that half-done work reaches the file
    connection.set_trace_callback(before)
    return connection

sqlite3.connect = watched
open_course(root)
"""
MOMENTS = [
    # In the SQL migrations
    ("DROP TABLE uploads", 1),
    ("UPDATE submissions SET left_out", 1),
    ("ALTER TABLE results ADD COLUMN edition", 1),
    ("PRAGMA user_version =", 1),
    ("COMMIT", 1),
    # In freezing the first editions
    ("INTO contents", 2),
    ("INTO editions", 1),
    ("UPDATE editions", 1),
    ("UPDATE editions", 2),
    ("UPDATE editions", 3),
]


@pytest.fixture(scope="module")
def whole_bank(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bank")
    run(folder, "restore", FILES / "bank.zip", folder / "course")
    assert len(open_course(folder / "course").assignment_names()) == len(HANDED_OUT) == 31
    return folder / "course"


@pytest.mark.usefixtures("engines_opened")
@pytest.mark.parametrize("name", HANDED_OUT)
def test_each_old_handout_earns_full_marks_even_once_nothing_is_shipped(whole_bank, name, tmp_path):
    cells = json.loads((whole_bank / f"release/{name}/001/{name}.ipynb").read_bytes())["cells"]
    (path := tmp_path / f"inbox/001/{name}.ipynb").parent.mkdir(parents=True)
    path.write_text(notebook_json(worked_cells(cells, name, work_for(name))), encoding="utf-8")
    with shipping(tmp_path / "nothing"):
        run(whole_bank, "grade", name, tmp_path / "inbox")
        answers = records(exported(whole_bank, name))["001"]["answers"]
    by_machine = [each for each in answers if each["verdict"] != "manual"]
    assert by_machine and all(each["points"] == each["max_points"] for each in by_machine)
    handed = "".join("".join(cell["source"]) for cell in cells)
    assert len(answers) == handed.count("- **`")


def everything(root):
    """What is said of the course, and every row that is stored."""
    said = [exported(root, name) for name in ASSIGNMENTS]
    with closing(sqlite3.connect(root / "gradebook.sqlite")) as gradebook:
        assert gradebook.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        gradebook.execute("UPDATE editions SET made_at = ''")
        return said, sorted(gradebook.iterdump())


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return everything(unpack("unzip", tmp_path_factory.mktemp("undisturbed")))


@pytest.mark.parametrize(("words", "times"), MOMENTS)
def test_a_migration_that_is_killed_loses_nothing(tmp_path, undisturbed, words, times):
    root = unpack("unzip", tmp_path)
    command = [sys.executable, "-c", DIES, root, words, str(times)]
    assert subprocess.run(command, cwd=ROOT, timeout=120).returncode == 9
    assert everything(root) == undisturbed


@pytest.mark.usefixtures("engines_opened")
def test_an_edit_after_the_first_opening_changes_no_mark(tmp_path):
    root = unpack("unzip", tmp_path)
    run(root, "totals")
    before = exported(root, "lab")
    (root / "solutions/rods.py").unlink()
    run(root, "regrade", "lab", "--yes", "--rerun")
    scores = [
        [row["score"] for row in records(each).values()] for each in (before, exported(root, "lab"))
    ]
    assert scores[0] == scores[1]
