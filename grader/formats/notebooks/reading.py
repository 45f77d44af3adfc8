"""From the bytes of an ``.ipynb`` file to its cells. No schema applies: real files break it."""

import json
import re
from dataclasses import replace
from typing import Any

from generator.language import translatable
from grader.formats.notebooks import causes
from grader.formats.notebooks.model import Cell, Notebook, UnreadableError
from grader.formats.notebooks.saved_run import with_saved_run

MAX_BYTES = 50 * 2**20
MAX_CELLS = 5_000
# Parsed JSON takes some 25 times the memory of its brackets and commas.
_MAX_CONTAINERS = 2_000_000
_MAX_VALUES = 6_000_000

REPLACED_CHARACTERS = translatable(
    "The notebook held broken characters, such as half an emoji. Each was read as �."
)
_COUNT = re.compile(r"(\d{1,9})(\.0)?")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_notebook(content: bytes) -> Notebook:
    """The notebook in ``content``, in any format from 2 on. Its outputs are not kept."""
    document = _parse(content)
    old = "cells" not in document
    if old and "worksheets" not in document:
        raise UnreadableError(causes.OTHER)
    sheets = _objects(document["worksheets"]) if old else [document]
    saved = [cell for sheet in sheets for cell in _objects(sheet.get("cells"))]
    if len(saved) > MAX_CELLS:
        raise UnreadableError(causes.TOO_COMPLEX)
    sources = [_source(cell, old) for cell in saved]
    metadata = _mapping(document.get("metadata"))
    kernel = _mapping(metadata.get("kernelspec")).get("name")
    mended = list(map(_encodable, sources))
    notebook = Notebook(
        cells=tuple(map(_named, map(_cell, saved, mended), saved)),
        kernel=_encodable(kernel) if kernel and isinstance(kernel, str) else None,
        notes=(REPLACED_CHARACTERS,) if mended != sources else (),
    )
    return with_saved_run(notebook, saved, metadata)


def _parse(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_BYTES:
        raise UnreadableError(causes.TOO_LARGE)
    if len(content) > _MAX_CONTAINERS and (
        content.count(b"[") + content.count(b"{") > _MAX_CONTAINERS
        or content.count(b",") > _MAX_VALUES
    ):
        raise UnreadableError(causes.TOO_COMPLEX)
    try:
        return _mapping(json.loads(content, strict=False))
    except RecursionError:
        raise UnreadableError(causes.TOO_COMPLEX) from None
    except ValueError as error:
        raise UnreadableError(causes.cause(content, error)) from None


def _cell(saved: dict[str, Any], source: str) -> Cell:
    kind = str(saved.get("cell_type") or "").strip().lower()
    if kind == "code" or (not kind and saved.keys() & {"outputs", "execution_count"}):
        count = _COUNT.fullmatch(str(saved.get("execution_count", saved.get("prompt_number"))))
        return Cell("code", source, int(count[1]) if count else None)
    if kind == "heading":
        level = saved.get("level")
        hashes = "#" * (level if type(level) is int and 1 <= level <= 6 else 1)
        return Cell("markdown", f"{hashes} {' '.join(source.splitlines())}")
    if kind in ("markdown", "html", "text"):
        return Cell("markdown", source, attachments=_attachments(saved))
    if kind in ("raw", "plaintext") or not source.strip():
        return Cell("raw", source)
    raise UnreadableError(causes.DAMAGED)  # It may be code: neither run it nor pass it over.


def _named(cell: Cell, saved: dict[str, Any]) -> Cell:
    metadata = _mapping(saved.get("metadata"))
    name = _mapping(metadata.get("fitgrade")).get("cell")
    name = name or _mapping(metadata.get("nbgrader")).get("grade_id")
    return replace(cell, name=_encodable(name[:200])) if isinstance(name, str) else cell


def _source(saved: dict[str, Any], old: bool) -> str:
    text = next((saved[key] for key in ("source", "input", "code", "text") if saved.get(key)), "")
    if _is_lines(text):
        # Format 2, and early writers of format 3, stored lines without their ends.
        bare = old and not text[0].endswith(("\n", "\r"))
        text = ("\n" if bare else "").join(text)
    if not isinstance(text, str):
        raise UnreadableError(causes.DAMAGED)
    return text.replace("\r\n", "\n")  # Python reads both alike, inside strings too.


def _attachments(saved: dict[str, Any]) -> dict[str, dict[str, str]]:
    return {
        _encodable(name): {
            _encodable(media_type): _encodable("".join(data))
            for media_type, data in _mapping(bundle).items()
            if isinstance(data, str) or _is_lines(data)
        }
        for name, bundle in _mapping(saved.get("attachments")).items()
    }


def _is_lines(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(line, str) for line in value)


def _objects(value: object) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise UnreadableError(causes.DAMAGED)
    return value


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _encodable(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
