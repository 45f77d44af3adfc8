"""Where in a notebook each check is run, and each written answer is found."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from generator.evaluation import Task
from generator.nodes import Answer, Check
from grader.formats.notebooks.model import Notebook
from grader.marking.helpers import bound_in
from grader.marking.layout.matching import handed_cells, is_plumbing, lines_of, match, next_known
from grader.marking.layout.mending import mends
from grader.marking.merged import assigned_in, parsed


class Layout:
    """``at`` is a position in the notebook, and ``index`` one in the handout."""

    def __init__(self, notebook: Notebook, tasks: Sequence[Task]) -> None:
        self._cells = cells = notebook.cells
        self._handed = handed = handed_cells(tasks, cells)
        self._indices = match(handed, cells)
        self._named = {(each.exercise, each.name): index for index, each in enumerate(handed)}
        # A cell that is not the handout's lies in the gap between two that are.
        self._previous = _previous_known(self._indices)
        self._following = next_known(self._indices, len(handed))
        self._code = [at for at, c in enumerate(cells) if c.kind == "code" and not is_plumbing(c)]
        self._work = [at for at in self._code if at not in self.tests]
        self._tasks = tasks

    @cached_property
    def tests(self) -> frozenset[int]:
        """The handout's test cells, unless the student has put work of their own in them."""
        return frozenset(
            at
            for at in self._code
            if (index := self._indices[at]) is not None and self._handed[index].is_test
            if not self._written(at)
            or bound_in(self._cells[at].source) <= bound_in(self._handed[index].source)
        )

    @cached_property
    def is_untouched(self) -> bool:
        """Whether it is a handout, ours or another grader's, with nothing written in it."""
        known = [at for at, index in enumerate(self._indices) if index is not None]
        # Before the first of these stand our title and the student's name.
        cells = (at for at in range(len(self._cells)) if at in self._work or at >= min(known))
        return bool(known) and not any(self._written(at) for at in cells if at not in self.tests)

    def mended(self, tests: str) -> Iterator[tuple[int, str, list[int]]]:
        """Each edit of the given code: the cell to run it before, and those that it replaces."""
        for mend in (
            m for task in self._tasks for m in mends(task, self._handed, self._cells, tests)
        ):
            old = [at for at in self._code if self._indices[at] in mend.old]
            if old and mend.replaces and not any(map(self._written, old)):
                yield old[0], mend.source, old
                continue
            after = (at for at in self._code if old and at > old[-1])
            beyond = (at for at in self._code if self._previous[at] >= mend.following)
            if (place := next(after, next(beyond, None))) is not None:
                yield place, mend.source, []

    def has(self, exercise_id: str) -> bool:
        """Whether it has a test or an answer's cell of the exercise, or half of its text."""
        own = {at: each for at, each in enumerate(self._handed) if each.exercise == exercise_id}
        found = [own[index] for index in set(self._indices) if index in own]
        texts = [sum(each.kind != "code" for each in cells) for cells in (found, own.values())]
        asks = (each.is_test or (each.name and not each.is_locked) for each in found)
        return any(asks) or 2 * texts[0] >= texts[1]

    def index(self, exercise_id: str, answer: Answer) -> int:
        return self._named[exercise_id, answer.at]

    def exercise_at(self, at: int) -> str:
        return self._handed[max(self._previous[at], 0)].exercise

    def moments(self, exercise_id: str, check: Check) -> list[int]:
        """The cell after which the check is run, and a later one if its question goes on there."""
        index = self.index(exercise_id, check)
        span = self._question(index)
        first = next(filter(self._written, span), span[0] if span else -1)
        copies = [at for at in self._code if self._indices[at] == index and at >= first]
        earlier = [at for at in self._code if self._previous[at] < index]
        moment = next(iter(copies), None)
        if moment is None:
            moment = (span or earlier or self._code or [len(self._cells)])[-1]
        later = [at for at in self._work if at > moment and self._continues(at, index, check, span)]
        if later and self._typed(later[-1:], check) & self._typed(
            span[: len(span) - (later[-1] in span)], check
        ):
            return [moment]  # or each copy of a cell would be one more guess
        return [moment, *later[-1:]]

    def last_work(self, exercise_id: str, check: Check) -> int | None:
        """The last cell that the student wrote for a check's question."""
        moments = self.moments(exercise_id, check)
        span = [*self._question(self.index(exercise_id, check)), *moments[1:]]
        return max(filter(self._written, span), default=None)

    def written_answer(self, exercise_id: str, answer: Answer) -> tuple[str, int] | None:
        """What the student wrote in its cell or beside it, and where. A task need have no text."""
        index = self.index(exercise_id, answer)
        near = [
            at
            for at, own in enumerate(self._indices)
            if own == index
            or (own is None and max(self._previous[at], 0) <= index <= self._following[at])
            or index in self._copied_into.get(at, ())
        ]
        if written := list(filter(self._written, near)):
            texts = (self._cells[at].source for at in written)
            own = (at for at in written if self._indices[at] == index)
            return "\n\n".join(texts), next(own, written[0])
        if self._handed[index].is_locked and not self.is_untouched:
            return "", next(iter(near), 0)
        return None

    @cached_property
    def _copied_into(self) -> dict[int, range]:
        """For each copy of a cell, the gap in the handout where it stands."""
        counts = Counter(self._indices)
        sure = [index if counts[index] == 1 else None for index in self._indices]
        previous, following = _previous_known(sure), next_known(sure, len(self._handed))
        return {
            at: range(previous[at], following[at] + 1)
            for at, index in enumerate(self._indices)
            if index is not None and counts[index] > 1
            if not previous[at] < index < following[at]
        }

    def _question(self, index: int) -> list[int]:
        """The code cells between the test at ``index`` and the tests of the question before."""
        code = [at for at in range(index) if self._handed[at].kind == "code"]
        last = max((at for at in code if not self._handed[at].is_test), default=-1)
        start = max((at for at in code if at < last and self._handed[at].is_test), default=-1)
        own = (at for at in self._code if self._indices[at] == index and at not in self.tests)
        return sorted({*own, *(at for at in self._work if start <= self._previous[at] < index)})

    def _continues(self, at: int, index: int, check: Check, span: Sequence[int]) -> bool:
        """Whether a cell below a test is work that the test needs."""
        if (own := self._indices[at]) is not None:
            is_moved = own < index and self._indices.count(own) == 1
            return (at in span and self._written(at)) or (
                is_moved and self._handed[own].exercise == self._handed[index].exercise
            )
        gap = range(self._previous[at] + 1, self._following[at])
        # It may be a later cell of the handout that has lost its name.
        if any(
            self._handed[i].kind == "code"
            and i > index
            and i not in self._indices
            and not self._handed[i].is_test
            for i in gap
        ):
            return False
        return not bound_in(self._cells[at].source).isdisjoint(check.tested)

    def _typed(self, cells: Sequence[int], check: Check) -> set[str]:
        """The tested names that these cells set to a word, a whole number or a truth value."""
        modules = filter(None, (parsed(self._cells[at].source) for at in cells))
        return set(check.tested) & {
            name
            for module in modules
            for node in module.body
            if isinstance(node, ast.Assign)
            and isinstance(getattr(node.value, "value", None), str | int)
            for name in assigned_in(node)
        }

    def _written(self, at: int) -> bool:
        return self._writing[at]

    @cached_property
    def _writing(self) -> list[bool]:
        """For each cell, whether it has anything of the student's."""
        every = {line for each in self._handed for line in each.lines}
        found = []
        for cell, index in zip(self._cells, self._indices, strict=True):
            lines = lines_of(cell.kind, cell.source)
            if index is None:
                found.append(not (every.issuperset(lines) or is_plumbing(cell)))
            else:
                found.append(bool(lines) and lines != self._handed[index].lines)
        return found


def _previous_known(indices: Sequence[int | None]) -> list[int]:
    return next_known(indices[::-1], -1)[::-1]
