"""Marking by hand, one question at a time, by several people at once."""

import hmac
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fitgrade.web.people import Person
from grader.course import Assignment
from grader.course.gradebook.facts import Marked
from grader.marking.model import Mark
from grader.policy import Attempt, Grade, grade_of
from grader.policy.decisions import Decisions
from grader.roster.model import Student
from grader.term.sheet_refs import Ref

CLAIM_SECONDS = 600


@dataclass(frozen=True)
class Place:
    """Where a `Piece` lies in the pile of one question."""

    student: Student
    answer: str
    ref: str
    is_marked: bool


@dataclass(frozen=True)
class Piece:
    """One student's, or one team's, answer to one question."""

    assignment: Assignment
    student: Student
    attempt: Attempt
    mark: Mark

    @cached_property
    def ref(self) -> str:
        return work_ref(self.assignment, self.attempt)

    @property
    def version(self) -> str:
        """Changes with the work, its points or its comment."""
        return _keyed(self.assignment, str(Ref.of(self.attempt, self.mark)))

    @property
    def is_marked(self) -> bool:
        return self.mark.points is not None

    def last_marker(self) -> str | None:
        journal = self.assignment.course.gradebook.journal
        entries = journal.entries(self.assignment.name, self.attempt.original.student or "")
        marked = entries.last(Marked, answer=self.mark.key)
        return marked.who if marked and self.mark.overridden else None


class OvertakenError(Exception):
    """The piece changed after its marker opened it."""


def work_ref(assignment: Assignment, attempt: Attempt) -> str:
    """Names an attempt in an address, and says nothing of whose it is."""
    return _keyed(assignment, str(attempt.original.id))


def piece_at(assignment: Assignment, place: Place) -> Piece | None:
    """``None`` if other work has come to count since."""
    piece = _piece_in(assignment, grade_of(assignment, place.student), place.answer)
    return piece if piece and piece.ref == place.ref else None


def save_mark(
    decisions: Decisions, piece: Piece, seen: str, points: float | None, comment: str | None
) -> None:
    """Raises `OvertakenError` unless ``seen`` is still the piece's version.

    ``None`` leaves the comment as it is.
    """
    assignment, key = decisions.assignment, piece.mark.key
    grade = grade_of(assignment, piece.student)
    current = _piece_in(assignment, grade, key)
    if current is None or current.version != seen:
        raise OvertakenError
    # Confirming an automatic mark must not pin it against a later regrade.
    if points is None or abs(points - (current.mark.points or 0)) > 1e-4 or not current.is_marked:
        decisions.mark(current.attempt, key, points)
    if comment is not None and comment != current.mark.comment:
        decisions.comment(grade, comment, key)


class Claims:
    """Who has which piece open, so that others are sent to another. `save_mark` is the guard."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._held: dict[Person, tuple[tuple[str, str], float]] = {}

    def open(self, person: Person, place: Place) -> None:
        with self._lock:
            self._held[person] = (place.ref, place.answer), time.monotonic() + CLAIM_SECONDS

    def others_on(self, person: Person, place: Place) -> list[str]:
        with self._lock:
            return [
                holder.subject
                for holder, (held, until) in self._held.items()
                if holder != person
                and held == (place.ref, place.answer)
                and until > time.monotonic()
            ]

    def take_next(self, person: Person, places: Sequence[Place], after: str) -> Place | None:
        """The next that is unmarked and open to nobody else, going round from the ref ``after``."""
        with self._lock:
            for place in sorted(places, key=lambda each: (each.ref <= after, each.ref)):
                if not place.is_marked and not self.others_on(person, place):
                    self.open(person, place)
                    return place
            self._held.pop(person, None)
            return None


def _piece_in(assignment: Assignment, grade: Grade, key: str) -> Piece | None:
    attempt = grade.to_mark
    marks = (each for each in attempt.assessment.marks if each.key == key) if attempt else ()
    mark = next(iter(marks), None)
    return Piece(assignment, grade.student, attempt, mark) if mark and attempt else None


def _keyed(assignment: Assignment, text: str) -> str:
    message = f"marking desk {assignment.name} {text}".encode()
    return hmac.digest(assignment.course.secret.encode(), message, "sha256").hex()[:12]
