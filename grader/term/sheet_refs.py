"""The code in a marking sheet's last column: which answer a row is, and how it stood then."""

import hashlib
import re
from dataclasses import astuple, dataclass

from grader.formats.spreadsheets.text import clean
from grader.marking.model import Mark
from grader.policy import Attempt

_REF = re.compile(r"r(\d{1,15})" + "-([0-9a-f]{6})" * 4)


@dataclass(frozen=True)
class Ref:
    submission: int
    answer: str
    work: str
    points: str
    comment: str
    """The last four are short digests."""

    @classmethod
    def of(cls, attempt: Attempt, mark: Mark) -> "Ref":
        original = attempt.original
        return cls(
            original.id,
            _digest(original.assignment, original.student, [*original.files.values()], mark.key),
            _digest(attempt.submission.id, mark.submitted, float(mark.max_points)),
            points_digest(mark.points),
            comment_digest(mark.comment),
        )

    @classmethod
    def read(cls, text: str) -> "Ref | None":
        found = _REF.fullmatch(text.lower())
        return cls(int(found[1]), *found.groups()[1:]) if found else None

    def __str__(self) -> str:
        return "r" + "-".join(map(str, astuple(self)))


def points_digest(points: float | None) -> str:
    return _digest(None if points is None else f"{points:.4f}")


def comment_digest(comment: str) -> str:
    return _digest(clean(comment).split())


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:6]
