"""Evidence of copying, as plain values."""

from dataclasses import dataclass

from grader.marking.model import Flag, FlagKind

COPIED: FlagKind = "copied_answers"
TYPED: FlagKind = "typed_answers"
NOT_COMPARED: FlagKind = "not_compared"


@dataclass(frozen=True)
class Match:
    """An answer that is not right for the student's data, and that equals a classmate's value."""

    key: str
    submitted: float
    own: float
    """What the student's own data give."""
    theirs: float
    is_their_answer: bool
    """The classmate handed this value in, though their data give another."""
    counts: bool = False
    """It is evidence by itself: it neither follows from the others nor takes few values."""


@dataclass(frozen=True)
class Finding:
    """Evidence that ``student`` copied from ``other``. Both are roster ids."""

    submission: int
    student: str
    other: str
    detail: str
    matches: tuple[Match, ...] = ()
    """Empty where the evidence is the data cell."""

    @property
    def flag(self) -> Flag:
        return Flag(COPIED, self.detail, self.other)
