"""The report groups slips, and what it offers works when it is pasted."""

import shutil

import pytest
from bs4 import BeautifulSoup

from generator.bank import Bank
from grader.course import open_course
from grader.course.generation import generate
from grader.limits import model as limits
from grader.pipeline import grade
from grader.policy import grades
from grader.report import offers, report, report_body, slips
from tests.report.slipping import slip_in, store_slip
from tests.support import hand_in, invoke, make_course, write_exercise

SOLUTION = '''
@data
def readings(rng):
    return {"x": rng.normal(10, 2, rng.integers(5, 15)).round(3)}

@hidden
def trials(rng):
    return [(rng.uniform(1, 2, 4),)]

@step
def spread(readings: Table) -> float:
    return np.std(readings["x"], ddof=1)

@answer
def error(spread, readings):
    """The standard error."""
    return spread / np.sqrt(len(readings["x"]))

@error.mistake
def error_dof_slip(spread):
    """That is the scatter."""
    return spread

@answer
def width(error):
    """Twice that."""
    return 2 * error

@answer(called_with=trials)
def rms():
    """The root mean square."""
    return lambda x: np.sqrt(np.mean(x**2))
'''
WORK = """import numpy as np
x = np.loadtxt("readings.csv", skiprows=1)
error = {error}  # THEIRS
width = 2 * error
def rms(v):
    return {rms}
"""
RIGHT = {"error": "x.std(ddof=1) / len(x) ** 0.5", "rms": "np.sqrt(np.mean(v * v))"}
CLASS = [
    ("error", "dof", "x.std() / len(x) ** 0.5"),
    ("error", "dof", "round(np.std(x) / len(x) ** 0.5, 4)"),
    ("error", "dof", "x.std(ddof=1) / (len(x) - 1) ** 0.5"),
    *[("error", "factor", "x.std(ddof=1) / len(x) ** 0.5 * 3.71")] * 3,
    ("error", "factor", "x.std(ddof=1)"),
    ("error", "line", "x[0] * x[1] / 7"),
    ("error", "option", "x / 3"),
    ("rms", "root", "np.mean(v * v)"),
]


def graded(folder, exercise, works):
    ids = [f"s{number}" for number in range(len(works))]
    assignment = make_course(folder, ids, f'exercises = ["{exercise}"]')
    generate(assignment)
    grade(
        assignment, [hand_in(assignment, s, {exercise: w}) for s, w in zip(ids, works, strict=True)]
    )
    return assignment


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slips")
    write_exercise(folder, "mean", SOLUTION, '# Mean\n\n{{ ask("error", "width", "rms") }}')
    assignment = graded(
        folder, "mean", [WORK.format_map(RIGHT | {a: code}) for a, _, code in CLASS]
    )
    for number, (answer, kind, code) in enumerate(CLASS):
        mended = "" if kind == "line" else f"<i>{RIGHT[answer]}"
        slip = slip_in(assignment, f"s{number}", 3, f"{code}  # THEIRS", kind, mended)
        store_slip(
            assignment, f"s{number}", slip, *([answer, "width"] if answer == "error" else [answer])
        )
    return assignment


def pasted(assignment, exercise):
    """Paste all that the page offers, and regrade. Returns each student's named mistakes."""
    root, page = assignment.course.root, BeautifulSoup(report_body(assignment), "html.parser")
    text = "".join(f"\n\n{each.text}" for each in page.select(".report-paste"))
    assert "THEIRS" not in text
    with (root / "solutions" / f"{exercise}.py").open("a", encoding="utf-8") as file:
        file.write(text)
    assert invoke(root, "regrade", "hw1", "--yes").exit_code == 0
    regraded = grades(open_course(root).assignment("hw1"))
    return [{m.name: m.mistake for m in each.marks if m.mistake} for each in regraded]


def test_slips_are_grouped_by_answer_and_kind_and_counted_once(marked):
    groups = {(each.key, each.kind): each for each in report(marked).slips}
    assert [(*key, len(each.students)) for key, each in groups.items()] == [
        ("mean.error", "factor", 4),
        ("mean.error", "dof", 3),
        ("mean.error", "line", 1),
        ("mean.error", "option", 1),
        ("mean.rms", "root", 1),
    ]
    assert groups["mean.error", "factor"].named == {"error_dof_slip": 1}
    assert [each.students for each in groups["mean.error", "dof"].offers] == [("s0", "s1"), ("s2",)]
    assert [each.is_skeleton for each in groups["mean.error", "line"].offers] == [True]
    assert groups["mean.error", "option"].offers == ()
    section = BeautifulSoup(report_body(marked), "html.parser").select_one("#slips")
    assert section.select_one(".report-written").text == f"{CLASS[3][2]}  # THEIRS"
    assert section.select_one(".report-mended").text == f"<i>{RIGHT['error']}"
    assert section.text.count("its body is still to be written") == 1


