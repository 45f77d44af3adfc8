"""Each fault is bounded, so that a guard that fails harms nothing."""

import pytest

from grader.execution.model import Call
from tests.execution.jobs import final, printed, repairs, run, stops

LOOP = "for _ in range(10**9)"


@pytest.mark.parametrize(
    ("fault", "stop", "kept"),
    [
        (f"{LOOP}: pass", "timeout", True),
        (f"{LOOP}:\n    try:\n        {LOOP}: pass\n    except: pass", "timeout", True),
        ("time.sleep(60)", "timeout", True),
        ("import asyncio\nawait asyncio.sleep(60)", "timeout", True),
        ("sum(range(5 * 10**9))", "timeout", False),
        ("input('Name? ')", "input", True),
        ("exit()", "exit", True),
        ("os._exit(0)", "exit", False),
        ("os.kill(os.getpid(), 11)", "crash", False),
        ("hog = []\nfor _ in range(400): hog.append(b'x' * 2**20)", "memory", True),
        ("for n in range(40): open(str(n), 'wb').write(b'x' * 2**20)", "disk", True),
        (
            "for _ in range(40):\n    if not os.fork(): time.sleep(9); os._exit(0)",
            "processes",
            True,
        ),
    ],
)
def test_a_fault_costs_only_its_cell(bare, fault, stop, kept):
    execution = run(
        bare,
        "import os, time\na = 1\nprint('first')",
        f"b = 2\n{fault}",
        "c = a + len(b'x' * 2**25) // 2**24\nopen('out', 'wb').write(b'x' * 2**20)\n!true",
        names="a b c",
        cell_seconds=0.3 if stop == "timeout" else 30,
        memory_mb=128,
        disk_mb=8,
        processes=12,
    )
    assert stops(execution) == [None, stop, None]
    assert final(execution)["c"] == 3
    assert printed(execution.cells[0]) == "first\n"
    # A breach that the jail notices first ends the child before it can report.
    if kept and stop not in ("memory", "disk", "processes"):
        assert execution.cells[1].values == {"b": 2}


def test_a_replay_keeps_what_came_before_a_loop_and_a_fatal_cells_definitions(bare):
    execution = run(
        bare,
        f"start = 5\n{LOOP}: pass",
        "import os, math\ndef f(): return math.floor(2.5)\nos._exit(1)",
        "a = start + f()",
        names="a",
        cell_seconds=0.3,
    )
    assert stops(execution) == ["timeout", "exit", None]
    assert execution.cells[0].failure.line == 2
    assert final(execution) == {"a": 7}


def test_the_notebooks_time_is_bounded_and_earlier_functions_still_count(bare):
    execution = run(
        bare,
        "def f(): return 1",
        f"{LOOP}: pass",
        "a = 1",
        calls=(Call("f", 0, ((),)),),
        notebook_seconds=0.5,
    )
    assert stops(execution) == [None, "timeout", "not_run"]
    assert execution.returns == ((1,),)


def test_heavy_output_is_cut_and_the_answers_kept(bare):
    execution = run(
        bare,
        "for _ in range(50_000): print('x' * 100)\na = 1",
        "import os\nfor _ in range(300): os.write(1, b'x' * 10000)",
        "for n in range(600): display(n)\n1 / 0",
        names="a",
        output_mb=0.4,
    )
    assert [repairs(cell) for cell in execution.cells] == [{"output"}] * 3
    assert sum(len(printed(cell)) for cell in execution.cells) <= 400_000
    assert execution.cells[2].outputs[-1]["ename"] == "ZeroDivisionError"
    assert final(execution) == {"a": 1}


@pytest.mark.parametrize(
    ("source", "name", "line"),
    [
        ("x = 1\ny = (", "SyntaxError", 2),
        ("if 1:\nx = 1", "IndentationError", 2),
        ("x = 1\nreturn 2", "SyntaxError", 2),
        ("def f():\n    return 1 / 0\nf()", "ZeroDivisionError", 2),
        ("%%time\nx = 1\n1 / 0", "ZeroDivisionError", 3),
        ("%%nonsense\nx = 1", "UsageError", 1),
        ("import absent\nx = 1\nif x:\n    1 / 0\nx", "ZeroDivisionError", 4),
        ("class E(Exception):\n    def __str__(self): 1 / 0\nraise E", "E", 3),
        ("def f(): f()\nf()", "RecursionError", 1),
    ],
)
def test_errors_are_named_and_placed(bare, source, name, line):
    (cell,) = run(bare, source).cells
    assert (cell.failure.stop, cell.failure.name, cell.failure.line) == ("error", name, line)
    assert cell.outputs[-1]["ename"] == name
