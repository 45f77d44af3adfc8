"""Lets a cell go on past a line of set-up that fails, and notes which packages are missing."""

import ast
import importlib.util
import re
import sys
import traceback
from collections.abc import Iterator
from types import ModuleType

from . import hooks
from .failures import message_of, stop_of
from .values import type_name

_CALLS = re.compile(
    r"(?:^|\.)(?:set_option|reset_option|set_printoptions|seterr|filterwarnings|simplefilter"
    r"|rc|rcdefaults|rcParams\.update|style\.use|(?:matplotlib|mpl)\.use|switch_backend|addfont"
    r"|(?:sns|sb|seaborn)\.set|set_theme|set_style|set_context|set_palette|set_matplotlib_formats"
    r"|init_printing|init_notebook_mode|output_notebook|setlocale|std(?:out|err)\.reconfigure"
    r"|(?:piplite|micropip)\.install)$"
)
_SETTINGS = re.compile(
    r"\brcParams\[|^(?:pd|pandas)\.options\.|\.(?:renderers|templates)\.default$"
)
_WINDOW_PARTS = {"canvas", "manager", "window", "frame", "toolbar", "get_current_fig_manager"}
_MAGICS_THAT_COMPUTE = ("time", "timeit", "prun", "run", "sx", "sc", "system")
_BROWSER_INSTALLERS = ("piplite", "micropip")
"""JupyterLite's. They exist only in a browser, so no course could supply them."""


def _magic(node: ast.stmt) -> list[str]:
    """The name and the argument of the line magic that IPython turned into this, if any."""
    match node:
        case ast.Expr(
            ast.Call(ast.Attribute(attr="run_line_magic"), [ast.Constant(name), ast.Constant(rest)])
        ):
            return [str(name), str(rest)]
    return []


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    if isinstance(node, ast.Subscript):
        return f"{_dotted(node.value)}[]"
    return node.id if isinstance(node, ast.Name) else ""


def is_set_up(node: ast.stmt) -> bool:
    """Whether the statement only says how things are to look, or loads an extension."""
    if magic := _magic(node):
        return magic[0] not in _MAGICS_THAT_COMPUTE
    match node:
        case ast.Expr(ast.Call(function) | ast.Await(ast.Call(function))):
            return bool(_CALLS.search(_dotted(function)))
        case ast.Assign([target]):
            return bool(_SETTINGS.search(_dotted(target)))
    return False


def is_about_a_window(node: ast.stmt) -> bool:
    """Whether the statement may arrange a figure's window or widget, and sets no name."""
    if not isinstance(node, ast.Expr | ast.Assign) or any(_bound(node)):
        return False
    return any(getattr(each, "attr", None) in _WINDOW_PARTS for each in ast.walk(node))


def _lacks_window(node: ast.stmt, error: Exception) -> bool:
    """Whether a still picture's canvas lacked what was asked. Its toolbar is ``None``."""
    if not isinstance(error, AttributeError) or error.name is None:
        return False
    if error.obj is None:
        return ".toolbar." in ast.unparse(node)
    return type_name(error.obj).startswith(("FigureCanvas", "FigureManager"))


def _as_written(node: ast.stmt) -> str:
    if magic := _magic(node):
        return "%" + " ".join(magic).strip()
    first, _, rest = ast.unparse(node).partition("\n")
    return f"{first} …" if rest else first


def _bound(node: ast.AST) -> Iterator[str]:
    """The global names that a statement sets."""
    if isinstance(node, ast.alias):
        yield from (node.asname,) if node.asname else (node.name, node.name.partition(".")[0])
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _bound(child)


def _wanted(error: BaseException) -> str | None:
    """The name that was not defined, or the part of a package that was not there."""
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
        return f"{error.obj.__name__}.{error.name}"
    return error.name if isinstance(error, NameError) else None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


class SetUp:
    def __init__(self) -> None:
        self.missing: set[str] = set()
        self.lost: set[str] = set()
        """Names that a failed import left unset, directly or by the statements that needed it."""

    def passes_over(self, node: ast.stmt, error: BaseException) -> bool:
        """Whether the cell may go on after ``node`` raised ``error``. If so, it is noted."""
        if not isinstance(error, Exception) or stop_of(error) != "error":
            return False
        if isinstance(node, ast.Import | ast.ImportFrom):
            # Past the cell's own frame, the student's code is a module that they handed in.
            frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][1:]
            if not isinstance(error, ImportError) and any(map(hooks.is_students, frames)):
                return False
            kind, detail = "import", _not_imported(node, error)
        elif _wanted(error) in self.lost:
            kind, detail = "needs_import", _as_written(node)
        elif is_set_up(node) or (is_about_a_window(node) and _lacks_window(node, error)):
            kind, detail = "set_up", _as_written(node)
        else:
            return False
        self.lost.update(_bound(node))
        if (_wanted(error) or detail) in _BROWSER_INSTALLERS:
            hooks.note("install", _as_written(node))
            return True
        hooks.note(kind, detail)
        self.note_missing(error)
        print(f"{type_name(error)}: {message_of(error)}", file=sys.stderr)
        return True

    def note_missing(self, error: BaseException) -> None:
        """Note each package for want of which ``error`` was raised, even by another library."""
        for cause in (each for each in _causes(error) if isinstance(each, ImportError)):
            if isinstance(cause.name, str):
                names = [cause.name] * isinstance(cause, ModuleNotFoundError)
            else:
                # A library that looked for a package and did not find it says so in its own words.
                words = re.findall(r"\w+", message_of(cause))
                names = [word for word in words if word in hooks.not_found]
            for package in (name.partition(".")[0] for name in names):
                if package and package not in sys.modules and not importlib.util.find_spec(package):
                    self.missing.add(package)
        self.missing.difference_update(_BROWSER_INSTALLERS)


def _not_imported(node: ast.Import | ast.ImportFrom, error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and isinstance(error.name, str):
        return error.name
    return ".".join(filter(None, [getattr(node, "module", None), node.names[0].name]))
