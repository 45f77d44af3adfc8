import copy
import json

import nbformat
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.execution.reports import read_cell
from tests.execution.jobs import final, run, stops

GOOD = {
    "cell": 0,
    "values": {"a": {"table": {"x": [1, {"value": 1.0, "error": None}]}}},
    "axes": [
        {
            "series": [{"style": "line", "x": [1.0], "y": [2.0], "y_error": [0.1]}],
            **dict.fromkeys(("x_label", "y_label", "x_scale", "y_scale"), "linear"),
        }
    ],
    "failure": {"stop": "error", "name": "E", "message": "", "line": 1, "stop_line": 1},
    "repairs": [["path", "x"]],
    "missing": ["x"],
    "outputs": [
        {"output_type": "stream", "name": "stdout", "text": "x"},
        {"output_type": "error", "ename": "E", "evalue": "", "traceback": ["x"]},
        {
            "output_type": "execute_result",
            "data": {"text/plain": "1", "application/json": {"a": [1]}},
            "metadata": {"a": 1},
        },
    ],
}
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "\ud800", "a"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["table", "value", "other", "\udfff", "a/b"]), inner)
    ),
    max_leaves=4,
)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def read(message):
    return read_cell(message, position=0, count=1, names=frozenset("a"))


def test_a_good_report_is_read_whole():
    cell = read(GOOD).run
    assert (len(cell.outputs), cell.values, cell.failure.line) == (3, GOOD["values"], 1)


@settings(derandomize=True, deadline=None, database=None, max_examples=500)
@given(st.sampled_from(list(places(GOOD))), JUNK)
def test_a_damaged_report_is_ignored_or_safe_to_store(path, junk):
    message = owner = copy.deepcopy(GOOD)
    for key in path[:-1]:
        owner = owner[key]
    owner[path[-1]] = junk
    if report := read(message):
        for output in report.run.outputs:
            nbformat.validate(output, ref="output", version=4, version_minor=5)
        json.dumps(report.run.outputs, allow_nan=False, ensure_ascii=False).encode()
        json.dumps(report.run.values, ensure_ascii=False).encode()


def test_deep_large_and_unasked_values_are_refused():
    deep = json.loads("[" * 100 + "]" * 100)
    for values in ({"a": deep}, {"a": [0] * 200_000}, {"a": 10**30}, {"b": 1}):
        assert read({**GOOD, "values": values}) is None


WRITE = """
import os, stat
def write(data):
    for descriptor in range(3, 64):
        try:
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode): os.write(descriptor, data)
        except OSError: pass
"""


def test_garbage_on_the_channel_is_passed_over(bare):
    garbage = r"""write(b'\xff\x00\n' + b'[' * 100000 + b'\n{"cell": 1}\n[]\n{"cell'); a = 1"""
    execution = run(bare, WRITE, garbage, "b = 2", names="a b")
    assert (final(execution), stops(execution)) == ({"a": 1, "b": 2}, [None] * 3)


def test_a_flooded_or_closed_channel_costs_one_cell(bare):
    execution = run(
        bare,
        WRITE,
        "for _ in range(80): write(b'x' * 2**20)",
        "write(b'1\\n' * 30000)",
        "os.closerange(3, 64)",
        "b = 2",
        names="b",
    )
    assert stops(execution) == [None, "crash", "crash", "exit", None]
    assert final(execution) == {"b": 2}
