"""Each kind's example in the manual, through the whole product."""

import json
import shutil

import pytest

from generator.cells import notebook_json
from grader.course import open_course
from grader.course.generation import generate
from grader.term.bundle import bundle_bytes
from tests.kinds.lab import EXAMPLES, edit, example, graded, standing
from tests.support import filled, hand_in, invoke

pytestmark = pytest.mark.usefixtures("engines_opened")


def run(root, *words):
    result = invoke(root, *words)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize("page", EXAMPLES)
def test_from_vetting_to_a_regrade(page, tmp_path):
    (root, work), exercise = example(page, tmp_path / "course"), EXAMPLES[page]
    assert ": fair" in run(root, "vet", exercise, "--variants", 6)
    run(root, "preview", exercise)
    found = graded(root, exercise, {"001": work, "002": "pass\n1 / 0"})
    most = open_course(root).bank.load(exercise).max_score
    assert [(found[s].status, found[s].score) for s in ("001", "002")] == [
        ("graded", most),
        ("graded", 0),
    ]
    assert " at 0x" not in run(root, "show", "hw1", "001")
    for command in ("report", "copies"):
        run(root, command, "hw1")
    run(root, "release", "hw1", "--anyway")
    run(root, "handout", "hw1", "--to", "site")
    edit(root / f"solutions/{exercise}.py", "\nfrom fitgrade", "\n# Edited.\nfrom fitgrade")
    assert "ran 0 again" in run(root, "regrade", "hw1", "--yes")
    run(root, "backup", "-o", tmp_path / "kept.zip")
    run(tmp_path, "restore", "kept.zip", "restored")
    assert standing(tmp_path / "restored")["001"].score == most


@pytest.mark.parametrize("page", EXAMPLES)
def test_practice(page, tmp_path):
    (root, work), exercise = example(page, tmp_path), EXAMPLES[page]
    run(root, "practice", exercise, "-o", "mine.ipynb")
    cells = json.loads((root / "mine.ipynb").read_text("utf-8"))["cells"]
    (root / "mine.ipynb").write_text(notebook_json(filled(cells, {exercise: work})), "utf-8")
    most = open_course(root).bank.load(exercise).max_score
    assert f"Score: {most:g} / {most:g}" in run(root, "check", "mine.ipynb", "--solution")


@pytest.mark.parametrize("page", EXAMPLES)
def test_a_bundle_gives_the_same_marks(page, tmp_path):
    (root, work), exercise = example(page, tmp_path / "course"), EXAMPLES[page]
    hw1, job = open_course(root).assignment("hw1"), tmp_path / "job"
    generate(hw1)
    (job / "ci/bundles").mkdir(parents=True)
    (job / "ci/bundles/hw1.zip").write_bytes(bundle_bytes(hw1))
    shutil.copy(root / "course.toml", job)
    hand_in(hw1, "001", {exercise: work}, job / "handed-in/hw1")
    most = hw1.course.bank.load(exercise).max_score
    shutil.rmtree(root)
    run(job, "ci", "grade")
    students = json.loads((job / "reports/ci/hw1/grades.json").read_text("utf-8"))["students"]
    assert students[0]["score"] == most
