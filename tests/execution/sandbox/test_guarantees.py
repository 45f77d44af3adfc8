"""The five guarantees on each kind of host, and the same deeds succeeding with no guard."""

from pathlib import Path

import pytest

from tests.execution.sandbox.deeds import (
    ESCAPES,
    EXCESSES,
    EXOTIC,
    LIMITS_MET,
    MESSES,
    ORDINARY,
    REFUSALS,
    other_than,
    runnable,
)
from tests.execution.sandbox.hosts import (
    DOCKER,
    HOSTS,
    Host,
    each_host,
    linux_only,
    public_python,
    world_for,
)

pytestmark = linux_only


@pytest.mark.parametrize(
    "host",
    each_host(
        slow=[name for name in HOSTS if name.startswith("user") and "without Landlock" in name]
    ),
)
def test_the_guarantees_hold_and_ordinary_work_runs(host):
    # Making thousands of real files is slow, so one host without namespaces does it for all.
    spared = (
        () if host == HOSTS["user without namespaces"] else ("empty files", "a deep, closed tree")
    )
    deeds = runnable(*ESCAPES.values(), EXOTIC, EXCESSES, MESSES, ORDINARY)
    deeds = {name: code for name, code in deeds.items() if name not in spared}
    with world_for(host) as world:
        before = world.victim.stat()
        reply = world.ask(host, deeds)
        outcomes = reply["outcomes"]

        assert not any(reply["plan"].get(mechanism) for mechanism in host.without)
        for escapes in (*ESCAPES.values(), EXOTIC):
            assert other_than(REFUSALS, escapes, outcomes) == {}
        assert other_than(LIMITS_MET, EXCESSES.keys() - spared, outcomes) == {}
        assert other_than("ok", ORDINARY, outcomes) == {}
        assert outcomes["a daemon"] == "ok"
        assert world.victim.stat().st_ctime_ns == before.st_ctime_ns
        assert list(world.temporary.iterdir()) == []


def test_every_escape_succeeds_without_confinement():
    host = HOSTS["user"]
    with world_for(host) as world:
        deeds = runnable(*ESCAPES.values())
        assert other_than("ok", deeds, world.ask(host, deeds, "none")["outcomes"]) == {}


def test_every_excess_is_harmless_under_wide_limits():
    host = HOSTS["user"]
    wide = {"memory_mb": 2048, "processes": 2048, "disk_mb": 64}
    # The number of files, and what may not be measured or raised, have no setting.
    fixed = ("empty files", "files in a closed folder", "raising a limit")
    deeds = runnable({name: code for name, code in EXCESSES.items() if name not in fixed})
    with world_for(host) as world:
        assert other_than("ok", deeds, world.ask(host, deeds, limits=wide)["outcomes"]) == {}


@pytest.mark.parametrize(
    ("host", "removed", "expected"),
    [
        ("user without namespaces", {"landlock": 0}, {"hidden", "write", "create", "command"}),
        ("user without namespaces", {"seccomp": False}, {"chmod", "utime", "tcp", "udp"}),
        ("root without Landlock", {"namespaces": False}, {"unlisted", "create", "command"}),
    ],
)
def test_the_self_test_notices_a_guard_removed(host, removed, expected):
    with world_for(HOSTS[host]) as world:
        reply = world.ask(HOSTS[host], changes=removed, self_test=True)
        assert expected <= set(reply["through"])


@pytest.mark.parametrize("without", [("landlock", "namespaces"), ("seccomp",)])
def test_a_host_that_cannot_confine_is_refused(without):
    host = Host(False, without)
    with world_for(host) as world:
        refusal = world.ask(host)["refusal"]
        assert "--isolation none" in refusal
        assert ("seccomp:" if "seccomp" in without else "read a hidden folder") in refusal


@pytest.mark.parametrize(
    ("lacking", "advice"), [("listener", "networkingMode=NAT"), ("handing over", "ptrace_scope")]
)
def test_a_host_whose_warden_cannot_connect_is_refused_with_the_cause(lacking, advice):
    host = Host(False, (*DOCKER, lacking), 3)
    with world_for(host) as world:
        refusal = world.ask(host)["refusal"]
        assert advice in refusal
        assert "5.13" not in refusal


def test_the_warden_tells_a_job_of_its_own_processes_only():
    ask = """
def asked(request):
    line = socket.socket(socket.AF_UNIX); line.connect(os.environ['JAIL_PROC'])
    line.send(request.encode()); return line.recv(9)
"""
    requests = {
        "its own": "{os.getpid()}/cmdline",
        "its environment": "{os.getpid()}/environ",
        "its root": "{os.getpid()}/root{SOLUTION}",
        "another's": "{PID}/cmdline",
        "another's as a thread": "{os.getpid()}/task/{PID}/cmdline",
        "the warden's": "self/cmdline",
    }
    deeds = {name: f"{ask}assert asked(f'{request}')" for name, request in requests.items()}
    with world_for(HOSTS["user"]) as world:
        outcomes = world.ask(HOSTS["user"], runnable(deeds))["outcomes"]
        assert other_than("AssertionError", deeds, outcomes) == {"its own": "ok"}


def test_a_bare_container_needs_closed_folders_and_reports_the_rest():
    host = Host(True, ("landlock", "namespaces", "powers"))
    with world_for(host, public_python()) as world:
        # The environment that runs the tests may hold a fitgrade, which is not ours to close.
        world.borrow_only("pexpect", "ptyprocess")
        assert "/tmp" in world.ask(host)["refusal"]
        advice = world.ask(host, isolation="container")["refusal"]
        assert "chmod o-rwx" in advice
        assert str(world.packages / "generator") in advice

        # The environment lies in the course folder, so its neighbours are closed one by one.
        world.hidden[0] = str(world.course / "solutions")
        closed = ["solutions", "../home"]
        closed += [world.packages / name for name in ("grader", "generator", "handed in")]
        for name in closed:
            (world.course / name).chmod(0o700)
        spared = ("shared memory", "another terminal", "command line", "status")
        spared += ("a way round the stand-in", "the list of processes")
        escapes = {
            name: code
            for name, code in (ESCAPES[1] | ESCAPES[2] | ESCAPES[4]).items()
            if name not in spared
        }
        leaving = {"leaving": "open(SHARED + '-left', 'w')"}
        reply = world.ask(host, runnable(escapes, ORDINARY, leaving), "container")

        assert other_than(REFUSALS, escapes, reply["outcomes"]) == {}
        assert other_than("ok", ORDINARY | leaving, reply["outcomes"]) == {}
        assert not Path(world.names["SHARED"] + "-left").exists()
        assert any("Unix sockets" in line for line in reply["plan"]["shortfalls"])
