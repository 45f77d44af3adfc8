"""The forms that are taken, and that the self-check agrees with the marker on them."""

import contextlib
import io
from decimal import Decimal
from fractions import Fraction

import astropy.units as u
import lmfit
import numpy as np
import pandas as pd
import pytest
import sympy
from astropy.table import Table
from hypothesis import given, settings
from hypothesis import strategies as st
from uncertainties import ufloat

from generator import forms
from generator.drawing import practice_task
from generator.handout import is_folded, own_part
from generator.kinds import kind_of
from generator.kinds.base import MalformedError
from generator.plain import numbers_in
from grader.execution.inside.values import to_plain
from tests.support import handout, write_exercise


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        (" 0.4123 ", None, 0.4123),
        ("about -8.17", None, -8.17),
        ("−.5", None, -0.5),
        ("p = 1.2E-03", None, 0.0012),
        ("1.2 × 10^-3", None, 0.0012),
        ("1.2×10⁻³", None, 0.0012),
        ("3,14", None, 3.14),
        ("0,125", None, 0.125),
        ("1,234.5", None, 1234.5),
        ("[2.5]", None, 2.5),
        ("3.1 +/- 0.2", None, 3.1),
        ("2.1 ppm per year²", None, 2.1),
        ("2.1 N·s/m", "N s/m", 2.1),
        ("1500 m", "km", 1.5),
        ("2 days", "h", 48),
        ("4.5 %", "1", 0.045),
        ("4.5%", "%", 4.5),
    ],
)
def test_a_number_in_text(text, unit, value):
    assert forms.number(text, unit) == pytest.approx(value)


@pytest.mark.parametrize(
    "text",
    [
        *("3 or 4", "3 or four", "3 veya 4", "3, 4", "3 4", "3-4", "3/4", "3 m 4", "3 or4"),
        *("< 0.05", "not 3", "3 ± 1 ± 2", "a = 3, b = 4", "1,234", "1.2.3", "4.5 %", "3 million"),
        *("10²", "2 x 3", "nan", "1e999", "", "[]", "9" * 5000, "1 " + "a" * 90 + "!"),
    ],
)
def test_text_with_no_single_reading_is_refused(text):
    with pytest.raises(forms.FormError):
        forms.number(text, None)


@pytest.mark.parametrize("style", ["", ".2uP", ".2uS", ".2ue", ".2ueP", ".2ueS"])
def test_a_measurement_as_it_prints(style):
    text = format(ufloat(672.349, 0.011), style)
    assert forms.measurement(f"{text} nm", "um") == pytest.approx([0.672349, 0.000011])


def test_yes_or_no_may_go_on_after_a_comma():
    assert [forms.yes_no(each) for each in ("Yes, it is", "Hayır, değil.")] == [True, False]
    with pytest.raises(forms.FormError):
        forms.yes_no("yes, or no")


def test_a_measurement_by_names_in_either_order():
    assert forms.measurement(to_plain({"error": 0.2, "value": 3}), None) == [3, 0.2]


@pytest.mark.parametrize(
    "table",
    [
        {"b": [2, 4, 6], "A": [1, 3, 5]},
        {"x": {"b": 2, "a": 1}, "y": {"a": 3, "b": 4}, "z": {"a": 5, "b": 6}},
        [{"name": "x", "a": 1, "b": 2}, {"a": 3, "b": 4}, {"a": "5", "b": 6}],
        [("x", 1, 2), ("y", 3, 4), ("z", 5, 6)],
        {"x": (1, 2), "y": (3, 4), "z": (5, 6)},
    ],
)
def test_a_table_by_columns_or_rows(table):
    assert forms.table(to_plain(table), None, ("a", "b")) == [[1, 3, 5], [2, 4, 6]]


@pytest.mark.parametrize(
    ("text", "choices", "taken"),
    [
        ("Type I", ("I", "II"), "I"),
        ("a type-2 error.", ("I", "II"), "II"),
        ("Detector (b)", ("A", "B"), "B"),
        ("very_strong", ("strong", "very strong"), "very strong"),
        ("Over-estimated", ("overestimated", "right"), "overestimated"),
        (-1, ("-1", "1"), "-1"),
        ("-1", ("0", "1"), None),
        ("Type I or Type II", ("I", "II"), None),
        ("I/II", ("I", "II"), None),
        ("a B", ("A", "B"), None),
        ("not A", ("A", "B"), None),
        (["A", "B"], ("A", "B"), None),
        ("the", ("A", "B"), None),
    ],
)
def test_a_choice_is_taken_only_if_one_is_named(text, choices, taken):
    with contextlib.nullcontext() if taken else pytest.raises(forms.FormError):
        assert forms.choice(text, choices, "not_normal_detector") == taken


