"""Moving students' records and files to new ids, all or nothing."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from generator.files import write_whole
from grader.course.gradebook import Gradebook
from grader.course.gradebook.facts import Renamed
from grader.course.gradebook.identities import Identities
from grader.course.site_keys import moved_site_keys
from grader.roster import Student, id_key

_NAMED_BY_ID = (("release/*/*", ""), ("feedback/*/*", ".html"), ("feedback/*/*", ".solution.html"))


@contextmanager
def undoable(gradebook: Gradebook) -> Iterator[ExitStack]:
    """A transaction, and the steps that put files back unless it is committed."""
    with ExitStack() as undo:
        with gradebook.transaction():
            yield undo
        undo.pop_all()


def move_students(
    root: Path, gradebook: Gradebook, moves: Mapping[str, Student], undo: ExitStack
) -> None:
    """``moves`` says who each old key is from now on. ``undo`` comes from `undoable`."""
    identities = Identities(gradebook.database)
    old_ids = {key: each.id for key, each in identities.all().items()}
    identities.move({old: student.id for old, student in moves.items()})
    identities.forget(moves)
    identities.remember(moves.values())
    for old, student in moves.items():
        for assignment in identities.handed(student.key):
            fact = Renamed(former_id=old_ids.get(old, old))
            gradebook.journal.record(assignment, student.key, fact)
    for path, text in moved_site_keys(root, {old: new.key for old, new in moves.items()}):
        rewrite(path, text, undo)
    # By way of a third name, so that two can change places.
    renames = [
        (path, path.with_name(f".{os.urandom(8).hex()}.part"), target)
        for path, target in _files(root, moves)
    ]
    for path, between, _ in renames:
        _rename(path, between, undo)
    for _, between, target in renames:
        _rename(between, target, undo)


def rewrite(path: Path, text: str | bytes, undo: ExitStack) -> None:
    """Replace a file's content, keeping its mode and any link to it."""
    path = path.resolve()
    before, mode = path.read_bytes(), path.stat().st_mode

    def write(content: str | bytes) -> None:
        write_whole(path, content)
        path.chmod(mode)

    write(text)
    undo.callback(write, before)


def _files(root: Path, moves: Mapping[str, Student]) -> Iterator[tuple[Path, Path]]:
    for pattern, ending in _NAMED_BY_ID:
        for path in sorted(root.glob(pattern + ending)):
            if student := moves.get(id_key(path.name.removesuffix(ending))):
                yield path, path.with_name(student.id + ending)


def _rename(path: Path, target: Path, undo: ExitStack) -> None:
    path.rename(target)
    undo.callback(target.rename, path)
