"""Starting, interrupting and ending jobs."""

import os
import select
import signal
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from fitgrade.cli.commands.doctor import doctor
from generator.errors import UserError
from grader.execution.model import Limits
from grader.execution.sandbox import Jail, JailError, SandboxPlan, jail, seatbelt
from grader.execution.sandbox.planning import plan_confinement
from tests.execution.sandbox.hosts import HOSTS, linux_only, world_for

pytestmark = linux_only


@pytest.fixture(scope="module", params=["none", "full"])
def plan(request):
    return SandboxPlan.from_json(plan_confinement(request.param).to_json())


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


@pytest.mark.parametrize(
    ("main", "status"),
    [
        (lambda: None, 0),
        (lambda: 1 / 0, 1),
        (lambda: os._exit(7), 7),
        (lambda: os.kill(os.getpid(), signal.SIGTERM), -signal.SIGTERM),
    ],
)
def test_status_tells_how_a_job_ended(plan, main, status):
    with Jail(plan) as prison:
        prisoner = prison.start({}, Limits(), main)
        assert eventually(lambda: prisoner.status() is not None)
        assert prisoner.status() == status


def test_only_kept_descriptors_are_inherited(plan):
    ours, theirs = os.pipe()

    def main():
        found = [fd for fd in range(3, 1024) if os.path.exists(fd)]  # noqa: PTH110
        os.write(theirs, repr(found).encode())

    with Jail(plan) as prison, os.fdopen(ours) as reader:
        prison.start({}, Limits(), main, [theirs])
        os.close(theirs)
        assert reader.read() == f"[{theirs}]"


def check_a_command(plan):
    code = """
import os, signal, time
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
try:
    print(open("a/b.txt").read(), input(), os.environ["GIVEN"], os.listdir(os.environ["HOME"]))
    for _ in range(6000): time.sleep(0.01)
except KeyboardInterrupt:
    print("interrupted")"""
    with Jail(plan) as prison:
        argv = [sys.executable, "-u", "-c", code]
        prisoner = prison.spawn({"a/b.txt": b"file"}, Limits(), argv, {"GIVEN": "variable"})
        prisoner.stdin.write(b"line\n")
        assert prisoner.stdout.readline() == b"file line variable []\n"
        assert prisoner.breach() is None
        prisoner.interrupt()
        assert prisoner.stdout.readline() == b"interrupted\n"


def test_a_command_has_its_files_and_pipes_and_can_be_interrupted(plan, temporary):
    check_a_command(plan)
    assert list(temporary.iterdir()) == []


def test_a_command_runs_unconfined_where_there_is_no_fork(temporary, monkeypatch):
    monkeypatch.delattr(os, "fork")
    check_a_command(SandboxPlan())
    assert list(temporary.iterdir()) == []


def test_a_plan_that_cannot_be_carried_out_runs_nothing(monkeypatch):
    monkeypatch.setattr(jail, "ARCHITECTURE", 0)
    with Jail(SandboxPlan("full")) as prison:
        with pytest.raises(JailError):
            prison.start({}, Limits(), print)
        with pytest.raises(JailError):
            prison.spawn({}, Limits(), ["true"])


def test_a_file_name_cannot_lead_outside(plan, tmp_path):
    with Jail(plan) as prison:
        for name in ("../escaped", str(tmp_path / "escaped")):
            with pytest.raises(JailError, match="leads out"):
                prison.start({name: b""}, Limits(), print)


@pytest.mark.parametrize("changes", [{}, {"namespaces": False}])
def test_jobs_cannot_reach_each_other(changes):
    plan = SandboxPlan(**vars(plan_confinement("full")) | changes)
    if plan.modes_only or not (plan.namespaces or plan.landlock):
        pytest.skip("this kernel has no Landlock")
    waiting = "import os, time; print(os.path.abspath('mine'), flush=True); time.sleep(60)"
    with Jail(plan) as prison:
        first = prison.spawn({"mine": b"secret"}, Limits(), [sys.executable, "-c", waiting])
        path = first.stdout.readline().decode().strip()
        script = f"cat {path} /proc/{first.pid}/cwd/mine; kill -0 {first.pid} || echo refused"
        assert prison.spawn({}, Limits(), ["sh", "-c", script]).stdout.read() == b"refused\n"


ENDINGS = """
import os, signal, time, driver
from grader.execution.model import Limits
from grader.execution.sandbox import Jail
driver.pose(["listener"], 3)
plan = driver.plan_confinement("full")
assert plan.own_pids
with Jail(plan) as jail:
    def ended(main, interrupt=False):
        prisoner = jail.start({}, Limits(), main)
        for _ in range(6000):
            if prisoner.status() is not None:
                return prisoner.status()
            time.sleep(0.01)
            if interrupt:
                prisoner.interrupt()
    print(ended(lambda: os._exit(7)), ended(lambda: time.sleep(90), interrupt=True))
    for number in (signal.SIGTERM, signal.SIGKILL):
        print(ended(lambda: os.kill(os.getpid(), number)))
"""


