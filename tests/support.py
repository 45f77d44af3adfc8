"""Small courses and filled-in notebooks, for tests."""

import json
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from textwrap import dedent

from click.testing import CliRunner

from fitgrade.cli import load_commands
from generator.bank import Bank
from generator.cells import code_cell, notebook_json
from generator.handout import answer_marker, handout_cells
from generator.stamp import Stamp
from grader.course import open_course
from grader.course.creation import init_course
from grader.execution.model import Limits
from grader.formats.notebooks import read_notebook
from grader.marking.capture import Capture
from grader.marking.inquiry import Inquiry, answering
from grader.marking.paper import Paper

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"

COIN = """
expected_heads = flips / 2
sigma_heads = (flips / 4) ** 0.5
z = (heads - expected_heads) / sigma_heads
import math
p_value = math.erfc(abs(z) / 2**0.5)
coin_biased = p_value < 0.05
"""
"""Right work for coin-counts."""


def make_course(folder, ids=("001", "002", "007"), settings='exercises = ["coin-counts"]'):
    """A course with invented students and a fixed secret. Returns its `hw1`."""
    root = init_course(folder).root
    rows = "".join(f"{each},Invented {each},{each}@example.invalid\n" for each in ids)
    (root / "roster.csv").write_text(f"id,name,email\n{rows}", encoding="utf-8")
    (root / "secret.key").write_text("the same secret in every test", encoding="utf-8")
    (root / "assignments" / "hw1.toml").write_text(settings, encoding="utf-8")
    return open_course(root).assignment("hw1")


def write_exercise(root, exercise_id, solution, statement):
    for name, text in {
        f"solutions/{exercise_id}.py": "import numpy as np\nfrom fitgrade import *\n"
        + dedent(solution),
        f"exercises/{exercise_id}.md": dedent(statement),
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return Bank(root).load(exercise_id)


def filled(cells, work):
    """The cells, with each exercise's work (a cell, or a list) in place of its last answer cell."""
    cells = list(cells)
    for exercise, code in work.items():
        marked = [i for i, cell in enumerate(cells) if answer_marker(exercise) in cell["source"]]
        sources = [code] if isinstance(code, str) else code
        cells[marked[-1] : marked[-1] + 1] = [code_cell(dedent(source)) for source in sources]
    return cells


def handout(tasks, language="en"):
    return handout_cells(tasks, Stamp("hw1", "007"), "hw1", "Invented", language)


def released_cells(assignment, student):
    path = (
        assignment.course.root / "release" / assignment.name / student / f"{assignment.name}.ipynb"
    )
    return json.loads(path.read_text(encoding="utf-8"))["cells"]


def hand_in(assignment, student, work, folder="inbox", source=None):
    """Write `student`'s filled-in notebook, or a copy of `source`'s, to `<folder>/<id>/`."""
    path = assignment.course.root / folder / student / f"{assignment.name}.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = filled(released_cells(assignment, source or student), work)
    path.write_text(notebook_json(cells), encoding="utf-8")
    return path


def run_and_assess(engine, tasks, cells, language="en", limits=None, plan="all"):
    paper = Paper(read_notebook(notebook_json(cells).encode()), tasks)
    job = paper.job(limits=limits or Limits())
    stored = json.dumps(Capture.of(job, engine.run(job)).as_plain())
    inquiry = Inquiry(paper, job, Capture.from_plain(json.loads(stored)), language, plan)
    return answering(engine, inquiry.outcome)


def verdicts(assessment):
    return {mark.name: mark.verdict for mark in assessment.marks}


def invoke(folder, *arguments):
    """Run a command in this process. An uncaught exception fails the test."""
    with chdir(folder):
        return CliRunner().invoke(
            load_commands(), list(map(str, arguments)), catch_exceptions=False
        )


def fitgrade(folder, *arguments, **environment):
    """Run a command in a process of its own."""
    return subprocess.run(
        [sys.executable, "-m", "fitgrade", *map(str, arguments)],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
