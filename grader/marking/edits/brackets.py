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
    """``sum(x) ** 2`` for ``sum(x**2)`` and the reverse, also where ``sum`` is a method."""
    node, text = spot.node, spot.operand
    if isinstance(node, ast.BinOp) and (symbol := SYMBOLS.get(type(node.op))):
        # In ``a * exp(b) * x``, the call is the last operand on the left.
        is_chain = isinstance(node.left, ast.BinOp) and not spot.is_in_brackets(node.left)
        call = getattr(node.left, "right", None) if is_chain else node.left
        if (inner := _worked_on(call)) and not spot.is_in_brackets(call):
            before = spot.source[spot.start(node) : spot.start(call)].decode()
            insides = [f"{text(inner)} {symbol} {text(node.right)}"]
            insides += [f"np.power({text(inner)}, {text(node.right)})"] * (symbol == "**")
            for inside in insides:
                yield spot.becomes(before + _around(spot, call, inside), "brackets", 1.9)
    elif isinstance(inner := _worked_on(node), ast.BinOp) and type(inner.op) in SYMBOLS:
        left, right = (_around(spot, node, spot.text(each)) for each in (inner.left, inner.right))
        for one, other in ((left, text(inner.right)), (text(inner.left), right)):
            yield spot.becomes_formula(f"{one} {SYMBOLS[type(inner.op)]} {other}", "brackets", 2.1)


def _worked_on(node: Any) -> Any:
    """``x`` of ``f(x)`` or of ``x.sum()``, and ``None`` for all else."""
    match node:
        case ast.Call(ast.Attribute(inner, "sum" | "mean"), [] | [ast.Constant()]):
            return inner
        case ast.Call(_, [inner]) if not isinstance(inner, ast.GeneratorExp | ast.Starred):
            return inner
    return None


def _around(spot: Spot, call: Any, text: str) -> str:
    """The call, with this in place of what it works on."""
    inner = _worked_on(call)
    before = spot.source[spot.start(call) : spot.start(inner)].decode()
    after = spot.source[spot.end(inner) : spot.end(call)].decode()
    return f"{before}{text}{after}" if before else f"({text}){after}"


def powers_moved(spot: Spot) -> Iterator[Edit]:
    """``(a * b) ** 2`` for ``a * b**2``, ``(a + b) ** 2`` for ``a**2 + b**2``, and the reverse."""
    match spot.node:
        case ast.BinOp(ast.BinOp(one, operator, other), ast.Pow(), power):
            plain = spot.operand(one), spot.operand(other)
            raised = [f"{each} ** {spot.operand(power)}" for each in plain]
            is_sum = isinstance(operator, ast.Add | ast.Sub)
            for parts in [raised] if is_sum else [(raised[0], plain[1]), (plain[0], raised[1])]:
                symbol = SYMBOLS.get(type(operator), "@")
                yield spot.becomes_formula(f" {symbol} ".join(parts), "brackets", 2)
        case ast.BinOp(
            ast.BinOp(one, ast.Pow()), operator, ast.BinOp(other, ast.Pow(), power)
        ) | ast.BinOp(ast.BinOp(one, ast.Pow(), power), operator, other) if (
            type(operator) in SYMBOLS
        ):
            together = f"{spot.operand(one)} {SYMBOLS[type(operator)]} {spot.operand(other)}"
            yield spot.becomes_formula(f"({together}) ** {spot.operand(power)}", "brackets", 2)
