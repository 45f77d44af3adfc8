"""Choosing how to confine jobs on this host."""

from collections.abc import Sequence
from pathlib import Path

from generator.errors import UserError
from grader.sandbox.model import Isolation, Plan


def plan_confinement(isolation: Isolation, hidden: Sequence[Path] = ()) -> Plan:
    if isolation != "none":
        raise UserError("Submissions cannot be confined here. Pass --isolation none to go on.")
    return Plan()
