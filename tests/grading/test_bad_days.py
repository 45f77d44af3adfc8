"""Whole commands, on a batch in which everything goes wrong, and on a machine that does."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing, suppress

import psutil
import pytest

from generator.bank import SHIPPED
from grader.course.generation import generate
from tests.support import COIN, fitgrade, hand_in, make_course

LOAD = "flips, heads = np.loadtxt({!r}, delimiter=',', skiprows=1)"
DENIED = "try:\n    open({!r}).read()\n    heads = None\nexcept OSError:\n    pass"
# Each fault is bounded, so that it harms nothing if its guard fails.
FAULTS = {
    "loop": "import time\nend = time.time() + 60\nwhile time.time() < end: pass",
    "input": "input('Your name? ')",
    "exit": "exit()",
    "crash": "import ctypes; ctypes.string_at(0)",
    "printing": "for _ in range(3000): print('x' * 10000)",
    "memory": "blocks = [b'x' * 10**8 for _ in range(15)]",
    "processes": "import subprocess\n[subprocess.Popen(['sleep', '20']) for _ in range(150)]",
    "disk": "with open('big', 'wb') as file:\n    for _ in range(400): file.write(b'x' * 10**6)",
    "daemon": "import os, time\nif not os.fork():\n    os.setsid(); time.sleep(30); os._exit(0)",
    "japanese": "open('note.txt', 'w').write('日本語'); print('日本語')",
    "pip": "!pip install lmfit\n%pip install numpy",
    "colab": "from google.colab import drive\ndrive.mount('/content/drive')",
    "html": "from IPython.display import HTML\n"
    "HTML('<script>alert(1)</script><img src=x onerror=alert(1)>')",
    "solution": DENIED.format(str(SHIPPED / "solutions" / "coin-counts.py")),
}
REPAIRED = {
    "path": "del flips, heads\n" + LOAD.format("C:\\Users\\ada\\Desktop\\coin.csv") + COIN,
    "import": "import a_package_that_nobody_has" + COIN,
    "module": "from mine import HALF" + COIN.replace("flips / 2", "flips * HALF"),
}
RESAVED = ("stripped", "duplicated", "old-format", "zipped", "renamed")
UNREADABLE = {"webpage": b"<!DOCTYPE html><html></html>", "empty": b"", "cut": b'{"cells": ['}
OTHERS = ("classmate", "order", "absent")


def resave(path, how):
    notebook = json.loads(path.read_text(encoding="utf-8"))
    cells = notebook["cells"]
    if how == "stripped":
        notebook["metadata"] = {"kernelspec": {"name": "conda-base-py"}}
        notebook["cells"] = [{"cell_type": c["cell_type"], "source": c["source"]} for c in cells]
    elif how == "duplicated":
        notebook["cells"] = [cell for cell in cells for _ in range(2)]
    elif how == "old-format":
        old = [
            {"cell_type": "code", "input": c["source"]} for c in cells if c["cell_type"] == "code"
        ]
        notebook = {
            "nbformat": 3,
            "nbformat_minor": 0,
            "metadata": {},
            "worksheets": [{"cells": old}],
        }
    path.write_text(json.dumps(notebook), encoding="utf-8")
    if how == "zipped":
        with zipfile.ZipFile(path.parent.with_suffix(".zip"), "w") as archive:
            archive.write(path, "work/hw1.ipynb")
            archive.writestr("__MACOSX/work/._hw1.ipynb", b"\0\5\26\7")
        shutil.rmtree(path.parent)
    elif how == "renamed":
        path.rename(path.with_name("Ödev son (1).ipynb"))


def exported(root):
    return {
        s["id"]: s
        for s in json.loads(fitgrade(root, "export", "hw1", "--to", "json").stdout)["students"]
    }


def processes_marked(scratch):
    """Those that work in this test's own temporary folder."""
    found = psutil.process_iter(["cwd", "status"])
    return [
        p for p in found if str(scratch) in (p.info["cwd"] or "") and p.info["status"] != "zombie"
    ]


