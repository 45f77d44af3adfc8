"""Whether a draw is fair to hand out."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from generator.errors import AuthorError, blame
from generator.evaluation import Evaluation, Task
from generator.kinds import kind_of
from generator.kinds.base import Kind, MalformedError
from generator.kinds.numeric import Array, Number
from generator.kinds.words import Decision
from generator.nodes import Answer, Measured, Part, Step

SMALLEST_P = 1e-6
NEAR_ZERO = 0.01
"""As a share of the answer's usual size."""
_SHORT, _ON_A_BOUND = 12, 1e-6
"""An element so far below its usual size is where an optimiser happened to stop."""
APART = 2
"""In tolerances. A mistake's value may itself be rounded by one tolerance."""
NUMERICAL_FAILURES = (ArithmeticError, RuntimeError, ValueError)


def objection(truth: Evaluation, usual_sizes: Mapping[str, float]) -> str | None:
    """Why this draw must not be handed out, or ``None`` if it is fair."""
    try:
        return next(_objections(truth, usual_sizes), None)
    except AuthorError as error:
        if isinstance(error.__cause__, NUMERICAL_FAILURES):
            return f"the solution fails ({error})"
        raise
    except Exception as error:  # a returned value, or function, that its kind cannot use
        raise blame(error, truth.exercise.solution) from error


def is_usable(task: Task) -> bool:
    """Whether its conditions are met and its numbers finite. It need not be fair."""
    truth, exercise = Evaluation(task.exercise, task.variant, run=0), task.exercise
    try:
        if not all(map(truth.call, exercise.conditions)):
            return False
        values = [truth[answer.name] for answer in exercise.answers]
    except AuthorError:
        return False
    return all(np.isfinite(each) for each in values if isinstance(each, float))


def _objections(truth: Evaluation, usual_sizes: Mapping[str, float]) -> Iterator[str]:
    exercise = truth.exercise
    for condition in exercise.conditions:
        if not truth.call(condition):
            yield f"the condition {condition.name} is not met"
    # To turn down a draw for how one run fell would bias the scatter that is then measured.
    judged = (a for a in exercise.answers if not (a.manual or a.name in exercise.simulated))
    kinds = {answer: kind_of(answer, truth) for answer in judged}
    accepted = _accepted_results(truth, kinds)
    for answer, kind in kinds.items():
        yield from _value_objections(kind, truth[answer.name], usual_sizes)
        if isinstance(kind, Decision):
            yield from _decision_objections(answer, kinds, truth)
        else:
            yield from _mistake_objections(kind, accepted[answer], truth)
    for step in exercise.steps:
        if step.mistakes and not isinstance(step, Answer) and step.name not in exercise.simulated:
            yield from _step_objections(step, kinds, accepted, truth)


def _value_objections(kind: Kind, expected: Any, usual: Mapping[str, float]) -> Iterator[str]:
    name = kind.answer.name
    if _as_submitted(kind, expected) is None or not kind.is_finite(expected):
        yield f"{name} is not finite"
    if isinstance(kind, Number) and not isinstance(kind.answer, Measured):
        if kind.tolerance.is_p_value and expected <= SMALLEST_P:
            yield f"the p-value {name} is below {SMALLEST_P:g}"
        if kind.tolerance.shrinks_to_zero and abs(expected) <= NEAR_ZERO * usual.get(name, 0):
            yield f"{name} is too near zero for a relative tolerance"
    if isinstance(kind, Array) and kind.tolerance.shrinks_to_zero:
        for element, size in element_sizes(kind.answer, expected).items():
            if size < _ON_A_BOUND * usual.get(element, 0):
                yield f"{element} is too near zero for a relative tolerance"


def element_sizes(answer: Answer, value: Any) -> dict[str, float]:
    """Of a short array, such as a fit's parameters."""
    if not (isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size <= _SHORT):
        return {}
    return {f"{answer.name}[{at}]": abs(float(each)) for at, each in enumerate(value.flat) if each}


