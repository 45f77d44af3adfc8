"""Finding the line on which an answer went wrong, in an exercise that names no mistake."""

import pytest

from generator.drawing import practice_task
from grader.execution.model import EngineError
from grader.marking.edits import Vocabulary, edits_of
from grader.marking.slips.hints import HINTS
from grader.marking.slips.search import WAVES
from tests.bank.student import WORK
from tests.marking.test_earning import Counting
from tests.support import filled, handout, run_and_assess, write_exercise

SOLUTION = """
@data
def swings(rng):
    length = np.linspace(0.2, 1.2, 10).round(3)
    period = 2 * np.pi * np.sqrt(length / rng.uniform(3, 12)) + rng.normal(0, 0.01, 10)
    return {"length": length, "period": period.round(3)}

@step
def line(swings):
    return np.polyfit(swings["length"], swings["period"] ** 2, 1)

@answer
def slope(line):
    return line[0]

@answer
def intercept(line):
    return line[1]

@answer
def dof(swings):
    return len(swings["length"]) - 2

@answer
def scatter(swings, slope, intercept):
    misfit = swings["period"] ** 2 - intercept - slope * swings["length"]
    return np.sqrt(np.sum(misfit**2) / 8)

@answer
def gravity(slope):
    return 4 * np.pi**2 / slope
"""
STATEMENT = '# Swings\n\n{{ ask("slope", "intercept", "dof", "scatter", "gravity") }}'
WORK_DONE = """\
import numpy as np
import pandas as pd
table = pd.read_csv("swings.csv")
x, y = table["length"].to_numpy(), table["period"].to_numpy() ** 2
slope, intercept = np.polyfit(x, y, 1)
print(slope)
dof = len(x) - 2

def squares(a, b):
    total, i = 0, 0
    while i < len(x):
        total += (y[i] - a - b * x[i]) ** 2  # σ²
        i += 1
    return total

scatter = np.sqrt(squares(intercept, slope) / (len(x) - 2))
gravity = 4 * np.pi**2 / slope
"""


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    root = tmp_path_factory.mktemp("swings")
    return practice_task(write_exercise(root, "swings", SOLUTION, STATEMENT), "1")


@pytest.fixture
def mark(warm_engine, task):
    def mark(*changes, engine=warm_engine, language="en"):
        work = WORK_DONE
        for right, wrong in changes:
            assert work.count(right) == 1
            work = work.replace(right, wrong)
        cells = filled(handout([task]), {"swings": work})
        return {m.name: m for m in run_and_assess(engine, [task], cells, language).marks}

    return mark


def lines(marks):
    return {name: each.slip.line for name, each in marks.items() if each.slip}


@pytest.mark.parametrize(
    ("right", "wrong", "answer", "line", "kind"),
    [
        ("(len(x) - 2))", "(len(x) - 1))", "scatter", 16, "dof"),
        ("np.sqrt(squares", "(squares", "scatter", 16, "root"),
        ("(len(x) - 2))", "len(x) - 2)", "scatter", 16, "brackets"),
        ("np.pi**2", "np.pi*2", "gravity", 17, "power"),
        ("/ slope\n", "* slope\n", "gravity", 17, "operator"),
        ("/ slope\n", "/ intercept\n", "gravity", 17, "name"),
        ("- b * x[i]", "+ b * x[i]", "scatter", 12, "sign"),
        ("(intercept, slope) /", "(slope, intercept) /", "scatter", 16, "order"),
        ("dof = len(x) - 2", "dof = len(x) - 1", "dof", 7, "line"),
        ("4 * np.pi**2 / slope", "np.hypot(slope, 17) ** 1.3", "gravity", 17, "line"),
    ],
)
def test_the_line_is_found(mark, right, wrong, answer, line, kind):
    marks = mark((right, wrong))
    slip = marks[answer].slip
    assert (lines(marks), slip.kind, slip.hint) == ({answer: line}, kind, HINTS[kind])
    assert slip.code == WORK_DONE.replace(right, wrong).split("\n")[line - 1].strip()
    assert marks[answer].points == 0


def test_the_mended_line_earns_full_marks(mark):
    slip = mark(("- b * x[i]", "+ b * x[i]"))["scatter"].slip
    assert slip.mended == "total += (y[i] - a - b * x[i]) ** 2  # σ²"


def test_one_slip_is_named_once_and_explains_all_that_it_spoils(mark):
    marks = mark((".to_numpy() ** 2", ".to_numpy()"))
    assert lines(marks) == {"slope": 4, "intercept": 4, "scatter": 4}
    same = "The same slip as in `slope` spoils this answer."
    assert [marks[n].diagnosis for n in ("slope", "intercept", "scatter")] == ["", same, same]
    assert marks["gravity"].verdict == "carried"


def test_a_second_slip_is_found_on_top_of_the_first(mark):
    marks = mark(("polyfit(x, y", "polyfit(y, x"), ("4 * np.pi", "2 * np.pi"))
    assert (lines(marks)["slope"], lines(marks)["gravity"]) == (5, 17)


