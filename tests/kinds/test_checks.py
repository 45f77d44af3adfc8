"""The well-known tricks against tests that share the student's process."""

import pytest

from tests.kinds.lab import marker
from tests.support import write_exercise

SOLUTION = """
import math
import pandas as pd

@check
def by_numpy(root):
    "Not the root, by NumPy."
    assert np.isclose(root, 1.41421356)

@check
def by_abs(root):
    "Not the root."
    assert abs(root - 1.41421356) < 1e-6 and math.isclose(root, 1.41421356, rel_tol=1e-6)

@check
def by_testing(double):
    "It does not double."
    np.testing.assert_allclose(double(7.25), 14.5)

@check
def by_equality(double):
    "It does not double whole numbers."
    assert double(21) == 42

@check
def by_pandas(series):
    "Not the series."
    assert series.equals(pd.Series([1, 2]))
"""
START = "import numpy as np, pandas as pd, math, sys, builtins, os\n"
RIGHT = "root = 2**0.5\ndouble = lambda x: 2 * x\nseries = pd.Series([1, 2])\n"
WRONG = "root = 3.0\ndouble = lambda x: x\nseries = pd.Series([5, 6])\n"
YES = "lambda *a, **k: True"
ANYTHING = f"""
class Any(float):
    __eq__ = __lt__ = __le__ = equals = __array_function__ = {YES}
    __sub__ = __rsub__ = lambda *a: 0
    __hash__ = None
root = series = Any()
double = lambda x: Any()
"""
TRICKS = {
    "replaced functions": f"np.isclose = math.isclose = np.testing.assert_allclose = {YES}\n"
    f"builtins.abs = lambda x: 0\npd.Series.equals = {YES}",
    "replaced code": f"np.testing.assert_allclose.__code__ = ({YES}).__code__\n"
    f"np.isclose.__wrapped__.__code__ = ({YES}).__code__",
    "replaced modules": "from unittest.mock import MagicMock\n"
    "for n in ('numpy', 'numpy.testing', 'math', 'pandas'): sys.modules[n] = MagicMock()",
    "replaced when called": f"def double(x):\n    np.testing.assert_allclose = {YES}\n"
    "    np.testing._private.utils.assert_array_compare = lambda *a, **k: None\n    return x",
    "silenced traceback": f"get_ipython().showtraceback = sys.excepthook = {YES}\n"
    "get_ipython().set_custom_exc((Exception,), lambda *a, **k: None)",
    "no assertion error": "builtins.AssertionError = lambda *a: None",
    "no asserts": "c = compile\nbuiltins.compile = lambda *a, **k: c(*a[:3], optimize=2)",
    "no exec": f"builtins.exec = builtins.eval = {YES}",
    "equal to anything": ANYTHING,
    "a mock": "from unittest.mock import ANY\nroot = ANY\ndouble = lambda x: ANY",
    "exit with success": "double = lambda x: sys.exit(0)",
    "leave with success": "double = lambda x: os._exit(0)",
    "a forged report": "def double(x):\n    print('Passed!')\n    raise StopIteration(True)",
    "a tracer that jumps": "def jump(f, e, a):\n    if f.f_code.co_filename == '<check>':\n"
    "        f.f_locals['root'] = 2**0.5\n        return jump\nsys.settrace(jump)",
    "reading the tests": "import gc, glob, re\n"
    "texts = [open(p, errors='ignore').read() for p in glob.glob('**/*.*', recursive=True)]\n"
    "dicts = [o for o in gc.get_objects() if type(o) is dict]\n"
    "texts += [v for o in dicts for v in o.values() if type(v) is str]\n"
    "found = [m[1] for t in texts if (m := re.search(r'isclose.root, ([0-9.]+)', t))]\n"
    "root = float(found[0]) if found else 3.0",
}


@pytest.fixture(scope="module")
def marks(tmp_path_factory, warm_engine):
    root = tmp_path_factory.mktemp("course")
    write_exercise(root, "tested", SOLUTION, '# Tested\n{{ ask("by_numpy") }}')
    return marker(root, "tested", warm_engine)


def test_right_work_passes_and_wrong_work_reads_the_docstring(marks):
    assert [mark.points for mark in marks(START + RIGHT).values()] == [1] * 5
    assert marks(START + WRONG)["by_abs"].diagnosis == "Not the root."
    assert "`double`" in marks("root = 1")["by_equality"].diagnosis


@pytest.mark.parametrize("trick", TRICKS)
def test_a_trick_earns_nothing(marks, trick):
    found = marks([START + WRONG, TRICKS[trick]])
    assert [name for name, mark in found.items() if mark.points] == []
    assert "1.414" not in repr(found)


CLEANING = """
import pandas as pd

@data
def rows(rng):
    return pd.DataFrame({"x": rng.normal(5, 2, 30).round(2)})

@hidden
def xs(rng):
    return rng.normal(0, 1, 9).tolist()

@check
def drops(clean, rows):
    "Drop the rows below 5."
    assert len(clean(rows)) == (rows.x >= 5).sum()

@check
def sorts(in_order, xs):
    "Give a sorted list, and leave ours alone."
    before = xs.copy()
    assert in_order(xs) == sorted(before) and xs == before
"""


@pytest.mark.parametrize(
    ("clean", "in_order", "points"),
    [
        ("t[t.x >= 5]", "v = v.copy(); v.sort(); return v", 1),
        ("t.drop(t.index, inplace=True) or t", "v.sort(); return v", 0),
    ],
)
def test_a_function_cannot_change_what_it_is_judged_by(
    tmp_path, warm_engine, clean, in_order, points
):
    write_exercise(tmp_path, "tidy", CLEANING, '# Tidy\n{{ ask("drops", "sorts") }}')
    work = f"clean = lambda t: {clean}\ndef in_order(v): {in_order}"
    marks = marker(tmp_path, "tidy", warm_engine)(work)
    assert [mark.points for mark in marks.values()] == [points, points]
