"""The line by which a handed-out notebook says whose it is."""

import re
from dataclasses import dataclass

_LINE = re.compile(r"^# fitgrade data: assignment (\S+), student (.+?)\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Stamp:
    assignment: str
    student: str

    def __str__(self) -> str:
        return f"# fitgrade data: assignment {self.assignment}, student {self.student}"


def read_stamp(source: str) -> Stamp | None:
    """The stamp in a code cell's source, if it has one."""
    found = _LINE.search(source)
    return Stamp(*found.groups()) if found else None
