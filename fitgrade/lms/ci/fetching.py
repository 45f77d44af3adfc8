"""From students' repositories to a folder of zips, which holds no token, and on to arrivals."""

import json
import math
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, takewhile
from pathlib import Path

from fitgrade.lms.ci.git import OUR_EMAIL, GitError, Repository, cloned, repositories
from generator.files import write_whole
from grader.course import Assignment
from grader.course.gradebook.database import now
from grader.intake import Arrival, from_upload
from grader.intake.problems import MAX_SUBMISSION_BYTES, NO_NOTEBOOK
from grader.policy import Grade, grade_of
from grader.policy.uploads import may_hold_work
from grader.roster.model import Student

_INDEX = "index.json"
_AT_ONCE = 4
_MOST_BACK = 20


@dataclass(frozen=True)
class Fetched:
    attempts: list[tuple[str, str, str]] = field(default_factory=list)
    """The student's key, the commit, and its time."""
    problems: dict[str, str] = field(default_factory=dict)
    """By the student's id."""


@dataclass(frozen=True)
class _Snapshot:
    commit: str
    at: datetime
    archive: bytes
    arrival: Arrival

    @property
    def notebook(self) -> bytes | None:
        return self.arrival.files.get(self.arrival.notebook or "")


def fetch(assignment: Assignment, pattern: str, folder: Path) -> Fetched:
    """Each repository as it stood at its student's deadline, and now if the notebook changed."""
    fetched = Fetched()

    def fetch_one(address: str | GitError, grade: Grade) -> list[tuple[str, str]]:
        with cloned(address) as repository:
            snapshots = _attempts(repository, assignment, grade)
        for each in snapshots:
            write_whole(folder / f"{each.commit}.zip", each.archive)
        return [(each.commit, each.at.isoformat()) for each in snapshots]

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        started = [
            (student, pool.submit(fetch_one, address, grade_of(assignment, student)))
            for student, address in repositories(assignment, pattern)
        ]
        for student, future in started:
            try:
                fetched.attempts.extend((student.key, *each) for each in future.result())
            except GitError as error:
                fetched.problems[student.id] = str(error)
    write_whole(folder / _INDEX, json.dumps(vars(fetched), indent=1))
    return fetched


def read_fetched(folder: Path) -> Fetched:
    index = folder / _INDEX
    return Fetched(**json.loads(index.read_bytes())) if index.exists() else Fetched()


def arrivals(assignment: Assignment, folder: Path) -> Iterator[Arrival]:
    for student, commit, at in read_fetched(folder).attempts:
        content = (folder / f"{commit}.zip").read_bytes()
        arrival = from_upload(
            f"{commit[:12]}.zip", content, student, assignment.name, assignment.editions.parts()
        )
        yield replace(arrival, submitted_at=datetime.fromisoformat(at))


def _attempts(repository: Repository, assignment: Assignment, grade: Grade) -> list[_Snapshot]:
    tip = repository.tip()
    if tip is None:
        return []
    history = re.findall(r"^(\w+) (\d+)$", _log(repository, "%H %ct", tip), re.MULTILINE)
    limit = grade.due.timestamp() + assignment.grace.total_seconds() if grade.due else math.inf
    on_time = [commit for commit, at in history if int(at) <= limit]
    since = list(takewhile(lambda commit: [commit] != on_time[:1], (each for each, _ in history)))
    snapshots = [
        each
        for commits in (on_time, since)
        for each in _back_to_work(repository, assignment, grade.student, commits)
    ]
    # A late change to some other file must not make the work late.
    return snapshots[:1] if len({each.notebook for each in snapshots}) == 1 else snapshots


def _back_to_work(
    repository: Repository, assignment: Assignment, student: Student, commits: list[str]
) -> list[_Snapshot]:
    """The first commit's notebook; and before it, if that holds no work, the last one that does."""
    snapshots = (_snapshot(repository, assignment, each) for each in commits[:_MOST_BACK])
    newest = next(snapshots, None)
    for each in filter(None, chain([newest], snapshots)):
        if may_hold_work(assignment, student, each.arrival):
            return [each] if each is newest or not newest else [each, newest]
    return [newest] if newest else []


def _snapshot(repository: Repository, assignment: Assignment, commit: str) -> _Snapshot | None:
    """``None`` if the student has put no notebook there, or has not touched ours."""
    packed = repository.folder / "work.zip"
    repository.git("archive", f"--output={packed}", commit)
    if packed.stat().st_size > MAX_SUBMISSION_BYTES:
        raise GitError(f"commit {commit[:12]} holds over {MAX_SUBMISSION_BYTES >> 20} MB")
    archive = packed.read_bytes()
    arrival = from_upload("work.zip", archive, "", assignment.name, assignment.editions.parts())
    if arrival.problem == NO_NOTEBOOK:
        return None
    pattern = re.sub(r"[^\w. -]", "?", arrival.notebook) if arrival.notebook else "*"
    last_change = ("-1", commit, "--", f":(glob)**/{pattern}")
    # Through any parent: a merge that only brings our commit in is no work of the student's.
    if repository.text("log", "--format=%ce", *last_change) == OUR_EMAIL:
        return None
    seconds = _log(repository, "%ct", *last_change) or _log(repository, "%ct", "-1", commit)
    at = datetime.fromtimestamp(min(int(seconds or 0), now().timestamp()), UTC)
    return _Snapshot(commit, at, archive, arrival)


def _log(repository: Repository, layout: str, *arguments: str) -> str:
    return repository.text("log", "--first-parent", f"--format={layout}", *arguments)
