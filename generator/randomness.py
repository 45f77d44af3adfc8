"""Finding random numbers that a solution does not take from ``rng``, seeded or not."""

import ast
import re
import warnings
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from generator.bank import load_exercise
from generator.errors import AuthorError
from generator.evaluation import Evaluation, Task, seeding
from generator.kinds import kind_of
from generator.kinds.base import MalformedError
from generator.nodes import Answer, Step

_SEEDERS = ("default_rng", "seed", "RandomState", "Random", "SeedSequence", "PCG64", "MT19937")
_SEED_OPTIONS = ("seed", "random_state", "rng")
_TRIES = 3
_MATTERS = 0.1
"""In tolerances. An optimiser that starts at random ends nearer than this."""


class Unseeding(ast.NodeTransformer):
    """Takes the seeds out of code, except those that come from the ``kept`` names."""

    def __init__(self, kept: Collection[str] = ()) -> None:
        self._kept = set(kept)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if ast.unparse(node.func).rpartition(".")[2] in _SEEDERS:
            node.args = [each for each in node.args if not self._is_fixed(each)]
        for option in node.keywords:
            if option.arg in _SEED_OPTIONS and self._is_fixed(option.value):
                option.value = ast.copy_location(ast.Constant(None), option.value)
        return node

    def _is_fixed(self, seed: ast.expr) -> bool:
        """A number, or a constant's name. Any other name may hold a generator."""
        names = {each.id for each in ast.walk(seed) if isinstance(each, ast.Name)}
        return all(name.isupper() or "seed" in name for name in names) and not names & self._kept


def undeclared_randomness(task: Task) -> tuple[Step, str] | None:
    """The first step that brings it in, and what its author is told."""
    exercise = task.exercise
    with warnings.catch_warnings(action="ignore"):
        unseeded = Unseeding(exercise.parts).visit(ast.parse(exercise.source))
    usual = Evaluation(exercise, task.variant, run=0)
    for seed in range(_TRIES):
        with seeding(np.random.default_rng(seed)), suppress(AuthorError):
            copy = load_exercise(exercise.id, exercise.solution, exercise.statements, "", unseeded)
            other = Evaluation(copy, task.variant, run=0)
            for answer in (e for e in exercise.steps if isinstance(e, Answer) and not e.manual):
                if _moves(answer, usual, other):
                    step = _first_changed(answer, usual, other)
                    return step, (
                        f"{step.name} uses random numbers that do not come from `rng`, so a "
                        f"student with another seed would lose the points for {answer.name}. Give "
                        "it the parameter `rng`, take them from that, and set no seed, nor keep "
                        "any state."
                    )
        if exercise.simulated:
            break  # a run may be slow, and such a value seldom repeats by chance
    return None


def _moves(answer: Answer, usual: Evaluation, other: Evaluation) -> bool:
    kind = kind_of(answer, usual)
    if kind.name in ("check", "plot"):
        return False
    try:
        own, right = kind.read(kind.plain(other[answer.name])), usual[answer.name]
    except MalformedError:
        return False
    return kind.gap(own, right) > max(_MATTERS, kind.gap(kind.read(kind.plain(right)), right))


def _first_changed(answer: Answer, usual: Evaluation, other: Evaluation) -> Step:
    def text(value: object) -> str:
        return re.sub(r" at 0x\w+", "", repr(value))

    earlier = (e for e in usual.exercise.steps if e.name in usual.exercise.upstream[answer.name])
    return next((e for e in earlier if text(usual[e.name]) != text(other[e.name])), answer)
