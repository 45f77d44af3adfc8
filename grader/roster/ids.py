"""What may be a student's id, and when two ids or names are nearly one."""

import re

from grader.formats.spreadsheets import fold, words

_RESERVED = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)
_MAX_BYTES = 120


def id_fault(student_id: str) -> str | None:
    """Why this cannot be an id, to follow it in a message."""
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", student_id, re.IGNORECASE):
        return "was rounded by a spreadsheet. Format the column as text and enter the ids again"
    if (
        re.search(r'[/\\:*?"<>|]|^[.=+@-]|[. ]$', student_id)
        or not student_id.isprintable()
        or not fold(student_id)
        or _RESERVED.fullmatch(student_id)
        or len(student_id.encode()) > _MAX_BYTES
    ):
        return "cannot be a file name on every system. Use letters, digits, - and _"
    return None


def near_key(student_id: str) -> str:
    """The same for ids that differ only in leading zeros, punctuation or accents."""
    return fold(student_id).lstrip("0")


def name_key(name: str) -> str:
    """The same for ``Yılmaz, Ada`` and ``ADA YILMAZ``."""
    return " ".join(sorted(words(name)))
