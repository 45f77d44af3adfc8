"""What a handout's last cell leaves in its output: the versions in use, and the answers.

It is the student's word. It can hold a grade for a look, and never earns a point.
"""

import json
import math
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from generator.language import translate
from generator.versions import LIBRARIES, Versions, checked, own_versions, series

_CODE = (Path(__file__).parent / "templates" / "snapshot.py.txt").read_text("utf-8")
_OPENING, _CLOSING = "<!-- fitgrade snapshot ", " -->"
_LONGEST = 1_000_000
_LONGEST_VALUE = 300
_MOST_RUNS = 300
_TOKEN = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf)|True|False", re.ASCII)
_ALIKE = 1e-4
"""Two versions of one fitting routine end about this near each other."""


@dataclass(frozen=True)
class Snapshot:
    versions: Versions
    values: Mapping[str, str]
    """The start of each answer as it prints. Functions and unanswered names are left out."""
    ran: Sequence[int] = ()
    """A checksum of each piece of code that had run by then."""

    def has_seen(self, source: str) -> bool:
        return zlib.crc32("".join(source.split()).encode(errors="replace")) in self.ran

    @property
    def lists_every_run(self) -> bool:
        return 0 < len(self.ran) < _MOST_RUNS

    def agrees(self, other: "Snapshot", name: str) -> bool | None:
        """Whether both have the same value for an answer; ``None`` if too little was kept."""
        if name not in self.values or name not in other.values:
            return None
        texts = self.values[name], other.values[name]
        one, two = map(numbers_in, texts)
        if is_cut := _LONGEST_VALUE in map(len, texts):  # perhaps within a number
            kept = min(len(one), len(two)) - 1
            one, two = one[:kept], two[:kept]
        is_numbers = one and len(one) == len(two)
        if not (all(map(is_alike, one, two)) if is_numbers else texts[0] == texts[1]):
            return False
        return None if is_cut or "..." in texts[0] else True


def numbers_in(text: str) -> list[str]:
    """Each number or truth value, as it is written."""
    return _TOKEN.findall(text)


def is_alike(one: str, two: str, within: float = _ALIKE) -> bool:
    if one == two or not {one, two}.isdisjoint(("True", "False")):
        return one == two
    return math.isclose(float(one), float(two), rel_tol=within, abs_tol=1e-300)


def snapshot_code(names: Sequence[str], language: str) -> str:
    """The code that takes one, and tells the student of versions other than the course's."""
    course = {name: series(version) for name, version in own_versions().items()}
    text = translate(
        "The course has other versions: {versions}. That seldom matters. If it changes your "
        "results, your grade waits for the staff, and it is not held against you.",
        language,
    )
    arguments = ",\n    ".join(map(repr, (list(names), LIBRARIES, course, text)))
    return f"{_CODE}\n\n_snapshot(\n    {arguments},\n)"


def read_snapshot(outputs: Iterable[Any]) -> Snapshot | None:
    """The one among a cell's outputs, which may be of any shape."""
    for output in outputs:
        data = output.get("data") if isinstance(output, dict) else None
        html = data.get("text/html") if isinstance(data, dict) else None
        if isinstance(html, list) and len(html) < 100:
            html = "".join(line for line in html if isinstance(line, str))
        if isinstance(html, str) and len(html) < _LONGEST and _OPENING in html:
            return _parsed(html.partition(_OPENING)[2].partition(_CLOSING)[0])
    return None


def _parsed(text: str) -> Snapshot | None:
    try:
        saved = json.loads(text)
        versions = checked(saved["versions"])
        values = {n: v[:_LONGEST_VALUE] for n, v in saved["values"].items() if isinstance(v, str)}
        ran = [each for each in saved.get("ran", ())[-_MOST_RUNS:] if type(each) is int]
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return None
    return Snapshot(versions, values, ran) if "python" in versions else None
