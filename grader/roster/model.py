"""A student, and the one rule by which ids are compared."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

_DOTLESS_I = str.maketrans({"İ": "i", "ı": "i"})


def id_key(student_id: str) -> str:
    """An id without regard to case or spaces. Data are drawn and records kept under this key."""
    composed = unicodedata.normalize("NFKC", student_id)
    return "".join(composed.translate(_DOTLESS_I).casefold().split())


@dataclass(frozen=True)
class Student:
    id: str
    """As the roster spells it. Always safe as a file name."""
    name: str = ""
    email: str = ""
    language: str | None = None
    """``None`` stands for the course's."""
    team: str = ""
    active: bool = True
    """False for a student who has left: their records stay, but they are not handed or graded."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Ids in other systems, by roster column: ``canvas_id``, ``username``, ``moodle:hw1``."""

    @property
    def key(self) -> str:
        return id_key(self.id)

    @property
    def addressee(self) -> str:
        """As a page or a notebook for this student is headed."""
        return f"{self.name} ({self.id})" if self.name else self.id

    @property
    def cells(self) -> dict[str, str]:
        """The student's row in ``roster.csv``, by column."""
        return {
            "id": self.id,
            "name": self.name,
            "email": self.email,
            "language": self.language or "",
            "team": self.team,
            "active": "" if self.active else "no",
            **self.aliases,
        }
