"""Each other edit in docs/editions.md, and the ways to adopt, decline and undo one."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from generator.cells import notebook_json
from grader.course.generation import current_notebook
from grader.term.sheets_out import to_mark
from tests.editions.edits import (
    CUBE,
    add_answer,
    add_cube,
    adopt,
    configure,
    data,
    exported,
    marks,
    notebook,
    out_of,
    rename,
    said,
    totals,
)
from tests.support import released_cells, write_exercise
from tests.term.lab import POOR, RIGHT, SLIP
from tests.term.whole_term.secrecy import words

WAITS = "was edited after notebooks went out"
HALF = '\n@answer(points=5)\ndef half(side):\n    """Half a side."""\n    return side / 2\n'
WIDTH = "\n@given\ndef width(rng):\n    return int(rng.integers(2, 99))\n"
DEPTH = WIDTH + '\n@answer(points=5)\ndef depth(width):\n    """Twice."""\n    return 2 * width\n'
ADDITIONS = {
    "an exercise": add_cube,
    "an answer": lambda lab: add_answer(lab, "half", HALF),
    "an answer on new data": lambda lab: add_answer(lab, "depth", DEPTH),
}


def stricter(lab):
    """A slip then earns 7."""
    lab.edit("credit=0.5", "credit=0.25")


@pytest.fixture
def with_cube(lab):
    """001 has 13 of 15, and 002 has 10."""
    add_cube(lab)
    lab.run("generate", "hw1", "--new-data")
    lab.hand_in("001", notebook(lab, "001", square=SLIP, cube=CUBE))
    lab.hand_in("002", RIGHT)
    return lab


def test_an_edit_waits_for_a_regrade_and_then_holds_for_later_work(lab):
    lab.hand_in("001", SLIP)
    stricter(lab)
    assert lab.hand_in("002", SLIP).score == 8
    for command in (["grade", "hw1"], ["export", "hw1", "--to", "json"], ["editions", "hw1"]):
        assert "`fitgrade regrade hw1` shows" in said(lab, *command)
    assert totals(lab)["001"] == (None, 10)
    assert "8 / 10 → 7 / 10 (-1; 80% → 70%)" in said(lab, "regrade", "hw1")
    assert lab.scores() == [8, 8, None]
    adopt(lab)
    assert lab.hand_in("007", SLIP).score == 7
    assert set(totals(lab).values()) == {(7, 10)}
    assert WAITS not in said(lab, "editions", "hw1")


def test_a_mended_tolerance_and_diagnosis_reach_notebooks_that_are_out(lab):
    assert lab.hand_in("001", SLIP + "area *= 1.04\n").score == 2
    lab.edit("points=6", "points=6, tolerance=relative(0.05)")
    lab.edit("A square has four sides.", "Count the sides again.")
    adopt(lab)
    assert lab.grade("001").score == 8 and "Count the sides again." in lab.page("001")


@pytest.mark.parametrize(
    ("edit", "slip"), [(stricter, 7), (lambda lab: configure(lab, 'drop = ["square.rim"]'), 6)]
)
def test_undo_also_covers_work_that_came_after_the_regrade(lab, edit, slip):
    lab.hand_in("001", SLIP)
    edit(lab)
    adopt(lab)
    assert lab.hand_in("002", SLIP).score == slip
    assert "002 (Deniz Invented)" in adopt(lab, "--undo")
    lab.hand_in("007", SLIP)
    assert set(exported(lab).values()) == {(8, 10)}
    assert "undone" in (listing := said(lab, "editions", "hw1")) and WAITS in listing


def test_a_declined_edit_is_for_its_own_notebooks_only(lab):
    assert "no edit that waits" in said(lab, "regrade", "hw1", "--decline", code=1)
    lab.hand_in("001", SLIP)
    stricter(lab)
    lab.run("regrade", "hw1", "--decline")
    assert WAITS not in said(lab, "generate", "hw1")
    lab.hand_in("002", SLIP)
    adopt(lab)
    assert totals(lab) == {"001": (8, 10), "002": (7, 10), "007": (0, 10)}
    assert "not for earlier notebooks" in said(lab, "editions", "hw1")
    adopt(lab, "--undo")
    assert WAITS in said(lab, "editions", "hw1")
    adopt(lab)
    assert lab.scores() == [7, 7, None]


def test_declining_holds_for_one_edit(lab):
    lab.hand_in("001", SLIP)
    stricter(lab)
    lab.run("regrade", "hw1", "--decline")
    lab.edit("credit=0.25", "credit=0")
    assert WAITS in said(lab, "editions", "hw1")
    adopt(lab)
    lab.edit("credit=0", "credit=0.25")
    adopt(lab)
    assert lab.grade("001").score == 7


def test_new_points_are_followed_and_the_preview_counts_shares(lab):
    lab.hand_in("001", SLIP)
    lab.hand_in("002", POOR)
    configure(lab, "points = { square.area = 16 }")
    preview = adopt(lab)
    assert "4 / 10 → 4 / 20 (+0; 40% → 20%)" in preview
    assert "1 would gain and 1 would lose" in preview
    assert totals(lab) == {"001": (18, 20), "002": (4, 20), "007": (0, 20)}


def test_a_reworded_statement_is_only_in_new_notebooks(lab):
    old, numbers = current_notebook(lab.hw1, lab.hw1.students[0]), data(lab)
    work = lab.notebook("001", RIGHT)
    lab.edit("# Square", "# Square\nMind the units.", "exercises/square.md")
    adopt(lab)
    assert current_notebook(lab.hw1, lab.hw1.students[0]) == old
    assert "In need of a new handout: 001, 002, 007" in said(lab, "editions", "hw1")
    assert "edition 2: exercises/square.md edited" in said(lab, "generate", "hw1")
    assert b"Mind the units." in lab.notebook("001", RIGHT) and data(lab) == numbers
    grade = lab.hand_in("001", work)
    assert grade.score == 10 and not grade.flags


@pytest.mark.parametrize("add", ADDITIONS.values(), ids=ADDITIONS)
def test_what_is_added_is_not_charged_to_earlier_notebooks(lab, add):
    lab.hand_in("001", RIGHT)
    old, numbers = lab.notebook("002", RIGHT), data(lab)
    add(lab)
    assert "would lose" not in adopt(lab, "--rerun")
    lab.run("generate", "hw1")
    assert "earlier_edition" in [flag.kind for flag in lab.hand_in("002", old).flags]
    lab.hand_in("007", RIGHT)
    adopt(lab)
    assert data(lab) == numbers
    assert totals(lab) == exported(lab) == {"001": (10, 10), "002": (10, 10), "007": (10, 15)}
    lab.run("release", "hw1")


def test_an_exercise_that_is_pasted_in_is_marked(lab):
    old = json.loads(lab.notebook("001", RIGHT))["cells"]
    add_cube(lab)
    lab.run("generate", "hw1")
    new = json.loads(notebook(lab, "001", cube=CUBE))["cells"]
    start = next(i for i, cell in enumerate(new) if "exercise cube" in cell["source"])
    pasted = notebook_json(old[:-2] + new[start:-2] + old[-2:]).encode()
    assert out_of(lab.hand_in("001", pasted)) == (15, 15)


def test_a_notebook_without_its_data_cell_is_still_known_by_its_edition(lab):
    add_answer(lab, "half", HALF)
    lab.run("generate", "hw1")
    cells = json.loads(lab.notebook("001", RIGHT + "half = a / 2"))["cells"]
    assert out_of(lab.hand_in("001", notebook_json(cells[1:]).encode())) == (15, 15)


def test_attempts_on_different_editions_are_compared_by_share(make_lab):
    lab = make_lab('counts = "best"')
    lab.hand_in("001", SLIP)
    add_cube(lab)
    lab.run("generate", "hw1")
    assert out_of(lab.hand_in("001", RIGHT)) == (8, 10)


def test_a_removed_exercise_leaves_true_figures_and_can_come_back(with_cube):
    lab = with_cube
    lab.edit('"square", ', "", "assignments/hw1.toml")
    lab.run("generate", "hw1")
    assert exported(lab) == {"001": (13, 15), "002": (10, 15), "007": (None, 5)}
    lab.run("report", "hw1")
    assert "Median 11.5 of 15" in words((lab.root / "reports/hw1.html").read_text("utf-8"))
    assert "10 / 15 → 0 / 5 (-10; 66.7% → 0%)" in adopt(lab)
    assert totals(lab) == {"001": (5, 5), "002": (0, 5), "007": (0, 5)}
    lab.edit('"cube"', '"square", "cube"', "assignments/hw1.toml")
    adopt(lab)
    assert lab.scores() == [13, 10, None]


def test_a_removed_answer_is_left_out(lab):
    lab.hand_in("001", POOR)
    lab.edit("@answer(points=6)", "@step")
    lab.edit('"area", ', "", "exercises/square.md")
    adopt(lab)
    assert marks(lab.grade("001")) == {"rim": ("correct", 4)}
    lab.run("release", "hw1")


def need_new_data(lab):
    lab.edit("\n@step", WIDTH + "\n@step")
    lab.edit("def area(side)", "def area(side, width)")
    lab.edit("side**2", "side * width")


def need_a_new_hidden_value(lab):
    need_new_data(lab)
    lab.edit("@given", "@hidden")


def replace_exercise(lab):
    add_cube(lab)
    lab.edit('"square", ', "", "assignments/hw1.toml")


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (need_new_data, "`area` now needs `width`"),
        (need_a_new_hidden_value, "`area` now needs `width`"),
        (replace_exercise, "replaced by `cube`"),
    ],
)
def test_an_edit_that_would_cost_work_is_held(lab, edit, why):
    lab.hand_in("001", RIGHT)
    old = lab.notebook("002", RIGHT)
    edit(lab)
    lab.run("generate", "hw1")
    assert why in adopt(lab)
    lab.hand_in("002", old)
    assert totals(lab)["001"] == totals(lab)["002"] == (10, 10)


def test_new_data_leave_the_earlier_notebooks_as_they_were(lab):
    numbers, old = data(lab), lab.notebook("002", RIGHT)
    rename(lab, declared=False, sides="edges")
    lab.run("generate", "hw1", "--new-data")
    assert data(lab, "edges") != numbers and not list(lab.root.glob("release/**/sides.csv"))
    assert lab.hand_in("001", SLIP.replace("sides", "edges")).score == 8
    assert lab.hand_in("002", old).score == 10
    assert "new data (draw 1)" in said(lab, "history", "hw1", "002")
    lab.run("generate", "hw1")
    adopt(lab)
    assert lab.scores() == [8, 10, None]


def test_an_edited_recipe_is_said_to_reach_nobody_until_new_data(lab):
    numbers, old = data(lab), lab.notebook("002", RIGHT)
    lab.edit("uniform(5, 50)", "uniform(500, 5000)")
    assert "square.sides: now drawn differently" in said(lab, "generate", "hw1")
    assert data(lab) == numbers
    lab.edit('"a"', '"b"')
    assert "--new-data" in said(lab, "generate", "hw1", code=1)
    assert "drawn differently" not in said(lab, "generate", "hw1", "--new-data")
    assert lab.hand_in("001", RIGHT).score == lab.hand_in("002", old).score == 10


def test_an_exercise_under_another_id_does_not_change_its_data(lab):
    numbers = data(lab)
    for name in ("solutions/square.py", "exercises/square.md"):
        shutil.copy(lab.root / name, lab.root / name.replace("square", "mine"))
    lab.edit("square", "mine", "assignments/hw1.toml")
    assert "keeps its id" in said(lab, "generate", "hw1", code=1)
    assert data(lab) == numbers


def test_a_redraw_says_that_it_hands_an_edit_out(lab):
    stricter(lab)
    assert "This is edition 2: solutions/square.py edited" in said(lab, "redraw", "hw1", "007")


def test_sheets_take_either_name_of_a_renamed_answer(mixed):
    assert "square.rim renamed perimeter" in said(mixed, "editions", "hw1")
    items = to_mark(mixed.hw1, ["rim", "perimeter"])
    assert sorted((student.id, mark.name) for student, _, mark in items) == [
        ("001", "rim"),
        ("002", "perimeter"),
    ]


def test_totals_name_work_whose_assignment_is_gone(lab):
    lab.hand_in("001", RIGHT)
    (lab.root / "assignments/hw1.toml").rename(lab.root / "assignments/first.toml")
    assert "Work on hw1 is stored, but not counted" in said(lab, "totals")


@pytest.mark.parametrize("added", ["answer", "exercise"])
def test_a_notebook_from_before_editions_is_held_if_it_lacks_a_question(lab, added):
    old = {each: lab.notebook(each, RIGHT) for each in ("001", "002")}
    if added == "answer":
        add_answer(lab, "half", '@answer(points=5)\ndef half(side):\n    "Half."\n    return 1.5\n')
    else:
        add_cube(lab)
    lab.run("generate", "hw1")
    with closing(sqlite3.connect(lab.root / "gradebook.sqlite")) as book:
        book.executescript("DELETE FROM editions; UPDATE handouts SET edition = 1")
    assert out_of(lab.hand_in("007", RIGHT)) == (10, 15)  # a notebook that asks for it
    assert {lab.hand_in(*each).status for each in old.items()} == {"held"}
    lab.run("settle", "hw1", "handout", "--student", "001")
    assert out_of(lab.grade("001")) == (10, 15)
    configure(lab, f'drop = ["{"square.half" if added == "answer" else "cube.volume"}"]')
    adopt(lab)
    assert out_of(lab.grade("002")) == (10, 10)


@pytest.mark.parametrize("fate", ["edited", "deleted"])
def test_a_table_that_a_solution_reads_is_frozen(lab, fate):
    (table := lab.root / "data/t.csv").parent.mkdir(exist_ok=True)
    table.write_text("a\n12.5\n", encoding="utf-8")
    lab.edit('{"a": [round(rng.uniform(5, 50), 4)]}', 'own_data("../data/t.csv", rng)')
    lab.edit('float(sides["a"][0])', 'float(own_data("../data/t.csv")["a"][0])')
    lab.run("generate", "hw1", "--new-data")
    adopt(lab)
    table.write_text("a\n99\n", encoding="utf-8") if fate == "edited" else table.unlink()
    assert lab.hand_in("001", RIGHT).score == 10
    assert (WAITS in said(lab, "editions", "hw1")) == (fate == "edited")
    lab.run("generate", "hw1")
    assert set(data(lab)) == {b"a\n12.5\n"}


@pytest.mark.parametrize("fate", ["edited", "broken", "deleted"])
def test_marking_needs_neither_the_courses_files_nor_the_cache(lab, fate):
    lab.edit("side**2", "side**3" if fate == "edited" else "side ***")
    if fate == "deleted":
        for name in ("solutions/square.py", "exercises/square.md"):
            (lab.root / name).unlink()
    assert lab.hand_in("001", RIGHT).score == 10
    shutil.rmtree(lab.root / ".editions")
    assert lab.hand_in("002", RIGHT).score == 10
    for copy in lab.root.glob(".editions/*/solutions/square.py"):
        copy.write_bytes(b"")
    assert lab.hand_in("007", RIGHT).score == 10
    assert set(exported(lab).values()) == {(10, 10)}
    assert ("cannot be used" in said(lab, "editions", "hw1")) == (fate == "broken")


def test_work_on_which_a_frozen_solution_fails_is_marked_by_the_mended_one(lab):
    lab.edit("return 2 * side", "return 2 * side + int(os.environ['FITGRADE_USER'] or 0) * 0")
    lab.edit("\n@data", "\nimport os\n@data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FITGRADE_USER", "")
        lab.run("generate", "hw1", "--new-data")
    assert lab.hand_in("001", SLIP).status == "failed"
    lab.edit(" + int(os.environ['FITGRADE_USER'] or 0) * 0", "")
    lab.run("grade", "hw1")
    assert lab.grade("001").score == 8


def test_a_broken_statement_freezes_and_writes_nothing(lab):
    before = released_cells(lab.hw1, "001")
    write_exercise(lab.root, "cube", "@answer\ndef v():\n    'V.'\n    return 1.0", "# Cube")
    lab.edit('"square"', '"square", "cube"', "assignments/hw1.toml")
    assert "never asks for v" in said(lab, "generate", "hw1", code=1)
    assert list(lab.hw1.editions.history.editions) == [1]
    assert released_cells(lab.hw1, "001") == before


def test_an_earlier_notebook_is_marked_after_a_redraw_without_some_of_its_data(lab):
    add_answer(lab, "depth", DEPTH)
    lab.run("generate", "hw1")
    old = lab.notebook("001", RIGHT)
    lab.edit(DEPTH, "")
    lab.edit('"depth", ', "", "exercises/square.md")
    lab.run("redraw", "hw1", "001")
    attempt = lab.hand_in("001", old).attempts[-1]
    assert (attempt.score, attempt.assessment.max_score) == (10, 15)


def test_new_data_leave_a_make_up_as_it_was(make_lab):
    lab = make_lab("exam = true")
    lab.hand_in("001", SLIP)
    for student in ("001", "002"):
        lab.run("redraw", "hw1", student, "--make-up", "2999-01-01")
    lab.hand_in("001", RIGHT)
    sat = lab.notebook("002", RIGHT)
    lab.run("generate", "hw1", "--new-data")
    lab.hand_in("002", sat)
    adopt(lab)
    assert lab.scores() == [10, 10, None]


def test_work_with_no_data_cell_keeps_its_data(lab):
    def without_data(student, **work):
        book = json.loads(notebook(lab, student, **work))
        book["cells"] = [c for c in book["cells"] if "_files = " not in "".join(c["source"])]
        return json.dumps(book).encode()

    typed = f"area = {lab.side('001') ** 2}\nrim = {4 * lab.side('001')}"
    assert lab.hand_in("001", without_data("001", square=typed)).score == 10
    add_cube(lab)
    lab.run("generate", "hw1")
    quoting = without_data("002", cube=CUBE)
    lab.run("generate", "hw1", "--new-data")
    lab.hand_in("002", quoting)
    adopt(lab)
    assert lab.scores() == [10, 5, None]


def test_new_data_are_refused_while_their_solution_would_show(lab):
    old = lab.notebook("001", RIGHT)
    lab.run("release", "hw1")
    assert "Extend their deadline first" in said(lab, "redraw", "hw1", "001", code=1)
    assert "Withdraw the release" in said(lab, "generate", "hw1", "--new-data", code=1)
    lab.run("release", "hw1", "--undo")
    lab.run("generate", "hw1", "--new-data")
    assert lab.hand_in("001", old).status == "pending"
