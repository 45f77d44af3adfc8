"""The names that the specifications give, and reading what a platform sends."""

from collections.abc import Mapping
from typing import Any

_SPEC = "https://purl.imsglobal.org/spec/"
CLAIM = f"{_SPEC}lti/claim/"
LINKING_CLAIM = f"{_SPEC}lti-dl/claim/"
GRADES_CLAIM = f"{_SPEC}lti-ags/claim/endpoint"
MEMBERS_CLAIM = f"{_SPEC}lti-nrps/claim/namesroleservice"

SCORE_SCOPE = f"{_SPEC}lti-ags/scope/score"
COLUMNS_SCOPE = f"{_SPEC}lti-ags/scope/lineitem.readonly"
MEMBERS_SCOPE = f"{_SPEC}lti-nrps/scope/contextmembership.readonly"

VERSION = "1.3.0"
DUE_FIELD = "canvas_due_at"
LOGIN_PATH, KEYS_PATH = "/lti/login", "/lti/keys"
LAUNCH_PATH, CHOOSE_PATH = "/lti/launch", "/lti/choose"

Json = Mapping[str, Any]


def part(parent: object, name: str) -> Json:
    """An object within an object. Platforms send ``null`` or ``[]`` for an empty one."""
    found = parent.get(name) if isinstance(parent, dict) else None
    return found if isinstance(found, dict) else {}


def text(parent: object, name: str) -> str:
    """Blank if it is absent. Moodle sends some ids as numbers."""
    found = parent.get(name) if isinstance(parent, dict) else None
    return str(found) if type(found) in (str, int) else ""


def items(parent: object, name: str) -> list[Any]:
    found = parent.get(name) if isinstance(parent, dict) else None
    return found if isinstance(found, list) else []


def line(parent: object, name: str) -> str:
    """A short text to show or match. A variable that the platform left as ``$Name`` is blank."""
    shown = "".join(filter(str.isprintable, " ".join(text(parent, name).split())))[:255]
    return "" if shown.startswith("$") else shown
