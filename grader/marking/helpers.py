"""Where a notebook gives a new meaning to a name that one of its functions relies on."""

import ast
from collections.abc import Iterator, Mapping

from grader.marking.merged import assigned_in, parsed

_IMPORTED = "import"


def last_intact(code: Mapping[int, str], name: str) -> int | None:
    """The last cell before a helper of the function ``name`` is rebound, if one ever is."""
    if not any(name in source for source in code.values()):
        return None
    uses: dict[str, set[str]] = {}
    intact = previous = None
    for position, source in code.items():
        module = parsed(source)
        bound = dict(_bindings(module)) if module else {}
        # To import a name a second time changes nothing.
        bound = {n: used for n, used in bound.items() if not used == uses.get(n) == {_IMPORTED}}
        if name in bound:
            intact = None
        elif intact is None and not _relied_on(name, uses).isdisjoint(bound):
            intact = previous
        uses |= bound
        previous = position
    return intact


def bound_in(source: str) -> set[str]:
    """The global names that a cell sets."""
    module = parsed(source)
    return {name for name, _ in _bindings(module)} if module else set()


def _bindings(block: ast.AST) -> Iterator[tuple[str, set[str]]]:
    """Each global name that code binds, with those that it looks up when it is called."""
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, looked_up(node)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from ((each.asname or each.name, {_IMPORTED}) for each in node.names)
        elif isinstance(node, ast.Assign):
            is_function = isinstance(node.value, ast.Lambda | ast.Name)
            if getattr(node.value, "value", None) is not ...:
                used = looked_up(node.value) if is_function else set()
                yield from ((name, used) for each in node.targets for name in assigned_in(each))
        elif isinstance(node, ast.Name | ast.Tuple):  # as the target of a loop
            yield from ((name, set()) for name in assigned_in(node))
        elif not isinstance(node, ast.expr):
            yield from _bindings(node)


def looked_up(function: ast.AST) -> set[str]:
    nodes = list(ast.walk(function))
    local = {each.arg for each in nodes if isinstance(each, ast.arg)} | assigned_in(function)
    return {each.id for each in nodes if isinstance(each, ast.Name)} - local


def _relied_on(name: str, uses: Mapping[str, set[str]]) -> set[str]:
    found, waiting = set(), {name} & uses.keys()
    while waiting:
        found.add(each := waiting.pop())
        waiting |= (uses[each] & uses.keys()) - found
    return found
