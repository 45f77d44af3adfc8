"""The run on other data, which tells a computed answer from a typed one."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from generator.data_cell import with_other_files
from generator.evaluation import Task
from generator.kinds import kind_of
from generator.kinds.numeric import Numeric
from generator.plain import Plain, numbers_in
from generator.twin import is_same_size
from grader.execution.model import Execution, Job
from grader.formats.notebooks.saved_run import printed_in
from grader.marking.capture import Capture
from grader.marking.evidence import Origin, value_key
from grader.marking.paper import Paper
from grader.marking.typed import Printed, is_pasted, stands_in, typed_numbers


def twin_job(paper: Paper, job: Job, exercises: Iterable[str]) -> Job:
    """``job`` with other data for these exercises."""
    variants = [paper.twin(each).variant for each in exercises]
    files = {name: text for each in variants for name, text in each.files.items()}
    return replace(
        job,
        cells={at: with_other_files(source, files) for at, source in job.cells.items()},
        files={**job.files, **{n: content for e in variants for n, content in e.contents.items()}},
        calls=(),
        plots=False,
        guarded=(),
        seed=job.random_seed,  # a random number is no more from the data than a typed one
    )


def origins(paper: Paper, capture: Capture, task: Task, run: Execution) -> dict[str, Origin]:
    """Where each value of the task's answers came from, given the ``run`` of its twin."""
    exercise, twin = task.exercise, paper.twin(task.exercise.id)
    truth, twin_truth = paper.truths[exercise.id], twin.solve()
    again = {cell.position: cell.values for cell in run.cells}
    typed, moving = typed_numbers(paper), Printed(_only_printed_at_first(capture, run))
    # What is computed from pasted data, or from a result that was typed in again, cannot move.
    is_by_hand = any(is_pasted(each, typed) for each in _changed_columns(task, twin)) or any(
        each in moving for each in typed
    )
    found: dict[str, Origin] = {}
    for answer in exercise.answers:
        kind = kind_of(answer, truth)
        if not isinstance(kind, Numeric) or answer.called_with:
            continue
        should_move = _differ(kind.plain(truth[answer.name]), kind.plain(twin_truth[answer.name]))
        for cell in capture.setting.get(answer.name, ()):
            own, other = capture.values[cell][answer.name], again.get(cell, {}).get(answer.name)
            origin: Origin = "worked_out"
            above = Printed(shown for at, shown in capture.printed.items() if at < cell)
            sources = [moving, above] if is_by_hand or not should_move else [moving]
            is_retyped = all(any(n in each for each in sources) for n in numbers_in(own))
            if other is not None and _differ(own, other):
                pass
            elif stands_in(own, typed) and not is_retyped:
                # A count or a critical value is rightly typed, and 0 or 1 is only a filler.
                is_number = set(numbers_in(own)) - {0, 1}
                is_telling = is_same_size(task.variant, twin.variant) and not kind.is_guessable
                origin = "typed" if should_move and is_telling and is_number else "constant"
            elif should_move and other is not None and not is_by_hand:
                origin = "constant"
            found[value_key(answer.name, cell)] = origin
    return found


def _only_printed_at_first(capture: Capture, run: Execution) -> Iterator[str]:
    for cell in run.cells:
        if not cell.failure:
            first = capture.printed.get(cell.position, "").split()
            yield " ".join(set(first).difference(printed_in(cell.outputs)))


def _changed_columns(task: Task, twin: Task) -> Iterator[list[float]]:
    for name, table in task.variant.data.items():
        others: Mapping[str, Plain] = twin.variant.data.get(name, {})
        for heading, column in table.items():
            if column != others.get(heading) and (numbers := list(numbers_in(column))):
                yield numbers


def _differ(one: Plain, other: Plain) -> bool:
    """By more than the noise of computing. A result that is not finite differs from a number."""
    first, second = list(numbers_in(one)), list(numbers_in(other))
    return len(first) != len(second) or not all(map(math.isclose, first, second))
