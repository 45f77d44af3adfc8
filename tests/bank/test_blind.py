"""Work written from the statement alone, without sight of the solution, earns full marks.

`work/<id>.txt` has a piece of Python for each answer cell, parted by `# %%`. Where the student
would copy something from the prose, `<<pattern>>` stands for the pattern's group in the statement.
"""

import re
from pathlib import Path

import pytest

from generator.bank import Bank
from generator.cells import code_cell
from generator.drawing import practice_task
from generator.handout import answer_marker
from tests.support import handout, run_and_assess

WORK = Path(__file__).parent / "work"


def worked(task):
    cells = handout([task])
    prose = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "markdown")

    def copied(placeholder):
        found = re.search(placeholder[1], prose)
        assert found, f"the statement has no {placeholder[0]}"
        return found[1]

    work = (WORK / f"{task.exercise.id}.txt").read_text(encoding="utf-8")
    pieces = re.sub(r"<<(.+?)>>", copied, work).split("# %%\n")
    marker = answer_marker(task.exercise.id)
    places = [i for i, cell in enumerate(cells) if marker in cell["source"]]
    for place, piece in zip(places, pieces, strict=True):
        cells[place] = code_cell(f"{marker}\n{piece}")
    return cells


def losses(engine, task):
    return [
        f"{mark.name} is {mark.verdict}: {mark.submitted} for {mark.expected}. {mark.diagnosis}"
        for mark in run_and_assess(engine, [task], worked(task)).marks
        if (mark.verdict, mark.points)
        != (("manual", None) if mark.kind == "text" else ("correct", mark.max_points))
    ]


def test_every_exercise_has_a_students_work():
    assert sorted(path.stem for path in WORK.glob("*.txt")) == Bank().ids()


@pytest.mark.parametrize("variants", [2, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("exercise_id", Bank().ids())
def test_work_from_the_statement_alone_earns_full_marks(warm_engine, exercise_id, variants):
    exercise = Bank().load(exercise_id)
    lost = {
        seed: found
        for seed in range(1, variants + 1)
        if (found := losses(warm_engine, practice_task(exercise, str(seed))))
    }
    assert not lost
