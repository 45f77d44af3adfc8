"""What `fitgrade import` says of each assignment."""

from collections.abc import Iterable, Iterator

from grader.authoring.importing.model import Master
from grader.authoring.importing.session import ImportedAssignment
from grader.authoring.importing.trial import TrialMarks
from grader.marking.model import Mark

_MOST_CELLS = 5


def report(imported: ImportedAssignment) -> Iterator[str]:
    yield imported.name if imported.has_changed else f"{imported.name} (unchanged)"
    for master, trial in imported.trials:
        by_tests = sum(test.points for test in master.tests)
        by_hand = sum(each.hand_marked.points for each in master.pieces if each.hand_marked)
        points = f"points: {by_tests:g} by tests, {by_hand:g} by hand"
        yield f"  {master.path.name} is the exercise {trial.exercise} ({points})"
        yield from (f"    {line}" for line in _of_notebook(master, trial, by_tests))
    yield from (f"  {note}" for note in dict.fromkeys(imported.notes))


def _of_notebook(master: Master, trial: TrialMarks, most: float) -> Iterator[str]:
    if trial.solved:
        solved, blank = _score(trial.solved), _score(trial.blank)
        yield f"Your solution scores {solved:g} of {most:g}, and the blank handout {blank:g}."
    for mark, cause in trial.failures:
        yield f"Your solution fails {mark.name} ({_share(mark)}): {cause}"
    passed = (mark for mark in trial.blank if mark.points or mark.verdict == "correct")
    if names := [f"{mark.name} ({_share(mark)})" for mark in passed]:
        yield f"The blank handout passes {', '.join(names)}."
    failed = trial.rehearsal.failed_cells
    yield from (f"In your solution, a cell stops at {each}." for each in failed[:_MOST_CELLS])
    if len(failed) > _MOST_CELLS:
        yield f"More cells of your solution stop: {len(failed) - _MOST_CELLS}."
    yield from dict.fromkeys(master.notes)


def _score(marks: Iterable[Mark]) -> float:
    return round(sum(mark.points or 0 for mark in marks), 4)


def _share(mark: Mark) -> str:
    return f"{mark.points or 0:.4g} of {mark.max_points:.4g}"
