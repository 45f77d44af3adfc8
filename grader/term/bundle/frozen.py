"""One assignment as a zip: settings, roster, editions and frozen data.

It opens as a course with no secret, so nothing can be drawn from it. It holds no submission, no
mark and no comment.
"""

import io
import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from tzlocal import get_localzone_name

from generator.attachments import attachment_folder
from generator.errors import UserError
from generator.files import write_whole
from grader.course import Assignment, Course, open_course
from grader.course.papers import tasks_of
from grader.formats.zips import zip_bytes
from grader.roster import save_roster

_LABELS = (b"fitgrade bundle 1", b"fitgrade bundle 2")
"""The first has no editions: it gets one from its files, as a course does."""
_FILES = "editions/"
_FROZEN = "frozen.jsonl"
_MOST_BYTES = 4 * 2**30
_ROWS = {
    "variants": "SELECT * FROM variants WHERE assignment = ? ORDER BY owner, draw, exercise",
    "handouts": "SELECT * FROM handouts WHERE assignment = ? ORDER BY id",
    "editions": "SELECT * FROM editions WHERE assignment = ? ORDER BY number",
    # Who decided, and why, stays at home.
    "journal": "SELECT id, assignment, student, kind, subject, value, '', '', at FROM journal "
    "WHERE assignment = ? AND (kind = 'regrade' AND student = '' OR kind IN "
    "('extension', 'lms_deadline', 'attempts', 'release', 'redraw')) ORDER BY id",
}
_LOGINS = ("username", "github", "student_id", "canvas_id", "former_ids")


def bundle_bytes(assignment: Assignment) -> bytes:
    """It is opened once here, so that a fault shows now and not when students hand in."""
    _check_handed_out(assignment)
    files = {
        "course.toml": _settings(assignment),
        "roster.csv": _roster(assignment),
        f"assignments/{assignment.name}.toml": assignment.path.read_bytes(),
        **dict(_shared_files(assignment)),
        **dict(_edition_files(assignment)),
        _FROZEN: "".join(_frozen_lines(assignment)).encode(),
    }
    content = zip_bytes(files, _LABELS[-1])
    with _opened(io.BytesIO(content), assignment.name) as copy:
        try:
            for task in tasks_of(copy, copy.students[0], None):
                task.solve()
            copy.exercises  # noqa: B018 - those of every edition must load
        except UserError as error:
            raise UserError(
                f"{assignment.name} does not work away from this course. A solution may use only "
                f"files inside the course's folder. {error}"
            ) from None
    return content


@contextmanager
def open_bundle(path: Path) -> Iterator[Assignment]:
    """The assignment, in a private course folder that lasts as long as the block."""
    with path.open("rb") as file, _opened(file, str(path)) as assignment:
        yield assignment


@contextmanager
def _opened(file: BinaryIO, name: str) -> Iterator[Assignment]:
    with tempfile.TemporaryDirectory(prefix="fitgrade-bundle-") as folder:
        try:
            with zipfile.ZipFile(file) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
                if archive.comment not in _LABELS or size > _MOST_BYTES:
                    raise zipfile.BadZipFile("not of this version, or over 4 GB")
                course = _unpacked(archive, Path(folder))
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise UserError(
                f"{name} is no bundle, or is damaged ({error}). Write it with `fitgrade bundle`."
            ) from None
        try:
            yield course.assignment(course.assignment_names()[0])
        finally:
            course.gradebook.database.close()


def _unpacked(archive: zipfile.ZipFile, folder: Path) -> Course:
    stored = [name for name in archive.namelist() if name.startswith(_FILES)]
    archive.extractall(folder, {*archive.namelist()}.difference(stored, [_FROZEN]))
    course = open_course(folder)
    gradebook = course.gradebook
    with gradebook.transaction(), archive.open(_FROZEN) as lines:
        for name in stored:
            gradebook.editions.add_file(name.removeprefix(_FILES), archive.read(name))
        for table, *row in map(json.loads, lines):
            if table in _ROWS:
                gradebook.database.insert(table, row)
    # These may be large, so the zip holds each once.
    for terms in course.assignment(course.assignment_names()[0]).editions.terms():
        for name, digest in terms.marking.attachments.items():
            write_whole(folder / name, gradebook.editions.file(digest))
    return course


