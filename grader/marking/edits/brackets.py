"""Edits that leave a formula's symbols as they are, and move its brackets."""

import ast
import itertools
from collections.abc import Iterator
from typing import Any

from grader.marking.edits.model import SYMBOLS, Edit, Spot

_FORMULAE = (ast.BinOp, ast.UnaryOp)
_MOST_OPERANDS = 9


def other_brackets(spot: Spot) -> Iterator[Edit]:
    """One pair more or less."""
    node = spot.node
    if not isinstance(node, _FORMULAE):
        return
    if isinstance(spot.parent, _FORMULAE):
        if not spot.is_in_brackets(node):
            return
        yield Edit(
            spot.start(node) - 1, spot.end(node) + 1, spot.text(node), node.lineno, "brackets", 2
        )
    spans = list(_operands(spot, node))
    whole = spot.start(node), spot.end(node)
    for (start, _, line), (_, end, _) in itertools.combinations(spans[:_MOST_OPERANDS], 2):
        if (start, end) != whole:
            text = f"({spot.source[start:end].decode()})"
            yield Edit(start, end, text, line, "brackets", 1.7 + 0.05 * len(spans))


def _operands(spot: Spot, formula: Any) -> Iterator[tuple[int, int, int]]:
    """The start, end and line of each thing that stands between its operators."""
    parts = (formula.left, formula.right) if isinstance(formula, ast.BinOp) else (formula.operand,)
    for part in parts:
        brackets = spot.is_in_brackets(part)
        if isinstance(part, _FORMULAE) and not brackets:
            yield from _operands(spot, part)
        else:
            yield spot.start(part) - brackets, spot.end(part) + brackets, part.lineno


def moved_in_or_out(spot: Spot) -> Iterator[Edit]:
    """``sum(x) ** 2`` for ``sum(x**2)``, and ``(a + b) ** 2`` for ``a**2 + b**2``."""
    text = spot.operand
    match spot.node:
        case ast.BinOp(ast.Call(function, [inner], []), operator, right) if (
            type(operator) in SYMBOLS
        ):
            inside = f"{text(inner)} {SYMBOLS[type(operator)]} {text(right)}"
            yield spot.becomes(f"{spot.text(function)}({inside})", "brackets", 1.9)
        case ast.BinOp(ast.BinOp(one, ast.Add() | ast.Sub() as sign, other), ast.Pow(), power):
            each = (f"{text(part)} ** {text(power)}" for part in (one, other))
            yield spot.becomes_formula(f" {SYMBOLS[type(sign)]} ".join(each), "brackets", 2)
        case ast.BinOp(
            ast.BinOp(one, ast.Pow()),
            ast.Add() | ast.Sub() as sign,
            ast.BinOp(other, ast.Pow(), power),
        ):
            together = f"{text(one)} {SYMBOLS[type(sign)]} {text(other)}"
            yield spot.becomes_formula(f"({together}) ** {text(power)}", "brackets", 2)
        case ast.Call(function, [ast.BinOp(left, operator, right)], []) if (
            type(operator) in SYMBOLS
        ):
            name, symbol = spot.text(function), SYMBOLS[type(operator)]
            yield spot.becomes_formula(
                f"{name}({spot.text(left)}) {symbol} {text(right)}", "brackets", 2.1
            )
            yield spot.becomes_formula(
                f"{text(left)} {symbol} {name}({spot.text(right)})", "brackets", 2.1
            )
