"""Which student an account in another system is. A name can raise a doubt, but never decides."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from grader.formats.spreadsheets import words
from grader.roster.ids import near_key
from grader.roster.merging import identifiers
from grader.roster.model import Student, id_key
from grader.roster.search import describe


@dataclass(frozen=True)
class AccountMatch:
    candidates: list[Student]
    """All who have one of the account's identifiers."""
    student: Student | None = None
    doubt: str = ""
    """Why it is none of the candidates, if there are any."""


class AccountMatcher:
    def __init__(self, students: Iterable[Student]) -> None:
        self._owners: defaultdict[tuple[str, str], dict[str, Student]] = defaultdict(dict)
        for student in students:
            for label in identifiers(student):
                self._owners[label][student.key] = student

    def match(self, account: Student, *, official: bool = False) -> AccountMatch:
        """The one student who has all of the account's identifiers that the roster knows.

        ``account`` is the person as the other system has them; leave blank what must not count.
        ``official`` ids must all agree with the roster's, and two that do outweigh another name.
        """
        owners = [found for label in sorted(identifiers(account)) if (found := self._owners[label])]
        candidates = list({key: each for found in owners for key, each in found.items()}.values())
        fitting = [each for each in candidates if all(each.key in found for found in owners)]
        if len(fitting) != 1:
            doubt = f"its ids are of several students: {describe(candidates)}" if owners else ""
            return AccountMatch(candidates, doubt=doubt)
        if other := _difference(fitting[0], account, official):
            return AccountMatch(candidates, doubt=f"it is of {describe(fitting)}, but has {other}")
        return AccountMatch(candidates, fitting[0])


def _difference(known: Student, account: Student, official: bool) -> str | None:
    """What the account has and the student has not. E-mails may differ: people have several."""
    if official:
        for alias in ("canvas_id", "username"):
            ours, theirs = known.aliases.get(alias), account.aliases.get(alias)
            if ours and theirs and id_key(ours) != id_key(theirs):
                return f"the {alias} {theirs}, not {ours}"
        ids = {near_key(value) for kind, value in identifiers(known) if kind == "id"}
        if account.id and near_key(account.id) not in ids:
            return f"the id {account.id}"
        if len({value for _, value in identifiers(known) & identifiers(account)}) > 1:
            return None
    shared_words = set(words(known.name)) & set(words(account.name))
    return f"the name {account.name}" if known.name and account.name and not shared_words else None
