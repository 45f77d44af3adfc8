"""Which lost points are held, and how a hold ends. Authors' sessions are imitated."""

import json

import pytest

from generator.snapshot import Snapshot
from grader.policy.standing import uses_an_attempt
from tests.holding.saving import as_file, claiming, code_positions, session
from tests.support import filled, released_cells
from tests.term.lab import POOR, READ, RIGHT, SLIP

OLD = {"pandas": "2.2.3", "numpy": "2.0.2"}
TRAPZ = READ + "import numpy as np\narea = np.trapz([a, a], dx=a)\nrim = 4 * a"
UNFORESEEN = READ + "import numpy as np\narea = np.square_of(a)\nrim = 4 * a"


def saved(lab, work, as_they_saw=None, student="001", versions=OLD):
    """`work`, with the outputs of `as_they_saw`."""
    cells = filled(released_cells(lab.hw1, student), {"square": work})
    *first, answers, last = code_positions(cells)
    order = [*first, (answers, as_they_saw or work), last]
    return claiming(session(lab.engine, cells, order), **versions)


def causes(grade):
    return [hold.cause for hold in grade.holds]


@pytest.mark.parametrize(
    ("work", "versions", "cause"),
    [
        (UNFORESEEN, OLD, "versions"),
        (POOR, OLD, "versions"),
        ("from numpy import square_of\n" + READ + "area = square_of(a)", OLD, "versions"),
        (READ + "d = {'a': a}\nprint(f'{d['a']}')\narea = a * a", {"python": "3.99.0"}, "versions"),
        (
            f"{READ}try:\n    a.gone\n    area = a * a\nexcept Exception: pass\narea",
            OLD,
            "versions",
        ),
        (RIGHT + "from absent import spoil\narea = spoil(a)\nrim = 1", {}, "package:absent"),
        ("%matplotlib qt\n(1).window\n" + RIGHT, {}, "sandbox"),
        ("import absent\n" + READ + "area = absent.square(a)", {}, "package:absent"),
        ("import socket\nsocket.socket()\n" + RIGHT, {}, "sandbox"),
        ("x = bytes(1_500_000_000)\n" + RIGHT, {}, "limits"),
    ],
)
def test_what_ran_well_for_its_author_is_held(lab, work, versions, cause):
    grade = lab.hand_in("001", as_file(saved(lab, work, RIGHT, versions=versions)))
    assert (grade.status, grade.score, causes(grade)) == ("held", None, [cause])
    assert grade.score_so_far < 10


@pytest.mark.parametrize(
    ("work", "as_they_saw", "versions", "score"),
    [
        (SLIP, None, OLD, 8),
        (UNFORESEEN, None, OLD, 0),
        (UNFORESEEN, RIGHT, {}, 0),
        (POOR, RIGHT, {"numpy": "not a number"}, 4),
        (READ + "rim = 4 * a\narea = a * b", RIGHT, OLD, 4),
        (READ + "area = (a * a", RIGHT, OLD, 0),
        (READ + "rim = 4 * a\narea = ...\nimport absent\nabsent.go()", None, OLD, 4),
        (SLIP + "import absent\nabsent.draw()", SLIP, OLD, 8),
        (RIGHT + "import absent\nabsent.draw()", RIGHT, OLD, 10),
    ],
)
def test_a_students_own_error_is_graded_at_once(lab, work, as_they_saw, versions, score):
    grade = lab.hand_in("001", as_file(saved(lab, work, as_they_saw, versions=versions)))
    assert (grade.status, grade.score) == ("graded", score)


def test_a_line_that_was_passed_over_holds_even_full_marks(lab):
    work = RIGHT + "from absent import spoil\narea = spoil(a)"
    grade = lab.hand_in("001", as_file(saved(lab, work, POOR, versions={})))
    assert (causes(grade), grade.score_so_far) == (["package:absent"], 10)


@pytest.mark.parametrize(
    ("body", "cause"),
    [("return x.gone", "versions"), ("import absent", "package:absent"), ("return gone", None)],
)
def test_a_function_that_fails_only_when_we_call_it(lab, body, cause):
    double = """@hidden\ndef inputs(rng):\n    return [1.5]\n
@answer(called_with=inputs)\ndef double():\n    "Twice."\n    return lambda x: 2 * x\n\n"""
    lab.edit("@rim.mistake", f"{double}@rim.mistake")
    lab.edit('"rim"', '"rim", "double"', "exercises/square.md")
    lab.run("generate", "hw1")
    grade = lab.hand_in("001", as_file(saved(lab, f"{RIGHT}def double(x):\n    {body}")))
    assert causes(grade) == ([cause] if cause else [])


