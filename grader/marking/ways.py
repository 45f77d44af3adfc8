"""The ways in which a student may have come to an answer: by which methods, from which values."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from generator.errors import AuthorError, blame
from generator.evaluation import Evaluation
from generator.kinds.base import Kind
from generator.nodes import Answer, Method, Mistake, Part, Step

MOST_WAYS = 128
"""How many combinations of methods and of a student's own values are tried for one answer."""


@dataclass(frozen=True)
class Way:
    """The solution, with some of the student's own values and some other methods put in."""

    truth: Evaluation
    own: Mapping[str, Any] = field(default_factory=dict)
    methods: Mapping[str, Method] = field(default_factory=dict)

    @cached_property
    def values(self) -> Evaluation:
        is_plain = not (self.own or self.methods)
        return self.truth if is_plain else self.truth.supposing(self.own, self.methods)

    def result(self, route: Part) -> Any:
        return self.values[route.name] if isinstance(route, Answer) else self.values.call(route)

    def gives(self, kind: Kind, value: Any, route: Part) -> bool:
        return self.gap(kind.gap, value, partial(self.result, route)) <= 1

    def gap(
        self, measure: Callable[[Any, Any], float], value: Any, result: Callable[[], Any]
    ) -> float:
        def measured() -> float | None:
            expected = result()
            return None if expected is None else measure(value, expected)

        gap: float | None = self.guarded(measured)
        return np.inf if gap is None or np.isnan(gap) else gap

    def guarded(self, action: Callable[[], Any]) -> Any:
        """The action's result, or ``None`` if the solution fails on the student's values.

        If it fails on the true ones, that is its author's fault.
        """
        try:
            return action()
        except Exception as error:
            if self.own and isinstance(error.__cause__ or error, MemoryError):
                raise MemoryError from error  # past a limit, which says nothing of the answer
            if self.own:
                return None
            if isinstance(error, AuthorError):
                raise
            raise blame(error, self.truth.exercise.solution) from error

    def nearest_mistake(self, kind: Kind, value: Any) -> Mistake | None:
        answer = kind.answer
        results = {mistake: partial(self.result, mistake) for mistake in answer.mistakes}
        for step in _steps_before(self.truth, answer):
            results |= {each: partial(self._through, step, each, answer) for each in step.mistakes}
        gaps = {each: self.gap(kind.mistake_gap, value, results[each]) for each in results}
        nearest = min(gaps, key=gaps.__getitem__, default=None)
        return nearest if nearest and gaps[nearest] <= 1 else None

    def _through(self, step: Step, mistake: Mistake, answer: Answer) -> Any:
        if (mistaken := self.values.call(mistake)) is None:
            return None
        return self.truth.supposing({**self.own, step.name: mistaken}, self.methods)[answer.name]


def ways_to(
    answer: Answer, truth: Evaluation, carried: Mapping[str, Any], invented: Collection[str]
) -> Iterator[Way]:
    """The true inputs first, then other methods, then the student's own values, most first."""
    names = [name for name in carried if name in truth.exercise.upstream[answer.name]]
    real = [name for name in names if name not in invented]
    with_invented = (each for each in _subsets(names) if not set(each).issubset(real))
    subsets = itertools.chain([()], _subsets(real), with_invented if real != names else ())
    steps = [step for step in _steps_before(truth, answer) if step.methods]
    combinations = (
        (subset, chosen)
        for subset in subsets
        for chosen in itertools.product(*([None, *step.methods] for step in steps))
    )
    for subset, chosen in itertools.islice(combinations, MOST_WAYS):
        methods = {step.name: method for step, method in zip(steps, chosen, strict=True) if method}
        yield Way(truth, {name: carried[name] for name in subset}, methods)


def _steps_before(truth: Evaluation, answer: Answer) -> list[Step]:
    """Ungraded ones only: a slip in an earlier answer arrives as the student's own value."""
    upstream = truth.exercise.upstream[answer.name]
    return [s for s in truth.exercise.steps if s.name in upstream and not isinstance(s, Answer)]


def _subsets(names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """The largest first."""
    return (each for n in range(len(names), 0, -1) for each in itertools.combinations(names, n))
