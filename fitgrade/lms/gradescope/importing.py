"""Gradescope's "Export Submissions", into the gradebook.

The notebooks are graded again here. Its scores are only compared, so no penalty is taken twice.
"""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml

from fitgrade.lms.gradescope.metadata import accounts, guesses, moment, number, own_notes
from fitgrade.lms.gradescope.people import Account, identify
from fitgrade.lms.gradescope.uploads import read_upload
from generator.errors import UserError
from generator.language import translatable
from grader.course import Assignment
from grader.course.generation import require_handed_out
from grader.course.gradebook.facts import Guess
from grader.intake import Arrival
from grader.intake.problems import RefusedError
from grader.intake.tree import Node, Scanner
from grader.policy import grades
from grader.policy.receiving import receive
from grader.roster.accounts import AccountMatcher
from grader.term.deciding import deciding

_INDEX = "submission_metadata.yml"
_ADVICE = "Give what Export Submissions makes on Gradescope's Review Grades page."
_EARLIER_COUNTS = translatable(
    "An earlier attempt counts. On Gradescope, it must be made the active one and exported again."
)


@dataclass(frozen=True)
class Exported:
    folder: str
    accounts: tuple[Account, ...]
    created_at: datetime
    score: float | None
    due: datetime | None
    earlier_counts: bool
    """The export holds only the active submission, and its score was carried from another."""
    guessed_before: tuple[Guess, ...]


@dataclass(frozen=True)
class Imported:
    received: int
    scores: Mapping[str, float | None]
    """Gradescope's, by the student's key."""


def import_export(assignment: Assignment, path: Path) -> Imported:
    """Store the submissions with their times. They then wait to be graded."""
    require_handed_out(assignment)
    scanner, matcher = Scanner(), AccountMatcher(assignment.course.students)
    scores: dict[str, float | None] = {}

    def arrivals(folder: Node, entries: list[Exported]) -> Iterator[Arrival]:
        uploads = {child.name: child for child in folder.children or ()}
        for entry in entries:
            empty = Node(entry.folder, f"{folder.source}/{entry.folder}", children=[])
            arrival = read_upload(uploads.get(entry.folder, empty), assignment)
            arrival = replace(arrival, submitted_at=entry.created_at)
            if entry.earlier_counts:
                arrival = replace(arrival, notebook=None, problem=_EARLIER_COUNTS)
            for account in entry.accounts:
                student = identify(account, matcher)
                if student is None:
                    yield replace(arrival, problem=f"{account} is not one student of the roster.")
                    continue
                scores[student.key] = entry.score
                decisions.note_lms_deadline(student, entry.due)
                decisions.note_lms_guesses(student, entry.guessed_before, entry.created_at)
                yield replace(arrival, student=student.key)

    with closing(scanner.shelf), deciding(assignment, "Gradescope") as decisions:
        received = receive(assignment, arrivals(*_read_index(path, scanner.path(path))))
    return Imported(len(received), scores)


def differences(assignment: Assignment, imported: Imported) -> Iterator[str]:
    for grade in grades(assignment):
        there, here = imported.scores.get(grade.student.key), grade.score_so_far
        if there is not None and here is not None and abs(there - here) > 0.01:
            yield f"{grade.student.id}: {here:g} here, {there:g} on Gradescope"


def _read_index(path: Path, root: Node) -> tuple[Node, list[Exported]]:
    """The outermost one: any deeper is a student's own file."""
    folders = [root, *(root.children or ())]
    indexes = [(f, child) for f in folders for child in f.children or () if child.name == _INDEX]
    if not indexes:
        raise UserError(f"{path} holds no {_INDEX}, or no notebook. {_ADVICE}")
    folder, index = indexes[0]
    try:
        # BaseLoader builds nothing but text, lists and tables, so 007 stays 007.
        documents = yaml.load_all(index.read(), yaml.BaseLoader)
        return folder, [_entry(name, plain) for each in documents for name, plain in each.items()]
    except (yaml.YAMLError, RefusedError, RecursionError) as error:
        cause = str(error)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"an entry lacks its submitters or its time: {error}"
    raise UserError(f"{index.source} cannot be read ({cause[:200]}). {_ADVICE}")


def _entry(folder: str, plain: Mapping[str, Any]) -> Exported:
    notes = own_notes(plain.get(":results"))
    due = notes.get("due")
    return Exported(
        folder,
        accounts(plain[":submitters"], prefix=":") or (Account(),),
        moment(plain[":created_at"]),
        number(plain.get(":score")),
        moment(due) if due and due not in ("null", "~") else None,
        notes.get("earlier_counts") == "true",
        guesses(notes, "guessed_before"),
    )
