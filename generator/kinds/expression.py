"""A SymPy expression, judged by its values. No text of a student's is parsed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from generator.kinds.base import Kind, MalformedError
from generator.language import translatable, translate
from generator.plain import Plain
from generator.tolerance import DEFAULT

_POINTS = 12
_OPERATIONS = ("Add", "Mul", "Pow", "Min", "Max")


@dataclass(frozen=True)
class Expression(Kind):
    name = "expression"
    symbols: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The solution's, by name."""

    def plain(self, expected: Any) -> Plain:
        import sympy

        return {"other": "Expr", "tree": _tree(sympy.S(expected).doit())}

    def read(self, plain: Plain) -> Any:
        tree = super().read(plain)
        try:
            return self._built(tree if isinstance(tree, list) else ["Number", tree, 0])
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
            text = translatable("Write this with arithmetic and SymPy's usual functions alone.")
            raise MalformedError(text) from None

    def gap(self, value: Any, expected: Any) -> float:
        import sympy

        both = [sympy.S(each).doit() for each in (value, expected)]
        if self.answer.equivalent:
            both = list(map(self.answer.equivalent, both))
        symbols = sorted(both[0].free_symbols | both[1].free_symbols, key=str)
        # Positive, so that sqrt(x**2) and x agree as they do for a physicist.
        points = np.exp(np.random.default_rng(0).uniform(-1.5, 1.5, (_POINTS, len(symbols))))
        tolerance, gaps = self.answer.tolerance or DEFAULT, []
        for point in points.tolist():
            own, right = (_value(each, dict(zip(symbols, point, strict=True))) for each in both)
            if math.isfinite(size := abs(right)):
                gaps.append(abs(own - right) / (tolerance.width(size) or 1e-12))
        return max(gaps) if gaps and all(map(math.isfinite, gaps)) else math.inf

    def rule(self, language: str) -> str:
        return translate("a SymPy expression, with the symbols named as here", language)

    def carries(self, value: Any) -> bool:
        return bool(value.free_symbols)

    def shown(self, plain: Plain) -> Plain:
        try:
            return str(self.read(plain))[:500]
        except MalformedError:
            return (
                {"other": plain["other"]} if isinstance(plain, dict) and "tree" in plain else plain
            )

    def hint(self, value: Any, expected: Any, language: str) -> str:
        if value.free_symbols != getattr(expected, "free_symbols", set()):
            return translate("A symbol is missing, is one too many, or has another name.", language)
        return translate("This expression is not equal to the right one.", language)

    def _built(self, tree: Plain) -> Any:
        import sympy

        head, *rest = tree
        if head == "Symbol":
            return self.symbols.get(rest[0]) or sympy.Symbol(rest[0])
        if head == "Number":
            real, imaginary = (int(n) if n in range(-99, 100) else float(n) for n in rest)
            return sympy.S(real) + sympy.I * imaginary
        function = getattr(sympy, head)
        if head not in _OPERATIONS and not isinstance(function, sympy.FunctionClass):
            raise TypeError(head)
        return function(*map(self._built, rest))


def _tree(node: Any) -> Plain:
    if node.is_Symbol:
        return ["Symbol", node.name]
    if node.is_number:
        return ["Number", complex(node).real, complex(node).imag]
    return [type(node).__name__, *map(_tree, node.args)]


def _value(expression: Any, point: Mapping[Any, float]) -> complex:
    try:
        return complex(expression.evalf(subs=point, chop=False))
    except (TypeError, ValueError, ArithmeticError):
        return complex(math.nan)
