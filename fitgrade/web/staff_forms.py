"""What the staff's pages share: finding the assignment, and reading what was typed."""

from flask import abort, request

from fitgrade.web.access import signed_in
from fitgrade.web.site import current_site
from generator.errors import UserError
from grader.course import Assignment
from grader.formats.spreadsheets import parse_number
from grader.policy.decisions import Decisions


def assignment_named(name: str) -> Assignment:
    return current_site().assignment(name) or abort(404)


def decisions_on(assignment: Assignment) -> Decisions:
    """Under the name of whoever is signed in, and for the form's reason."""
    return Decisions(assignment, signed_in().subject, typed("why")[:1_000])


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
