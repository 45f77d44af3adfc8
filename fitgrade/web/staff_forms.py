"""What the staff's pages share: finding the assignment, and reading what was typed."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import abort, request

from fitgrade.web.access import signed_in
from fitgrade.web.site import current_site
from generator.errors import UserError
from grader.course import Assignment
from grader.formats.spreadsheets import parse_number
from grader.policy.decisions import Decisions
from grader.term.deciding import deciding


def assignment_named(name: str) -> Assignment:
    return current_site().assignment(name) or abort(404)


def who_and_why() -> tuple[str, str]:
    """Whoever is signed in, and the form's reason."""
    return signed_in().subject, typed("why")[:1_000]


@contextmanager
def deciding_on(assignment: Assignment) -> Iterator[Decisions]:
    """`deciding`, for this request. Afterwards the LMS's scores are brought up to date."""
    with deciding(assignment, *who_and_why()) as decisions:
        yield decisions
    current_site().grades_changed()


def typed(field: str) -> str:
    return request.form.get(field, "").replace("\r\n", "\n").strip()


def typed_number(field: str) -> float | None:
    """``None`` for an empty field. 1,5 is one and a half."""
    if not (text := typed(field)):
        return None
    try:
        return parse_number(text)
    except ValueError as error:
        raise UserError(f"{text[:40]!r} {error}.") from None
