"""Finding exercises and loading them by path."""

import ast
import hashlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from generator.attachments import attachment_folder, attachment_paths, importing_from
from generator.errors import AuthorError, UserError, blame, suggest
from generator.exercise import Exercise
from generator.language import LANGUAGES
from generator.nodes import Check, Draw, Part, parameters_of
from generator.statement import Statement, read_statement

_PACKAGE = Path(__file__).resolve().parent
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
"""Holds ``exercises/`` and ``solutions/``: inside the package in a wheel, beside it in a clone."""


@dataclass(frozen=True)
class Bank:
    """The shipped exercises, and before them those of a course."""

    course: Path | None = None

    @property
    def roots(self) -> tuple[Path, ...]:
        return (self.course, SHIPPED) if self.course else (SHIPPED,)

    def ids(self) -> list[str]:
        paths = (path for root in self.roots for path in root.glob("solutions/[!._]*.py"))
        return sorted({path.stem for path in paths if path.is_file()})

    def solution(self, exercise_id: str) -> Path:
        if exercise_id not in self.ids():
            raise UserError(
                f"There is no exercise `{exercise_id}` (no solutions/{exercise_id}.py). "
                + suggest(exercise_id, self.ids())
            )
        paths = (root / "solutions" / f"{exercise_id}.py" for root in self.roots)
        return next(path for path in paths if path.is_file())

    def statements(self, exercise_id: str) -> dict[str, Statement]:
        """An exercise's statements, by language.

        All come from one folder, so that an edited one never sits beside a stale translation.
        """
        for root in self.roots:
            if found := statement_files(root, exercise_id):
                return {language: read_statement(path) for language, path in found.items()}
        raise AuthorError(f"`{exercise_id}` has no statement. Write exercises/{exercise_id}.md.")

    def load(self, exercise_id: str) -> Exercise:
        return load_exercise(exercise_id, self.solution(exercise_id), self.statements(exercise_id))


def load_exercise(
    exercise_id: str,
    path: Path,
    statements: Mapping[str, Statement],
    reads: str = "",
    edited: ast.Module | None = None,
) -> Exercise:
    """Run the solution at ``path``, or ``edited`` in its place, and check it."""
    source, root = path.read_bytes(), path.parents[1]
    attachments = {n: each.read_bytes() for n, each in attachment_paths(root, exercise_id).items()}
    digest = hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()
    module = ModuleType(f"fitgrade_solution_{digest[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        # Compiled afresh: cached bytecode misses an edit of equal length within one second.
        with importing_from(attachment_folder(root, exercise_id)):
            exec(compile(edited or source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise blame(error, path) from error
    parts = {part.name: part for part in vars(module).values() if isinstance(part, Part)}
    for check in (part for part in parts.values() if isinstance(part, Check)):
        check.draws = tuple(
            n for n in parameters_of(check.function) if isinstance(parts.get(n), Draw)
        )
    exercise = Exercise(
        exercise_id, path, source, digest, parts, statements, attachments=attachments, reads=reads
    )
    exercise.check()
    return exercise


def statement_files(root: Path, exercise_id: str) -> dict[str, Path]:
    """Those that this folder has, by language."""
    paths = {each: statement_path(root, exercise_id, each) for each in LANGUAGES}
    return {language: path for language, path in paths.items() if path.is_file()}


def statement_path(root: Path, exercise_id: str, language: str) -> Path:
    suffix = ".md" if language == "en" else f".{language}.md"
    return root / "exercises" / f"{exercise_id}{suffix}"