def test_numbers_in_text_count_as_numbers():
    assert list(numbers_in(["1", "2 ± 3 km", "none"])) == [1, 2, 3]


SOLUTION = """
from uncertainties import ufloat

@given
def n(rng):
    return 3

@answer
def size(n):
    return 318.0

@answer(unit="km")
def length(n):
    return 1.5

@answer(tolerance=P_VALUE)
def chance(n):
    return 0.2

@answer
def row(n):
    return np.ones(n)

@answer
def grid(n):
    return {"a": np.ones(n), "b": np.ones(n)}

@answer(unit="km")
def pair(n):
    return ufloat(n, 1)

@answer
def truth(n):
    return True

@answer(choices=("I", "II", "too small"))
def pick(n):
    return "I"
"""
NAMES = ("size", "length", "chance", "row", "grid", "pair", "truth", "pick")


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    statement = f"# Forms\n\n{{{{ n }}}}\n\n{{{{ ask{NAMES} }}}}"
    root = tmp_path_factory.mktemp("forms")
    return practice_task(write_exercise(root, "forms", SOLUTION, statement), "1")


@pytest.fixture(scope="module")
def kinds(task):
    return {answer.name: kind_of(answer, task.solve()) for answer in task.exercise.answers}


@pytest.fixture(scope="module")
def last_cell(task):
    return compile(handout([task])[-1]["source"], "last cell", "exec")


PIECES = ("1", "2.5", "3,14", "e3", " ", ", ", "±", "%", "km", "s", "or", "(", ")", "-", "=", "...")
WORDS = ("yes", "No.", "Type I", "too_small", "I or II", "4 %", "2 m", "1 ± 2", "[1, 2]")
floats = st.sampled_from([0.0, 1.0, -2.5, 1e200, float("nan"), float("inf")])
rows = st.lists(floats, max_size=3)
scalars = st.one_of(
    floats,
    floats.map(np.float64),
    st.sampled_from(WORDS),
    st.lists(st.sampled_from(PIECES), max_size=5).map("".join),
    st.sampled_from(
        [
            *(None, True, 0, 2, np.True_, np.int64(1), np.str_("I"), 1j, 2 + 0j, {1}, len, pd.NA),
            *(Fraction(1, 2), Decimal(2), sympy.sqrt(2), sympy.Symbol("x"), sympy.true),
            *(ufloat(1, 2), lmfit.Parameter("a", 2), 2 * u.m, 2 * u.s, [1, 2] * u.m, 5 * u.percent),
            *(range(2), sympy.Matrix([1, 2]), np.ma.array([1, 2], mask=[0, 1]), np.array(2.0)),
            *(np.ones((2, 2)), Table({"a": [1], "b": [2]}), np.ones(2, "f8,f8")),
        ]
    ),
    rows.map(np.array),
    rows.map(lambda row: pd.Series(row, dtype=float)),
    rows.map(lambda row: pd.DataFrame({"a": row, "B": row})),
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "b", "error"]), inner, max_size=3)
    ),
    max_leaves=5,
)


@pytest.mark.parametrize("examples", [300, pytest.param(20_000, marks=pytest.mark.slow)])
def test_the_self_check_agrees_with_the_marker(kinds, last_cell, examples):
    @settings(max_examples=examples, derandomize=True, deadline=None, database=None)
    @given(values)
    def agrees(value):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(last_cell, dict.fromkeys(NAMES, value))
        said = printed.getvalue()
        for name, kind in kinds.items():
            plain, problem = to_plain(value), None
            try:
                kind.read(plain)
            except MalformedError:
                problem = "not answered" if forms.is_blank(plain) else "not in the form"
            assert f"{name}: {problem}" in said if problem else f"{name}: not" not in said

    agrees()


def test_the_last_cell_holds_only_the_readers_that_it_needs(task, tmp_path):
    solution = SOLUTION.partition("@answer(unit")[0]
    one = practice_task(write_exercise(tmp_path, "one", solution, '# One\n{{ ask("size") }}'), "1")
    short, full = (handout([each])[-1]["source"] for each in (one, task))
    assert ["def choice(" in each for each in (short, full)] == [False, True]
    assert is_folded(short)
    assert own_part(f"{full}\nmine = 1") == "\nmine = 1"


@pytest.mark.parametrize(("value", "is_said"), [(320, True), (300, False)])
def test_a_guess_is_not_called_rounded(kinds, value, is_said):
    assert ("rounded too much" in kinds["size"].hint(value, 318.0, "en")) == is_said
