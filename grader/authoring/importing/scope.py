"""Where the names that a test reads come from: the student, an import, or Python itself."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass

from grader.authoring.importing.code import parsed, without_magics
from grader.authoring.importing.model import Master, PeerTest

_BINDS_ANYTHING = re.compile(r"\bimport\s+\*|%(pylab|run|store|load)\b")
_OF_A_SHELL = {"copyright", "credits", "display", "exit", "get_ipython", "help", "license", "quit"}
BUILTINS = frozenset(name for name in dir(builtins) if name[0] != "_") - _OF_A_SHELL
_OWN_SCOPE = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Needs:
    variables: list[str]
    """The student's."""
    imports: list[str]
    """Statements that give the test the instructor's meaning of its other names."""


class Scope:
    """What a master's cells bind."""

    def __init__(self, master: Master) -> None:
        self._master = master
        cells = [each.solved for each in master.pieces if each.is_code and not each.tests]
        cells += [test.code for test in master.tests]
        self.names = frozenset(name for cell in cells for name in names_in(cell))
        self._is_open = any(map(_BINDS_ANYTHING.search, cells))
        self._assigned = {name for cell in cells for name in assigned_in(cell)}
        self._imported = {name for cell in cells for name, _ in _imports(cell)}

    def needs(self, test: PeerTest) -> Needs:
        nodes = list(ast.walk(_tree(test.code)))
        names = [each for each in nodes if isinstance(each, ast.Name)]
        names.sort(key=lambda each: (each.lineno, each.col_offset))
        own = {name for node in nodes for name in _bound_by(node)}
        own |= {each.arg for each in nodes if isinstance(each, ast.arg)}
        read = list(dict.fromkeys([*test.also_reads, *(e.id for e in names)]))
        read = [name for name in read if name not in own or name in test.also_reads]
        answered, given, imports = self._before(test)
        variables = [name for name in read if name in answered]
        only_imported = [name for name in read if name in imports and name not in self._assigned]
        if not variables:  # then the import may be the very answer
            variables = [name for name in only_imported if name not in given]
        lines = [line for n in only_imported if n not in variables for line in imports[n]]
        plain = sorted(BUILTINS.intersection(read) - self._assigned - self._imported)
        if plain and not self._is_open:
            lines.insert(0, f"from builtins import {', '.join(plain)}")
        return Needs(variables, lines)

    def _before(self, test: PeerTest) -> tuple[set[str], set[str], dict[str, list[str]]]:
        """What answers assign, what is imported for the student, and all imports by name."""
        answered: set[str] = set()
        given: set[str] = set()
        imports: dict[str, list[str]] = {}
        for piece in (each for each in self._master.pieces if each.is_code):
            if any(each is test for each in piece.tests):
                break
            if piece.worked is not None:
                answered.update(assigned_in(piece.worked))
            kept = [each.code for each in piece.tests if self._master.tool == "nbgrader"]
            given.update(name for cell in kept or [piece.text] for name, _ in _imports(cell))
            for name, line in (pair for cell in kept or [piece.solved] for pair in _imports(cell)):
                # `import scipy.stats` and `import scipy.optimize` bind one name.
                is_plain = line.startswith("import ") and " as " not in line
                earlier = [each for each in imports.get(name, ()) if is_plain and each != line]
                imports[name] = [*earlier, line]
        return answered, given, imports


def names_in(cell: str) -> set[str]:
    """All that it reads or binds."""
    nodes = list(ast.walk(_tree(cell)))
    bound = {name for node in nodes for name in _bound_by(node)}
    return bound.union(node.id for node in nodes if isinstance(node, ast.Name))


def assigned_in(cell: str) -> set[str]:
    """The notebook's variables that it binds, other than by an import that is sure to run."""
    statements = (s for s in _tree(cell).body if not isinstance(s, ast.Import | ast.ImportFrom))
    return {name for statement in statements for name in _assigned(statement)}


def _assigned(node: ast.AST) -> Iterator[str]:
    yield from _bound_by(node)
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield from (n for e in ast.walk(node) if isinstance(e, ast.Global) for n in e.names)
    elif not isinstance(node, _OWN_SCOPE):
        for child in ast.iter_child_nodes(node):
            yield from _assigned(child)


def _bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.ExceptHandler(name=str(name)):
            return [name]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.alias():
            return [node.asname or node.name.partition(".")[0]]
    return []


def _imports(cell: str) -> Iterator[tuple[str, str]]:
    """Each name that a top-level import binds, with a statement for that name alone."""
    for node in _tree(cell).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            if module != "from __future__ " and not getattr(node, "level", 0):
                for alias in node.names:
                    yield _bound_by(alias)[0], f"{module}import {ast.unparse(alias)}"


def _tree(cell: str) -> ast.Module:
    return parsed(without_magics(cell)) or ast.Module([], [])
