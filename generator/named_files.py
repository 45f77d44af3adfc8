"""The files of a course that a solution names, found without running it."""

import ast
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

_PRIVATE = ("secret.key", "roster.csv", "release", "feedback")
_GRADEBOOK = "gradebook.sqlite"
_JOINERS = ("Path", "PurePath", "PosixPath", "PurePosixPath", "joinpath", "join")
_LONGEST_PATH = 1000
_MOST_MEANINGS = 64

_Names = Mapping[str, list[str]]


def named_files(solution: Path, root: Path, code: str | None = None) -> list[Path]:
    """The files in ``root`` that a solution names or imports, and those that they name in turn.

    A name is a string, or strings joined as a path, relative to the solution's folder or to
    ``root``. Paths are sorted and start with ``root`` as given; links are not resolved. The
    solution itself, the secret and the files about students are never among them. ``code``
    stands in for the solution's own.
    """
    top, first = Path(os.path.abspath(root)), Path(os.path.abspath(solution))  # noqa: PTH100
    found, waiting = {first}, [first]
    while waiting:
        source = waiting.pop()
        for named in _candidates(source, first.parent, top, code if source == first else None):
            path = Path(os.path.normpath(named))
            if path not in found and _is_material(path, top):
                found.add(path)
                if path.suffix == ".py":
                    waiting.append(path)
    return sorted(root / path.relative_to(top) for path in found - {first})


def _candidates(source: Path, solutions: Path, root: Path, code: str | None) -> list[Path]:
    try:
        tree = ast.parse(source.read_bytes() if code is None else code)
        texts = set(_paths_in(tree, _assigned(tree)))
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    named = [folder / text for folder in (source.parent, solutions, root) for text in texts]
    return [*named, *_imported(tree, source.parent, solutions)]


def _is_material(path: Path, root: Path) -> bool:
    if not (path.is_relative_to(root) and os.path.isfile(path)):  # noqa: PTH113 (never raises)
        return False
    real = path.resolve()
    private = [root / name for name in (*_PRIVATE, _GRADEBOOK)]
    top = path.relative_to(root).parts[0].lower()
    is_linked = any(real.is_relative_to(os.path.realpath(each)) for each in private)
    return not (top in _PRIVATE or top.startswith(_GRADEBOOK) or is_linked)


def _imported(tree: ast.AST, beside: Path, solutions: Path) -> Iterator[Path]:
    """Where each imported module, and each package above it, would lie."""
    for node in ast.walk(tree):
        folders = [beside, solutions]
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
            folders = [beside.joinpath(*[".."] * (node.level - 1))] if node.level else folders
        else:
            continue
        for folder in folders:
            for module in modules:
                place = folder
                for part in module.split("."):
                    yield from (place / f"{part}.py", place / part / "__init__.py")
                    place /= part


def _assigned(tree: ast.AST) -> _Names:
    """The paths that each variable is given, as in ``DATA = HERE / "data"``."""
    names: dict[str, list[str]] = {}
    assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign | ast.AnnAssign)]
    for node in sorted(assignments, key=lambda each: each.lineno):
        paths = [path for path in _meanings(node.value, names) if path] if node.value else []
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if isinstance(target, ast.Name) and paths:
                names[target.id] = [*names.get(target.id, []), *paths][:_MOST_MEANINGS]
    return names


def _paths_in(node: ast.AST, names: _Names) -> Iterator[str]:
    """Only whole paths: ``"data" / "marks.csv"`` does not name a ``marks.csv`` elsewhere."""
    pieces = _pieces(node)
    if pieces or isinstance(node, ast.Constant):
        yield from filter(None, _meanings(node, names))
    while pieces:
        piece = pieces.pop()
        if inner := _pieces(piece):
            pieces += inner
        elif not isinstance(piece, ast.Constant):
            yield from _paths_in(piece, names)
    if not _pieces(node):
        for child in ast.iter_child_nodes(node):
            yield from _paths_in(child, names)


def _pieces(node: ast.AST) -> list[ast.expr]:
    """What an expression joins into a path; nothing, if it is no join."""
    match node:
        case ast.BinOp(left, ast.Div(), right):
            return [left, right]
        case ast.Call(ast.Attribute(start, "joinpath"), arguments):
            return [start, *arguments]
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments) if name in _JOINERS:
            return list(arguments)
    return []


def _meanings(node: ast.AST, names: _Names) -> list[str]:
    """The paths that an expression may stand for.

    An unknown piece, such as ``Path(__file__).parent``, is taken for the folder to start in.
    """
    match node:
        case ast.Constant(str(text)) if len(text) <= _LONGEST_PATH:
            return [text]
        case ast.Name(name) if name in names:
            return names[name]
    paths = [""]
    for piece in _pieces(node):
        ends = _meanings(piece, names)
        joined = (os.path.join(path, end) if end else "" for path in paths for end in ends)  # noqa: PTH118
        paths = [path for path in joined if len(path) <= _LONGEST_PATH][:_MOST_MEANINGS]
    return paths
