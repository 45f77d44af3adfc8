"""Telling whether a file is from, or about, a course's students."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from generator.errors import UserError
from grader.course import Course
from grader.course.gradebook.identities import Identities
from grader.formats.spreadsheets import read_table
from grader.formats.spreadsheets.text import fold, words
from grader.roster import Student, load_roster

TABLES = (".csv", ".tsv", ".xls", ".xlsx", ".ods")
_MOST_BYTES = 2**20
"""Of a file that are searched, and of each file inside it."""
_MOST_MEMBERS = 100
_HEADER_ROWS = 5
_STAMP = re.compile(r"# fitgrade data: assignment (?!practice,)\S+, student \w")
_DOWNLOAD = re.compile(r"_assignsubmission_|^submission_\d+$|^[a-z]+_(LATE_)?\d+_\d+_")
"""How Moodle, Gradescope and Canvas name what a student sent."""
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_WHOLE_WORD = re.compile(r"(?<!\d\.)\b[^\W_]+\b(?!\.\d)")
_PERSON_COLUMN = re.compile(
    r"e(mail|posta)(address|adresi)?|(sur|last|first|full|user)name|soyadi?|ad(i)?soyadi?"
    r"|(student|ogrenci)(s|id|no|number|numarasi|name)?|sis(user|login)id|idnumber|sid"
)
_WHO_COLUMNS = {"id", "name", "no", "numara", "ad"}
_GRADE_COLUMNS = {"grade", "score", "mark", "marks", "points", "puan", "notu"}


class StudentTraces:
    """Knows the students by the roster, the gradebook and the handouts: whichever can be read."""

    def __init__(self, course: Course) -> None:
        students = [Student(folder.name) for folder in course.root.glob("release/*/*/")]
        with suppress(UserError):
            students += load_roster(course.root / "roster.csv")
        with suppress(UserError):
            if course.gradebook.database.exists():
                students += Identities(course.gradebook.database).all().values()
        ids = {fold(text) for each in students for text in (each.id, *each.former_ids)}
        self._ids = {each for each in ids if len(each) >= 3}
        # A short id is also an everyday number or word.
        self._long_ids = {each for each in ids if len(each) >= 6 and not each.isalpha()}
        self._emails = {each.email.lower() for each in students}
        names = [name for each in students if len(name := list(words(each.name))) > 1]
        ends = {(name[0], name[-1]) for name in names} | {(name[-2], name[-1]) for name in names}
        self._names = ends | {(last, first) for first, last in ends}

    def is_named_for_one(self, path: Path) -> bool:
        name = path.name if path.is_dir() else path.stem
        is_id = fold(name) in self._ids or not self._long_ids.isdisjoint(words(name))
        return is_id or bool(_DOWNLOAD.search(name)) or self.mentions_one(name)

    def mentions_one(self, text: str) -> bool:
        """Whether it holds a student's full name, e-mail address or long id."""
        emails = _EMAIL.findall(text.lower()) if "@" in text else ()
        return not (
            self._emails.isdisjoint(emails)
            and self._long_ids.isdisjoint(_WHOLE_WORD.findall(text.lower()))
            and self._names.isdisjoint(pairwise(words(text)))
        )

    def is_work(self, path: Path) -> bool:
        """Whether it is a student's handout, or has the name of something that they sent."""
        if self.is_named_for_one(path):
            return True
        return path.suffix == ".ipynb" and path.is_file() and any(map(_STAMP.search, _texts(path)))

    def is_about_them(self, path: Path) -> bool:
        if path.suffix.lower() in TABLES:
            with suppress(UserError):
                rows = [row.values for row in read_table(path).all_rows]
                text = "\n".join(" | ".join(row) for row in rows)[:_MOST_BYTES]
                return self._lists_people(rows) or self.mentions_one(text)
        return any(_STAMP.search(text) or self.mentions_one(text) for text in _texts(path))

    def _lists_people(self, table: Sequence[Sequence[str]]) -> bool:
        """By its header, since it may list an earlier class; or by a column of ids."""
        for row in table[:_HEADER_ROWS]:
            titles = set(map(fold, row))
            is_graded = titles & _WHO_COLUMNS and titles & _GRADE_COLUMNS
            if is_graded or any(map(_PERSON_COLUMN.fullmatch, titles)):
                return True
        listed = sum(fold(row[0]) in self._ids for row in table if row and "." not in row[0])
        return listed > 0 and 2 * listed >= len(table)


def _texts(path: Path) -> Iterator[str]:
    """The start of a file; or, for a zip or an office document, of its parts and their names."""
    with path.open("rb") as file:
        start = file.read(_MOST_BYTES)
        if not start.startswith(b"PK\3\4"):
            yield _decoded(start)
            return
        # A damaged archive fails in many ways, and then shows no more.
        with suppress(Exception), zipfile.ZipFile(file) as archive:
            yield "\n".join(archive.namelist())
            for entry in archive.infolist()[:_MOST_MEMBERS]:
                if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    with archive.open(entry) as member:
                        yield re.sub(r"<[^<>]*>", " ", _decoded(member.read(_MOST_BYTES)))


def _decoded(content: bytes) -> str:
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    return content.decode("utf-16" if is_wide else "utf-8", errors="replace")
