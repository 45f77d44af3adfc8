"""`doctor`'s proof that ordinary notebooks work."""

from contextlib import nullcontext
from dataclasses import replace

import pytest

from grader.execution import checkup
from grader.execution import engine as engines
from grader.execution.checkup import Finding, check_engine
from grader.execution.model import EngineError, Limits
from tests.execution.sandbox.hosts import linux_only
from tests.support import invoke

pytestmark = linux_only


class Spoiled:
    """An engine on which `word` becomes `instead`. Cells without it are skipped."""

    def __init__(self, engine, word, instead):
        self._engine, self._word, self._instead = engine, word, instead

    def run(self, job):
        cells = {
            position: source.replace(self._word, self._instead)
            if self._word in source
            else "outcome = 'not installed'"
            for position, source in job.cells.items()
        }
        return self._engine.run(replace(job, cells=cells, limits=Limits(cell_seconds=2)))


@pytest.mark.parametrize(
    ("word", "instead", "problem", "remedy"),
    [
        ("import asyncio", "import asyncio, absent_package", "absent_package", "pip install -e"),
        ("import asyncio", "while True: pass", "in time", "Jupyter"),
        ("plt.show()", "plt.close()", "figure", "Jupyter"),
        (
            "import asyncio",
            "import socket; socket.socket(socket.AF_UNIX).bind(200 * 'x')",
            "too long",
            "TMPDIR",
        ),
    ],
)
def test_a_task_that_fails_is_named_with_its_remedy(warm_engine, word, instead, problem, remedy):
    findings = check_engine(Spoiled(warm_engine, word, instead))
    (found,) = [each for each in findings if each.problem]
    assert problem in found.problem
    assert remedy in found.remedy


def test_an_engine_that_cannot_start_is_one_finding():
    class Stopped:
        def run(self, job):
            raise EngineError("No module named 'ipykernel'")

    (found,) = check_engine(Stopped())
    assert (found.task, found.problem) == ("Start", "No module named 'ipykernel'")


@pytest.mark.parametrize(("broken", "status"), [("fork", 1), ("kernel", 0)])
def test_doctor_fails_only_for_the_default_engine(tmp_path, monkeypatch, broken, status):
    monkeypatch.setattr(engines, "open_engine", lambda name, **_: nullcontext(name))
    monkeypatch.setattr(
        checkup, "check_engine", lambda name, _: [Finding("Start", "It broke." * (name == broken))]
    )
    result = invoke(tmp_path, "doctor")
    assert result.exit_code == status
    assert result.output.count("FAILS     Start") == 1
    assert "Submissions can be graded here." not in result.output
