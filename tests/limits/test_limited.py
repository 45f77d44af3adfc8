import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from generator.errors import UserError
from grader.limits import OverLimitError, Overruns, calling, limited, model
from grader.roster import find_student
from tests.limits import runaways


@pytest.fixture(autouse=True, params=["forked", "spawned"])
def helpers(request, monkeypatch):
    """As on Linux, and as on macOS and Windows."""
    monkeypatch.setattr(calling, "FORKS", request.param == "forked")
    monkeypatch.setattr(calling, "_pool", pool := calling._Pool())
    monkeypatch.setitem(model.SECONDS, "cell", 0.05)
    yield
    pool.close()


@pytest.mark.parametrize(
    ("runaway", "cause"),
    [
        (runaways.spin_in_c, "time"),
        pytest.param(runaways.backtrack, "time", marks=pytest.mark.slow),
        pytest.param(runaways.spin_deaf, "time", marks=pytest.mark.slow),
        pytest.param(runaways.sleep, "time", marks=pytest.mark.slow),
        (runaways.allocate, "memory"),
        (runaways.allocate_at_once, "memory"),
        (runaways.crash, "crashed"),
    ],
)
def test_a_runaway_is_ended_and_the_next_call_works(runaway, cause, monkeypatch):
    monkeypatch.setattr(model, "MEGABYTES", 100)
    monkeypatch.setattr(model, "ASLEEP_SECONDS", 0.1 if runaway is runaways.sleep else 30)
    first = limited("reading", os.getpid)
    with pytest.raises(OverLimitError, match=cause):
        limited("cell" if cause == "time" else "reading", runaway)
    assert limited("reading", abs, -1) == 1
    assert not psutil.pid_exists(first)


def test_only_the_step_that_overran_is_skipped_until_two_have():
    overruns = Overruns()
    found = limited("page", runaways.steps, "a", "spin", "b", overruns=overruns)
    assert found == (["a", "skipped", "b"], {"cell"})
    many = [f"spin {number}" for number in range(50)]
    assert limited("page", runaways.steps, *many, overruns=overruns)[0] == ["skipped"] * 50
    assert len(overruns.steps) == 2
    assert limited("page", runaways.steps, "a") == (["a"], set())


def test_exempt_work_and_a_kill_from_outside_are_not_held_against_a_call(tmp_path):
    assert limited("cell", runaways.spin_exempt) == "done"
    assert limited("reading", runaways.killed_once, tmp_path / "killed") == "done"


def test_errors_and_threads():
    with pytest.raises(UserError, match="nobody"):
        limited("reading", find_student, [], "nobody")
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda n: limited("reading", abs, -n), range(99))) == list(range(99))
