"""Given code that was edited after a notebook went out, and that the edited checks may need."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from generator.errors import AuthorError
from generator.evaluation import Task
from grader.formats.notebooks.model import Cell
from grader.marking.helpers import bound_in
from grader.marking.layout.matching import Handed, handed_cells, is_plumbing


@dataclass(frozen=True)
class Mend:
    source: str
    old: Sequence[int]
    """The handout's cells that it was made from, by index."""
    following: int
    """The first cell of the handout that comes after it."""
    replaces: bool
    """Whether it sets all that the old cells do, so that they need not run."""


def mends(
    task: Task, handed: Sequence[Handed], cells: Sequence[Cell], tests: str
) -> Iterator[Mend]:
    """``tests`` is the code of the checks that the notebook is marked by."""
    if not task.exercise.later:
        return
    try:
        later = handed_cells([Task(task.exercise.later, task.variant)], cells)
    except AuthorError:  # its statement shows data that this handout lacks
        return
    later = [each for each in later if each.kind == "code"]
    own = [at for at, each in enumerate(handed) if each.exercise == task.exercise.id]
    code = [at for at in own if handed[at].kind == "code"]
    before = [_key(handed[at]) for at in code]
    needed = set(re.findall(r"\w+", tests)).difference(
        *(bound_in(handed[at].source) for at in code)
    )
    changes = SequenceMatcher(None, before, list(map(_key, later)), autojunk=False).get_opcodes()
    for _, start, end, first, last in changes:
        old = [at for at in code[start:end] if _is_given(handed[at])]
        block = [each for each in later[first:last] if _key(each) not in before]
        # From a question that was added, only a name that the old ones now need is taken.
        edited = len(old) if any(e.name and not _is_given(e) for e in block) else len(block)
        given = enumerate(filter(_is_given, block))
        new = [each for n, each in given if n < edited or bound_in(each.source) & needed]
        if source := "\n".join(each.source for each in new):
            names = {name for at in old for name in bound_in(handed[at].source)}
            following = code[end] if end < len(code) else own[-1] + 1
            yield Mend(source, old, following, names <= bound_in(source))


def _is_given(cell: Handed) -> bool:
    is_to_fill_in = cell.name and not cell.is_locked
    return not (cell.is_test or is_to_fill_in or is_plumbing(Cell("code", cell.source)))


def _key(cell: Handed) -> object:
    return cell.lines if _is_given(cell) else cell.name
