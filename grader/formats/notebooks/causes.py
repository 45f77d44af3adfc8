"""Why a file is no notebook, in words that a student can act on."""

import json
import re

from generator.language import translatable

EMPTY = translatable("The file is empty. Save the notebook again and hand that in.")
TOO_LARGE = translatable(
    "The notebook is larger than 50 MB. Clear its outputs, save it and hand it in again."
)
TOO_COMPLEX = translatable(
    "The notebook has too many cells or too deeply nested parts to be read. "
    "Clear its outputs, save it and hand it in again."
)
TOO_COSTLY = translatable(
    "Reading the notebook takes too much time or memory. Remove any very long cell, save it and "
    "hand it in again."
)
WEB_PAGE = translatable("The file is a web page, not a notebook. Hand in the .ipynb file itself.")
PDF = translatable("The file is a PDF, not a notebook. Hand in the .ipynb file itself.")
ARCHIVE = translatable(
    "The file is an archive or an office document, not a notebook. Hand in the .ipynb file itself."
)
LFS_POINTER = translatable(
    "The file is a Git LFS pointer, not the notebook it stands for. Hand in the .ipynb file itself."
)
SCRIPT = translatable(
    "The file is a script or plain text, not a notebook. Hand in the .ipynb file itself."
)
OTHER = translatable("The file is not a notebook. Hand in the .ipynb file itself.")
MERGE_CONFLICT = translatable(
    "The notebook holds an unresolved Git merge conflict. Resolve it and hand it in again."
)
CUT_OFF = translatable(
    "The notebook is cut off, as after an unfinished download or upload. Hand it in again."
)
ENCODING = translatable(
    "The notebook was saved by a text editor in an encoding other than UTF-8. "
    "Save it as UTF-8 and hand it in again."
)
DAMAGED = translatable(
    "The notebook is damaged, perhaps by a change in a text editor. "
    "Save it again from Jupyter and hand that in."
)

_SIGNATURES = {
    b"%PDF": PDF,
    b"PK\x03\x04": ARCHIVE,
    b"Rar!": ARCHIVE,
    b"7z\xbc\xaf": ARCHIVE,
    b"\x1f\x8b": ARCHIVE,
    b"version https://git-lfs": LFS_POINTER,
    b"<": WEB_PAGE,
}


def cause(content: bytes, error: ValueError) -> str:
    """Why ``content``, which gave ``error`` when read as JSON, is no notebook."""
    text = content.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n\0")
    if not text:
        return EMPTY
    if re.search(rb"^<{7} ", text, re.MULTILINE):
        return MERGE_CONFLICT
    for signature, meaning in _SIGNATURES.items():
        if text.startswith(signature):
            return meaning
    if not text.startswith(b"{"):
        return OTHER if b"\0" in text[:1024] else SCRIPT
    if isinstance(error, UnicodeDecodeError):
        return CUT_OFF if error.end >= len(content) else ENCODING
    ran_out = isinstance(error, json.JSONDecodeError) and (
        error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
    )
    return CUT_OFF if ran_out or not text.endswith(b"}") else DAMAGED
