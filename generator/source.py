"""Pieces of a solution's source, with no recipe, decorators or annotations."""

import ast
import copy
import hashlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from importlib.util import decode_source

from generator.exercise import Exercise
from generator.nodes import Part


def part_code(exercise: Exercise, part: Part) -> str:
    """Empty for a function that is not written out in the solution's own file."""
    source, defined = _definitions(exercise)
    node = defined.get(part.written_name)
    return _function(source, node) if isinstance(node, ast.FunctionDef) else ""


def supporting_code(exercise: Exercise, parts: Iterable[Part], with_ours: bool = True) -> str:
    """The imports, constants and helpers that these parts use; fitgrade's only ``with_ours``."""
    source, defined = _definitions(exercise)
    waiting = [defined[part.written_name] for part in parts if part.written_name in defined]
    own = {part.written_name for part in exercise.parts.values()}
    if not with_ours:
        own |= {n for n, node in defined.items() if getattr(node, "module", "") == "fitgrade"}
    used: dict[str, ast.stmt] = {}
    while waiting:
        node = waiting.pop()
        for name in _names(node) & defined.keys() - own - used.keys():
            used[name] = defined[name]
            waiting.append(defined[name])
    pieces = []
    # `import scipy.stats` and `import scipy.optimize` bind one name.
    imports = (n for n in _parsed(source).body if isinstance(n, ast.Import))
    dotted = {n.lineno: n for n in imports if used.keys() & set(map(_bound, n.names))}
    others = {each for each in used.values() if each.lineno not in dotted}
    for node in sorted([*others, *dotted.values()], key=lambda each: each.lineno):
        if isinstance(node, ast.Import | ast.ImportFrom):
            trimmed = copy.copy(node)
            trimmed.names = [alias for alias in node.names if _bound(alias) in used]
            pieces.append(ast.unparse(trimmed))
        elif isinstance(node, ast.FunctionDef):
            pieces.append(f"\n{_function(source, node)}")
        else:
            pieces.append(ast.get_source_segment(source, node) or "")
    return "\n".join(pieces).strip()


@lru_cache(maxsize=64)
def procedure_digest(exercise: Exercise) -> str:
    """Changes with what is simulated, and not with points, tolerances, wording or mistakes."""
    names = exercise.simulated.union(*(exercise.upstream[each] for each in exercise.simulated))
    steps = [each for each in exercise.steps if each.name in names]
    code = [supporting_code(exercise, steps), *(part_code(exercise, each) for each in steps)]
    methods = [method.name for each in steps for method in each.methods]
    trees = [ast.dump(ast.parse(each)) for each in code]
    return hashlib.sha256(ascii([sorted(trees), methods, exercise.reads]).encode()).hexdigest()


@lru_cache(maxsize=64)
def _parsed(source: str) -> ast.Module:
    return ast.parse(source)


@lru_cache(maxsize=64)
def _definitions(exercise: Exercise) -> tuple[str, Mapping[str, ast.stmt]]:
    source = decode_source(exercise.source)
    defined: dict[str, ast.stmt] = {}
    for node in _parsed(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined[node.name] = node
        elif isinstance(node, ast.Import | ast.ImportFrom):
            defined |= dict.fromkeys(map(_bound, node.names), node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
            defined |= {each.id: node for each in names if isinstance(each.ctx, ast.Store)}
    return source, defined


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _names(node: ast.stmt) -> set[str]:
    shown = [*node.body, *node.args.defaults] if isinstance(node, ast.FunctionDef) else [node]
    own = {each.arg for each in node.args.args} if isinstance(node, ast.FunctionDef) else set()
    return {each.id for top in shown for each in ast.walk(top) if isinstance(each, ast.Name)} - own


def _function(source: str, node: ast.FunctionDef) -> str:
    arguments = copy.deepcopy(node.args)
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    first, lines = node.body[0], source.split("\n")
    if first.lineno == node.lineno:
        return lines[node.lineno - 1]
    start = (first.end_lineno or 0) if ast.get_docstring(node) else first.lineno - 1
    while lines[start - 1].lstrip().startswith("#"):
        start -= 1
    body = lines[start : node.end_lineno]
    return "\n".join([f"def {node.name}({ast.unparse(arguments)}):", *body])
