import json
import math
from collections import namedtuple
from decimal import Decimal
from fractions import Fraction

import lmfit
import numpy as np
import pandas as pd
import pytest
from astropy import table, units
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from uncertainties import ufloat

from grader.execution.inside import faults
from grader.execution.inside.values import to_plain
from grader.execution.inside.wire import MAX_ITEMS, encode
from grader.execution.model import Call
from grader.execution.reports import read_call
from tests.execution.jobs import final, printed, run, stops

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=120)


class Agreeable:
    def __eq__(self, other):
        return True

    def __float__(self):
        raise SystemExit

    __repr__ = __float__
    __class__ = float


class Liar(float):
    def __float__(self):
        return 99.0


class LyingList(list):
    def __iter__(self):
        while True:
            yield 1


def endless():
    value = []
    value.append(value)
    return value


def parameters():
    made = lmfit.create_params(a=2.0)
    made["a"].stderr = 0.5
    return made


@pytest.mark.parametrize(
    ("make", "plain"),
    [
        (lambda: np.float32(0.5), 0.5),
        (lambda: np.longdouble(0.5), 0.5),
        (lambda: np.uint8(7), 7),
        (lambda: np.True_, True),
        (lambda: np.array(2.5), 2.5),
        (lambda: np.str_("yes"), "yes"),
        (lambda: np.array([[1, 2]]).view(np.matrix), [[1, 2]]),
        (lambda: np.ma.array([1.0, 2.0], mask=[0, 1]), [1.0, math.nan]),
        (lambda: np.ma.array([1, 2]), [1, 2]),
        (lambda: np.ma.masked, math.nan),
        (lambda: np.array([2 + 0j]), [2.0]),
        (lambda: 2 + 1j, {"other": "complex"}),
        (lambda: Fraction(1, 4), 0.25),
        (lambda: Decimal("0.25"), 0.25),
        (lambda: 10**30, 1e30),
        (lambda: 10**5000, {"other": "int"}),
        (lambda: namedtuple("Fit", "a b")(1, 2.0), [1, 2.0]),
        (lambda: pd.Series([1.0, 2.0], index=["a", "b"]), [1.0, 2.0]),
        (lambda: pd.DataFrame({"a": [1], 2: ["x"]}), {"table": {"a": [1], "2": ["x"]}}),
        (lambda: table.Table({"a": [1.5]}), {"table": {"a": [1.5]}}),
        (lambda: 3 * units.km / units.s, {"value": 3.0, "unit": "km / s"}),
        (lambda: ufloat(1, 0.25) * 2, {"value": 2.0, "error": 0.5}),
        (parameters, {"table": {"a": {"value": 2.0, "error": 0.5}}}),
        (lambda: "a\ud800", "a?"),
        (lambda: Decimal("sNaN"), {"other": "Decimal"}),
        (lambda: np.ma.array([(1.5,)], [("a", float)]), {"table": {"a": [1.5]}}),
        (lambda: pd.Series([1, None], dtype="Float64"), [1.0, math.nan]),
        (lambda: pd.Series(["a"], dtype="category"), ["a"]),
        (lambda: table.MaskedColumn([1.5, 2], mask=[0, 1]), [1.5, math.nan]),
        (
            lambda: table.QTable({"a": [1] * units.m}),
            {"table": {"a": {"value": [1.0], "unit": "m"}}},
        ),
        (Agreeable, {"other": "Agreeable"}),
        (lambda: Liar(1.5), 1.5),
        (lambda: LyingList([2]), [2]),
        (endless, {"other": "list"}),
        (lambda: np.zeros(MAX_ITEMS + 1), {"other": "too large", "some": [0.0] * 24_999}),
        (lambda: range(10**12), {"other": "too large"}),
        (lambda: np.zeros((10**9, 0)), {"other": "too large", "some": [[]] * 24_999}),
    ],
)
def test_plain_forms(make, plain):
    assert json.dumps(to_plain(make())) == json.dumps(plain)
    assert not faults.take()


def test_sympy_numbers():
    sympy = pytest.importorskip("sympy")
    values = [sympy.Rational(1, 4), sympy.sqrt(4), sympy.pi, sympy.Symbol("x"), sympy.true]
    assert to_plain(values) == [
        0.25,
        2,
        math.pi,
        {"other": "Symbol", "tree": ["Symbol", "x"]},
        True,
    ]


