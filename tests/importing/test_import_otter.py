"""What an otter master notebook becomes, and how work on it is marked."""

import re

import pytest

from generator.errors import UserError
from grader.authoring.importing.otter_blocks import OtterQuestion
from grader.authoring.importing.otter_cases import OtterCase, case_points
from grader.authoring.importing.otter_lines import for_students, without_ignored
from tests.importing.masters import case, cell, config, question

FAILING = '""" # BEGIN TEST CONFIG\nfailure_message: Try "3".\n""" # END TEST CONFIG\n'
DOUBLE = question(
    "q1",
    "def double(x):\n    return 2 * x # SOLUTION",
    case(f"{FAILING}double(3) == 6"),
    case("# HIDDEN\ndouble(617)", "1234"),
    case("print(double(1))", printed="2\n"),
    settings="points: 3",
)


def test_cases_are_compared_with_their_saved_output(desk):
    assert "scores 3 of 3, and the blank handout 0" in desk.bring_cells(DOUBLE)
    assert {"def double(x):\n    ..."} < set(desk.texts())
    assert not any("617" in text for text in desk.texts())
    chatty = "import numpy\ndef double(x):\n    print('hi')\n    return numpy.int64(2 * x)"
    assert desk.points({"q1-answer": chatty}) == {"q1_1": 1, "q1_2": 1, "q1_3": 1}
    marks = desk.marks({"q1-answer": "double = lambda x: 2"})
    assert [mark.points for mark in marks.values()] == [0, 0, 1]
    assert 'Try "3".' in marks["q1_1"].diagnosis


def test_students_run_the_public_tests_with_nothing_installed(desk, capsys):
    desk.bring_cells(DOUBLE)
    names = {}
    exec(next(text for text in desk.texts() if "class _Grader" in text), names)
    exec("double = lambda x: 2 * x\ngrader.check('q1')", names)
    assert capsys.readouterr().out == "q1 passed the public tests.\n"
    exec("double = lambda x: 2\ngrader.check_all()", names)
    assert 'expected True, got False\nTry "3".' in capsys.readouterr().out


def test_functions_as_tests_and_all_or_nothing(desk):
    cases = [case("def test(x):\n    assert x > 0\ntest(x)")]
    cases.append(case("def test(env, absent):\n    assert env['x'] == 2 and absent is None"))
    settings = "points: 4\nall_or_nothing: true"
    cells = question("q1", "x = 2 # SOLUTION", *cases, settings=settings)
    desk.bring_cells([config("tests: {ok_format: false}"), *cells])
    assert desk.points({"q1-answer": "x = 2"}) == {"q1": 4}
    assert desk.points({"q1-answer": "x = 1"}) == {"q1": 0}


def test_the_seed_and_the_graders_files_are_there_only_when_grading(desk):
    desk.write("key.txt", "77")
    desk.write("data/a.csv", "a")
    desk.write("settings.yml", "files: [data, ../outside.csv]\nautograder_files: [key.txt]")
    desk.write("../outside.csv", "b")
    settings = """
        config_file: settings.yml
        seed: {variable: seed, autograder_value: 77, student_value: 5}
        generate: {points_possible: 100}
        colour: red
        requirements: [otter-grader, nose, tqdm>=4, -e .]
    """
    tests = case("# HIDDEN\nx == int(open('key.txt').read())", "True")
    said = desk.bring_cells(
        [config(settings), cell("code", "seed = 77"), *question("q1", "x = seed # SOLUTION", tests)]
    )
    assert "scores 1 of 1" in said
    assert desk.files() == {"data/a.csv"}
    assert "seed = 5" in desk.texts()
    for left_out in ("../outside.csv", "points_possible", "colour", "`-e .`"):
        assert left_out in said
    assert "fitgrade environments add imported -r assignments/imported-requirements.txt" in said
    assert (desk.root / "assignments/imported-requirements.txt").read_text() == "pynose\ntqdm>=4\n"


