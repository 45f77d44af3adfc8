"""From a test cell's code to the body of a check."""

import ast
import re

from grader.authoring.importing.code import (
    compiles,
    indented,
    long_literal,
    parsed,
    surrounded,
    without_magics,
)
from grader.authoring.importing.model import PeerTest

_COMPLAINTS = "_written_to_stderr"
_TO_STDERR = re.compile(
    r"(\w+\.)?stderr\.write(lines)?|(traceback\.)?print_(exc|exception|stack|tb)"
    r"|warnings\.warn|logging\.(warning|error|critical|exception)"
)
_CATCHES_ITS_OWN = re.compile(r"catch_warnings|[._]warns\b|assert(Warns|Logs)|redirect_stderr")
_NO_VALUE = re.compile(r"print|(.*\.)?_?assert\w*")


def check_body(test: PeerTest, *, is_cell: bool) -> str:
    """The test as statements that may stand in a function, and that mean the same there."""
    code = without_magics(test.code).strip("\n")
    if not (tree := parsed(code)):
        return _as_text(code)
    last = last_value(code) if test.gives_points else None
    writing = stderr_writes(code) if is_cell else []
    edits: list[tuple[ast.stmt | ast.expr, str, str]] = [
        (each, "", f"; {_COMPLAINTS}.append(True)") for each in writing
    ]
    edits += [(each, 'exec("', '")') for each in tree.body if _is_for_modules_only(each)]
    is_scored = last is not None and not (writing and _writes_to_stderr(tree.body[-1]))
    if is_scored:
        edits.append((tree.body[-1], "_score = " if writing else "return ", ""))
    body = surrounded(code, edits) if tree.body else f"{code}\npass".lstrip("\n")
    if writing:
        body = f"{_COMPLAINTS} = []\n{body}\nassert not {_COMPLAINTS}"
        body += "\nreturn _score" if is_scored else ""
    return body if compiles(f"def check():\n{indented(body)}") else _as_text(code)


def stderr_writes(code: str) -> list[ast.stmt]:
    """The statements by which a test itself writes to stderr. Under nbgrader, that fails it."""
    if _CATCHES_ITS_OWN.search(code) or not (tree := parsed(code)):
        return []
    return [e for e in ast.walk(tree) if isinstance(e, ast.Expr) and _writes_to_stderr(e)]


def last_value(code: str) -> ast.expr | None:
    """The expression whose value a notebook would show under this cell."""
    tree = parsed(code)
    if not (tree and tree.body and isinstance(last := tree.body[-1], ast.Expr)):
        return None
    rest = code.split("\n")[(last.end_lineno or 0) - 1].encode()[last.end_col_offset :]
    is_call = isinstance(last.value, ast.Call)
    if rest.lstrip().startswith(b";") or (is_call and _NO_VALUE.fullmatch(_called(last))):
        return None
    return last.value


def _as_text(code: str) -> str:
    return f"exec({long_literal(code)})"


def _called(statement: ast.AST) -> str:
    match statement:
        case ast.Expr(value=ast.Call(func=function)):
            return ast.unparse(function)
    return ""


def _writes_to_stderr(statement: ast.AST) -> bool:
    match statement:
        case ast.Expr(value=ast.Call(keywords=options)):
            if files := [ast.unparse(each.value) for each in options if each.arg == "file"]:
                return "stderr" in files[0]
    return bool(_TO_STDERR.fullmatch(_called(statement)))


def _is_for_modules_only(statement: ast.stmt) -> bool:
    if statement.lineno != statement.end_lineno:
        return False
    if isinstance(statement, ast.ImportFrom):
        return statement.names[0].name == "*" or statement.module == "__future__"
    return isinstance(statement, ast.Global)
