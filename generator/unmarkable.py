"""What keeps an exercise from being marked fairly, whatever is drawn."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from generator.drawing import pilots
from generator.errors import AuthorError
from generator.evaluation import Evaluation, Task
from generator.exercise import Exercise
from generator.kinds import kind_of
from generator.kinds.frame import Frame
from generator.kinds.numeric import Array, NumericTable
from generator.nodes import Answer, Step
from generator.plain import Plain
from generator.randomness import undeclared_randomness

MOST_VALUES = 45_000
"""A little less than is read of a student's value."""


def why_unmarkable(task: Task) -> tuple[Step, str] | None:
    """The step at fault, and what its author is told."""
    return next(_too_large_or_telling(task), None) or undeclared_randomness(task)


def _too_large_or_telling(task: Task) -> Iterator[tuple[Step, str]]:
    exercise, truth = task.exercise, Evaluation(task.exercise, task.variant, run=0)
    for answer in (each for each in exercise.answers if not each.manual):
        kind = kind_of(answer, truth)
        if not isinstance(kind, Array | Frame | NumericTable):
            continue
        if _size(kind.plain(truth[answer.name])) > MOST_VALUES:
            text = (
                f"{answer.name} holds over {MOST_VALUES:,} values, more than are read from a "
                "notebook. Ask for a part or a summary of it, or test it with a @check."
            )
            yield answer, text
        if isinstance(kind, Frame) and not kind.is_series and _has_own_columns(exercise, answer):
            text = (
                f"the columns of {answer.name} change with the data, and the handout would name "
                "them. Return it with `.stack()`: a student may still give the wide table."
            )
            yield answer, text


def _size(plain: Plain) -> int:
    inner = plain.values() if isinstance(plain, dict) else plain if isinstance(plain, list) else ()
    return 1 + sum(map(_size, inner))


def _has_own_columns(exercise: Exercise, answer: Answer) -> bool:
    """A rare draw that lacks a category does not count, nor a column that a given names."""
    found: Counter[frozenset[str]] = Counter()
    for truth in pilots(exercise, 9):
        with suppress(AuthorError):
            given = str(list(truth.variant.given.values()))
            columns = getattr(kind_of(answer, truth), "columns", ())
            found[frozenset(name for name in columns if repr(name) not in given)] += 1
    return 3 * max(found.values(), default=0) < 2 * found.total()
