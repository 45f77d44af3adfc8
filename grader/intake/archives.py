"""Reading zip files within limits. Nothing is ever unpacked under a name from an archive."""

import errno
import struct
import tempfile
import zipfile
import zlib
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from grader.intake import problems
from grader.intake.problems import RefusedError

Opener = Callable[[], IO[bytes]]
_KEPT_OPEN = 2 * problems.MAX_ARCHIVE_DEPTH
_MAX_DIRECTORY_BYTES = 16 * 2**20
_CHUNK = 2**20
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError)


class Shelf:
    """The archives used last, kept open: a class may bring more zips than we may open files."""

    def __init__(self) -> None:
        self._open: OrderedDict[Opener, tuple[zipfile.ZipFile, IO[bytes]]] = OrderedDict()

    def entries(self, archive: Opener) -> list[zipfile.ZipInfo]:
        with _refusing():
            return self._zip(archive).infolist()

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
            for opened in self._open.popitem(last=False)[1]:
                opened.close()

    def _member(self, archive: Opener, entry: zipfile.ZipInfo) -> IO[bytes]:
        if entry.flag_bits & 1:
            raise RefusedError(problems.ENCRYPTED)
        # zipfile puts no bound on the memory that bzip2 and LZMA take.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise RefusedError(problems.OTHER_ARCHIVE)
        return self._zip(archive).open(entry)

    def _zip(self, archive: Opener) -> zipfile.ZipFile:
        if archive not in self._open:
            file = archive()
            try:
                if _directory_bytes(file) > _MAX_DIRECTORY_BYTES:
                    raise RefusedError(problems.ARCHIVE_TOO_LARGE)
                self._open[archive] = zipfile.ZipFile(file), file
            except BaseException:
                file.close()
                raise
            self.close(keep=_KEPT_OPEN)
        self._open.move_to_end(archive)
        return self._open[archive][0]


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
    file.seek(max(0, file.seek(0, 2) - 2**16 - 128))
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
