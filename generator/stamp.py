"""The line by which a handed-out notebook says whose it is."""

import re
from dataclasses import dataclass, field

_LINE = re.compile(r"^# fitgrade data: assignment (\S+), student (.+?)\s*$", re.MULTILINE)
_EDITION = re.compile(r"fitgrade: edition (\d{1,9})\b")


@dataclass(frozen=True)
class Stamp:
    assignment: str
    student: str
    edition: int = field(default=1, compare=False)

    @property
    def edition_note(self) -> str:
        """What says which edition a notebook is. The first has none."""
        return f"fitgrade: edition {self.edition}" if self.edition > 1 else ""

    def __str__(self) -> str:
        line = f"# fitgrade data: assignment {self.assignment}, student {self.student}"
        return f"{line}\n# {self.edition_note}" if self.edition_note else line


def read_stamp(source: str) -> Stamp | None:
    """The stamp in a code cell's source, if it has one."""
    found = _LINE.search(source)
    return Stamp(found[1], found[2]) if found else None


def read_edition(text: str) -> int:
    """The latest edition that a notebook's text names."""
    return max(map(int, _EDITION.findall(text)), default=1)
