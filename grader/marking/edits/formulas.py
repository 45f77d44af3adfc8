"""Edits inside a model's formula, such as ``"y ~ x + I(x**2)"``."""

import re
from collections.abc import Iterator

from grader.marking.edits.model import Edit, Spot

_WORD = re.compile(r"\b[^\W\d]\w*\b(?![(.])")
_LONGEST = 200
# In these, {} is a variable.
_WRAPPINGS = (("np.log({})", "logarithm"), ("np.log10({})", "logarithm"), ("C({})", "function"))
_REWRITINGS = (
    (r"\s*[-+]\s*[01]\b(?![.)])|\b0\s*\+\s*", "", "term"),
    (r"(?<![*\w(])(\w+\s*\*\*\s*\d)", r"I(\1)", "function"),
    (r"(?<!\*)[*:](?!\*)", "+", "operator"),
    (r"[\w.]+\((\w+)\)", r"\1", "function"),
    (r"\s*\+\s*[^+]+(?<!\s)", "", "term"),
    (r"(?<=~)[^+]+\+", "", "term"),
    (r"^(.+?)\s*~\s*(.+)$", r"\2 ~ \1", "order"),
    (r"$", " - 1", "term"),
)


def other_formulas(spot: Spot) -> Iterator[Edit]:
    formula = getattr(spot.node, "value", None)
    if isinstance(formula, str) and "~" in formula and len(formula) <= _LONGEST:
        for text, kind, rarity in _rewritten(formula, spot):
            yield spot.becomes(repr(text), kind, rarity)


def _rewritten(formula: str, spot: Spot) -> Iterator[tuple[str, str, float]]:
    def with_part(found: re.Match[str], text: str) -> str:
        return formula[: found.start()] + text + formula[found.end() :]

    for pattern, replacement, kind in _REWRITINGS:
        for found in re.finditer(pattern, formula):
            yield with_part(found, found.expand(replacement)), kind, 2
    variables = [*spot.vocabulary.columns, *spot.vocabulary.words]
    for found in _WORD.finditer(formula):
        for form, kind in _WRAPPINGS:
            yield with_part(found, form.format(found[0])), kind, 2.8
        yield f"{formula} + I({found[0]}**2)", "term", 2.8
        yield from ((with_part(found, other), "name", 3.2) for other in variables)
    yield from ((f"{formula} + {other}", "term", 3.2) for other in variables)
