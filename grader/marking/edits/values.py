"""Edits that put another constant or variable in a place, or change their order."""

import ast
import itertools
from collections.abc import Iterator

from grader.marking.edits.model import Edit, Spot, called

_SISTER_CONSTANTS = ((1.282, 1.645, 1.96, 2.326, 2.576), (1.177, 2.355))
_WELL_KNOWN = ("0.5", "1.96", "2.576", "(2 * np.pi)")
_SISTER_WORDS = (
    ("two-sided", "greater", "less"),
    ("left", "right"),
    ("mean", "std", "var", "sem", "sum", "median"),
    ("sum_sq", "mean_sq", "df", "F", "PR(>F)"),
)
_ON_EACH = {"{} - 1": "dof", "{} + 1": "dof", "np.sqrt({})": "root", "{} ** 2": "power"}
_QUANTILES = ("ppf", "isf", "interval", "percentile", "quantile")
_TAILS = (0.005, 0.025, 0.05, 0.16, 0.25)


def other_constants(spot: Spot) -> Iterator[Edit]:
    if isinstance(spot.node, ast.List | ast.Tuple) and called(spot.parent) in _QUANTILES:
        whole = 100 if called(spot.parent) == "percentile" else 1
        for tail in _TAILS if len(spot.node.elts) == 2 else ():
            yield spot.becomes(f"[{whole * tail:g}, {whole * (1 - tail):g}]", "tail", 2)
    if not isinstance(spot.node, ast.Constant):
        return
    value = spot.node.value
    if isinstance(value, bool):
        yield spot.becomes(str(not value), "option", 1.5)
        if getattr(spot.parent, "arg", "") == "cov":
            yield spot.becomes('"unscaled"', "option", 1.5)
    elif isinstance(value, str):
        for other in spot.vocabulary.columns.get(value, ()):
            yield spot.becomes(repr(other), "name", 2.5)
        for other in itertools.chain(*(each for each in _SISTER_WORDS if value in each)):
            yield spot.becomes(repr(other), "option", 1.5)
        for other in spot.vocabulary.words if value in spot.vocabulary.words else ():
            yield spot.becomes(repr(other), "name", 2.6 if _are_alike(value, other) else 3.4)
        if value == "unscaled":
            yield spot.becomes("True", "option", 1.5)
    elif isinstance(value, int | float):
        for number, kind, rarity in _other_numbers(spot, value):
            yield spot.becomes(f"{number:.12g}", kind, rarity)
        if not (role := _role(spot)):
            stated = (*spot.vocabulary.numbers, *_WELL_KNOWN)
            yield from (spot.becomes(each, "constant", 4.5) for each in stated)
        for place, name in enumerate(spot.vocabulary.names if role != "option" else ()):
            yield spot.becomes(name, role or "name", 4.2 + 0.1 * place)
            if 0 < value < 1:
                yield spot.becomes(f"({name} / 100)", "name", 5)


def _role(spot: Spot) -> str:
    """The kind of slip that a wrong whole number here would be, where its place tells."""
    outer = spot.outer
    while outer and isinstance(outer.node, ast.Tuple | ast.Slice | ast.UnaryOp):
        outer = outer.outer
    match outer and outer.node:
        case ast.Subscript():
            return "index"
        case ast.keyword(arg=word):
            return "dof" if word in ("ddof", "df", "dfn", "dfd") else "option" * (word == "axis")
        case ast.BinOp(op=ast.Pow(), right=right) if right is spot.node:
            return "power"
        case ast.BinOp(op=ast.Sub(), right=ast.Constant(int(n)) as it) if it is spot.node and n < 7:
            return "dof"
    return ""


def _other_numbers(spot: Spot, value: float) -> Iterator[tuple[float, str, float]]:
    role = _role(spot)
    if isinstance(value, int):
        for step, rarity in ((1, 1), (-1, 1), (2, 2), (-2, 2), (3, 4), (-3, 4)):
            if value + step >= (2 if role == "power" else int(role == "dof" and value > 1)):
                yield value + step, role or "constant", rarity + (0 if role else 1.5)
        if role == "index":
            yield -1, role, 2.5
    if role in ("index", "option") or not value:
        return
    kind = "tail" if called(spot.parent) in _QUANTILES else role or "constant"
    if 0 < value < 1:
        for other in (1 - value, value / 2, 2 * value, (1 + value) / 2, 2 * value - 1):
            if 0 < other < 1:
                yield other, kind, 1.5
        yield 1 - value / 2, kind, 2.5
    yield from ((value * factor, kind, 3) for factor in (2, 0.5))
    for power in () if role else (1, -1, 2, -2, 3, -3):
        yield value * 10.0**power, "unit", 3.5
    for sisters in () if role else _SISTER_CONSTANTS:
        if any(abs(each - value) < 0.025 * each for each in sisters):
            yield from ((each, "constant", 2) for each in sisters)


