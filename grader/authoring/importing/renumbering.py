"""On importing again, an otter test keeps its name, though others came or went around it.

Its name holds its place in the question, and a mark given by hand goes by the name.
"""

import ast
from collections.abc import Collection
from difflib import SequenceMatcher
from itertools import count

from grader.authoring.importing.code import parsed
from grader.authoring.importing.model import Master, PeerTest

_ALIKE = 0.5


def keep_names(master: Master, earlier_solution: str, used: Collection[str]) -> None:
    """``used`` holds the names of every edition. No new test takes one of them."""
    earlier = _checks(earlier_solution)
    for piece in master.pieces if master.tool == "otter" else ():
        old, waiting = dict(earlier.get(piece.name, {})), list(piece.tests)
        before = {*old, *used} if old else set()
        pairs = [(_likeness(test, code), test, n) for test in waiting for n, code in old.items()]
        for likeness, test, name in sorted(pairs, key=lambda each: -each[0]):
            is_last = len(old) == len(waiting) == 1
            if name in old and test in waiting and (likeness >= _ALIKE or is_last):
                waiting.remove(test)
                test.name = name
                del old[name]
        for test in (each for each in waiting if each.name in before):
            taken = {each.name for each in master.graded}.union(before, *earlier.values())
            stem = test.name.rstrip("_").rpartition("_")[0] or test.name
            test.name = next(name for n in count(1) if (name := f"{stem}_{n}") not in taken)


def _checks(solution: str) -> dict[str, dict[str, str]]:
    """The code of each, by its cell and its name."""
    found: dict[str, dict[str, str]] = {}
    for node in (parsed(solution) or ast.Module([], [])).body:
        match node:
            case ast.FunctionDef(decorator_list=[ast.Call(func=called, keywords=options)]):
                cells = [e.value for e in options if e.arg == "at"]
                if ast.unparse(called).endswith("check") and cells:
                    cell = str(getattr(cells[0], "value", ""))
                    found.setdefault(cell, {})[node.name] = _plain(node.body[1:])
    return found


def _likeness(test: PeerTest, code: str) -> float:
    own = _plain((parsed(test.code) or ast.Module([], [])).body)
    return SequenceMatcher(None, own, code).ratio()


def _plain(body: list[ast.stmt]) -> str:
    kept = (each for each in body if not isinstance(each, ast.Import | ast.ImportFrom))
    return "\n".join(map(ast.unparse, kept))
