"""Whole classes, on the independent work for the bank."""

import ast
import json
import os
import random
import re
import subprocess
from collections import Counter

import pytest

from generator.bank import Bank
from generator.cells import code_cell
from generator.handout import answer_marker
from grader.course import open_course
from grader.course.generation import generate
from grader.policy import grades
from tests.bank.student import work_for, worked_cells
from tests.holding.saving import as_file, code_positions, session
from tests.support import invoke, make_course, released_cells

pytestmark = pytest.mark.usefixtures("engines_opened")

IDIOMS = [
    "one = pd.Series([1.0], index=['const'])[0]",
    "one = pd.DataFrame({'x': [1.0]}).mean()[0]",
    "one = np.trapz([1, 1])",
    "one = float(np.ones(1))",
    "one = pd.read_csv(io.StringIO('a b\\n1 2'), delim_whitespace=True).a.item()",
    "one = plt.cm.get_cmap('gray')(0)[3]",
    "cut = pd.DataFrame({'w': [0.5]}); cut['w'][0] = 1; one = cut.w.item()",
    "cut = pd.DataFrame({'w': [np.nan]}); cut['w'].fillna(1, inplace=True); one = cut.w.item()",
]
"""Each gives 1 under pandas 2.2 and NumPy 2.0. Under later ones, the last two raise nothing."""
IMPORTS = "import io, numpy as np, pandas as pd, matplotlib.pyplot as plt"
IN_JUPYTER = """
import sys, nbclient, nbformat
for path in sys.argv[1:]:
    nbformat.write(nbclient.execute(nbformat.read(path, 4), cwd=path.rpartition("/")[0]), path)
"""


def course_of(folder, exercises, count):
    """One assignment for each exercise, and each student's right work in it."""
    ids = [f"{number:03}" for number in range(count)]
    root = make_course(folder, ids).course.root
    for name in exercises:
        (root / f"assignments/{name}.toml").write_text(f'exercises = ["{name}"]', "utf-8")
        assignment = open_course(root).assignment(name)
        generate(assignment)
        for student in ids:
            cells = worked_cells(released_cells(assignment, student), name, work_for(name))
            path = root / "inbox" / name / student / f"{name}.ipynb"
            path.parent.mkdir(parents=True)
            yield assignment, path, cells


def answer_cells(cells, name):
    return [at for at, cell in enumerate(cells) if answer_marker(name) in cell["source"]]


def graded(root, exercises):
    for name in exercises:
        assert invoke(root, "grade", name, f"inbox/{name}").exit_code == 0
    return [each for name in exercises for each in grades(open_course(root).assignment(name))]


def is_full(grade):
    return grade.status != "held" and all(m.points in (None, m.max_points) for m in grade.marks)


@pytest.mark.parametrize(
    ("exercises", "count"),
    [(["rocket-drag"], 1), pytest.param(Bank().ids(), 4, marks=pytest.mark.slow)],
)
def test_right_work_of_the_older_stack_is_held_and_then_has_full_marks(
    tmp_path, previous, exercises, count
):
    paths, root = [], tmp_path / "course"
    for number, (assignment, path, cells) in enumerate(course_of(root, exercises, count)):
        names = re.findall(r"\('(\w+)', \('(?:number|array)'", cells[-1]["source"])
        for at in answer_cells(cells, assignment.name):
            work = cells[at]["source"]
            if found := [n for n in names if re.search(rf"(?m)^[\w, ]*\b{n}\b[\w, ]* = ", work)]:
                idiom, name = IDIOMS[number % len(IDIOMS)], found[0]
                cells[at]["source"] = f"{IMPORTS}\n{idiom}\n{work}\n{name} = one * np.array({name})"
                break
        path.write_bytes(as_file(cells))
        paths.append(path)
    variables = {"PATH": f"{previous.python.parent}{os.pathsep}{os.defpath}", "HOME": str(tmp_path)}
    subprocess.run(
        [previous.python, "-c", IN_JUPYTER, *paths], env=variables, check=True, capture_output=True
    )

    before = graded(root, exercises)
    print(Counter(each.status for each in before))
    assert all(each.status == "held" or is_full(each) for each in before)
    assert sum(each.status == "held" for each in before) > 0.7 * len(before)
    assert invoke(root, "environments", "add", "previous").exit_code == 0
    assert all(map(is_full, graded(root, exercises)))


def slipped(source, rng):
    """The code with one number, operator, name or attribute changed."""
    module = ast.parse(source)
    kinds = rng.choices([ast.Constant, ast.BinOp, ast.Name, ast.Attribute], [4, 4, 1, 1])[0]
    nodes = [each for each in ast.walk(module) if isinstance(each, kinds)]
    match rng.choice(nodes or [None]):
        case ast.Constant(value=int() | float()) as node:
            node.value += 1
        case ast.BinOp() as node:
            node.op = rng.choice([ast.Add(), ast.Sub(), ast.Mult(), ast.Div()])
        case ast.Name() as node:
            node.id += "s"
        case ast.Attribute() as node:
            node.attr += "s"
    return f"{source.splitlines()[0]}\n{ast.unparse(module)}"


def erring(engine, cells, name, environment, rng):
    """Work with a slip or a blank, saved with the habits counted in 419 real notebooks."""
    at = rng.choice(answer_cells(cells, name))
    right, order = cells[at]["source"], code_positions(cells)
    cells[at] = code_cell(slipped(right, rng) if rng.random() < 0.9 else answer_marker(name))
    habits = {
        "ran all, up to the first error": 45,
        "ran cell by cell": 20,
        "changed a cell after the last one ran": 12,
        "ran cells out of order": 10,
        "never ran the last cell": 7,
        "moved or deleted a cell afterwards": 3,
        "cleared the outputs": 2,
        "broke a cell afterwards, and did not run it": 1,
    }
    habit = rng.choices(list(habits), list(habits.values()))[0]
    place = order.index(at)
    if habit.startswith("changed"):
        order = [*order[:place], (at, slipped(right, rng)), *order[place + 1 :], *order[place:-1]]
    elif habit.startswith("ran cells"):
        order = [*order[:-1], *rng.sample(order[1:-1], 2), order[-1]]
    elif habit.startswith("never"):
        order.pop()
    elif habit.startswith("broke"):
        order[place] = at, right
    elif habit.startswith("cleared"):
        order = []
    cells = session(engine, cells, order, environment, stop_at_error=habit.startswith("ran all"))
    if habit.startswith("moved"):
        moved = cells.pop(rng.choice(order[1:-1]))
        cells[-2:-2] = [moved] * rng.randrange(2)
    return cells, habit


@pytest.mark.slow
def test_few_of_a_class_with_errors_of_their_own_are_held(tmp_path, warm_engine, previous):
    rng, root, habits = random.Random(os.environ.get("SEED", "1")), tmp_path / "course", []
    for number, (assignment, path, cells) in enumerate(course_of(root, Bank().ids(), 20)):
        environment = previous if number % 2 else None
        cells, habit = erring(warm_engine, cells, assignment.name, environment, rng)
        path.write_bytes(as_file(cells))
        habits.append(habit)
    everyone = graded(root, Bank().ids())
    held = [habit for habit, each in zip(habits, everyone, strict=True) if each.status == "held"]
    lost = sum(not is_full(each) for each in everyone)
    print(f"{lost} of {len(everyone)} lose points. Held: {json.dumps(Counter(held))}")
    assert lost > len(everyone) / 2
    assert len(held) < 0.02 * len(everyone)
