"""A course folder, and what it holds."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path

from generator.bank import Bank
from generator.errors import UserError, suggest
from grader.course.assignment import Assignment
from grader.course.enrolment import accept_roster
from grader.course.gradebook import Gradebook
from grader.course.gradebook.database import LostGradebookError
from grader.course.gradebook.identities import Identities
from grader.course.settings import AssignmentSettings, CourseSettings, read_settings
from grader.roster import load_roster
from grader.roster.identity import identity
from grader.roster.model import Student

SECRET_FILE = "secret.key"
GRADEBOOK_FILE = "gradebook.sqlite"
SHORTEST_SECRET = 16
_SIGNS_OF_USE = ("release/*/*/*.ipynb", "feedback/*/*.html", "lms/*/keys.json", "lms/*/*.zip")


@dataclass(frozen=True, eq=False)
class Course:
    """Each file is read once, when first needed. Open the course again to see later edits."""

    root: Path
    settings: CourseSettings

    @property
    def title(self) -> str:
        return self.settings.title or self.root.name

    @property
    def feedback_folder(self) -> Path:
        return self.root / "feedback"

    @property
    def bank(self) -> Bank:
        return Bank(self.root)

    @cached_property
    def gradebook(self) -> Gradebook:
        gradebook = Gradebook(self.root / GRADEBOOK_FILE)
        gradebook.database.on_creation = self._remember_students
        return gradebook

    def check_gradebook(self) -> None:
        """Raise if the gradebook is lost: it holds nothing, in a folder that shows its use."""
        database = self.gradebook.database
        database.check_present()
        if any(any(self.root.glob(sign)) for sign in _SIGNS_OF_USE) and database.is_empty():
            raise LostGradebookError(database.path)

    @cached_property
    def students(self) -> tuple[Student, ...]:
        """The roster. It is refused if an id has changed, or has gone to another person."""
        self.gradebook.database.check_present()
        if not self.gradebook.database.exists():
            return self._rows
        return tuple(accept_roster(self.root, self.gradebook, self._rows))

    @cached_property
    def _rows(self) -> tuple[Student, ...]:
        return tuple(load_roster(self.root / "roster.csv"))

    def _remember_students(self) -> None:
        """Tell a new gradebook who is who, before the roster can be edited again."""
        with suppress(UserError):  # whatever needs the roster reports its fault
            Identities(self.gradebook.database).remember(map(identity, self._rows))

    @cached_property
    def students_by_key(self) -> Mapping[str, Student]:
        return {student.key: student for student in self.students}

    def draw_name(self, owner: str) -> str:
        """What data are drawn by. An id that was someone else's must not draw theirs again."""
        earlier = Identities(self.gradebook.database).times_vacated(owner)
        return f"{owner} {earlier + 1}" if earlier else owner

    def language(self, student: Student | None) -> str:
        return (student and student.language) or self.settings.language

    @cached_property
    def timezone(self) -> tzinfo:
        from tzlocal import get_localzone

        return self.settings.timezone or get_localzone()

    def zoned(self, moment: datetime) -> datetime:
        """In the course's zone, which a time that names none is taken to be in."""
        zone = self.timezone
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)

    def clock(self, moment: datetime) -> str:
        """A time as people read it, in the course's zone."""
        return f"{self.zoned(moment):%Y-%m-%d %H:%M %Z}"

    @cached_property
    def secret(self) -> str:
        path = self.root / SECRET_FILE
        secret = os.environ.get("FITGRADE_SECRET") or (
            path.read_text(encoding="utf-8-sig") if path.is_file() else ""
        )
        if len(secret.strip()) < SHORTEST_SECRET:
            raise UserError(
                f"{path} is missing, or the secret has under {SHORTEST_SECRET} characters. Restore "
                "the file or set FITGRADE_SECRET. Any long random text will do: data already "
                "handed out are frozen, and stay as they are."
            )
        return secret.strip()

    def assignment_names(self) -> list[str]:
        return sorted(path.stem for path in self.root.glob("assignments/[!.]*.toml"))

    def assignment(self, name: str) -> Assignment:
        """Its settings are checked at once; its solutions load when first needed."""
        names = self.assignment_names()
        name = name.removesuffix(".toml").removeprefix("assignments/")
        path = self.root / "assignments" / f"{name}.toml"
        if name not in names:
            advice = suggest(name, names) if names else 'Write it, with exercises = ["…"].'
            raise UserError(f"There is no {path}. {advice}")
        if not re.fullmatch(r"[\w.-]+", name):
            raise UserError(f"{path}: rename it, with only letters, digits, `-`, `_` and `.`.")
        settings = read_settings(path, AssignmentSettings)
        for index, exercise in enumerate(settings.exercises):
            if exercise in settings.exercises[:index]:
                raise UserError(f"{path} lists `{exercise}` twice. Remove one.")
            try:
                self.bank.solution(exercise)
            except UserError as error:
                raise UserError(f"{path}: {error}") from None
        return Assignment(self, name, path, settings)


def find_course(start: Path) -> Path | None:
    """The course folder that is, or holds, ``start``."""
    folders = (start.resolve(), *start.resolve().parents)
    return next((folder for folder in folders if (folder / "course.toml").is_file()), None)


def open_course(path: str | Path = ".") -> Course:
    """The course in this folder, or in one above it. One that lost its gradebook is refused."""
    course = open_material(path)
    course.check_gradebook()
    return course


def open_material(path: str | Path = ".") -> Course:
    """The course, for work that needs only its settings and exercises, never its gradebook."""
    root = find_course(Path(path))
    if root is None:
        raise UserError(
            f"There is no course.toml in {Path(path).resolve()}. Change to your course's folder, "
            "or start one with `fitgrade init my-course`."
        )
    return Course(root, read_settings(root / "course.toml", CourseSettings))
