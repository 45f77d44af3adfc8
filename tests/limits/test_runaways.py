"""Our own parsers and an instructor's solution, made to run away on inputs that nobody foresaw."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from generator.bank import Bank
from generator.cells import code_cell, markdown_cell, notebook_json
from grader.authoring.practice import Practice, practice_notebook
from grader.copying import copies, copies_page, data_cells, similarity
from grader.course import open_course
from grader.course.generation import generate
from grader.course.gradebook.database import now
from grader.intake import from_upload
from grader.pipeline import grade_stored, running
from grader.policy import grades
from grader.policy.receiving import store
from tests.limits import runaways
from tests.support import COIN, hand_in, invoke, make_course, write_exercise
from tests.web.sites import RIGHT, School

COMMAND = [sys.executable, "-m", "tests.limits.command"]
SOLUTION = """
from tests.limits import runaways

@given
def side():
    return 3.0

@answer
def area(side):
    return side**2

@answer
def volume(area):
    if area == 1e12:
        runaways.spin()
    if area == 2e12:
        np.zeros(int(area) * 10)
    return area**1.5

@answer
def edge(side):
    return 12 * side

@answer
def is_large(volume):
    return bool(volume > 10)
"""


def run(root, *arguments, **faults):
    variables = os.environ | {"HURRY": "0.05", "RUNAWAYS": json.dumps(faults)}
    done = subprocess.run(
        [*COMMAND, *arguments], cwd=root, env=variables, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def by_id(root):
    return {each.student.id: each for each in grades(open_course(root).assignment("hw1"))}


def add_cells(assignment, student, *cells, work=COIN):
    path = hand_in(assignment, student, {"coin-counts": work})
    path.write_text(notebook_json([*json.loads(path.read_bytes())["cells"], *cells]))
    return path


def test_a_solution_that_runs_away_on_a_students_value_leaves_that_to_a_person(tmp_path):
    statement = '# Cube\n{{ ask("area", "volume", "edge", "is_large") }}'
    write_exercise(tmp_path, "cube", SOLUTION, statement)
    assignment = make_course(tmp_path, settings='exercises = ["cube"]')
    generate(assignment)
    for student, area in {"001": 1e12, "002": 2e12, "007": 4.0}.items():
        work = f"area = 2 * {area / 2}; volume = area**1.5; edge = 36.0; is_large = volume > 10"
        hand_in(assignment, student, {"cube": work})
    said = run(tmp_path, "grade", "hw1", "inbox")
    found = by_id(tmp_path)
    for grade in (found["001"], found["002"]):
        assert [mark.verdict for mark in grade.marks] == ["wrong", "manual", "correct", "manual"]
        assert grade.status == "pending"
    assert [mark.verdict for mark in found["007"].marks][:3] == ["wrong", "carried", "correct"]
    assert "001, 002: over a limit: the solution was not worked through" in said


def test_each_parser_that_runs_away_costs_only_its_own_part(tmp_path):
    assignment = make_course(tmp_path, ids=["markdown", "colours", "data", "diagnosis", "marking"])
    generate(assignment)
    add_cells(assignment, "markdown", markdown_cell("*BAD1*"), markdown_cell("*fine*"))
    add_cells(assignment, "colours", code_cell("print('BAD2'.lower())"))
    add_cells(assignment, "data", code_cell("# BAD3"))
    add_cells(assignment, "diagnosis", work=COIN.replace("coin_biased", "bad4"))
    add_cells(assignment, "marking", work=COIN + "z = 'BAD5'")
    faults = {
        "grader.formats.html.dialect:blocks_to_html": ["spin_in_c", "BAD1"],
        "grader.feedback.notebook:highlight": ["allocate_at_once", "BAD2"],
        "grader.marking.paper:carried_data": ["backtrack", "BAD3"],
        "difflib:get_close_matches": ["crash", "bad4"],
        "grader.marking.judging:_distinct": ["allocate_at_once", "BAD5"],
    }
    said = run(tmp_path, "grade", "hw1", "inbox", **faults)
    found = by_id(tmp_path)
    assert {key: (each.status, each.score) for key, each in found.items()} == {
        "markdown": ("graded", 5),
        "colours": ("graded", 5),
        "data": ("unreadable", None),
        "diagnosis": ("graded", 4),
        "marking": ("failed", None),
    }
    page = (tmp_path / "feedback/hw1/markdown.html").read_text(encoding="utf-8")
    assert ">*BAD1*</pre>" in page
    assert "<em>fine</em>" in page
    assert ">bad2</pre>" in (tmp_path / "feedback/hw1/colours.html").read_text(encoding="utf-8")
    assert "Reading the notebook takes too much time or memory" in said
    assert "diagnosis: over a limit" in said
    assert "Marking it took too much memory" in said


def test_the_site_does_not_try_again_what_passed_a_limit(tmp_path, warm_engine, monkeypatch):
    school = School.open(tmp_path, warm_engine)
    school.student().upload(school.work("001", RIGHT))
    with monkeypatch.context() as patch:
        patch.setattr(running, "_step_in_helper", runaways.allocate_at_once)
        school.grade_all()
    assert school.grade().status == "failed"
    assert not school.restarted().app.extensions["uploads"].grade_next()
    grade_stored(school.hw1, school.site.course.gradebook.submissions.ungraded("hw1"), warm_engine)
    assert school.grade().score == 2


def test_copy_evidence_names_the_notebooks_that_it_could_not_read(
    tmp_path, warm_engine, monkeypatch
):
    assignment = make_course(tmp_path)
    generate(assignment)
    for student in ("001", "002"):
        content = hand_in(assignment, student, {"coin-counts": COIN}, source="001").read_bytes()
        stored = store(assignment, from_upload("a.ipynb", content, student, "hw1"), now())
        grade_stored(assignment, [stored], warm_engine)
    assert [each.student for each in copies(assignment).findings] == ["002"]
    content = hand_in(assignment, "007", {"coin-counts": COIN}).read_bytes()
    stored = store(assignment, from_upload("a.ipynb", content, "007", "hw1"), now())
    grade_stored(assignment, [stored], warm_engine)
    monkeypatch.setattr(data_cells, "_data_and_stamps", runaways.allocate_at_once)
    monkeypatch.setattr(similarity, "_own_runs", runaways.allocate_at_once)
    found = copies(assignment)
    assert {"001", "007"} <= set(found.unread)
    assert "Not compared, since" in copies_page(assignment, found)
    assert "not_compared" in [flag.kind for flag in by_id(tmp_path)["002"].flags]
    assert by_id(tmp_path)["007"].score == 5


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("command", "stop"),
    [
        ("grade hw1 inbox", signal.SIGINT),
        ("serve --port 0", signal.SIGINT),
        ("check practice.ipynb", signal.SIGKILL),
        pytest.param("check practice.ipynb", signal.SIGINT, marks=pytest.mark.slow),
        pytest.param("regrade hw1", signal.SIGINT, marks=pytest.mark.slow),
        pytest.param("grade hw1 inbox", signal.SIGKILL, marks=pytest.mark.slow),
    ],
)
def test_a_command_is_stopped_in_the_midst_of_native_code(tmp_path, command, stop):
    assignment = make_course(tmp_path)
    generate(assignment)
    notebook = add_cells(assignment, "001", code_cell("# BAD"))
    practice = json.loads(practice_notebook(Bank(), Practice(("coin-counts",))))["cells"]
    (tmp_path / "practice.ipynb").write_text(notebook_json([*practice, code_cell("# BAD")]))
    if command.startswith("serve"):
        store(
            assignment, from_upload("a.ipynb", notebook.read_bytes(), "001", "hw1"), now(), "taken"
        )
    if command.startswith("regrade"):
        invoke(tmp_path, "grade", "hw1", "inbox")
    faults = {"grader.marking.paper:carried_data": ["announce_and_spin", "BAD"]}
    marker = tmp_path / "pid"
    # With limits so long that only the signal can end the helper.
    variables = {"RUNAWAYS": json.dumps(faults), "RUNAWAY_PID": str(marker), "HURRY": "100"}
    with subprocess.Popen(
        [*COMMAND, *command.split()],
        cwd=tmp_path,
        env=os.environ | variables,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            wait_for(lambda: marker.exists() and marker.read_text().endswith("\n"))
            others = psutil.Process(process.pid).children(recursive=True)
            assert int(marker.read_text()) in [each.pid for each in others]
            sent = time.monotonic()
            process.send_signal(stop)
            process.wait(15)
            wait_for(lambda: not any(map(is_running, others)))
            print(f"{command}: all gone {time.monotonic() - sent:.2f} s after {stop.name}")
        finally:
            process.kill()
    if not command.startswith("check"):
        assert by_id(tmp_path)["001"].attempts[0].status in ("waiting", "graded")
