"""Marking sheets as they come back. What is clear is entered; the rest is reported, row by row."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from grader.course import Assignment
from grader.course.gradebook.facts import Comment, Marked, Regrade
from grader.course.gradebook.journal import Entry
from grader.formats.spreadsheets import Row, Table, fold, parse_number, read_table
from grader.marking.model import Mark
from grader.policy import Attempt, Grade, grades
from grader.policy.decisions import LONGEST_COMMENT, Decisions
from grader.roster.ids import name_key, near_key
from grader.term.deciding import deciding
from grader.term.sheet_refs import Ref, comment_digest, points_digest

_COLUMNS = ("id", "name", "answer", "points", "comment", "marker", "ref")
_DATE = re.compile(
    r"0\d[./]\d\d?|\d+[-/ .]\d+[-/ .]\d+.*|\d+[-/. ]*[^\W\d]{3,}.*|\D{3,}[-/. ]\d+|4\d{4}"
)
_SUMS = ("total", "totals", "sum", "mean", "average", "toplam", "ortalama")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?e\+\d+", re.IGNORECASE)


@dataclass
class Returned:
    entered: int = 0
    """Answers that were given points or a comment."""
    unchanged: int = 0
    """Rows left as they went out, or entered before."""
    conflicts: list[str] = field(default_factory=list)
    """Each names its file and line. Nothing from such a row is entered."""


@dataclass(frozen=True)
class _Edit:
    """What a marker changed in one row. ``None`` is no change."""

    place: str
    marker: str
    ref: Ref
    grade: Grade
    attempt: Attempt
    mark: Mark
    points: float | None
    comment: str | None

    def __str__(self) -> str:
        return f"{self.place} ({self.grade.student.id}, {self.mark.key})"


class _RowError(Exception):
    pass


def import_marks(
    assignment: Assignment,
    paths: Sequence[Path],
    why: str = "",
    *,
    overwrite: bool = False,
    dry_run: bool = False,
) -> Returned:
    """``overwrite`` lets a sheet replace a mark that someone changed after it went out."""
    returned = Returned()
    tables = [
        read_table(path, _is_header, "the `points` and `ref` columns of a marking sheet")
        for path in paths
    ]
    with deciding(assignment, why=why) as decisions:
        by_answer: defaultdict[tuple[int, str], list[_Edit]] = defaultdict(list)
        for edit in _edits(decisions, tables, returned):
            by_answer[edit.ref.submission, edit.mark.key].append(edit)
        for edits in by_answer.values():
            clash = _disagreement(edits) or (not overwrite and _changed_since(decisions, edits))
            if clash:
                returned.conflicts.append(clash)
            elif _enter(decisions, edits, dry_run):
                returned.entered += 1
            else:
                returned.unchanged += len(edits)
    return returned


def _is_header(row: Row) -> bool:
    return row.find("points") is not None and row.find("ref") is not None


def _edits(decisions: Decisions, tables: Sequence[Table], returned: Returned) -> Iterator[_Edit]:
    owners: defaultdict[int, list[Grade]] = defaultdict(list)
    for grade in grades(decisions.assignment):
        for attempt in grade.attempts:
            owners[attempt.original.id].append(grade)
    names = {name_key(student.name) for student in decisions.assignment.course.students} - {""}
    for table in tables:
        columns = {name: table.header.find(name) for name in _COLUMNS}
        titles = list(map(fold, table.header.values))
        if twice := [name for name in _COLUMNS if titles.count(name) > 1]:
            returned.conflicts.append(f"{table.path} has two `{twice[0]}` columns. Remove one.")
            continue
        for row in table.rows:
            cells = {name: row.get(column) for name, column in columns.items()}
            try:
                edit = _edit(table.where(row), cells, owners, names)
            except _RowError as error:
                returned.conflicts.append(f"{table.where(row)}: {error}")
                continue
            if edit:
                yield edit
            else:
                returned.unchanged += bool(cells["ref"])


def _edit(
    place: str, cells: dict[str, str], owners: dict[int, list[Grade]], names: set[str]
) -> _Edit | None:
    typed, ref = cells["points"].strip("-–— "), Ref.read(cells["ref"])
    if not (typed or cells["comment"]):
        return None
    if ref is None:
        if not (cells["answer"] or cells["ref"]) and fold(cells["id"] + cells["name"]) in _SUMS:
            return None
        raise _RowError(
            "its `ref` is missing or changed, so whose answer it is cannot be told. Copy that "
            "cell back, or use `fitgrade mark`."
        )
    points = _number(cells["points"]) if typed else None
    new_points = None if points_digest(points) == ref.points else points
    is_new_comment = cells["comment"] and comment_digest(cells["comment"]) != ref.comment
    if new_points is None and not is_new_comment:
        return None
    grade, attempt, mark = _subject(ref, cells, owners, names)
    if new_points is not None and not 0 <= new_points <= mark.max_points:
        raise _RowError(f"{mark.key} takes from 0 to {mark.max_points:g} points, not {points:g}.")
    if len(cells["comment"]) > LONGEST_COMMENT:
        raise _RowError(f"a comment takes up to {LONGEST_COMMENT:,} characters. Shorten it.")
    comment = cells["comment"].replace("\r\n", "\n") if is_new_comment else None
    return _Edit(place, cells["marker"], ref, grade, attempt, mark, new_points, comment)


def _number(text: str) -> float:
    if _DATE.fullmatch(text):
        raise _RowError(
            f"the points, {text[:40]!r}, look like a date, which a spreadsheet makes of 1.5 where "
            "it expects 1,5. Format the cell as a number and type them again."
        )
    try:
        return parse_number(text)
    except ValueError as error:
        raise _RowError(f"{text[:40]!r} under `points` {error}.") from None


def _subject(
    ref: Ref, cells: dict[str, str], owners: dict[int, list[Grade]], names: set[str]
) -> tuple[Grade, Attempt, Mark]:
    """The answer that a row is about, if the row and the gradebook still agree on that."""
    team = owners.get(ref.submission, [])
    found = (
        (attempt, mark)
        for grade in team[:1]
        for attempt in grade.attempts
        if attempt.original.id == ref.submission
        for mark in attempt.assessment.marks
        if Ref.of(attempt, mark).answer == ref.answer
    )
    attempt, mark = next(found, (None, None))
    if attempt is None or mark is None:
        raise _RowError(
            "it is for no answer of this assignment's students. The sheet is another "
            "assignment's, the student has left, or the answer was dropped."
        )
    grade = next((each for each in team if _fits(each, cells, names)), None)
    if grade is None or fold(cells["answer"]) not in ("", fold(mark.key)):
        said = ", ".join(filter(None, (cells["id"], cells["name"], cells["answer"])))
        raise _RowError(
            f"it says {said[:200]}, but its `ref` is for {team[0].student.id}, {mark.key}. Were "
            "some columns sorted without the others?"
        )
    if not _may_count(grade, attempt):
        raise _RowError(
            f"{grade.student.id} has handed in again since, and this attempt no longer counts. "
            "Send out a new sheet."
        )
    if Ref.of(attempt, mark).work != ref.work:
        raise _RowError(
            f"{grade.student.id}'s {mark.key}, or what it is worth, has changed since the sheet "
            "went out. Send out a new sheet."
        )
    return grade, attempt, mark


def _fits(grade: Grade, cells: dict[str, str], names: set[str]) -> bool:
    """A spreadsheet drops an id's zeros, rounds a long one, and garbles names. That is no clash."""
    typed, name = re.sub(r"[.,]0+$", "", cells["id"]), name_key(cells["name"])
    is_same_id = near_key(typed) == near_key(grade.student.id) or _ROUNDED_ID.fullmatch(typed)
    is_another_name = name in names and name != name_key(grade.student.name)
    return bool(is_same_id or not typed) and not is_another_name


