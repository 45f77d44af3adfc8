"""Accepting a roster only while each id stands for the person whose records are under it."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from generator.errors import UserError
from grader.course.gradebook import Gradebook
from grader.course.gradebook.identities import Identities
from grader.course.moving import move_students, undoable
from grader.roster import Student, id_key
from grader.roster.identity import IdChange, id_changes, identity, is_another_person
from grader.roster.ids import near_key
from grader.roster.sample import is_sample
from grader.roster.search import describe

_MOST_LISTED = 10


class IdChangeError(UserError):
    def __init__(self, message: str, changes: Sequence[IdChange]) -> None:
        super().__init__(message)
        self.keys = {student.key for each in changes for student in (each.was, each.row)}
        """Those that are in doubt."""


@dataclass(frozen=True)
class Comparison:
    """A roster beside what the gradebook remembers. All are by key."""

    roster: Mapping[str, Student]
    known: Mapping[str, Student]
    """Only those who have records: anyone else's id can change freely."""
    changes: Sequence[IdChange]

    def spare_id(self, student: Student) -> str:
        """An id that nobody has, for the records of a student whose own id was given away."""
        taken = {*self.known, *self.roster}
        options = (f"{student.id}-left{n if n > 1 else ''}" for n in count(1))
        return next(each for each in options if id_key(each) not in taken)


def accept_roster(root: Path, gradebook: Gradebook, rows: Sequence[Student]) -> list[Student]:
    """Remember who these students are, or refuse. Returns them with all their former ids.

    Nothing is written unless a row says something new about who its student is.
    """
    identities = Identities(gradebook.database)
    known = identities.all()
    if any(identity(row, known.get(row.key)) != known.get(row.key) for row in rows):
        known = _learn(root, gradebook, rows)
    return [row.formerly(*known[row.key].former_ids) for row in rows]


def compare(root: Path, gradebook: Gradebook, rows: Sequence[Student]) -> Comparison:
    """Students whom an older fitgrade stored are taken to be who the roster says they are."""
    identities, roster = Identities(gradebook.database), {row.key: row for row in rows}
    remembered, keys = identities.all(), identities.with_records()
    unknown = keys - remembered.keys()
    remembered |= {key: identity(roster[key]) for key in unknown & roster.keys()}
    remembered |= _as_handed_out(root, unknown - roster.keys())
    known = {key: remembered[key] for key in sorted(keys)}
    accepted = {key: remembered[key] for key in roster if key in remembered}
    changes = [each for each in id_changes(accepted | known, roster) if each.was.key in keys]
    return Comparison(roster, known, changes)


def _learn(root: Path, gradebook: Gradebook, rows: Sequence[Student]) -> dict[str, Student]:
    identities = Identities(gradebook.database)
    with undoable(gradebook) as undo:
        found = compare(root, gradebook, rows)
        is_real = not any(row.is_invented for row in rows)
        trials = [c.was for c in found.changes if is_real and _ends_a_trial(gradebook, c)]
        if changes := [each for each in found.changes if each.was not in trials]:
            raise IdChangeError(_refusal(root / "roster.csv", found, changes), changes)
        known = {key: was for key, was in found.known.items() if was not in trials}
        stored = identities.all()
        for row in rows:
            before = found.known.get(row.key) or stored.get(row.key)
            is_same = before and not is_another_person(before, row)
            known[row.key] = identity(row, before if is_same else None)
        identities.forget(stored.keys() - known.keys())
        # A trial with the sample roster must not be left to the real students who get its ids.
        aside = {was.key: identity(Student(found.spare_id(was)), was) for was in trials}
        if aside:
            move_students(root, gradebook, aside, undo)
        identities.remember(each for each in known.values() if each != stored.get(each.key))
    return known


def _ends_a_trial(gradebook: Gradebook, change: IdChange) -> bool:
    """Whether an invented student's id has gone to a real one.

    A made-up e-mail is too little to go by once there is work: it may be a real student's.
    """
    was, handed = change.was, Identities(gradebook.database).handed(change.was.key)
    has_work = any(gradebook.submissions.of(assignment, was.key) for assignment in handed)
    is_invented = is_sample(was) or (was.is_invented and not has_work)
    return change.is_reuse and is_invented


def _as_handed_out(root: Path, keys: set[str]) -> dict[str, Student]:
    """Students who left before the gradebook kept names, with the name on their notebook."""
    students = {key: Student(key) for key in keys}
    for folder in root.glob("release/*/*/") if keys else ():
        if (key := id_key(folder.name)) in keys:
            with suppress(OSError, ValueError, LookupError, TypeError):
                notebook = json.loads((folder / f"{folder.parent.name}.ipynb").read_bytes())
                heading = "".join(notebook["cells"][1]["source"]).replace("\\", "")
                if found := re.search(r"^\*\*(.+) \(.+\)\*\*$", heading, re.MULTILINE):
                    students[key] = Student(folder.name, found[1])
    return students


def _refusal(path: Path, found: Comparison, changes: Sequence[IdChange]) -> str:
    lines = [_advice(found, change) for change in changes[:_MOST_LISTED]]
    if len(changes) > _MOST_LISTED:
        lines.append(f"There are {len(changes) - _MOST_LISTED} more.")
    start = f"{path} no longer agrees with the gradebook about who is who."
    return "\n  ".join([f"{start} Undo the edit, or do as follows.", *lines])


def _advice(found: Comparison, change: IdChange) -> str:
    was, row = change.was, change.row
    old, new = shlex.quote(was.id), shlex.quote(row.id)
    if change.is_reuse:
        return (
            f"The id {was.id} was {was.name or was.email}'s, and is now {row.name or row.email}'s. "
            "If that is another person, set the old records aside: "
            f"`fitgrade rename {old} {shlex.quote(found.spare_id(was))}`. "
            f"If it is the same person: `fitgrade confirm {new}`."
        )
    excel = " Did a spreadsheet change it? Then write it again, in a column formatted as text."
    return (
        f"{describe([was])} now seems to have the id {row.id}."
        f"{excel if near_key(was.id) == near_key(row.id) else ''} "
        f"To move their data and grades there: `fitgrade rename {old} {new}`. "
        f"If they are two people: `fitgrade confirm {new}`."
    )
