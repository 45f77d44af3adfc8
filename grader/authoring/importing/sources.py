"""Reading an instructor's notebook with its metadata and saved outputs, and their YAML."""

import base64
import hashlib
import json
import math
import mimetypes
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import yaml

from generator.errors import UserError
from grader.authoring.importing.model import Master
from grader.formats.notebooks import read_notebook
from grader.formats.notebooks.model import UnreadableError
from grader.formats.notebooks.reading import MAX_BYTES

_LARGEST_SETTINGS = 2**20
_ATTACHED = re.compile(r"attachment:([^)\"'>\n]+?)(?=\s+[\"']|[)\"'>\n])")
_MARKER = re.compile(
    r"^\W*(begin|end)[ _-]*(solution|hidden[ _-]*test|mark[ _-]*scheme)s?( no prompt)?[^\w\n]*$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SourceCell:
    number: int
    """From 1, in its own notebook."""
    kind: str
    text: str
    metadata: Mapping[str, Any] = field(default_factory=dict)
    outputs: tuple[Mapping[str, Any], ...] = ()
    attachments: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def tags(self) -> list[Any]:
        tags = self.metadata.get("tags")
        return tags if isinstance(tags, list) else []


def read_cells(path: Path) -> list[SourceCell]:
    """Raises `UserError` unless it is a Python notebook."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        notebook = read_notebook(content)
    except UnreadableError as error:
        cause = str(error).partition(". ")[0].rstrip(".")  # the rest is advice for a student
        raise UserError(f"{path} cannot be read. {cause}. Check that Jupyter opens it.") from None
    document = json.loads(content, strict=False)
    metadata = mapping(document.get("metadata"))
    language = mapping(metadata.get("kernelspec")).get("language")
    language = str(language or mapping(metadata.get("language_info")).get("name") or "python")
    if "python" not in language.lower():
        raise UserError(f"{path} is in {language}, and fitgrade runs only Python. Leave it out.")
    sheets = [document] if "cells" in document else document["worksheets"]
    saved = [cell for sheet in sheets for cell in sheet["cells"]]
    return [
        SourceCell(
            number,
            cell.kind,
            cell.source.replace("\r", "\n"),
            mapping(raw.get("metadata")),
            tuple(map(mapping, raw["outputs"])) if isinstance(raw.get("outputs"), list) else (),
            cell.attachments,
        )
        for number, (cell, raw) in enumerate(zip(notebook.cells, saved, strict=True), 1)
    ]


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def read_settings_text(path: Path) -> str:
    if not path.is_file():
        raise UserError(f"There is no {path}. Put it back, or take out the setting that names it.")
    if path.stat().st_size > _LARGEST_SETTINGS:
        raise UserError(f"{path} is over 1 MB, which is too large for settings. Check the file.")
    return path.read_text("utf-8-sig", "replace")


def yaml_settings(text: str, place: str) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise UserError(f"{place} is not valid YAML: {cause}. Mend it there.") from None
    if not isinstance(settings, dict | None):
        raise UserError(f"{place} should hold lines such as `name: value`. Mend it there.")
    return {str(key): value for key, value in (settings or {}).items()}


def points_of(value: Any, place: str) -> float:
    try:
        points = float(value)
    except (TypeError, ValueError):
        points = math.nan
    if not 0 <= points < math.inf:
        raise UserError(f"{place}: {value!r} is no number of points. Write a number from 0 up.")
    return points


def refuse_stray_marker(text: str, place: str) -> None:
    """Raise if what students would get has a line that was meant to hide something."""
    for line in text.split("\n"):
        if len(line) < 200 and _MARKER.match(line):
            raise UserError(
                f"{place}: `{line.strip()}` is not a delimiter as it stands there, so students "
                "would get what it should hide. Mend that line, or take it out."
            )


def with_pictures_as_files(text: str, cell: SourceCell, master: Master) -> str:
    """``text``, linking to files in ``master.pictures`` in place of the cell's attachments."""

    def as_file(link: re.Match[str]) -> str:
        bundle = cell.attachments.get(link[1]) or cell.attachments.get(unquote(link[1])) or {}
        for media_type, data in bundle.items():
            is_text = data.lstrip().startswith("<")
            try:
                content = data.encode() if is_text else base64.b64decode(data)
            except ValueError:
                continue
            suffix = mimetypes.guess_extension(media_type) or ".png"
            name = f"picture-{hashlib.sha256(content).hexdigest()[:8]}{suffix}"
            master.pictures[name] = content
            return name
        master.notes.append(f"Cell {cell.number} links to the attachment {link[1]}, and lacks it.")
        return link[0]

    return _ATTACHED.sub(as_file, text) if cell.kind == "markdown" else text


def cell_name(wanted: str, taken: set[str]) -> str:
    """A name that a statement can give a cell, and that is not yet ``taken``. It then is."""
    name = base = re.sub(r"[^\w.-]+", "-", wanted)
    for number in range(2, len(taken) + 3):
        if name not in taken:
            break
        name = f"{base}-{number}"
    taken.add(name)
    return name