def test_a_written_answer_is_marked_by_hand(desk):
    written = cell("markdown", "It is symmetric.")
    cells = question("q1", written, settings="manual: true\npoints: 2")
    cells[0] = cell("markdown", f"Intro\n```otter\n{cells[0]['source']}\n```")
    desk.bring_cells([*cells, cell("code", "## Ignore ##\nprivate = 1")])
    assert "_Type your answer here, replacing this text._" in desk.texts()
    assert not any("symmetric" in text or "private" in text for text in desk.texts())
    assert desk.points({}) == {"q1": 0}
    assert desk.points({"q1-answer": "It is even."}) == {"q1": None}


@pytest.mark.parametrize(
    ("total", "own", "expected"),
    [
        (None, [None, None], [0.5, 0.5]),
        (None, [0, None], [0, 1]),
        (None, [2, None], [2, 0]),
        (5, [1, None, None], [1, 2, 2]),
        ([3, 1], [9, None], [3, 1]),
        ({"each": 2}, [None, None], [2, 2]),
    ],
)
def test_points_are_shared_as_by_otter(total, own, expected):
    cases = [OtterCase("", False, points, "", "", ()) for points in own]
    assert case_points(OtterQuestion({"points": total}, "here"), cases) == expected


def test_cases_may_not_have_more_points_than_their_question():
    with pytest.raises(UserError, match="its tests have 2 points"):
        case_points(OtterQuestion({"points": 1}, "here"), [OtterCase("", False, 2, "", "", ())])


@pytest.mark.parametrize(
    ("master", "students"),
    [
        ("a, b['k'] = f(x=1) # SOLUTION", "a, b['k'] = ..."),
        ("  f(x=1) #SOLUTION", "  ..."),
        ("a[0] = b[1] == 2 # SOLUTION", "a[0] = ..."),
        ("a[0] == 2 # SOLUTION", "..."),
        ("a\n  # BEGIN SOLUTION\n  b\n  # END SOLUTION", "a\n  ..."),
        ('x # SOLUTION NO PROMPT\n""" # BEGIN PROMPT\ny = ...\n"""; # END PROMPT', "y = ..."),
        ("seed(1) # SEED\na # IGNORE\n# BEGIN IGNORE\nb\n# END IGNORE\nc", "c"),
    ],
)
def test_solutions_are_taken_out(master, students):
    assert for_students(without_ignored(master, "here"), "here") == students


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (question("q1", "x = 1 # solution"), "would be handed out"),
        (question("q1", "#BEGIN SOLUTION\nx = 1\n#END SOLUTION"), "is not a delimiter"),
        (DOUBLE[:-1], "never ends"),
        ([*DOUBLE[:5], cell("markdown", "# BEGIN TESTS"), *DOUBLE[6:]], "is not a delimiter"),
        ([cell("markdown", "```\nBEGIN QUESTION\nname: q1\n```")], "Rewrite it with raw cells"),
        ([config("files: ["), *DOUBLE], "is not valid YAML"),
        ([config("name: hw")], "has no test and nothing to mark"),
    ],
)
def test_a_faulty_master_is_refused(desk, cells, cause):
    assert cause in desk.bring_cells(cells, code=1)
    assert not any(desk.root.iterdir())


def test_a_hidden_tests_message_waits_for_the_worked_solution(desk):
    desk.bring_cells(question("q", "x = 3 # SOLUTION", case(f"# HIDDEN\n{FAILING}x", "3")))
    desk.run("generate", "hw")
    desk.hand_in("001", hw=desk.handout("001", {"q-answer": "x = 4"}))
    page = desk.root / "feedback/hw/001.html"
    assert desk.earned("001") == {"q_1": 0}
    assert not re.search("Try .{1,6}3", page.read_text("utf-8"))
    desk.run("release", "hw", "--anyway")
    assert any("If it fails: Try" in e.read_text("utf-8") for e in desk.root.glob("*/hw/**/*.html"))
