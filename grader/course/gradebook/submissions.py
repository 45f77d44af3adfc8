"""Every submission, as it was received."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Literal, TypeVar, TypeVarTuple

from grader.course.gradebook.contents import Contents
from grader.course.gradebook.database import Database, from_text, to_json, to_text
from grader.course.gradebook.results import OVER_A_LIMIT
from grader.formats.notebooks import read_notebook
from grader.formats.notebooks.model import Notebook, UnreadableError
from grader.limits import limited

if TYPE_CHECKING:
    from grader.intake.model import Arrival

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


Content = tuple[tuple[str, str], ...]
Upload = Literal["taken", "refused"]
"""What the site did with a file. One that it refused is kept only as evidence."""

_NOT_ASIDE = (
    "(SELECT value FROM journal WHERE journal.assignment = submissions.assignment "
    "AND kind = 'set_aside' AND subject = submissions.id || '' ORDER BY journal.id DESC LIMIT 1) "
    "IS NOT 'true'"
)


@dataclass(frozen=True)
class Submission:
    id: int
    assignment: str
    student: str | None
    owner: str | None
    source: str
    notebook: str | None
    files: Mapping[str, str]
    """Each file's digest, by name."""
    problem: str | None
    submitted_at: datetime | None
    received_at: datetime
    late: bool
    rank: tuple[int, ...]
    corrects: int | None
    """For a copy that staff corrected, the original."""
    deduction: float
    doubt: str | None
    saved_at: datetime | None
    """When its file was last written, if that is known."""
    upload: Upload | None
    left_out: str
    """The names of files that were handed in, but not stored."""
    in_exam: bool
    """The assignment was an exam when it came, whatever it is now."""

    @property
    def why_unclaimed(self) -> str:
        return " ".join(filter(None, [self.doubt, self.problem]))

    @property
    def content(self) -> Content:
        return content_of(self.notebook, self.files)

    @property
    def sequence(self) -> tuple[datetime, tuple[int, ...], int]:
        """Sorts attempts, oldest first."""
        return self.submitted_at or self.received_at, self.rank, self.id

    @property
    def serial(self) -> int:
        """The LMS's number for the upload, which grows with time; 0 or less if it gave none."""
        return self.rank[0] if self.rank else 0


def content_of(notebook: str | None, digests: Mapping[str, str]) -> Content:
    """The files, whatever the notebook is called."""
    return tuple(sorted(("" if name == notebook else name, each) for name, each in digests.items()))


def oldest_first(submissions: Iterable[Submission]) -> list[Submission]:
    """Numbered uploads keep the LMS's order, whichever download was graded first."""
    ordered = sorted(submissions, key=lambda each: each.sequence)
    places = [at for at, each in enumerate(ordered) if each.serial > 0 and not each.submitted_at]
    numbered = sorted((ordered[at] for at in places), key=lambda each: each.serial)
    for at, submission in zip(places, numbered, strict=True):
        ordered[at] = submission
    return ordered