def test_a_job_with_its_own_process_ids_ends_like_any_other():
    with world_for(HOSTS["user in WSL2, mirrored"]) as world, world.popen("-c", ENDINGS) as process:
        assert process.communicate()[0].split() == ["7", "1", "-15", "-9"]


HOLDER = """
import sys
from grader.execution.model import Limits
from grader.execution.sandbox import Jail
from grader.execution.sandbox.planning import plan_confinement
from driver import pose
pose(sys.argv[2:], int(sys.argv[1]))
jail = Jail(plan_confinement("full"))
job = jail.spawn({"a": b""}, Limits(), ["sh", "-c", "setsid sleep 90 & echo; sleep 90"])
print(job.stdout.readline(), flush=True)
input()
"""


GRADER = """
import sys, threading, time, psutil
from grader.execution import open_engine
from grader.execution.model import Job
with open_engine("fork", jobs=1) as engine:
    job = Job({0: "import os; os.system('setsid sleep 90 & sleep 90')"})
    threading.Thread(target=engine.run, args=[job]).start()
    for _ in range(600):
        time.sleep(0.1)
        if any(each.name() == "sleep" for each in psutil.Process().children(recursive=True)):
            break
    print(flush=True)
    input()
"""


@pytest.mark.parametrize(
    ("host", "code"),
    [
        pytest.param("user", HOLDER, id="jail"),
        pytest.param("user without namespaces", HOLDER, id="jail without namespaces"),
        pytest.param("user in WSL2, mirrored", HOLDER, id="jail with its own process ids"),
        pytest.param("user", GRADER, id="grader"),
    ],
)
def test_a_kill_leaves_nothing(host, code):
    with world_for(HOSTS[host]) as world:
        posing = str(HOSTS[host].landlock or 0), *HOSTS[host].without
        with world.popen("-c", code, *posing, start_new_session=True) as holder:
            holder.stdout.readline()
            family = psutil.Process(holder.pid).children(recursive=True)
            watched = [os.pidfd_open(process.pid) for process in family]
            assert len(family) >= 3
            assert list(world.temporary.iterdir())
            os.killpg(holder.pid, signal.SIGKILL)
        for fd in watched:
            assert select.select([fd], [], [], 60)[0]
            os.close(fd)
        assert list(world.temporary.iterdir()) == []


def test_abandoned_folders_are_swept_and_live_ones_spared(temporary):
    abandoned = temporary / "fitgrade-jail-old"
    (abandoned / "12" / "work").mkdir(parents=True)
    (abandoned / "claimed").touch()
    with Jail(SandboxPlan()), Jail(SandboxPlan()):
        assert not abandoned.exists()
        assert len(list(temporary.iterdir())) == 2


def test_windows_is_pointed_to_wsl2(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert plan_confinement("none") == SandboxPlan()
    with pytest.raises(UserError, match=r"WSL2.*--isolation none"):
        plan_confinement("full")


def test_seatbelt_rules_run_from_outer_to_inner_with_paths_quoted(tmp_path):
    inner = tmp_path / 'co"urse' / "lib"
    inner.mkdir(parents=True)
    plan = SandboxPlan("full", (str(tmp_path), str(inner)), (str(inner.parent),), seatbelt=True)
    rules = seatbelt.command(plan, Path("/scratch"))[-1].splitlines()
    assert [
        (rule.split()[0], rule.split('(subpath "')[1]) for rule in rules if tmp_path.name in rule
    ] == [
        ("(allow", f'{tmp_path}"))'),
        ("(deny", f'{tmp_path}/co\\"urse"))'),
        ("(allow", f'{tmp_path}/co\\"urse/lib"))'),
    ]


def test_doctor_shows_each_guarantee_and_what_works():
    result = CliRunner().invoke(doctor)
    assert result.exit_code == 0
    assert result.output.count("holds") == 5
    assert result.output.count("works     Work in parallel with joblib") == 2
    assert "FAILS" not in result.output


def test_doctor_names_what_fails():
    code = """
import driver; driver.lose(["landlock", "namespaces"])
from grader.execution.sandbox import planning, report
print(report.describe(planning.examine()))"""
    with world_for(HOSTS["user"]) as world, world.popen("-c", code) as process:
        output = process.communicate()[0]
    assert "FAILS     1." in output
    assert "It can read a hidden folder." in output
    assert "holds     3." in output
