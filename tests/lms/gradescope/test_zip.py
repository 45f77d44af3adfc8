"""The zip's own scripts, run outside the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from fitgrade.demo import run_demo
from grader.course import open_course
from grader.course.generation import current_tasks, handout_files
from grader.policy import grades
from grader.term.bundle import open_bundle
from tests.lms.gradescope.container import (
    LATE,
    Autograder,
    borrowing_python,
    earlier,
    notebook,
    user,
)
from tests.support import COIN, ROOT, invoke, make_course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")

ROSTER = """\
Name,SID,Email
"Çağrı O'Neil, Jr_2",007,007@example.invalid
"Çağrı O'Neil, Jr_2",ÇI_2b,other@example.invalid
"""
SETTINGS = """
exercises = ["coin-counts"]
due = "2026-03-14 17:00+03:00"
late = { per_day = 0.1 }
attempts = 2
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gradescope")
    root = make_course(folder / "course", (), SETTINGS).course.root
    (folder / "class.csv").write_text(ROSTER, encoding="utf-8")
    for command in (
        ("roster", folder / "class.csv"),
        ("generate", "hw1"),
        ("gradescope", "hw1", "-o", folder / "a.zip"),
    ):
        result = invoke(root, *command)
        assert result.exit_code == 0, result.output
    assignment = open_course(root).assignment("hw1")
    return assignment, folder / "a.zip"


def prying(autograder):
    """Right work, unless it can read something private."""
    private = [autograder.root / "source/bundle.zip", autograder.root / "submission_metadata.json"]
    private += autograder.root.glob("python/lib/*/site-packages/generator/shipped/solutions/c*.py")
    assert len(private) > 2
    return f"""
for path in {list(map(str, private))!r}:
    try:
        open(path).close()
    except OSError:
        continue
    raise RuntimeError("the key can be read")
{COIN}"""


def grade_a_class(autograder, assignment):
    """Right, late and wrong, over the limit, broken, and unknown."""
    work = prying(autograder)
    me = [user("çı_2 B")]
    right = {"Ödev 1, son (2).ipynb": notebook(assignment, "ÇI_2b", work)}
    first, console = autograder.submit(right, me)
    assert first["score"] == 5, console
    assert [test["score"] for test in first["tests"]] == [1] * 5

    slip = COIN + "\nexpected_heads = float('nan')"
    wrong = {"work/hw1.ipynb": notebook(assignment, "ÇI_2b", slip)}
    second, _ = autograder.submit(wrong, me, at=LATE, previous=[earlier(first)])
    points = sum(test["score"] for test in second["tests"])
    assert 0 < points < 5
    assert second["score"] == 5
    assert f"Score: {0.8 * points:g} / 5" in second["output"]
    assert "Days late: 2" in second["output"]
    assert "Expected" not in str(second)

    previous = [earlier(second, 1), earlier(first) | {"results": {}}]
    third, _ = autograder.submit(right, me, at=LATE, previous=previous)
    assert third["score"] == second["score"]
    assert "no attempts left" in third["output"]

    broken, _ = autograder.submit(
        {"hw1.ipynb": '{"cells": [{'}, [user(email="007@Example.invalid")]
    )
    assert "could not read" in broken["output"]
    assert "0 of 2 attempts" in broken["output"]

    unknown, console = autograder.submit(right, [user("999")])
    assert "NOT MARKED" in unknown["output"]
    assert "placeholder" in unknown["output"]
    assert "id 999" in console


def test_scripts_grade_a_class(built, tmp_path):
    assignment, archive = built
    autograder = Autograder.within(tmp_path, PIP_NO_INDEX="1")
    autograder.upload(archive)
    borrowing_python(autograder.root / "python")
    assert "hw1: 2 students, 5 points" in autograder.set_up()
    where = autograder.run("python/bin/python", "-c", "import grader; print(grader.__file__)")
    assert where.startswith(str(autograder.root))
    grade_a_class(autograder, assignment)


def test_the_site_hands_out_the_data_that_the_zip_holds(built, tmp_path):
    root = built[0].course.root
    assert (
        invoke(root, "handout", "hw1", "--to", "site", "--url", "https://x.invalid/").exit_code == 0
    )
    handed = {path.read_bytes() for path in root.glob("lms/hw1/site/*/hw1.ipynb")}
    with zipfile.ZipFile(built[1]) as archive:
        bundle = Path(archive.extract("bundle.zip", tmp_path))
    with open_bundle(bundle) as copy:
        held = {handout_files(copy, s, current_tasks(copy, s))["hw1.ipynb"] for s in copy.students}
    assert len(handed) == 2
    assert held == handed


