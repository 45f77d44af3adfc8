"""A student who works from the statement alone.

`work/<id>.txt` has a piece of Python for each answer cell, parted by `# %%`. Where the student
would copy something from the prose, `<<pattern>>` stands for the pattern's group in the statement.
"""

import re
from pathlib import Path

from generator.bank import Bank
from generator.cells import code_cell
from generator.drawing import practice_task
from generator.handout import answer_marker
from tests.support import handout, run_and_assess

WORK = Path(__file__).parent / "work"


def work_for(exercise_id):
    return (WORK / f"{exercise_id}.txt").read_text(encoding="utf-8")


def worked(task, work):
    return worked_cells(handout([task]), task.exercise.id, work)


def worked_cells(cells, exercise_id, work):
    cells = [cell | {"source": "".join(cell["source"])} for cell in cells]
    prose = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "markdown")

    def copied(placeholder):
        found = re.search(placeholder[1], prose)
        assert found, f"the statement has no {placeholder[0]}"
        return found[1]

    pieces = re.sub(r"<<(.+?)>>", copied, work).split("# %%\n")
    marker = answer_marker(exercise_id)
    places = [i for i, cell in enumerate(cells) if marker in cell["source"]]
    for place, piece in zip(places, pieces, strict=True):
        cells[place] = code_cell(f"{marker}\n{piece}")
    return cells


def marks_by_seed(engine, exercise_id, work, variants):
    exercise = Bank().load(exercise_id)
    tasks = {seed: practice_task(exercise, str(seed)) for seed in range(1, variants + 1)}
    return {
        seed: run_and_assess(engine, [task], worked(task, work)).marks
        for seed, task in tasks.items()
    }
