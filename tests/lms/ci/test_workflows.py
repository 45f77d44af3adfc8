"""The workflows' shell steps, against local repositories."""

import csv
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from generator.cells import notebook_json
from grader.course import open_course
from tests.lms.ci.hosting import Runner, commit, git, push
from tests.lms.gradescope.container import notebook
from tests.support import COIN, ROOT, filled, invoke

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the workflows run on Linux")

ROSTER = """\
Student ID,Name,Email,GitHub username
007,"Yılmaz, Işıl",a@example.invalid,isil_7
008,"Yılmaz, Işıl",b@example.invalid,Isil-8
009,<b>Bo</b> | [x](y) `2`,c@example.invalid,bo
010,Idle Invented,d@example.invalid,idle
011,Paper Invented,e@example.invalid,paper
"""
SETTINGS = """\
exercises = ["coin-counts"]
due = "2026-03-14 17:00+03:00"
late = { per_day = 0.1 }
"""
ON_TIME, LATE = "2026-03-14T16:59:00+03:00", "2026-03-15T17:01:00+03:00"
TOKEN = "a-token-of-this-test"
NO_TOKEN = "import os\nassert not any('FITGRADE' in name for name in os.environ)\n"
EXPECTED = {
    "007": ("graded", "5"),
    "008": ("graded", "4"),
    "009": ("unreadable", ""),
    "010": ("missing", ""),
    "011": ("graded", "5"),
}


def succeed(folder, *arguments):
    result = invoke(folder, *arguments)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """The roster is in, the notebooks are out, and students have pushed."""
    folder = tmp_path_factory.mktemp("ci")
    course, host = folder / "course", folder / "git host"
    succeed(folder, "init", "course", "--ci", "github")
    succeed(course, "ci", "add", "gitlab")
    (folder / "class.csv").write_text(ROSTER, encoding="utf-8")
    (course / "roster.csv").write_text("id,name,email\n", encoding="utf-8")
    (course / "assignments/hw1.toml").write_text(SETTINGS, encoding="utf-8")
    succeed(course, "roster", folder / "class.csv")
    host.mkdir()
    for login in ("isil_7", "Isil-8", "bo", "idle", "paper"):
        git(host, "init", "--bare", f"hw1-{login}.git")
    pattern = str(host / "{assignment}-{github}.git")
    assert "changed: 5" in succeed(course, "ci", "send", "hw1", "--repositories", pattern)

    hw1 = open_course(course).assignment("hw1")
    push(host / "hw1-isil_7.git", {"hw1.ipynb": notebook(hw1, "007", NO_TOKEN + COIN)}, ON_TIME)
    push(host / "hw1-isil_7.git", {"README.md": "Tidied up, late."}, LATE)
    push(host / "hw1-Isil-8.git", {"hw1.ipynb": notebook(hw1, "008", "z = 99")}, ON_TIME)
    push(host / "hw1-Isil-8.git", {"$(id) ödev [2].ipynb": notebook(hw1, "008", COIN)}, LATE)
    git(host / "hw1-Isil-8.clone", "rm", "hw1.ipynb")
    push(host / "hw1-Isil-8.git", {}, LATE)
    push(host / "hw1-bo.git", {"hw1.ipynb": "<<<<<<< HEAD\n{"}, ON_TIME)
    (course / "handed-in/hw1").mkdir(parents=True)
    succeed(course, "bundle", "hw1")
    git(course, "init")
    commit(course, {"handed-in/hw1/011.ipynb": notebook(hw1, "011", COIN)})
    return course, pattern


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return Runner(tmp_path_factory.mktemp("runner"))