def other_names(spot: Spot) -> Iterator[Edit]:
    node, vocabulary = spot.node, spot.vocabulary
    if isinstance(node, ast.Attribute):
        for other in vocabulary.columns.get(node.attr, ()):
            yield spot.becomes(f"{spot.operand(node.value)}[{other!r}]", "name", 2.5)
        for other in vocabulary.words if node.attr in vocabulary.words else ():
            if other.isidentifier():
                yield spot.becomes(f"{spot.operand(node.value)}.{other}", "name", 2.8)
    if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        return
    if not isinstance(node, ast.Name):
        is_value = isinstance(node, ast.Attribute | ast.Subscript | ast.Call | ast.BinOp)
        if is_value and node is not getattr(spot.parent, "func", None):
            for place, other in enumerate(vocabulary.names):
                if other != _receiver(spot.parent):
                    yield spot.becomes(other, "name", 4 + 0.05 * place)
            yield spot.becomes("0.5", "constant", 5)
    elif node.id in vocabulary.functions:
        yield from (spot.becomes(other, "name", 3) for other in vocabulary.functions)
    elif node.id in vocabulary.names:
        for place, other in enumerate(vocabulary.names):
            rarity = (2.4 if _are_alike(node.id, other) else 3.2) + 0.05 * place
            # A list that is put into itself can keep NumPy busy for long.
            if vocabulary.may_replace(node.id, other) and other != _receiver(spot.parent):
                yield spot.becomes(other, "name", rarity)


def _receiver(node: ast.AST) -> str:
    """``a`` of ``a.append(b)``."""
    return str(getattr(getattr(getattr(node, "func", None), "value", None), "id", ""))


def _are_alike(one: str, other: str) -> bool:
    shares_a_word = not set(one.split("_")).isdisjoint(other.split("_"))
    return shares_a_word or one[:-1] == other[:-1] or one[:2] == other[:2]


def other_orders(spot: Spot) -> Iterator[Edit]:
    node = spot.node
    if isinstance(node, ast.Tuple | ast.List) and len(node.elts) <= 6:
        for one, other in itertools.combinations(node.elts, 2):
            yield spot.swapped(one, other, "order", 2.5)
        if len(node.elts) > 3:
            backwards = ", ".join(map(spot.text, reversed(node.elts)))
            yield spot.becomes(f"[{backwards}]", "order", 2.5)
    elif isinstance(node, ast.Call) and len(node.args) <= 6:
        for one, other in itertools.combinations(node.args, 2):
            yield spot.swapped(one, other, "order", 2.2)
    elif isinstance(node, ast.FunctionDef) and len(node.args.args) <= 6:
        for first, second in itertools.combinations(node.args.args, 2):
            yield spot.swapped(first, second, "order", 2.6)
    elif isinstance(node, ast.BinOp) and isinstance(node.right, ast.BinOp):
        yield spot.swapped(node.left, node.right.left, "order", 3.5)
    elif isinstance(node, ast.Slice):
        yield from (spot.becomes(each, "index", 2.5) for each in ("1:", ":-1", ":", "::-1"))


def shifted_together(spot: Spot) -> Iterator[Edit]:
    """Whole numbers that are out by one together, as in ``covariance[1, 1]``."""
    items = spot.node.elts if isinstance(spot.node, ast.Tuple | ast.List) else ()
    if len(items) > 1 and all(spot.text(each).isdecimal() for each in items):
        start, end = spot.start(items[0]), spot.end(items[-1])
        kind = "index" if isinstance(spot.parent, ast.Subscript) else "dof"
        choices = (
            itertools.product((1, 0), repeat=len(items)) if len(items) < 6 else [[1] * len(items)]
        )
        for moves, step in itertools.product(choices, (1, -1)):
            numbers = (
                int(spot.text(each)) + step * move for each, move in zip(items, moves, strict=True)
            )
            text, rarity = ", ".join(map(str, numbers)), 1.2 if all(moves) else 3
            yield Edit(start, end, text, spot.node.lineno, kind, rarity)


def on_each_item(spot: Spot) -> Iterator[Edit]:
    """The same step left out of every item of a list, or of the values that one line sets."""
    node = spot.node
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else ()
    if 1 < len(items) < 7 and isinstance(node.ctx, ast.Load):
        for form, kind in _ON_EACH.items():
            text = ", ".join(form.format(spot.operand(each)) for each in items)
            yield Edit(spot.start(items[0]), spot.end(items[-1]), text, node.lineno, kind, 3.6)


def other_items(spot: Spot) -> Iterator[Edit]:
    """One item more or less in a list, such as the column of ones in a design matrix."""
    node = spot.node
    if isinstance(node, ast.List | ast.Tuple) and isinstance(node.ctx, ast.Load) and node.elts:
        items = list(map(spot.text, node.elts))
        start, end = spot.start(node.elts[0]), spot.end(node.elts[-1])
        arrays = [name for name, may_be_array in spot.vocabulary.terms if may_be_array]
        lists = [items[:at] + items[at + 1 :] for at in range(len(items)) if 2 < len(items) < 7]
        for extra in (f"np.ones_like({items[0]})", *arrays):
            lists += [[extra, *items], [*items, extra]]
        for each in lists:
            yield Edit(start, end, ", ".join(each), node.lineno, "term", 4)
