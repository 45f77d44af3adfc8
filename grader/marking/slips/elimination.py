"""The line of a slip that no edit undoes, where every other line is cleared."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from generator.handout import answer_marker
from grader.marking.edits.model import called
from grader.marking.evidence import Mend
from grader.marking.merged import assigned_in, parsed
from grader.marking.slips.program import Statement
from grader.marking.slips.workings import Workings

Place = tuple[int, int]

_COMPUTING = (ast.BinOp, ast.Call, ast.Compare, ast.AugAssign)
_CONVERTING = re.compile(
    "float|int|array|asarray|list|tuple|dict|zip|to_numpy|tolist|copy|len|round|append|DataFrame"
    "|read_csv|loadtxt|genfromtxt"
)
_PLOTTING = {
    "wrong_scale": "set_[xy]scale|[xy]scale|semilog[xy]|loglog",
    "wrong_error_bars": "errorbar",
    "series_missing": "plot|scatter|errorbar|hist|bar|step|semilog[xy]|loglog",
}
"""By a plot's flaw, the calls that could cause it."""


def with_those_left(workings: Workings, mends: Sequence[Mend]) -> list[Mend]:
    """The mends, and a line for each further answer that only one line can have spoilt."""
    found, lines = list(mends), {}
    unexplained = [name for name in workings.judged.off if not _is_explained(workings, found, name)]
    for name in unexplained:
        if not workings.inherits_a_slip(name):
            lines[name] = _suspect_lines(workings, name)
    while lines:
        first, *others = lines
        sharing = (
            first,
            *(each for each in others if _may_share_a_slip(workings, lines, first, each)),
        )
        common = set.intersection(*(lines.pop(each) for each in sharing))
        if len(common) == 1:
            place = common.pop()
            found.append(Mend((), *place, workings.line(*place), "line", also_spoilt=sharing))
    for name in workings.judged.off:
        if not any(name in each.answers + each.also_spoilt for each in found):
            for at, each in enumerate(found):
                if _spoils(workings, each, name):
                    found[at] = replace(each, also_spoilt=(*each.also_spoilt, name))
                    break
    return found


def _is_explained(workings: Workings, mends: Sequence[Mend], name: str) -> bool:
    return any(name in each.answers or _spoils(workings, each, name) for each in mends)


def _may_share_a_slip(
    workings: Workings, lines: Mapping[str, set[Place]], one: str, other: str
) -> bool:
    if lines[one] & lines[other] or not {one, other} <= workings.sources.keys():
        return bool(lines[one] & lines[other])
    return not set(workings.suspects(one)).isdisjoint(workings.suspects(other))


def _spoils(workings: Workings, mend: Mend, name: str) -> bool:
    return any(
        each.cell == mend.cell and each.first_line <= mend.line <= (each.node.end_lineno or 0)
        for each, _ in workings.sources.get(name, ())
    )


def _suspect_lines(workings: Workings, name: str) -> set[Place]:
    """Those that compute something, if any do: the edits find a slip in the others."""
    if name not in workings.sources:
        return _plotting_lines(workings, name)
    suspects = workings.suspects(name)
    simple = [(each.cell, node) for each in suspects for node in _simple_statements(each)]
    computing = [(cell, node) for cell, node in simple if _computes(node, workings.functions)]
    if not computing and any(each.reads & workings.functions for each in suspects):
        return set()  # the slip may be in a function that works for other arguments
    if workings.judged.is_count(name):  # no edit was tried in the lines that set it
        computing += [(cell, node) for cell, node in simple if name in assigned_in(node)]
    return {(cell, node.lineno) for cell, node in computing or simple}


def only_passes_on(workings: Workings, statement: Statement) -> bool:
    """Whether it computes nothing itself."""
    return not any(_computes(node, workings.functions) for node in _simple_statements(statement))


def _simple_statements(statement: Statement) -> Iterator[ast.stmt]:
    for node in ast.walk(statement.node):
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Return) or (
            isinstance(node, ast.Expr) and statement.changes and not statement.draws
        ):
            yield node


def _computes(node: ast.AST, own_functions: frozenset[str]) -> bool:
    """Whether it does more than pick a value, convert it or pass it on."""
    return any(
        isinstance(each, _COMPUTING)
        and not (_CONVERTING.fullmatch(called(each)) or called(each) in own_functions)
        for each in ast.walk(node)
    )


def _plotting_lines(workings: Workings, name: str) -> set[Place]:
    """A plot may be off through any number that is, so none is blamed then."""
    judged = workings.judged
    cell, flaw = judged.reading[name].cell, judged.judgements[name].mistake or "series_missing"
    if not (calls := _PLOTTING.get(flaw)) or workings.sources.keys() & judged.off:
        return set()
    # If no plot resembles the right one, we do not know which was meant.
    paper, is_known = workings.paper, judged.judgements[name].mistake
    cells = [cell] if is_known else paper.sections.cells(judged.task.exercise.id)
    asking = [at for at in cells if answer_marker(judged.task.exercise.id) in paper.code[at]]
    return {
        (cell, node.lineno)
        for cell in asking or cells
        for node in ast.walk(parsed(paper.code[cell]) or ast.Pass())
        if isinstance(node, ast.Call)
        if any(
            re.fullmatch(calls, n or "") for n in (called(node), *(k.arg for k in node.keywords))
        )
    }
