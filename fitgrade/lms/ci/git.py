"""Students' repositories. None is ever checked out, so none of their files can steer git."""

import os
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from generator.errors import UserError
from grader.course import Assignment
from grader.roster.model import Student

OUR_EMAIL = "fitgrade@example.invalid"
_SECONDS = 300
_FIELD = re.compile(r"\{([^{}]*)\}")
_PERSONAL = ("id", "github", "username", "team")
_ANSWER_WITH_TOKEN = '!f() { echo username=x-access-token; echo "password=$FITGRADE_TOKEN"; }; f'


class GitError(Exception):
    """One repository cannot be reached or written. The others go on."""


def repositories(assignment: Assignment, pattern: str) -> Iterator[tuple[Student, str | GitError]]:
    """Each student's address, from one such as ``https://host/org/{assignment}-{github}.git``."""
    fields = set(_FIELD.findall(pattern))
    if fields - {"assignment", *_PERSONAL} or not fields.intersection(_PERSONAL):
        raise UserError(
            "The repositories' address must hold {github}, {username}, {id} or {team}, and may "
            "hold {assignment}, as in https://github.com/ORG/{assignment}-{github}.git"
        )
    parts = urlsplit(pattern)
    if parts.password or "{" in parts.netloc or parts.scheme == "http":
        raise UserError(
            "The repositories' address must be https or ssh, with a fixed host and no password. "
            "A token goes in FITGRADE_TOKEN."
        )
    found = [(student, _address(assignment, student, pattern)) for student in assignment.students]
    owners = defaultdict(set)
    for student, address in found:
        owners[str(address).lower()].add(assignment.owner(student))
    for student, address in found:
        if isinstance(address, str) and len(owners[address.lower()]) > 1:
            yield student, GitError(f"{address} is also that of a student with other data")
        else:
            yield student, address


def _address(assignment: Assignment, student: Student, pattern: str) -> str | GitError:
    values = {name: student.cells.get(name, "").removeprefix("@") for name in _PERSONAL}
    values["assignment"] = assignment.name
    for name in _FIELD.findall(pattern):
        if not re.fullmatch(r"\w[\w.-]*", values[name]):
            return GitError(f"the roster has no usable `{name}` for this student")
    return _FIELD.sub(lambda field: values[field[1]], pattern)


@dataclass(frozen=True)
class Repository:
    address: str
    folder: Path

    def git(self, *arguments: str, given: bytes = b"") -> bytes:
        try:
            finished = subprocess.run(
                ["git", f"--git-dir={self.folder}", *self._options(), *arguments],
                input=given,
                capture_output=True,
                env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"git {arguments[0]} took over {_SECONDS} s") from None
        if finished.returncode:
            raise GitError(" ".join(finished.stderr.decode(errors="replace").split())[:300])
        return finished.stdout

    def text(self, *arguments: str, given: bytes = b"") -> str:
        return self.git(*arguments, given=given).decode(errors="replace").strip()

    def tip(self, branch: str = "HEAD") -> str | None:
        return self.text("rev-list", "-1", "--ignore-missing", branch, "--") or None

    def _options(self) -> Iterator[str]:
        settings = ["user.name=fitgrade", f"user.email={OUR_EMAIL}", "core.autocrlf=false"]
        parts = urlsplit(self.address)
        if os.environ.get("FITGRADE_TOKEN") and parts.scheme == "https":
            # For this host alone, and never on a command line, on disk or in a keychain.
            helper = f"credential.https://{parts.netloc}.helper"
            settings += [f"{helper}=", f"{helper}={_ANSWER_WITH_TOKEN}"]
        for setting in settings:
            yield from ("-c", setting)


@contextmanager
def cloned(address: str | GitError) -> Iterator[Repository]:
    if isinstance(address, GitError):
        raise address
    with tempfile.TemporaryDirectory(prefix="fitgrade-git-") as folder:
        repository = Repository(address, Path(folder))
        repository.git("clone", "--quiet", "--bare", "--no-tags", "--", address, folder)
        yield repository
