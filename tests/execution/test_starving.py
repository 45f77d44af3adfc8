"""A busy machine makes no timeout. Here a job is starved by stopping its processes in turn."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from grader.execution import channel, open_engine
from grader.execution.inside import clock
from grader.execution.model import EngineError
from tests.execution.jobs import final, run, stops

pytestmark = pytest.mark.usefixtures("fork")

WAITS_FOR_A_STOPPED_WORKER = """
import os, signal
if worker := os.fork(): os.waitpid(worker, 0)
else: os.kill(os.getpid(), signal.SIGSTOP); os._exit(0)
"""


@pytest.mark.parametrize(
    ("share", "wants_a_core", "charged"), [(0.01, True, 0.1), (0.01, False, 5), (1, True, 10)]
)
def test_only_work_and_sleep_are_charged(monkeypatch, share, wants_a_core, charged):
    now = [0.0]
    monkeypatch.setattr(clock, "monotonic", lambda: now[0])
    timer = clock.Clock(lambda: now[0] * share, lambda: wants_a_core)
    total = 0
    for _ in range(100):
        now[0] += clock.TICK
        total += timer.tick()
    assert total == pytest.approx(charged)


@pytest.mark.slow
def test_a_job_with_a_fiftieth_of_a_core_finishes():
    work = "import time\nwhile time.process_time() < 0.4: pass\na = 1"
    with open_engine("fork") as engine, ThreadPoolExecutor(1) as pool:
        run(engine, "pass")
        parent = psutil.Process(engine.starter.process.pid)
        others = parent.children(recursive=True)
        running = pool.submit(run, engine, work, names="a", cell_seconds=1)
        while not running.done():
            job = [each for each in parent.children(recursive=True) if each not in others]
            for action, seconds in ((psutil.Process.suspend, 0.49), (psutil.Process.resume, 0.01)):
                for process in job:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        action(process)
                time.sleep(seconds)
    assert (stops(running.result()), final(running.result())) == ([None], {"a": 1})


def test_a_job_that_gets_no_core_is_our_failure(bare, monkeypatch):
    monkeypatch.setattr(channel, "_PATIENCE_SECONDS", 0.3)
    monkeypatch.setattr(channel, "_CENSUS_TICKS", 1)
    with pytest.raises(EngineError, match="too busy"):
        run(bare, WAITS_FOR_A_STOPPED_WORKER)


@pytest.mark.slow
def test_a_timeout_that_came_of_waiting_for_a_core_is_not_believed(bare):
    with pytest.raises(EngineError, match="too busy"):
        run(bare, WAITS_FOR_A_STOPPED_WORKER, cell_seconds=2.5)
