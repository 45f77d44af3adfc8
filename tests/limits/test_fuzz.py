"""Right work with nonsense added, through `grade` and the site. `-s` prints the figures."""

import json
import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.rush import MARKS, Sender, Server
from fitgrade.web.links import last_address, make_link
from fitgrade.web.people import Person
from grader.course.generation import generate
from grader.policy import grades
from tests.limits import fuzz
from tests.support import COIN, filled, make_course, released_cells

SIZES = pytest.mark.parametrize(
    ("count", "hurry"), [(5, 0.1), pytest.param(150, 0, marks=pytest.mark.slow)]
)
MOST_GROWTH_MB = 100


@pytest.fixture(autouse=True)
def parsing_outside_a_helper_ends_the_command(monkeypatch):
    places = (
        "grader.formats.notebooks.reading:_parse",
        "grader.formats.html.markdown:sanitise",
        "grader.marking.assessment:_marks",
    )
    monkeypatch.setenv(
        "RUNAWAYS", json.dumps({each: ["exit_unless_limited", ""] for each in places})
    )


def fuzzed_class(folder, count, seed):
    """The assignment, each student's file, and the ids of those whose file was damaged."""
    rng, ids = random.Random(seed), [f"s{number:03}" for number in range(count)]
    assignment = make_course(folder, ids=[*ids, "classmate"])
    generate(assignment)
    files, known = {}, list(fuzz.KNOWN.values())
    for number, student in enumerate([*ids, "classmate"]):
        cells = filled(released_cells(assignment, student), {"coin-counts": COIN})
        if student != "classmate":
            cells += [make() for make in known[number : number + 1]]
            cells += [fuzz.cell(rng) for _ in range(8)]
        files[student] = fuzz.notebook(cells)
    files |= {student: fuzz.damaged(rng, files[student]) for student in ids[4::10]}
    return assignment, files, ids[4::10]


def check_grades(assignment, damaged):
    found = list(grades(assignment))
    assert found
    for grade in found:
        if grade.student.id in damaged:
            assert grade.status in ("graded", "unreadable"), grade.student.id
        else:
            assert (grade.status, grade.score) == ("graded", 5), grade.student.id
    return dict(Counter(grade.status for grade in found))


def peak_mb(pid):
    with open(f"/proc/{pid}/status") as file:  # noqa: PTH123
        return next((int(row.split()[1]) >> 10 for row in file if row.startswith("VmHWM")), 0)


def peak_of(root, *arguments):
    """The peak memory of a command's own process."""
    command = [sys.executable, "-m", "tests.limits.command", *arguments]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.DEVNULL) as process:
        peak = 0
        while process.poll() is None:
            peak = max(peak, peak_mb(process.pid))
            time.sleep(0.05)
    assert process.returncode == 0
    return peak


@SIZES
def test_grade(tmp_path, monkeypatch, count, hurry):
    monkeypatch.setenv("HURRY", str(hurry))
    assignment, files, damaged = fuzzed_class(tmp_path, count, seed=1)
    for student, content in files.items():
        path = tmp_path / ("plain" if student == "classmate" else "inbox") / student / "hw1.ipynb"
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    usual, peak = (peak_of(tmp_path, "grade", "hw1", each) for each in ("plain", "inbox"))
    print(check_grades(assignment, damaged), f"peak {peak} MB; for one plain notebook {usual} MB")
    assert peak < usual + MOST_GROWTH_MB
    if not hurry:
        others = ("regrade hw1", "copies hw1 --rerun", "report hw1", "show hw1 s001")
        for command in (*others, "show hw1 s000 --draft inbox/s000/hw1.ipynb"):
            assert peak_of(tmp_path, *command.split()) < usual + MOST_GROWTH_MB


@SIZES
def test_site(tmp_path, monkeypatch, count, hurry):
    monkeypatch.setenv("HURRY", str(hurry))
    monkeypatch.setattr(Server, "module", "tests.limits.command")
    assignment, files, damaged = fuzzed_class(tmp_path, count, seed=2)
    database, stored = assignment.course.gradebook.database, assignment.course.gradebook.submissions
    with Server(tmp_path) as server, ThreadPoolExecutor(4) as pool:
        address, pid = last_address(database), server._process.pid
        links = {key: make_link(database, address, Person("student", key)) for key in files}
        senders = {key: Sender(server.url, links[key], key, work) for key, work in files.items()}
        classmate = senders.pop("classmate")
        classmate.seconds_until(MARKS)
        usual, waits = peak_mb(pid), []
        uploads = {key: pool.submit(each.upload) for key, each in senders.items()}
        halfway = usual
        while not all(u.done() for u in uploads.values()) or stored.ungraded_uploads():
            assert len(waits) < 10_000
            page = classmate.get("/my/hw1/attempts/1")
            assert 'class="badge correct"' in page.text
            waits.append(page.elapsed.total_seconds())
            if database.one("SELECT count(*) FROM results")[0] <= count / 2:
                halfway = peak_mb(pid)
            time.sleep(0.15)
        for key, upload in uploads.items():
            assert 'id="waiting"' not in senders[key].get(upload.result()).text
        peak = peak_mb(pid)
    print(check_grades(assignment, damaged), f"peak {peak} MB: {usual} at first, {halfway} halfway")
    print(f"{len(waits)} of a classmate's pages, the slowest in {max(waits):.2f} s")
    assert peak < usual + MOST_GROWTH_MB
