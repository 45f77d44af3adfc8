"""Work that passed through the keyboard: results that were typed in again, and pasted data."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from generator.plain import Plain, numbers_in
from grader.marking.evidence import Mend
from grader.marking.slips.program import Statement, Value
from grader.marking.slips.trials import Outcome
from grader.marking.slips.workings import Workings
from grader.marking.typed import figures, is_pasted, rounded, stands_in, typed_in

_FEWEST_VALUES = 5


def linked(workings: Workings, unedited: Outcome) -> list[Statement]:
    """The notebook, with each retyped result taken from the variable that held it."""
    held: dict[str, float] = {}
    statements = []
    for each in workings.notebook:
        if workings.was_shown(each, each.cell) and (number := each.number):
            count = figures(number)
            sources = (
                n for n in reversed(held) if rounded(held[n], count) == rounded(number, count)
            )
            if name := next(sources, None):
                source = f"{min(each.binds)} = float(format({name}, '.{count}g'))"
                each = replace(each, source=source, reads=frozenset({name}))
        for name in each.sets:
            held.pop(name, None)
            value = Value(each, name)
            own = unedited.fingerprints.get(value)
            if isinstance(own, float) and unedited.sizes.get(value) == 0 and not each.number:
                held[name] = own
        statements.append(each)
    return statements


def miscopied_data(workings: Workings) -> Iterator[Mend]:
    """Each list behind a wrong answer that is nearly one of the student's columns."""
    judged = workings.judged
    tables = judged.task.variant.data.values()
    columns = [c for t in tables for c in t.values() if len(set(numbers_in(c))) >= _FEWEST_VALUES]
    suspects = {name: workings.suspects(name) for name in judged.off if name in workings.sources}
    for statement in dict.fromkeys(each for found in suspects.values() for each in found):
        if line := _faulty_copy(statement, columns):
            names = tuple(name for name in suspects if statement in suspects[name])
            code = workings.line(statement.cell, line)
            yield Mend((), statement.cell, line, code, "data", also_spoilt=names)


def _faulty_copy(statement: Statement, columns: Sequence[Plain]) -> int | None:
    """The line on which it begins."""
    if len(typed_in(statement.source)) < _FEWEST_VALUES - 1:
        return None
    lists = (each for each in ast.walk(statement.node) if isinstance(each, ast.List | ast.Tuple))
    for node in lists:
        typed = typed_in(ast.unparse(node))
        if any(is_pasted(each, typed) and not stands_in(each, typed) for each in columns):
            return node.lineno
    return None