def test_a_dead_grader_leaves_valid_results(built, tmp_path):
    autograder = Autograder.within(tmp_path)
    autograder.upload(built[1])
    results, console = autograder.submit({}, [user("007")])
    assert "did not finish" in results["output"]
    assert "stopped with status" in console


def test_the_zip_has_its_scripts_at_the_root_and_the_instructors_versions(built):
    import numpy as np

    with zipfile.ZipFile(built[1]) as archive:
        for name in ("setup.sh", "run_autograder"):
            assert archive.getinfo(name).external_attr >> 16 & 0o111
            assert b"\r" not in archive.read(name)
        assert f"numpy=={np.__version__}" in archive.read("product/versions.txt").decode().split()
        assert b"fitgrade" not in archive.read("product/requirements.txt")


def older_python():
    installed = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = next(installed.glob("versions/3.10.*/bin/python3"), None) or shutil.which("python3.10")
    return found or pytest.skip("needs Python 3.10, to stand for the system's")


def peak_megabytes(autograder):
    """Of the whole tree of processes, with shared pages counted once."""
    peak, command = 0, [autograder.root / "run_autograder"]
    with psutil.Popen(command, env=autograder.environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = process.children(recursive=True)
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            time.sleep(0.01)
    return peak >> 20


@pytest.fixture(scope="module")
def installed(built):
    """From Python 3.10 and the registries. Other users can enter the folder, as in a container."""
    with tempfile.TemporaryDirectory(prefix="gradescope-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "bin").mkdir()
        (folder / "bin/python3").symlink_to(older_python())
        autograder = Autograder.within(folder, PATH=f"{folder / 'bin'}:{os.defpath}")
        autograder.upload(built[1])
        autograder.set_up()
        yield autograder


@pytest.mark.slow
def test_full_install_from_python_310(built, installed):
    installed.upload(built[1])
    assert installed.run("python3", "--version").startswith("Python 3.10")
    grade_a_class(installed, built[0])


@pytest.mark.slow
def test_file_modes_hide_the_key_with_neither_landlock_nor_namespaces(built, installed):
    if os.geteuid() != 0:
        pytest.skip("needs root, as on Gradescope")
    installed.upload(built[1])
    installed.place({"hw1.ipynb": notebook(built[0], "007", prying(installed))}, [user("007")])
    start = (
        f"import os, sys; sys.path.append({str(ROOT)!r}); "
        "from tests.execution.sandbox.driver import lose; "
        "lose(['landlock', 'namespaces', 'powers']); os.execv('run_autograder', ['run'])"
    )
    console = installed.run(sys.executable, "-c", start)
    assert installed.results()["score"] == 5, console
    assert "Sandbox: A submission can" in console
    assert "Sandbox" not in str(installed.results())


@pytest.mark.slow
def test_the_installed_wheel_builds_the_same_wheel(built, installed, tmp_path):
    command = 'cd "$0" && "$1" gradescope hw1 -o "$2"'
    program = installed.root / "python/bin/fitgrade"
    installed.run("sh", "-c", command, built[0].course.root, program, tmp_path / "b.zip")
    with zipfile.ZipFile(built[1]) as first, zipfile.ZipFile(tmp_path / "b.zip") as second:
        (wheel,) = (name for name in first.namelist() if name.endswith(".whl"))
        assert first.read(wheel) == second.read(wheel)


@pytest.mark.slow
def test_four_exercises_and_a_greedy_notebook_fit_the_container(installed, tmp_path):
    assignment = run_demo(tmp_path / "demo", "en", None)
    best = max(grades(assignment), key=lambda grade: grade.score or 0)
    sent = assignment.course.gradebook.submissions.files(best.counted.submission)
    text = sent[best.counted.submission.notebook].decode()
    invoke(tmp_path / "demo", "gradescope", "hw1", "-o", tmp_path / "demo.zip")
    installed.upload(tmp_path / "demo.zip")
    installed.place({"hw1.ipynb": text}, [user(best.student.id)])
    usual = peak_megabytes(installed)
    assert installed.results()["score"] == best.score

    greed = """
import astropy.units, lmfit, matplotlib.pyplot, pandas, scipy.stats, statsmodels.api, time
kept = []
try:
    for _ in range(100):
        kept.append(b"x" * 10_000_000)
finally:
    time.sleep(1)
"""
    installed.place({"hw1.ipynb": notebook(assignment, best.student.id, greed)}, [])
    greedy = peak_megabytes(installed)
    print(f"Peak: {usual} MB, and {greedy} MB with a notebook that takes all it can.")
    assert usual < greedy < 768 - 64
    assert "memory" in installed.results()["output"].lower()