def _may_count(grade: Grade, attempt: Attempt) -> bool:
    """Under the rule of the best attempt, entering a mark can itself change which one counts."""
    return grade.counted is None or grade.counted.number <= attempt.number


def _disagreement(edits: Sequence[_Edit]) -> str | None:
    points = {points_digest(e.points) for e in edits if e.points is not None}
    comments = {comment_digest(e.comment) for e in edits if e.comment}
    if len(points) < 2 and len(comments) < 2:
        return None
    if len(points) > 1:
        rows = "; ".join(f"{e} says {e.points:g}" for e in edits if e.points is not None)
    else:
        rows = "; ".join(f"{e} says {e.comment[:80]!r}" for e in edits if e.comment)
    return f"Rows disagree: {rows}. Make them agree, or use `fitgrade mark`."


def _changed_since(decisions: Decisions, edits: Sequence[_Edit]) -> str | None:
    for edit in edits:
        mark, today = edit.mark, Ref.of(edit.attempt, edit.mark)
        if edit.points is not None and today.points not in (
            edit.ref.points,
            points_digest(edit.points),
        ):
            standing = "withdrawn" if mark.points is None else f"set to {mark.points:g}"
            clash = f"says {edit.points:g}, but the points were {standing}"
        elif edit.comment and today.comment not in (edit.ref.comment, comment_digest(edit.comment)):
            clash = f"has a comment, but the comment was changed to {mark.comment[:80]!r}"
        else:
            continue
        journal = decisions.assignment.course.gradebook.journal
        keys = {edit.grade.student.key, edit.attempt.original.student or ""}
        entries = journal.entries(decisions.assignment.name, *keys)
        related: list[Entry[Any]] = [
            *entries.of(Marked, answer=mark.key),
            *entries.of(Comment, answer=mark.key),
            *entries.of(Regrade),
        ]
        last = max(related, key=lambda entry: entry.id, default=None)
        by = f" by {last.who}" if last else ""
        return f"{edit} {clash}{by} after the sheet went out. To replace that, pass --overwrite."
    return None


def _enter(decisions: Decisions, edits: Sequence[_Edit], dry_run: bool) -> bool:
    """Whether these rows, which agree, hold anything new."""

    def by(edit: _Edit) -> Decisions:
        why = "; ".join(filter(None, (decisions.why, edit.place)))
        return replace(decisions, who=edit.marker or decisions.who, why=why)

    today = Ref.of(edits[0].attempt, edits[0].mark)
    marked = [e for e in edits if e.points is not None and points_digest(e.points) != today.points]
    commented = [e for e in edits if e.comment and comment_digest(e.comment) != today.comment]
    if not dry_run:
        for edit in marked[:1]:
            by(edit).mark(edit.attempt, edit.mark.key, edit.points)
        for edit in commented[:1]:
            by(edit).comment(edit.grade, edit.comment, edit.mark.key)
    return bool(marked or commented)
