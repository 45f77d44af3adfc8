"""Refuses to score work where an error in our own capture code may have cost points."""

from collections.abc import Sequence

from generator.errors import UserError
from grader.execution.model import Fault
from grader.marking.capture import Capture
from grader.marking.model import Mark
from grader.marking.paper import Paper

_TASKS = {"value": "read `{name}`", "plot": "read a plot", "run": "run a cell"}


class CaptureError(UserError):
    pass


def require_no_costly_fault(paper: Paper, capture: Capture, marks: Sequence[Mark]) -> None:
    short = [mark for mark in marks if mark.points is not None and mark.points < mark.max_points]
    # A notebook that feigns a fault must not learn from failing that its choice is wrong.
    short = [mark for mark in short if not mark.choice]
    for fault in capture.faults:
        if any(_may_have_cost(fault, mark, paper) for mark in short):
            # A notebook can choose these words, and a terminal obeys control characters.
            cause = "".join(filter(str.isprintable, fault.cause))
            raise CaptureError(
                f"fitgrade failed to {_TASKS[fault.task].format(name=fault.name)}, which may have "
                f"cost points: {cause}. Report this with the notebook, and grade again once it "
                "is fixed."
            )


def _may_have_cost(fault: Fault, mark: Mark, paper: Paper) -> bool:
    if fault.task == "value":
        # An answer's neighbours may follow from it.
        answers = paper.truths[mark.exercise].exercise.answers
        return any(answer.name == fault.name for answer in answers)
    return fault.task == "run" or mark.kind == "plot"
