"""Zip files that change only when their content does, so that they can be committed."""

import io
import stat
import zipfile
from collections.abc import Iterable, Mapping
from typing import BinaryIO

_LARGE = 2**20
"""A larger file is packed quickly rather than well."""


def zip_bytes(files: Mapping[str, bytes], label: bytes = b"") -> bytes:
    write_zip(packed := io.BytesIO(), files.items(), label)
    return packed.getvalue()


def write_zip(file: BinaryIO, files: Iterable[tuple[str, bytes]], label: bytes = b"") -> None:
    """A file that starts with ``#!`` is executable."""
    with zipfile.ZipFile(file, "w") as archive:
        archive.comment = label
        for name, content in files:
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or the modes are ignored
            mode = 0o755 if content.startswith(b"#!") else 0o644
            entry.external_attr = (stat.S_IFREG | mode) << 16
            method = zipfile.ZIP_STORED if name.endswith(".zip") else zipfile.ZIP_DEFLATED
            archive.writestr(entry, content, method, 1 if len(content) > _LARGE else None)
