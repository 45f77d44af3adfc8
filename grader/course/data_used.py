"""Which of the sets of data that a student was given a notebook is likely to be on."""

from dataclasses import dataclass

from generator.data_cell import is_data_cell
from generator.handout import statement_cells, without_choice_rules
from generator.variant import Variant
from grader.course.assignment import Assignment
from grader.course.generation import variants_given
from grader.course.gradebook.facts import Redraw
from grader.course.gradebook.submissions import Submission
from grader.formats.notebooks import Notebook


@dataclass(frozen=True)
class DataGiven:
    variants: dict[str, Variant]
    is_superseded: bool = False
    """They had been replaced when the work came, and are not a make-up's own."""


def likeliest_data(
    assignment: Assignment, key: str, edition: int, notebook: Notebook, stored: Submission | None
) -> list[DataGiven]:
    """First those that had gone out with this edition when the work came, then others that fit."""
    given = variants_given(assignment, key)
    if len(given) == 1:
        return [DataGiven(given[0])]
    gradebook, name = assignment.course.gradebook, assignment.name
    original = stored and (gradebook.submissions.get(stored.corrects or stored.id) or stored)
    redraws = gradebook.journal.entries(name, key).of(Redraw)
    later = {e.fact.draw for e in redraws if original and e.at > original.received_at}
    ending = [e.fact.draw for e in redraws if e.fact.purpose or e.fact.was_shown]
    handouts = gradebook.handouts.of(name, key)
    current = next((each for each in handouts if each.draw not in later), handouts[0])
    versions = assignment.editions.history.editions[edition].versions
    likely, possible = [], []
    for handout, variants in zip(handouts, given, strict=True):
        is_valid = (
            handout == current or handout.draw in later or (ending and handout.draw >= ending[-1])
        )
        data = DataGiven(variants, is_superseded=not is_valid)
        if handout.draw not in later and edition in gradebook.handouts.editions_with(name, handout):
            likely.append(data)
        elif all(v.id in variants and variants[v.id].names >= v.draws.keys() for v in versions):
            possible.append(data)
    if len(likely) > 1 and not any(is_data_cell(cell.source) for cell in notebook.cells):
        likely.sort(key=lambda each: -_cells_shared(assignment, edition, each, notebook))
    return likely + possible or [DataGiven(given[0])]


def _cells_shared(assignment: Assignment, edition: int, data: DataGiven, notebook: Notebook) -> int:
    """A statement that quotes a given tells which data it was written for."""
    editions = assignment.editions
    held = {without_choice_rules(cell.source).strip() for cell in notebook.cells}
    tasks = editions.handed_tasks(editions.history.editions[edition], data.variants)
    written = (statement_cells(task, each) for task in tasks for each in task.exercise.statements)
    texts = (without_choice_rules(cell["source"]) for cells in written for cell in cells)
    return sum(text.strip() in held for text in texts)
