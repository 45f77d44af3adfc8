"""Values that a student works out from their own right but rounded answers."""

import numpy as np
import pytest

from generator.drawing import practice_task
from generator.kinds import kind_of
from grader.marking.verdicts import judge
from tests.support import write_exercise

SOLUTION = """
@data
def points(rng):
    x = np.linspace(10.5, 20, 12)
    return {"x": x.round(2), "y": (3 + 1.2345 * x + rng.normal(0, 0.1, 12)).round(2)}

@step
def fit(points):
    return np.polyfit(points["x"], points["y"], 1)

@answer
def intercept(fit):
    return fit[1]

@answer
def slope(fit):
    return fit[0]

@answer
def spread(points):
    return points["y"].std()

@answer(tolerance=absolute(0.01))
def shares(points):
    return points["x"] / points["x"].sum()

@answer
def mean(points, shares):
    return np.average(points["y"], weights=shares)
"""
STATEMENT = '# Line\n{{ ask("intercept", "slope", "spread", "shares", "mean") }}'


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    exercise = write_exercise(tmp_path_factory.mktemp("line"), "line", SOLUTION, STATEMENT)
    truths = (practice_task(exercise, str(seed)).solve() for seed in range(50))
    return next(each for each in truths if abs(round(each["slope"], 2) - each["slope"]) > 0.003)


def verdict(truth, name, **given):
    kinds = {answer: kind_of(answer, truth) for answer in truth.exercise.answers}
    plain = {each: np.asarray(value).tolist() for each, value in given.items()}
    return judge(truth, kinds, plain, "en")[name].verdict


@pytest.mark.parametrize(
    ("times", "expected"), [(1, "correct"), (-1, "wrong"), (0.4, "wrong"), (2, "wrong")]
)
def test_an_intercept_may_be_off_by_what_the_rounded_slope_leads_to(truth, times, expected):
    slope = round(truth["slope"], 2)
    shift = (truth["slope"] - slope) * truth["points"]["x"].mean()
    intercept = truth["intercept"] + times * shift
    assert verdict(truth, "intercept", slope=slope, intercept=intercept) == expected
    assert verdict(truth, "intercept", slope=truth["slope"], intercept=intercept) == "wrong"


@pytest.mark.parametrize("factor", [0.96, 0.99, 1.01, 1.04])
def test_rounding_does_not_excuse_any_near_miss(truth, factor):
    rounded = {name: round(truth[name], 2) for name in ("slope", "intercept")}
    assert verdict(truth, "spread", spread=truth["spread"] * factor, **rounded) == "wrong"


def test_rounded_shares_need_not_add_up_to_one(truth):
    shares = np.floor(100 * truth["shares"]) / 100
    mean = shares @ truth["points"]["y"]
    assert verdict(truth, "mean", shares=shares, mean=mean) == "correct"
    assert verdict(truth, "mean", shares=truth["shares"], mean=mean) == "wrong"
