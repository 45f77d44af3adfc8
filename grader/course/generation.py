"""Giving each student of an assignment their frozen data and their notebook."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.cells import notebook_json
from generator.drawing import Key, complete_variant, draw_variant
from generator.errors import UserError
from generator.evaluation import Task
from generator.handout import handout_cells
from generator.stamp import Stamp
from generator.variant import Variant
from grader.course import Assignment
from grader.course.cores import on_all_cores
from grader.course.gradebook.handouts import Handout
from grader.roster.model import Student


class _Draft(NamedTuple):
    student: Student
    handout: Handout
    variants: dict[str, Variant]
    files: dict[str, bytes]


def generate(
    assignment: Assignment, students: Iterable[Student] | None = None, *, move: bool = True
) -> list[Path]:
    """Write ``release/<assignment>/<id>/`` for each student, and return their notebooks.

    Data are drawn once. Generating again rewrites the text around the same data. With ``move``,
    those named in ``students`` join the team that the roster now gives them, even if work is in.
    """
    chosen = assignment.students if students is None else tuple(students)
    if not chosen:
        raise UserError("roster.csv lists no students. Add them with `fitgrade roster FILE`.")
    assignment.exercises  # noqa: B018 - a broken solution must stop us before the gradebook is made
    gradebook = assignment.course.gradebook
    owner = assignment.listed_owner if move and students is not None else assignment.owner

    def drafts(share: Sequence[Student]) -> Iterator[_Draft]:
        for student in share:
            handout, variants = _drawn(assignment, owner(student))
            files = handout_files(assignment, student, _tasks(assignment, variants))
            yield _Draft(student, handout, variants, files)

    # Nothing is frozen if a statement is broken, and nothing is written before it is frozen.
    handed = list(on_all_cores(drafts, chosen, gradebook))
    with gradebook.transaction():
        for student, handout, variants, files in handed:
            frozen = _freeze(assignment, student, handout, variants)
            if frozen != variants:  # another command froze other data meanwhile
                files.update(handout_files(assignment, student, _tasks(assignment, frozen)))
    release = release_folder(assignment)
    release.mkdir(mode=0o700, parents=True, exist_ok=True)

    def write(share: Sequence[_Draft]) -> Iterable[None]:
        for student, _, _, files in share:
            (folder := release / student.id).mkdir(exist_ok=True)
            for name, content in files.items():
                (folder / name).write_bytes(content)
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


def freeze_tasks(assignment: Assignment, student: Student, draw: int | None = None) -> list[Task]:
    """A student's tasks, drawing and freezing any that they lack. A new ``draw`` is new data."""
    drawn = _drawn(assignment, assignment.owner(student), draw)
    return _tasks(assignment, _freeze(assignment, student, *drawn))


def frozen_tasks(assignment: Assignment, handout: Handout | None) -> list[Task]:
    """The tasks exactly as they were handed out. Nothing is drawn."""
    handouts = assignment.course.gradebook.handouts
    return _tasks(assignment, handouts.variants(assignment.name, handout) if handout else {})


def current_tasks(assignment: Assignment, student: Student) -> list[Task]:
    handouts = assignment.course.gradebook.handouts
    return frozen_tasks(assignment, handouts.current(assignment.name, student.key))


def handout_files(assignment: Assignment, student: Student, tasks: list[Task]) -> dict[str, bytes]:
    """The notebook, then the CSV files that its first cell also writes."""
    cells = handout_cells(
        tasks,
        Stamp(assignment.name, student.id),
        title=assignment.title,
        addressee=student.addressee,
        language=assignment.course.language(student),
    )
    data = {name: text for task in tasks for name, text in task.variant.files.items()}
    files = {notebook_name(assignment): notebook_json(cells), **data}
    return {name: text.encode() for name, text in files.items()}


def _drawn(
    assignment: Assignment, owner: str, draw: int | None = None
) -> tuple[Handout, dict[str, Variant]]:
    """What is frozen for this student or team, and a draw of whatever is not."""
    course = assignment.course
    handouts = course.gradebook.handouts
    handout = Handout(owner, handouts.last_draw(assignment.name, owner) if draw is None else draw)
    variants = handouts.variants(assignment.name, handout)
    for exercise in assignment.exercises:
        kept = variants.get(exercise.id)
        if kept is None or not kept.names.issuperset(each.name for each in exercise.draws):
            key = Key(course.secret, assignment.name, course.draw_name(owner), handout.draw)
            variants[exercise.id] = (
                complete_variant(exercise, key, kept) if kept else draw_variant(exercise, key)
            )
    return handout, variants


def _freeze(
    assignment: Assignment, student: Student, handout: Handout, variants: Mapping[str, Variant]
) -> dict[str, Variant]:
    gradebook = assignment.course.gradebook
    with gradebook.transaction():
        gradebook.handouts.give(assignment.name, student.key, handout)
        return gradebook.handouts.freeze(assignment.name, handout, variants)


def _tasks(assignment: Assignment, variants: Mapping[str, Variant]) -> list[Task]:
    if lacking := [each.id for each in assignment.exercises if each.id not in variants]:
        raise UserError(
            f"No data were handed out to this student for {', '.join(lacking)}. "
            f"Run `fitgrade generate {assignment.name}`, and give them their notebook."
        )
    return [Task(exercise, variants[exercise.id]) for exercise in assignment.exercises]
