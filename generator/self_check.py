"""The code with which a notebook checks the form of its answers, by the marker's own readers."""

import ast
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_HERE = Path(__file__).parent
_TEMPLATE = (_HERE / "templates" / "self_check.py.txt").read_text("utf-8")
OPENING = _TEMPLATE.partition("    from builtins")[0]
"""How the self-check begins, in the handouts of every version."""


def check_code(readers: Iterable[str]) -> str:
    """The definition of ``_check``, with only what these readers of `generator.forms` need."""
    definitions = _definitions()
    needed, waiting = set(), {"is_blank", *readers}
    while waiting:
        needed.add(name := waiting.pop())
        waiting |= definitions.get(name, ("", set()))[1] - needed
    sources = (source for name, (source, _) in definitions.items() if name in needed)
    return _TEMPLATE.replace("{readers}", "\n".join(dict.fromkeys(sources)))


@cache
def _definitions() -> dict[str, tuple[str, set[str]]]:
    """For each name in the file of forms, its bare source and the names that this uses."""
    module = ast.parse((_HERE / "forms.py").read_text("utf-8"))
    found: dict[str, tuple[str, set[str]]] = {}
    for node in _Bare().visit(module).body:
        names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined = [node.name]
        elif isinstance(node, ast.Import):
            defined = [each.name for each in node.names]
        else:
            defined = [each.id for each in names if isinstance(each.ctx, ast.Store)]
        source = ast.unparse(node)
        found |= dict.fromkeys(defined, (source, {each.id for each in names}))
    return found


class _Bare(ast.NodeTransformer):
    """Takes out docstrings and annotations."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.AnnAssign) and node.value:
            return ast.copy_location(ast.Assign([node.target], node.value), node)
        return super().generic_visit(node)
