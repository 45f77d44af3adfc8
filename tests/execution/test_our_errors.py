"""Errors in the code that shares the notebook's process. A first cell breaks it on purpose."""

import pytest

from grader.execution.model import Call
from tests.execution.jobs import final, run, stops

OURS = "import sys\nfrom _fitgrade import drawn, values, runtime, ticks, rendering\n"
PLOT = "import matplotlib.pyplot as plt\nplt.figure(figsize=(1, 1)); plt.plot([1, 2]);"


@pytest.mark.parametrize(
    ("damage", "task", "name"),
    [
        ("drawn._label = None", "plot", ""),
        ("values._READERS['builtins.list'] = len", "value", "a"),
        ("__fitgrade__._rewriter._assignment = None", "run", ""),
    ],
)
def test_an_error_of_ours_is_reported_and_the_cell_goes_on(fork, damage, task, name):
    execution = run(fork, OURS + damage, f"{PLOT}\na = [1]\nb = 2", names="a b", plots=True)
    (fault,) = execution.faults
    assert (fault.task, fault.name) == (task, name)
    assert fault.cause.startswith("TypeError") and ".py, line" in fault.cause
    assert (stops(execution), final(execution)["b"]) == ([None, None], 2)


@pytest.mark.parametrize(
    "damage", ["runtime.encode = None", "runtime.to_plain = lambda *_: {1: 1}"]
)
def test_a_report_that_we_cannot_make_is_our_fault(fork, damage):
    execution = run(fork, f"{OURS}{damage}\na = 1", "b = 2", names="a b")
    assert [fault.task for fault in execution.faults] == ["run"]
    assert final(execution) == {"b": 2}


def test_a_fault_in_a_hidden_call_carries_no_words_of_the_notebook(fork):
    source = f"{OURS}values._READERS['builtins.list'] = len\ndef f(x): return [x]"
    (fault,) = run(fork, source, names="f", calls=(Call("f", 0, ((3,),)),)).faults
    assert (fault.name, fault.cause) == ("f", "what the function returned was not read")


def test_an_odd_object_is_the_students_matter(fork):
    source = """
        import pandas as pd
        class Odd(pd.Series):
            def to_numpy(self): raise ValueError
        a = Odd([1])
        """
    execution = run(fork, source, names="a")
    assert (final(execution), execution.faults) == ({"a": {"other": "Odd"}}, ())


@pytest.mark.parametrize(
    "damage",
    ["ticks._PRIVATE += ('_renamed',)", "ticks._PARTS += ('renamed',)", "rendering._png = None"],
)
def test_a_shortcut_that_fails_gives_way_to_plain_drawing(fork, damage):
    _, cell = run(fork, OURS + damage, PLOT, plots=True).cells
    (output,) = cell.outputs
    assert "image/png" in output["data"] and cell.axes


def test_a_patch_of_a_part_that_is_gone_is_left_out(bare):
    source = """
        from _fitgrade import hooks
        hooks.when_imported("colorsys", lambda module: module._renamed)
        import colorsys
        a = colorsys.rgb_to_hsv(0, 0, 0)
        """
    assert final(run(bare, source, names="a")) == {"a": [0, 0, 0]}
