"""Which of a journal's entries hold now."""

from collections.abc import Sequence

from generator.plain import Plain
from grader.course.gradebook.journal import Entry, EntryKind


def last_entry(entries: Sequence[Entry], kind: EntryKind, subject: str = "") -> Entry | None:
    return next((e for e in reversed(entries) if e.kind == kind and e.subject == subject), None)


def holding(entries: Sequence[Entry], kind: EntryKind, subject: str = "") -> Plain:
    """The value of the last such entry, or ``None``."""
    entry = last_entry(entries, kind, subject)
    return entry.value if entry else None


def make_up(entries: Sequence[Entry]) -> Entry | None:
    """The entry that gave this student a make-up. Its value has ``opens``."""
    return last_entry(entries, "redraw", "make-up")
