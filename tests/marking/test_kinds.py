"""Each kind of answer, on real notebooks."""

import pytest

from generator.drawing import practice_task
from tests.support import filled, handout, run_and_assess, write_exercise

SOLUTION = """
from uncertainties import ufloat

@data
def points(rng):
    x = np.arange(1.0, 9)
    y = x**2 + rng.normal(0, 2, 8) + 9
    return {"x": x, "y": y.round(2), "e": rng.uniform(1, 3, 8).round(1)}

@hidden
def trials(rng):
    return [(rng.normal(size=size), 2.5) for size in (4, 9)]

@answer
def doubled(points):
    return 2 * points["y"]

@answer
def summary(points):
    return {"x": points["x"], "ratio": points["y"] / points["x"]}

@answer(unit="km")
def distance(points):
    return float(points["y"].sum())

@answer
def mean(points):
    return ufloat(points["y"].mean(), points["e"].mean())

@answer(equivalent=abs)
def width(points):
    return float(points["y"].std())

@answer(called_with=trials)
def scaled_sum():
    return lambda values, factor: factor * values.sum()

@scaled_sum.mistake(credit=0.5)
def factor_left_out():
    "Multiply."
    return lambda values, factor: values.sum()

@answer
def picture(points):
    x = points["x"]
    curve = Curve(lambda x: x**2 + 9, over=x)
    return Plot(Points(x, points["y"], points["e"]), curve, y_scale="log")

@answer(manual=True)
def opinion():
    return "It curves."
"""
STATEMENT = """
# Kinds
```python
import numpy as np, pandas as pd, matplotlib.pyplot as plt
x, y, e = np.loadtxt("points.csv", delimiter=",", skiprows=1, unpack=True)
```
{{ ask("doubled", "summary", "distance", "mean", "width", "scaled_sum", "picture", "opinion") }}
"""
DATA, CURVE = "plt.errorbar(x, y, e, fmt='o');", "t = np.linspace(0, 9); plt.plot(t, t**2 + 9);"
LOG, LABELS = "plt.yscale('log');", "plt.xlabel('x'); plt.ylabel('y');"
FAMILY = "\nfor k in range(-(n := %s), n + 1): plt.plot(x, x**2 + 9 + k / 2)\n"
FUNCTION = "def scaled_sum(values, factor):\n    "


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return practice_task(
        write_exercise(tmp_path_factory.mktemp("kinds"), "kinds", SOLUTION, STATEMENT), "1"
    )


