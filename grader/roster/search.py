"""The student whom a person means."""

from collections.abc import Sequence

from generator.errors import UserError
from grader.formats.spreadsheets import fold, words
from grader.roster.ids import name_key, near_key
from grader.roster.model import Student, id_key

_MAX_LISTED = 8


def find_student(students: Sequence[Student], text: str) -> Student:
    """By id, former id, e-mail, username, name or part of a name, in any case or accents."""
    key, name, parts = id_key(text), name_key(text), words(text)
    named = [s for s in students if parts and all(part in fold(s.name) for part in parts)]
    found = (
        [s for s in students if key == s.key]
        or [s for s in students if key in s.keys]
        or [s for s in students if key and key == id_key(s.email)]
        or [s for s in students if key and key == id_key(s.aliases.get("username", ""))]
        or [s for s in named if name == name_key(s.name)]
        or [s for s in named if set(parts) <= set(words(s.name))]
        or ([] if key.isdecimal() else named)
    )
    if len(found) == 1:
        return found[0]
    if found:
        raise UserError(f"{text!r} fits several students: {describe(found)}. Give the id.")
    near = [student for student in students if near_key(student.id) == near_key(text)]
    advice = f"Did you mean {describe(near)}?" if near else "Give an id, an e-mail or a name."
    raise UserError(f"No student in the roster matches {text!r}. {advice}")


def describe(students: Sequence[Student]) -> str:
    """``007 (Ada Yılmaz), 012 (Bora Kaya)``, for a message."""
    listed = ", ".join(f"{s.id} ({s.name})" if s.name else s.id for s in students[:_MAX_LISTED])
    more = len(students) - _MAX_LISTED
    return f"{listed} and {more} more" if more > 0 else listed
