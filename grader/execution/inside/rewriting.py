"""Changes to a cell's syntax tree. Line numbers stay as the student sees them."""

import ast
from collections.abc import Iterator

from .faults import reporting
from .set_up import SetUp, is_about_a_window, is_set_up

RUNTIME = "__fitgrade__"
"""The built-in name by which rewritten code finds the runtime."""

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def _statement(code: str, place: ast.stmt) -> ast.stmt:
    statement = ast.parse(code).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement


def _assigned(target: ast.expr | None) -> Iterator[str]:
    if isinstance(target, ast.Name):
        yield target.id
    elif isinstance(target, ast.Starred):
        yield from _assigned(target.value)
    elif isinstance(target, ast.Tuple | ast.List):
        for item in target.elts:
            yield from _assigned(item)


def _is_placeholder(value: ast.expr | None) -> bool:
    if isinstance(value, ast.Tuple):
        return bool(value.elts) and all(map(_is_placeholder, value.elts))
    return isinstance(value, ast.Constant) and value.value is ...


class Rewriter:
    """Notes where answers are bound, passes over placeholders, and contains failed set-up."""

    def __init__(self, names: frozenset[str], set_up: SetUp) -> None:
        self._names = names
        self._set_up = set_up
        self._has_imports = False
        self.contained: list[ast.stmt] = []
        """The statements that may be passed over, by the number that the rewritten code gives."""
        self.stop_line: int | None = None
        """For the next cell, in a replay: leave out the statement on this line and those after.

        0 stands for an unknown line, and keeps only the imports and definitions.
        """

    def visit(self, module: ast.Module) -> ast.Module:
        body, stop, self.stop_line = module.body, self.stop_line, None
        if stop == 0:
            body = [node for node in body if isinstance(node, _DEFINITIONS)]
        elif stop:
            body = [node for node in body if (node.end_lineno or 0) < stop]
        self._has_imports = False
        with reporting("run"):
            module.body = self._block(body, self._names, top=True, guarded=False, once=True)
            if body and isinstance(last := body[-1], ast.Expr) and module.body[-1] is not last:
                module.body.append(_still_shown(module.body[-1], last))
        return module

    def _block(
        self, body: list[ast.stmt], names: frozenset[str], *, top: bool, guarded: bool, once: bool
    ) -> list[ast.stmt]:
        """``guarded`` is under a ``try`` or a ``with``; ``once`` is under nothing but ``if``."""
        block: list[ast.stmt] = []
        for node in body:
            if isinstance(node, ast.Import | ast.ImportFrom) and top and not guarded:
                block += self._imports(node)
                continue
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
                statements = self._assignment(node, names, top)
            else:
                self._descend(node, names, top, guarded, once and isinstance(node, ast.If))
                statements = [node]
            # Other statements can be passed over only once an import has failed.
            may_fail = once and (self._has_imports or self._set_up.lost or is_set_up(node))
            if may_fail or (not guarded and is_about_a_window(node)):
                statements = [self._contain(node, statements)]
            block += statements
        return block

    def _imports(self, node: ast.Import | ast.ImportFrom) -> Iterator[ast.stmt]:
        """One import for each name, each contained by itself."""
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            yield node
            return
        self._has_imports = True
        for alias in node.names:
            single: ast.stmt = (
                ast.Import([alias])
                if isinstance(node, ast.Import)
                else ast.ImportFrom(node.module, [alias], node.level)
            )
            yield self._contain(single, [ast.copy_location(single, node)])

    def _contain(self, node: ast.stmt, statements: list[ast.stmt]) -> ast.stmt:
        """``statements``, which stand for ``node``, in a ``try`` that asks the runtime."""
        asking = _statement(f"if not {RUNTIME}.passes_over({len(self.contained)}): raise", node)
        self.contained.append(node)
        handler = ast.copy_location(ast.ExceptHandler(None, None, [asking]), node)
        return ast.copy_location(ast.Try(statements, [handler], [], []), node)

    def _descend(
        self, node: ast.stmt, names: frozenset[str], top: bool, guarded: bool, once: bool
    ) -> None:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            declared = (each.names for each in node.body if isinstance(each, ast.Global))
            names, top = self._names & {name for each in declared for name in each}, False
        # A student who guards an import has a plan for its failure.
        guarded = guarded or isinstance(node, ast.Try | ast.TryStar | ast.With)
        for owner in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            for part in ("body", "orelse", "finalbody"):
                if body := getattr(owner, part, None):
                    block = self._block(body, names, top=top, guarded=guarded, once=once)
                    setattr(owner, part, block)
        if isinstance(node, ast.For):
            node.body[:0] = _marks(names.intersection(_assigned(node.target)), node)

    def _assignment(
        self, node: ast.Assign | ast.AnnAssign | ast.AugAssign, names: frozenset[str], top: bool
    ) -> list[ast.stmt]:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        assigned = [name for target in targets for name in _assigned(target)]
        if node.value is None or names.isdisjoint(assigned):
            return [node]
        if top and _is_placeholder(node.value):
            # An unbound name still gets its `...`, so the lines below run as they did at home.
            return [
                _statement(f"{RUNTIME}.placeholder({name!r})", node)
                if name in names
                else _statement(f"{name} = ...", node)
                for name in assigned
            ]
        return [node, *_marks(names.intersection(assigned), node)]


def _marks(names: frozenset[str], place: ast.stmt) -> list[ast.stmt]:
    return [_statement(f"{RUNTIME}.bound[{name!r}] = True", place) for name in sorted(names)]


def _still_shown(guard: ast.stmt, last: ast.Expr) -> ast.stmt:
    """A new last line with the value of ``last``: IPython shows none from inside a ``try``."""
    keeping = _statement(f"{RUNTIME}.results[0] = None", last)
    assert isinstance(guard, ast.Try) and isinstance(keeping, ast.Assign)
    keeping.value, guard.body = last.value, [keeping]
    return _statement(f"{RUNTIME}.results.pop(0, None)", last)
