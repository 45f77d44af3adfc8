"""What students read, in their language. The catalogues are ``locale/<language>/*.po``."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "tr")
LOCALE = Path(__file__).parent / "locale"


def translatable(text: str) -> str:
    """Mark text for the catalogue here, where its reader's language is not yet known."""
    return text


def translate(text: str, language: str, /, **values: object) -> str:
    """The English ``text`` in ``language``, with each ``%(name)s`` filled in from ``values``."""
    translated = catalogue(language).get(text, text)
    return translated % values if values else translated


@cache
def catalogue(language: str) -> Mapping[str, str]:
    """English text and its translation."""
    entries: dict[str, str] = {}
    for path in sorted((LOCALE / language).glob("*.po")):
        from babel.messages.pofile import read_po  # English never pays for this import

        with path.open("rb") as file:
            entries |= {str(entry.id): str(entry.string) for entry in read_po(file) if entry.id}
    return entries


def points_text(points: float, language: str) -> str:
    if points == 1:
        return translate("1 point", language)
    return translate("%(n)s points", language, n=format(points, "g"))
