"""A student's notebook together with the tasks set for them: what to run, and what was given."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

from generator.data_cell import CarriedData, carried_data
from generator.evaluation import Evaluation, Task
from generator.forms import is_blank
from generator.handout import answer_marker, statement_cells
from generator.kinds import kind_of
from generator.kinds.base import Kind, MalformedError
from generator.kinds.check import ENTRY, Checked
from generator.kinds.function import Function
from generator.kinds.placed_check import PlacedCheck
from generator.kinds.plot import Drawing
from generator.nodes import Answer, Check
from generator.plain import Plain
from generator.twin import twin_of
from grader.execution.model import Call, Job, Limits
from grader.formats.notebooks.model import Notebook
from grader.limits import exempt
from grader.marking.capture import Capture, call_key
from grader.marking.helpers import last_intact
from grader.marking.layout.calls import outcome, with_placed_checks
from grader.marking.layout.places import Layout
from grader.marking.layout.restoring import restored
from grader.marking.merged import unmerged
from grader.marking.model import Verdict
from grader.marking.sections import Sections, find_sections

_LONGEST_PROSE = 20_000


@dataclass(frozen=True)
class Given:
    """A value that the notebook offers for an answer."""

    plain: Plain
    cell: int
    is_stray: bool = False
    """It was set among another exercise's work, perhaps for another purpose."""


@dataclass(frozen=True)
class Refusal:
    """Why a student's own readings were not taken."""

    verdict: Verdict
    why: str
    given: Given | None


