"""Run as a script: pose as some kind of host, then run pieces of code as jobs and report."""

import dataclasses
import errno
import json
import os
import select
import sys
import types
from pathlib import Path

from generator.errors import UserError
from grader.execution.sandbox import Jail, libc, planning, privileges, seccomp
from grader.execution.sandbox.planning import plan_confinement
from grader.execution.sandbox.selftest import what_gets_through

CALLS = {"landlock": "landlock_create_ruleset", "namespaces": "unshare", "seccomp": "seccomp"}
BEYOND_DOCKER = (2, 19, 21)  # CAP_DAC_READ_SEARCH, CAP_SYS_PTRACE, CAP_SYS_ADMIN
DROP_FROM_BOUNDING_SET = 24
LIMITS = {"memory_mb": 96, "processes": 16, "disk_mb": 8}


def lose(mechanisms):
    """Take mechanisms away from this process and its descendants only."""
    if "powers" in mechanisms:
        for capability in BEYOND_DOCKER:
            libc.prctl(DROP_FROM_BOUNDING_SET, capability)
        held = bytearray(privileges._capabilities())
        mask = int.from_bytes(held[:4], "little") & ~sum(1 << number for number in BEYOND_DOCKER)
        held[:8] = 2 * mask.to_bytes(4, "little")
        privileges._set_capabilities(bytes(held))
    if mechanisms := [name for name in mechanisms if name in CALLS]:
        libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
        rules = {CALLS[name]: seccomp.fail(errno.ENOSYS) for name in mechanisms}
        seccomp.install(seccomp.assemble(rules, seccomp.ALLOW))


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
    with open_engine(request["engine"], isolation="full", jobs=1, hidden=hidden) as engine:
        for sources in request["notebooks"]:
            cells = dict(enumerate([preamble, *sources.values()]))
            limits = Limits(memory_mb=512, processes=56, disk_mb=8)
            job = Job(cells, files={"data/given.csv": b"1,2"}, limits=limits)
            for name, cell in zip(sources, engine.run(job).cells[1:], strict=True):
                failure = cell.failure
                outcomes[name] = (
                    f"{failure.name or failure.stop}: {failure.message}" if failure else "ok"
                )
    return outcomes


def carry_out(request):
    lose(request["without"])
    hidden = [Path(path) for path in request["hidden"]]
    if "engine" in request:
        planning.plan_confinement = lambda *arguments: dataclasses.replace(
            plan_confinement(*arguments), **request["changes"]
        )
        return {"outcomes": run_cells(request, hidden)}
    try:
        plan = plan_confinement(request["isolation"], hidden)
    except UserError as error:
        return {"refusal": str(error)}
    plan = dataclasses.replace(plan, **request["changes"])
    if request.get("self_test"):
        return {"through": sorted(what_gets_through(plan))}
    return {"plan": dataclasses.asdict(plan), "outcomes": run_jobs(plan, request)}


if __name__ == "__main__":
    print(json.dumps(carry_out(json.load(sys.stdin))))
