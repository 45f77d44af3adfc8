"""Edits of a formula: its operators, and what is missing from it."""

import ast
import re
from collections.abc import Iterator

from grader.marking.edits.model import SYMBOLS, Edit, Spot, called, is_number

_OPERATOR = re.compile(rb"\*\*|//|[<>=!]=|[-+*/^@<>&|]")
_INSTEAD = {
    "+": (("-", "sign", 1.5), ("*", "operator", 4)),
    "-": (("+", "sign", 1.5), ("/", "operator", 4)),
    "*": (("/", "operator", 2), ("@", "operator", 3.5), ("+", "operator", 4)),
    "/": (("*", "operator", 2), ("-", "operator", 4)),
    "//": (("/", "operator", 1),),
    "^": (("**", "power", 1),),
    "**": (("*", "power", 3.5),),
    "@": (("*", "operator", 3.5),),
    "<": ((">", "operator", 2), ("<=", "operator", 3)),
    ">": (("<", "operator", 2), (">=", "operator", 3)),
    "<=": ((">=", "operator", 2), ("<", "operator", 3)),
    ">=": (("<=", "operator", 2), (">", "operator", 3)),
    "==": (("!=", "operator", 3),),
    "!=": (("==", "operator", 3),),
    "&": (("|", "operator", 3),),
    "|": (("&", "operator", 3),),
}
# In these, {0} is the expression as it stands and {1} the same as an operand.
_STEPS = (
    ("np.sqrt({0})", "root", 1.6),
    ("{1} ** 2", "power", 1.6),
    ("-{1}", "sign", 2.2),
    ("2 * {1}", "factor", 2),
    ("{1} / 2", "factor", 2),
    ("1 / {1}", "reciprocal", 2.4),
    ("1 - {1}", "tail", 2.4),
    ("abs({0})", "sign", 2.4),
    ("np.log({0})", "logarithm", 2.8),
    ("np.log10({0})", "logarithm", 2.8),
    ("np.exp({0})", "logarithm", 2.8),
    ("10.0 ** {1}", "logarithm", 2.8),
    ("{1}[::-1]", "order", 2.8),
    ("{1} / 100", "unit", 3),
    ("100 * {1}", "unit", 3.4),
    ("1 / {1} ** 2", "weights", 3.4),
    ("{1} / 1000", "unit", 3.8),
    ("1000 * {1}", "unit", 3.8),
    ("np.sum({0})", "term", 3.8),
    ("np.mean({0})", "term", 3.8),
    ("np.diag({0})", "term", 3.8),
    ("{1}.T", "order", 3.8),
    ("2 * np.pi * {1}", "factor", 3.8),
    ("np.pi * {1}", "factor", 4.2),
    ("{1} - np.mean({0})", "term", 3.8),
    ("1 - {1} / 2", "tail", 3.8),
    ("(1 + {1}) / 2", "tail", 3.4),
    ("{1} * (1 - {1})", "factor", 4.2),
    ("np.radians({0})", "unit", 4.6),
    ("{1} / np.log(10)", "logarithm", 4.6),
    ("np.log(10) * {1}", "logarithm", 4.6),
    ("{1} / np.sum({0})", "factor", 4.6),
    ("np.sqrt(2) * {1}", "factor", 5),
    ("{1} / np.sqrt(2)", "factor", 5),
    ("{1}[0]", "index", 4.6),
    ("{1}[1]", "index", 4.6),
)
_OFFSETS = (("- 1", 0), ("- 2", 0.2), ("- 3", 0.8), ("+ 1", 0.8), ("- 4", 2))
# And {2} is another variable.
_TERMS = (
    ("{1} / {2}", "factor", 4),
    ("{1} * {2}", "factor", 4),
    ("{1} - {2}", "term", 4.3),
    ("{1} + {2}", "term", 4.3),
    ("{1} / np.sqrt({2})", "factor", 4.6),
    ("{1} * np.sqrt({2})", "factor", 5),
    ("{1} / {2} ** 2", "factor", 5),
    ("{1} * (1 - {2})", "factor", 5.8),
    ("({1} + {2}) / 2", "term", 5.4),
    ("{2} - {1}", "term", 5.4),
)
# And here it is an array.
_ARRAY_TERMS = (
    ("{1} / np.sqrt(len({2}))", "factor", 4.8),
    ("{1} / len({2})", "factor", 4.6),
    ("len({2}) * {1}", "factor", 4.6),
    ("{1} - np.mean({2})", "term", 5.8),
    ("{1}[{2}]", "index", 5.2),
)
_VALUES = (ast.Name, ast.BinOp, ast.Call, ast.Subscript, ast.Attribute, ast.UnaryOp)
_COUNTING = re.compile(
    r"len\(\S*\)|\S*\.size|.*\.shape\[\d\]|[nNk]\d?|[nN]_\w+|[\w.]*(dof|df_|nu)\w*|df\d"
)
_MODULES = ("np", "numpy", "math", "stats", "scipy", "sm", "pd", "plt", "sp", "st")