@dataclass(frozen=True)
class Paper:
    notebook: Notebook
    tasks: Sequence[Task]
    is_edition_known: bool = True
    """If not, its handout may have asked for less than the tasks do."""
    refused: Mapping[str, Mapping[str, Refusal]] = field(default_factory=dict)
    """By exercise and name, once its tasks hold the student's own readings."""
    changed_helpers: Sequence[str] = ()
    """Modules of the handout that came back edited. The originals are run."""

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "notebook", restored(unmerged(self.notebook, self.tasks), self.tasks)
        )

    @cached_property
    def code(self) -> Mapping[int, str]:
        cells = enumerate(self.notebook.cells)
        return {position: cell.source for position, cell in cells if cell.kind == "code"}

    @cached_property
    def sections(self) -> Sections:
        return find_sections(self.notebook, self.tasks)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.notebook, self.tasks)

    @property
    def lacking(self) -> list[str]:
        """The exercises with named cells, such as one of several notebooks, that are not in it."""
        placed = (task.exercise.id for task in self.tasks if task.exercise.placed)
        return [each for each in placed if not self.layout.has(each)]

    @cached_property
    def carried(self) -> CarriedData:
        return carried_data(self.code.values())

    @cached_property
    def truths(self) -> Mapping[str, Evaluation]:
        return {task.exercise.id: task.solve() for task in self.tasks}

    def twin(self, exercise_id: str) -> Task:
        if exercise_id not in self._twins:
            with exempt():
                task = next(each for each in self.tasks if each.exercise.id == exercise_id)
                self._twins[exercise_id] = twin_of(task)
        return self._twins[exercise_id]

    @cached_property
    def _twins(self) -> dict[str, Task]:
        return {}

    def with_files(self, own_files: Mapping[str, bytes]) -> "Paper":
        """Knowing what was handed in beside the notebook."""
        changed = [
            name
            for task in self.tasks
            for name, content in task.exercise.attachments.items()
            if name.endswith(".py") and own_files.get(name, content).split() != content.split()
        ]
        return replace(self, changed_helpers=changed) if changed else self

    def job(self, own_files: Mapping[str, bytes] = {}, limits: Limits = Limits()) -> Job:  # noqa: B008
        """The frozen data replace any file of the same name that the student handed in."""
        data = {name: content for task in self.tasks for name, content in task.files.items()}
        answers = [(t, answer) for t in self.truths.values() for answer in t.exercise.answers]
        with exempt():  # no student shapes the solution's work on the true data
            kinds = [(truth.exercise.id, kind_of(answer, truth)) for truth, answer in answers]
            labels = any(kind.needs_labels for _, kind in kinds)
        checks = [(name, kind) for name, kind in kinds if type(kind) is Checked]
        calls = (
            self._call(kind, after)
            for exercise_id, kind in (*(e for e in kinds if e[1].answer.called_with), *checks)
            if self.code
            for after in (
                self.sections.end(exercise_id),
                self.sections.last_cell,
                self._intact.get(kind.answer.name),
            )
            if after is not None
        )
        job = Job(
            cells=self.code,
            files={**own_files, **data},
            names=frozenset(name for _, answer in answers for name in answer.variables),
            calls=tuple({call_key(call): call for call in calls}.values()),
            plots=any(isinstance(kind, Drawing) for _, kind in kinds),
            labels=labels,
            guarded=tuple(
                dict.fromkeys(m for _, k in checks for m in ("numpy", *k.program.modules))
            ),
            limits=limits,
            cell_files=self.sections.files(self.tasks),
        )
        placed = [kind for _, kind in kinds if isinstance(kind, PlacedCheck)]
        return with_placed_checks(job, self.layout, placed) if placed else job

    def readings(
        self, exercise_id: str, kinds: Mapping[Answer, Kind], capture: Capture
    ) -> list[dict[str, Given]]:
        """The exercise's answers as they stood at the end of its section, then of the notebook.

        The third reading passes over other exercises' cells, so that a name reused there and
        another corrected at the very end cost nothing together, as they cost nothing apart.
        The fourth goes by what the cells are about, for work that is not under its heading.
        The last is for a name that a later part of the same exercise uses again.
        """
        owners, topics = self.sections.owners, self.sections.topics
        end, last = self.sections.end(exercise_id), self.sections.last_cell
        others = {at: self._other_exercise(at, exercise_id) for at in capture.values}
        views: tuple[tuple[int, Mapping[int, str | None]], ...] = (
            (end, {at: other for at, other in others.items() if at <= end}),
            (last, others),
            (last, {at: other for at, other in others.items() if at <= end or not owners[at]}),
            (last, {at: None for at in others if topics[at] in (exercise_id, None)}),
        )
        placed = {
            a.name: Given(*found)
            for a, kind in kinds.items()
            if a.at and (found := self._placed(exercise_id, kind, capture))
        }
        kinds = {answer: kind for answer, kind in kinds.items() if not answer.at}
        readings = [
            placed
            | {
                answer.name: given
                for answer, kind in kinds.items()
                if (given := self._given(exercise_id, kind, capture, moment, cells))
            }
            for moment, cells in views
        ]
        return [*readings, readings[0] | dict(self._as_first_answered(exercise_id, kinds, capture))]

    def prose(self, task: Task) -> Given | None:
        """What the student wrote in an exercise's text cells, beyond the handout's own lines."""
        languages = task.exercise.statements
        handed = [cell for each in languages for cell in statement_cells(task, each)]
        ours = {line.strip() for cell in handed for line in cell["source"].splitlines()}
        written = [
            (position, line)
            for position, cell in enumerate(self.notebook.cells)
            if cell.kind != "code" and self.sections.topics[position] == task.exercise.id
            for line in map(str.strip, cell.source.splitlines())
            # The lines that list the answers change with an assignment's points.
            if line and line not in ours and not line.startswith(("- **`", "#"))
        ]
        text = "\n".join(line for _, line in written)
        return Given(text[:_LONGEST_PROSE], written[0][0]) if written else None

    def _placed(self, exercise_id: str, kind: Kind, capture: Capture) -> tuple[Plain, int] | None:
        if isinstance(kind, PlacedCheck):
            return outcome(self.layout, kind, capture)
        found = self.layout.written_answer(exercise_id, kind.answer)
        return found and (found[0][:_LONGEST_PROSE], found[1])

    def _as_first_answered(
        self, exercise_id: str, kinds: Mapping[Answer, Kind], capture: Capture
    ) -> Iterator[tuple[str, Given]]:
        """Each value that was set again, as it stood after the first answer cell to hold it."""
        cells, marker = self.sections.cells(exercise_id), answer_marker(exercise_id)
        for answer, kind in kinds.items():
            setting = [at for at in capture.setting.get(answer.name, ()) if at in cells]
            if len(setting) < 2 or answer.called_with or answer.manual or kind.is_guessable:
                continue
            answer_cells = (at for at in cells if at >= setting[0] and marker in self.code[at])
            end = next(answer_cells, setting[0])
            counted = dict.fromkeys(at for at in setting if at <= end)
            if given := self._given(exercise_id, kind, capture, end, counted):
                yield answer.name, given

    def _given(
        self,
        exercise_id: str,
        kind: Kind,
        capture: Capture,
        moment: int,
        cells: Mapping[int, str | None],
    ) -> Given | None:
        """``cells`` are those that count, each with the other exercise that it is for, if any."""
        if isinstance(kind, Drawing):
            return self._drawn(exercise_id, kind, capture)
        if isinstance(kind, Checked):
            return self._checked(exercise_id, kind, capture, moment)
        name = kind.answer.name
        for position in reversed(capture.setting.get(name, ())):
            if position not in cells:
                continue
            plain, other = capture.values[position][name], cells[position]
            if is_blank(plain) or (other and name in self._asked[other]):
                continue
            if isinstance(kind, Function):
                plain = self._returned(exercise_id, kind, capture, position, moment) or plain
            topic = self.sections.topics[position] or exercise_id
            is_claimed = topic != exercise_id and name in self._asked[topic]
            return Given(plain, position, is_stray=bool(other) or is_claimed)
        return None

    def _checked(
        self, exercise_id: str, kind: Checked, capture: Capture, moment: int
    ) -> Given | None:
        if capture.returns.get(call_key(self._call(kind, moment))) is None:
            return None
        setting = (at for name in kind.answer.variables for at in capture.setting.get(name, ()))
        cell = max((at for at in setting if at <= moment), default=moment)
        return Given(self._returned(exercise_id, kind, capture, cell, moment), cell)

    def _returned(
        self, exercise_id: str, kind: Kind, capture: Capture, position: int, moment: int
    ) -> Plain:
        """What the function from the cell at ``position`` returned.

        If a helper of it was rebound by ``moment``, the better of then and before counts.
        """
        intact = self._intact[kind.answer.name]
        moments = (
            [moment, intact] if intact is not None and position <= intact < moment else [moment]
        )
        returns = (capture.returns.get(call_key(self._call(kind, at))) for at in moments)

        def distance(plain: Plain) -> tuple[bool, float]:
            try:
                return False, kind.gap(kind.read(plain), self.truths[exercise_id][kind.answer.name])
            except MalformedError:
                return True, math.inf

        found = [{"returns": list(each)} for each in returns if each is not None]
        return min(found, key=distance) if found[1:] else next(iter(found), None)

    @cached_property
    def _intact(self) -> Mapping[str, int | None]:
        def earliest(answer: Answer) -> int | None:
            cells = (last_intact(self.code, name) for name in answer.variables)
            return min((at for at in cells if at is not None), default=None)

        answers = (answer for task in self.tasks for answer in task.exercise.answers)
        return {a.name: earliest(a) for a in answers if a.called_with or isinstance(a, Check)}

    def _drawn(self, exercise_id: str, kind: Drawing, capture: Capture) -> Given | None:
        """Every figure in the notebook is on offer: the data say which exercise it is for."""
        if not capture.axes:
            return None
        expected = self.truths[exercise_id][kind.answer.name]
        own = [at for at in capture.axes if not self._other_exercise(at, exercise_id)]
        resemblances = kind.resemblances(capture.axes, expected)
        cell = max(own or capture.axes, key=lambda at: (resemblances[at], at))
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
        if isinstance(kind, Checked):
            return Call(
                ENTRY, after, kind.plain_arguments, kind.program.code, kind.answer.variables
            )
        arguments = kind.plain_arguments if isinstance(kind, Function) else ()
        return Call(kind.answer.name, after, arguments)
