"""Which draws a solution's parts rest on, and the solution for a handout that lacks some."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import replace

from generator.exercise import Exercise
from generator.nodes import Answer, Draw, Part, Step, Worked


def draws_needed(exercise: Exercise, part: Part) -> set[str]:
    """Those that it is computed or judged from. A frozen draw needs nothing further."""
    found, seen, waiting = set(), {part}, [part]
    while waiting:
        if isinstance(each := waiting.pop(), Draw):
            found.add(each.name)
            continue
        routes: list[Part | None] = [*each.methods] if isinstance(each, Step) else []
        if isinstance(each, Answer):
            routes += [each.standard_error, each.called_with]
        new = set(filter(None, [*routes, *map(exercise.parts.get, each.needs)])) - seen
        seen |= new
        waiting += new
    return found


def with_only(exercise: Exercise, draws: Collection[str]) -> Exercise:
    """Without what needs any other draw. The recipes of these stay whole, for practice data."""
    if all(each.name in draws for each in exercise.draws):
        return exercise

    def is_possible(part: Part) -> bool:
        return draws_needed(exercise, part).issubset(draws)

    recipes = set().union(*(exercise.upstream.get(name, ()) for name in draws))
    parts = {n: copy.copy(p) for n, p in exercise.parts.items() if n in recipes or is_possible(p)}
    for part in parts.values():
        if isinstance(part, Step):
            part.mistakes = list(filter(is_possible, part.mistakes))
    return replace(exercise, parts=parts)


def at_cells(exercise: Exercise, cells: Mapping[str, str], names: Collection[str]) -> Exercise:
    """For a handout that has these answers in these cells, and no cells but those ``names``."""
    parts = {}
    for name, part in exercise.parts.items():
        if isinstance(part, Answer) and part.at and cells.get(name):
            part = copy.copy(part)
            part.at = cells[name]
        if not (isinstance(part, Answer | Worked) and part.at) or part.at in names:
            parts[name] = part
    return replace(exercise, parts=parts)
