"""The line of a slip that no edit undoes, where right answers clear every other line."""

import ast
from collections.abc import Iterator, Sequence

from grader.marking.edits.model import called
from grader.marking.evidence import Mend
from grader.marking.slips.program import Statement
from grader.marking.slips.trials import Workings, line_of

_COMPUTING = (ast.BinOp, ast.Call, ast.Compare, ast.AugAssign)
_CONVERTING = ("float", "array", "asarray", "list", "to_numpy", "len")


def by_elimination(workings: Workings, mends: Sequence[Mend]) -> Iterator[Mend]:
    """It rests on the verdicts alone, so it tells nothing of a right value."""
    judged = workings.judged
    explained = {name for each in mends for name in each.answers}
    upstream = judged.task.exercise.upstream
    lines: dict[str, set[tuple[int, int]]] = {}
    for name in (each for each in judged.off if each not in explained):
        # What a wrong value rests on is looked at for that value.
        earlier = [each for each in judged.off if each in upstream[name]]
        suspects = workings.suspects(name, [*judged.accepted, *earlier])
        computing = {place for each in suspects for place in _lines(each, must_compute=True)}
        lines[name] = computing or {
            p for each in suspects for p in _lines(each, must_compute=False)
        }
    while lines:
        first, *others = lines
        sharing = [first, *(each for each in others if lines[each] & lines[first])]
        common = set.intersection(*(lines.pop(each) for each in sharing))
        if len(common) == 1:
            cell, line = common.pop()
            yield Mend(tuple(sharing), cell, line, line_of(workings.paper, cell, line), "line")


def _lines(statement: Statement, must_compute: bool) -> Iterator[tuple[int, int]]:
    """Where its assignments and returns begin."""
    for node in ast.walk(statement.node):
        is_simple = isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Return)
        is_call = isinstance(node, ast.Expr) and not statement.draws and bool(statement.changes)
        if (is_simple or is_call) and (_computes(node) or not must_compute):
            yield statement.cell, getattr(node, "lineno", 1)


def _computes(node: ast.AST) -> bool:
    """Whether it does more than pick or convert a value. The edits find a slip in that."""
    return any(
        isinstance(each, _COMPUTING) and called(each) not in _CONVERTING for each in ast.walk(node)
    )
