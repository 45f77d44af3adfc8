"""An nbgrader source notebook: what students get of each cell, and what is graded."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from generator.errors import UserError
from grader.authoring.importing.model import HandMarked, Master, MasterCell, PeerTest
from grader.authoring.importing.nbgrader_config import NbgraderConfig
from grader.authoring.importing.sources import (
    SourceCell,
    cell_name,
    mapping,
    points_of,
    refuse_stray_marker,
    with_pictures_as_files,
)

_ALL_PUBLIC = "A test in this cell failed. Run the cell to see which."
_SOME_HIDDEN = "A test of this cell failed. It has hidden tests, so try more cases of your own."


@dataclass(frozen=True)
class Regions:
    """The parts of a cell that lie between one pair of delimiters."""

    begin: str
    end: str

    def cut(self, text: str, place: str, stub: Sequence[str] = ()) -> str:
        """``text`` with the lines of ``stub`` in place of each region."""
        kept, is_inside, has_just_ended = [], False, False
        for line in text.split("\n"):
            if self.begin in line:
                if is_inside:
                    raise _unpaired(place, self.begin, self.end)
                is_inside = True
                kept += [line[: len(line) - len(line.lstrip())] + each for each in stub]
            elif self.end in line:
                if not (is_inside or has_just_ended):
                    raise _unpaired(place, self.end, self.begin)
                is_inside, has_just_ended = False, True
            elif not is_inside:
                kept.append(line)
                has_just_ended &= not line.strip()
        if is_inside:
            raise _unpaired(place, self.begin, self.end)
        return "\n".join(kept)

    def opened(self, text: str) -> str:
        """``text`` without the delimiters' own lines."""
        lines = text.split("\n")
        return "\n".join(each for each in lines if self.begin not in each and self.end not in each)


def regions_of(config: NbgraderConfig) -> list[Regions]:
    """Solutions, hidden tests and mark schemes."""
    kinds = ("solution", "test", "mark_scheme")
    return [Regions(config[f"begin_{k}_delimeter"], config[f"end_{k}_delimeter"]) for k in kinds]


def _unpaired(place: str, one: str, other: str) -> UserError:
    return UserError(
        f"{place}: `{one}` has no `{other}` to match, so students could get what it should hide. "
        "Mend the delimiters."
    )


def marks_of(cell: SourceCell) -> dict[str, Any]:
    """Its nbgrader metadata. Every version of the schema has the same keys, or lacks some."""
    return mapping(cell.metadata.get("nbgrader"))


def is_nbgrader(cells: Sequence[SourceCell]) -> bool:
    return any(marks_of(cell).get(key) for cell in cells for key in ("grade", "solution", "task"))


def add_cells(master: Master, cells: Sequence[SourceCell], config: NbgraderConfig) -> None:
    # Of cells with one id, nbgrader takes the last, so that one keeps it.
    taken: set[str] = set()
    pieces = [_piece(cell, master, config, taken) for cell in reversed(cells)]
    master.pieces += reversed(pieces)
    master.notes.reverse()
    if raw := [str(cell.number) for cell in cells if cell.kind == "raw" and cell.text.strip()]:
        master.notes.append(f"Raw cells became text cells: {', '.join(raw)}.")
    given = (each.text for each in master.pieces if each.is_code and not each.tests)
    if master.tests and any(re.search(r"\bstderr\b", text) for text in given):
        master.notes.append(
            "A cell that is no test writes to stderr. If a test relies on that to fail, make it "
            "raise an error: only a test's own writing to stderr fails it."
        )


def _piece(cell: SourceCell, master: Master, config: NbgraderConfig, taken: set[str]) -> MasterCell:
    marks, is_code = marks_of(cell), cell.kind == "code"
    is_graded, is_answer, is_task = (bool(marks.get(k)) for k in ("grade", "solution", "task"))
    is_test = is_graded and is_code and not (is_answer or is_task)
    place = f"{master.path}, cell {cell.number}"
    solutions, hidden, scheme = regions_of(config)
    stub, has_solution = (
        config["code_stub" if is_code else "text_stub"],
        solutions.begin in cell.text,
    )
    is_all_solution = is_answer and not has_solution
    blanked = stub if is_all_solution else solutions.cut(cell.text, place, stub.split("\n"))
    text = scheme.cut(hidden.cut(blanked, place), place)
    if not is_all_solution:
        refuse_stray_marker(text.replace(stub, ""), place)
    whole = scheme.opened(hidden.opened(solutions.opened(cell.text)))

    piece = MasterCell(is_code, with_pictures_as_files(text, cell, master))
    if has_solution and not is_answer:
        master.notes.append(f"Cell {cell.number} is no answer cell. Its solution was taken out.")
    if hidden.begin in blanked and not is_test:
        master.notes.append(f"Cell {cell.number} is no test cell. Its hidden tests are left out.")
    if is_graded or is_answer or is_task or has_solution or marks.get("locked"):
        written = str(marks.get("grade_id") or "")
        piece.name = cell_name(written or f"cell-{cell.number}", taken)
        if written and piece.name != written:
            master.notes.append(
                f"Cell {cell.number}: the id `{written}` is used twice, or has characters that an "
                f"id cannot have. It is now `{piece.name}`."
            )
        piece.is_locked = not (is_answer or has_solution) or is_test
    if piece.name and not piece.is_locked:
        piece.worked = solutions.opened(scheme.cut(hidden.cut(cell.text, place), place))
    points = points_of(marks.get("points") or 0, place) if is_graded or is_task else 0
    if is_test:
        feedback = _SOME_HIDDEN if hidden.begin in cell.text else _ALL_PUBLIC
        piece.tests.append(PeerTest(piece.name, points, whole, feedback, gives_points=True))
        piece.text = text if text.strip() else "# The tests of this cell are hidden."
    elif is_graded or is_task:
        piece.hand_marked = HandMarked(piece.name, points, whole)
    if any(name in whole and name not in text for name in cell.attachments):
        master.notes.append(f"Cell {cell.number}: a picture in its solution is left out.")
    return piece
