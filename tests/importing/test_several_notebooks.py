"""An nbgrader assignment of two notebooks, on its handouts and on ours."""

import pytest

from tests.importing.masters import cell, graded, solved


def first(work="total = 55"):
    words = cell("markdown", "# Loops\nAdd up 1 to 10.\nPut that in `total`.")
    return [words, solved("loop", work), graded("t1", "assert total == 55")]


def second(work="mean = lambda v: sum(v) / len(v)\ntotal = 55"):
    words = cell("markdown", "# Functions\nWrite `mean`.\nSet `total` again.")
    tests = [graded("t2", "assert mean([1, 2]) == 1.5", 2), graded("t3", "assert total == 55", 4)]
    return [cell("code", "import math"), words, solved("mean", work), *tests]


def stripped(cells):
    return [each | {"metadata": {}} for each in cells]


@pytest.fixture
def desk(desk):
    desk.write("hw/one.ipynb", first())
    desk.write("hw/two.ipynb", second())
    desk.bring("hw")
    desk.run("generate", "hw")
    return desk


def test_they_share_no_variables(desk):
    shadowing, half = "total = sum = 55", "mean = lambda v: sum(v) / len(v)"
    desk.hand_in("001", one=first(shadowing), two=second(half))
    desk.hand_in("002", hw=desk.handout("002", {"loop": shadowing, "mean": half}))
    assert desk.earned("001") == desk.earned("002") == {"t1": 1, "t2": 2, "t3": 0}


def test_each_is_known_by_its_text_among_other_notebooks(desk):
    scratch, blank = [cell("code", "import math\n1 / 0")], first("raise NotImplementedError()")
    desk.hand_in("001", a=stripped(second()), b=stripped(first()), scratch=scratch)
    desk.hand_in("002", one=first(), two=stripped(second()), one_copy=blank)
    assert (desk.grade("001").score, desk.grade("002").score) == (7, 7)


def test_choosing_a_version_of_one_keeps_the_other(desk):
    notebooks = {"one": first(), "other": first("total = 3"), "two": second()}
    desk.hand_in("001", **notebooks)
    assert desk.grade("001").status == "unreadable"
    desk.hand_in("001", "--assign", "one.ipynb=001")
    assert desk.grade("001").score == 7


def test_a_damaged_one_is_not_passed_over(desk):
    desk.hand_in("001", one=first(), two='{"cells": [{"cell_type": "co')
    assert desk.grade("001").status == "unreadable"


def test_one_alone_is_flagged_and_displaces_no_better_attempt(desk):
    desk.hand_in("001", one=first("total = 3"), two=second())
    (desk.root.parent / "inbox/001/two.ipynb").unlink()
    desk.hand_in("001", one=first())
    assert "it has no cell of hw-two" in desk.hand_in("002", one=first())
    assert desk.grade("001").score == 6
    assert [each.set_aside for each in desk.grade("001").attempts] == [None, "lacks_part"]
