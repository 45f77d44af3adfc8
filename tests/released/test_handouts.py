"""Notebooks that fdc7394 handed out still earn full marks, in the course and from its bundle."""

import json
import shutil

import pytest

from generator.handout import is_folded, own_part
from tests.released.stored import FILES, exported, grades_in, run, unpack
from tests.support import COIN, filled

RODS = """
import numpy as np
lengths = np.loadtxt("rods.csv", skiprows=1)
mean_length, spread = lengths.mean(), lengths.std(ddof=1)
reason = "The mean was fitted."
"""
WORK = {
    "hw1": {"coin-counts": COIN},
    "lab": {"rods": RODS},
    "final": {"coin-counts": COIN, "rods": RODS},
}


def write_work(root, name, student, path):
    notebook = json.loads((root / f"release/{name}/{student}/{name}.ipynb").read_bytes())
    notebook["cells"] = filled(notebook["cells"], WORK[name])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")


@pytest.mark.parametrize(("name", "points"), [("hw1", 5), ("lab", 13), ("final", 16)])
def test_right_work_on_an_old_handout_earns_full_marks(root, name, points):
    """Student 009 has until 2099 for each."""
    write_work(root, name, "009", root / "inbox/009" / f"{name}.ipynb")
    run(root, "grade", name, "inbox")
    if name == "lab":
        run(root, "mark", "lab", "009", "reason", "3")
    grade = grades_in(exported(root, name))["009"]
    assert (grade["status"], grade["score"], grade["max_score"]) == ("graded", points, points)


def test_the_old_self_check_is_known_as_ours(root):
    notebook = json.loads((root / "release/hw1/009/hw1.ipynb").read_bytes())
    source = "".join(notebook["cells"][-1]["source"])
    assert is_folded(source)
    assert own_part(f"{source}\nmine = 1") == "\nmine = 1"


@pytest.mark.usefixtures("engines_opened")
def test_the_old_bundle_grades(tmp_path):
    root, job = unpack("unzip", tmp_path), tmp_path / "job"
    (job / "ci/bundles").mkdir(parents=True)
    shutil.copy(FILES / "bundle.zip", job / "ci/bundles/final.zip")
    shutil.copy(root / "course.toml", job)
    # Blackboard's names carry a time. Students 003 and 009 sit a make-up, on new data.
    days = {"001": "06-02", "003": "06-09", "006": "06-02", "009": "09-01"}
    for student, day in days.items():
        file = f"Final_user{student}_attempt_2025-{day}-11-00-00_final.ipynb"
        write_work(root, "final", student, job / "handed-in/final" / file)
    run(job, "ci", "grade")
    grades = grades_in((job / "reports/ci/final/grades.json").read_text(encoding="utf-8"))
    scores = {student: (each["status"], each["score"]) for student, each in grades.items()}
    assert scores == dict.fromkeys(days, ("graded", 16))
