"""What marking gives: plain values, worded in the student's language, ready to store."""

from dataclasses import dataclass
from typing import Literal

from generator.plain import Plain
from generator.versions import Versions

Verdict = Literal["correct", "carried", "mistake", "wrong", "missing", "malformed", "manual"]
READINGS = "readings"
"""The `Mark.kind` of a student's own measurement. If it was taken, it is ``expected`` too."""
FlagKind = Literal[
    # From reading and running the notebook
    "untouched",
    "not_theirs",
    "other_data",
    "superseded_data",
    "files_left_out",
    "lacks_part",
    "syntax_error",
    "out_of_order",
    "stopped",
    "missing_package",
    "misplaced_answer",
    "over_a_limit",
    "not_searched",
    "implausible_readings",
    # From comparing submissions
    "copied_answers",
    "typed_answers",
    "pushed_late",
    "not_compared",
    # From the rulebook
    "held",
    "unreadable",
    "failed",
    "waiting",
    "set_aside",
    "earlier_edition",
    "order",
    "late",
    "no_time",
    "after_release",
    "doubtful_total",
]


@dataclass(frozen=True)
class Slip:
    """The line of a notebook on which an answer went wrong."""

    cell: int
    """The cell's position."""
    line: int
    """In the cell, from 1."""
    code: str
    """The line as written."""
    kind: str
    """Such as ``sign`` or ``dof``. It is ``line`` where no edit was found."""
    hint: str
    mended: str = ""
    """The line after the edit that puts it right. For staff, and for students once released."""


@dataclass(frozen=True)
class Mark:
    exercise: str
    name: str
    verdict: Verdict
    points: float | None
    """``None`` until a person has marked it."""
    max_points: float
    submitted: Plain = None
    expected: Plain = None
    """For staff, and for students only once released."""
    mistake: str | None = None
    diagnosis: str = ""
    meaning: str = ""
    kind: str = "number"
    cell: int | None = None
    """The position of the cell that gave the value."""
    overridden: bool = False
    """The points are a person's."""
    comment: str = ""
    is_guessable: bool = False
    """The answer has so few likely values that another try is worth something."""
    choice: str = ""
    """The choice or yes/no as it was read, if it was judged on its merits."""
    question: str = ""
    """With ``choice``, a digest of what was asked and of the data."""
    statistics: tuple[str, ...] = ()
    """With ``choice``, the answers that a conclusion may rest on."""
    slip: Slip | None = None
    """Answers that one slip spoils have equal ones."""

    @property
    def key(self) -> str:
        return f"{self.exercise}.{self.name}"

    @classmethod
    def from_plain(cls, plain: Plain) -> "Mark":
        slip, statistics = plain.get("slip"), tuple(plain.get("statistics", ()))
        return cls(**plain | {"slip": slip and Slip(**slip), "statistics": statistics})


@dataclass(frozen=True)
class Flag:
    """Something for staff to look at. Never shown to a student."""

    kind: FlagKind
    detail: str
    other: str | None = None
    """The id of the other student concerned."""


@dataclass(frozen=True)
class Notice:
    """Something that the student should know about how their notebook ran."""

    level: Literal["error", "warning", "info"]
    text: str
    cell: int | None = None


@dataclass(frozen=True)
class Hold:
    """A reason to think that points were lost through us. It never earns any."""

    cause: str
    """What `fitgrade settle` calls it: ``versions``, ``package:NAME``, ``sandbox``, ``limits``,
    ``saved``, ``handout`` or ``environment``."""
    detail: str
    answers: tuple[str, ...] = ()
    """The keys of those whose lost points are in doubt."""

    @property
    def kind(self) -> str:
        return self.cause.partition(":")[0]


@dataclass(frozen=True)
class Assessment:
    marks: tuple[Mark, ...] = ()
    notices: tuple[Notice, ...] = ()
    flags: tuple[Flag, ...] = ()
    holds: tuple[Hold, ...] = ()
    their_versions: Versions | None = None
    """Its author's, by their own word, if a run nearer to those could give other marks."""
    awaits_search: bool = False
    """The lines on which answers went wrong are still to be looked for."""

    @property
    def score(self) -> float:
        return round(sum(mark.points or 0 for mark in self.marks), 6)

    @property
    def max_score(self) -> float:
        return round(sum(mark.max_points for mark in self.marks), 6)

    @property
    def waits_for_a_person(self) -> bool:
        return any(mark.points is None for mark in self.marks)

    def has(self, kind: FlagKind) -> bool:
        return any(flag.kind == kind for flag in self.flags)

    def as_plain(self) -> Plain:
        lists = {name: items for name, items in vars(self).items() if isinstance(items, tuple)}
        plain = vars(self) | {name: list(map(vars, items)) for name, items in lists.items()}
        return plain | {"marks": [vars(m) | {"slip": m.slip and vars(m.slip)} for m in self.marks]}

    @classmethod
    def from_plain(cls, plain: Plain) -> "Assessment":
        return cls(
            tuple(map(Mark.from_plain, plain["marks"])),
            tuple(Notice(**each) for each in plain["notices"]),
            tuple(Flag(**each) for each in plain["flags"]),
            tuple(Hold(**h | {"answers": tuple(h["answers"])}) for h in plain.get("holds", ())),
            plain.get("their_versions"),
            plain.get("awaits_search", False),
        )
