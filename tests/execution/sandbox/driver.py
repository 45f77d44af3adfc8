"""Run as a script: pose as some kind of host, then run pieces of code as jobs and report."""

import dataclasses
import errno
import json
import os
import select
import struct
import sys
import types
from pathlib import Path

from generator.errors import UserError
from grader.execution.sandbox import Jail, libc, planning, privileges, requests, seccomp
from grader.execution.sandbox.planning import plan_confinement
from grader.execution.sandbox.selftest import what_gets_through
from grader.execution.sandbox.syscalls import NUMBERS

CALLS = {"landlock": "landlock_create_ruleset", "namespaces": "unshare", "seccomp": "seccomp"}
DOCKER_CAPABILITIES = 0xA80425FB  # Not CAP_DAC_READ_SEARCH, CAP_SYS_PTRACE or CAP_SYS_ADMIN.
# Of the calls that fitgrade has used or lets a job use, those that Docker's default profile denies.
DOCKER_DENIES = ("unshare", "mount", "mount_setattr", "pidfd_getfd")
DROP_FROM_BOUNDING_SET = 24
LIMITS = {"memory_mb": 96, "processes": 16, "disk_mb": 8}


def lose(mechanisms):
    """Take mechanisms away from this process and its descendants only."""
    if "powers" in mechanisms:
        for capability in range(int(Path("/proc/sys/kernel/cap_last_cap").read_bytes()) + 1):
            if not DOCKER_CAPABILITIES >> capability & 1:
                libc.prctl(DROP_FROM_BOUNDING_SET, capability)
        mask = int.from_bytes(privileges._capabilities()[:4], "little") & DOCKER_CAPABILITIES
        privileges._set_capabilities(struct.pack("6I", mask, mask, 0, 0, 0, 0))
    rules = {CALLS[name]: seccomp.fail(errno.ENOSYS) for name in mechanisms if name in CALLS}
    if "Docker's calls" in mechanisms:
        NUMBERS["pidfd_getfd"] = 438
        rules |= dict.fromkeys(DOCKER_DENIES, seccomp.fail(errno.EPERM))
    if "handing over" in mechanisms:  # So the warden cannot connect for a job, as under Yama.
        rules["ioctl"] = seccomp._when(1, [requests._ADD_DESCRIPTOR], seccomp.fail(errno.EPERM))
        rules["ioctl"] += seccomp.ALLOW
    if rules or "listener" in mechanisms:
        libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
        # A listener that stays open is the only one that this process's descendants can have.
        seccomp.install(seccomp.assemble(rules, seccomp.ALLOW), "listener" in mechanisms)


def pose(without, newest_landlock=None):
    """Be that host from now on, also to the self-test, which runs in a new interpreter."""
    lose(without)
    if newest_landlock:
        real = planning.calling_main
        older = (
            "from grader.execution.sandbox import landlock\n"
            f"found = min(landlock.version(), {newest_landlock})\n"
            "landlock.version = lambda: found\n"
        )
        planning.calling_main = lambda module: real(module).replace(
            f"from {module}", f"{older}from {module}"
        )


def run_job(jail, source, names, limits):
    """How the code ended: "ok", an exception's class, or the limit that it was found over."""
    ours, theirs = os.pipe()

    def main():
        try:
            globals().update(names)  # So that a pool can pickle what the code defines.
            exec(source, globals())
            outcome = "ok"
        except BaseException as error:
            outcome = f"{type(error).__name__}: {error}"
        os.write(theirs, outcome.encode() + b"\n")
        select.select([], [], [], 60)

    prisoner = jail.start({"data/given.csv": b"1,2"}, limits, main, [theirs])
    os.close(theirs)
    answered = select.select([ours], [], [], 60)[0]
    outcome = os.read(ours, 4096).decode().strip() if answered else "no answer"
    outcome = prisoner.breach() or outcome
    prisoner.end()
    # Anything that the job left running would still hold the pipe.
    if not select.select([ours], [], [], 10)[0]:
        outcome = "survived"
    os.close(ours)
    return outcome


def run_jobs(plan, request):
    with Jail(plan) as jail:
        sources, names = request["sources"], request["names"]
        limits = types.SimpleNamespace(**request.get("limits", LIMITS))
        return {name: run_job(jail, source, names, limits) for name, source in sources.items()}


def run_cells(request, hidden):
    from grader.execution import open_engine
    from grader.execution.model import Job, Limits

    preamble = "".join(f"{name} = {value!r}\n" for name, value in request["names"].items())
    outcomes = {}
    preload = request.get("preload", ())
    with open_engine(request["engine"], jobs=1, hidden=hidden, preload=preload) as engine:
        for sources in request["notebooks"]:
            cells = dict(enumerate([preamble, *sources.values()]))
            limits = Limits(
                **request.get("limits", {"memory_mb": 512, "processes": 56, "disk_mb": 8})
            )
            job = Job(cells, files={"data/given.csv": b"1,2"}, limits=limits)
            for name, cell in zip(sources, engine.run(job).cells[1:], strict=True):
                failure = cell.failure
                outcomes[name] = (
                    f"{failure.name or failure.stop}: {failure.message}" if failure else "ok"
                )
    return outcomes


def carry_out(request):
    pose(request["without"], request["landlock"])
    hidden = [Path(path) for path in request["hidden"]]
    if "engine" in request:
        return {"outcomes": run_cells(request, hidden)}
    try:
        plan = plan_confinement(request["isolation"], hidden)
    except UserError as error:
        return {"refusal": str(error)}
    plan = dataclasses.replace(plan, **request.get("changes", {}))
    if request.get("self_test"):
        return {"through": sorted(what_gets_through(plan))}
    return {"plan": dataclasses.asdict(plan), "outcomes": run_jobs(plan, request)}


if __name__ == "__main__":
    print(json.dumps(carry_out(json.load(sys.stdin))))
