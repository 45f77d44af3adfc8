"""A notebook's calculation as a solution: on trial in the sandbox, and written out."""

import ast
import builtins
import re
import textwrap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from generator.plain import Plain
from generator.randomness import Unseeding
from grader.authoring.drafts.calculation import (
    CodeStatement,
    formulae,
    loaded,
    needed_for,
    statements,
    stored,
)
from grader.authoring.drafts.inputs import Inputs, Recipe

OUR_NAMES = ("answer", "data", "step", "handed_out", "work", "simulation", "rng", "ax", "ask")
_DRAW = re.compile(r"\b(random|rng)\.\w+\(|\.rvs\(")
_SEEDING = statements("from numpy.random import seed\nseed(rng.integers(2**32))", 0)
_AS_HANDED_OUT = """\
import io as _io, numpy as _numpy
from pathlib import Path
__file__, handed_out, _rng = "draft.py", Path, _numpy.random.default_rng()

def _frozen(value):
    if isinstance(value, dict):
        return {name: _numpy.array(each) for name, each in value.items()}
    if isinstance(value, _numpy.ndarray):
        _numpy.save(_io.BytesIO(), value, allow_pickle=False)
        return value
    import pandas
    has_labels = value.index.names != [None] or value.index.dtype.kind not in "iu"
    return pandas.read_csv(_io.StringIO(value.to_csv(index=has_labels)))
"""


class _OnRng(Unseeding):
    def visit_Call(self, node: ast.Call) -> ast.AST:  # noqa: N802
        if ast.unparse(node.func).endswith("default_rng"):
            return ast.Name("rng", ast.Load())
        return super().visit_Call(node)


@dataclass(frozen=True)
class Program:
    imports: Sequence[CodeStatement]
    body: Sequence[CodeStatement]
    """As `inputs` has rewritten it."""
    inputs: Inputs

    def with_drawn_data(self, values: Mapping[str, Plain]) -> "Program":
        """In a notebook that reads no data, each array that is drawn at random becomes a table."""
        if self.inputs.recipes or self.inputs.attachments:
            return self
        body = self._unseeded
        for at, each in enumerate(body):
            match each.node:
                case ast.Assign([ast.Name(column)], value) if _is_drawn(value, values.get(column)):
                    needed = needed_for([column], body[: at + 1], self._imported)
                    name = self.inputs.free(column)
                    source = self._function(name, ["rng"], [*_SEEDING, *needed], [column])
                    self.inputs.recipes[name] = Recipe(
                        ".csv", "", None, {column: values[column]}, source
                    )
                    each.node.value = ast.parse(f"{name}[{column!r}].copy()", mode="eval").body
        return self

    def trial(self, names: Collection[str]) -> dict[int, str]:
        """Cells that do what the draft does, on the data as they will be handed out."""
        body = self._needed(names)
        recipes = self.inputs.recipes.items()
        setup = [
            self._head(body),
            _AS_HANDED_OUT,
            *(f"{n} = _frozen({e.code})" for n, e in recipes),
        ]
        listed = ", ".join(self._used(body))
        call = f"globals().update(simulation(_rng, {listed}))"
        return {0: "\n".join(setup), 1: f"{self._step('simulation', names)}\n{call}"}

    def solution(
        self, answers: Mapping[str, Plain], simulated: Collection[str], written: Sequence[str]
    ) -> str:
        body = self._needed(answers)
        direct = formulae(body, answers, self._imported)
        steps = {n: "simulation" if n in simulated else "work" for n in answers if n not in direct}
        fixed = self._needed([name for name in steps if name not in simulated])
        if any("rng" in loaded(each.node) for each in fixed):
            steps = dict.fromkeys(steps, "simulation")
        pieces = [_recipe(name, each) for name, each in self.inputs.recipes.items()]
        for step in sorted(set(steps.values()), reverse=True):
            pieces.append("@step\n" + self._step(step, [n for n in steps if steps[n] == step]))
        for name, value in answers.items():
            needs = (
                sorted(loaded(direct[name]) & answers.keys()) if name in direct else [steps[name]]
            )
            result = ast.unparse(direct[name]) if name in direct else f'{steps[name]}["{name}"]'
            if isinstance(value, int | float):
                result = f"{type(value).__name__}({result})"
            pieces.append(
                f'@answer\ndef {name}({", ".join(needs)}):\n    """The value of `{name}`."""\n'
                f"    return {result}"
            )
        pieces += [
            f'@answer(manual=True)\ndef {name}():\n    """Your answer."""\n'
            '    return "Write a model answer here."'
            for name in written
        ]
        code = "\n\n\n".join(pieces)
        ours = ", ".join(
            n for n in sorted(OUR_NAMES[:4]) if re.search(rf"@{n}\b|(?<![\w.]){n}\('", code)
        )
        path = "from pathlib import Path\n" * ("Path(__file__)" in code)
        head = f"{path}{self._head(body)}\n\nfrom fitgrade import {ours}"
        return f"{head.lstrip()}\n\n\n{code}\n"

    @cached_property
    def _imported(self) -> set[str]:
        return {name for each in self.imports for name in stored(each.node)}

    @cached_property
    def _unseeded(self) -> list[CodeStatement]:
        for each in self.body:
            _OnRng().visit(each.node)
        return [each for each in self.body if each.code != "rng = rng"]

    def _needed(self, names: Collection[str]) -> list[CodeStatement]:
        return needed_for(names, self._unseeded, self._imported)

    def _used(self, body: Sequence[CodeStatement]) -> list[str]:
        return [n for n in self.inputs.recipes if any(n in loaded(each.node) for each in body)]

    def _step(self, step: str, names: Collection[str]) -> str:
        return self._function(step, ["rng"] * (step == "simulation"), self._needed(names), names)

    def _function(
        self, title: str, first: list[str], body: Sequence[CodeStatement], names: Collection[str]
    ) -> str:
        parameters = ", ".join(first + self._used(body))
        returned = ", ".join(f'"{name}": {name}' for name in names)
        code = "\n".join([*(each.code for each in body), f"return {{{returned}}}"])
        return f"def {title}({parameters}):\n{textwrap.indent(code, '    ')}"

    def _head(self, body: Sequence[CodeStatement]) -> str:
        """The imports that are used. One of everything is kept only where a name may need it."""
        calls = (ast.parse(each.drawing or each.code) for each in self.inputs.recipes.values())
        trees = [*(each.node for each in body), *calls]
        used = set().union(*map(loaded, trees))
        nodes = [node for tree in trees for node in ast.walk(tree)]
        bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
        bound = bound.union(*(stored(node) for node in nodes if isinstance(node, ast.stmt)))
        known = {*bound, *self._imported, *self.inputs.recipes, *OUR_NAMES, "Path", "__file__"}
        used |= {"*"} if used - known - vars(builtins).keys() else set()
        wanted = (each for each in self.imports if stored(each.node) & used)
        return "\n".join(dict.fromkeys(ast.unparse(each.node) for each in wanted))


def _is_drawn(expression: ast.expr, value: Plain) -> bool:
    code = ast.unparse(expression)
    is_flat = isinstance(value, list) and all(type(each) in (int, float) for each in value)
    return is_flat and len(value) > 4 and " for " not in code and bool(_DRAW.search(code))


def _recipe(name: str, recipe: Recipe) -> str:
    if recipe.drawing:
        return f"@data\n{recipe.drawing}"
    comment = "# To give each student their own data, take `rng`, and add noise or pick rows."
    return f"{comment}\n@data\ndef {name}():\n    return {recipe.code}"
