"""A solution worked through for one variant, or with some of its values replaced."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from generator.errors import AuthorError, blame
from generator.exercise import Exercise
from generator.nodes import Draw, Part
from generator.variant import Variant


class Evaluation:
    """``evaluation["slope"]`` computes a value when it is first wanted."""

    def __init__(self, exercise: Exercise, known: Mapping[str, Any]) -> None:
        self.exercise = exercise
        self._values = dict(known)
        self._methods: Mapping[str, Part] = {}
        self._truth: Evaluation | None = None
        self._changed: frozenset[str] = frozenset()

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            self._values[name] = self._compute(name)
        return self._values[name]

    def call(self, part: Part, **extra: Any) -> Any:
        """Call one of the solution's functions with what it names."""
        arguments = {name: extra[name] if name in extra else self[name] for name in part.needs}
        try:
            with np.errstate(all="ignore"):
                return part.function(**arguments)
        except (Exception, SystemExit) as error:
            raise blame(error, self.exercise.solution) from error

    def supposing(
        self, values: Mapping[str, Any] = {}, methods: Mapping[str, Part] = {}
    ) -> "Evaluation":
        """With these ``values`` taken as given, and these steps done by other ``methods``."""
        other = Evaluation(self.exercise, values)
        other._truth, other._methods = self, methods
        other._changed = frozenset((*values, *methods))
        return other

    def _compute(self, name: str) -> Any:
        changed, part = self._changed, self.exercise.parts[name]
        if self._truth and name not in changed and changed.isdisjoint(self.exercise.upstream[name]):
            return self._truth[name]
        if isinstance(part, Draw):
            raise AuthorError(
                f"{part.place}: {name} was added after the data were drawn. "
                "Run `fitgrade generate` again: it draws what is new and keeps the rest."
            )
        method = self._methods.get(name)
        if method is None:
            return self.call(part)
        usual = {name: self.call(part)} if name in method.needs else {}
        value = self.call(method, **usual)
        return self.call(part) if value is None else value


@dataclass(frozen=True)
class Task:
    """An exercise with one student's data."""

    exercise: Exercise
    variant: Variant

    def solve(self) -> Evaluation:
        return Evaluation(self.exercise, self.variant.values())