def test_running_a_cell_again_unchanged_keeps_the_sign(lab):
    work = READ + "import os\narea = a * a if os.path.exists('theirs') else 1\nrim = 4 * a"
    cells = filled(released_cells(lab.hw1, "001"), {"square": work})
    order = code_positions(cells)
    cells = session(lab.engine, cells, [*order, order[-2]], files={"theirs": b""})
    assert "versions" in causes(lab.hand_in("001", as_file(claiming(cells, **OLD))))


def test_chained_assignment_holds_a_notebook_with_no_outputs(lab):
    work = "import pandas as pd\nt = pd.DataFrame({'a': [1.0]})\nt['a'][0] = a\narea = t.a[0] ** 2"
    assert causes(lab.hand_in("001", READ + work)) == ["versions"]


def test_a_package_that_nothing_uses_holds_nothing(lab):
    assert lab.hand_in("001", "import absent\n" + SLIP).score == 8


def test_a_feigned_fault_gives_no_free_try(lab):
    feint = "import _fitgrade.values as ours\nours._Reader.take = None\n"
    grade = lab.hand_in("001", feint + SLIP)
    assert grade.status == "failed"
    assert uses_an_attempt(grade.counted)


def test_an_answer_changed_after_the_last_cell_ran_is_no_sign(lab):
    cells = filled(released_cells(lab.hw1, "001"), {"square": SLIP})
    *first, answers, last = code_positions(cells)
    order = [*first, (answers, READ + "area = rim = 1"), last, answers]
    grade = lab.hand_in("001", as_file(claiming(session(lab.engine, cells, order), **OLD)))
    assert (grade.status, grade.score) == ("graded", 8)


def test_with_no_outputs_only_a_known_change_holds(lab):
    assert lab.hand_in("001", TRAPZ).status == "held"
    assert lab.hand_in("002", UNFORESEEN).score == 0


@pytest.mark.parametrize("tool", ["jupyter", "colab"])
def test_clean_outputs_hold_a_notebook_that_names_no_versions(lab, tool):
    cells = saved(lab, UNFORESEEN, RIGHT)[:-1]
    notebook = json.loads(as_file(cells))
    if tool == "colab":
        notebook["metadata"]["colab"] = {}
        for cell in notebook["cells"]:
            cell["execution_count"] = None
        notebook["cells"][0]["outputs"] = [{"output_type": "stream", "text": "Hello"}]
    assert causes(lab.hand_in("001", json.dumps(notebook).encode())) == ["versions"]


def test_a_hold_shows_everywhere_and_blames_nobody(lab):
    lab.hand_in("001", as_file(saved(lab, UNFORESEEN, RIGHT)))
    summary = lab.run("grade", "hw1")
    assert "1 held" in summary
    assert "numpy 2.0, pandas 2.2, not" in summary
    assert "fitgrade settle hw1 versions" in summary
    lab.run("report", "hw1")
    assert "fitgrade settle hw1 versions" in (lab.root / "reports/hw1.html").read_text("utf-8")
    assert "hw1: held" in lab.run("totals")
    assert "through no fault of yours" in lab.page("001")
    assert "add NAME --like 001" in lab.run("environments")
    assert lab.standing("001").why_no_lms_score().startswith("held")


def test_one_command_settles_all_that_share_a_cause(lab):
    for student in ("001", "002"):
        lab.hand_in(student, as_file(saved(lab, POOR, RIGHT, student)))
    lab.hand_in("007", "import absent\narea = absent.area()")
    assert "versions (2 students)" in lab.run("settle", "hw1")
    assert "held (4 / 10 so far) → 4 / 10" in lab.run("settle", "hw1", "versions", "--why", "Seen")
    assert lab.scores() == [4, 4, None]
    assert "no fault" not in lab.page("001")
    assert "settled (versions)" in lab.run("history", "hw1")
    assert "No such work is held" in lab.run("settle", "hw1", "versions", code=1)
    lab.run("settle", "hw1", "versions", "--undo", "--student", "002")
    assert lab.scores() == [4, None, None]
    assert lab.hand_in("001", as_file(saved(lab, UNFORESEEN, RIGHT))).status == "held"


