"""Telling which of an LMS's assignments is ours."""

import re
from collections.abc import Iterable

from grader.formats.spreadsheets import words


def is_called(title: str, names: Iterable[str]) -> bool:
    """``HW 01`` is called ``hw1``. ``HW 10``, ``HW 1.1`` and ``HW 1 quiz`` are not."""
    key = _key(title)
    return bool(key) and key in map(_key, names)


def _key(title: str) -> list[str]:
    parts = re.findall(r"\d+|\D+", " ".join(words(title)))
    return [
        part.lstrip("0") if part.isdecimal() else part.replace(" ", "")
        for part in parts
        if part.strip()
    ]
