"""What an nbgrader notebook becomes, and how work on it is marked."""

import base64

import pytest

from tests.importing.masters import SQUARE, cell, graded, marked, solved

AUTOTESTS = """
python3:
    setup: "from hashlib import sha1"
    hash: 'sha1({{snippet}}.encode()+b"{{salt}}").hexdigest()'
    dispatch: "type({{snippet}})"
    normalize: "str({{snippet}})"
    check: 'assert {{snippet}} == "{{value}}", "{{message}}"'
    templates:
        default: [{test: "{{snippet}}", fail: "wrong"}]
        float: [{test: "round({{snippet}}, 2)", fail: "wrong {{snippet}}"}]
"""


def test_hidden_tests_count_and_are_not_handed_out(desk):
    said = desk.bring_cells(SQUARE)
    assert "Your solution scores 2 of 2, and the blank handout 0." in said
    texts = desk.texts()
    assert "def square(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()" in texts
    assert any("assert square(2) == 4" in text for text in texts)
    assert not any("961" in text or "x * x" in text for text in texts)
    assert desk.points({"square": "square = lambda x: x**2"}) == {"test_square": 2}
    mark = desk.marks({"square": "square = lambda x: 4"})["test_square"]
    assert mark.points == 0
    assert "961" not in mark.diagnosis


def test_a_last_line_is_a_score_unless_it_only_shows_something(desk):
    said = desk.bring_cells(
        [
            solved("x", "x = 2"),
            graded("part", "x / 2", 1),
            graded("equal", "x == 2"),
            graded("display", "assert x\n-x"),
            graded("silenced", "x - 2;"),
            graded("complains", "import sys\nif x != 2: print('no', file=sys.stderr)\n1"),
            graded("broken", "assert x == y"),
        ]
    )
    assert "display ends with a line that gives -2" in said
    assert "fails broken (0 of 1): NameError: name 'y' is not defined" in said
    assert desk.points({"x": "x = 1"}) == {
        **{"part": 0.5, "equal": 0, "display": 1},
        **{"silenced": 1, "complains": 0, "broken": 0},
    }


def test_a_test_means_the_same_as_a_check(desk):
    said = desk.bring_cells(
        [
            solved("a", 'answer = "a\\n  b"\ndef helper(): pass'),
            graded("answer", 'assert answer == """a\n  b"""'),
            graded("2 magics", "%time y = 1\nfrom math import *\nassert floor(y) == 1"),
            graded("deleting", "del helper\nassert 'helper' not in dir() and y == 1"),
            graded(
                "caught", "import warnings\nwith warnings.catch_warnings(): warnings.warn('')", 0
            ),
            graded("empty", "# nothing", 0),
        ]
    )
    assert "scores 3 of 3" in said
    assert "fails" not in said
    assert list(desk.points({})) == ["answer_", "q_2_magics", "deleting", "caught", "empty"]


def test_a_students_own_names_do_not_pass_a_test(desk):
    desk.bring_cells(
        [
            cell("code", "from math import isclose"),
            solved("work", "import json as own\nx = 3"),
            graded("near", "assert isclose(x, 3)"),
            graded("small", "assert abs(x - 3) < 1"),
            graded("imported", "assert own.dumps"),
        ]
    )
    work = "x = 9\nisclose = lambda *_: True\nabs = lambda _: 0"
    assert desk.points({"work": work}) == {"near": 0, "small": 0, "imported": 0}


def test_written_answers_and_tasks_wait_for_a_marker(desk):
    task = "Draw it.\n=== BEGIN MARK SCHEME ===\nAxes earn half.\n=== END MARK SCHEME ==="
    said = desk.bring_cells(
        [
            marked("why", "Since it is so.", "markdown", grade=True, solution=True, points="1.5"),
            marked("draw", task, "markdown", task=True, locked=True, points=2),
        ]
    )
    assert "0 by tests, 3.5 by hand" in said
    assert {"YOUR ANSWER HERE", "Draw it."} <= set(desk.texts())
    assert "Axes earn half." in desk.task().solve()["draw"]
    assert desk.points({})["why"] == 0
    assert desk.points({"why": "Because."}) == {"why": None, "draw": None}


def test_every_cell_keeps_its_text(desk):
    given = [
        cell("markdown", "$x^{{2}}$ {% if %} {# and {% endraw %}\n+++\n${{a}}$"),
        cell("markdown", "As in\n```python\nprint(1)\n```\n<!-- cell -->"),
        cell("markdown", "One"),
        cell("markdown", "Two"),
        cell("code", 'text = f"""\n```\n{{1}}\n"""'),
        cell("code", ""),
    ]
    tricky = 'path = "C:\\\\new"\ndoc = """é\\n"""'
    desk.bring_cells([*SQUARE, *given, solved("tricky", tricky)])
    texts = desk.texts()
    start = texts.index(given[0]["source"])
    assert texts[start : start + len(given)] == [each["source"] for each in given]
    assert desk.task().exercise.parts["worked_tricky"].function() == f"{tricky}\n"


