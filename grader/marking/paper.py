"""A student's notebook together with the tasks set for them: what to run, and what was given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from generator.data_cell import CarriedData, carried_data
from generator.evaluation import Evaluation, Task
from generator.kinds import kind_of
from generator.kinds.base import Kind
from generator.kinds.function import Function
from generator.kinds.plot import Drawing, Plot
from generator.nodes import Answer
from generator.plain import Plain
from grader.execution.model import Call, Job, Limits
from grader.marking.capture import Capture, call_key
from grader.marking.sections import Sections, find_sections
from grader.notebooks.model import Notebook


@dataclass(frozen=True)
class Given:
    """A value that the notebook offers for an answer."""

    plain: Plain
    cell: int
    is_stray: bool = False
    """It was set under another exercise's heading, perhaps for another purpose."""


@dataclass(frozen=True)
class Paper:
    notebook: Notebook
    tasks: Sequence[Task]

    @cached_property
    def code(self) -> Mapping[int, str]:
        cells = enumerate(self.notebook.cells)
        return {position: cell.source for position, cell in cells if cell.kind == "code"}

    @cached_property
    def sections(self) -> Sections:
        return find_sections(self.notebook, self.tasks)

    @cached_property
    def carried(self) -> CarriedData:
        return carried_data(self.code.values())

    @cached_property
    def truths(self) -> Mapping[str, Evaluation]:
        return {task.exercise.id: task.solve() for task in self.tasks}

    def job(self, own_files: Mapping[str, bytes] = {}, limits: Limits = Limits()) -> Job:  # noqa: B008
        """The frozen data replace any file of the same name that the student handed in."""
        data = {n: text.encode() for task in self.tasks for n, text in task.variant.files.items()}
        answers = [(t, answer) for t in self.truths.values() for answer in t.exercise.answers]
        calls = (
            self._call(kind_of(answer, truth), after)
            for truth, answer in answers
            if answer.called_with and self.code
            for after in (self.sections.end(truth.exercise.id), self.sections.last_cell)
        )
        return Job(
            cells=self.code,
            files={**own_files, **data},
            names=frozenset(answer.name for _, answer in answers),
            calls=tuple({call_key(call): call for call in calls}.values()),
            plots=any(isinstance(truth[answer.name], Plot) for truth, answer in answers),
            limits=limits,
        )

    def readings(
        self, exercise_id: str, kinds: Mapping[Answer, Kind], capture: Capture
    ) -> Iterator[dict[str, Given]]:
        """The exercise's answers as they stood at the end of its section, then of the notebook.

        The last reading passes over other exercises' cells, so that a name reused there and
        another corrected at the very end cost nothing together, as they cost nothing apart.
        """
        owners, end = self.sections.owners, self.sections.end(exercise_id)
        views: tuple[tuple[int, Callable[[int], bool]], ...] = (
            (end, lambda position: position <= end),
            (self.sections.last_cell, lambda position: True),
            (self.sections.last_cell, lambda position: position <= end or not owners[position]),
        )
        for moment, counts in views:
            found = {
                answer.name: self._given(exercise_id, kind, capture, moment, counts)
                for answer, kind in kinds.items()
            }
            yield {name: given for name, given in found.items() if given}

    def _given(
        self,
        exercise_id: str,
        kind: Kind,
        capture: Capture,
        moment: int,
        counts: Callable[[int], bool],
    ) -> Given | None:
        if isinstance(kind, Drawing):
            return self._drawn(exercise_id, kind, capture)
        name = kind.answer.name
        for position in reversed([at for at in capture.values if counts(at)]):
            plain = capture.values[position].get(name)
            other = self._other_exercise(position, exercise_id)
            if _is_blank(plain) or (other and name in self._asked[other]):
                continue
            if isinstance(kind, Function):
                returns = capture.returns.get(call_key(self._call(kind, moment)))
                plain = plain if returns is None else {"returns": list(returns)}
            return Given(plain, position, is_stray=bool(other))
        return None

    def _drawn(self, exercise_id: str, kind: Drawing, capture: Capture) -> Given | None:
        """Every figure in the notebook is on offer: the data say which exercise it is for."""
        if not capture.axes:
            return None
        expected = self.truths[exercise_id][kind.answer.name]
        own = [at for at in capture.axes if not self._other_exercise(at, exercise_id)]
        cell = max(
            own or capture.axes,
            key=lambda at: (kind.resemblance(capture.axes[at], expected), at),
        )
        every = [asdict(axes) for drawn in capture.axes.values() for axes in drawn]
        return Given({"axes": every}, cell, is_stray=not own)

    def _other_exercise(self, position: int, exercise_id: str) -> str | None:
        """The exercise that this cell belongs to, if it is plainly not this one."""
        owner = self.sections.owners[position]
        is_plain = exercise_id in self.sections.headed or self.sections.cells(exercise_id)
        return owner if owner != exercise_id and is_plain else None

    @cached_property
    def _asked(self) -> Mapping[str, set[str]]:
        return {task.exercise.id: {a.name for a in task.exercise.answers} for task in self.tasks}

    @staticmethod
    def _call(kind: Kind, after: int) -> Call:
        calls = kind.arguments if isinstance(kind, Function) else ()
        arguments = tuple(tuple(np.asarray(each).tolist() for each in call) for call in calls)
        return Call(kind.answer.name, after, arguments)


def _is_blank(plain: Plain) -> bool:
    if isinstance(plain, str):
        return plain.strip() in ("", "...")
    return plain is None or plain == {"other": "ellipsis"}
