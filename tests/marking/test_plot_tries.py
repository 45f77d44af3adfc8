"""A plot is not won by trying everything."""

from dataclasses import replace

import numpy as np
import pytest

from generator.kinds.plot import TOO_MANY, Curve, Drawing, Plot, Points
from generator.plain import DrawnAxes

X = np.arange(20.0)
DATA = Points(X, 2 + X + np.sin(X), 0.5)
PLOT, KIND = Plot(DATA, Curve(lambda x: 2 + x, over=X)), Drawing(None)


def line(intercept, slope):
    return Curve(lambda x: intercept + slope * x, over=X).drawn()


def axes(*series):
    return DrawnAxes(series, "x", "y")


POINTS, RIGHT = DATA.drawn(), line(2, 1)
GRID = [line(a, b) for a in np.linspace(0, 4, 17) for b in np.linspace(0.7, 1.3, 17)]
OTHERS = [line(2 + k / 5, 1) for k in range(1, 20)]
BARS = [replace(POINTS, y_error=(k / 30,) * 20) for k in range(1, 30)]


@pytest.mark.parametrize(
    "offered",
    [
        [axes(POINTS, *GRID)],
        [axes(POINTS, each) for each in GRID],
        [axes(each, RIGHT) for each in BARS],
    ],
)
def test_many_tries_do_not_earn_the_plot(offered):
    flaw = KIND.flaw(offered, PLOT)
    assert KIND.gap(offered, PLOT) > 1
    assert (flaw.credit, flaw.text) == (0.5, TOO_MANY)


@pytest.mark.parametrize(
    "offered",
    [
        [axes(POINTS, *OTHERS[:7], RIGHT, *OTHERS[7:9])],
        [axes(POINTS, *OTHERS[:2], RIGHT, *OTHERS[2:4])] * 30,
        [axes(POINTS, *OTHERS, RIGHT)],
        [axes(POINTS, RIGHT, *OTHERS)],
        [*(axes(line(50 + k, 1)) for k in range(9)), axes(POINTS, RIGHT), axes(*OTHERS)],
    ],
)
def test_honest_extras_cost_nothing(offered):
    assert KIND.gap(offered, PLOT) == 0


def test_the_cell_that_feedback_points_to_does_not_narrow_the_tries_down():
    by_cell = {cell: [axes(POINTS, *GRID[17 * cell : 17 * cell + 17])] for cell in range(17)}
    assert set(KIND.resemblances(by_cell, PLOT).values()) == {0.5}
    assert KIND.resemblances(by_cell | {17: [axes(POINTS, RIGHT)]}, PLOT)[17] == 1
