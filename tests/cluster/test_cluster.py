"""A real scheduler and real workers on loopback."""

import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace

import psutil
import pytest

pytest.importorskip("distributed")

import dask

from generator.errors import UserError
from grader.cluster import Cluster, Order, connection, crew, open_cluster
from grader.course import open_course
from grader.course.generation import generate
from grader.execution.model import EngineError, Job
from grader.policy import grades
from tests.cluster.loopback import Loopback, certify, overheard, tls_options, until
from tests.grading.test_bad_days import state
from tests.support import COIN, hand_in, invoke, make_course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

STUDENTS = 12
PAUSE = "import subprocess; subprocess.run(['sleep', '0.5'])"
NO_SANDBOX = """
from grader.execution.sandbox import planning
gaps = {"tcp": planning.GAPS["tcp"]}
planning.examine = lambda *_: planning.Examination(planning.SandboxPlan("full"), gaps)
"""


def submissions(root):
    stored = open_course(root).gradebook
    everyone = stored.submissions.all("hw1")
    return [result.status for each in everyone if (result := stored.results.get(each.id))]


def copy_of(course, folder):
    return shutil.copytree(course, folder / "course")


def grading(root, *options):
    command = [sys.executable, "-m", "fitgrade", "grade", "hw1", "inbox", *options]
    return subprocess.Popen(command, cwd=root, stderr=subprocess.PIPE, text=True)


def values(engine, source, name="found"):
    (cell,) = engine.run(Job({0: source}, names=frozenset([name]))).cells
    assert cell.failure is None
    return cell.values[name]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    hw1 = make_course(tmp_path_factory.mktemp("course"), [f"s{n:02}" for n in range(STUDENTS)])
    generate(hw1)
    for number, student in enumerate(hw1.students):
        work = [PAUSE, COIN.replace("/ 4", f"/ {number % 4 + 1}"), "z"]
        hand_in(hw1, student.id, {"coin-counts": work})
    hw1.course.gradebook.database.close()
    return hw1.course.root


@pytest.fixture(scope="module")
def graded_locally(course, tmp_path_factory):
    root = copy_of(course, tmp_path_factory.mktemp("local"))
    assert invoke(root, "grade", "hw1", "inbox", "-j", 4).exit_code == 0
    assert submissions(root) == ["graded"] * STUDENTS
    return state(root)


def test_losing_a_worker_and_then_the_scheduler(course, graded_locally, tmp_path):
    with closing(Loopback(tmp_path)) as cluster:
        for name in "doomed", "steady":
            cluster.add_worker(name)
        cluster.wait_for("doomed", "steady")
        root = copy_of(course, tmp_path / "one")
        with (
            overheard(cluster.address) as (address, sent),
            grading(root, "--cluster", address) as command,
        ):
            until(lambda: submissions(root) and sleepers(cluster, "doomed"))
            left = cluster.offspring("doomed")
            cluster.kill("doomed")
            said = command.communicate(timeout=300)[1]
        assert command.returncode == 0, said
        assert "Worker doomed (tcp://127.0.0.1:" in said and "was lost" in said
        assert "Traceback" not in said
        assert state(root) == graded_locally
        check_nothing_private_is_in(b"".join(sent), root)
        assert cluster.offspring("steady") == []
        until(lambda: not any(map(alive, left)))

        root = copy_of(course, tmp_path / "two")
        with grading(root, "--cluster", cluster.address) as command:
            until(lambda: submissions(root))
            left = cluster.offspring("steady")
            cluster.kill("scheduler")
            said = command.communicate(timeout=300)[1]
        assert command.returncode == 1
        assert said.startswith(f"Error: The scheduler at {cluster.address} was lost"), said
        assert "Traceback" not in said
        until(lambda: not any(map(alive, left)))

    done = submissions(root)
    assert set(done) == {"graded"} and len(done) < STUDENTS
    assert f"graded {STUDENTS - len(done)}." in invoke(root, "grade", "hw1", "-j", 4).output
    assert state(root) == graded_locally


def check_nothing_private_is_in(sent, root):
    assert sent.count(PAUSE.encode()) >= STUDENTS  # so what was sent can be read
    hw1 = open_course(root).assignment("hw1")
    for text in (hw1.course.secret, "@example.invalid", "observed_for_expected"):
        assert text.encode() not in sent
    keys = [
        mark.expected for grade in grades(hw1) for mark in grade.marks if mark.name == "p_value"
    ]
    assert len(keys) == STUDENTS
    for key in keys:
        for form in (struct.pack(">d", key), struct.pack("<d", key), repr(key).encode()):
            assert form not in sent


def sleepers(cluster, worker):
    """The `sleep` commands that this worker's notebooks are waiting for."""
    found = []
    for process in cluster.offspring(worker):
        with suppress(psutil.NoSuchProcess):
            found += [process] if process.name() == "sleep" else []
    return found


def alive(process):
    try:
        return process.is_running() and process.status() != "zombie"
    except psutil.NoSuchProcess:
        return False