@pytest.mark.parametrize("engine", ["fork", pytest.param("kernel", marks=pytest.mark.slow)])
def test_one_batch_with_every_kind_of_trouble(tmp_path, engine):
    root, scratch = tmp_path / "course", tmp_path / "scratch"
    scratch.mkdir()
    ids = [*FAULTS, *REPAIRED, *RESAVED, *UNREADABLE, *OTHERS]
    hw1 = make_course(root, ids, 'exercises = ["coin-counts"]\ncell_timeout = 3\nmemory_mb = 512')
    generate(hw1)
    for student, fault in FAULTS.items():
        hand_in(hw1, student, {"coin-counts": [fault, COIN]})
    for student, work in REPAIRED.items():
        hand_in(hw1, student, {"coin-counts": work})
    (root / "inbox" / "module" / "mine.py").write_text("HALF = 0.5")
    for student in RESAVED:
        resave(hand_in(hw1, student, {"coin-counts": COIN}), student)
    for student, content in UNREADABLE.items():
        hand_in(hw1, student, {}).write_bytes(content)
    hand_in(
        hw1, "classmate", {"coin-counts": [DENIED.format(str(root / "inbox/loop/hw1.ipynb")), COIN]}
    )
    path = hand_in(hw1, "order", {"coin-counts": [COIN.replace("0.05", "alpha"), "alpha = 0.05"]})
    counts = iter(range(9, 0, -1))
    lines = (
        line.replace(": null", f": {next(counts)}") if ": null" in line else line
        for line in path.read_text("utf-8").splitlines()
    )
    path.write_text("\n".join(lines), encoding="utf-8")
    (root / "inbox" / "whose.ipynb").write_text('{"cells": [], "nbformat": 4}')

    not_utf8 = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    arguments = ("grade", "hw1", "inbox", "--engine", engine)
    result = fitgrade(root, *arguments, TMPDIR=str(scratch), **not_utf8)

    assert result.returncode == 0, result.stderr
    assert {key: (each["status"], each["score"]) for key, each in exported(root).items()} == {
        **dict.fromkeys([*FAULTS, *REPAIRED, *RESAVED, "classmate"], ("graded", 5)),
        **dict.fromkeys(UNREADABLE, ("unreadable", None)),
        "order": ("graded", 4),
        "absent": ("missing", None),
    }
    for needs_a_look in (
        "whose.ipynb",
        "a_package_that_nobody_has",
        "order: out of order",
        "timeout",
        "webpage: unreadable",
    ):
        assert needs_a_look in result.stdout
    pages = root / "feedback" / "hw1"
    assert "does not exist here" in (pages / "path.html").read_text("utf-8")
    assert "UnicodeEncodeError" not in (pages / "japanese.html").read_text("utf-8")
    assert "<script" not in (pages / "html.html").read_text("utf-8")
    assert processes_marked(scratch) == []


@pytest.fixture
def class_of_twelve(tmp_path):
    hw1 = make_course(tmp_path / "course", [f"s{number:02}" for number in range(12)])
    generate(hw1)
    for number, student in enumerate(hw1.students):
        hand_in(hw1, student.id, {"coin-counts": COIN.replace("/ 4", f"/ {number % 4 + 1}")})
    return hw1.course.root


def state(root):
    """The whole gradebook and every page, less the times at which work came and was marked."""
    with closing(sqlite3.connect(root / "gradebook.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        database.execute("UPDATE submissions SET received_at = ''")
        database.execute("UPDATE choices_marked SET at = ''")
        rows = sorted(database.iterdump())
    return rows, {path.name: path.read_bytes() for path in root.glob("feedback/hw1/*.html")}


def start(root, **options):
    command = [sys.executable, "-m", "fitgrade", "grade", "hw1", "inbox"]
    return subprocess.Popen(
        command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def finish(root):
    assert fitgrade(root, "grade", "hw1", "inbox").returncode == 0
    return state(root)


def copy_of(root, name):
    return shutil.copytree(root, root.with_name(str(name)))


@pytest.mark.parametrize("kills", [2, pytest.param(50, marks=pytest.mark.slow)])
def test_a_kill_at_any_moment_loses_nothing(class_of_twelve, tmp_path, kills):
    began = time.monotonic()
    unbroken = finish(copy_of(class_of_twelve, "unbroken"))
    duration, rng = time.monotonic() - began, random.Random(3)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    for number in range(kills):
        root = copy_of(class_of_twelve, number)
        with start(root, env=os.environ | {"TMPDIR": str(scratch)}) as process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(duration * rng.uniform(0.1, 1))
            process.kill()
        assert finish(root) == unbroken
    assert processes_marked(scratch) == []


def test_two_commands_at_once_agree_with_one(class_of_twelve):
    alone = finish(copy_of(class_of_twelve, "alone"))
    both = [start(class_of_twelve) for _ in range(2)]
    assert [(each.communicate()[1], each.returncode) for each in both] == [("", 0)] * 2
    assert state(class_of_twelve) == alone


def test_a_full_disk_gives_a_message_and_the_next_run_resumes(class_of_twelve):
    whole = finish(copy_of(class_of_twelve, "roomy"))
    before = (class_of_twelve / "gradebook.sqlite").stat().st_size
    room = (
        before + 3 * (class_of_twelve.with_name("roomy") / "gradebook.sqlite").stat().st_size
    ) // 4

    def fill_up():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))

    process = start(class_of_twelve, preexec_fn=fill_up)
    assert "Free some disk space" in process.communicate()[1]
    assert process.returncode == 1
    assert finish(class_of_twelve) == whole
