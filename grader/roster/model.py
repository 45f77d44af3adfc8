"""A student, and the one rule by which ids are compared."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

FORMER_IDS = "former_ids"
_SAMPLE_DOMAIN = "@example.invalid"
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
    def former_ids(self) -> list[str]:
        """Those that the student had before `fitgrade rename`. No id holds a ``|``."""
        return list(filter(None, map(str.strip, self.aliases.get(FORMER_IDS, "").split("|"))))

    @property
    def keys(self) -> frozenset[str]:
        """The present key and the former ones. A former one may since have gone to another."""
        return frozenset(map(id_key, [self.id, *self.former_ids]))

    @property
    def is_invented(self) -> bool:
        """Whether the student is made up, as those of the sample roster are."""
        return id_key(self.email).endswith(_SAMPLE_DOMAIN)

    def formerly(self, *ids: str) -> "Student":
        """The student, with these among their former ids."""
        if not ids:
            return self
        former = {id_key(each): each for each in (*self.former_ids, *ids)}
        former.pop(self.key, None)
        aliases = {**self.aliases, FORMER_IDS: " | ".join(sorted(former.values()))}
        return replace(self, aliases={title: text for title, text in aliases.items() if text})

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
