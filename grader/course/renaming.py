"""Settling who is who: giving a student another id, or confirming a row of the roster."""

import re
import shlex
import tomllib
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from generator.errors import UserError
from grader.course.enrolment import Comparison, compare
from grader.course.folder import Course
from grader.course.gradebook.identities import Identities
from grader.course.moving import move_students, rewrite, undoable
from grader.roster import Student, find_student, id_key, load_roster
from grader.roster.files import roster_bytes
from grader.roster.identity import IdChange, account_cells, identity, is_another_person
from grader.roster.ids import id_fault
from grader.roster.model import FORMER_IDS
from grader.roster.search import describe

_STUDENTS = re.compile(r"""^[ \t]*["']?students["']?\s*=\s*\[(?:#.*|"[^"]*"|'[^']*'|[^]])*""", re.M)
_QUOTED = re.compile(r""""([^"\n]*)"|'([^'\n]*)'""")


@dataclass(frozen=True)
class Renaming:
    moves: list[tuple[Student, Student]]
    """Each student before and after. There are several where ids changed places."""
    edited: list[Path]
    """The assignments whose ``students`` were brought up to date."""
    unedited: list[Path]
    """Those that could not be."""


def rename(course: Course, old: str, new: str, *, keep_row: bool = False) -> Renaming:
    """Move all that is under the id ``old`` to ``new``, whether or not the roster says so yet.

    With ``keep_row``, the roster's row keeps the old id, and starts afresh.
    """
    if fault := id_fault(new):
        raise UserError(f"The id {new!r} {fault}.")
    path, gradebook = course.root / "roster.csv", course.gradebook
    with undoable(gradebook) as undo:
        found = compare(course.root, gradebook, load_roster(path))
        rows, moves = dict(found.roster), []
        new_ids = _new_ids(found, old, new)
        for key, new_id in new_ids.items():
            was = found.known.get(key) or identity(found.roster[key])
            moves.append((was, _edit_rows(rows, found, was, new_id, new_ids, keep_row)))
        identities = Identities(gradebook.database)
        identities.remember(found.known.values())
        after = {was.key: identity(now, was) for was, now in moves}
        move_students(course.root, gradebook, after, undo)
        vacated = new_ids.keys() - {now.key for _, now in moves}
        identities.remember(identity(row) for row in rows.values() if row.key in vacated)
        edited, unedited = _edit_assignments(course.root, {} if keep_row else new_ids, undo)
        rewrite(path, roster_bytes(list(rows.values())), undo)
    return Renaming(moves, edited, unedited)


def confirm(course: Course, text: str) -> Student:
    """Take a student's row as it stands: what is stored under its id, and no more, is theirs."""
    path = course.root / "roster.csv"
    row, identities = find_student(load_roster(path), text), Identities(course.gradebook.database)
    former = identities.all().get(row.key, row).former_ids
    identities.remember([identity(row).formerly(*former)])
    path.touch()  # a running site reads the roster again
    return row


def _new_ids(found: Comparison, old: str, new: str) -> dict[str, str]:
    """By old key. Whoever has records under ``new`` goes to the id that the roster gives them."""
    if id_key(old) not in {*found.known, *found.roster}:
        raise UserError(f"Neither the gradebook nor roster.csv has the id {old}. Check it.")
    went = {each.was.key: each.row.id for each in found.changes if not each.is_reuse}
    new_ids = {id_key(old): new}
    while (key := id_key(new)) in found.known and key not in new_ids:
        if key not in went:
            holder = found.known[key]
            aside = shlex.join(["fitgrade", "rename", holder.id, found.spare_id(holder)])
            raise UserError(
                f"{describe([holder])} has records of their own, and two sets are never joined. "
                "Choose another id. To swap two ids, swap them in roster.csv first. To set those "
                f"records aside: `{aside} --keep-row`."
            )
        new_ids[key] = new = went[key]
    return new_ids


def _edit_rows(
    rows: dict[str, Student],
    found: Comparison,
    was: Student,
    new_id: str,
    new_ids: Mapping[str, str],
    keep_row: bool,
) -> Student:
    """Give ``was`` one row, under the new id, and return it."""
    new_key, old_row = id_key(new_id), found.roster.get(was.key)
    new_row = found.roster.get(new_key) if new_key != was.key else None
    is_taken = old_row and (
        is_another_person(was, old_row)
        or any(id_key(new) == was.key != old for old, new in new_ids.items())
    )
    own_row = None if is_taken or keep_row else old_row
    is_listed_twice = own_row is not None and own_row.active
    if (
        new_row
        and IdChange(was, new_row) not in found.changes
        and (is_listed_twice or is_another_person(was, new_row))
    ):
        raise UserError(
            f"roster.csv gives that id to {describe([new_row])}, who may not be {describe([was])}. "
            "Choose another id. If they are one person, delete the new row and rename again."
        )
    if own_row and new_row:
        team, email = new_row.team or own_row.team, new_row.email or own_row.email
        aliases = {**own_row.aliases, **new_row.aliases}
        row = replace(new_row, team=team, email=email, aliases=aliases)
    elif only_row := new_row or own_row:
        row = only_row
    elif old_row and not is_taken:  # the e-mail and the accounts stay with the row that is kept
        row = Student(new_id, was.name, active=False)
    else:
        row = replace(was, active=False)
        if old_row:
            rows[was.key] = _without_accounts_of(was, old_row)
    row = replace(row, id=new_id).formerly(*was.former_ids, was.id)
    if own_row and not new_row:
        rows[was.key] = row  # which keeps its place in the file
    else:
        rows[new_key] = row
        if own_row:
            del rows[was.key]
    return row


def _without_accounts_of(was: Student, row: Student) -> Student:
    """A row that was typed over may still hold the LMS ids of the student whose it was."""
    theirs = {cell for cell in account_cells(was).items() if id_key(cell[1]) != was.key}
    own = [cell for cell in row.aliases.items() if cell not in theirs and cell[0] != FORMER_IDS]
    return replace(row, aliases=dict(own))


def _edit_assignments(
    root: Path, new_ids: Mapping[str, str], undo: ExitStack
) -> tuple[list[Path], list[Path]]:
    """Write the new ids in ``students = [...]``, and leave the rest of each file as it is."""

    def renamed(quoted: re.Match[str]) -> str:
        new = new_ids.get(id_key(quoted[1] or quoted[2] or ""))
        return f'"{new}"' if new else quoted[0]

    edited, unedited = [], []
    for path in sorted(root.glob("assignments/[!.]*.toml")):
        text = path.read_bytes().decode(errors="surrogateescape")
        after = _STUDENTS.sub(lambda listed: _QUOTED.sub(renamed, listed[0]), text, count=1)
        before = _students(text)
        wanted = before and [new_ids.get(id_key(each), each) for each in before]
        if before is None or _students(after) != wanted:
            unedited += [path] * ("students" in text)
        elif wanted != before:
            rewrite(path, after.encode(), undo)
            edited.append(path)
    return edited, unedited


def _students(text: str) -> list[str] | None:
    """``None`` if the file cannot be read."""
    with suppress(ValueError, TypeError):
        text = text.encode().decode("utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
        return [str(each) for each in tomllib.loads(text).get("students", [])]
    return None
