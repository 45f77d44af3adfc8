"""Zip files that change only when their content does, so that they can be committed."""

import io
import stat
import zipfile
from collections.abc import Mapping


def zip_bytes(files: Mapping[str, bytes], label: bytes = b"") -> bytes:
    """A file that starts with ``#!`` is executable."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.comment = label
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or the modes are ignored
            mode = 0o755 if content.startswith(b"#!") else 0o644
            entry.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
