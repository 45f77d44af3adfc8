"""Untrusted text, cut to size and escaped."""

import re
from html import escape

MAX_CHARACTERS = 50_000
OMITTED = '<p class="nb-omitted">[…]</p>'
"""Stands for what was left out. Fragments are stored, so it is in no language."""

# Lone surrogates cannot be saved as UTF-8. Backspace and escape mean something in a stream.
_UNPRINTABLE = re.compile("[\x00-\x07\x0b\x0c\x0e-\x1a\x1c-\x1f\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text).replace("\r\n", "\n")


def clip(text: str, limit: int = MAX_CHARACTERS) -> str:
    """Printable text that keeps its start and its end if it is longer than ``limit``."""
    if len(text) > limit:
        half = limit // 2
        text = f"{text[:half]}\n[…]\n{text[len(text) - half :]}"
    return printable(text)


def preformatted(text: str) -> str:
    """Any text, clipped and escaped, in a ``<pre>``."""
    return f'<pre class="nb-text">{escape(clip(text), quote=False)}</pre>'
