"""Files by their digest, each kept once, and compressed where that pays."""

import json
import zlib
from dataclasses import dataclass
from typing import Any

from grader.course.gradebook.database import Database, to_json

_LEAST_GAIN = 8
_LEVEL = 4
"""The fastest that does as well on repeated lines as a zip program does."""
_CHUNK = 1 << 15
_LONG_JSON = 1 << 18


@dataclass(frozen=True)
class Contents:
    database: Database

    def add(self, digest: str, content: bytes) -> None:
        if self.database.one("SELECT 1 FROM contents WHERE digest = ?", digest):
            return
        packed = _packed(content)
        row = (packed, len(content)) if packed else (content, None)
        self.database.execute("INSERT OR IGNORE INTO contents VALUES (?, ?, ?)", digest, *row)

    def get(self, digest: str) -> bytes:
        sql = "SELECT content, unpacked_size FROM contents WHERE digest = ?"
        content, size = self.database.one(sql, digest)
        return bytes(content) if size is None else zlib.decompress(content, bufsize=size)


def to_packed_json(plain: object) -> str | bytes:
    text = to_json(plain)
    return (len(text) > _LONG_JSON and _packed(text.encode())) or text


def from_packed_json(stored: str | bytes) -> Any:
    return json.loads(stored if isinstance(stored, str) else zlib.decompress(stored))


def _packed(content: bytes) -> bytes | None:
    """``None`` unless it shrinks to an eighth.

    Giving up at that size spares most of the work on a notebook full of pictures. Unlike a
    sample, it cannot be misled by a file that is repetitive only in parts.
    """
    packer, packed, room = zlib.compressobj(_LEVEL), bytearray(), len(content) // _LEAST_GAIN
    for start in range(0, len(content), _CHUNK):
        packed += packer.compress(content[start : start + _CHUNK])
        if len(packed) > room:
            return None
    packed += packer.flush()
    return bytes(packed) if len(packed) <= room else None