@pytest.mark.parametrize(
    ("name", "work", "verdict", "points"),
    [
        ("doubled", "doubled = list(2 * y)", "correct", 1),
        ("doubled", "doubled = (2 * y).reshape(-1, 1)", "correct", 1),
        ("doubled", "doubled = pd.Series(2 * y)", "correct", 1),
        ("doubled", "doubled = 2 * y; doubled[3] *= 1.02", "wrong", 0),
        ("doubled", "doubled = 2 * y[:-1]", "wrong", 0),
        ("doubled", "doubled = 2 * y[0]", "malformed", 0),
        ("summary", "summary = pd.DataFrame({'Ratio': y / x, 'x': x, 'y': y})", "correct", 1),
        ("summary", "summary = {'x': x, 'ratio': x / y}", "wrong", 0),
        ("summary", "summary = {'x': x}", "malformed", 0),
        ("summary", "summary = [{'ratio': b / a, 'x': a} for a, b in zip(x, y)]", "correct", 1),
        ("summary", "summary = np.column_stack([y / x, x])", "wrong", 0),
        ("distance", "distance = f'{1000 * y.sum():.1f} m'", "correct", 1),
        ("distance", "distance = f'{y.sum():.1f} m'", "wrong", 0),
        ("mean", "mean = f'{y.mean():.3f} ± {e.mean():.3f}'", "correct", 1),
        ("distance", "import astropy.units as u; distance = 1000 * y.sum() * u.m", "correct", 1),
        ("distance", "import astropy.units as u; distance = y.sum() * u.m", "wrong", 0),
        ("distance", "import astropy.units as u; distance = y.sum() * u.s", "malformed", 0),
        ("mean", "mean = round(y.mean(), 1), round(e.mean(), 1)", "correct", 1),
        (
            "mean",
            "from uncertainties import ufloat; mean = ufloat(y.mean(), e.mean())",
            "correct",
            1,
        ),
        ("mean", "mean = y.mean(), 99", "mistake", 0.5),
        ("mean", "mean = y.mean() + 5, 99", "wrong", 0),
        ("mean", "mean = y.mean()", "mistake", 0.5),
        ("mean", "mean = y.mean() + 5", "wrong", 0),
        ("mean", "mean = y.mean(), -1", "malformed", 0),
        ("width", "width = -y.std()", "correct", 1),
        ("scaled_sum", FUNCTION + "return sum(values) * factor", "correct", 1),
        ("scaled_sum", FUNCTION + "return sum(values)", "mistake", 0.5),
        ("scaled_sum", FUNCTION + "return values", "wrong", 0),
        ("scaled_sum", FUNCTION + "print(sum(values) * factor)", "malformed", 0),
        ("scaled_sum", FUNCTION + "raise ValueError(values)", "malformed", 0),
        ("scaled_sum", "scaled_sum = 3.0", "malformed", 0),
        ("picture", DATA + CURVE + LOG + LABELS, "correct", 1),
        (
            "picture",
            "plt.scatter(x[::-1], y[::-1]); plt.errorbar(x, y, e, fmt='none');"
            "plt.semilogy(x, x**2 + 9);" + LABELS,
            "correct",
            1,
        ),
        (
            "picture",
            "for p in zip(x, y, e): plt.errorbar(*p, fmt='o')\n" + CURVE + LOG + LABELS,
            "correct",
            1,
        ),
        ("picture", DATA + "plt.plot(x, x**2 + 9, '.-');" + LOG + LABELS, "correct", 1),
        ("picture", DATA + FAMILY % 2 + LOG + LABELS, "correct", 1),
        ("picture", DATA + FAMILY % 20 + LOG + LABELS, "mistake", 0.5),
        ("picture", DATA + FAMILY % 20 + CURVE + LOG + LABELS, "correct", 1),
        ("picture", DATA + CURVE + LOG, "mistake", 0.75),
        ("picture", DATA + CURVE + LABELS, "mistake", 0.5),
        ("picture", DATA + LOG + LABELS, "mistake", 0.5),
        ("picture", "plt.errorbar(x, y, e**2, fmt='o');" + CURVE + LOG + LABELS, "mistake", 0.5),
        ("picture", "plt.plot(y, x, 'o');" + LOG + LABELS, "wrong", 0),
        ("picture", "", "missing", 0),
        ("opinion", "opinion = 'It bends upwards.'", "manual", None),
        ("opinion", "opinion = ''' '''", "missing", 0),
    ],
)
def test_verdict_and_points(warm_engine, task, name, work, verdict, points):
    assessment = run_and_assess(warm_engine, [task], filled(handout([task]), {"kinds": work}))
    mark = next(each for each in assessment.marks if each.name == name)
    assert (mark.verdict, mark.points) == (verdict, points)
    assert assessment.score == (points or 0)


def mark_of(engine, task, name, work):
    assessment = run_and_assess(engine, [task], filled(handout([task]), {"kinds": work}))
    return next(each for each in assessment.marks if each.name == name)


HELPER = "def total(v): return v.sum()\n"
USER = FUNCTION + "return factor * total(values)\n"


@pytest.mark.parametrize(
    ("cells", "verdict"),
    [
        ([HELPER + USER, "total = 5"], "correct"),
        ([USER, HELPER, "if True:\n    def total(v): return v.mean()"], "correct"),
        (
            [HELPER + "add = lambda v: total(v)", USER.replace("total", "add"), "total = 0"],
            "correct",
        ),
        ([HELPER.replace("sum", "mean") + USER, HELPER], "correct"),
        ([HELPER.replace("sum", "mean") + USER, "total = 5"], "wrong"),
        ([HELPER + USER, "total = 5", FUNCTION + "return factor"], "wrong"),
    ],
)
def test_a_function_is_tried_before_its_helper_is_rebound(warm_engine, task, cells, verdict):
    assert mark_of(warm_engine, task, "scaled_sum", cells).verdict == verdict


def test_only_a_common_error_is_named(warm_engine, task):
    common = mark_of(warm_engine, task, "scaled_sum", FUNCTION + "return values[99]")
    assert "`IndexError`" in common.diagnosis
    own = FUNCTION + "raise type(f'Size{len(values)}', (ValueError,), {})"
    assert "raised an error" in mark_of(warm_engine, task, "scaled_sum", own).diagnosis


def test_a_function_cannot_show_its_hidden_inputs(warm_engine, task):
    work = FUNCTION + "print(values); return values"
    assessment = run_and_assess(warm_engine, [task], filled(handout([task]), {"kinds": work}))
    assert f"{abs(task.solve()['trials'][0][0][0]):.6f}"[:6] not in repr(assessment)
