"""Giving each student of an assignment their frozen data and their notebook."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from generator.cells import notebook_json
from generator.data_cell import MOST_PACKED, files_beside
from generator.errors import UserError
from generator.evaluation import Task
from generator.files import write_once, write_whole
from generator.handout import handout_cells
from generator.stamp import Stamp
from generator.variant import Variant
from grader.course import Assignment
from grader.course.cores import on_all_cores
from grader.course.drawing import Drawing
from grader.course.earlier_readings import without_readings
from grader.course.editions.model import Version
from grader.course.gradebook.facts import Moved
from grader.course.gradebook.handouts import Handout
from grader.formats.zips import zip_bytes
from grader.roster.model import Student


class _Draft(NamedTuple):
    student: Student
    handout: Handout
    variants: dict[str, Variant]
    files: dict[str, bytes]


def generate(
    assignment: Assignment,
    students: Iterable[Student] | None = None,
    *,
    move: bool = True,
    new_data: bool = False,
) -> list[Path]:
    """Freeze today's edition, write ``release/<assignment>/<id>/``, and return the notebooks.

    Generating again rewrites the text around the same data, unless ``new_data``. With ``move``,
    those named in ``students`` join the team that the roster now gives them, even if work is in.
    """
    chosen = assignment.students if students is None else tuple(students)
    if not chosen:
        raise UserError("roster.csv lists no students. Add them with `fitgrade roster FILE`.")
    editions, gradebook = assignment.editions, assignment.course.gradebook
    edition, number = editions.draft, editions.draft_number
    drawing = Drawing(assignment, edition)
    owner = assignment.listed_owner if move and students is not None else assignment.owner

    def files_for(student: Student, variants: Mapping[str, Variant]) -> dict[str, bytes]:
        return _files(assignment, student, number, editions.handed_tasks(edition, variants))

    def drafts(share: Sequence[Student]) -> Iterator[_Draft]:
        for student in share:
            handout, variants = drawing.of(owner(student), new_data=new_data)
            with drawing.explaining(handout):
                files = files_for(student, variants)
            yield _Draft(student, handout, variants, files)

    without_readings(assignment, ())
    drawing.refuse_unmarkable()
    versions = (each for e in editions.history.editions.values() for each in e.versions)
    earlier = {name for version in versions for name in _file_names(version)}
    # Nothing is frozen if a statement is broken, and nothing is written before it is frozen.
    handed = list(on_all_cores(drafts, chosen, gradebook, is_slow=drawing.is_slow))
    with gradebook.transaction():
        if (editions.draft, editions.freeze_draft()) != (edition, number):
            raise UserError(f"Another command changed {assignment.name}. Run this one again.")
        gradebook.editions.hand_out(assignment.name, number)
        for student, handout, variants, files in handed:
            given = gradebook.handouts.current(assignment.name, student.key)
            if given and given.owner != handout.owner:
                team = "" if handout.owner == student.key else student.team
                gradebook.journal.record(assignment.name, student.key, Moved(team=team))
            gradebook.handouts.give(assignment.name, student.key, handout, number)
            frozen = gradebook.handouts.freeze(assignment.name, handout, variants)
            if frozen != variants:  # another command froze other data meanwhile
                files.update(files_for(student, frozen))
    release = release_folder(assignment)
    release.mkdir(mode=0o700, parents=True, exist_ok=True)

    def write(share: Sequence[_Draft]) -> Iterable[None]:
        for student, _, _, files in share:
            for name in earlier - files.keys():
                (release / student.id / name).unlink(missing_ok=True)
            for name in files.keys() - _large(files):
                write_whole(release / student.id / name, files[name], "usual")
        return ()

    list(on_all_cores(write, handed, gradebook))
    first: dict[bytes, Path] = {}
    for student, _, _, files in handed:
        for name in _large(files):
            path = release / student.id / name
            write_once(path, files[name], first.setdefault(files[name], path))
    return [release / student.id / notebook_name(assignment) for student in chosen]


def _large(files: Mapping[str, bytes]) -> set[str]:
    return {n for n, each in files.items() if len(each) > MOST_PACKED and not n.endswith(".ipynb")}


def _file_names(version: Version) -> Iterator[str]:
    """All that it may have put in a student's folder."""
    data = (name for name, role in version.draws.items() if role == "data")
    yield from (name + suffix for name in data for suffix in (".csv", ".npy", ".fits"))
    yield from (name.split("/", 2)[2] for name in version.attachments)


