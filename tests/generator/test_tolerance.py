import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fitgrade import EXACT, P_VALUE, absolute, decimals, relative, significant_figures
from generator.tolerance import DEFAULT


@pytest.mark.parametrize(
    ("tolerance", "expected", "passing", "failing"),
    [
        (DEFAULT, 1.2345, [1.2345, 1.2357, 1.23, 1.234, 1.235], [1.236, 1.2, 1.231, -1.2345]),
        (DEFAULT, 3e-9, [3.002e-9], [0.0, 3.01e-9]),
        (DEFAULT, 0.3125, [0.312, 0.313], [0.31, 0.3131]),
        (relative(0.01), 100.0, [99.0, 101.0], [98.99, 101.01]),
        (absolute(0.1), 0.3, [0.2, 0.4], [0.19, 0.41]),
        (significant_figures(2), 1.04, [1.0, 1.09], [1.1, 0.98]),
        (decimals(1), 316.857, [316.9, 316.81], [317.0, 316.8]),
        (P_VALUE, 0.0350, [0.0349, 0.0357], [0.0175, 0.04, 0.0]),
        (P_VALUE, 2e-6, [2e-6], [0.0]),
        (EXACT, 8, [8.0], [8.001, 7]),
        (relative(0.01) | absolute(1), 10.0, [11.0], [11.1]),
        (DEFAULT, 1.0, [], [math.nan, math.inf]),
    ],
)
def test_what_passes_and_what_does_not(tolerance, expected, passing, failing):
    assert [v for v in passing + failing if tolerance.gap(v, expected) <= 1] == passing


@settings(derandomize=True, deadline=None, database=None)
@given(st.floats(1e-30, 1e30), st.sampled_from([-1, 1]), st.integers(3, 17))
def test_any_rounding_to_three_or_more_figures_passes(size, sign, figures):
    assert DEFAULT.gap(float(f"{sign * size:.{figures}g}"), sign * size) <= 1


def test_the_rule_is_stated_in_either_language():
    assert DEFAULT.describe("en") == "within 0.1% or rounded to 3 or more figures"
    assert relative(0.05).describe("tr") == "en çok %5 farkla"
