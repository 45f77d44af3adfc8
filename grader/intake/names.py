"""Whom the name of a file or folder points to."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from grader.formats.spreadsheets import fold, words
from grader.intake.tree import NOTEBOOK_SUFFIX
from grader.roster.ids import near_key
from grader.roster.model import Student, id_key
from grader.roster.search import describe

COPY_MARK = re.compile(r" ?\((\d{1,3})\)")
_LOGINS = ("username", "github", "student_id")
_TEAM_WORDS = ("team", "group", "grup", "takim")
_LONGEST_NAME = 8
_SHORTEST_KEY = 3
_NOBODY: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Claim:
    """What a name says about a submission."""

    students: tuple[str, ...] = ()
    """One key, those of a team, or none and a ``problem``."""
    problem: str | None = None
    whole: bool = False
    """The name says nothing else."""
    account: str | None = None
    """The LMS's own word for the sender, if an LMS made the name."""
    by_name: bool = False
    filename: str | None = None
    """What the student called the file, if the LMS added to that."""
    submitted_at: datetime | None = None
    late: bool = False
    serial: int = 0
    """Grows with each upload."""


Parts = Sequence[Collection[str]]
"""The lines and the cells' names of each notebook that another grader may have handed out."""


class Directory:
    """The roster, indexed by all that may stand for a student in a name."""

    def __init__(self, students: Sequence[Student], assignment: str, parts: Parts = ()) -> None:
        self.assignment, self.parts = assignment, parts
        self.students = {student.key: student for student in students}
        self._index: dict[tuple[str, str], set[str]] = defaultdict(set)
        for student in students:
            former = [each for each in student.former_ids if id_key(each) not in self.students]
            for kind, values in _labels(student, assignment, former).items():
                for value in filter(None, values):
                    self._index[kind, value].add(student.key)

    def having(self, kind: str, value: str) -> frozenset[str]:
        return frozenset(self._index.get((kind, value), _NOBODY))

    def login(self, text: str) -> frozenset[str]:
        """Those whose id, or else whose username or e-mail, is exactly this."""
        key = id_key(text)
        return frozenset([key]) if key in self.students else self.having("login", key)

    def stamped(self, student_id: str) -> frozenset[str]:
        """Those to whom a notebook with this id may have been handed: it is theirs, or it was."""
        return self.having("stamp", id_key(student_id))

    def claim(self, keys: Iterable[str], *, whole: bool = False, team: bool = False) -> Claim:
        found = sorted(keys)
        if team or len(found) == 1:
            return Claim(tuple(found), whole=whole)
        return Claim(problem=f"The name fits several students: {self.describe(found)}.")

    def describe(self, keys: Iterable[str]) -> str:
        return describe([self.students[key] for key in sorted(keys)])

    def read(self, name: str) -> Claim | None:
        """The claim of a name that a person chose, or ``None`` if it names nobody."""
        bare = COPY_MARK.sub("", name).strip()
        if exact := self.login(bare) or self.login(stem(name)):
            return self.claim(exact, whole=True)
        before, after = self._around_assignment(stem(name))
        # <class>-<assignment>-<username>, where the class may look like an id.
        if before and (claim := self._read_words(after)) and claim.whole:
            return claim
        return self._read_words([*before, "", *after] if before and after else before + after)

    def hints(self, name: str) -> frozenset[str]:
        """Those whom a name may mean, though it is too little to go by: ``ada``, ``7`` for 007."""
        before, after = self._around_assignment(stem(name))
        return _NOBODY.union(
            *(self.having("part", word) for word in before + after),
            *(self.having("near", near_key(word)) for word in before + after),
        )

    def mentions_assignment(self, name: str) -> bool:
        return sum(map(len, self._around_assignment(name))) < len(words(name))

    def _around_assignment(self, text: str) -> tuple[list[str], list[str]]:
        said, wanted = words(text), fold(self.assignment)
        for start, end in _spans(len(said)):
            if "".join(said[start:end]) == wanted:
                return said[:start], said[end:]
        return [], said

    def _read_words(self, said: list[str]) -> Claim | None:
        found: list[tuple[frozenset[str], bool]] = []
        used: list[range] = []
        for start, end in _spans(len(said)):
            part = said[start:end]
            if "" in part or any(start in span and end - 1 in span for span in used):
                continue
            # Digits are not joined up, or a date could spell an id.
            key = " ".join(part) if "".join(part).isdecimal() else "".join(part)
            people = self.having("key", key) | self.having("name", key)
            team = self.having("team", key)
            if (people or team) and len(key) >= _SHORTEST_KEY:
                found.append((people or team, not people))
                used.append(range(start, end))
        if not found:
            return None
        sets = [keys for keys, _ in found]
        rest = [word for i, word in enumerate(said) if word and not any(i in s for s in used)]
        if all(len(span) == 1 and said[span[0]].isalpha() for span in used):
            # "ali" is one student's login, but "ali_veli" may be another's name.
            sets += filter(None, (self.having("part", word) for word in rest))
        common = frozenset.intersection(*sets)
        if not common:
            return self.claim(_NOBODY.union(*sets))
        return self.claim(common, whole=not rest, team=all(is_team for _, is_team in found))


def stem(name: str) -> str:
    """A name without its extensions and a browser's ``(1)``."""
    bare = NOTEBOOK_SUFFIX.sub("", name)
    if bare == name:
        known = (
            r"\.(zip|py|csv|tsv|txt|dat|json|pdf|html?|docx?|xlsx?|png|jpe?g|rar|7z|tar|tar\.gz)$"
        )
        bare = re.sub(known, "", name, flags=re.IGNORECASE)
    return COPY_MARK.sub("", bare).strip()


def _spans(count: int) -> Iterable[tuple[int, int]]:
    """Runs of neighbouring words, the longest first."""
    lengths = range(min(count, _LONGEST_NAME), 0, -1)
    return ((start, start + n) for n in lengths for start in range(count - n + 1))


def _labels(student: Student, assignment: str, former: Sequence[str]) -> dict[str, list[str]]:
    """``former`` are the student's former ids that nobody else has now."""
    logins = [student.email, *former, *(student.aliases.get(alias, "") for alias in _LOGINS)]
    logins += [login.split("@")[0] for login in logins]
    name, team = words(student.name), fold(student.team)
    turns = [name[i:] + name[:i] for i in range(len(name))] if len(name) > 1 else []
    if len(name) > 2:
        turns += [[name[0], name[-1]], [name[-1], name[0]]]
    return {
        "login": [id_key(login) for login in logins],
        "key": [
            " ".join(words(text)) if fold(text).isdecimal() else fold(text)
            for text in (student.id, *logins)
        ],
        "name": ["".join(turn) for turn in turns],
        "part": [word for word in name if len(word) >= _SHORTEST_KEY and word.isalpha()],
        "stamp": list(student.keys),
        "near": [near_key(student.id)],
        "team": [word + team for word in _TEAM_WORDS if team] + [team] * (not team.isdecimal()),
        "canvas_id": [student.aliases.get("canvas_id", "")],
        "moodle": [student.aliases.get(f"moodle:{assignment}", "")],
    }
