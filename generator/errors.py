"""The errors that are shown to a person, as one message with no traceback."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path

_ANY_SLIP = "Mend the solution there."
_USUAL_SLIPS = {
    "'mappingproxy' object has no attribute": 'Take a column with brackets: table["name"].',
    "is read-only": "Work on a copy: the data are shared by every answer.",
    "missing 1 required positional argument: 'function'": "Write the decorator with no brackets.",
    **dict.fromkeys(
        ("'Draw'", "'Step'", "'Answer'"), "To use another function's value, name it as a parameter."
    ),
}


class UserError(Exception):
    """Something the user can mend. The message names the file, the cause and the next step."""


class AuthorError(UserError):
    """A fault in an exercise's solution or statement. It is never charged to a student."""


def blame(error: BaseException, solution: Path) -> AuthorError:
    """``error`` as a message that points to the solution's last line that ran."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == str(solution)]
    line = own[-1].lineno if own else getattr(error, "lineno", None)
    place = f"{solution}, line {line}" if line else str(solution)
    if isinstance(error, UserError):
        return AuthorError(f"{place}: {error}")
    cause = str(error.msg if isinstance(error, SyntaxError) else error).rstrip(".")
    advice = next((text for sign, text in _USUAL_SLIPS.items() if sign in cause), _ANY_SLIP)
    return AuthorError(f"{place}: {type(error).__name__}: {cause}. {advice}")


def suggest(name: str, known: Iterable[str]) -> str:
    """The next step after a name that is not one of ``known``."""
    names = sorted(known)
    close = difflib.get_close_matches(name, names, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from: {', '.join(names)}."
