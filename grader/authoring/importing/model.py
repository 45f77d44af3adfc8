"""An nbgrader or otter assignment as it was read, in terms that are the same for both."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

Tool = Literal["nbgrader", "otter"]


@dataclass(eq=False)
class PeerTest:
    name: str
    points: float
    code: str
    """Its public and its hidden part."""
    feedback: str
    also_reads: tuple[str, ...] = ()
    """Variables that it looks up by their name as text."""
    gives_points: bool = False
    """Whether the value of its last line is its score."""


@dataclass
class HandMarked:
    name: str
    points: float
    model_answer: str


@dataclass
class MasterCell:
    """A cell as students get it, with all that is kept from them."""

    is_code: bool
    text: str
    name: str = ""
    is_locked: bool = False
    worked: str | None = None
    """The instructor's version, if students are to fill it in."""
    tests: list[PeerTest] = field(default_factory=list)
    hand_marked: HandMarked | None = None

    @property
    def solved(self) -> str:
        return self.text if self.worked is None else self.worked


@dataclass
class Master:
    """One of the instructor's notebooks."""

    path: Path
    tool: Tool
    pieces: list[MasterCell] = field(default_factory=list)
    pictures: dict[str, bytes] = field(default_factory=dict)
    """Those that were attached to its cells, by file name."""
    seeding: str = ""
    """Code to run before each cell, when grading."""
    notes: list[str] = field(default_factory=list)

    @property
    def tests(self) -> list[PeerTest]:
        return [test for piece in self.pieces for test in piece.tests]

    @property
    def graded(self) -> list[PeerTest | HandMarked]:
        return [*self.tests, *(piece.hand_marked for piece in self.pieces if piece.hand_marked)]


@dataclass
class SupportFiles:
    """Each is by its path from the notebook."""

    handed_out: dict[str, bytes] = field(default_factory=dict)
    for_grading: dict[str, bytes] = field(default_factory=dict)
    by_students: dict[str, bytes] = field(default_factory=dict)
    """The instructor's version of files that students write themselves."""
    withheld: list[str] = field(default_factory=list)

    @property
    def beside_solution(self) -> dict[str, bytes]:
        return self.handed_out | self.by_students


@dataclass
class PeerAssignment:
    title: str
    masters: list[Master]
    files: SupportFiles
    requirements: list[str] = field(default_factory=list)
    cell_timeout: float | None = None
    due: datetime | None = None
    environment: str = ""
    notes: list[str] = field(default_factory=list)