def _accepted_results(truth: Evaluation, answers: Iterable[Answer]) -> dict[Answer, list[Any]]:
    """For each answer, the right value and what each other method gives, in it or before it."""
    exercise = truth.exercise
    ways = [
        (step.name, truth.supposing(methods={step.name: method}))
        for step in exercise.steps
        for method in step.methods
    ]
    return {
        answer: [truth[answer.name]]
        + [
            way[answer.name]
            for step, way in ways
            if step == answer.name or step in exercise.upstream[answer.name]
        ]
        for answer in answers
    }


def _passes(kind: Kind, value: Any, accepted: Iterable[Any]) -> bool:
    return value is not None and any(kind.gap(value, right) <= APART for right in accepted)


def _mistake_objections(kind: Kind, accepted: list[Any], truth: Evaluation) -> Iterator[str]:
    answer = kind.answer
    known: list[tuple[Part, Any]] = []
    for mistake in answer.mistakes:
        result = truth.call(mistake)
        value = None if result is None else _as_submitted(kind, result, mistake)
        if value is None:
            continue
        if _passes(kind, value, accepted):
            yield f"the mistake {mistake.name} passes for {answer.name}"
        for other, its_result in known:
            if kind.gap(value, its_result) <= 1:
                yield f"the mistakes {other.name} and {mistake.name} give the same {answer.name}"
        known.append((mistake, result))


def _step_objections(
    step: Step,
    kinds: Mapping[Answer, Kind],
    accepted: Mapping[Answer, list[Any]],
    truth: Evaluation,
) -> Iterator[str]:
    """Object to each mistake in ``step`` that no later answer would reveal."""
    affected = [answer for answer in kinds if step.name in truth.exercise.upstream[answer.name]]
    if any(step.name in truth.exercise.upstream[name] for name in truth.exercise.simulated):
        return
    for mistake in step.mistakes:
        result = truth.call(mistake)
        if result is None:
            continue
        mistaken = truth.supposing({step.name: result})
        values = (
            (answer, _as_submitted(kinds[answer], mistaken[answer.name])) for answer in affected
        )
        if all(_passes(kinds[answer], value, accepted[answer]) for answer, value in values):
            yield f"the mistake {mistake.name} changes no answer"


def _decision_objections(
    decision: Answer, kinds: Mapping[Answer, Kind], truth: Evaluation
) -> Iterator[str]:
    exercise, right = truth.exercise, truth[decision.name]

    def differs(value: Any) -> bool:
        return value is not None and kinds[decision].gap(value, right) > 1

    for route in (decision, *decision.methods):
        if differs(truth.call(route)):
            yield f"the method {route.name} reaches another {decision.name}"
        for statistic, side in itertools.product(exercise.statistics(route), (-1, 1)):
            kind = kinds.get(statistic)
            if isinstance(kind, Number) and not isinstance(truth[statistic.name], int | np.integer):
                value = truth[statistic.name]
                room = APART * kind.tolerance.width(value, kind.error)
                moved = value + side * max(room, decision.margin * abs(value))
                if differs(truth.supposing({statistic.name: moved}).call(route)):
                    yield f"{decision.name} is borderline"
    for step in exercise.steps:
        if step.name in exercise.upstream[decision.name]:
            for method in step.methods:
                if differs(truth.supposing(methods={step.name: method})[decision.name]):
                    yield f"the method {method.name} reaches another {decision.name}"


def _as_submitted(kind: Kind, result: Any, source: Part | None = None) -> Any:
    try:
        return kind.read(kind.plain(result))
    except MalformedError:
        return None
    except (TypeError, ValueError, AttributeError, KeyError) as error:
        part = source or kind.answer
        raise AuthorError(
            f"{part.place}: what {part.name} returns is no {kind.name.replace('_', ' or ')} "
            f"({error}). Mend the solution there."
        ) from None
