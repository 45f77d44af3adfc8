"""Reading and writing Python as text. Nothing here runs it."""

import ast
import re
import warnings
from collections.abc import Iterable

from IPython.core.inputtransformer2 import TransformerManager


def parsed(code: str) -> ast.Module | None:
    with warnings.catch_warnings(action="ignore"):  # of escapes such as "\d"
        try:
            return ast.parse(code)
        except (SyntaxError, ValueError, RecursionError):
            return None


def compiles(code: str) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(code, "<imported>", "exec")
        except (SyntaxError, ValueError, RecursionError):
            return False
    return True


def without_magics(cell: str) -> str:
    """A cell as plain Python, with magics and shell lines as calls of ``get_ipython()``."""
    # As a call, `%%capture` would swallow a test's failure.
    if parsed(cell := re.sub(r"\A\s*%%(time|capture)\b.*", "", cell)):
        return cell
    return str(TransformerManager().transform_cell(cell)).rstrip("\n")  # type: ignore[no-untyped-call]


def surrounded(code: str, edits: Iterable[tuple[ast.stmt | ast.expr, str, str]]) -> str:
    """``code`` with text put before and after some of its nodes, which must not overlap."""
    lines = [line.encode() for line in code.split("\n")]
    insertions = [
        insertion
        for node, before, after in edits
        for insertion in (
            (node.lineno, node.col_offset, before),
            (node.end_lineno or 0, node.end_col_offset or 0, after),
        )
    ]
    for number, column, text in sorted(insertions, reverse=True):
        line = lines[number - 1]
        lines[number - 1] = line[:column] + text.encode() + line[column:]
    return b"\n".join(lines).decode()


def indented(code: str) -> str:
    """One level deeper, but for the lines within a string, whose value must not change."""
    nodes = ast.walk(parsed(code) or ast.Module([], []))
    within = {
        number
        for node in nodes
        if isinstance(node, ast.Constant | ast.JoinedStr)
        for number in range(node.lineno + 1, (node.end_lineno or 0) + 1)
    }
    return "\n".join(
        line if number in within else f"    {line}" if line.strip() else ""
        for number, line in enumerate(code.split("\n"), 1)
    )


def literal(text: str) -> str:
    """A string literal on one line."""
    written = repr(text)
    return f'"{written[1:-1]}"' if '"' not in text and "'" not in text else written


def long_literal(text: str) -> str:
    """A literal whose lines stand as they are, from column 0. Its value ends with a newline."""
    escaped = text.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    visible = re.sub(
        r"[^\n\t -~]", lambda c: c[0] if c[0].isprintable() else ascii(c[0])[1:-1], escaped
    )
    return f'"""\\\n{visible}\n"""'


def docstring(text: str) -> str:
    one_line = "".join(filter(str.isprintable, " ".join(text.split())))
    return '"""' + one_line.replace("\\", "\\\\").replace('"', '\\"') + '"""'
