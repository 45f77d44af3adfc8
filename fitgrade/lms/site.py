"""A static site, with one link for each student that nobody else can guess."""

import hmac
import re
import secrets
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from pydantic import BaseModel, Field, ValidationError

from fitgrade.lms import student_files
from fitgrade.lms.outbox import LeftOut, outbox
from generator.errors import UserError
from generator.files import write_whole
from generator.unfinished import is_draft
from grader.course import Assignment
from grader.course.generation import current_files_beside, notebook_name, require_handed_out
from grader.formats.html import templates
from grader.formats.spreadsheets import csv_bytes
from grader.formats.zips import zip_bytes
from grader.policy import Standing, released, standings
from grader.policy.disclosure import require_feedback_released
from grader.roster import Student

_KEY = "[0-9a-f]{32}"
_NO_INDEX = b'<meta name="robots" content="noindex, nofollow, noarchive">'
_FRONT_PAGE = b"<!doctype html>\n" + _NO_INDEX + b"\n<title>fitgrade</title>\n"


class _Memory(BaseModel):
    """What keeps the site the same from one run to the next."""

    url: str = ""
    feedback: bool = False
    keys: dict[str, Annotated[str, Field(pattern=f"^{_KEY}$")]] = {}


@dataclass(frozen=True)
class WrittenSite:
    folder: Path
    table: Path
    url: str
    students: int
    new_links: list[str]
    """The ids of those whose link is still to be sent."""
    with_feedback: int


def write_site(
    assignment: Assignment,
    left_out: LeftOut,
    *,
    url: str | None = None,
    feedback: bool | None = None,
    replace: Sequence[Student] = (),
    early: bool = False,
) -> WrittenSite:
    """Bring the site up to date. ``url`` and ``feedback`` are by default as they last were."""
    require_handed_out(assignment)
    if feedback:
        require_feedback_released(assignment)
    home = outbox(assignment)
    memory = _recall(home / "keys.json")
    memory.url = memory.url if url is None else _checked(url)
    memory.feedback = memory.feedback if feedback is None else feedback
    new = [s for s in assignment.students if s.key not in memory.keys or s in replace]
    memory.keys |= {student.key: secrets.token_hex(16) for student in new}
    notebooks = {
        given.standing.student.key: given.files
        for given in student_files.notebooks(assignment, left_out, early, is_zipped=False)
    }
    write_whole(home / "keys.json", memory.model_dump_json(indent=1))

    folder = home / "site"
    keys = {student.key: memory.keys[student.key] for student in assignment.students}
    _clear(folder, keep=set(keys.values()))
    zips: dict[tuple[tuple[str, bytes], ...], str] = {}

    def zip_link(student: Student) -> str | None:
        """To the files that go beside their notebook. Those who share them share one zip."""
        if not (beside := current_files_beside(assignment, student)):
            return None
        if (same := tuple(beside.items())) not in zips:
            content = zip_bytes(beside)
            key = hmac.digest(assignment.course.secret.encode(), content, "sha256").hex()[:32]
            _fill(
                folder / key, {"index.html": _FRONT_PAGE, f"{assignment.name}-files.zip": content}
            )
            zips[same] = f"../{key}/{quote(assignment.name)}-files.zip"
        return zips[same]

    shows_feedback, with_feedback = memory.feedback and released(assignment).feedback, 0
    for standing in standings(assignment):
        pages = student_files.feedback_files(standing) if shows_feedback else {}
        with_feedback += bool(pages)
        files = notebooks.get(standing.student.key, {})
        pages["index.html"] = _page(
            standing, [*files, *pages], zip_link(standing.student) if files else None
        )
        unlisted = {
            name: page.replace(b"</head>", _NO_INDEX + b"\n</head>", 1)
            for name, page in pages.items()
        }
        _fill(folder / keys[standing.student.key], files | unlisted)

    language = assignment.course.language
    rows = [
        [s.id, s.name, s.email, language(s), f"{memory.url}{keys[s.key]}/index.html"]
        for s in assignment.students
    ]
    write_whole(home / "links.csv", csv_bytes([["id", "name", "email", "language", "link"], *rows]))
    ids = [student.id for student in new]
    return WrittenSite(folder, home / "links.csv", memory.url, len(rows), ids, with_feedback)


def _recall(path: Path) -> _Memory:
    if not path.exists() and not path.with_name("links.csv").exists():
        return _Memory()
    try:
        return _Memory.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        raise UserError(
            f"{path}, which holds the students' links, is missing or damaged. Restore it from a "
            "backup, or delete it and links.csv to give everyone a new link."
        ) from None


def _checked(url: str) -> str:
    if not re.fullmatch(r"https://[^\s/?#]+(/[^\s?#]*)?", url.strip()):
        raise UserError(
            f"--url is {url!r}. Give the folder's address, as https://example.edu/stats/hw1/; "
            "without https, anyone on the network could read a student's link."
        )
    return url.strip().rstrip("/") + "/"


def _page(standing: Standing, names: Sequence[str], zip_link: str | None) -> bytes:
    assignment, opens, due = standing.assignment, standing.record.opens, standing.grade.due
    course, notebook = assignment.course, notebook_name(assignment)
    template = templates(__package__, course.language(standing.student)).get_template(
        "student.html"
    )
    return template.render(
        assignment=assignment,
        student=standing.student,
        notebook=notebook if notebook in names else None,
        zip_link=zip_link,
        feedback=student_files.FEEDBACK if student_files.FEEDBACK in names else None,
        solution=student_files.SOLUTION if student_files.SOLUTION in names else None,
        opens=course.clock(opens) if opens and not standing.has_opened else None,
        due=due and course.clock(due),
    ).encode(errors="replace")


def _clear(folder: Path, keep: set[str]) -> None:
    """Remove links that were replaced, and those of students who have left."""
    _publish(folder / "index.html", _FRONT_PAGE)  # a web server shows this in place of a listing
    folder.chmod(0o711)
    for child in folder.iterdir():
        if re.fullmatch(_KEY, child.name) and child.name not in keep:
            shutil.rmtree(child)


def _fill(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        _publish(folder / name, content)
    folder.chmod(0o755)
    for child in folder.iterdir():
        if child.name not in files and not is_draft(child):
            child.unlink()


def _publish(path: Path, content: bytes) -> None:
    write_whole(path, content, "public")  # a web server runs as another user
