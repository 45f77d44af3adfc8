"""Adding an export's students to a roster. What is in doubt is reported and left alone."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from grader.formats.spreadsheets import words
from grader.roster.identity import is_another_person
from grader.roster.ids import id_fault, name_key, near_key
from grader.roster.model import Student, id_key
from grader.roster.search import describe


@dataclass
class Merge:
    students: list[Student]
    added: list[Student] = field(default_factory=list)
    changed: dict[str, list[str]] = field(default_factory=dict)
    """What changed, by the student's id."""
    skipped: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


class _ConflictError(Exception):
    """A row cannot be placed without a guess."""


def merge(
    roster: Sequence[Student], rows: Sequence[tuple[int, Student]], *, from_lms: bool
) -> Merge:
    """``rows`` are line numbers and students, whose id is blank if the export has none."""
    merger = _Merger(roster, [student for _, student in rows], from_lms)
    for line, row in rows:
        try:
            merger.take(line, row)
        except _ConflictError as conflict:
            who = " ".join(filter(None, [row.id, row.name or row.email]))
            merger.result.skipped.append(f"line {line} ({who}): {conflict}")
    return replace(merger.result, students=list(merger.students.values()))


class _Merger:
    def __init__(self, roster: Sequence[Student], rows: Sequence[Student], from_lms: bool) -> None:
        self.result = Merge([])
        self.students: dict[str, Student] = {}
        self._index: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._from_lms = from_lms
        self._listed = {row.key for row in rows}
        self._names = Counter(name_key(row.name) for row in rows)
        self._lines: dict[str, int] = {}
        for student in roster:
            self._put(student)

    def take(self, line: int, row: Student) -> None:
        known = self._by_identifier(row) or self._by_former_id(row) or self._by_name(line, row)
        student = self._updated(line, known, row) if known else self._new(line, row)
        self._lines.setdefault(student.key, line)
        self._put(student)

    def _put(self, student: Student) -> None:
        self.students[student.key] = student
        near = {("near", near_key(student.id)), ("name", name_key(student.name))}
        former = {("former", id_key(each)) for each in student.former_ids}
        for label in identifiers(student) | near | former:
            self._index[label].add(student.key)

    def _having(self, *labels: tuple[str, str]) -> list[Student]:
        keys = {key for label in labels if label[1] for key in self._index.get(label, ())}
        return [self.students[key] for key in sorted(keys)]

    def _by_identifier(self, row: Student) -> Student | None:
        found = self._having(*identifiers(row))
        if len(found) > 1:
            raise _ConflictError(f"its ids and e-mail are of different students: {describe(found)}")
        return found[0] if found else None

    def _by_former_id(self, row: Student) -> Student | None:
        """An export may be older than a change of id, or the id may be someone else's by now."""
        found = self._having(("former", row.key))
        return next((each for each in found if not is_another_person(each, row)), None)

    def _by_name(self, line: int, row: Student) -> Student | None:
        """A name will do only if the row has no id, and nothing tells the two apart."""
        name = name_key(row.name)
        found = [
            student
            for student in self._having(("name", name))
            if student.key not in self._lines and not _differences(student, row)
        ]
        if row.id or not found:
            return None
        if len(self._having(("name", name))) > 1 or self._names[name] > 1:
            raise _ConflictError(
                f"only its name links it to {describe(found)}, and two students have that name. "
                "Enter their e-mails or LMS ids in roster.csv"
            )
        self.result.remarks.append(f"line {line}: matched to {describe(found)} by name alone")
        return found[0]

    def _new(self, line: int, row: Student) -> Student:
        student = replace(row, id=row.id or self._made_id(row))
        if fault := id_fault(student.id):
            raise _ConflictError(f"the id {student.id!r} {fault}")
        if student.key in self.students:
            raise _ConflictError(f"{describe([self.students[student.key]])} has this id")
        near = self._having(("near", near_key(student.id)))
        # An export that lists both 007 and 7 knows them as two students.
        if any(other.key not in self._listed and other.key not in self._lines for other in near):
            raise _ConflictError(
                f"the id is nearly that of {describe(near)}. If they are one student, spell the id "
                "as roster.csv does; if two, add this one to roster.csv"
            )
        for likeness, others in (
            ("nearly the id", near),
            ("the name", self._having(("name", name_key(row.name)))),
        ):
            if others:
                self.result.remarks.append(
                    f"line {line}: {student.id} has {likeness} of {describe(others)}; both are kept"
                )
        if not row.id and any(self._listed):
            self.result.remarks.append(
                f"line {line}: it has no id, so it got {student.id}. `fitgrade rename` changes that"
            )
        self.result.added.append(student)
        return student

    def _made_id(self, row: Student) -> str:
        login, canvas = row.aliases.get("username") or row.email, row.aliases.get("canvas_id")
        options = [login.split("@")[0], login, canvas and f"canvas-{canvas}"]
        for option in filter(None, options):
            if not id_fault(option) and not self._having(("near", near_key(option))):
                return option
        raise _ConflictError("it has no id, username or e-mail to use, and no known student's name")

    def _updated(self, line: int, known: Student, row: Student) -> Student:
        aliases = dict(row.aliases)
        if known.name and row.name and not set(words(known.name)) & set(words(row.name)):
            agreeing = identifiers(known) & identifiers(row)
            if len({value for _, value in agreeing}) < 2:
                raise _ConflictError(
                    f"its id or e-mail is that of {describe([known])}. If the id has gone to "
                    "another person, first give the old one a spare id, with `fitgrade rename`"
                )
        differences = _differences(known, row)
        if "canvas_id" in differences or (differences and known.key in self._lines):
            raise _ConflictError(f"{describe([known])} has another {differences[0]}")
        if row.id and ("id", row.key) not in identifiers(known):
            if near_key(row.id) == near_key(known.id) or row.key in known.keys:
                self.result.remarks.append(f"line {line}: {row.id} is kept as {known.id}")
            elif known.key in self._lines or not (self._from_lms or _has_made_id(known)):
                command = shlex.join(["fitgrade", "rename", known.id, row.id])
                raise _ConflictError(
                    f"its e-mail or username is that of {describe([known])}. If their id has "
                    f"changed, run `{command}`"
                )
            else:
                aliases["student_id"] = row.id  # The id stays: the student's data are drawn by it.
        for title, old, new in (
            ("name", name_key(known.name), name_key(row.name)),
            ("email", id_key(known.email), id_key(row.email)),
        ):
            if old and new and old != new:
                self.result.remarks.append(
                    f"line {line}: {known.id} keeps the {title} {getattr(known, title)}, "
                    f"not {getattr(row, title)}"
                )
        updated = replace(
            known,
            name=known.name or row.name,
            email=known.email or row.email,
            language=row.language or known.language,
            team=row.team or known.team,
            active=known.active and row.active,
            aliases={**known.aliases, **aliases},
        )
        before = known.cells
        for title, value in updated.cells.items():
            if value != before.get(title, ""):
                was = f" (was {before[title]})" if before.get(title) else ""
                self.result.changed.setdefault(known.id, []).append(f"{title} {value}{was}")
        return updated


def identifiers(student: Student) -> set[tuple[str, str]]:
    """What only this student can have. A username may serve as an id, and the other way round."""
    labels = {("id", student.id), ("email", student.email)}
    for alias, value in student.aliases.items():
        if alias in ("username", "student_id"):
            labels.add(("id", value))
        elif alias == "canvas_id" or alias.startswith("moodle:"):
            labels.add((alias, value))
    return {(kind, id_key(value)) for kind, value in labels if value}


def _differences(known: Student, row: Student) -> list[str]:
    old, new = known.cells, row.cells
    return [
        title
        for title, value in new.items()
        if title in ("email", "username", "canvas_id") or title.startswith("moodle:")
        if value and old.get(title) and id_key(value) != id_key(old[title])
    ]


def _has_made_id(student: Student) -> bool:
    logins = (student.email, student.aliases.get("username", ""))
    made = (*logins, *(login.split("@")[0] for login in logins))
    return student.key in map(id_key, made) or student.key.startswith("canvas-")