def check_reports(work, summary):
    reports = work / "reports/ci/hw1"
    rows = csv.DictReader((reports / "grades.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["id"]: (row["status"], row["score"]) for row in rows} == EXPECTED
    suites = ElementTree.parse(reports / "junit.xml").getroot()
    assert (suites.get("tests"), suites.get("errors"), suites.get("skipped")) == ("17", "1", "1")
    assert "Days late: 2" in (reports / "feedback/008.html").read_text(encoding="utf-8")
    assert "| ` 008 ` | ` Yılmaz, Işıl ` | graded | 4 | 5 | 2 |" in summary.read_text("utf-8")
    assert not (work / "secret.key").exists()
    assert not (work / "gradebook.sqlite").exists()
    assert not any(TOKEN.encode() in p.read_bytes() for p in work.rglob("*") if p.is_file())


def test_github_fetches_and_grades(taught, runner):
    course, pattern = taught
    contexts = {
        "github.event.repository.visibility": "public",
        "vars.FITGRADE_REPOSITORIES": pattern,
        "secrets.FITGRADE_TOKEN": TOKEN,
    }
    status, log, _ = runner.github(course, "staff.yml", "fetch", contexts)
    assert status == 1
    assert "Make it private" in log
    contexts["github.event.repository.visibility"] = "private"
    status, log, _ = runner.github(course, "staff.yml", "fetch", contexts)
    assert status == 0, log
    status, log, work = runner.github(course, "staff.yml", "grade", {})
    assert status == 0, log
    check_reports(work, work / "summary.md")


def test_gitlab_fetches_and_grades(taught, runner):
    course, pattern = taught
    variables = {
        "CI_PROJECT_VISIBILITY": "private",
        "FITGRADE_REPOSITORIES": pattern,
        "FITGRADE_TOKEN": TOKEN,
    }
    for job in ("fetch", "grade"):
        status, log, work = runner.gitlab(course, job, variables)
        assert status == 0, log
    check_reports(work, work / "reports/ci/summary.md")


@pytest.mark.slow
def test_both_vet(taught, runner):
    for status, log, _ in (
        runner.github(taught[0], "staff.yml", "vet", {}),
        runner.gitlab(taught[0], "vet", {}),
    ):
        assert status == 0, log
        assert "1 exercise passed" in log


def test_grades_reach_the_gradebook_and_feedback_the_students(taught, tmp_path):
    course, pattern = taught
    where = ("hw1", "--repositories", pattern)
    assert "4 new submissions" in succeed(course, "ci", "pull", *where)
    assert "0 new submissions" in succeed(course, "ci", "pull", *where)
    students = json.loads(invoke(course, "export", "hw1", "--to", "json").stdout)["students"]
    assert [each["score"] for each in students] == [5, 4, None, None, None]

    assert "changed: 3" in succeed(course, "ci", "send", *where, "--feedback")
    assert "changed: 0" in succeed(course, "ci", "send", *where, "--feedback")
    own = Path(pattern.format(assignment="hw1", github="isil_7"))
    assert git(own, "ls-tree", "--name-only", "feedback").split() == ["hw1-007.html"]

    assert "changed: 0" in succeed(course, "ci", "send", *where)
    assert "os.environ" in git(own, "show", "HEAD:hw1.ipynb")

    # Other tests read these repositories, so the forged date goes into copies.
    copies = shutil.copytree(
        own.parent, tmp_path / "host", ignore=shutil.ignore_patterns("*.clone")
    )
    push(copies / "hw1-idle.git", {"hw1.ipynb": "{}"}, ON_TIME)
    output = succeed(course, "ci", "pull", "hw1", "--repositories", copies / "hw1-{github}.git")
    assert "010: pushed late" in output
    assert output.count("pushed late") == 1


def test_a_repository_out_of_reach_is_no_silent_absence(taught, tmp_path):
    git(tmp_path, "clone", taught[0], "job")
    shutil.rmtree(tmp_path / "job/handed-in")
    succeed(tmp_path / "job", "ci", "fetch", "--repositories", tmp_path / "gone/{github}")
    result = invoke(tmp_path / "job", "ci", "grade", "--summary", tmp_path / "summary.md")
    assert result.exit_code == 1
    assert (tmp_path / "summary.md").read_text(encoding="utf-8").count("| not fetched |") == 5


@pytest.mark.parametrize("host", ["github", pytest.param("gitlab", marks=pytest.mark.slow)])
def test_practice_needs_no_secret(host, runner, tmp_path):
    succeed(tmp_path, "ci", "practice", host, ".")
    succeed(tmp_path, "practice", "coin-counts", "--seed", "1", "-o", "practice/$(id) ö.ipynb")
    path = tmp_path / "practice/$(id) ö.ipynb"
    cells = filled(json.loads(path.read_bytes())["cells"], {"coin-counts": COIN})
    git(tmp_path, "init")
    commit(tmp_path, {path: notebook_json(cells), "practice/blank.ipynb": "{}"})
    if host == "github":
        status, log, work = runner.github(tmp_path, "practice.yml", "check", {})
    else:
        status, log, work = runner.gitlab(tmp_path, "check", {})
    assert status == 1
    assert "Score: 5 / 5" in log
    assert ElementTree.parse(work / "practice/$(id) ö.junit.xml").getroot().get("failures") == "0"


def test_practice_is_refused_inside_a_course(taught):
    result = invoke(taught[0], "ci", "practice", "github", "template")
    assert result.exit_code == 1
    assert not (taught[0] / "template").exists()


def test_an_edited_workflow_is_kept(tmp_path):
    succeed(tmp_path, "init", ".")
    (tmp_path / ".gitlab-ci.yml").write_text("mine", encoding="utf-8")
    assert "was kept" in succeed(tmp_path, "ci", "add", "gitlab")
    assert (tmp_path / ".gitlab-ci.yml").read_text(encoding="utf-8") == "mine"
    with zipfile.ZipFile(next(tmp_path.glob("ci/*.whl"))) as wheel:
        assert "generator/shipped/solutions/coin-counts.py" in wheel.namelist()


@pytest.fixture(scope="module")
def workflows(taught, tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    succeed(folder, "ci", "practice", "github", ".")
    found = [p for root in (ROOT, taught[0], folder) for p in root.glob(".github/workflows/*.yml")]
    assert len(found) == 3
    return found


def test_actionlint_passes(workflows):
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    program = shutil.which("actionlint", path=search)
    if program is None:
        pytest.skip("actionlint is neither on PATH nor beside this Python")
    finished = subprocess.run([program, *workflows], capture_output=True, encoding="utf-8")
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_gitlabs_schema_accepts_both_pipelines(taught, tmp_path):
    succeed(tmp_path, "ci", "practice", "gitlab", ".")
    files = [folder / ".gitlab-ci.yml" for folder in (taught[0], tmp_path)]
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema=gitlab-ci", *files]
    finished = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_no_shell_step_has_text_pasted_in_and_only_fetch_has_a_secret(workflows):
    for path in workflows:
        for name, job in yaml.safe_load(path.read_bytes())["jobs"].items():
            assert ("secrets." in str(job)) == (name == "fetch")
            for step in job["steps"]:
                assert "${{" not in step.get("run", "")
                if "checkout" in step.get("uses", ""):
                    assert step["with"]["persist-credentials"] is False
