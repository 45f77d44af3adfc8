"""An edition's files: read from the course's folder, kept by digest, and loaded again."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from generator.attachments import attachment_paths
from generator.bank import SHIPPED, load_exercise
from generator.errors import AuthorError
from generator.exercise import Exercise
from generator.files import write_whole
from generator.pictures import is_picture
from generator.statement import Statement, read_statement
from grader.course.editions.model import attachments_among, solution_name, statement_names
from grader.course.gradebook.editions import StoredEditions

COPIES = ".editions"
"""In the course's folder: files of editions that are no longer there as they were. A cache."""

Files = Mapping[str, str]
"""One exercise's digests, by path within the course."""


class EditionFiles:
    def __init__(self, root: Path, stored: StoredEditions) -> None:
        self._root, self._stored = root, stored
        self.unstored: dict[str, bytes] = {}
        """What was read from the folder, by digest."""
        self._exercises: dict[object, Exercise] = {}
        self._statements: dict[object, dict[str, Statement]] = {}

    def read(self, folder: Path, names: list[str]) -> dict[str, str]:
        """The digests of those of these files that the folder has. Their content is kept."""
        contents = {
            name: (folder / name).read_bytes() for name in names if (folder / name).is_file()
        }
        digests = {name: _digest(name, content) for name, content in contents.items()}
        self.unstored |= {digests[name]: _normal(name, each) for name, each in contents.items()}
        return digests

    def content(self, digest: str) -> bytes:
        return self.unstored[digest] if digest in self.unstored else self._stored.file(digest)

    def statements(self, exercise_id: str, files: Files) -> dict[str, Statement]:
        names = {lang: name for lang, name in statement_names(exercise_id).items() if name in files}
        key = tuple((n, each) for n, each in files.items() if n in names.values() or is_picture(n))
        if key not in self._statements:
            folder = self._folder(dict(key))
            self._statements[key] = {k: read_statement(folder / name) for k, name in names.items()}
        return self._statements[key]

    def exercise(self, exercise_id: str, files: Files) -> Exercise:
        if (key := tuple(files.items())) not in self._exercises:
            statements = statement_names(exercise_id).values()
            own = {name: digest for name, digest in files.items() if name not in statements}
            solution = solution_name(exercise_id)
            self._exercises[key] = load_exercise(
                exercise_id,
                self._folder(own, exercise_id) / solution,
                self.statements(exercise_id, files),
                reads=" ".join(own[n] for n in sorted(own) if n != solution and not is_picture(n)),
            )
        return self._exercises[key]

    def _folder(self, files: Files, exercise_id: str = "") -> Path:
        """One that holds exactly these files: if it can be, where their author edits them.

        It has no other attachment of the exercise, if one is named.
        """
        key = hashlib.sha256(ascii(sorted(files.items())).encode()).hexdigest()[:16]
        copy = self._root / COPIES / key
        for folder in (self._root, SHIPPED, copy):
            if all(_holds(folder, name, digest) for name, digest in files.items()) and (
                not exercise_id or _has_only(folder, exercise_id, files)
            ):
                return folder
        write_whole(copy.with_name(".gitignore"), "*\n")
        for name, digest in files.items():
            write_whole(copy / name, self.content(digest))
        return copy


def _holds(folder: Path, name: str, digest: str) -> bool:
    return (folder / name).is_file() and _digest(name, (folder / name).read_bytes()) == digest


def _has_only(folder: Path, exercise_id: str, files: Files) -> bool:
    try:
        return len(attachment_paths(folder, exercise_id)) == len(
            attachments_among(exercise_id, files)
        )
    except AuthorError:  # what has been put there since must not stop the marking
        return False


def _digest(name: str, content: bytes) -> str:
    return hashlib.sha256(_normal(name, content)).hexdigest()


def _normal(name: str, content: bytes) -> bytes:
    """A checkout on Windows changes the line ends of code and text, which is no edit."""
    return content.replace(b"\r\n", b"\n") if name.endswith((".py", ".md")) else content
