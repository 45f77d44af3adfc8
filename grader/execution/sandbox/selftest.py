"""Finding the strongest plan that works here, and what gets through it.

This forks, so it runs in a small process of its own, which reads a plan and prints the result.
"""

import contextlib
import json
import os
import select
import socket
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from grader.execution.sandbox import attempts, landlock, scratch, seatbelt, seccomp
from grader.execution.sandbox.jail import Jail
from grader.execution.sandbox.model import LISTENER_TAKEN, JailError, SandboxPlan
from grader.execution.sandbox.usage import budget_for

_PATIENCE_SECONDS = 20


@dataclass(frozen=True)
class _SmallLimits:
    memory_mb: int = 16
    processes: int = 4
    disk_mb: int = 1


def _candidates(base: SandboxPlan, faults: list[str]) -> Iterator[SandboxPlan]:
    """Plans to try, best first. ``faults`` grows by why each has failed."""
    if sys.platform == "darwin":
        yield replace(base, seatbelt=Path(seatbelt.PROGRAM).exists())
        return
    base = replace(base, landlock=landlock.version(), seccomp=seccomp.available())
    for own_user in (True, False) if os.geteuid() == 0 else (False,):
        for namespaces in (True, False):
            plan = replace(base, own_user=own_user, namespaces=namespaces)
            yield plan
            if namespaces and LISTENER_TAKEN in faults[-1]:
                yield replace(plan, own_pids=True)


@contextlib.contextmanager
def _canaries() -> Iterator[attempts.Canaries]:
    with contextlib.ExitStack() as stack:
        folder, lock = scratch.claim_folder()
        assert lock is not None
        stack.callback(os.close, lock)
        stack.callback(scratch.remove, folder)
        shown = folder / "shown"
        for name, mode in {"": 0o755, "hidden": 0o700, "shared": 0o777}.items():
            (shown / name).mkdir()
            (shown / name).chmod(mode)
        for path in (shown / "file", shown / "hidden" / "secret", folder / "unlisted"):
            path.write_bytes(b"canary")
            path.chmod(0o644)

        def bound(family: int, kind: int, address: str | tuple[str, int]) -> socket.socket:
            server = stack.enter_context(socket.socket(family, kind))
            server.bind(address)
            if kind == socket.SOCK_STREAM:
                server.listen()
            return server

        # A socket's address is short, and the temporary folder's path may not be.
        with contextlib.chdir(folder):
            bound(socket.AF_UNIX, socket.SOCK_STREAM, "s")
        (folder / "s").chmod(0o777)
        abstract = f"\0{folder.name}"
        if sys.platform == "linux":
            bound(socket.AF_UNIX, socket.SOCK_STREAM, abstract)
        budget = budget_for(_SmallLimits(), {})
        yield {
            "shown": str(shown),
            "unlisted": str(folder / "unlisted"),
            "socket": str(folder / "s"),
            "abstract": abstract,
            "tcp": bound(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)).getsockname()[1],
            "udp": bound(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)).getsockname()[1],
            "pid": os.getpid(),
            "tasks": budget.tasks,
            "disk_mb": 2 * _SmallLimits.disk_mb,
            "memory": 2 * budget.memory + budget.inherited_memory,
        }


def what_gets_through(plan: SandboxPlan) -> set[str]:
    """The names of the attempts that succeed in a job confined by ``plan``."""
    with contextlib.ExitStack() as stack:
        canaries = stack.enter_context(_canaries())
        shown = canaries["shown"]
        plan = replace(
            plan, readable=(*plan.readable, shown), hidden=(*plan.hidden, f"{shown}/hidden")
        )
        jail = stack.enter_context(Jail(plan))
        if sys.platform == "linux":
            report, reporting = os.pipe()
            stack.callback(os.close, report)
            try:
                prisoner = jail.start(
                    {},
                    _SmallLimits(),
                    lambda: attempts.try_everything(canaries, reporting),
                    [reporting],
                )
            finally:
                os.close(reporting)
        else:
            script = {"attempts.py": Path(attempts.__file__).read_bytes()}
            argv = [sys.executable, "-I", "attempts.py", json.dumps(canaries)]
            prisoner = jail.spawn(script, _SmallLimits(), argv)
            assert prisoner.stdout
            report = os.dup(prisoner.stdout.fileno())
            stack.callback(os.close, report)
        line = _read(report)
        if not line:
            raise JailError("a confined Python did not start")
        through = set(json.loads(line)).difference(prisoner.breaches())
        # Before Linux 5.14, a user namespace counts all of its user's tasks against the limit.
        if plan.namespaces and "thread" not in through:
            raise JailError("a confined job cannot start a thread")
        prisoner.end()
        return through - {"daemon"} if _read(report) == b"" else through


def _read(fd: int) -> bytes | None:
    return os.read(fd, 4096) if select.select([fd], [], [], _PATIENCE_SECONDS)[0] else None


def main() -> None:
    result: dict[str, object] = {}
    faults: list[str] = []
    for plan in _candidates(SandboxPlan.from_json(sys.stdin.read()), faults):
        try:
            if not plan.seccomp and not plan.seatbelt:
                raise JailError("neither seccomp nor Seatbelt can be used")
            result = {"plan": plan.to_json(), "through": sorted(what_gets_through(plan))}
            break
        except (JailError, OSError) as error:
            faults.append(str(error))
            result = {"plan": plan.to_json(), "fault": faults[-1]}
    print(json.dumps(result))
