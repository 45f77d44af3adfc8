"""A notebook, reduced to what grading needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from generator.snapshot import Snapshot


class UnreadableError(Exception):
    """The file is no notebook. The message, in English, is in the catalogue and says why."""


@dataclass(frozen=True)
class Cell:
    kind: Literal["code", "markdown", "raw"]
    source: str
    execution_count: int | None = None
    """As the student saved it."""
    attachments: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    was_run: bool = False
    """By its author, as far as the file shows."""
    saved_error: str = ""
    """The exception that it gave them, as ``Name: message``."""
    warnings: tuple[str, ...] = ()
    """Libraries' words to them on what a later version will do otherwise."""
    printed: tuple[str, ...] = ()
    """The numbers that it showed them."""
    is_edited: bool = False
    """The snapshot shows that this code had not run when it was taken."""
    is_rerun: bool = False
    """It ran after the snapshot was taken, and not before in this form."""
    name: str = ""
    """What its handout called it, whether ours or nbgrader's."""


@dataclass(frozen=True)
class Notebook:
    cells: tuple[Cell, ...]
    kernel: str | None = None
    notes: tuple[str, ...] = ()
    """What had to be mended to read it, as catalogue strings."""
    python: str | None = None
    """The version that its author's kernel had."""
    snapshot: Snapshot | None = None
