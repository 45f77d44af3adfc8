"""Reading zip files within limits. Nothing is ever unpacked under a name from an archive."""

import errno
import io
import os
import struct
import tempfile
import zipfile
import zlib
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from grader.intake import problems
from grader.intake.problems import RefusedError

Opener = Callable[[], IO[bytes]]
_KEPT_OPEN = 2 * problems.MAX_ARCHIVE_DEPTH
_MAX_DIRECTORY_BYTES = 16 * 2**20
_END_BYTES = 2**16 + 128
"""The records that follow the list of entries, with the longest comment."""
_CHUNK = 2**20
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError)


@dataclass(frozen=True)
class Index:
    """The end of a zip, which lists its entries. It is small enough to send to a helper."""

    start: int
    content: bytes

    @property
    def archive_size(self) -> int:
        return self.start + len(self.content)

    def entries(self) -> list[zipfile.ZipInfo]:
        with _refusing(), zipfile.ZipFile(_End(self)) as archive:
            entries = archive.infolist()
        if sum(each.compress_size for each in entries) > self.archive_size:
            raise RefusedError(problems.DAMAGED_ARCHIVE)  # They overlap, as in a zip bomb.
        return entries


class _End(io.BytesIO):
    """An index as a file, at the offsets that it has in its zip."""

    def __init__(self, index: Index) -> None:
        super().__init__(index.content)
        self._start = index.start

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        return self._start + super().seek(offset - self._start * (whence == os.SEEK_SET), whence)

    def tell(self) -> int:
        return self._start + super().tell()


class Shelf:
    """The archives used last, kept open: a class may bring more zips than we may open files."""

    def __init__(self) -> None:
        self._open: OrderedDict[Opener, IO[bytes]] = OrderedDict()
        self._zips: dict[Opener, zipfile.ZipFile] = {}

    def index(self, archive: Opener) -> "Index":
        with _refusing():
            file = self._file(archive)
            if (length := _directory_bytes(file)) > _MAX_DIRECTORY_BYTES:
                raise RefusedError(problems.ARCHIVE_TOO_LARGE)
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - length - _END_BYTES))
            return Index(start, file.read())

    def read(self, archive: Opener, entry: zipfile.ZipInfo) -> bytes:
        with _refusing(), self._member(archive, entry) as member:
            return member.read(entry.file_size + 1)  # Bounded, even if the stated size is a lie.

    def copy(self, archive: Opener, entry: zipfile.ZipInfo) -> IO[bytes]:
        """An archive inside an archive, as a file in which one can seek."""
        copy = tempfile.SpooledTemporaryFile(4 * _CHUNK)  # noqa: SIM115 (closed by the shelf)
        try:
            with self._member(archive, entry) as member:
                while chunk := member.read(_CHUNK):
                    copy.write(chunk)
        except BaseException:
            copy.close()
            raise
        return copy

    def close(self, keep: int = 0) -> None:
        while len(self._open) > keep:
            archive, file = self._open.popitem(last=False)
            if opened := self._zips.pop(archive, None):
                opened.close()
            file.close()

    def _member(self, archive: Opener, entry: zipfile.ZipInfo) -> IO[bytes]:
        if entry.flag_bits & 1:
            raise RefusedError(problems.ENCRYPTED)
        # zipfile puts no bound on the memory that bzip2 and LZMA take.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise RefusedError(problems.OTHER_ARCHIVE)
        file = self._file(archive)
        if archive not in self._zips:  # Its index has been read under limits, so this is quick.
            self._zips[archive] = zipfile.ZipFile(file)
        return self._zips[archive].open(entry)

    def _file(self, archive: Opener) -> IO[bytes]:
        if archive not in self._open:
            self._open[archive] = archive()
            self.close(keep=_KEPT_OPEN)
        self._open.move_to_end(archive)
        return self._open[archive]


def entry_name(entry: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without saying so; Windows writes its DOS code page, here Turkish."""
    name = entry.filename
    if not entry.flag_bits & 0x800:
        with suppress(UnicodeEncodeError):
            name = decode_name(name.encode("cp437"))
    return name.replace("\\", "/")


def decode_name(name: bytes) -> str:
    try:
        return name.decode("utf-8")
    except UnicodeDecodeError:
        return name.decode("cp857", errors="replace")


def _directory_bytes(file: IO[bytes]) -> int:
    """The stated size of the list of entries, which zipfile would load whole."""
    file.seek(max(0, file.seek(0, 2) - _END_BYTES))
    tail = file.read()
    end = tail.rfind(b"PK\x05\x06")
    if end >= 76 and tail.startswith(b"PK\x06\x07", end - 20):
        return int.from_bytes(tail[end - 36 : end - 28], "little")
    return int.from_bytes(tail[end + 12 : end + 16], "little") if end >= 0 else 0


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except NotImplementedError:
        raise RefusedError(problems.OTHER_ARCHIVE) from None
    except PermissionError:
        raise RefusedError(problems.NOT_READABLE) from None
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # A full disk is not the student's fault. A bad offset gives EINVAL.
        raise RefusedError(problems.DAMAGED_ARCHIVE) from None
