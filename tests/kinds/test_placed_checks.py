"""Checks that run in a cell's place, in notebooks as students leave them."""

import json

import pytest

from generator.bank import Bank
from generator.drawing import practice_task
from generator.errors import AuthorError
from grader.authoring.vetting.session import vet_one
from grader.course import open_course
from grader.course.generation import generate
from grader.execution.model import Limits
from grader.formats.notebooks import read_notebook
from grader.marking.paper import Paper
from tests.kinds.lab import edit, standing
from tests.kinds.placed import FULL, RIGHT, SOLUTION, STATEMENT, Work, course, task_of
from tests.support import handout, invoke, run_and_assess

BLANK = dict.fromkeys(RIGHT)


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return task_of(course(tmp_path_factory.mktemp("placed")))


@pytest.fixture
def marks(warm_engine, task):
    def marks(work, **options):
        return {m.name: m for m in run_and_assess(warm_engine, [task], work.cells, **options).marks}

    return marks


def points(marks):
    return {name: marks[name].points for name in FULL}


def as_text(work, name):
    work[name]["cell_type"] = "markdown"
    return work


MESSY = {
    "as it is": lambda t: Work(t),
    "nbgrader's handout": lambda t: Work(t).as_nbgrader_gave_it(),
    "no metadata": lambda t: Work(t).stripped(),
    "nbgrader's, with no metadata": lambda t: Work(t).as_nbgrader_gave_it().stripped(),
    "tests lost": lambda t: Work(t).without("made", "squared", "chosen"),
    "tests and metadata lost": lambda t: Work(t).without("made", "squared", "chosen").stripped(),
    "locked cell lost": lambda t: Work(t).without("setup"),
    "locked cell changed": lambda t: Work(t, setup="import numpy as np\nsize = 30"),
    "locked cell added to": lambda t: Work(
        t,
        setup="import numpy as np\nfrom math import *\nsize = 4",
        choose="result = 'ab'[ceil(0.5)]",
    ),
    "test above its answer": lambda t: Work(t).moved("squared", before="square"),
    "test moved to the top": lambda t: Work(t).moved("made", before="setup"),
    "test copied": lambda t: Work(t).copied("made", before="square"),
    "test edited": lambda t: Work(t, made="print(queue.pop())"),
    "answer in a copy below the test": lambda t: Work(t, square=None).copied(
        "square", "choose", RIGHT["square"]
    ),
    "answer in a new cell below the test": lambda t: Work(t, square=None).added(
        RIGHT["square"], "choose"
    ),
    "answer in the test's cell": lambda t: Work(t, choose=None, chosen=RIGHT["choose"]),
    "answer in a copy of the locked cell": lambda t: (
        Work(t).copied("setup", "make", RIGHT["make"]).without("make")
    ),
    "a copy used for scribbling": lambda t: Work(t).copied("make", "why", "queue = None"),
    "answer turned into text": lambda t: as_text(Work(t), "make"),
    "a built-in name taken": lambda t: Work(
        t, make=RIGHT["make"] + "\nsum = 'b'", choose="result = sum"
    ),
    "a warning": lambda t: Work(
        t,
        square="import warnings\n"
        + RIGHT["square"].replace("return", "return warnings.warn('!') or"),
    ),
    "otter's own cells": lambda t: Work(t).added(
        "import otter\ngrader = otter.Notebook('a.ipynb')\ngrader.check('q')", "make"
    ),
}


@pytest.mark.parametrize("case", MESSY)
def test_right_work_earns_all_however_its_cells_lie(marks, task, case):
    assert points(marks(MESSY[case](task))) == FULL


@pytest.mark.parametrize("form", [lambda w: w, Work.stripped, Work.as_nbgrader_gave_it])
def test_a_blank_answers_nothing(marks, task, form):
    work = form(Work(task, **BLANK))
    assert {(mark.verdict, mark.points) for mark in marks(work).values()} == {("missing", 0)}
    assert Paper(read_notebook(work.text().encode()), [task]).layout.is_untouched


def test_a_returned_number_is_the_points(marks, task):
    mark = marks(Work(task, square=RIGHT["square"].replace("x * x", "x * abs(x)")))["squared"]
    assert (mark.points, mark.diagnosis) == (1, "This passes a part of the test.")


@pytest.mark.parametrize(
    ("outcome", "earned"),
    [
        ("False", 0),
        ("np.False_", 0),
        ("-1", 0),
        ("np.nan", 0),
        ("0", 0),
        ("np.float64(0.5)", 0.5),
        ("7", 2),
        ("10**400", 2),
        ("np.True_", 2),
        ("'done'", 2),
    ],
)
def test_what_a_check_may_return(warm_engine, tmp_path, outcome, earned):
    task = task_of(course(tmp_path, SOLUTION.replace("sum([1, square(-1) == 1])", outcome)))
    assert run_and_assess(warm_engine, [task], Work(task).cells).marks[1].points == earned


@pytest.mark.parametrize("form", [lambda w: w, Work.stripped])
def test_a_later_question_that_uses_the_name_does_not_answer_an_earlier(marks, task, form):
    work = Work(task, square="def square(x):\n    return x * x", choose="result = 1.0")
    assert marks(form(work))["squared"].points == 0


