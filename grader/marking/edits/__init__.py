"""Small edits of a piece of Python, each of which would undo a slip that people make."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from grader.marking.edits import brackets, calls, formulas, operators, values
from grader.marking.edits.model import Edit, Spot, Vocabulary
from grader.marking.merged import parsed

__all__ = ["Edit", "Vocabulary", "edits_of"]

_FAMILIES = (
    values.other_constants,
    values.other_names,
    values.other_orders,
    values.shifted_together,
    values.other_items,
    values.on_each_item,
    formulas.other_formulas,
    operators.other_operators,
    brackets.other_brackets,
    brackets.moved_in_or_out,
    brackets.powers_moved,
    operators.steps_left_out,
    operators.terms_left_out,
    calls.sisters,
    calls.other_arguments,
    calls.on_each_argument,
    calls.results_dropped,
    calls.steps_too_many,
)
_HABITS = ("name", "function", "result", "logarithm", "dof")
"""The kinds of slip that people repeat within a line."""
_LEFT_ALONE = (ast.JoinedStr, ast.Import, ast.ImportFrom, ast.Raise, ast.Assert, ast.arg)


def edits_of(source: str, vocabulary: Vocabulary = Vocabulary()) -> Iterator[Edit]:  # noqa: B008
    """The most typical first. Edited code may use NumPy as ``np`` and SciPy's ``stats``."""
    module = parsed(source)
    spots = _spots(Spot.of(source, module, vocabulary)) if module else ()
    single = [edit for spot in spots for family in _FAMILIES for edit in family(spot)]
    text, seen = source.encode(), set()
    edits = sorted([*single, *_throughout_a_line(text, single)], key=lambda edit: edit.rarity)
    for edit in edits:
        change = edit.start, edit.end, edit.text
        if change not in seen and text[edit.start : edit.end] != edit.text.encode():
            seen.add(change)
            yield edit


def _throughout_a_line(text: bytes, edits: Iterable[Edit]) -> Iterator[Edit]:
    """Where the same change can be made in several places of a line, all of them at once."""
    alike = defaultdict(list)
    for edit in edits:
        if edit.rarity < 4:
            alike[edit.line, _change(text[edit.start : edit.end].decode(), edit.text)].append(edit)
    for same in alike.values():
        first, *rest = sorted({each.start: each for each in same}.values())
        pairs = list(pairwise([first, *rest]))
        if rest and all(one.end <= other.start for one, other in pairs):
            whole = first.text + "".join(text[a.end : b.start].decode() + b.text for a, b in pairs)
            more = 0.1 if first.kind in _HABITS else 1.5
            yield first._replace(end=rest[-1].end, text=whole, rarity=first.rarity + more)


def _change(old: str, new: str) -> tuple[str, str]:
    """What is taken away and what is put in, leaving out a part that stays."""
    if old and old in new:
        return "", new.replace(old, "{}", 1)
    return (old.replace(new, "{}", 1), "") if new and new in old else (old, new)


def _spots(spot: Spot) -> Iterator[Spot]:
    for node in ast.iter_child_nodes(spot.node):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_annotation = node is getattr(spot.node, "returns", None)
        if not (isinstance(node, _LEFT_ALONE) or is_docstring or is_annotation):
            inner = spot.inside(node)
            if isinstance(node, ast.expr | ast.stmt):
                yield inner
            yield from _spots(inner)
