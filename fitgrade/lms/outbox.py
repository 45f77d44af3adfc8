"""Where files for an LMS are written, and who is missing from them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from generator.files import write_whole
from grader.course import Assignment
from grader.roster import Student


def outbox(assignment: Assignment) -> Path:
    """``lms/<assignment>/``, which git ignores: it holds grades and students' own data."""
    folder = assignment.course.root / "lms"
    write_whole(folder / ".gitignore", "*\n")
    return folder / assignment.name


class LeftOut:
    """Students, by the reason why they get nothing."""

    def __init__(self) -> None:
        self.by_reason: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, who: Student | str, reason: str) -> None:
        self.by_reason[reason].append(who.id if isinstance(who, Student) else who)

    def lines(self) -> Iterator[str]:
        for reason, names in self.by_reason.items():
            yield f"Left out {', '.join(names)}: {reason}."

    def __str__(self) -> str:
        return "".join(f"\n  {line}" for line in self.lines())