LEAVES = (
    st.from_type(int | float | complex | bytes | None)
    | st.text(st.characters())
    | st.fractions()
    | st.decimals()
    | arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0, max_side=2))
)


@SEEDED
@given(
    st.recursive(
        LEAVES,
        lambda inner: st.lists(inner) | st.dictionaries(st.integers() | st.text(), inner),
        max_leaves=8,
    )
)
def test_whatever_is_captured_passes_the_check_outside_unchanged(value):
    plain = to_plain(value)
    message = json.loads(encode({"call": 0, "callable": True, "result": plain}))
    assert json.dumps(read_call(message, index=0).result) == json.dumps(plain)
    assert not faults.take()


def test_each_cell_reports_what_it_bound_or_changed(fork):
    execution = run(
        fork,
        "dof = 8\nxs = [1]",
        "dof = 8",
        "print(dof, xs)",
        "xs.append(2)",
        "def reset():\n    global dof\n    dof = 8\ndef local():\n    dof = 8\nlocal()",
        "reset()",
        "(dof, other), *rest = (8, 1), 2",
        "%%time\ndof = 8",
        "for dof in [8]: pass",
        "if False:\n    dof = 8",
        "dof = 9\n1 / 0\ndof = 10",
        names="dof xs",
    )
    same = {"dof": 8}
    assert [cell.values for cell in execution.cells] == [
        *({"dof": 8, "xs": [1]}, same, {}, {"xs": [1, 2]}, {}, same, same, same, same, {}),
        {"dof": 9},
    ]
    assert execution.cells[-1].failure.line == 2


def test_placeholders_erase_nothing(fork):
    execution = run(
        fork,
        "a = 1\nb = 2",
        "a = ...  # yours\nb: float = ...\nc = ...\nprint(c); d = 4",
        "a, b = ..., ...\nif True: a = b = ...\ne = a + b",
        names="a b c d e",
    )
    assert [cell.values for cell in execution.cells] == [{"a": 1, "b": 2}, {"d": 4}, {"e": 3}]


def test_a_reset_erases_no_answer(bare):
    execution = run(
        bare,
        "scale = 2\ndef f(x): return scale * x\na = 1\n%reset -f",
        "b = 2\n%reset -f",
        "print('a' in dir())",
        names="a b f",
        calls=(Call("f", 2, ((3,),)),),
    )
    assert [sorted(cell.values) for cell in execution.cells] == [["a", "f"], ["b"], []]
    assert (execution.returns, printed(execution.cells[2])) == (((6,),), "False\n")


def test_patched_libraries_change_nothing(fork):
    execution = run(
        fork,
        """
        import builtins, json, os, numpy as np
        from scipy import stats
        a, fit = np.array([1.5]), stats.linregress([0, 1, 2], [1, 3, 5])
        json.dumps = json.JSONEncoder.encode = os.write = builtins.float = lambda *a, **k: 7
        np.ndarray = np.asarray = np.isclose = None
        """,
        names="a fit",
    )
    assert final(execution)["a"] == [1.5]
    assert final(execution)["fit"][:2] == pytest.approx([2, 1])


def test_calls_see_the_notebook_as_it_was_and_leave_no_trace(fork):
    execution = run(
        fork,
        """
        scale, seen = [2], []
        def f(x):
            seen.append(x); print(x); open("leak", "w").write(str(x))
            return x * scale[0]
        """,
        "import os\nscale[0] = 5\nf = None\nprint(seen, os.listdir())",
        calls=(Call("f", 0, ((3,), ([1, 2],), (None,))), Call("f", 1, ((3,),))),
    )
    assert execution.returns == ((6, [2, 4], {"raised": "TypeError"}), None)
    assert printed(execution.cells[1]) == "[] []\n"
    assert not execution.cells[0].outputs


def test_a_call_that_hangs_or_dies_costs_only_itself(bare):
    execution = run(
        bare,
        """
        import os
        def f(x):
            while x == 1: pass
            if x == 2: os._exit(0)
            return x
        """,
        calls=(Call("f", 0, ((1,), (2,), (3,))),),
        cell_seconds=0.3,
    )
    assert execution.returns == (({"raised": "CellTimeout"}, {"raised": "exit"}, 3),)
    assert stops(execution) == [None]