def require_handed_out(assignment: Assignment) -> None:
    if not assignment.course.gradebook.handouts.any(assignment.name):
        raise UserError(
            f"{assignment.name} has not been handed out from {assignment.course.root}. "
            f"Run `fitgrade generate {assignment.name}` first."
        )


def release_folder(assignment: Assignment) -> Path:
    return assignment.course.root / "release" / assignment.name


def notebook_name(assignment: Assignment) -> str:
    return f"{assignment.name}.ipynb"


def current_tasks(assignment: Assignment, student: Student) -> list[Task]:
    """The tasks of a student's last notebook, exactly as they were handed out."""
    editions, number = assignment.editions, last_edition(assignment, student)
    variants = variants_given(assignment, student.key)[0]
    return editions.handed_tasks(editions.history.editions[number], variants)


def current_notebook(assignment: Assignment, student: Student) -> bytes:
    """A student's last notebook, made again from the gradebook."""
    tasks, number = current_tasks(assignment, student), last_edition(assignment, student)
    return _files(assignment, student, number, tasks)[notebook_name(assignment)]


def current_files_beside(assignment: Assignment, student: Student) -> dict[str, bytes]:
    """The files that a student needs with their last notebook, which it cannot write itself."""
    edition = assignment.editions.history.editions[last_edition(assignment, student)]
    variants = variants_given(assignment, student.key)[0].values()
    if any(each.attachments for each in edition.versions) or any(each.binary for each in variants):
        return files_beside(current_tasks(assignment, student))
    return {}  # with no solution loaded


def as_one_file(name: str, notebook: bytes, beside: Mapping[str, bytes]) -> tuple[str, bytes]:
    """The name and content of a notebook, or of a zip if it has files beside it."""
    if not beside:
        return name, notebook
    return f"{name.removesuffix('.ipynb')}.zip", zip_bytes({name: notebook, **beside})


def draft_tasks(assignment: Assignment, student: Student) -> list[Task]:
    """The tasks that `generate` would give a student now. Nothing is frozen."""
    editions = assignment.editions
    _, variants = Drawing(assignment, editions.draft).of(assignment.owner(student))
    return editions.handed_tasks(editions.draft, variants)


def variants_given(assignment: Assignment, key: str) -> list[dict[str, Variant]]:
    """Each set of data that a student was given, the current one first.

    An exercise or a draw that one of them lacks is filled in from another.
    """
    handouts = assignment.course.gradebook.handouts
    given = [handouts.variants(assignment.name, each) for each in handouts.of(assignment.name, key)]
    if not given:
        raise UserError(
            f"No data were handed out to this student. Run `fitgrade generate {assignment.name}`, "
            "and give them their notebook."
        )
    return [reduce(_filled_in, given, each) for each in given]


def _filled_in(own: dict[str, Variant], other: dict[str, Variant]) -> dict[str, Variant]:
    lacking = {k: v for k, v in other.items() if k not in own or not v.names <= own[k].names}
    return own | {k: v.with_values_of(own.get(k, v)) for k, v in lacking.items()}


def last_edition(assignment: Assignment, student: Student) -> int:
    """That of the last notebook that a student was given."""
    return assignment.course.gradebook.handouts.edition(assignment.name, student.key) or 1


def _files(
    assignment: Assignment, student: Student, edition: int, tasks: list[Task]
) -> dict[str, bytes]:
    """The notebook, then the files that lie beside it."""
    cells = handout_cells(
        tasks,
        Stamp(assignment.name, student.id, edition),
        title=assignment.title,
        addressee=student.addressee,
        language=assignment.course.language(student),
    )
    files = {name: content for task in tasks for name, content in task.files.items()}
    if (name := notebook_name(assignment)) in files:
        raise UserError(f"An exercise's folder holds {name}, which is the notebook's own name.")
    return {name: notebook_json(cells).encode(), **files}
