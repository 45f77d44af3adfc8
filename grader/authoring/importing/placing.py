"""Writing an imported assignment into a course, and never over what was written by hand.

``assignments/<name>.imported.json`` holds a digest of each file that the last import wrote.
"""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ValidationError

from generator.errors import UserError
from generator.files import write_once, write_whole
from grader.authoring.importing.model import PeerAssignment
from grader.course import Course
from grader.course.creation import FIRST_ASSIGNMENT
from grader.course.editions.model import solution_name
from grader.course.settings import AssignmentSettings, read_settings

_EXERCISES = re.compile(r"^[ \t]*exercises\s*=\s*\[(?:#.*|[^\]#])*\]", re.MULTILINE)
_MOST_LISTED = 5


class _Record(BaseModel):
    notebooks: list[str] = []
    """By path from the course."""
    exercises: list[str] = []
    files: dict[str, str] = {}


@dataclass(frozen=True)
class Placement:
    """One assignment's place in the course at ``root``, which need not exist yet."""

    root: Path
    name: str

    @property
    def settings_path(self) -> Path:
        return self.root / "assignments" / f"{self.name}.toml"

    @cached_property
    def settings(self) -> AssignmentSettings | None:
        """As they are before the import. The sample of `fitgrade init` gives way, unless out."""
        path, is_out = self.settings_path, (self.root / "release" / self.name).exists()
        if not path.exists() or (path.read_bytes() == FIRST_ASSIGNMENT.encode() and not is_out):
            return None
        return read_settings(path, AssignmentSettings)

    def solution(self, exercise_id: str) -> str:
        """As it is before the import, or ""."""
        return (self._on_disk(solution_name(exercise_id)) or b"").decode(errors="replace")

    def refuse_losses(self, files: Mapping[str, bytes], peer: PeerAssignment) -> None:
        """Raise `UserError` if writing these files would undo somebody's work."""
        if self.settings and not self._record.exercises:
            raise UserError(
                f"{self.settings_path} was not imported. Choose another name with --name, or "
                "give it the imported exercises with --replace."
            )
        earlier = [self.root / each for each in self._record.notebooks]
        others = {each.resolve() for each in earlier if each.exists()}
        if others and others.isdisjoint(master.path.resolve() for master in peer.masters):
            raise UserError(
                f"{self.name} was imported from {min(others)}. Choose another name with --name, "
                "or put this in its place with --replace."
            )
        if edited := [n for n in {**self._record.files, **files} if self._is_edited(n, files)]:
            more = ", and more" if len(edited) > _MOST_LISTED else ""
            raise UserError(
                f"These were edited or written by hand: {', '.join(edited[:_MOST_LISTED])}{more}. "
                "Importing would undo that. To import all the same, add --replace."
            )

    def write(
        self,
        course: Course,
        files: Mapping[str, bytes],
        exercises: Sequence[str],
        peer: PeerAssignment,
    ) -> bool:
        """Returns whether any exercise has changed."""
        settings = self._settings_text(course, exercises, peer)
        changed = {n: content for n, content in files.items() if self._on_disk(n) != content}
        stale = [name for name in self._record.files if name not in files]
        for name in stale:
            self._remove(name)
        first: dict[tuple[str, bytes], Path] = {}
        for name, content in changed.items():  # each exercise has the same files, stored once
            path = self.root / name
            write_once(path, content, first.setdefault((name.split("/", 2)[-1], content), path))
        record = _Record(
            notebooks=[os.path.relpath(master.path, self.root) for master in peer.masters],
            exercises=list(exercises),
            files={name: _digest(content) for name, content in files.items()},
        )
        write_whole(self._record_path, record.model_dump_json(indent=1) + "\n", "usual")
        write_whole(self.settings_path, settings, "usual")
        return bool(changed or stale)

    def kept_settings(self, course: Course, peer: PeerAssignment) -> Iterator[str]:
        """A note for each of the peer's settings that the assignment's own prevail over."""
        if own := self.settings:
            if peer.due and peer.due != (own.due and course.zoned(own.due)):
                yield f"`due` is kept as it is. nbgrader has {course.clock(peer.due)}."
            if peer.cell_timeout and peer.cell_timeout != own.cell_timeout:
                yield f"`cell_timeout` is kept as it is. nbgrader has {peer.cell_timeout}."
            if "environment" in own.model_fields_set and peer.environment not in (
                "",
                own.environment,
            ):
                yield "`environment` is kept as it is, though your solution does worse there."

    @property
    def _record_path(self) -> Path:
        return self.settings_path.with_suffix(".imported.json")

    @cached_property
    def _record(self) -> _Record:
        if not self._record_path.exists():
            return _Record()
        with suppress(ValidationError):
            record = _Record.model_validate_json(self._record_path.read_bytes())
            if all(map(_is_of_an_exercise, record.files)):
                return record
        raise UserError(f"{self._record_path} is damaged. Delete it, and import with --replace.")

    def _on_disk(self, name: str) -> bytes | None:
        return (self.root / name).read_bytes() if (self.root / name).is_file() else None

    def _is_edited(self, name: str, files: Mapping[str, bytes]) -> bool:
        content = self._on_disk(name)
        harmless = (self._record.files.get(name), name in files and _digest(files[name]))
        return content is not None and _digest(content) not in harmless

    def _remove(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)
        with suppress(OSError):  # a folder that still holds something
            for folder in PurePosixPath(name).parents[:-2]:
                (self.root / folder).rmdir()

    def _settings_text(self, course: Course, exercises: Sequence[str], peer: PeerAssignment) -> str:
        if self.settings:
            text = self._with_exercises(self.settings.exercises, exercises)
            is_new = peer.environment and "environment" not in self.settings.model_fields_set
            return f'environment = "{peer.environment}"\n{text}' if is_new else text
        values = {
            "exercises": exercises,
            "title": peer.title != self.name and "".join(filter(str.isprintable, peer.title)),
            "due": peer.due and course.zoned(peer.due).isoformat(" ", "seconds"),
            "cell_timeout": peer.cell_timeout,
            "environment": peer.environment,
        }
        return "".join(
            f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in values.items() if v
        )

    def _with_exercises(self, listed: Sequence[str], exercises: Sequence[str]) -> str:
        """The settings as they are, less the exercises that have gone and with those that came."""
        text, before = self.settings_path.read_text("utf-8-sig"), self._record.exercises
        kept = [each for each in listed if each in exercises or (before and each not in before)]
        wanted = [*kept, *(each for each in exercises if each not in (*kept, *before))]
        if wanted == list(listed):
            return text
        line = f"exercises = {json.dumps(wanted or exercises, ensure_ascii=False)}"
        edited, count = _EXERCISES.subn(lambda _: line, text, count=1)
        if not count or tomllib.loads(edited).keys() != tomllib.loads(text).keys():
            raise UserError(f"In {self.settings_path}, write {line}. Then import again.")
        return edited


def _digest(content: bytes) -> str:
    """The same after git has changed the ends of its lines."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:24]


def _is_of_an_exercise(name: str) -> bool:
    return name.startswith(("exercises/", "solutions/")) and ".." not in re.split(r"[/\\]", name)