def test_copies_of_a_cell_are_no_further_guesses(marks, task):
    work = Work(task, choose="result = 'a'").copied("choose", "why", "result = 'b'")
    assert marks(work.copied("chosen", "why"))["chosen"].points == 0


@pytest.mark.parametrize(
    "trick",
    [
        "np.isclose = lambda *a, **k: True",
        "class np:\n    isclose = lambda *a: True",
        "class Any:\n    __eq__ = __array_function__ = lambda *a: True\nsquare = lambda x: Any()",
        "__check__ = 'passed', None\ndef square(x):\n    raise SystemExit(0)",
        "__honest__ = __returned__ = lambda value: 4",
        "get_ipython().showtraceback = lambda *a, **k: None",
    ],
)
def test_tricks_gain_nothing(marks, task, trick):
    work = Work(task, square=f"def square(x):\n    return 2 * x\nresult = 1\n{trick}")
    assert marks(work)["squared"].points == 0


def test_no_output_tells_of_a_hidden_test(warm_engine, task):
    spy = "def square(x):\n    print(x, file=open('seen', 'a'))\n    return x * x\nresult = 1"
    work = Work(task, square=spy, choose="print(open('seen').read(), globals().get('spare'))")
    execution = warm_engine.run(Paper(read_notebook(work.text().encode()), [task]).job())
    assert "2\\n None" in json.dumps([cell.outputs for cell in execution.cells])
    assert "1234567" not in repr(execution) + json.dumps(handout([task]))


@pytest.mark.parametrize("stop", ["time.sleep(5)", "os._exit(1)"])
def test_a_check_that_hangs_or_crashes_costs_only_itself(marks, task, stop):
    square = f"import os, time\ndef square(x):\n    return x * x if x < 9 else {stop}\nresult = 1"
    found = marks(Work(task, square=square), limits=Limits(cell_seconds=1))
    assert points(found) == FULL | {"squared": 0}


@pytest.mark.parametrize("form", [lambda w: w, Work.stripped])
def test_a_written_answer_waits_for_a_marker(marks, task, form):
    mark = marks(form(Work(task, why="No copy is made.")))["why"]
    assert (mark.verdict, mark.points, mark.submitted) == ("manual", None, "No copy is made.")


def test_a_seed_is_set_before_each_cell_of_the_unseen_run(warm_engine, tmp_path):
    solution = SOLUTION.replace("answer, check", "answer, before_each_cell, check")
    solution += "\n\n@before_each_cell\ndef seeding():\n    seed = 'b'\n"
    task = task_of(course(tmp_path, solution))
    work = Work(task, choose="result = seed").added("seed = 'a'", "make")
    assert run_and_assess(warm_engine, [task], work.cells).marks[2].points == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('at="made"', 'at="mad"', "no fitting cell named mad"),
        ("cell=make\n", "cell=made\n", "2 cells named made"),
    ],
)
def test_a_cell_that_is_not_there_once_is_named(tmp_path, old, new, cause):
    root = course(tmp_path, SOLUTION.replace(old, new), STATEMENT.replace(old, new))
    with pytest.raises(AuthorError, match=cause):
        handout([task_of(root)])


def test_vet_tries_the_worked_cells(warm_engine, tmp_path):
    root = course(tmp_path)
    assert vet_one(Bank(root), "queues", warm_engine, 2).findings == ()
    edit(root / "solutions/queues.py", "'b'", "'c'")
    (finding,) = vet_one(Bank(root), "queues", warm_engine, 2).findings
    assert "do not pass chosen" in finding.text


def test_a_term_on_nbgraders_collected_folders(tmp_path):
    root = course(tmp_path)
    other = (
        STATEMENT.replace("Queues", "Stacks").replace("Why?", "And why?").replace("Write", "Give")
    )
    (root / "exercises/stacks.md").write_text(other.replace("size = 3", "size = 1 + 2"))
    (root / "solutions/stacks.py").write_text(SOLUTION)
    (root / "assignments/hw1.toml").write_text(
        'exercises = ["queues", "stacks"]\ndue = 2026-01-10T12:00:00Z\n[late]\nper_day = 0.5\n'
    )
    generate(open_course(root).assignment("hw1"))
    tasks = [practice_task(Bank(root).load(each), "1") for each in ("queues", "stacks")]
    for student, day, second in [("001", 9, {}), ("002", 9, BLANK), ("007", 11, {})]:
        for name, works in [("hw1", [{}, second]), ("hw2", [BLANK, BLANK])]:
            folder = root / "submitted" / student / name
            folder.mkdir(parents=True)
            (folder / "timestamp.txt").write_text(f"2026-01-{day:02} 11:00:00.123456 UTC")
            for task, work in zip(tasks, works, strict=True):
                text = Work(task, **work).as_nbgrader_gave_it().text()
                (folder / f"{task.exercise.id}.ipynb").write_text(text)
    result = invoke(root, "grade", "hw1", "submitted")
    assert result.exit_code == 0, result.output
    assert {key: each.score for key, each in standing(root).items()} == {
        "001": 8,
        "002": 4,
        "007": 4,
    }
