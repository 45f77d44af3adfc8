"""Work on what nbgrader handed out: its collected folders, and its several notebooks."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from generator.cells import code_cell
from grader.formats.spreadsheets import fold
from grader.intake.choice import Evidence, digests
from grader.intake.names import Parts
from grader.intake.tree import Node

_TIMESTAMP = "timestamp.txt"


def of_assignment(nodes: dict[str, Node], assignment: str) -> dict[str, Node]:
    """``nbgrader collect`` keeps all of a student's assignments, each in a folder of its name."""
    collected = (path.removesuffix(_TIMESTAMP) for path in nodes if path.endswith(f"/{_TIMESTAMP}"))
    own = tuple(each for each in collected if fold(each.split("/")[-2]) == fold(assignment))
    return {path: node for path, node in nodes.items() if path.startswith(own)} or nodes


def collected_at(files: Mapping[str, bytes]) -> datetime | None:
    """The time that it wrote beside a notebook, such as ``2027-01-05 14:58:23.94 UTC``."""
    with suppress(KeyError, ValueError, OSError):
        day, time, *zone = files[_TIMESTAMP][:100].decode().split()
        moment = datetime.fromisoformat(f"{day} {time}")
        if 2000 < moment.year < 3000:
            return moment.replace(tzinfo=ZoneInfo(zone[0] if zone else "UTC"))
    return None


def parts(evidence: Mapping[str, Evidence], handed: Parts) -> list[list[str]]:
    """For each notebook that was handed out, the paths of those that were made from it."""
    texts = list(map(digests, handed))
    own = [a.difference(*(b for b in texts if b is not a)) for a in texts]
    shared: list[dict[str, int]] = [{} for _ in own]
    for path, each in evidence.items() if own else ():
        sizes = [len(each.text & text) for text in own]
        if max(sizes):
            shared[sizes.index(max(sizes))][path] = max(sizes)
    # Any notebook may have a line such as `import numpy as np`.
    return [[path for path, n in e.items() if 2 * n > max(e.values())] for e in shared]


def joined(notebooks: Sequence[bytes]) -> bytes:
    """One notebook of them all, in which each starts with no variables. Call it under limits."""
    documents = [json.loads(each, strict=False) for each in notebooks]
    sheets = (sheet for each in documents for sheet in _sheets(each))
    cells = [cell for sheet in sheets for cell in (code_cell("%reset -f"), *sheet["cells"])]
    return json.dumps(documents[0] | {"cells": cells[1:]}).encode()


def _sheets(document: dict[str, Any]) -> list[dict[str, Any]]:
    return [document] if "cells" in document else document["worksheets"]
