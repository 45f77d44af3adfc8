"""Lost points whose cause may be ours: the notebook did otherwise for its author."""

import re
from collections.abc import Iterator
from dataclasses import replace

from generator.handout import is_folded
from generator.plain import is_too_large
from grader.marking.capture import Capture
from grader.marking.model import Assessment, Hold
from grader.marking.paper import Paper
from grader.marking.troubles import troubles
from grader.marking.two_runs import TwoRuns


def with_holds(assessment: Assessment, paper: Paper, capture: Capture) -> Assessment:
    """With a hold for each cause. The student's own errors give none."""
    runs, marks = TwoRuns(paper, capture), assessment.marks
    lost = [mark for mark in marks if mark.points is not None and mark.points < mark.max_points]
    absent = set(_unasked(paper)) if lost and not paper.is_edition_known else set()
    unread = {mark.key for mark in lost if is_too_large(mark.submitted)}
    doubted = [mark for mark in lost if mark.key in absent | unread or not runs.lost_in_both(mark)]
    if runs.has_repair("needs_import"):  # a line that we passed over may have changed an answer
        doubted += [mark for mark in marks if mark not in doubted and runs.has_changed(mark)]
    if not doubted:
        return assessment
    keys = tuple(mark.key for mark in doubted)
    found = {hold.cause: replace(hold, answers=keys) for hold in troubles(runs, doubted)}
    if unasked := tuple(key for key in keys if key in absent):
        found["handout"] = Hold("handout", ", ".join(unasked), unasked)
    could_differ = runs.versions_text or found
    their_versions = runs.theirs if could_differ else None
    return replace(assessment, holds=tuple(found.values()), their_versions=their_versions)


def held_for_environment(assessment: Assessment, name: str) -> Assessment:
    """For work that ran without the environment that its assignment names."""
    marks = assessment.marks
    lost = tuple(m.key for m in marks if m.points is not None and m.points < m.max_points)
    if not lost or any(flag.kind == "untouched" for flag in assessment.flags):
        return assessment
    holds = (*assessment.holds, Hold("environment", name, lost))
    return replace(assessment, holds=holds, their_versions={})


def _unasked(paper: Paper) -> Iterator[str]:
    """The answers of which the notebook has no word, where its handout's own lists are in place."""
    text = "\n".join(cell.source for cell in paper.notebook.cells)
    has_our_cells = any(map(is_folded, paper.code.values()))
    for task in paper.tasks:
        exercise, names = task.exercise.id, [answer.name for answer in task.exercise.asked]
        named = [name for name in names if re.search(rf"([`'\"]){name}\1", text)]
        absent = [name for name in names if name not in named and f"{name} =" not in text]
        is_carried = (
            exercise in paper.carried.given
            or paper.carried.files.keys() & task.variant.files.keys()
        )
        if named or (has_our_cells and not is_carried and absent == names):
            yield from (f"{exercise}.{name}" for name in absent)
