"""A solution worked through for one variant, or with some of its values replaced."""

import random
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from generator.errors import AuthorError, blame
from generator.exercise import Exercise
from generator.nodes import Answer, Check, Draw, Measured, Part
from generator.pictures import is_picture
from generator.plain import is_pandas
from generator.simulation import Scatter, Simulation
from generator.variant import Variant

_GLOBAL_STREAMS = threading.RLock()
_NO_DATA = (".py", ".md", ".pdf")


class Evaluation:
    """``evaluation["slope"]`` computes a value when it is first wanted.

    An answer that rests on random numbers is the mean of many runs, unless ``run`` names one.
    """

    def __init__(self, exercise: Exercise, variant: Variant, run: int | None = None) -> None:
        self.exercise, self.variant, self._run = exercise, variant, run
        self._values: dict[str, Any] = {}
        self._methods: Mapping[str, Part] = {}
        self._truth: Evaluation | None = None
        self._changed: frozenset[str] = frozenset()

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            self._values[name] = self._compute(name)
        return self._values[name]

    def call(self, part: Part, **extra: Any) -> Any:
        """Call one of the solution's functions with what it names."""
        if "ax" not in extra and self.exercise.is_given("ax", part):
            from generator.kinds.plot import Sketch

            return Sketch(lambda ax: self.call(part, ax=ax))
        is_seeded = "rng" not in extra and self.exercise.is_given("rng", part)
        if is_seeded:
            extra["rng"] = self.simulation.stream(part.name, self._run or 0)
        arguments = {n: extra[n] if n in extra else self._argument(n) for n in part.needs}
        try:
            with np.errstate(all="ignore"), seeding(extra["rng"]) if is_seeded else nullcontext():
                return part.function(**arguments)
        except (Exception, SystemExit) as error:
            raise blame(error, self.exercise.solution) from error

    def supposing(
        self, values: Mapping[str, Any] = {}, methods: Mapping[str, Part] = {}
    ) -> "Evaluation":
        """With these ``values`` taken as given, and these steps done by other ``methods``."""
        other = Evaluation(self.exercise, self.variant, self._run)
        other._truth, other._values, other._methods = self, dict(values), methods
        other._changed = frozenset((*values, *methods))
        return other

    def one_run(self, run: int) -> "Evaluation":
        """What a student gets who follows the solution with one seed."""
        other = self.supposing()
        other._run, other._changed = run, self.exercise.simulated
        return other

    def scatter(self, name: str) -> Scatter | None:
        """How a number or an array changes with the seed, if it does."""
        if self._run is not None or name not in self.exercise.simulated:
            return None
        return self.simulation.scatters.get(name)

    @cached_property
    def simulation(self) -> Simulation:
        if self._truth:
            return self._truth.simulation
        return Simulation(self.exercise, self.variant, lambda run: self.one_run(run).__getitem__)

    @cached_property
    def _first_run(self) -> "Evaluation":
        return self._truth._first_run if self._truth else self.one_run(0)

    def _argument(self, name: str) -> Any:
        value = self[name]
        scatter = self.scatter(name) if isinstance(self.exercise.parts[name], Answer) else None
        if scatter and scatter.size and value is scatter.value:
            return self._first_run[name]  # the mean of sorted samples is no real sample
        # pandas has no read-only tables.
        return value.copy() if is_pandas(value) else value

    def _compute(self, name: str) -> Any:
        if not self._truth and name in self.variant.names:
            return self.variant.value(name)
        changed, part = self._changed, self.exercise.parts[name]
        if self._truth and name not in changed and changed.isdisjoint(self.exercise.upstream[name]):
            return self._truth[name]
        if isinstance(part, Draw | Measured):
            raise AuthorError(
                f"{part.place}: {name} was added after the data were drawn. "
                "Run `fitgrade generate` again: it draws what is new and keeps the rest."
            )
        if isinstance(part, Check):
            return True
        if not self._truth and isinstance(part, Answer) and (scatter := self.scatter(name)):
            return scatter.value
        method = self._methods.get(name)
        if method is None:
            return self.call(part)
        usual = {name: self.call(part)} if name in method.needs else {}
        value = self.call(method, **usual)
        return self.call(part) if value is None else value


@contextmanager
def seeding(rng: np.random.Generator) -> Iterator[None]:
    """Libraries such as emcee draw from the global streams, so those follow ``rng`` too."""
    with _GLOBAL_STREAMS:
        states, seed = (np.random.get_state(), random.getstate()), int(rng.integers(2**32))
        np.random.seed(seed)
        random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(states[0])
            random.setstate(states[1])


@dataclass(frozen=True)
class Task:
    """An exercise with one student's data."""

    exercise: Exercise
    variant: Variant
    own_readings: frozenset[str] = frozenset()
    """The measurements for which the variant holds the student's own, and not the example."""

    def solve(self) -> Evaluation:
        return Evaluation(self.exercise, self.variant)

    @property
    def files(self) -> dict[str, bytes]:
        """All that lies beside the notebook."""
        return {**self.exercise.attachments, **self.variant.contents}

    @property
    def file_names(self) -> tuple[str, ...]:
        """Those of its data, whether drawn or handed out as they are."""
        fixed = (
            n for n in self.exercise.attachments if not (n.endswith(_NO_DATA) or is_picture(n))
        )
        return self.variant.file_names or tuple(fixed)

    def frozen(self) -> "Task":
        """With what is simulated kept in its variant, so that it never changes."""
        if not self.exercise.simulated:
            return self
        found = Variant(simulated=self.solve().simulation.as_plain())
        return replace(self, variant=self.variant.with_values_of(found))
