"""What vetting finds."""

from dataclasses import dataclass
from typing import Literal

Check = Literal[
    "error",
    "recipe",
    "redraws",
    "random",
    "unmarkable",
    "tie",
    "check",
    "slow",
    "solution",
    "handout",
    "rounding",
    "mistake",
    "method",
    "constant",
    "raw data",
    "borderline",
    "one-sided",
    "classmate",
    "invented",
    "wording",
]


@dataclass(frozen=True)
class VettingFinding:
    check: Check
    place: str
    """The file, and the line where there is one. Empty if ``text`` begins with it."""
    text: str
    """What is amiss, and what to change."""
    is_fault: bool = True
    """Otherwise it is a note, and the exercise passes."""

    def __str__(self) -> str:
        label = self.check if self.is_fault else "note"
        return f"[{label}] {self.place}: {self.text}" if self.place else f"[{label}] {self.text}"


@dataclass(frozen=True)
class VettingReport:
    exercise: str
    findings: tuple[VettingFinding, ...]
    variants: int = 0
    draws: int = 0
    """How many it took to get the variants."""

    @property
    def faults(self) -> tuple[VettingFinding, ...]:
        return tuple(finding for finding in self.findings if finding.is_fault)

    @property
    def is_fair(self) -> bool:
        return not self.faults

    def __str__(self) -> str:
        verdict = "fair" if self.is_fair else "NOT FAIR"
        if self.variants:
            verdict += f" ({self.variants} variants from {self.draws} draws)"
        findings = sorted(self.findings, key=lambda finding: not finding.is_fault)
        return "\n".join([f"{self.exercise}: {verdict}", *(f"  {each}" for each in findings)])
