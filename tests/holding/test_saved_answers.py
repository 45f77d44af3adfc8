"""Answers that the last cell saved, and that our run of the same code does not give."""

import pytest

from tests.holding.saving import as_file, as_if_run, code_positions, session
from tests.holding.test_holds import OLD, causes, saved
from tests.support import filled, released_cells
from tests.term.lab import POOR, READ, RIGHT

FAILING = {
    "assert False\n" + RIGHT: "AssertionError",
    "1 / 0\n" + RIGHT: "ZeroDivisionError",
    "if False:\n    b = 1\nb\n" + RIGHT: "NameError",
    "raise SystemExit\n" + RIGHT: "(exit)",
    READ + "if False:\n    area = a * a\nrim = 4 * a": "other values, or none",
    POOR: "other values, or none",
}


@pytest.mark.parametrize("work", FAILING)
def test_whatever_went_otherwise_here_is_held_and_named(lab, work):
    grade = lab.hand_in("001", as_file(as_if_run(saved(lab, work, RIGHT, versions={}))))
    assert causes(grade) == ["saved"]
    assert grade.score_so_far <= 4
    assert FAILING[work] in lab.run("settle", "hw1")
    older = as_if_run(saved(lab, work, RIGHT, "002", OLD))
    assert causes(lab.hand_in("002", as_file(older))) == ["versions"]


def test_input_that_its_author_typed_is_held(lab):
    cells = saved(lab, "input()\n" + RIGHT, RIGHT, versions={})
    assert causes(lab.hand_in("001", as_file(cells))) == ["sandbox"]
    assert "waits for the keyboard" in lab.run("settle", "hw1")


def test_a_hold_does_not_tell_whether_the_saved_value_is_right(lab):
    for student, guess in {"001": RIGHT, "002": READ + "area = 7\nrim = 4 * a"}.items():
        cells = as_if_run(saved(lab, POOR, guess, student, versions={}))
        assert [hold.answers for hold in lab.hand_in(student, as_file(cells)).holds] == [
            ("square.area",)
        ]


@pytest.mark.parametrize(("theirs", "cause"), [("{}['ours']", []), ("{}['theirs']", ["saved"])])
def test_only_the_same_error_shows_that_a_saved_value_is_stale(lab, theirs, cause):
    cells = saved(lab, "{}['ours']\n" + RIGHT, RIGHT + theirs, versions={})
    assert causes(lab.hand_in("001", as_file(as_if_run(cells)))) == cause


def test_an_error_after_the_answer_explains_nothing(lab):
    cells = saved(lab, POOR + "{}['key']", RIGHT + "{}['key']", versions={})
    assert causes(lab.hand_in("001", as_file(as_if_run(cells)))) == ["saved"]


def test_a_name_from_a_deleted_cell_is_graded_at_once(lab):
    work = READ + "rim = 4 * a\narea = a * b"
    cells = filled(released_cells(lab.hw1, "001"), {"square": work})
    *first, answers, last = code_positions(cells)
    cells = session(lab.engine, cells, [*first, (None, READ + "b = a"), answers, last])
    assert lab.hand_in("001", as_file(cells)).score == 4
