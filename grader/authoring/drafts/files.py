"""The files of a new exercise, and writing them where nothing is yet."""

import keyword
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from string import Template

from generator.attachments import attachment_folder, attachment_paths
from generator.bank import Bank, statement_path
from generator.errors import UserError
from generator.files import new_file
from generator.language import LANGUAGES
from generator.named_files import named_files

TEST_FILE = Path("tests/test_exercises.py")
_TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class ExerciseDraft:
    files: Mapping[Path, bytes]
    """By path within the course."""
    notes: Sequence[str] = ()
    """What its author must know or do next."""


def solution_path(exercise_id: str) -> Path:
    return Path("solutions", f"{exercise_id}.py")


def check_free(root: Path, exercise_id: str, source: str | None = None) -> None:
    """Raise `UserError` unless a new exercise may have this id."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", exercise_id):
        raise UserError(
            f"`{exercise_id}` cannot be an id. Use small letters a to z, digits and `-`, "
            "as in `spring-constant`."
        )
    statements = (statement_path(Path(), exercise_id, language) for language in LANGUAGES)
    _refuse_existing(root, [solution_path(exercise_id), *statements])
    if exercise_id in Bank().ids() and source != exercise_id:
        raise UserError(
            f"`{exercise_id}` is a shipped exercise. Choose another id, or make it your own with "
            f"`fitgrade new {exercise_id} --from {exercise_id}`."
        )


def blank_draft(exercise_id: str, languages: Collection[str] = ("en",)) -> ExerciseDraft:
    """A small exercise that is fair as it stands. Its data file is named after it."""
    table = identifier(f"{exercise_id}_data")
    paths = {"solution.py": solution_path(exercise_id)}
    paths |= {
        f"{each}.md": statement_path(Path(), exercise_id, each) for each in {"en", *languages}
    }
    texts = {
        path: Template(_template(name)).substitute(table=table) for name, path in paths.items()
    }
    return ExerciseDraft({path: texts[path].encode() for path in sorted(texts)})


def copied_draft(exercise_id: str, bank: Bank, source: str) -> ExerciseDraft:
    solution = bank.solution(source)
    files = {solution_path(exercise_id): solution.read_bytes()}
    for language, statement in bank.statements(source).items():
        files[statement_path(Path(), exercise_id, language)] = statement.path.read_bytes()
    root = solution.parents[1]
    for name, path in attachment_paths(root, source).items():
        files[attachment_folder(Path(), exercise_id) / name] = path.read_bytes()
    if root != bank.course:
        files |= {path.relative_to(root): path.read_bytes() for path in named_files(solution, root)}
    note = f"To set it beside {source} in one assignment, rename its @data functions."
    return ExerciseDraft(files, [note] if source != exercise_id else [])


def write_draft(root: Path, draft: ExerciseDraft) -> list[Path]:
    """Write it all, with the course's pytest file if it has none; or refuse, and write none."""
    files = {
        path: content
        for path, content in draft.files.items()
        if not ((root / path).is_file() and (root / path).read_bytes() == content)
    }
    _refuse_existing(root, list(files))
    if not (root / TEST_FILE).exists():
        files[TEST_FILE] = _template(TEST_FILE.name).encode()
    with ExitStack() as undo:
        for path, content in files.items():
            with new_file(root / path, "usual") as file:
                file.write(content)
            undo.callback((root / path).unlink)
        undo.pop_all()
    return [root / path for path in files]


def identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text.lower()).strip("_")
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"table_{name}"


def _template(name: str) -> str:
    return (_TEMPLATES / f"{name}.txt").read_text(encoding="utf-8")


def _refuse_existing(root: Path, paths: Sequence[Path]) -> None:
    for path in paths:
        if (root / path).exists():
            raise UserError(f"{root / path} exists, and is left as it is. Choose another id.")
