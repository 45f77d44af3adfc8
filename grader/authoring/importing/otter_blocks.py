"""The structure of an otter master notebook: its settings, questions and their blocks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from generator.errors import UserError
from grader.authoring.importing.sources import SourceCell, yaml_settings

_BOUNDARY = re.compile(r"#\s+(begin|end)\s+(question|prompt|solution|tests)", re.IGNORECASE)
_CONFIG = re.compile(r"#\s+assignment\s+config", re.IGNORECASE)
_IGNORED = re.compile(r"##\s*ignore\s*##|#\s*ignore", re.IGNORECASE)
_FENCED = re.compile(r"^[ \t]*```otter[ \t]*\n(.*?)\n[ \t]*```[ \t]*$\n?(?:[ \t]*\n)?", re.S | re.M)
_LEGACY = re.compile(r"^```\w*\s*\n\s*BEGIN (QUESTION|ASSIGNMENT)\b", re.MULTILINE)
_MEANT_AS_BOUNDARY = re.compile(
    r"\s*#+ *(BEGIN|END) +(QUESTION|TESTS)[ \t]*(\n|\Z)|\s*#+ *ASSIGNMENT CONFIG[ \t]*\n"
)


@dataclass
class OtterQuestion:
    settings: dict[str, Any]
    place: str
    cells: list[tuple[str, SourceCell]] = field(default_factory=list)
    """Each with its block: ``question``, ``prompt``, ``solution`` or ``tests``."""

    @property
    def name(self) -> str:
        return str(self.settings["name"])

    @property
    def is_manual(self) -> bool:
        return bool(self.settings.get("manual"))

    def block(self, name: str) -> list[SourceCell]:
        return [cell for block, cell in self.cells if block == name]


@dataclass
class Outline:
    settings: list[dict[str, Any]] = field(default_factory=list)
    items: list[SourceCell | OtterQuestion] = field(default_factory=list)
    ignored: list[int] = field(default_factory=list)


def is_otter(cells: Sequence[SourceCell]) -> bool:
    raw = (each.text for cell in cells for each in _unfenced(cell) if each.kind == "raw")
    return any(_CONFIG.match(text) or _BOUNDARY.match(text) for text in raw) or _is_legacy(cells)


def outline_of(cells: Sequence[SourceCell], path: Path) -> Outline:
    if _is_legacy(cells):
        raise UserError(
            f"{path} is in the format of otter 3 and before, with BEGIN QUESTION in text cells. "
            "Rewrite it with raw cells, as otter 7 needs too, and import again."
        )
    outline, question = Outline(), None
    blocks: list[str] = []
    for cell in (each for whole in cells for each in _unfenced(whole)):
        place = f"{path}, cell {cell.number}"
        boundary = _BOUNDARY.match(cell.text) if cell.kind == "raw" else None
        if _IGNORED.match(cell.text):
            outline.ignored.append(cell.number)
        elif cell.kind == "raw" and _CONFIG.match(cell.text):
            outline.settings.append(yaml_settings(cell.text, place))
        elif boundary:
            begins, block = boundary[1].lower() == "begin", boundary[2].lower()
            may_begin = blocks == ([] if block == "question" else ["question"])
            if not (may_begin if begins else blocks[-1:] == [block]):
                where = f"inside a {blocks[-1]} block" if blocks else "outside a question"
                raise UserError(f"{place}: `{boundary[0]}` stands {where}. Mend the delimiters.")
            blocks = [*blocks, block] if begins else blocks[:-1]
            if begins and block == "question":
                question = OtterQuestion(yaml_settings(cell.text, place), place)
                if question.settings.get("name") in (None, ""):
                    raise UserError(f"{place}: the question has no name. Add `name: q1`.")
                outline.items.append(question)
        elif _MEANT_AS_BOUNDARY.match(cell.text):
            raise UserError(
                f"{place}: `{cell.text.strip().splitlines()[0]}` is not a delimiter as it stands, "
                "so students would get what it should hide. Write it as `# BEGIN TESTS` is "
                "written, on the first line of a raw cell."
            )
        elif question and blocks:
            question.cells.append((blocks[-1], cell))
        else:
            outline.items.append(cell)
    if question and blocks:
        raise UserError(f"{question.place}: its {blocks[-1]} block never ends. Add the END cell.")
    return outline


def _is_legacy(cells: Sequence[SourceCell]) -> bool:
    has_blocks = any(cell.kind == "raw" and _BOUNDARY.match(cell.text) for cell in cells)
    return not has_blocks and any(c.kind == "markdown" and _LEGACY.search(c.text) for c in cells)


def _unfenced(cell: SourceCell) -> Iterator[SourceCell]:
    """A text cell's blocks that are fenced as ``otter`` stand for raw cells."""
    parts = _FENCED.split(cell.text) if cell.kind == "markdown" else [cell.text]
    if len(parts) == 1:
        yield cell
        return
    for index, part in enumerate(parts):
        if part.strip():
            yield replace(cell, kind="raw" if index % 2 else "markdown", text=part.strip("\n"))
