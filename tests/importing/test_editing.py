"""Notebooks that are out when the instructor edits the source, imports again and regrades."""

import pytest

from tests.importing.masters import case, cell, graded, marked, question, solved

ANSWER = solved("a", "x = 2")
WORK = {"a": "x = 2"}


def hidden(test, name="t"):
    return graded(name, f"### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS")


def given(source, name="given"):
    return marked(name, source, locked=True)


def hand_out(desk, cells, work=WORK):
    desk.write("hw/hw.ipynb", cells)
    desk.bring("hw")
    desk.run("generate", "hw")
    desk.hand_in("001", hw=desk.handout("001", work))


def edit(desk, cells):
    desk.write("hw/hw.ipynb", cells)
    desk.bring("hw")
    desk.run("regrade", "hw", "--yes")


@pytest.mark.parametrize(
    "added",
    [
        [solved("b", "y = 1"), graded("u", "assert y == 1")],
        [marked("why", "Because.", "markdown", grade=True, solution=True, points=2)],
    ],
)
def test_a_new_question_is_not_charged_and_a_mended_test_counts(desk, added):
    hand_out(desk, [ANSWER, hidden("assert x == 3")])
    late = desk.handout("002", WORK)
    edit(desk, [ANSWER, hidden("assert x == 2"), *added])
    desk.run("generate", "hw")
    desk.hand_in("002", hw=late)
    assert desk.earned("001") == desk.earned("002") == {"t": 1}


@pytest.mark.parametrize(
    ("before", "after", "test"),
    [
        ([given("import math")], [given("import math\nTOL = 0.1")], "abs(x - 2) < TOL"),
        ([cell("code", "import math")], [cell("code", "%cd .\nTOL = 0.1")], "abs(x - 2) < TOL"),
        ([], [given("TOL = 0.1")], "abs(x - 2) < TOL"),
        ([given("near = lambda a: a == 3")], [given("near = lambda a: a == 2")], "near(x)"),
        (
            [given("n = 1", "n"), given("n *= 3")],
            [given("n = 1", "n"), given("n *= 2")],
            "x == n",
        ),
    ],
)
def test_edited_tests_run_with_the_edited_cells(desk, before, after, test):
    hand_out(desk, [*before, ANSWER, hidden(f"assert {test}")])
    desk.hand_in("002", hw=desk.handout("002", {"a": "x = 3"}))
    assert desk.earned("001") == {"t": 0}
    edit(desk, [*after, ANSWER, hidden(f"assert {test}")])
    assert (desk.earned("001"), desk.earned("002")) == ({"t": 1}, {"t": 0})


def test_work_keeps_a_given_name_that_the_edit_has_dropped(desk):
    hand_out(desk, [given("two = 2"), ANSWER, hidden("assert x == 2")], {"a": "x = two"})
    edit(desk, [given("TWO = 2"), ANSWER, hidden("assert x == TWO")])
    assert desk.earned("001") == {"t": 1}


def test_tests_run_with_a_mended_file(desk):
    cells = [ANSWER, hidden("assert x == int(open('n.txt').read())")]
    desk.write("hw/n.txt", "3")
    hand_out(desk, cells)
    desk.write("hw/n.txt", "2")
    edit(desk, cells)
    assert desk.earned("001") == {"t": 1}


def test_otter_tests_come_and_go_and_each_keeps_its_mark(desk):
    def master(*tests):
        cases = [case(f"# HIDDEN\nassert {each}") for each in tests]
        return question("q", "f = lambda x: 2 * x # SOLUTION", *cases, settings="points: 6")

    hand_out(desk, master("f(1) == 2", "f(5) == 10"), {"q-answer": "f = lambda x: 2"})
    desk.run("mark", "hw", "001", "q_2", "1.5")
    edit(desk, master("callable(f)", "f(1) == 2", "f(5) == 10"))
    assert desk.earned("001") == {"q_1": 2, "q_2": 1, "q_3": 2}
    edit(desk, master("f(5) == 10", "f(0) == 0 and f(-3) < 0", "callable(f)"))
    assert sorted(desk.earned("001").items())[-2:] == [("q_2", 1), ("q_3", 2)]
    assert (desk.grade("001").score, desk.grade("001").max_score) == (3, 6)


def test_the_peers_handouts_are_marked_by_the_editions_that_they_were_made_from(desk):
    first = [cell("markdown", "Set x."), ANSWER, graded("t", "assert x == 2")]
    second = [*first, cell("markdown", "Set y."), solved("b", "y = 1"), graded("u", "assert y", 4)]
    hand_out(desk, first)
    edit(desk, second)
    with (desk.root / "roster.csv").open("a") as roster:
        roster.write("009,Late Invented,\n")
    desk.run("generate", "hw")
    desk.hand_in("002", hw=[*second[:-2], solved("b", "raise NotImplementedError()"), second[-1]])
    desk.hand_in("009", hw=first)
    assert desk.earned("002") == {"t": 1, "u": 0}
    assert desk.earned("009") == {"t": 1}


def test_a_new_questions_own_cells_do_not_run_in_old_notebooks(desk):
    start, end = [given("v = [2]"), ANSWER, hidden("assert x == 2")], [solved("c", "z = sum(v)")]
    end += [hidden("assert z == 2", "last")]
    added = [cell("code", "v.append(9)"), solved("b", "v.remove(9)"), graded("u", "assert v")]
    hand_out(desk, [*start, *end], WORK | {"c": "z = sum(v)"})
    edit(desk, [*start, *added, *end])
    assert desk.earned("001") == {"t": 1, "last": 1}


def test_a_mark_does_not_pass_to_a_later_test(desk):
    def master(*tests):
        return question("q", "x = 2 # SOLUTION", *(case(f"assert {each}") for each in tests))

    hand_out(desk, master("x", "x == 2"), {"q-answer": "x = 3"})
    desk.run("mark", "hw", "001", "q_2", "0.5")
    edit(desk, master("x"))
    edit(desk, master("x", "x % 2 == 0"))
    assert desk.earned("001") == {"q_1": 0.5, "q_3": 0}
