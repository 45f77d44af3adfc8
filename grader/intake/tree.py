"""Folders and zips as one tree of names. A file's content is read only when it is asked for."""

import io
import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from grader.intake import problems
from grader.intake.archives import Index, Opener, Shelf, decode_name, entry_name
from grader.intake.problems import RefusedError
from grader.limits import OverLimitError, limited

_DEBRIS = re.compile(
    r"\._.*|~\$.*|\.~.*|.*\.(pyc|swp)|.*:zone\.identifier|__macosx|__pycache__|node_modules"
    r"|site-packages|thumbs\.db|desktop\.ini|\.(ds_store|ipynb_checkpoints|virtual_documents"
    r"|git|github|gitignore|gitattributes|gitkeep|idea|vscode|venv|\w+_cache|trash.*)"
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
NOTEBOOK_SUFFIX = re.compile(r"\.ipynb( ?\(\d+\))?(\.ipynb|\.txt|\.json)*\s*$", re.IGNORECASE)
_OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".tgz", ".tar.gz")
_MAX_NAME_BYTES = 255
_MAX_PATH_LENGTH = 1024


@dataclass(slots=True, eq=False)
class Node:
    """A file, or a folder if it has ``children``. A zip that holds a notebook is a folder."""

    name: str
    source: str
    size: int = 0
    load: Callable[[], bytes] | None = None
    children: "list[Node] | None" = None
    problem: str | None = None
    """Why it has no ``load``, or why it could not be opened as an archive."""
    saved_at: datetime | None = None

    @property
    def is_notebook(self) -> bool:
        return self.children is None and bool(NOTEBOOK_SUFFIX.search(self.name))

    def read(self) -> bytes:
        if self.load is None:
            raise RefusedError(self.problem)
        if self.size > problems.MAX_FILE_BYTES:
            raise RefusedError(problems.FILE_TOO_LARGE)
        return self.load()

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children or ():
            yield from child.walk()

    def files(self, prefix: str = "") -> Iterator[tuple[str, "Node"]]:
        """The files below this folder, each with its path."""
        for child in self.children or ():
            if child.children is None:
                yield prefix + child.name, child
            else:
                yield from child.files(f"{prefix}{child.name}/")