def test_marking_each_doubted_answer_ends_a_hold(lab):
    lab.hand_in("001", as_file(saved(lab, UNFORESEEN, RIGHT)))
    lab.run("mark", "hw1", "001", "area", "6")
    assert lab.grade("001").status == "held"
    lab.run("mark", "hw1", "001", "rim", "4")
    assert lab.grade("001").score == 10


@pytest.mark.parametrize(
    ("counts", "first", "status"),
    [("best", SLIP, "held"), ("best", RIGHT, "graded"), ("last", SLIP, "held")],
)
def test_a_held_attempt_with_no_answers_is_not_passed_over(make_lab, counts, first, status):
    lab = make_lab(f'counts = "{counts}"')
    lab.hand_in("001", first, "2027-01-01T10:00+00:00")
    held = as_file(saved(lab, UNFORESEEN, RIGHT))
    assert lab.hand_in("001", held, "2027-01-01T11:00+00:00").status == status


def test_an_exam_tells_nothing_of_a_hold(make_lab):
    lab = make_lab("exam = true")
    assert lab.hand_in("001", TRAPZ).status == "held"
    assert "final" not in lab.page("001")


def test_a_raised_limit_ends_a_hold(lab):
    lab.hand_in("001", as_file(saved(lab, "x = bytes(1_500_000_000)\n" + RIGHT, RIGHT)))
    lab.set("memory_mb = 2000")
    lab.run("regrade", "hw1", "--yes")
    assert lab.grade("001").score == 10


@pytest.mark.parametrize(
    "text",
    ["{", "[]", '{"versions": [], "values": 1}', "[" * 100_000, '{"versions": {}, "values": {}}'],
    ids=range(5),
)
def test_a_garbled_snapshot_changes_no_mark(lab, text):
    cells = saved(lab, SLIP)
    cells[-1]["outputs"][0]["data"]["text/html"] = f"<!-- fitgrade snapshot {text} -->"
    cells[0]["outputs"] = [3, {"data": 4}, {"output_type": "error", "ename": []}]
    assert lab.hand_in("001", as_file(cells)).score == 8


def test_the_last_cell_names_versions_that_differ(lab):
    cells = filled(released_cells(lab.hw1, "001"), {"square": RIGHT})
    assert "other versions" not in str(session(lab.engine, cells)[-1]["outputs"])
    cells[-1]["source"] = "import numpy; numpy.__version__ = '1.26.4'\n" + cells[-1]["source"]
    assert "other versions: numpy 2." in str(session(lab.engine, cells)[-1]["outputs"])


def test_staff_can_set_any_attempt_aside(lab):
    lab.hand_in("001", SLIP, "2027-01-01T10:00+00:00")
    lab.hand_in("001", POOR, "2027-01-01T11:00+00:00")
    gradebook = lab.hw1.course.gradebook
    gradebook.database.execute("DELETE FROM results WHERE submission = 2")
    assert lab.grade("001").status == "failed"
    assert "→ 8 / 10" in lab.run("set-aside", "hw1", "001", "2")
    assert gradebook.submissions.ungraded("hw1") == []
    assert "set aside by the staff" in lab.page("001")
    assert "Undo that first" in lab.run("choose", "hw1", "001", "2", code=1)
    lab.run("set-aside", "hw1", "001", "2", "--undo")
    lab.run("grade", "hw1")
    assert lab.grade("001").score == 4


@pytest.mark.parametrize("text", [str(list(range(200)))[:300], "[1 2 3 ... 7 8 9]"])
def test_values_that_start_alike_are_not_known_to_agree(text):
    one, other = (Snapshot({}, {"x": each}) for each in (text, text.replace("1", "5")))
    assert (one.agrees(one, "x"), one.agrees(other, "x")) == (None, False)


def test_work_that_was_interrupted_is_shown_as_not_graded_yet(lab):
    lab.hand_in("001", RIGHT)
    lab.hw1.course.gradebook.database.execute("DELETE FROM results")
    shown = lab.run("show", "hw1", "001")
    assert "Attempt 1: not graded yet" in shown
    assert "run `fitgrade grade hw1`" in shown
    assert "failed" not in shown


def test_running_out_of_memory_is_held_with_no_saved_outputs(lab):
    assert lab.hand_in("001", "x = bytes(1_500_000_000)\n" + RIGHT).status == "held"
