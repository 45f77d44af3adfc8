"""What is settled before any connection is made."""

import asyncio
import socket
import sys

import pytest

from fitgrade.cli import load_commands
from generator.errors import UserError
from grader.cluster import Cluster, Order, open_cluster, packages
from tests.support import invoke, make_course


@pytest.fixture(autouse=True)
def no_connections(monkeypatch):
    """Were a guard to fail, nothing would leave this process."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("no connections in this test")

    for owner, name in (socket.socket, "connect"), (socket, "getaddrinfo"):
        monkeypatch.setattr(owner, name, refuse)
    yield
    assert attempts == []


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path).course.root


def test_only_grade_and_regrade_offer_a_cluster():
    def offering(command, name):
        if any("--cluster" in parameter.opts for parameter in command.params):
            yield name.strip()
        for word, each in getattr(command, "commands", {}).items():
            yield from offering(each, f"{name} {word}")

    assert sorted(offering(load_commands(), "")) == ["grade", "regrade"]


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("tcp://127.0.0.1:1234", "tcp://127.0.0.1:1234"),
        ("LocalHost:1234", "tcp://localhost:1234"),
        ("[::1]", "tcp://[::1]:8786"),
        ("TLS://head.invalid:1234/", "tls://head.invalid:1234"),
        ("head.invalid", "tls://head.invalid:8786"),
    ],
)
def test_an_address_as_people_type_it(typed, url):
    assert Cluster(typed).url == url


@pytest.mark.parametrize(
    "host",
    ["head.invalid", "192.0.2.1", "[2001:db8::1]", "localhost.invalid", "127.0.0.1@a.invalid"],
)
def test_plain_tcp_is_refused_off_loopback(host):
    with pytest.raises(UserError, match="TLS is required"):
        Cluster(f"tcp://{host}:8786")


@pytest.mark.parametrize("command", ["grade", "regrade"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cluster tcp://head.invalid:8786", "TLS is required"),
        ("--cluster ws://localhost:1", "not a scheduler's address"),
        ("--cluster localhost:port", "not a scheduler's address"),
        ("--cluster=", "not a scheduler's address"),
        ("--cluster tcp://localhost:1 --tls-cert roster.csv", "Begin it with tls://"),
        ("--cluster localhost:1 --isolation none", "always confined"),
        ("--tls-cert roster.csv", "go with --cluster"),
    ],
)
def test_bad_options_name_their_cause(course, command, options, message):
    result = invoke(course, command, "hw1", *options.split())
    assert result.exit_code != 0
    assert message in result.output


def test_tls_needs_its_files(course):
    pytest.importorskip("distributed")
    junk = course / "roster.csv"
    for cluster, message in {
        Cluster("head.invalid"): "TLS is required.*--tls-ca-file",
        Cluster("head.invalid", junk, junk, junk): "cannot be loaded.*roster.csv",
    }.items():
        with pytest.raises(UserError, match=message), open_cluster(cluster, Order()):
            pass


def test_a_worker_off_loopback_without_tls_is_refused_unasked():
    pytest.importorskip("distributed")
    from grader.cluster.crew import Crew

    class Scheduler:
        status = "running"

        async def identity(self, n_workers):
            worker = {"name": "far", "nthreads": 1, "status": "running"}
            return {"workers": {"tcp://worker.invalid:1": worker}}

    client = Scheduler()
    client.scheduler = client
    with pytest.raises(UserError, match=r"far \(tcp://worker.invalid:1\): .*TLS is required"):
        asyncio.run(Crew(client, Cluster("localhost", wait=0), Order()).watch())


def test_without_dask_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match=r"pip install '\.\[cluster\]'"):
        open_cluster(Cluster("localhost"), Order())


def test_python_and_fitgrades_code_are_compared(monkeypatch):
    here = packages.versions()
    monkeypatch.setattr(packages, "_CODE", "other")
    there = packages.versions() | {"Python": "3.99"}
    python, fitgrade = packages.differences(here, there)
    assert python == f"Python is 3.99 there and 3.{sys.version_info.minor} here"
    assert "(code other) there" in fitgrade
