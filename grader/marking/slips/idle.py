"""Statements that lie in wait for an edit.

With a line such as ``sd = sd + 0 * other`` for each of several formulae, the line that is shown
would tell a student which formula is right.
"""

import ast
import math

from grader.marking.slips.program import Statement, Value
from grader.marking.slips.trials import Outcome
from grader.marking.slips.workings import Workings


def idle_statements(workings: Workings, unedited: Outcome) -> set[Statement]:
    """Those that do nothing as they stand, if there are several. One alone may be a slip."""
    idle = set()
    latest: dict[str, object] = {}
    for each in workings.statements:
        now = {name: unedited.fingerprints.get(Value(each, name)) for name in each.sets}
        is_number = all(unedited.sizes.get(Value(each, name)) == 0 for name in now)
        is_same = is_number and all(_is_same(now[name], latest.get(name)) for name in now)
        if each in workings.distances and (is_same or _is_switched_off(each)):
            idle.add(each)
        latest |= now
    waiting = sum(max(1, _zero_terms(each)) for each in idle)
    return idle if waiting > 1 else set()


def _is_same(one: object, other: object) -> bool:
    return (
        isinstance(one, float)
        and isinstance(other, float)
        and math.isclose(one, other, rel_tol=1e-4)
    )


def _is_switched_off(statement: Statement) -> bool:
    is_off = statement.number is not None and abs(statement.number) < 1e-6
    return is_off or _zero_terms(statement) > 0


def _zero_terms(statement: Statement) -> int:
    products = (each for each in ast.walk(statement.node) if isinstance(each, ast.BinOp))
    return sum(
        isinstance(each.op, ast.Mult)
        and 0 in (getattr(side, "value", None) for side in (each.left, each.right))
        for each in products
    )
