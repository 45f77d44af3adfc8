"""An exercise: its statements, and its solution as a graph."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import TypeVar

from generator.errors import AuthorError, suggest
from generator.nodes import (
    Answer,
    BeforeEachCell,
    Check,
    Condition,
    Draw,
    Figure,
    Measured,
    Part,
    Step,
    Worked,
)
from generator.statement import Statement

P = TypeVar("P", bound=Part)


@dataclass(frozen=True, eq=False)
class Exercise:
    id: str
    solution: Path
    source: bytes = field(repr=False)
    """As it was loaded. The file may since have been edited or deleted."""
    digest: str
    """Changes whenever the solution's source does."""
    parts: Mapping[str, Part]
    statements: Mapping[str, Statement]
    weights: Mapping[str, float] = field(default_factory=dict)
    """An assignment's own points, by answer."""
    dropped: frozenset[str] = frozenset()
    """Answers that an assignment neither asks for nor counts."""
    attachments: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """What is in ``exercises/<id>/``, by path within it."""
    reads: str = ""
    """Changes whenever a file that the solution reads does."""
    later: "Exercise | None" = field(default=None, repr=False)
    """If ``statements`` are an earlier handout's: the exercise with its own named cells."""

    def statement(self, language: str) -> Statement:
        return self.statements.get(language) or next(iter(self.statements.values()))

    def text(self, part: Part, language: str) -> str:
        """What a student reads about an answer, a mistake or a method."""
        return self.statement(language).texts.get(part.name, part.text)

    def points(self, answer: Answer) -> float:
        return self.weights.get(answer.name, answer.points)

    @property
    def max_score(self) -> float:
        return sum(self.points(answer) for answer in self.asked)

    @cached_property
    def draws(self) -> tuple[Draw, ...]:
        """The parts that are drawn at random, each after those that it needs."""
        return self._of_type(Draw, self._ordered)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Steps and answers, each after all that it and its methods need."""
        return self._of_type(Step, self._ordered)

    @cached_property
    def answers(self) -> tuple[Answer, ...]:
        """The answers, in the order written."""
        return self._of_type(Answer, self.parts.values())

    @cached_property
    def asked(self) -> tuple[Answer, ...]:
        return tuple(answer for answer in self.answers if answer.name not in self.dropped)

    @cached_property
    def measured(self) -> tuple[Measured, ...]:
        return self._of_type(Measured, self._ordered)

    @cached_property
    def drawn(self) -> tuple[Part, ...]:
        """What a variant holds: the draws, and an example of each measurement."""
        return (*self.draws, *self.measured)

    @cached_property
    def simulated(self) -> frozenset[str]:
        """The steps and answers whose values change with the seed."""
        routes = ((s, (s, *s.methods)) for s in self.steps if not isinstance(s, Measured))
        sources = {
            step.name for step, own in routes if any(self.is_given("rng", each) for each in own)
        }
        later = (step.name for step in self.steps if sources & self.upstream[step.name])
        return frozenset(sources.union(later))

    def is_given(self, name: str, part: Part) -> bool:
        """Whether it takes our ``rng`` or ``ax``, and not a part of the solution with that name."""
        return name in part.needs and name not in self.parts

    def rests_on(self, part: Part) -> set[str]:
        """As `upstream`, for any of the solution's functions."""
        return set(part.needs).union(*(self.upstream.get(name, ()) for name in part.needs))

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return self._of_type(Condition, self.parts.values())

    @cached_property
    def figures(self) -> tuple[Figure, ...]:
        return self._of_type(Figure, self.parts.values())

    @cached_property
    def placed(self) -> tuple[Answer, ...]:
        """The answers that belong to a named cell of the statement."""
        return tuple(answer for answer in self.answers if answer.at)

    @cached_property
    def worked(self) -> tuple[Worked, ...]:
        return self._of_type(Worked, self.parts.values())

    @cached_property
    def before_each_cell(self) -> tuple[BeforeEachCell, ...]:
        return self._of_type(BeforeEachCell, self.parts.values())

    @cached_property
    def upstream(self) -> Mapping[str, frozenset[str]]:
        """For each name, everything that it or one of its methods is computed from."""
        found: dict[str, frozenset[str]] = {}
        for part in self._ordered:
            routes = [part, *part.methods] if isinstance(part, Step) else [part]
            needs = {name for route in routes for name in route.needs if name in found}
            found[part.name] = frozenset(needs.union(*(found[name] for name in needs)))
        return found

    def statistics(self, part: Part) -> tuple[Answer, ...]:
        """The answers that ``part`` uses, directly or through ungraded steps."""
        found: dict[Answer, None] = {}
        for need in map(self.parts.get, part.needs):
            if isinstance(need, Measured):
                continue
            if isinstance(need, Answer):
                found[need] = None
            elif isinstance(need, Step):
                found |= dict.fromkeys(self.statistics(need))
        return tuple(found)

    def check(self) -> None:
        """Raise `AuthorError` unless every name that the solution uses can be computed."""
        if not self.answers:
            raise AuthorError(f"{self.solution}: no function is marked @answer. Add one.")
        values = [name for name, part in self.parts.items() if isinstance(part, Draw | Step)]
        values = [name for name in values if not isinstance(self.parts[name], Check)]
        drawn = [name for name, part in self.parts.items() if isinstance(part, Draw)]
        for part in self.parts.values():
            if isinstance(part, Check):
                _check_check(part)
            elif isinstance(part, BeforeEachCell):
                _check_needs(part, [])
            elif isinstance(part, Draw | Measured):
                _check_needs(part, ["rng", *drawn])
            elif isinstance(part, Figure) or (isinstance(part, Answer) and part.manual):
                _check_needs(part, ["ax", *values])
            else:
                _check_needs(part, ["rng", *values] if isinstance(part, Step) else values)
        for condition in self.conditions:
            if not condition.text and self.rests_on(condition) & {m.name for m in self.measured}:
                raise AuthorError(
                    f"{condition.place}: {condition.name} has no docstring. Add one: a student "
                    "whose readings do not meet it reads that."
                )
        for step in self.steps:
            for route in (*step.methods, *step.mistakes):
                _check_needs(route, ["rng", *values] if step.name in self.simulated else values)
            for mistake in step.mistakes:
                if not mistake.text:
                    raise AuthorError(
                        f"{mistake.place}: {mistake.name} has no docstring. "
                        "Add one: it is the diagnosis that the student reads."
                    )
        for answer in self.answers:
            if answer.standard_error:
                _check_needs(answer.standard_error, values)

    @cached_property
    def _ordered(self) -> tuple[Part, ...]:
        graph = {}
        for name, part in self.parts.items():
            methods = part.methods if isinstance(part, Step) else []
            by_method = [need for method in methods for need in method.needs if need != name]
            graph[name] = [need for need in (*part.needs, *by_method) if need in self.parts]
        try:
            return tuple(self.parts[name] for name in TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle = error.args[1]
            raise AuthorError(
                f"{self.parts[cycle[0]].place}: these need each other: {' → '.join(cycle)}. "
                "Compute one of them from the data."
            ) from None

    @staticmethod
    def _of_type(kind: type[P], parts: Iterable[Part]) -> tuple[P, ...]:
        return tuple(part for part in parts if isinstance(part, kind))


def _check_check(check: Check) -> None:
    if not (check.variables or check.at):
        raise AuthorError(
            f"{check.place}: {check.name} takes none of the student's variables. Name one as a "
            "parameter."
        )
    if check.mistakes or check.methods:
        raise AuthorError(
            f"{check.place}: a check has no mistakes or methods. Write another check."
        )


def _check_needs(part: Part, known: list[str]) -> None:
    for name in part.needs:
        if name not in known:
            raise AuthorError(
                f"{part.place}: {part.name} needs `{name}`, which it cannot have. "
                + suggest(name, known)
            )
