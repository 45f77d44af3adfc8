"""A check that is run in the place of a cell, as top-level code among the notebook's variables."""

import ast
import inspect
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from generator.errors import AuthorError
from generator.exercise import Exercise
from generator.kinds.base import Flaw
from generator.kinds.check import ENTRY, Checked, Program, parsed_check, watched_code
from generator.language import translatable
from generator.nodes import Check, Part, parameters_of
from generator.plain import Plain

_PARTLY = translatable("This passes a part of the test.")


@dataclass(frozen=True)
class PlacedCheck(Checked):
    """Its code sets ``ENTRY`` to the proof, and the points that it gives or ``None`` for all."""

    @property
    def program(self) -> Program:
        return _program(self.exercise, self.answer)

    @property
    def parameters(self) -> tuple[str, ...]:
        """Ours and then the student's, as the code spells them: a handout may have other names."""
        function = self.answer.function
        written = dict(zip(*map(parameters_of, (function, inspect.unwrap(function))), strict=True))
        return tuple(written[name] for name in (*self.answer.draws, *self.answer.tested))

    def plain(self, expected: Any) -> Plain:
        return {"returns": [[self.program.proof, None]]}

    def read(self, plain: Plain) -> Any:
        """True, the share of the points that was earned, or the name of what was raised."""
        match plain["returns"][0]:
            case [self.program.proof, None]:
                return True
            case [self.program.proof, int() | float() as points] if points >= 0:
                most = self.answer.points
                return points >= most or math.isclose(points, most) or points / most
            case {"raised": error}:
                return error
        return ""

    def gap(self, value: Any, expected: Any) -> float:
        return 3 - value if isinstance(value, float) else super().gap(value, expected)

    def flaw(self, value: Any, expected: Any) -> Flaw | None:
        return Flaw("partly_passed", value, _PARTLY) if isinstance(value, float) and value else None


@lru_cache(maxsize=4096)
def _program(exercise: Exercise, check: Check) -> Program:
    tree, test, modules = parsed_check(exercise, check)
    if not isinstance(test.body[-1], ast.Return):
        test.body.append(ast.Return(None))
    # Putting the libraries back after each call would undo a test's own stand-in.
    _, proof = watched_code(tree, restores=not _replaces_something(test))
    *statements, outcome = test.body
    assert isinstance(outcome, ast.Return)
    points = ast.unparse(outcome.value or ast.Constant(None))
    code = _top_level(check, [*tree.body[:-1], *statements])
    return Program(f"{code}\n{ENTRY} = {proof!r}, ({points})", proof, modules)


@lru_cache(maxsize=64)
def code_before_each_cell(exercise: Exercise) -> str:
    parsed = ((part, *parsed_check(exercise, part)) for part in exercise.before_each_cell)
    return "\n".join(_top_level(p, [*tree.body[:-1], *test.body]) for p, tree, test, _ in parsed)


def _top_level(part: Part, statements: list[ast.stmt]) -> str:
    waiting: list[ast.AST] = list(statements)
    while waiting:
        if isinstance(node := waiting.pop(), ast.Return):
            raise AuthorError(
                f"{part.place}: {part.name} is run as a cell, so it cannot `return` early. "
                "Use `if` and `else`."
            )
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            waiting += ast.iter_child_nodes(node)
    return ast.unparse(ast.Module([s for s in statements if not isinstance(s, ast.Global)], []))


def _replaces_something(test: ast.FunctionDef) -> bool:
    return any(
        getattr(each, "attr", getattr(each, "id", "")) in ("patch", "setattr")
        or (isinstance(each, ast.Attribute) and not isinstance(each.ctx, ast.Load))
        for each in ast.walk(test)
    )
