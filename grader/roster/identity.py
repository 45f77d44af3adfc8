"""Whether the ids of a roster still stand for the people that they stood for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from grader.formats.spreadsheets import fold, words
from grader.roster.columns import EMAIL
from grader.roster.ids import near_key
from grader.roster.model import Student, id_key
from grader.roster.sample import is_sample

_LOGINS = ("username", "student_id")
_ONE_SLIP = 0.8
"""How alike two words are, at least, when one is the other mistyped."""


@dataclass(frozen=True)
class IdChange:
    """``was`` is the student as remembered, and ``row`` the roster's row that does not fit."""

    was: Student
    row: Student

    @property
    def is_reuse(self) -> bool:
        """The id went to another person. Otherwise the person went to another id."""
        return self.was.key == self.row.key


def identity(row: Student, before: Student | None = None) -> Student:
    """What says who a student is. Where the row is blank, what was known ``before`` stands."""
    before = before or Student(row.id)
    aliases = {**account_cells(before), **account_cells(row)}
    known = Student(row.id, row.name or before.name, row.email or before.email, aliases=aliases)
    return known.formerly(*before.former_ids, *row.former_ids)


def account_cells(student: Student) -> dict[str, str]:
    """The student's ids in other systems, by roster column."""
    return {
        title: value
        for title, value in student.aliases.items()
        if title in (*_LOGINS, "github", "canvas_id") or title.startswith("moodle:")
    }


def is_another_person(was: Student, row: Student) -> bool:
    """Whether the row is more than a correction: neither the name nor the e-mail is as it was."""
    if _is_same_name(was, row):
        return False
    has_names, has_emails = _has_name(was) and _has_name(row), bool(was.email and row.email)
    if has_names and is_sample(was) and not row.is_invented:
        return True
    if has_emails and _is_same_mailbox(was, row):
        return False
    if has_names and has_emails:
        # A new surname often comes with a new address. The given name then starts them all.
        starts = ((words(was.name), words(row.name)), (words(was.email), words(row.email)))
        return any(old[:1] != new[:1] for old, new in starts)
    if account_cells(was).items() & account_cells(row).items():
        return False
    if has_names:
        return bool(was.email) or not _words_in_common(was, row)
    return has_emails


def id_changes(known: Mapping[str, Student], roster: Mapping[str, Student]) -> list[IdChange]:
    """The people of ``known`` who have another id now, then the ids that went to someone else."""
    reused = {
        key for key, row in roster.items() if key in known and is_another_person(known[key], row)
    }
    holders = defaultdict(list)
    for was in known.values():
        for label in _labels(was):
            holders[label].append(was)

    def former_selves(row: Student) -> Iterator[Student]:
        is_new = row.key in reused or row.key not in known
        for kind, value in sorted(_labels(row) - (set() if is_new else _labels(known[row.key]))):
            found = [was for was in holders[kind, value] if was.key != row.key]
            if len(found) != 1:  # what several have, such as none@example.edu, is nobody's
                continue
            (was,) = found
            is_gone = was.key in reused or was.key not in roster or not roster[was.key].active
            # 7 for 007, or her former id in an old copy of the roster, may be someone else's.
            if kind == "near" or (kind == "id" and value in was.keys - {was.key}):
                if is_new and is_gone and not is_another_person(was, row):
                    yield was
            elif (is_new and is_gone) or _is_same_name(was, row):
                yield was

    moved = {was.key: IdChange(was, row) for row in roster.values() for was in former_selves(row)}
    taken = (IdChange(known[key], roster[key]) for key in sorted(reused - moved.keys()))
    return [*moved.values(), *taken]


def _labels(student: Student) -> set[tuple[str, str]]:
    """What can show that two rows are one person. A name cannot."""
    labels = {("id", key) for key in student.keys} | {("near", near_key(student.id))}
    if EMAIL.fullmatch(student.email):
        labels.add(("email", id_key(student.email)))
    for title, value in account_cells(student).items():
        labels.add(("id" if title in _LOGINS else title, id_key(value)))
    return labels


def _has_name(student: Student) -> bool:
    """``Student 001`` is none, nor is ``??``, Excel's sign for letters that it cannot save."""
    said = words(student.name)
    return bool(said) and not (fold(student.id) in said and not student.id.isalpha())


def _is_same_name(one: Student, other: Student) -> bool:
    """In any order, with a slip of the hand, or with a part left out."""
    shorter = min(len(words(one.name)), len(words(other.name)))
    return fold(one.name) == fold(other.name) != "" or _words_in_common(one, other) >= shorter > 0


def _words_in_common(one: Student, other: Student) -> int:
    theirs = words(other.name)
    return sum(
        word in theirs or (word.isalpha() and bool(get_close_matches(word, theirs, 1, _ONE_SLIP)))
        for word in words(one.name)
    )


def _is_same_mailbox(one: Student, other: Student) -> bool:
    """The same address, or the same before the ``@`` unless that is only the id again."""
    old, new = (fold(each.email.partition("@")[0]) for each in (one, other))
    return id_key(one.email) == id_key(other.email) or old == new != fold(one.id)
