"""Text in cells: compared as people mean it, and written so that it stays text."""

import re
import unicodedata

# Letters that Unicode does not split into a base and an accent.
_PLAIN_LETTERS = str.maketrans({"ı": "i", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"})
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]"
)


def words(text: str) -> list[str]:
    """The runs of letters and digits in ``text``, without regard to case or accents."""
    if not text.isascii():
        parts = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)
        text = "".join(part for part in parts if not unicodedata.combining(part))
    return re.findall(r"[^\W_]+", text.lower())


def fold(text: str) -> str:
    """``Öğrenci No.`` and ``ogrenci_no`` both give ``ogrencino``."""
    return "".join(words(text))


def inert(text: str) -> str:
    """``text`` as a CSV cell that no spreadsheet takes for a formula. ``clean`` undoes it."""
    return f"'{text}" if _FORMULA.match(text) else text


def clean(cell: str) -> str:
    """What a cell says, without padding or the marks that keep it text."""
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).strip()
    if text.startswith("'") and _FORMULA.match(text):
        return text[1:].strip()
    quoted = _TEXT_FORMULA.fullmatch(text)
    return quoted[1].strip() if quoted else text