def other_operators(spot: Spot) -> Iterator[Edit]:
    match spot.node:
        case ast.BinOp(left, operator, right):
            yield from _between(spot, left, right)
            if isinstance(operator, ast.Sub | ast.Div | ast.Pow):
                kind = "sign" if isinstance(operator, ast.Sub) else "reciprocal"
                text = f"{spot.operand(right)} {SYMBOLS[type(operator)]} {spot.operand(left)}"
                yield spot.becomes(text, kind, 4 if isinstance(operator, ast.Pow) else 1.8)
            yield _without_right(spot)
            if isinstance(operator, ast.Add):
                diagonal = f"{spot.operand(right)} * np.eye(len({spot.text(left)}))"
                yield spot.becomes(diagonal, "factor", 4, right)
            kind = "factor" if isinstance(operator, ast.Mult | ast.Div) else "term"
            yield spot.becomes(spot.operand(right), kind, 2.3 if is_number(left) else 3.3)
        case ast.Compare(left, _, [right]) | ast.AugAssign(left, _, right):
            yield from _between(spot, left, right)
        case ast.UnaryOp(ast.USub() | ast.Invert(), operand):
            yield spot.becomes(spot.operand(operand), "sign", 1.5)
        case ast.Assign([ast.Name(name)], value) if isinstance(spot.parent, ast.For | ast.While):
            yield spot.becomes(f"{name} + {spot.operand(value)}", "term", 2.5, value)


def _between(spot: Spot, left: ast.expr, right: ast.expr) -> Iterator[Edit]:
    if found := _OPERATOR.search(spot.source, spot.end(left), spot.start(right)):
        line = spot.source.count(b"\n", 0, found.start()) + 1
        is_power = found[0] == b"*" and spot.text(right) in ("2", "3", "0.5", ".5")
        for text, kind, rarity in (("**", "power", 1.5),) * is_power + _INSTEAD.get(
            found[0].decode(), ()
        ):
            yield Edit(*found.span(), text, line, kind, rarity)


def _without_right(spot: Spot) -> Edit:
    node = spot.node
    kinds = {ast.Pow: "power", ast.Mult: "factor", ast.Div: "factor"}
    is_dof = isinstance(node.op, ast.Sub) and is_number(node.right)
    kind = "dof" if is_dof else kinds.get(type(node.op), "term")
    return spot.becomes(spot.operand(node.left), kind, 1.8 if is_number(node.right) else 3)


def steps_left_out(spot: Spot) -> Iterator[Edit]:
    if (depth := _depth(spot)) is None:
        return
    text, operand = spot.text(spot.node), spot.operand(spot.node)
    is_count = bool(_COUNTING.fullmatch(text))
    for offset, rarity in _OFFSETS:
        kind = "dof" if is_count else "term"
        yield spot.becomes_formula(f"{operand} {offset}", kind, rarity + (1.2 if is_count else 4.4))
    if called(spot.parent) == "range":
        return
    is_weight = getattr(spot.parent, "arg", "") in ("w", "weights", "sigma")
    for form, kind, rarity in _STEPS:
        put = spot.becomes if form.endswith("({0})") and "{1}" not in form else spot.becomes_formula
        if is_weight and kind in ("root", "power", "reciprocal", "weights"):
            yield put(form.format(text, operand), "weights", rarity - 0.7)
        else:
            yield put(form.format(text, operand), kind, rarity + depth)


def terms_left_out(spot: Spot) -> Iterator[Edit]:
    if (depth := _depth(spot)) is None or called(spot.parent) == "range":
        return
    operand = spot.operand(spot.node)
    for place, (name, may_be_array) in enumerate(spot.vocabulary.terms):
        for form, kind, rarity in _TERMS + _ARRAY_TERMS * may_be_array:
            text = form.format("", operand, name)
            yield spot.becomes_formula(text, kind, rarity + depth + 0.08 * place)
    for number in spot.vocabulary.numbers if spot.vocabulary.terms else ():
        yield spot.becomes_formula(f"{operand} - {number}", "term", 4.8 + depth)


def _depth(spot: Spot) -> float | None:
    """How much rarer it is to leave a step out here than at the end. ``None`` for no value."""
    node, parent = spot.node, spot.parent
    if not isinstance(node, _VALUES) or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        return None
    if node is getattr(parent, "func", None) or getattr(node, "id", "") in _MODULES:
        return None
    if spot.vocabulary.sizes.get(getattr(node, "id", ""), 0) is None:
        return None
    if isinstance(parent, ast.Attribute):
        return 1.2 if parent.attr in ("sum", "mean", "std") else None
    if isinstance(parent, ast.Subscript):
        return 2.5
    if isinstance(parent, ast.stmt | ast.Lambda):
        return 0
    return 0.8 if isinstance(parent, ast.BinOp | ast.UnaryOp) else 0.5