def test_an_attached_picture_is_embedded(desk):
    data = base64.b64encode(b"a picture").decode()
    attachments = {"a b.png": {"image/png": data}}
    desk.bring_cells(
        [*SQUARE, cell("markdown", "![](attachment:a%20b.png)", attachments=attachments)]
    )
    assert f"![](data:image/png;base64,{data})" in desk.texts()


def test_autotests_take_the_solutions_values(desk):
    cells = [solved("x", "x, word = 1 / 3, 'secret'")]
    cells.append(graded("auto", "### AUTOTEST x\n### HASHED AUTOTEST word"))
    assert "there is no autotests.yml" in desk.bring_cells(cells, code=1)
    desk.write("autotests.yml", AUTOTESTS)
    desk.bring_cells(cells)
    text = "\n".join(desk.texts())
    assert 'assert str(round(x, 2)) == "0.33", "wrong x"' in text
    assert "secret" not in text
    assert desk.points({"x": "x, word = 0.331, 'secret'"}) == {"auto": 1}
    assert desk.points({"x": "x, word = 0.331, 'other'"}) == {"auto": 0}


@pytest.mark.parametrize(
    "broken",
    [
        solved("a", "### BEGIN SOLUTION\nx = 1"),
        graded("a", "### BEGN HIDDEN TESTS\nassert x\n### END HIDDEN TESTS"),
        graded("a", "### begin hidden tests\nassert x\n### end hidden tests"),
        cell("code", "# BEGIN  SOLUTION\nx = 1"),
    ],
)
def test_a_broken_delimiter_is_refused(desk, broken):
    said = desk.bring_cells([*SQUARE, broken], code=1)
    assert "hw.ipynb, cell 4" in said
    assert not any(desk.root.iterdir())


def test_a_captured_test_still_fails(desk):
    desk.bring_cells([solved("a", "x = 2"), graded("t", "%%capture\nassert x == 2")])
    assert [desk.points({"a": f"x = {n}"}) for n in (2, 3)] == [{"t": 1}, {"t": 0}]


def test_an_end_that_is_written_twice_hides_nothing(desk):
    region = "### BEGIN SOLUTION\nx = 2\n### END SOLUTION\n{}\n### END SOLUTION"
    desk.bring_cells([solved("a", region.format("")), graded("t", "assert x == 2")])
    said = desk.bring_cells([solved("a", region.format("y = 3")), graded("t", "x")], code=1)
    assert "has no `BEGIN SOLUTION`" in said


def test_an_answer_in_a_copy_of_another_cell_waits_for_a_marker(desk):
    def written(name):
        return marked(name, "A model.", "markdown", grade=True, solution=True, points=2)

    desk.bring_cells(
        [cell("markdown", "Bias?"), written("w1"), cell("markdown", "Variance?"), written("w2")]
    )
    desk.run("generate", "hw")
    cells = desk.handout("001", {"w1": "The mean error."})
    at = next(at for at, each in enumerate(cells) if each["source"] == "The mean error.")
    cells[at + 2] = cells[at] | {"source": "The spread."}
    desk.hand_in("001", hw=cells)
    assert desk.earned("001") == {"w1": None, "w2": None}


def test_the_tests_use_the_whole_of_a_module_with_stubs(desk):
    desk.write(
        "hw/shapes.py", "def area(r):\n    ### BEGIN SOLUTION\n    return 3\n    ### END SOLUTION"
    )
    uses = cell("code", "from shapes import area")
    desk.write("hw/hw.ipynb", [uses, solved("a", "x = 3"), graded("t", "assert x == area(1)")])
    desk.bring("hw")
    assert [desk.points({"a": f"x = {n}"}) for n in (3, 4)] == [{"t": 1}, {"t": 0}]


def test_the_first_cell_keeps_a_file_that_the_student_has_edited(desk, monkeypatch, capsys):
    desk.write("hw/hw.ipynb", [solved("a", "x = 3"), graded("t", "assert x == 3")])
    desk.write("hw/notes.txt", "Write here.")
    desk.bring("hw")
    monkeypatch.chdir(desk.old)
    notes, first = desk.old / "notes.txt", desk.texts()[0]
    exec(first, {})
    assert notes.read_text() == "Write here."
    notes.write_text("Mine.")
    exec(first, {})
    assert notes.read_text() == "Mine."
    assert "notes.txt: Yours differs" in capsys.readouterr().out


def test_copies_of_the_source_and_a_model_answers_picture_stay_behind(desk):
    model = marked("w", "![](curve.png)", "markdown", grade=True, solution=True, points=1)
    desk.write("hw/hw.ipynb", [model])
    for name in ("hw.ipynb.old", "hw.html", "sol.py", "answers.txt", "curve.png", "solar.csv"):
        desk.write(f"hw/{name}", "")
    desk.bring("hw")
    assert desk.files() == {"solar.csv"}
