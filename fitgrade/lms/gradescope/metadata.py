"""What Gradescope says about a submission, in ``submission_metadata.json``."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fitgrade.lms.gradescope.people import Account
from grader.course.gradebook.facts import Guess


@dataclass(frozen=True)
class Earlier:
    at: datetime
    score: float | None
    used: int | None
    """The attempts used up to and with this one. Gradescope keeps it for the latest only."""
    out_of: float | None = None
    guesses: tuple[Guess, ...] = ()
    """Those whose marks were shown, up to and with this one."""


@dataclass(frozen=True)
class Metadata:
    accounts: tuple[Account, ...]
    created_at: datetime
    due: datetime | None
    """The latest of the assignment's and its submitters' own."""
    total_points: float | None
    earlier: tuple[Earlier, ...]
    """Oldest first, without those on which the autograder failed."""
    guessed_before: tuple[Guess, ...] | None = None
    """If it is graded again, the guesses that had been shown when it was first graded."""


def read_metadata(path: Path) -> Metadata:
    plain = json.loads(path.read_text(encoding="utf-8"))
    users, assignment = plain.get("users") or [], plain.get("assignment") or {}
    created_at = moment(plain["created_at"])
    dates = (assignment, *(user.get("assignment") or {} for user in users))
    previous = [e for e in plain.get("previous_submissions") or [] if not e.get("autograder_error")]
    earlier = map(_earlier, previous)
    itself = (e.get("results") for e in previous if moment(e["submission_time"]) == created_at)
    notes = own_notes(next(itself, None))
    return Metadata(
        accounts=accounts(users),
        created_at=created_at,
        due=max((moment(each["due_date"]) for each in dates if each.get("due_date")), default=None),
        total_points=number(assignment.get("total_points")),
        # A submission that is graded again may be told of itself, or of later ones.
        earlier=tuple(sorted((e for e in earlier if e.at < created_at), key=lambda e: e.at)),
        guessed_before=guesses(notes, "guessed_before") if notes else None,
    )


def accounts(users: Iterable[Mapping[str, Any]], prefix: str = "") -> tuple[Account, ...]:
    fields = [prefix + name for name in ("name", "email", "sid")]
    return tuple(Account(*(str(user.get(each) or "") for each in fields)) for user in users)


def moment(text: str) -> datetime:
    """Exports put a space before the zone."""
    read = datetime.fromisoformat(text[:11] + text[11:].replace(" ", ""))
    return read if read.tzinfo else read.replace(tzinfo=UTC)


def number(value: Any) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) else None
    except (TypeError, ValueError):
        return None


def own_notes(results: Any) -> Mapping[str, Any]:
    """What we left in an earlier result for later."""
    for key in ("extra_data", "fitgrade"):
        results = results.get(key) if isinstance(results, dict) else None
    return results if isinstance(results, dict) else {}


def guesses(notes: Mapping[str, Any], key: str) -> tuple[Guess, ...]:
    return tuple(map(Guess.model_validate, notes.get(key) or ()))


def _earlier(entry: Mapping[str, Any]) -> Earlier:
    notes = own_notes(entry.get("results"))
    # Our own figure, since Gradescope's may include points given by hand.
    score = entry["results"].get("score") if notes else entry.get("score")
    return Earlier(
        moment(entry["submission_time"]),
        number(score),
        notes.get("used"),
        number(notes.get("out_of")),
        guesses(notes, "guessed_before") + guesses(notes, "guessed"),
    )
