"""An author's test of the student's variables. It passes only if it says that it ran to its end."""

import ast
import hashlib
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from generator.errors import AuthorError
from generator.exercise import Exercise
from generator.kinds.base import Kind
from generator.kinds.function import COMMON_ERRORS, plain_argument
from generator.language import translate
from generator.nodes import Check, Part, parameters_of
from generator.plain import Plain
from generator.source import part_code, supporting_code

ENTRY = "__check__"
"""The function in `Program.code` that runs the test, and then returns the proof of that."""
_COPYING = ("copy", "deepcopy")


class Program(NamedTuple):
    code: str
    """What is sent."""
    proof: str
    """What only its end gives back."""
    modules: tuple[str, ...]
    """Those that it imports."""


@dataclass(frozen=True)
class Checked(Kind):
    """Its plain form is ``{"returns": [what ENTRY returned]}``."""

    name = "check"
    answer: Check
    exercise: Exercise
    arguments: tuple[Any, ...] = field(default=(), compare=False)

    @property
    def form(self) -> tuple[Any, ...]:
        return ("variable",)

    @property
    def program(self) -> Program:
        return _program(self.exercise, self.answer)

    @property
    def plain_arguments(self) -> tuple[tuple[Plain, ...], ...]:
        return (tuple(map(_as_drawn, self.arguments)),)

    def plain(self, expected: Any) -> Plain:
        return {"returns": [self.program.proof]}

    def read(self, plain: Plain) -> Any:
        """True, or the name of what was raised."""
        result = plain["returns"][0]
        return (
            plain == self.plain(True) or (isinstance(result, dict) and result.get("raised")) or ""
        )

    def gap(self, value: Any, expected: Any) -> float:
        return 0.0 if value is True else math.inf

    def rule(self, language: str) -> str:
        listed = ", ".join(f"`{name}`" for name in self.answer.tested)
        return translate("we test your %(names)s", language, names=listed)

    def shown(self, plain: Plain) -> Plain:
        return None

    def hint(self, value: Any, expected: Any, language: str) -> str:
        # Nothing else that came back is quoted: it could spell out the test.
        text = self.exercise.text(self.answer, language) or translate("The test failed.", language)
        if value in COMMON_ERRORS:
            text += " " + translate("It stopped with `%(error)s`.", language, error=value)
        elif value == "CellTimeout":
            text += " " + translate("It ran out of time.", language)
        return text


def _as_drawn(value: Any) -> Plain:
    """A frozen list is a tuple, which a function's argument would make an array."""
    if isinstance(value, tuple):
        return {"list": list(map(_as_drawn, value))}
    if isinstance(value, Mapping):
        return {"dict": {name: _as_drawn(each) for name, each in value.items()}}
    return plain_argument(value)


def parsed_check(
    exercise: Exercise, check: Part
) -> tuple[ast.Module, ast.FunctionDef, tuple[str, ...]]:
    """A function that the sandbox is to run: with what it uses, alone, and what it imports."""
    if not (own := part_code(exercise, check)):
        raise AuthorError(
            f"{check.place}: write {check.name} out with `def`, in the solution itself."
        )
    # Among a notebook's variables, `answer` or `data` is the student's.
    with_ours = isinstance(check, Check) and not check.at
    own += "\n    pass" if own.endswith("):") and "\n" not in own else ""
    tree = ast.parse(f"{supporting_code(exercise, [check], with_ours)}\n{own}")
    modules = tuple(dict.fromkeys(_imported(tree)))
    if any(each.partition(".")[0] == "fitgrade" for each in modules):
        raise AuthorError(
            f"{check.place}: {check.name} uses fitgrade, which the sandbox cannot import. "
            "Use NumPy or SciPy there, and take data by their name as a parameter."
        )
    test = tree.body[-1]
    assert isinstance(test, ast.FunctionDef)
    return tree, test, modules


def watched_code(tree: ast.Module, restores: bool = True) -> tuple[str, str]:
    """Put the guard's hooks into its functions. Returns the code, and the proof of a pass."""
    for function in (each for each in tree.body if isinstance(each, ast.FunctionDef)):
        _Watching(function, restores).generic_visit(function)
    code = ast.unparse(tree)
    return code, hashlib.sha256(code.encode()).hexdigest()[:32]


@lru_cache(maxsize=256)
def _program(exercise: Exercise, check: Check) -> Program:
    tree, test, modules = parsed_check(exercise, check)
    # In the solution's own spelling, since a draw may have had another name in the handout.
    written = [each.arg for each in test.args.args]
    by_role = sorted(
        zip(parameters_of(check.function), written, strict=False),
        key=lambda n: n[0] not in check.draws,
    )
    listed, passed = ", ".join(n for _, n in by_role), ", ".join(f"{n}={n}" for _, n in by_role)
    _hand_over_copies(test, [own for name, own in by_role if name in check.draws])
    body, proof = watched_code(tree)
    # As `return a == b` is a usual slip in a test, what is returned must be true too.
    verdict = f"(__result__ := {test.name}({passed})) is None or __result__"
    entry = f"def {ENTRY}({listed}):\n    return {proof!r} if {verdict} else 0"
    return Program(f"{body}\n{entry}", proof, modules)


def _hand_over_copies(test: ast.FunctionDef, data: Collection[str]) -> None:
    """So that a student's function cannot change the data by which it is then judged.

    A test that looks for such a change keeps a copy itself, or calls for the effect alone.
    """
    nodes = list(ast.walk(test))
    if any(getattr(each, "attr", getattr(each, "id", "")) in _COPYING for each in nodes):
        return
    theirs = {each.arg for each in test.args.args}.difference(data)
    for_effect = [each.value for each in nodes if isinstance(each, ast.Expr)]

    def copied(node: ast.expr) -> ast.expr:
        return (
            ast.Call(ast.Name("__copied__", ast.Load()), [node], [])
            if _root(node) in data
            else node
        )

    for call in (each for each in nodes if isinstance(each, ast.Call) and each not in for_effect):
        if _root(call) in theirs:
            call.args = list(map(copied, call.args))
            for option in call.keywords:
                option.value = copied(option.value)


def _root(node: ast.AST) -> str:
    """The ``a`` of ``a.b[0](c)``."""
    while isinstance(node, ast.Call | ast.Attribute | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _imported(tree: ast.AST) -> list[str]:
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            found += [node.module, *(f"{node.module}.{each.name}" for each in node.names)]
    return found


class _Watching(ast.NodeTransformer):
    """Passes what comes out of a local variable through the hooks of `inside.checks.Guard`."""

    def __init__(self, function: ast.FunctionDef, restores: bool) -> None:
        self._restores = restores
        nodes = list(ast.walk(function))
        names = (each for each in nodes if isinstance(each, ast.Name))
        self._locals = {each.id for each in names if isinstance(each.ctx, ast.Store)}
        self._locals |= {each.arg for each in nodes if isinstance(each, ast.arg)}

    def visit(self, node: ast.AST) -> Any:
        is_watched = not isinstance(node, ast.Name) and _root(node) in self._locals
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        self.generic_visit(node)
        if not (is_watched and is_read and isinstance(node, ast.expr)):
            return node
        hook = "__returned__" if isinstance(node, ast.Call) and self._restores else "__honest__"
        return ast.Call(ast.Name(hook, ast.Load()), [node], [])
