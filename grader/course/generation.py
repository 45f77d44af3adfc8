"""Giving each student of an assignment their frozen data and their notebook."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from generator.cells import notebook_json
from generator.errors import UserError
from generator.evaluation import Task
from generator.files import write_whole
from generator.handout import handout_cells
from generator.stamp import Stamp
from generator.variant import Variant
from grader.course import Assignment
from grader.course.cores import on_all_cores
from grader.course.drawing import Drawing
from grader.course.gradebook.facts import Moved
from grader.course.gradebook.handouts import Handout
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

    versions = (each for e in editions.history.editions.values() for each in e.versions)
    tables = {f"{n}.csv" for each in versions for n, role in each.draws.items() if role == "data"}
    # Nothing is frozen if a statement is broken, and nothing is written before it is frozen.
    handed = list(on_all_cores(drafts, chosen, gradebook))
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
            for name in tables - files.keys():  # of an earlier edition
                (release / student.id / name).unlink(missing_ok=True)
            for name, content in files.items():
                write_whole(release / student.id / name, content, "usual")
        return ()

    list(on_all_cores(write, handed, gradebook))
    return [release / student.id / notebook_name(assignment) for student in chosen]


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
    """The notebook, then the CSV files that its first cell also writes."""
    cells = handout_cells(
        tasks,
        Stamp(assignment.name, student.id, edition),
        title=assignment.title,
        addressee=student.addressee,
        language=assignment.course.language(student),
    )
    data = {name: text for task in tasks for name, text in task.variant.files.items()}
    files = {notebook_name(assignment): notebook_json(cells), **data}
    return {name: text.encode() for name, text in files.items()}
