"""A submission as it arrives, before anything is stored or run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Arrival:
    """One attempt."""

    source: str
    """Where it was found, as a person would look for it: ``moodle.zip/Ada_58_…/hw1.ipynb``."""
    student: str | None
    """The owner's ``Student.key``, or ``None`` if a person must say whose it is."""
    notebook: str | None
    """Which of ``files`` is to be graded, or ``None`` if there is no such file."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Everything handed in, as received, by POSIX path relative to the notebook's folder."""
    problem: str | None = None
    """Why ``notebook`` is ``None``, in plain words."""
    submitted_at: datetime | None = None
    """Only when the LMS says so; a time with no zone is in the course's."""
    late: bool = False
    """The LMS marked it late."""
    order: tuple[int, ...] = ()
    """Sorts one student's attempts of one batch, oldest first, where no time is known."""
    by_stamp: bool = False
    """Nothing but the notebook's own stamp says whose it is."""
    left_out: tuple[str, ...] = ()
    """Sources of what was handed in but is not in ``files``: links, unsafe or unreadable files."""
    doubt: str | None = None
    """Why ``student`` is ``None``, in plain words."""
    saved_at: datetime | None = None
    """When the notebook's file was last written. It is weak evidence: copying can renew it."""
