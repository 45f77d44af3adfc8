"""Which of the roster's students a Gradescope account is."""

from dataclasses import dataclass

from grader.roster.accounts import AccountMatcher
from grader.roster.model import Student


@dataclass(frozen=True)
class Account:
    name: str = ""
    email: str = ""
    sid: str = ""

    def __str__(self) -> str:
        return f"{self.name} (id {self.sid or 'none'}, {self.email or 'no e-mail'})"


def identify(account: Account, matcher: AccountMatcher) -> Student | None:
    """Never by name. Nobody, if the id and the e-mail are of different students."""
    return matcher.match(Student(account.sid, email=account.email)).student