def _check_handed_out(assignment: Assignment) -> None:
    advice = f"Run `fitgrade generate {assignment.name}` first."
    if not (assignment.course.gradebook.handouts.any(assignment.name) and assignment.students):
        raise UserError(f"{assignment.name} has not been handed out to anyone. {advice}")
    for student in assignment.students:
        try:
            tasks = tasks_of(assignment, student, None)
        except UserError as error:
            raise UserError(f"{student.id}: {error}") from None
        for task in tasks:
            if not task.variant.names.issuperset(each.name for each in task.exercise.drawn):
                raise UserError(f"{task.exercise.id} draws data that are not frozen yet. {advice}")


def _settings(assignment: Assignment) -> bytes:
    """A time that names no zone must mean the same on the other machine."""
    course = assignment.course
    settings = course.settings.model_dump(mode="json", include={"language", "timezone"})
    settings["timezone"] = settings["timezone"] or get_localzone_name() or "UTC"
    settings["title"] = course.title
    lines = (
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items()
    )
    return "".join(lines).encode()


def _roster(assignment: Assignment) -> bytes:
    """Without the instructor's own columns, which may hold marks or notes."""
    kept = (*_LOGINS, f"moodle:{assignment.name}")
    students = [
        replace(student, aliases={k: v for k, v in student.aliases.items() if k in kept})
        for student in assignment.course.students
    ]
    with tempfile.TemporaryDirectory() as folder:
        save_roster(Path(folder, "roster.csv"), students)
        return Path(folder, "roster.csv").read_bytes()


def _edition_files(assignment: Assignment) -> Iterator[tuple[str, bytes]]:
    """Every edition's, by digest; and in their places, those that the last handout is marked by."""
    editions = assignment.editions
    versions = [each for edition in editions.history.editions.values() for each in edition.versions]
    for digest in sorted({digest for each in versions for digest in each.files.values()}):
        yield _FILES + digest, editions.files.content(digest)
    for _, _, variant in assignment.course.gradebook.handouts.all_data(assignment.name):
        yield from ((_FILES + each.digest, each.content) for each in variant.binary.values())
    marking = [terms.marking for terms in editions.terms()]
    # The settings may name an exercise that is not out yet, and do not open without it.
    unsent = set(assignment.settings.exercises).difference(
        assignment.course.gradebook.handouts.exercises(assignment.name)
    )
    for version in (
        *filter(None, (editions.draft.version(each) for each in sorted(unsent))),
        *marking,
    ):
        for name in sorted(version.files.keys() - version.attachments.keys()):
            yield name, editions.files.content(version.files[name])


def _shared_files(assignment: Assignment) -> Iterator[tuple[str, bytes]]:
    """The course's files that are no exercise: a solution may work out such a name as it runs."""
    course = assignment.course
    for folder, exercises in (("solutions", "[!_]*.py"), ("exercises", "*.md")):
        others = set((course.root / folder).glob(exercises))
        others.update(
            p for each in course.bank.ids() for p in attachment_folder(course.root, each).rglob("*")
        )
        for path in sorted((course.root / folder).rglob("*")):
            name = path.relative_to(course.root)
            is_debris = any(part.startswith((".", "__pycache__")) for part in name.parts)
            if path.is_file() and path not in others and not is_debris:
                yield name.as_posix(), path.read_bytes()


def _frozen_lines(assignment: Assignment) -> Iterator[str]:
    gradebook = assignment.course.gradebook
    with gradebook.transaction():
        for table, sql in _ROWS.items():
            for row in gradebook.database.execute(sql, assignment.name):
                yield json.dumps([table, *row]) + "\n"
