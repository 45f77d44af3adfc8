"""Limits that the grader was started with are never charged to the student."""

import subprocess
import sys
from pathlib import Path

import pytest

from grader.execution.inherited import limits_met
from grader.execution.model import CellRun, Execution, Failure, Limits, Repair
from tests.execution.sandbox.hosts import linux_only
from tests.support import invoke, make_course

pytestmark = linux_only

MB = 2**20
GRADER = """
import resource, sys
from grader.execution import open_engine
from grader.execution.model import EngineError
from tests.execution.jobs import run, stops

name, most, *cells = sys.argv[1:]
resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (int(most),) * 2)
with open_engine("fork", jobs=1) as engine:
    for cell in cells:
        try:
            print(stops(run(engine, cell)))
        except EngineError as error:
            print(error)
"""
SPIN = "import time\nwhile time.process_time() < 20: pass"


@pytest.mark.parametrize(
    ("name", "most", "cell", "option"),
    [
        ("AS", 800 * MB, "x = bytearray(750 * 2**20)", "-v"),
        ("DATA", 700 * MB, "x = bytearray(750 * 2**20)", "-d"),
        ("FSIZE", 8 * MB, "open('big', 'wb').write(bytes(20 * 2**20))", "-f"),
        pytest.param("CPU", 6, SPIN, "-t", marks=pytest.mark.slow),
    ],
    ids=["address space", "data", "file size", "CPU time"],
)
def test_a_stop_at_a_low_limit_is_ours_and_other_work_is_run(name, most, cell, option):
    command = [sys.executable, "-c", GRADER, name, str(most), cell, "x = 1", "1 / 0"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    stopped, *others = done.stdout.splitlines()
    assert f"`ulimit {option}`" in stopped
    assert others == ["[None]", "['error']"]


@pytest.fixture
def inherit(monkeypatch):
    import resource

    def pretend(name, most):
        kind, unlimited = getattr(resource, f"RLIMIT_{name}"), resource.RLIM_INFINITY
        monkeypatch.setattr(
            resource, "getrlimit", lambda k: (most if k == kind else unlimited,) * 2
        )

    return pretend


def stopped(*failure):
    return Execution((CellRun(0, failure=Failure(*failure)),))


@pytest.mark.parametrize(
    ("name", "most", "execution", "is_ours"),
    [
        ("NPROC", 20, stopped("processes"), True),
        ("NPROC", 20, stopped("memory"), False),
        ("NPROC", 50_000, stopped("processes"), False),
        ("AS", 1100 * MB, stopped("memory"), True),
        ("AS", 8000 * MB, stopped("memory"), False),
        ("AS", 900 * MB, stopped("error", "ImportError", "failed to map segment"), True),
        ("AS", 900 * MB, Execution((CellRun(0, repairs=(Repair("import", "scipy"),)),)), True),
        ("AS", 900 * MB, Execution((), (({"raised": "MemoryError"},),)), True),
        ("CPU", 8, Execution((), ((1, {"raised": "SIGKILL"}), None)), True),
        ("CPU", 8, stopped("error", "BrokenProcessPool"), True),
        ("CPU", 8, stopped("timeout"), True),
        ("CPU", 100, stopped("timeout"), False),
    ],
)
def test_only_a_stop_that_the_limit_can_explain_is_ours(inherit, name, most, execution, is_ours):
    inherit(name, most)
    assert bool(limits_met(Limits(), execution)) == is_ours


@pytest.mark.parametrize(("memory_mb", "status"), [(1024, 0), (4000, 1)])
def test_doctor_judges_by_what_the_course_promises(
    tmp_path, monkeypatch, inherit, memory_mb, status
):
    path = make_course(tmp_path).path
    path.write_text(f"memory_mb = {memory_mb}\n{path.read_text()}")
    monkeypatch.setattr("grader.execution.checkup.check_engine", lambda *_: [])
    inherit("AS", 4096 * MB)
    result = invoke(tmp_path, "doctor")
    assert result.exit_code == status, result.output
    assert ("4,096 MB (`ulimit -v`)" in result.output) == bool(status)
