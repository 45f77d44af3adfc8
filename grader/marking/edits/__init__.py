"""Small edits of a piece of Python, each of which would undo a slip that people make."""

import ast
from collections.abc import Iterator

from grader.marking.edits import calls, operators, values
from grader.marking.edits.model import Edit, Spot, Vocabulary
from grader.marking.merged import parsed

__all__ = ["Edit", "Vocabulary", "edits_of"]

_FAMILIES = (
    values.other_constants,
    values.other_names,
    values.other_orders,
    values.shifted_together,
    operators.other_operators,
    operators.other_groupings,
    operators.steps_left_out,
    operators.terms_left_out,
    calls.sisters,
    calls.other_arguments,
    calls.results_dropped,
    calls.steps_too_many,
)
_LEFT_ALONE = (ast.JoinedStr, ast.Import, ast.ImportFrom, ast.Raise, ast.Assert, ast.arg)


def edits_of(source: str, vocabulary: Vocabulary = Vocabulary()) -> Iterator[Edit]:  # noqa: B008
    """The most typical first. Edited code may use NumPy as ``np`` and SciPy's ``stats``."""
    module = parsed(source)
    spots = _spots(Spot.of(source, module, vocabulary)) if module else ()
    edits = sorted(
        (edit for spot in spots for family in _FAMILIES for edit in family(spot)),
        key=lambda edit: edit.rarity,
    )
    text, seen = source.encode(), set()
    for edit in edits:
        change = edit.start, edit.end, edit.text
        if change not in seen and text[edit.start : edit.end] != edit.text.encode():
            seen.add(change)
            yield edit


def _spots(spot: Spot) -> Iterator[Spot]:
    for node in ast.iter_child_nodes(spot.node):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_annotation = node is getattr(spot.node, "returns", None)
        if not (isinstance(node, _LEFT_ALONE) or is_docstring or is_annotation):
            inner = spot.inside(node)
            if isinstance(node, ast.expr | ast.stmt):
                yield inner
            yield from _spots(inner)
