"""Who is asking, and who may. Every route carries `allow` or `public`; any other is refused."""

from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from flask import abort, current_app, g, request, session

from fitgrade.web.site import current_site
from grader.course.gradebook.access import Person, Role, Tokens
from grader.roster.model import Student

__all__ = ["STAFF", "Person", "allow", "current_person", "public", "sign_in", "sign_out"]

View = TypeVar("View", bound=Callable[..., object])

STAFF: tuple[Role, ...] = ("ta", "instructor")
SESSION_LIFETIME = timedelta(days=14)
ANYONE = frozenset({"anyone"})

_admitted: dict[object, frozenset[str]] = {}


def allow(*roles: Role) -> Callable[[View], View]:
    """Only these roles reach the view. It goes below the route's decorator."""

    def mark(view: View) -> View:
        _admitted[view] = frozenset(roles)
        return view

    return mark


def public(view: View) -> View:
    """Anyone reaches the view, signed in or not."""
    _admitted[view] = ANYONE
    return view


def admitted(view: object) -> frozenset[str]:
    """Empty for a view that does not say."""
    return _admitted.get(view, frozenset())


def sign_in(person: Person) -> None:
    """Start a new session in this browser, for someone whom the caller has identified.

    Then redirect to ``url_for("sign_in.home")``, or to an assignment: ``portal.assignment`` or
    ``staff.assignment``, with its ``name``. The cookie is ``SameSite=Lax`` and these pages refuse
    frames, so an LMS must open them in a window of their own.
    """
    sign_out()
    session["token"] = _sessions().issue(person, SESSION_LIFETIME)


def sign_out() -> None:
    if token := session.get("token"):
        _sessions().end(token)
    session.clear()
    g.pop("person", None)


def current_person() -> Person | None:
    """Checked anew for each request, so that revoking and leaving the roster act at once."""
    if "person" not in g:
        person = _sessions().holder(session["token"]) if "token" in session else None
        g.person = person if person and is_enrolled(person) else None
    found: Person | None = g.person
    return found


def signed_in() -> Person:
    return current_person() or abort(401)


def is_enrolled(person: Person) -> bool:
    student = student_of(person)
    if student is None:
        return person.is_staff
    return student.active and student.key not in current_site().in_doubt


def student_of(person: Person | None) -> Student | None:
    if person is None or person.is_staff:
        return None
    return current_site().course.students_by_key.get(person.subject)


def current_student() -> Student:
    return student_of(signed_in()) or abort(403)


def check_access() -> None:
    """Runs before every view."""
    current_site().course  # noqa: B018 - it raises if the site has stopped
    if request.endpoint is not None:  # otherwise the answer is "not found" anyway
        roles = admitted(current_app.view_functions[request.endpoint])
        if roles != ANYONE and signed_in().role not in roles:
            abort(403)


def _sessions() -> Tokens:
    return Tokens(current_site().database, "sessions")
