"""A notebook's code, reduced to its calculation: no magics, printing, plotting or saving."""

import ast
import builtins
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

_MAGIC = re.compile(r"^([ \t]*)[%!][A-Za-z%].*$", re.MULTILINE)
_PLOTTING = (
    "matplotlib",
    "pylab",
    "seaborn",
    "plotly",
    "corner",
    "IPython",
    "ipywidgets",
    "google",
)
_CHANGING = ("run", "fit", "pop")
_FOR_SHOW = re.compile(
    r"print|pprint|display|head|tail|info|describe|summary|report_fit|pretty_print|show|hist"
    r"|plot\w*|scatter|save\w*|to_\w+|write\w*"
)


@dataclass(frozen=True)
class CodeStatement:
    node: ast.stmt
    cell: int
    source: str
    """As written, with the comments above it."""
    original: str
    """The node's dump, to tell whether it has been rewritten since."""

    @property
    def code(self) -> str:
        is_as_written = self.source and ast.dump(self.node) == self.original
        return self.source if is_as_written else ast.unparse(self.node)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)


def statements(source: str, cell: int) -> list[CodeStatement]:
    """A cell's top-level statements, with magics left out. Raises `SyntaxError`."""
    source = _MAGIC.sub(r"\1pass", source)
    with warnings.catch_warnings(action="ignore"):
        body = ast.parse(source).body
    lines, found, end = source.split("\n"), [], 0
    per_line = Counter(line for node in body for line in {node.lineno, node.end_lineno})
    for node in body:
        is_alone = per_line[node.lineno] == per_line[node.end_lineno] == 1
        text = "\n".join(lines[end : node.end_lineno]).strip("\n") if is_alone else ""
        found.append(CodeStatement(node, cell, text, ast.dump(node)))
        end = node.end_lineno or end
    return found


def calculation(everything: Iterable[CodeStatement]) -> Iterator[CodeStatement]:
    quiet = _Quiet()
    return (each for each in everything if quiet.keeps(each.node))


class _Quiet:
    """Drops what only shows or saves something, and whatever is made from a plot."""

    def __init__(self) -> None:
        self.plotting: set[str] = set()

    def keeps(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None) or node.names[0].name
            if is_for_show := module.startswith(_PLOTTING):
                self.plotting |= stored(node)
            return not is_for_show
        if isinstance(node, ast.Pass):
            return False
        if isinstance(node, ast.Expr):
            call = node.value.func if isinstance(node.value, ast.Call) else None
            if not call or _FOR_SHOW.fullmatch(ast.unparse(call).rpartition(".")[2]):
                return False
        if isinstance(node, ast.For | ast.While | ast.If | ast.With | ast.FunctionDef):
            return self._keeps_block(node)
        if loaded(node) & self.plotting:
            self.plotting |= stored(node)
            return False
        self.plotting -= stored(node)
        return True

    def _keeps_block(self, node: ast.For | ast.While | ast.If | ast.With | ast.FunctionDef) -> bool:
        if isinstance(node, ast.For) and loaded(node.iter) & self.plotting:
            return False
        body = list(filter(self.keeps, node.body))
        otherwise = list(filter(self.keeps, getattr(node, "orelse", [])))
        node.body = body or [ast.Pass()]
        if not isinstance(node, ast.With | ast.FunctionDef):
            node.orelse = otherwise
        return bool(body or otherwise) or isinstance(node, ast.FunctionDef)


def loaded(node: ast.AST) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def stored(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in node.names}
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def results(body: Sequence[CodeStatement], tables: Collection[str]) -> list[str]:
    """The variables that are set outside any loop from the data, or from anything if none."""
    derived = set(tables)
    found: dict[str, None] = {}
    for node in (each.node for each in body):
        if loaded(node) & derived if tables else loaded(node):
            derived |= stored(node)
            for part in ast.walk(node):  # as in `total += x`, `row[0] = x` or `items.append(x)`
                if isinstance(part, ast.Expr | ast.Subscript) and not _is_read(part):
                    derived |= loaded(part)
            if isinstance(node, ast.Assign):
                names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
                targets = set().union(*(stored(ast.Expr(target)) for target in node.targets))
                found |= {name.id: None for name in names if name.id in targets}
            elif isinstance(node, ast.For):  # then it holds only the last of many values
                plain = (each for each in ast.walk(node) if isinstance(each, ast.Assign))
                for name in set().union(*(stored(each) - loaded(each) for each in plain)):
                    found.pop(name, None)
    return [name for name in found if not name.startswith("_")]


def needed_for(
    names: Collection[str], body: Sequence[CodeStatement], imported: Collection[str]
) -> list[CodeStatement]:
    """The statements that set or may change these variables, and those that they need in turn."""
    own = {e.node.name for e in body if isinstance(e.node, ast.FunctionDef)}
    changes = [_changed(each.node, own).difference(imported) | stored(each.node) for each in body]
    # How far down each variable is wanted. A function may read its variables at any time.
    needs, places = dict.fromkeys(names, len(body)), set[int]()
    while new := [
        at
        for at in range(len(body))
        if at not in places and any(needs.get(name, 0) > at for name in changes[at])
    ]:
        places.update(new)
        for at in new:
            is_later = isinstance(body[at].node, ast.FunctionDef | ast.ClassDef)
            is_later = is_later or "lambda" in body[at].code
            for name in _inputs(body[at].node):
                needs[name] = max(needs.get(name, 0), len(body) if is_later else at)
    return [body[at] for at in sorted(places)]


def _inputs(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef):
        return loaded(node) - {each.arg for each in node.args.args}
    added_to = (each.target for each in ast.walk(node) if isinstance(each, ast.AugAssign))
    return loaded(node) | {each.id for each in added_to if isinstance(each, ast.Name)}


def _changed(node: ast.stmt, own_functions: Collection[str]) -> set[str]:
    """As by ``row[0] = x``, ``items.append(x)`` or ``state = sampler.run(x)``."""
    found: set[str] = set()
    for part in () if isinstance(node, ast.FunctionDef | ast.ClassDef) else ast.walk(node):
        match part:
            case ast.Subscript(owner, ctx=ast.Store()) | ast.Attribute(owner, ctx=ast.Store()):
                found |= loaded(owner)
            case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name)) as call):
                is_open = name in own_functions or name == "shuffle"
                found |= loaded(call if is_open else call.func) - {name}
            case ast.Call(ast.Attribute(ast.Name(owner), name)) if name.startswith(_CHANGING):
                found.add(owner)
    return found


def _is_read(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)


def formulae(
    body: Sequence[CodeStatement], answers: Collection[str], imported: Collection[str]
) -> dict[str, ast.expr]:
    """The answers that are one expression of other answers. These get follow-through."""
    times = Counter(name for each in body for name in stored(each.node))
    settled = {name for name in answers if times[name] == 1}
    outside = {*imported, *vars(builtins)} - times.keys()
    found = {}
    for each in body:
        match each.node:
            case ast.Assign([ast.Name(name)], value) if name in settled:
                is_steady = not re.search(r"random|\.(sample|rvs)\(", ast.unparse(value))
                if is_steady and loaded(value) & settled and loaded(value) <= settled | outside:
                    found[name] = value
    return found
