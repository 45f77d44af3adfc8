"""The demo's invented students, and the code that each types into their notebook."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import nbformat

from generator.handout import answer_marker

WORK = Path(__file__).parent / "work"
"""For each exercise, the code of its answer cells, parted by ``# %%``."""


@dataclass(frozen=True)
class DemoStudent:
    id: str
    name: str
    story: str
    slips: Mapping[str, str] = field(default_factory=dict)
    """Right code, and what this student wrote in its place."""
    hands_in: bool = True


CLASS = (
    DemoStudent("001", "Ada Invented", "all right"),
    DemoStudent(
        "002",
        "Deniz Invented",
        "all right, by other methods",
        {
            "2 * stats.norm.sf(abs(z))": "stats.binomtest(int(heads), int(flips)).pvalue",
            "np.polyfit(t, co2, 2)": "np.polynomial.polynomial.polyfit(t, co2, 2)[::-1]",
        },
    ),
    DemoStudent(
        "003",
        "Işıl Invented",
        "forgot a square root, divided by n, mixed two logarithms",
        {
            "np.sqrt(flips * 0.5 * 0.5)": "flips * 0.5 * 0.5",
            "sr / (len(speed) - 2)": "sr / len(speed)",
            "np.exp(log_a)": "10**log_a",
        },
    ),
    DemoStudent(
        "004",
        "Kenji Invented",
        "swapped slope and intercept, and two degrees of freedom",
        {
            "(slope, intercept), cov": "(intercept, slope), cov",
            "0.95, k - 1, n - k": "0.95, n - k, k - 1",
        },
    ),
    DemoStudent(
        "005",
        "Mira Invented",
        "took one tail for two, and the calendar year for t",
        {"2 * stats.norm.sf": "stats.norm.sf", "[2005 - 1960, 2030 - 1960]": "[2005, 2030]"},
    ),
    DemoStudent(
        "006",
        "Omar Invented",
        "a cell crashes; the rest still counts",
        {'groupby("cluster")': 'groupby("Cluster")'},
    ),
    DemoStudent("007", "Zeynep Invented", "did not hand in", hands_in=False),
)


def worked_notebook(handout: Path, student: DemoStudent) -> str:
    """The handout, with each answer cell filled in as this student would."""
    notebook = nbformat.read(handout, as_version=4)  # type: ignore[no-untyped-call]
    for path in WORK.glob("*.txt"):
        code = path.read_text(encoding="utf-8")
        for right, slip in student.slips.items():
            code = code.replace(right, slip)
        cells = [c for c in notebook.cells if c.source.startswith(answer_marker(path.stem))]
        for cell, source in zip(cells, code.split("# %%\n"), strict=True):
            cell.source = source.strip()
    return str(nbformat.writes(notebook))  # type: ignore[no-untyped-call]
