"""Which of the roster's students a Gradescope account is."""

from collections.abc import Sequence
from dataclasses import dataclass

from grader.roster.model import Student, id_key


@dataclass(frozen=True)
class Account:
    name: str = ""
    email: str = ""
    sid: str = ""

    def __str__(self) -> str:
        return f"{self.name} (id {self.sid or 'none'}, {self.email or 'no e-mail'})"


def identify(account: Account, students: Sequence[Student]) -> Student | None:
    """Never by name. Nobody, if the id and the e-mail are of different students."""
    sid, email = id_key(account.sid), id_key(account.email)
    by_id = [s for s in students if s.key == sid] or [
        s for s in students if sid and sid == id_key(s.aliases.get("student_id", ""))
    ]
    by_email = [s for s in students if email and email == id_key(s.email)]
    found = [s for s in by_id if s in by_email] if by_id and by_email else by_id or by_email
    return found[0] if len(found) == 1 else None
