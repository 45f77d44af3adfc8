"""The run on other data, which tells a computed answer from a typed one."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from generator.data_cell import after_data, with_other_files
from generator.evaluation import Task
from generator.handout import own_part
from generator.kinds import kind_of
from generator.kinds.numeric import Numeric
from generator.plain import Plain, numbers_in
from generator.twin import is_same_size
from grader.execution.model import Execution, Job
from grader.marking.capture import Capture
from grader.marking.evidence import Origin, value_key
from grader.marking.paper import Paper

_NUMBER = re.compile(r"(?<![\w.])(?:\d[\d_]*+\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?")


def twin_job(paper: Paper, job: Job, exercises: Iterable[str]) -> Job:
    """``job`` with other data for these exercises."""
    files = {n: text for each in exercises for n, text in paper.twin(each).variant.files.items()}
    return replace(
        job,
        cells={at: with_other_files(source, files) for at, source in job.cells.items()},
        files={**job.files, **{name: text.encode() for name, text in files.items()}},
        calls=(),
        plots=False,
        seed=job.random_seed,  # a random number is no more from the data than a typed one
    )


def origins(paper: Paper, capture: Capture, task: Task, run: Execution) -> dict[str, Origin]:
    """Where each value of the task's answers came from, given the ``run`` of its twin."""
    exercise, twin = task.exercise, paper.twin(task.exercise.id)
    truth, twin_truth = paper.truths[exercise.id], twin.solve()
    again = {cell.position: cell.values for cell in run.cells}
    typed = typed_numbers(paper)
    has_own_copy = any(stands_in(each, typed) for each in _changed_columns(task, twin))
    found: dict[str, Origin] = {}
    for answer in exercise.answers:
        kind = kind_of(answer, truth)
        if not isinstance(kind, Numeric) or answer.called_with:
            continue
        should_move = _differ(kind.plain(truth[answer.name]), kind.plain(twin_truth[answer.name]))
        for cell in capture.setting.get(answer.name, ()):
            own, other = capture.values[cell][answer.name], again.get(cell, {}).get(answer.name)
            origin: Origin = "worked_out"
            if other is not None and _differ(own, other):
                pass
            elif stands_in(own, typed):
                # A count or a critical value is rightly typed, and 0 or 1 is only a filler.
                is_number = set(numbers_in(own)) - {0, 1}
                is_telling = is_same_size(task.variant, twin.variant) and not kind.is_guessable
                origin = "typed" if should_move and is_telling and is_number else "constant"
            elif should_move and other is not None and not has_own_copy:
                origin = "constant"
            found[value_key(answer.name, cell)] = origin
    return found


def typed_numbers(paper: Paper) -> set[float]:
    """The numbers that stand in the student's code, without their signs."""
    code = (after_data(source) or own_part(source) for source in paper.code.values())
    return {float(text.replace("_", "")) for each in code for text in _NUMBER.findall(each)}


def stands_in(plain: Plain, typed: set[float]) -> bool:
    return typed.issuperset(map(abs, numbers_in(plain)))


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
