"""What every request and worker shares: the course as it now is, the engine and the workers."""

import math
import os
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from flask import current_app

from fitgrade.web.address import Address
from fitgrade.web.workers import Workers
from generator.errors import UserError
from grader.course import Assignment, Course, open_course
from grader.course.enrolment import IdChangeError
from grader.course.folder import GRADEBOOK_FILE
from grader.course.gradebook.database import Database, LostGradebookError
from grader.course.gradebook.identities import Identities
from grader.execution.model import Engine


class SiteStoppedError(UserError):
    """The course cannot be read, and the last good one can no longer be trusted."""


class Site:
    """Files are read again when they change. While an edit is broken, the last good one holds."""

    def __init__(self, root: Path, address: Address, engine: Engine) -> None:
        self.address, self.engine = address, engine
        self.workers = Workers()
        self.problems: dict[str, str] = {}
        """Why a file cannot be used, for staff: by assignment, or under "" for the course."""
        self.in_doubt: set[str] = set()
        """The keys of the students whose id an edit has changed or given away. They stay out."""
        self._lock = threading.RLock()
        self._root = open_course(root).root
        self._seen = list(_file_states(self._root))
        self._course = _whole_course(self._root)
        self._renames = _renames(self._course)
        self._stopped: UserError | None = None
        self._assignments: dict[str, Assignment] = {}
        self._tried: set[str] = set()

    @property
    def course(self) -> Course:
        """Ask again for each request or step: it costs a look at the files' dates."""
        with self._lock:
            self._course.gradebook.database.check_present()
            if (states := list(_file_states(self._root))) != self._seen or self._stopped:
                self._seen, self._tried, self.problems = states, set(), {}
                self._read_course()
            if self._stopped:
                raise self._stopped
            return self._course

    @property
    def database(self) -> Database:
        """The gradebook's, for tables of the site's own."""
        database = self._course.gradebook.database
        database.check_present()
        return database

    def assignment(self, name: str) -> Assignment | None:
        """With its solutions loaded. ``None`` if there is none, or it has never loaded."""
        with self._lock:
            return self._loaded(self.course, name)

    def assignments(self) -> list[Assignment]:
        """In the term's order."""
        with self._lock:
            course = self.course
            found = (self._loaded(course, name) for name in course.assignment_names())
            return sorted(filter(None, found), key=_place_in_term)

    def grades_changed(self) -> None:
        """Call once a change is committed. It wakes every worker."""
        self.workers.wake()

    def _read_course(self) -> None:
        try:
            self._course = _whole_course(self._root)
            self._renames, self._stopped = _renames(self._course), None
            self.in_doubt = set()
        except (UserError, OSError) as error:
            self.problems[""] = str(error)
            if isinstance(error, IdChangeError):
                self.in_doubt = error.keys
            if isinstance(error, LostGradebookError):
                self._stopped = error
            elif _renames(self._course) != self._renames:
                # The last good roster would show the records that moved as someone else's.
                self._stopped = SiteStoppedError(str(error))

    def _loaded(self, course: Course, name: str) -> Assignment | None:
        if name not in self._tried:
            if name not in course.assignment_names():
                return None
            self._tried.add(name)
            try:
                assignment = course.assignment(name)
                assignment.exercises, assignment.students  # noqa: B018 - they fail here or never
                self._assignments[name] = assignment
            except (UserError, OSError) as error:
                self.problems[name] = str(error)
        return self._assignments.get(name)


def current_site() -> Site:
    """The site of the request in hand."""
    site: Site = current_app.extensions["fitgrade"]
    return site


def _place_in_term(assignment: Assignment) -> tuple[float, str]:
    """By deadline, and then hw2 before hw10."""
    padded = re.sub(r"\d+", lambda number: number[0].zfill(9), assignment.name)
    return assignment.due.timestamp() if assignment.due else math.inf, padded


def _whole_course(root: Path) -> Course:
    course = open_course(root)
    course.students  # noqa: B018
    return course


def _renames(course: Course) -> int:
    database = course.gradebook.database
    return Identities(database).renames() if database.exists() else 0


def _file_states(root: Path) -> Iterator[object]:
    paths = [str(root / name) for name in ("course.toml", "roster.csv")]
    for folder in ("assignments", "exercises", "solutions"):
        with suppress(OSError), os.scandir(root / folder) as entries:
            paths += sorted(entry.path for entry in entries)
    for path in paths:
        with suppress(OSError):
            state = os.stat(path)  # noqa: PTH116 - for every request, so kept light
            yield path, state.st_mtime_ns, state.st_size, state.st_ino
    with suppress(OSError):
        yield (root / GRADEBOOK_FILE).stat().st_ino  # a backup was restored