@dataclass
class _Allowance:
    """What an archive may still expand to, with all those inside it."""

    names: int
    """Of files and folders. A long one counts as several."""
    size: int

    @classmethod
    def of(cls, size: int) -> "_Allowance":
        """In proportion to the archive's own size, so that many small ones cannot add up."""
        return cls(
            min(50 + size // 16, 2 * problems.MAX_ARCHIVE_ENTRIES),
            min(max(2**20, 100 * size), problems.MAX_INNER_ARCHIVE_BYTES),
        )


@dataclass
class Scanner:
    shelf: Shelf = field(default_factory=Shelf)

    def path(self, path: Path) -> Node:
        """The tree at a path that the user gave, which alone may be a link."""
        source = _readable(Path(os.path.normpath(path)).as_posix())
        name = _readable(Path(os.path.abspath(path)).name)  # noqa: PTH100 (keeps a link's name)
        return self._on_disk(path.resolve(), Node(name, source), depth=0)

    def upload(self, filename: str, content: bytes) -> Node:
        name = _readable(re.split(r"[/\\]", filename)[-1]).strip(". ")[-60:] or "notebook.ipynb"
        node = Node(name, name, len(content), lambda: content)
        if content.startswith(b"PK") or name.lower().endswith(".zip"):
            self._expand(node, lambda: io.BytesIO(content), 1, _Allowance.of(len(content)))
        return node

    def _on_disk(self, path: Path, node: Node, depth: int) -> Node:
        try:
            status = path.lstat()
            if stat.S_ISREG(status.st_mode):
                node.size, node.load = status.st_size, partial(_read_file, str(path))
                node.saved_at = _file_time(partial(datetime.fromtimestamp, status.st_mtime))
                if _is_zip(node):
                    self._expand(node, lambda: path.open("rb"), 1, None, always=depth == 0)
            elif not stat.S_ISDIR(status.st_mode):
                node.problem = problems.LINK
            elif depth > problems.MAX_FOLDER_DEPTH:
                node.problem = problems.TOO_DEEP
            else:
                node.children = [
                    self._on_disk(child, _child(node, _readable(child.name)), depth + 1)
                    for child in sorted(path.iterdir())
                    if not _is_debris(child.name) and not _is_environment(child)
                ]
        except OSError as error:
            if error.filename is None:
                raise
            node.problem = problems.NOT_READABLE
        return node

    def _expand(
        self,
        node: Node,
        archive: Opener,
        depth: int,
        allowance: _Allowance | None,
        always: bool = False,
    ) -> None:
        """Make a folder of a zip, unless it holds no notebook: then it may be the student's data.

        The outermost zip has no ``allowance``, so that no student can use up their classmates'.
        """
        try:
            if depth > problems.MAX_ARCHIVE_DEPTH:
                raise RefusedError(problems.TOO_DEEP)
            index = self.shelf.index(archive)
            left = allowance or _Allowance.of(index.archive_size)
            folder = Node(node.name, node.source, children=[])
            left.names -= 1
            folder, files, left.names = limited("reading", _listed, folder, index, left.names)
        except (OverLimitError, RefusedError) as error:
            is_costly = isinstance(error, OverLimitError)
            node.problem = problems.ARCHIVE_TOO_LARGE if is_costly else str(error)
            if allowance and node.problem == problems.ARCHIVE_TOO_LARGE:
                allowance.names = 0  # The sender's other archives are not tried.
            return
        for file, entry in files:
            file.size, file.load = entry.file_size, partial(self.shelf.read, archive, entry)
            # Inside a student's own zip the times are by their clock, so the outer entry's holds.
            own_time = _file_time(partial(datetime, *entry.date_time))
            file.saved_at = node.saved_at if depth > 1 else own_time
            if _is_zip(file):
                left = allowance or _Allowance.of(entry.compress_size)
                left.size -= entry.file_size
                if left.size < 0 or left.names <= 0:
                    file.problem = problems.ARCHIVE_TOO_LARGE
                else:
                    self._expand(file, partial(self.shelf.copy, archive, entry), depth + 1, left)
        if always or any(file.is_notebook for file in folder.walk()):
            node.children = folder.children
        else:
            node.problem = next((file.problem for file in folder.walk() if file.problem), None)


def archive_problem(node: Node) -> str | None:
    """Why a notebook may be out of reach in this file."""
    other = node.name.lower().endswith(_OTHER_ARCHIVES)
    return node.problem or (problems.OTHER_ARCHIVE if other else None)


def _listed(
    root: Node, index: Index, names: int
) -> tuple[Node, list[tuple[Node, zipfile.ZipInfo]], int]:
    """In a helper: the archive's tree, its files that may be read, and how many names are left."""
    entries, left = index.entries(), _Allowance(names, 0)
    if len(entries) > problems.MAX_ARCHIVE_ENTRIES:
        raise RefusedError(problems.ARCHIVE_TOO_LARGE)
    files = list(_place(root, entries, left))
    return root, files, left.names


def _path_of(entry: zipfile.ZipInfo) -> tuple[str, ...]:
    name = entry_name(entry)
    if len(name) > _MAX_PATH_LENGTH:  # One name, which is too long and so is left out.
        return (_readable(name[-_MAX_NAME_BYTES:].rpartition("/")[2]).rjust(_MAX_PATH_LENGTH, "_"),)
    return tuple(part for part in _readable(name).split("/") if part not in ("", "."))


def _place(
    root: Node, entries: list[zipfile.ZipInfo], left: _Allowance
) -> Iterator[tuple[Node, zipfile.ZipInfo]]:
    """Hang the entries below ``root``, and yield the files that may be read."""
    paths = list(map(_path_of, entries))
    environments = {
        path[: path.index(mark)]
        for path in paths
        for mark in _ENVIRONMENT_MARKS
        if mark in path[1:]
    }
    environments -= {path[:-1] for path in paths if path and NOTEBOOK_SUFFIX.search(path[-1])}
    folders: dict[tuple[str, ...], Node] = {(): root}

    def add(parent: Node, name: str) -> Node:
        child = _child(parent, name)
        left.names -= 1 + len(child.source) // 512
        if left.names < 0:
            raise RefusedError(problems.ARCHIVE_TOO_LARGE)
        parent.children = parent.children or []
        parent.children.append(child)
        return child

    for path, entry in sorted(zip(paths, entries, strict=True), key=lambda pair: pair[0]):
        if not path or any(map(_is_debris, path)):
            continue
        node, problem = root, None
        is_folder = entry.filename.endswith(("/", "\\"))
        for depth, name in enumerate(path, 1):
            if path[:depth] in environments:
                break
            if depth > problems.MAX_FOLDER_DEPTH:
                problem = problems.TOO_DEEP
            elif name == ".." or re.fullmatch("[A-Za-z]:", name) or _too_long(name):
                problem = problems.UNSAFE_PATH
            elif depth < len(path) or is_folder:
                if path[:depth] not in folders:
                    folders[path[:depth]] = add(node, name)
                    folders[path[:depth]].children = []
                node = folders[path[:depth]]
                continue
            elif stat.S_ISLNK(entry.external_attr >> 16):
                problem = problems.LINK
            file = add(node, path[-1][-_MAX_NAME_BYTES:])
            file.problem = problem
            if not problem:
                yield file, entry
            break


def _file_time(read: Callable[[], datetime]) -> datetime | None:
    """In UTC, from this machine's zone. Tools that keep no times write 1970, 1980 or nonsense."""
    with suppress(ValueError, OverflowError, OSError):
        if (moment := read()).year >= 2000:
            return moment.astimezone(UTC)
    return None


def _child(parent: Node, name: str) -> Node:
    return Node(name, name if parent.source == "." else f"{parent.source}/{name}")


def _readable(name: str) -> str:
    """A name that can be printed, stored and compared."""
    if not name.isprintable():
        name = re.sub("[\ud800-\udc7f\udd00-\udfff]", "_", name)
        name = decode_name(name.encode("utf-8", errors="surrogateescape"))
        name = re.sub(r"[\x00-\x1f\x7f-\x9f]", "_", name)
    return unicodedata.normalize("NFC", name)


def _too_long(name: str) -> bool:
    return len(name.encode()) > _MAX_NAME_BYTES


def _is_zip(node: Node) -> bool:
    return node.name.lower().endswith(".zip")


def _is_debris(name: str) -> bool:
    return bool(_DEBRIS.fullmatch(name.lower()))


def _is_environment(path: Path) -> bool:
    """A folder that holds only an environment, not one that was made around the notebook."""
    return any(os.path.lexists(path / mark) for mark in _ENVIRONMENT_MARKS) and not any(
        NOTEBOOK_SUFFIX.search(child.name) for child in path.iterdir()
    )


def _read_file(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, problems.MAX_FILE_BYTES))
    except OSError:
        raise RefusedError(problems.NOT_READABLE) from None
