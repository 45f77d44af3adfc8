"""Which values are real attempts, so that what follows from them earns points."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from generator.exercise import Exercise
from generator.nodes import Part, Step


class Footing(IntEnum):
    """How well founded a value is. One that follows from others has the least of theirs."""

    INVENTED = 0
    WORKED_OUT = 1
    """From the data, though we cannot say how."""
    EXPLAINED = 2
    """Right, or off by a named mistake, a found slip or a rounding."""


@dataclass(frozen=True)
class Findings:
    """What further runs have shown of one set of answers."""

    slipped: frozenset[str] = frozenset()
    """An edit of one line puts them right."""
    worked_out: frozenset[str] | None = None
    """They come from the data. Until the twin has run, all are taken to."""

    def is_worked_out(self, name: str) -> bool:
        return self.worked_out is None or name in self.worked_out


def footing_after(earlier: Iterable[Footing], is_worked_out: bool) -> Footing:
    """That of a value which follows from these, as it should or by a known slip."""
    least = min(earlier, default=Footing.EXPLAINED)
    return Footing.INVENTED if least == Footing.WORKED_OUT and not is_worked_out else least


def nearest_inputs(exercise: Exercise, part: Part, own: Collection[str]) -> list[str]:
    """Those of ``own`` from which ``part`` is computed with no other of them in between."""
    seen: set[str] = set()

    def inputs(of: Part) -> Iterator[str]:
        routes = [of, *of.methods] if isinstance(of, Step) else [of]
        for name in (name for route in routes for name in route.needs if name not in seen):
            seen.add(name)
            if name in own:
                yield name
            elif isinstance(step := exercise.parts.get(name), Step):
                yield from inputs(step)

    return list(inputs(part))
