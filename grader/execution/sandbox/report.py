"""What `fitgrade doctor` finds, for a person to read."""

import platform
import sys
from collections.abc import Iterable

from grader.execution.checkup import Finding
from grader.execution.sandbox.model import SandboxPlan
from grader.execution.sandbox.planning import Examination

_GUARANTEES = {
    1: "Cannot read the course, the solutions, other submissions or your home",
    2: "Cannot change anything outside its scratch folder",
    3: "Cannot use the network or other programs' sockets",
    4: "Cannot signal, trace or inspect other processes, or leave one behind",
    5: "Cannot exceed its limits of memory, processes and disk",
}


def describe(examination: Examination) -> str:
    system = f"{platform.system()} {platform.release()} on {platform.machine()}"
    lines = [f"{system}, Python {platform.python_version()}", "", "Mechanisms"]
    lines += [f"  {name:<22}{found or 'no'}" for name, found in _mechanisms(examination.plan)]
    lines += ["", "Self-test: a submission"]
    for number, guarantee in _GUARANTEES.items():
        gaps = [gap for gap in examination.gaps.values() if gap.guarantee == number]
        verdict = "untested" if examination.fault else "FAILS" if gaps else "holds"
        lines.append(f"  {verdict:<10}{number}. {guarantee}")
        lines += [f"{'':15}It can {gap.action}." for gap in gaps]
    return "\n".join(lines) + "\n"


def describe_findings(heading: str, findings: Iterable[Finding]) -> str:
    lines = [heading]
    for finding in findings:
        verdict = "FAILS" if finding.problem else "skipped" if finding.skipped else "works"
        lines.append(f"  {verdict:<10}{finding.task}")
        details = filter(None, (finding.problem, finding.remedy, finding.skipped))
        lines += [f"{'':15}{detail}" for detail in details]
    return "\n".join(lines) + "\n"


def _mechanisms(plan: SandboxPlan) -> list[tuple[str, str | int]]:
    if sys.platform != "linux":
        return [("Seatbelt", plan.seatbelt and "yes")]
    return [
        ("seccomp", plan.seccomp and "yes"),
        ("Landlock", plan.landlock and f"version {plan.landlock}"),
        ("Namespaces", plan.namespaces and ("yes, with process ids" if plan.own_pids else "yes")),
        ("A user for each job", plan.own_user and "yes"),
    ]
