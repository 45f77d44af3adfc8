"""A notebook as a list of statements, and which of them a value comes from."""

import ast
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from generator.data_cell import after_data
from generator.handout import is_folded, own_part
from grader.execution.model import Failure
from grader.marking.helpers import looked_up
from grader.marking.merged import parsed

_WRAPPING_MAGIC = re.compile(r"\A%%(?:time|capture)\b.*")
_SHOWING = re.compile(
    r"(?:print|pprint|display|report_fit)$|(?:plt|pyplot|sns|fig\w*|ax\w*)\b"
    r"|.*\.(?:\w*plot\w*|hist|scatter|show|head|tail|describe|info|summary|\w*print\w*|set_\w+)$"
)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*_DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True, eq=False)
class Statement:
    """One at the top level of a cell."""

    node: ast.stmt
    cell: int
    source: str
    """With ``pass`` for each statement inside it that only prints or draws."""
    reads: frozenset[str]
    """Also through the functions that it calls."""
    binds: frozenset[str]
    changes: frozenset[str]
    """The variables whose objects it may change in place."""

    @property
    def first_line(self) -> int:
        return _first_line(self.node)

    @cached_property
    def sets(self) -> frozenset[str]:
        return self.binds | self.changes

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @cached_property
    def number(self) -> float | None:
        """The number that it gives a variable, if that is all that it does."""
        match self.node:
            case ast.Assign([ast.Name()], ast.Constant(int(n) | float(n))):
                return n
            case ast.Assign([ast.Name()], ast.UnaryOp(ast.USub(), ast.Constant(int(n) | float(n)))):
                return -n
        return None

    @property
    def is_alias(self) -> bool:
        return isinstance(self.node, ast.Assign) and isinstance(self.node.value, ast.Name)

    @cached_property
    def draws(self) -> bool:
        return any(_is_showing(each) for each in ast.walk(self.node))


class Value(NamedTuple):
    """A variable, as a statement leaves it."""

    statement: Statement
    name: str


def statements_of(code: Mapping[int, str], failures: Mapping[int, Failure]) -> list[Statement]:
    """Those that ran and may have set something."""
    found: list[Statement] = []
    modules: set[str] = set()
    functions: dict[str, tuple[set[str], set[str]]] = {}
    for cell, written in code.items():
        is_ours = is_folded(written) and not (own_part(written) + after_data(written)).strip()
        source = "" if is_ours else _WRAPPING_MAGIC.sub("", written)
        module, failure = parsed(source), failures.get(cell)
        for node in module.body if module else ():
            if failure and not _ran_before(node, failure):
                break
            if _only_shows(node) or getattr(getattr(node, "value", None), "value", None) is ...:
                continue
            binds, reads = set(_bound(node)), _read(node)
            changes = set(_changed(node)) - modules
            for name in _reached(reads, functions):
                reads, changes = reads | functions[name][0], changes | functions[name][1]
            functions = {name: uses for name, uses in functions.items() if name not in binds}
            if isinstance(node, _DEFINITIONS) or any(
                isinstance(each, ast.Lambda) for each in ast.walk(node)
            ):
                inner = {name for each in ast.walk(node) for name in _changed_by(each)}
                functions |= dict.fromkeys(binds, (reads, (inner & reads) - modules))
            modules = modules | binds if isinstance(node, ast.Import) else modules - binds
            text = _without_showing(source, node)
            sets = frozenset(reads | changes), frozenset(binds), frozenset(changes)
            found.append(Statement(node, cell, text, *sets))
    return found


def behind(
    statements: Sequence[Statement], name: str, cell: int, stops: Container[Value] = ()
) -> list[Value]:
    """A variable's value after a cell, and then those that it comes from, short of ``stops``."""
    wanted, found = {name}, []
    for statement in reversed(statements):
        if statement.cell > cell or wanted.isdisjoint(statement.sets):
            continue
        values = [Value(statement, each) for each in sorted(wanted & statement.sets)]
        wanted -= {each.name for each in values if each in stops}
        if isinstance(statement.node, (ast.Assign, *_DEFINITIONS)) or statement.is_import:
            wanted -= statement.binds  # others may set it only sometimes
        if followed := [each for each in values if each not in stops]:
            found += followed
            wanted |= statement.reads
    return found


def with_needs(statements: Sequence[Statement], chosen: Iterable[Statement]) -> list[Statement]:
    """The chosen ones and all that they need, in order."""
    kept, wanted = set(chosen), set[str]()
    for statement in reversed(statements):
        if statement in kept or "*" in statement.binds or wanted & statement.sets:
            kept.add(statement)
            wanted |= statement.reads
    return [each for each in statements if each in kept]


def _first_line(node: ast.stmt) -> int:
    return int(min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))))


def _ran_before(node: ast.stmt, failure: Failure) -> bool:
    return (node.end_lineno or 0) < (failure.line or 0)


def _is_showing(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    parts = [getattr(node.func, "attr", "")] * isinstance(node.func, ast.Attribute)
    return bool(_SHOWING.match(".".join([_base(node.func), *parts])))


def _only_shows(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and (
        not isinstance(node.value, ast.Call) or _is_showing(node.value)
    )


def _without_showing(source: str, node: ast.stmt) -> str:
    """The statement's source, with its lines where they were."""
    first = _first_line(node)
    lines = [line.encode() for line in source.split("\n")[first - 1 : node.end_lineno]]
    lines[-1] = lines[-1][: node.end_col_offset]
    inner = [each for each in ast.walk(node) if isinstance(each, ast.Expr) and _only_shows(each)]
    for each in sorted(inner, key=lambda each: (-each.lineno, -each.col_offset)):
        start, end = each.lineno - first, (each.end_lineno or each.lineno) - first
        kept = lines[start][: each.col_offset] + b"pass" + lines[end][each.end_col_offset :]
        lines[start : end + 1] = [kept] + [b""] * (end - start)
    lines[0] = lines[0][node.col_offset :]
    return b"\n".join(lines).decode()


def _outside_scopes(node: ast.AST) -> Iterator[ast.AST]:
    if not _only_shows(node):
        yield node
        for child in () if isinstance(node, _SCOPES) else ast.iter_child_nodes(node):
            yield from _outside_scopes(child)


def _bound(node: ast.AST) -> Iterator[str]:
    for each in _outside_scopes(node):
        if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Load):
            yield each.id
        elif isinstance(each, ast.alias):
            yield each.asname or each.name.partition(".")[0]
        elif isinstance(each, _DEFINITIONS):
            yield each.name


def _read(node: ast.AST) -> set[str]:
    names = set()
    for each in _outside_scopes(node):
        if isinstance(each, _SCOPES):
            names |= looked_up(each)
        elif isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load):
            names.add(each.id)
    return names


def _changed(node: ast.AST) -> Iterator[str]:
    return (name for each in _outside_scopes(node) for name in _changed_by(each))


def _changed_by(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.AugAssign(target):
            yield _base(target)
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
            yield _base(node)
        case ast.Expr(ast.Call(ast.Attribute() as method)) if not _only_shows(node):
            yield _base(method)


def _base(node: ast.AST) -> str:
    """``a`` of ``a.b[0].c()``."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _reached(names: set[str], functions: Mapping[str, tuple[set[str], set[str]]]) -> set[str]:
    found: set[str] = set()
    while more := (names & functions.keys()) - found:
        found |= more
        names = set().union(*(functions[each][0] for each in more))
    return found
