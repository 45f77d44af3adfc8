"""Whose data a notebook's data cell holds, where they are not its author's."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from generator.data_cell import CarriedData, carried_data
from generator.evaluation import Task
from generator.stamp import read_stamp
from generator.variant import Variant
from grader.copying.model import Finding
from grader.copying.sheets import Classroom, Sheet, drawn_count
from grader.formats.notebooks import Notebook
from grader.limits import OverLimitError
from grader.roster.model import id_key

DISTINCTIVE = 8
"""Fewer values than this may equal a classmate's after a slip of the hand."""


@dataclass
class _Cell:
    sheet: Sheet
    carried: CarriedData
    stamped: set[str]
    """The students whom it names."""
    foreign: list[str]
    """The exercises whose data are not its author's."""
    fits: defaultdict[str, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    """By owner and exercise, how many values are that owner's."""


def copied_data_cells(classroom: Classroom) -> Iterator[Finding]:
    """Notebooks that pass a limit are added to the classroom's ``unread``."""
    cells = []
    for sheet in (each for each in classroom.sheets if each.holds_other_data):
        try:
            cells.append(_read(classroom, sheet))
        except OverLimitError as error:
            classroom.unread[sheet.submission] = f"reading its data cell {error}"
    exercises = {each.id: each for each in classroom.assignment.exercises}
    wanted = defaultdict(list)
    for cell in cells:
        for name in cell.foreign:
            own = classroom.variants(cell.sheet.student)[name]
            wanted[name, _opening_in_cell(cell.carried, name, own)].append(cell)
    if not wanted:
        return
    gradebook = classroom.assignment.course.gradebook
    for owner, name, variant in gradebook.handouts.all_data(classroom.assignment.name):
        for cell in wanted.get((name, _opening(variant)), ()):
            if not cell.carried.differs_from(Task(exercises[name], variant)):
                cell.fits[owner][name] = drawn_count(variant)
    for cell in cells:
        yield from _findings(classroom, cell)


def _read(classroom: Classroom, sheet: Sheet) -> _Cell:
    assignment, own = classroom.assignment, classroom.variants(sheet.student)
    stored = assignment.course.gradebook.submissions
    submission = stored.get(sheet.submission)
    assert submission
    carried, stamped = stored.glance(submission, _data_and_stamps, own)
    foreign = [
        exercise.id
        for exercise in assignment.exercises
        if exercise.id in own and carried.differs_from(Task(exercise, own[exercise.id]))
    ]
    return _Cell(sheet, carried, stamped, foreign)


def _data_and_stamps(
    notebook: Notebook, own: Mapping[str, Variant]
) -> tuple[CarriedData, set[str]]:
    """Only files and givens like the student's own, cut where they are too long to be anyone's."""
    code = [cell.source for cell in notebook.cells if cell.kind == "code"]
    carried = carried_data(code)
    room = {
        name: 4 * len(text) + 1000 for each in own.values() for name, text in each.files.items()
    }
    files = {name: text[: room[name]] for name, text in carried.files.items() if name in room}
    given = {
        exercise: {
            name: value if len(repr(value)) <= 4 * len(repr(like)) + 1000 else None
            for name, like in own[exercise].given.items()
            if name in values
            for value in [values[name]]
        }
        for exercise, values in carried.given.items()
        if exercise in own and isinstance(values, dict)
    }
    stamped = {id_key(stamp.student[:200]) for stamp in map(read_stamp, code) if stamp}
    binary = {name for each in own.values() for name in each.binary_files}
    others = {
        n: each if type(each) is int else 0 for n, each in carried.others.items() if n in binary
    }
    return CarriedData(files, given, others), stamped


def _opening(variant: Variant) -> tuple[str, ...]:
    """Each table's first value and each given: cheap to look up before comparing whole files."""
    firsts = (next(iter(table.values()))[:1] for table in variant.data.values())
    return (*(str(value) for first in firsts for value in first), *map(str, variant.given.values()))


def _opening_in_cell(carried: CarriedData, exercise: str, like: Variant) -> tuple[str, ...]:
    rows = (
        csv.reader(carried.files.get(name, "")[:10_000].splitlines()[1:2]) for name in like.files
    )
    given = carried.given.get(exercise)
    values = (str(given.get(name)) for name in like.given) if isinstance(given, dict) else ()
    return (*(value for reader in rows for row in reader for value in row[:1]), *values)


def _findings(classroom: Classroom, cell: _Cell) -> Iterator[Finding]:
    """A finding for each classmate whose data this cell holds.

    The data must bear that classmate's id, or be theirs alone and too many to match by chance.
    """
    fits: Mapping[str, Mapping[str, int]] = cell.fits
    if any(classroom.work_together(cell.sheet, owner) for owner in fits):
        ours = {n for o in fits if classroom.work_together(cell.sheet, o) for n in fits[o]}
        fits = {o: {n: size for n, size in fits[o].items() if n not in ours} for o in fits}
    for owner, sizes in fits.items():
        if not sizes or owner not in classroom.holders:
            continue
        other = classroom.holders[owner]
        is_alone = not any(sizes.keys() <= fits[each].keys() for each in fits if each != owner)
        if other in cell.stamped or (is_alone and sum(sizes.values()) >= DISTINCTIVE):
            named = classroom.roster_id(other)
            exercises = ", ".join(name for name in cell.foreign if name in sizes)
            yield Finding(
                cell.sheet.submission,
                classroom.roster_id(cell.sheet.student),
                named,
                f"the data cell holds the data of {named} for {exercises}",
            )