def test_after_pasting_and_a_regrade_those_students_have_the_named_mistake(marked, tmp_path):
    root = shutil.copytree(marked.course.root, tmp_path / "copy")
    named = pasted(open_course(root).assignment("hw1"), "mean")
    assert [each.get("error") or each.get("rms") for each in named] == [
        *["error_dof_slip_2"] * 2,
        "error_dof_slip_3",
        *["error_factor_slip"] * 3,
        "error_dof_slip",
        None,
        None,
        "rms_root_slip",
    ]


def test_the_search_is_not_repeated_until_a_group_changes(marked, monkeypatch):
    first = report(marked).slips
    monkeypatch.setattr(slips, "limited_on", None)
    assert report(marked).slips == first


def test_a_large_group_is_tried_in_part_and_says_so(marked, monkeypatch):
    monkeypatch.setattr(slips, "MOST_TRIED", 2)
    assert "Not tried on the work of 1 more" in report_body(marked)


def test_a_shipped_exercise_is_copied_as_the_page_says_and_gets_its_turkish(tmp_path):
    assignment = graded(tmp_path, "coin-counts", ["expected_heads = (flips / 2) ** 0.5"])
    store_slip(assignment, "s0", slip_in(assignment, "s0", 1, "x", "root", "y"), "expected_heads")
    offer = BeautifulSoup(report_body(assignment), "html.parser").select_one(".report-offer")
    for path in offer.p.select("code"):
        folder = tmp_path / ("solutions" if path.text.endswith(".py") else "exercises")
        folder.mkdir(exist_ok=True)
        shutil.copy(path.text, folder)
    turkish, line = (
        tmp_path / "exercises/coin-counts.tr.md",
        offer.select_one(".report-translation"),
    )
    text = turkish.read_text(encoding="utf-8").replace("+++\n", f"+++\n{line.text}\n", 1)
    turkish.write_text(text, encoding="utf-8")
    assert pasted(assignment, "coin-counts") == [{"expected_heads": "expected_heads_root_slip"}]
    assert (
        "karekök"
        in Bank(tmp_path).load("coin-counts").statement("tr").texts["expected_heads_root_slip"]
    )


def test_an_offer_uses_todays_names_for_an_answer_that_was_renamed(marked, tmp_path):
    root = shutil.copytree(marked.course.root, tmp_path / "copy")
    solution = SOLUTION.replace("@answer\ndef error(", '@formerly("OLD")\n@answer\ndef error(')
    solution = solution.replace("error", "sem").replace("OLD", "error")
    write_exercise(root, "mean", solution, '# Mean\n\n{{ ask("sem", "width", "rms") }}')
    assert invoke(root, "regrade", "hw1", "--yes").exit_code == 0
    assignment = open_course(root).assignment("hw1")
    store_slip(assignment, "s2", slip_in(assignment, "s2", 3, "x", "dof", "y"), "error")
    assert pasted(assignment, "mean")[2]["error"].startswith("sem_dof_slip_")


def offered(folder, body, work, kind, size=1):
    """For an answer `y` with this body, the offer when the first student did this work."""
    solution = f'''
@given
def x(rng):
    return float(rng.uniform(1, 9))

@answer
def y(x):
    """Y."""
    {body}
'''
    write_exercise(folder, "e", solution, '# E\n\n```python\nx = {{ x }}\n```\n\n{{ ask("y") }}')
    assignment = graded(folder, "e", [work, *[""] * (size - 1)])
    store_slip(assignment, "s0", slip_in(assignment, "s0", 1, work, kind, "y"), "y")
    return report(assignment).slips[0].offers[0]


def test_nothing_is_offered_that_would_fail_on_a_classmates_data(tmp_path):
    """Marking tries every mistake on every wrong answer, and one that raises costs the grade."""
    body, work = "import math; return math.sqrt(x + 3) * x", "y = (x - 3) ** 0.5 * x"
    assert "math.sqrt(x - 3)" in offered(tmp_path / "alone", body, work, "sign").code
    assert offered(tmp_path / "class", body, work, "sign", offers.BYSTANDERS).is_skeleton


def test_an_edit_that_overflows_explains_nothing(tmp_path):
    body = "return np.array([1e4 * x, 2e4 * x])"
    assert offered(tmp_path, body, "y = [0.123, 45.6]", "logarithm").is_skeleton


def test_an_edit_that_never_ends_does_not_stop_the_report(tmp_path, monkeypatch):
    monkeypatch.setitem(limits.SECONDS, "diagnosis", 0.1)
    body = "while x < 10:\n        x = x + 7.5\n    return x"
    assert offered(tmp_path, body, "y = 0.123", "sign").is_skeleton


def test_a_slip_that_the_search_finds_is_marked_on_the_page_and_can_be_named(tmp_path):
    write_exercise(tmp_path, "mean", SOLUTION, '# Mean\n\n{{ ask("error", "width", "rms") }}')
    assignment = graded(tmp_path, "mean", [WORK.format_map(RIGHT | {"error": CLASS[0][2]})])
    page = BeautifulSoup((tmp_path / "feedback/hw1/s0.html").read_bytes(), "html.parser")
    assert page.select_one(".nb-slip-line").text == f"error = {CLASS[0][2]}  # THEIRS"
    assert not page.select(".slip-mended")
    assert pasted(assignment, "mean") == [{"error": "error_dof_slip_2"}]
