"""The five guarantees, through both engines, from real notebook cells."""

import importlib.util

import pytest

from tests.execution.sandbox.deeds import (
    ESCAPES,
    EXCESSES,
    LIMITS_MET,
    MESSES,
    ORDINARY,
    PARALLEL,
    REFUSALS,
    SCIKIT_LEARN,
    other_than,
    runnable,
)
from tests.execution.sandbox.hosts import HOSTS, each_host, linux_only, world_for

pytestmark = linux_only

IN_NOTEBOOKS = {
    "a shell line": "!echo hello > said\nassert open('said').read() == 'hello\\n'",
    "a captured shell line": "lines = !echo hello\nassert lines == ['hello']",
    "a figure": "import matplotlib.pyplot as plt\nplt.title('σ'); plt.savefig('figure.png')",
}
TOO_MUCH = {name: EXCESSES[name] for name in ("one allocation", "one big file", "processes")}


@pytest.mark.parametrize("engine", ["fork", "kernel"])
@pytest.mark.parametrize("host", each_host(slow=HOSTS.keys() - {"user without namespaces"}))
def test_a_notebook_is_confined_and_still_works(host, engine):
    work = ORDINARY | IN_NOTEBOOKS | {"a daemon": MESSES["a daemon"]}
    notebook = runnable(*ESCAPES.values(), work, TOO_MUCH)
    # Where it is polled, a limit is met only while a cell is still running.
    notebook["processes"] += "\ntime.sleep(20)"
    with world_for(host) as world:
        before = world.victim.stat()
        outcomes = world.ask(host, engine=engine, notebooks=[notebook])["outcomes"]

        for escapes in ESCAPES.values():
            assert other_than(REFUSALS, escapes, outcomes) == {}
        assert other_than("ok", work, outcomes) == {}
        assert other_than(LIMITS_MET, TOO_MUCH, outcomes) == {}
        assert world.victim.stat().st_ctime_ns == before.st_ctime_ns
        assert list(world.temporary.iterdir()) == []


QUICK = {("user in Docker, early Landlock", "kernel"), ("user", "fork")}


@pytest.mark.parametrize(
    ("host", "engine"),
    [
        pytest.param(name, engine, marks=[] if (name, engine) in QUICK else [pytest.mark.slow])
        for name in HOSTS
        for engine in ("fork", "kernel")
    ],
)
def test_a_notebook_can_work_in_parallel(host, engine):
    work, preload = PARALLEL, []
    if importlib.util.find_spec("sklearn"):
        work, preload = work | SCIKIT_LEARN, ["sklearn"]  # which brings joblib before the jail
    with world_for(HOSTS[host]) as world:
        request = {"engine": engine, "notebooks": [runnable(work)], "preload": preload}
        outcomes = world.ask(HOSTS[host], limits={}, **request)["outcomes"]

        assert other_than("ok", work, outcomes) == {}
        assert list(world.temporary.iterdir()) == []