@dataclass(frozen=True)
class Submissions:
    database: Database

    def add(
        self,
        assignment: str,
        arrival: "Arrival",
        owner: str | None,
        received_at: datetime,
        corrects: int | None = None,
        deduction: float = 0,
        upload: Upload | None = None,
        in_exam: bool = False,
    ) -> Submission:
        files, left_out = file_digests(arrival.files), ", ".join(arrival.left_out[:10])
        with self.database.transaction():
            for name, content in arrival.files.items():
                Contents(self.database).add(files[name], content)
            added = self.database.one(
                f"INSERT INTO submissions VALUES (NULL{', ?' * 18}) RETURNING *",
                *(assignment, arrival.student, owner, arrival.source, arrival.notebook),
                *(to_json(files), arrival.problem, to_text(arrival.submitted_at)),
                *(to_text(received_at), arrival.late, to_json(arrival.order), corrects, deduction),
                *(arrival.doubt, to_text(arrival.saved_at), upload, left_out, in_exam),
            )
        return _submission(added)

    def get(self, submission: int) -> Submission | None:
        return next(iter(self._where("id = ?", submission)), None)

    def of(
        self, assignment: str, student: str | None, owner: str | None = None
    ) -> list[Submission]:
        """A student's and, given its ``owner``, their team's, oldest first.

        For the student ``None``: those that nobody has claimed.
        """
        own = self._where("assignment = ? AND student IS ?", assignment, student)
        shared = self._where("assignment = ? AND owner = ?", assignment, owner) if owner else []
        return oldest_first({s.id: s for s in own + shared}.values())

    def any(self, assignment: str) -> bool:
        sql = "SELECT 1 FROM submissions WHERE assignment = ? LIMIT 1"
        return self.database.one(sql, assignment) is not None

    def assignments(self) -> list[str]:
        """Those with any work."""
        return [
            row[0] for row in self.database.execute("SELECT DISTINCT assignment FROM submissions")
        ]

    def all(self, assignment: str) -> list[Submission]:
        return self._where("assignment = ? ORDER BY id", assignment)

    def ungraded(self, assignment: str) -> list[Submission]:
        """Those with an owner and no result yet, and those that failed through our fault."""
        return self._where(
            "assignment = ? AND student IS NOT NULL AND NOT EXISTS (SELECT 1 FROM results "
            f"WHERE submission = submissions.id AND status != 'failed') AND {_NOT_ASIDE} "
            "ORDER BY id",
            assignment,
        )

    def ungraded_uploads(self) -> list[tuple[int, str]]:
        """The id and assignment of each that the site has to grade, the untried ones first."""
        return self.database.execute(
            "SELECT id, assignment FROM submissions LEFT JOIN results ON submission = id "
            "WHERE upload IS NOT NULL AND (status IS NULL OR status = 'failed' AND digest != ?) "
            f"AND {_NOT_ASIDE} ORDER BY status IS NOT NULL, id",
            OVER_A_LIMIT,
        ).fetchall()

    def unsearched_uploads(self, assignment: str) -> list[int]:
        """The ids of those that are marked, but have not been searched for their slips."""
        rows = self.database.execute(
            "SELECT id FROM submissions JOIN results ON submission = id WHERE assignment = ? "
            f"AND upload IS NOT NULL AND {_NOT_ASIDE} "
            "AND json_extract(assessment, '$.awaits_search')",
            assignment,
        )
        return [row[0] for row in rows]

    def graded_uploads(self, quiet_since: datetime) -> dict[str, int]:
        """How many are graded, for each assignment that has had no upload since then."""
        rows = self.database.execute(
            "SELECT assignment, sum(status IS 'graded') FROM submissions "
            "LEFT JOIN results ON submission = id WHERE upload IS NOT NULL "
            "GROUP BY assignment HAVING max(received_at) < ?",
            to_text(quiet_since),
        )
        return dict(rows.fetchall())

    def uploaded_bytes(self, assignment: str, student: str) -> int:
        """The room that a student's uploads take, with what running them gave."""
        row = self.database.one(
            "WITH theirs AS (SELECT id, files FROM submissions "
            "WHERE assignment = ? AND student = ? AND upload IS NOT NULL) "
            "SELECT (SELECT total(length(content)) FROM contents "
            "WHERE digest IN (SELECT value FROM theirs, json_each(theirs.files))) "
            "+ (SELECT total(length(files)) FROM theirs) "
            "+ (SELECT total(length(capture) + length(cells_html)) FROM runs "
            "WHERE submission IN (SELECT id FROM theirs))",
            *(assignment, student),
        )
        return int(row[0])

    def is_set_aside(self, submission: int) -> bool:
        """By the staff."""
        sql = f"SELECT 1 FROM submissions WHERE id = ? AND NOT ({_NOT_ASIDE})"
        return self.database.one(sql, submission) is not None

    def files(self, submission: Submission) -> dict[str, bytes]:
        return {name: self.content(submission, name) for name in submission.files}

    def content(self, submission: Submission, name: str) -> bytes:
        return Contents(self.database).get(submission.files[name])

    def glance(
        self,
        submission: Submission,
        function: Callable[[Notebook, *Arguments], T],
        *arguments: *Arguments,
    ) -> T:
        """``function(notebook, *arguments)``, under limits. Raises `OverLimitError`.

        A submission with no notebook that can be read has an empty one.
        """
        content = self.content(submission, submission.notebook) if submission.notebook else b""
        return limited("glance", _on_notebook, content, function, arguments)

    def assign(self, submission: int, student: str | None, owner: str | None) -> None:
        """Say whose it is. It is then graded afresh, against that student's data."""
        with self.database.transaction():
            sql = "UPDATE submissions SET student = ?, owner = ? WHERE id = ?"
            self.database.execute(sql, student, owner, submission)
            for table in ("results", "runs", "evidence", "choices_marked"):
                self.database.execute(f"DELETE FROM {table} WHERE submission = ?", submission)

    def _where(self, condition: str, *parameters: object) -> list[Submission]:
        rows = self.database.execute(f"SELECT * FROM submissions WHERE {condition}", *parameters)
        return [_submission(row) for row in rows]


def _on_notebook(content: bytes, function: Callable[..., T], arguments: Sequence[object]) -> T:
    try:
        notebook = read_notebook(content)
    except UnreadableError:
        notebook = Notebook(())
    return function(notebook, *arguments)


def file_digests(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in sorted(files.items())}


def _submission(row: sqlite3.Row) -> Submission:
    decoded = {
        "files": json.loads(row["files"]),
        "submitted_at": from_text(row["submitted_at"]),
        "received_at": from_text(row["received_at"]),
        "saved_at": from_text(row["saved_at"]),
        "late": bool(row["late"]),
        "in_exam": bool(row["in_exam"]),
        "rank": tuple(json.loads(row["rank"])),
    }
    return Submission(**(dict(row) | decoded))
