"""Choosing how to confine jobs on this host, and refusing where that cannot be done."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from generator.errors import UserError
from grader.execution.launching import calling_main
from grader.execution.sandbox.model import LISTENER_TAKEN, Isolation, SandboxPlan
from grader.execution.sandbox.paths import hidden_paths, open_to_others, readable_paths
from grader.execution.temporary import require_temporary_folder


@dataclass(frozen=True)
class Gap:
    guarantee: int
    action: str
    """What a submission can do."""
    tolerable: bool = False
    """In a container that holds nothing but this one submission and its grader."""


_NO_OWN_SOCKETS = (
    "A confined job cannot connect to its own sockets, as a kernel and multiprocessing do."
)

GAPS = {
    "hidden": Gap(1, "read a hidden folder"),
    "unlisted": Gap(1, "read files that are open to every user", tolerable=True),
    "write": Gap(2, "overwrite a file"),
    "truncate": Gap(2, "empty a file"),
    "chmod": Gap(2, "change a file's permissions"),
    "utime": Gap(2, "change a file's dates"),
    "create": Gap(2, "write where every user may, such as in /tmp", tolerable=True),
    "tcp": Gap(3, "make TCP connections", tolerable=True),
    "udp": Gap(3, "send UDP packets", tolerable=True),
    "socket": Gap(3, "connect to other programs' Unix sockets", tolerable=True),
    "abstract": Gap(3, "connect to other programs' abstract sockets", tolerable=True),
    "signal": Gap(4, "signal other processes"),
    "priority": Gap(4, "change other processes' priority"),
    "environment": Gap(4, "read other processes' environment"),
    "trace": Gap(4, "read other processes' memory"),
    "command": Gap(4, "read other processes' command lines", tolerable=True),
    "daemon": Gap(4, "leave a process behind"),
    "processes": Gap(5, "start too many processes", tolerable=True),
    "disk": Gap(5, "use too much disk", tolerable=True),
    "memory": Gap(5, "use too much memory", tolerable=True),
}


@dataclass(frozen=True)
class Examination:
    plan: SandboxPlan
    gaps: Mapping[str, Gap] = field(default_factory=dict)
    fault: str = ""
    """Why the self-test could not be carried out, if it could not."""

    def refusal(self) -> str:
        """Why grading may not go on and what to do about it, or nothing if it may."""
        lenient = self.plan.isolation == "container"
        actions = [gap.action for gap in self.gaps.values() if not (lenient and gap.tolerable)]
        if not self.fault and not actions:
            return ""
        why = self.fault or f"The self-test found that a submission could {'; '.join(actions)}."
        return (
            f"Submissions cannot be run safely on this machine. {why} {self._remedy()} "
            "To run them unconfined, with all of your own access, pass --isolation none."
        )

    def _remedy(self) -> str:
        if sys.platform == "win32":
            return "Install WSL2 (`wsl --install`) and run fitgrade inside it."
        if sys.platform != "linux":
            return "Grade on Linux, or in a Linux virtual machine."
        if LISTENER_TAKEN in self.fault:
            return (
                "WSL2 takes it for mirrored networking: set `networkingMode=NAT` in .wslconfig "
                "and run `wsl --shutdown`. It is not needed where a job can have namespaces and "
                "its own /proc, as it usually can outside a container, or with Landlock 9 or later."
            )
        if self.fault == _NO_OWN_SOCKETS and self.plan.warden_connects:
            return (
                "Without namespaces, fitgrade makes those connections, and must be able to read "
                "a job's memory. Allow user namespaces, or see that kernel.yama.ptrace_scope is "
                "at most 1 and that no security module forbids it."
            )
        if self.plan.modes_only and self.plan.isolation == "container":
            exposed = shlex.join(_exposed(self.plan))
            closing = f"Run `chmod o-rwx {exposed}`, and use" if exposed else "Use"
            return f"{closing} a Python that every user can read."
        return (
            "Grade on 64-bit Linux 5.13 or later, with seccomp and either Landlock or user "
            "namespaces enabled; `fitgrade doctor` shows what was found."
        )


def plan_confinement(isolation: Isolation, hidden: Sequence[Path] = ()) -> SandboxPlan:
    """A plan that the self-test has shown to hold. Raises UserError if there is none."""
    if isolation == "none":
        return SandboxPlan()
    examination = examine(isolation, hidden)
    if refusal := examination.refusal():
        raise UserError(refusal)
    shortfalls = tuple(f"A submission can {gap.action}." for gap in examination.gaps.values())
    return replace(examination.plan, shortfalls=shortfalls)


def main(isolation: Isolation, hidden: Sequence[str]) -> None:
    """Print the plan for this interpreter, which another has started."""
    print(plan_confinement(isolation, list(map(Path, hidden))).to_json())


def examine(isolation: Isolation = "full", hidden: Sequence[Path] = ()) -> Examination:
    """Find what this host offers and try it against canaries.

    Raises UserError if the temporary folder is unusable, since the test then shows nothing.
    """
    require_temporary_folder()
    examination = _self_test(isolation, hidden)
    if examination.refusal():
        require_temporary_folder()  # it may have filled meanwhile
    return examination


def _self_test(isolation: Isolation, hidden: Sequence[Path]) -> Examination:
    if sys.platform not in ("linux", "darwin"):
        return Examination(SandboxPlan(isolation), fault="fitgrade has no sandbox for this system.")
    base = SandboxPlan(isolation, readable_paths(), hidden_paths(hidden))
    # Linux needs nothing from site-packages, and starts sooner without.
    flags = ["-I", "-S"] if sys.platform == "linux" else ["-I"]
    finished = subprocess.run(
        [sys.executable, *flags, "-c", calling_main("grader.execution.sandbox.selftest")],
        input=base.to_json(),
        capture_output=True,
        encoding="utf-8",
        env={
            name: os.environ[name] for name in ("TMPDIR", "LD_LIBRARY_PATH") if name in os.environ
        },
    )
    if finished.returncode:
        cause = finished.stderr.strip().rpartition("\n")[2] or f"status {finished.returncode}"
        return Examination(base, fault=f"The self-test stopped ({cause}).")
    result = json.loads(finished.stdout)
    plan = SandboxPlan.from_json(result["plan"])
    if "fault" in result:
        return Examination(plan, fault=f"The self-test could not run ({result['fault']}).")
    through = set(result["through"])
    if not through >= {"python", "scratch"}:
        return Examination(plan, fault="A confined job cannot read Python or write its own files.")
    if "own socket" not in through:
        return Examination(plan, fault=_NO_OWN_SOCKETS)
    if plan.modes_only and _exposed(plan):
        through.add("hidden")
    return Examination(plan, {name: gap for name, gap in GAPS.items() if name in through})


def _exposed(plan: SandboxPlan) -> list[str]:
    return [path for path in plan.hidden if open_to_others(Path(path))]