def test_an_unreachable_scheduler_charges_nobody(course, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.5)
    root = copy_of(course, tmp_path)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        result = invoke(root, "grade", "hw1", "inbox", "--cluster", address)
    assert result.exit_code == 1
    assert f"The scheduler at {address} cannot be used" in result.output
    assert submissions(root) == []


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    """With TLS, and one worker whose key lies where notebooks can read everything else."""
    folder = tmp_path_factory.mktemp("secure")
    keys = certify(folder / "site-packages" / "keys", "scheduler", "worker", "client")
    with closing(Loopback(folder, keys)) as cluster:
        cluster.add_worker("good", threads=3, PYTHONPATH=str(keys.parent))
        cluster.wait_for("good")
        files = (keys / name for name in ("ca.pem", "client.pem", "client.key"))
        cluster.choice = Cluster(cluster.address, *files)
        yield cluster


def test_over_tls_notebooks_are_confined_and_fill_every_thread(secure, tmp_path, monkeypatch):
    tried = [str(secure.certificates / name) for name in ("ca.pem", "worker.key")]
    reading = f"""
def can_read(path):
    try:
        return bool(open(path).read())
    except OSError:
        return False
found = [can_read(path) for path in {[*tried, __file__]!r}]
"""
    held = "import subprocess; found = subprocess.run(['sleep', '25']).returncode"
    with open_cluster(secure.choice, Order(hidden=(str(tmp_path / "not there"),))) as engine:
        assert values(engine, reading) == [True, False, False]
        with ThreadPoolExecutor(engine.jobs) as pool:
            statuses = pool.map(values, [engine] * 3, [held] * 3)
            until(lambda: len(sleepers(secure, "good")) == 3)
            for process in sleepers(secure, "good"):
                process.kill()
        assert list(statuses) == [-signal.SIGKILL] * 3

        with pytest.raises(EngineError, match=r"On worker good .* does not lie inside"):
            engine.run(Job({0: "pass"}, {"../outside": b""}))

        (tmp_path / "site-packages").mkdir()
        (tmp_path / "site-packages" / "only_here.py").touch()
        monkeypatch.syspath_prepend(tmp_path / "site-packages")
        with pytest.raises(EngineError, match="only_here, which is installed here but not on"):
            engine.run(Job({0: "import only_here"}))
        assert engine.run(Job({0: "import nowhere"})).missing_packages == ("nowhere",)
    assert secure.offspring("good") == []


def test_regrade_with_tls_from_dasks_configuration(secure, tmp_path):
    hw1 = make_course(tmp_path, ["007"])
    generate(hw1)
    hand_in(hw1, "007", {"coin-counts": COIN})
    keys, where = secure.certificates, ["--cluster", secure.address]
    graded = invoke(tmp_path, "grade", "hw1", "inbox", *where, *tls_options(keys, "client"))
    assert submissions(tmp_path) == ["graded"], graded.output
    files = {"ca-file": "ca.pem", "client.cert": "client.pem", "client.key": "client.key"}
    with dask.config.set({f"distributed.comm.tls.{k}": str(keys / v) for k, v in files.items()}):
        result = invoke(tmp_path, "regrade", "hw1", "--rerun", *where)
    assert "and ran 1 again.\nNo mark would change" in result.output


def test_a_certificate_from_another_authority_is_turned_away(secure, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 1)
    other = certify(tmp_path / "other", "client")
    ours = secure.certificates / "ca.pem"
    cluster = Cluster(secure.address, ours, other / "client.pem", other / "client.key")
    with pytest.raises(UserError, match="come from one CA"), open_cluster(cluster, Order()):
        pass


def test_an_engine_that_is_not_renewed_closes_itself(secure, monkeypatch):
    async def vanish(_):
        pass

    monkeypatch.setattr(crew.Crew, "dismiss", vanish)
    with open_cluster(secure.choice, Order(lease_seconds=3)) as engine:
        assert values(engine, "import time; time.sleep(3.5); found = 1") == 1
        assert secure.offspring("good")
    until(lambda: not secure.offspring("good"))


@pytest.mark.slow
def test_a_frozen_worker_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(crew, "SILENCE_SECONDS", 8)
    with closing(Loopback(tmp_path)) as cluster:
        cluster.add_worker("frozen")
        cluster.wait_for("frozen")
        with (
            pytest.raises(UserError, match=r"(?s)no usable worker.*frozen.*no answer"),
            open_cluster(Cluster(cluster.address, wait=1), Order(lease_seconds=12)) as engine,
        ):
            os.kill(cluster.processes["frozen"].pid, signal.SIGSTOP)
            engine.run(Job({0: "pass"}))


def test_unfit_workers_are_refused_by_name_even_if_they_join_later(secure, tmp_path, caplog):
    record = tmp_path / "numpy-0.1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: numpy\nVersion: 0.1\n", encoding="utf-8")
    (tmp_path / "no_sandbox.py").write_text(NO_SANDBOX, encoding="utf-8")
    choice = replace(secure.choice, wait=0)
    with pytest.raises(UserError) as stopped, open_cluster(choice, Order()) as engine:
        secure.add_worker("old", PYTHONPATH=str(tmp_path))
        secure.add_worker("open", f"--preload={tmp_path / 'no_sandbox.py'}")
        until(lambda: caplog.text.count("is refused") == 2)
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(values, [engine] * 8, ["found = 1"] * 8)) == [1] * 8
        assert "was lost" not in caplog.text
        assert secure.offspring("old") == secure.offspring("open") == []
        secure.kill("good")
        engine.run(Job({0: "pass"}))
    lines = {line.split()[0]: line for line in str(stopped.value).splitlines()}
    assert "no usable worker" in lines["The"]
    assert "numpy is 0.1 there" in lines["old"]
    assert "could make TCP connections" in lines["open"]
    assert "--isolation none" not in lines["open"]
