"""The edition that the course's files would make now."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from generator.attachments import attachment_paths
from generator.bank import SHIPPED
from generator.errors import UserError, suggest
from generator.exercise import Exercise
from generator.named_files import named_files
from generator.nodes import Answer, Check
from generator.pictures import picture_paths
from grader.course.editions.files import EditionFiles, Files
from grader.course.editions.model import (
    Edition,
    Question,
    Version,
    solution_name,
    statement_names,
)
from grader.course.editions.needs import draws_needed

if TYPE_CHECKING:
    from grader.course.assignment import Assignment


@dataclass(frozen=True)
class Drafter:
    assignment: "Assignment"
    files: EditionFiles
    earlier: Sequence[Edition]
    """Those in force, oldest first."""

    def draft(self) -> Edition:
        """Raises `UserError` if a solution, a statement or a setting cannot be used."""
        settings, path = self.assignment.settings, self.assignment.path
        versions = [self._version(each) for each in settings.exercises]
        known = [f"{each.id}.{name}" for each in versions for name in each.answers]
        gone = [f"{v.id}.{name}" for e in self.earlier for v in e.versions for name in v.answers]
        points = dict(self._points(settings.points))
        renamed = {
            f"{each.id}.{old}": f"{each.id}.{name}"
            for each in versions
            for name, olds in each.former_names.items()
            for old in olds
        }
        for key in (key for key in (*points, *settings.drop) if key not in known):
            if key in renamed:
                raise UserError(f"{path}: `{key}` is now `{renamed[key]}`. Write that name.")
            if key in points or key not in gone:
                raise UserError(f"{path}: there is no answer `{key}`. {suggest(key, known)}")
        drop = dict.fromkeys(sorted(settings.drop))

        def weighted(version: Version) -> Version:
            own = {"weights": _within(version.id, points), "dropped": [*_within(version.id, drop)]}
            return Version.model_validate(version.model_dump() | own)

        return Edition(versions=tuple(map(weighted, versions)))

    def _version(self, exercise_id: str) -> Version:
        earlier = [version for each in self.earlier if (version := each.version(exercise_id))]
        last = earlier[-1] if earlier else None
        own = self._own_files(exercise_id, last)
        files = dict(own)
        shipped: list[str] = []
        for names in ([solution_name(exercise_id)], list(statement_names(exercise_id).values())):
            if own.keys().isdisjoint(names):
                found, is_shipped = self._stand_in(exercise_id, names, last)
                files |= found
                shipped += found if is_shipped else ()
        files = dict(sorted(files.items()))
        if same := [version for version in earlier if version.files == files]:
            return same[-1]
        return _described(self.files.exercise(exercise_id, files), files, shipped)

    def _own_files(self, exercise_id: str, last: Version | None) -> Files:
        root, solution = self.assignment.course.root, solution_name(exercise_id)
        statements = list(statement_names(exercise_id).values())
        files = self.files.read(root, [solution, *statements])
        if solution in files:
            named = named_files(root / solution, root)
            files |= self.files.read(root, [path.relative_to(root).as_posix() for path in named])
        shown = list(attachment_paths(root, exercise_id).values())
        for path in (root / name for name in statements if name in files):
            shown += picture_paths(path, path.read_text("utf-8", "replace")).values()
        files |= self.files.read(root, [path.relative_to(root).as_posix() for path in shown])
        if last and files.get(solution, last.files[solution]) == last.files[solution]:
            # A clone may lack a table that git ignores. What was taken out of a handout stays out.
            return {n: each for n, each in last.tables.items() if n not in last.attachments} | files
        return files

    def _stand_in(
        self, exercise_id: str, names: list[str], last: Version | None
    ) -> tuple[Files, bool]:
        """For a solution or statements that the course lacks; and whether they are shipped ones."""
        kept = {name: last.files[name] for name in names if name in last.files} if last else {}
        was_shipped = bool(last and kept.keys() & last.shipped)
        if was_shipped and not self.assignment.takes_shipped:
            return kept, True
        if found := self.files.read(SHIPPED, names):
            return found, True
        if not kept:
            self.assignment.course.bank.load(exercise_id)  # which says what is missing
        return kept, was_shipped

    def _points(self, table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
        """TOML reads ``a.b = 1`` as a nested table and ``"a.b" = 1`` as one key; both are meant."""
        for key, value in table.items():
            if isinstance(value, dict):
                yield from self._points(value, f"{prefix}{key}.")
            elif type(value) in (int, float) and 0 <= value < math.inf:
                yield prefix + key, value
            else:
                raise UserError(
                    f"{self.assignment.path}: the points of `{prefix}{key}` are {value!r}. Give a "
                    "number, 0 or more. Other settings go above the [points] line."
                )


def _described(exercise: Exercise, files: Files, shipped: list[str]) -> Version:
    others = [solution_name(exercise.id), *statement_names(exercise.id).values()]
    # A check runs among the statement's own cells.
    others = others[:1] if exercise.placed else others
    read = [each for name, each in files.items() if name not in others]
    return Version(
        id=exercise.id,
        files=files,
        shipped=tuple(shipped),
        digest=_digest(exercise.digest, read) if read else exercise.digest,
        answers={
            answer.name: Question(
                points=answer.points,
                needs=tuple(sorted(draws_needed(exercise, answer))),
                wording=_wording(answer),
                at=answer.at,
                is_check=isinstance(answer, Check),
            )
            for answer in exercise.answers
        },
        draws={draw.name: draw.role for draw in exercise.draws},
        former_names={
            n: part.former_names for n, part in exercise.parts.items() if part.former_names
        },
    )


def _wording(answer: Answer) -> str:
    rule = answer.tolerance and replace(answer.tolerance, error=None)
    order = () if answer.ordered is None else (answer.ordered,)
    return _digest(answer.text, rule, answer.unit, answer.choices, answer.manual, *order)[:16]


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _within(exercise_id: str, by_key: Mapping[str, Any]) -> dict[str, Any]:
    keys = ((*key.rsplit(".", 1), value) for key, value in by_key.items())
    return {name: value for exercise, name, value in keys if exercise == exercise_id}