def test_rounded_work_is_proven_on_the_twin(mark, warm_engine):
    engine = Counting(warm_engine)
    marks = mark(("4 * np.pi**2 / slope", "round(2 * np.pi**2 / slope, 3)"), engine=engine)
    assert marks["gravity"].slip.mended
    assert len({job.files["swings.csv"] for job in engine.jobs}) == 2


def test_the_hint_is_in_the_students_language(mark):
    hint = mark(("(len(x) - 2))", "(len(x) - 1))"), language="tr")["scatter"].slip.hint
    assert "serbestlik derecesini" in hint


@pytest.mark.parametrize(
    "guessing",
    [
        "guesses = [1.5, {right}, 9.5]\ngravity = guesses[0]",
        "first, second = {right}, 1.5\ngravity = second",
        "gravity = {right} * 2",
        "gravity = {right} / 2 + 1e-9 * slope",
    ],
)
def test_a_notebook_cannot_use_the_search_to_try_values(mark, warm_engine, task, guessing):
    """What it is told and what is run are the same, whether or not a guess would pass."""

    def told(guess):
        engine, work = Counting(warm_engine), guessing.format(right=guess)
        slip = mark(("gravity = 4 * np.pi**2 / slope", work), engine=engine)["gravity"].slip
        return slip and (slip.line, slip.hint), [
            len(c.arguments) for j in engine.jobs for c in j.calls
        ]

    right = task.solve()["gravity"]
    assert told(f"{right:.5f}") == told(f"{1.37 * right:.5f}")


def test_the_search_is_bounded_by_a_count_and_sends_no_right_value(mark, warm_engine, task):
    engine = Counting(warm_engine)
    mark(("np.sqrt(squares", "7.13 + np.tanh(squares"), engine=engine)
    searches = [job for job in engine.jobs if job.calls]
    assert [len(job.calls[0].arguments) - 1 for job in searches[:4]] == [80, 80, 420, 420]
    assert sum(len(job.calls[0].arguments) - 1 for job in searches[4:]) <= WAVES[-1]
    assert f"{task.solve()['scatter']:.6f}"[:-1] not in str(engine.jobs)


def test_the_marks_stand_if_the_search_cannot_be_run(warm_engine, task):
    class Busy:
        def run(self, job):
            if job.calls:
                raise EngineError("busy")
            return warm_engine.run(job)

    work = WORK_DONE.replace("np.pi**2", "np.pi*2")
    assessment = run_and_assess(Busy(), [task], filled(handout([task]), {"swings": work}))
    assert (assessment.score, assessment.awaits_search) == (4, False)
    assert [(flag.kind, flag.detail) for flag in assessment.flags] == [
        ("not_searched", "EngineError: busy")
    ]


def test_every_edit_of_real_work_has_a_hint_and_nearly_all_are_python():
    sources = [path.read_text(encoding="utf-8") for path in sorted(WORK.glob("*.txt"))]
    edits = [
        (edit, source)
        for source in [each for each in sources if "<<" not in each][:6]
        for edit in list(edits_of(source, Vocabulary(["n"])))[::20]
    ]
    assert {edit.kind for edit, _ in edits} <= HINTS.keys()

    def compiles(source):
        try:
            return bool(compile(source, "", "exec"))
        except SyntaxError:
            return False

    assert sum(compiles(edit.applied(source)) for edit, source in edits) > 0.98 * len(edits) > 300


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("ols('y ~ x * z')", "ols('y ~ x + z')"),
        ("ols('y ~ x - 1')", "ols('y ~ x')"),
        ("ols('y ~ x**2')", "ols('y ~ I(x**2)')"),
        ("ols('np.log(y) ~ x')", "ols('y ~ x')"),
        ("r.sum() ** 2", "(r ** 2).sum()"),
        ("a * exp(b) * x", "a * exp(b * x)"),
        ("(x * y) ** j", "x ** j * y"),
        ("norm.cdf(z, mu, sigma)", "norm.cdf(z)"),
        ("[n, m]", "[n - 1, m - 1]"),
        ("log(a) - log(b)", "a - b"),
    ],
)
def test_an_edit_undoes_it(wrong, right):
    assert right in {edit.applied(wrong) for edit in edits_of(wrong)}


def test_a_slip_is_shown_where_it_was_made_and_not_where_it_could_be_cancelled(mark):
    by_name = ("(len(x) - 2))", "nu)"), ("print(slope)", "nu = len(x) - 1")
    assert lines(mark(*by_name)) == {"scatter": 6}


@pytest.mark.parametrize(
    "waiting",
    [
        "gravity = gravity + a * 0\ngravity = gravity + b * 0",
        "gravity = (gravity\n + 0 * a\n + 0 * b)",
        "one = False\nother = False\nif one: gravity = a\nif other: gravity = b",
    ],
)
def test_a_notebook_cannot_use_the_search_to_try_formulae(mark, waiting):
    def told(right, wrong):
        work = f"{right} = 4 * np.pi**2 / slope\n{wrong} = np.hypot(slope, 3)\n"
        work += f"gravity = 1e-9\n{waiting}"
        return lines(mark(("gravity = 4 * np.pi**2 / slope", work)))

    assert told("a", "b") == told("b", "a")
