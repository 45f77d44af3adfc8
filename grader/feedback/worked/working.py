"""One task, worked through: what a page shows of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from generator.errors import AuthorError
from generator.evaluation import Evaluation, Task
from generator.exercise import Exercise
from generator.handout import answer_marker, statement_cells
from generator.kinds.plot import Plot
from generator.language import translate
from generator.nodes import Answer, Check, Figure, Measured, Step
from generator.plain import is_pandas, plain_labelled
from generator.source import part_code, supporting_code
from grader.feedback.values import value_text
from grader.feedback.worked.figures import image, plot_image
from grader.formats.html.environment import number

MOST_ROWS = 200


@dataclass(frozen=True)
class DataTable:
    file: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    count: int


@dataclass(frozen=True)
class WorkedStep:
    name: str
    is_answer: bool
    meaning: str
    code: str
    values: Sequence[tuple[str, str]]
    """Each part of the result, by the expression that gives it."""
    text: str = ""
    """A model answer, in Markdown."""
    image: str = ""


@dataclass(frozen=True)
class Working:
    title: str
    statement: str
    tables: Sequence[DataTable]
    given: Sequence[tuple[str, str]]
    supporting_code: str
    steps: Sequence[WorkedStep]
    figures: Sequence[tuple[str, str]]
    """Each image, with its caption."""


def work_through(task: Task, language: str) -> Working:
    exercise, truth = task.exercise, task.solve()
    steps = _steps_taken(exercise)
    return Working(
        title=exercise.statement(language).title,
        statement=_statement(task, language),
        tables=[_table(name, columns) for name, columns in task.variant.data.items()],
        given=[pair for name in task.variant.given for pair in shown(name, truth[name])],
        supporting_code=supporting_code(
            exercise, (s for s in steps if not isinstance(s, Measured))
        ),
        steps=[_worked_step(task, truth, step, language) for step in steps],
        figures=[
            (_figure_image(truth, figure), exercise.text(figure, language))
            for figure in exercise.figures
        ],
    )


def shown(name: str, value: Any, depth: int = 0) -> list[tuple[str, str]]:
    """A value as text. One with parts gives a line for each; one with no numbers gives none."""
    if is_pandas(value):
        return [(name, value_text(plain_labelled(value)))]
    if hasattr(value, "is_Add"):
        return [(name, str(value))]
    if isinstance(value, set | frozenset):
        return shown(name, sorted(value, key=str))
    if hasattr(value, "std_dev"):
        return [(name, f"{number(float(value.nominal_value))} ± {number(float(value.std_dev), 3)}")]
    if isinstance(value, np.ndarray | np.generic):
        return [(name, value_text(value.tolist()))]
    if isinstance(value, str | int | float):
        return [(name, value_text(value))]
    parts: dict[str, Any] = {}
    if is_dataclass(value):
        parts = {f"{name}.{f.name}": getattr(value, f.name) for f in fields(value) if f.repr}
    elif hasattr(value, "_asdict"):
        parts = {f"{name}.{key}": item for key, item in value._asdict().items()}
    elif isinstance(value, Mapping) or hasattr(value, "columns"):
        parts = {f"{name}[{key!r}]": item for key, item in value.items()}
    elif isinstance(value, list | tuple) and not all(map(np.isscalar, value)):
        parts = {f"{name}[{index}]": item for index, item in enumerate(value[:12])}
    elif isinstance(value, list | tuple) or hasattr(value, "to_numpy"):
        return shown(name, np.asarray(value))
    items = parts.items() if depth < 2 else ()
    return [pair for label, item in items for pair in shown(label, item, depth + 1)]


def _steps_taken(exercise: Exercise) -> list[Step]:
    """The answers in their order, each after what it needs. Steps of mistakes alone stay out."""
    taken: dict[Step, None] = {}

    def take(step: Step) -> None:
        models = step.variables if isinstance(step, Check) else ()
        for need in map(exercise.parts.get, (*step.needs, *models)):
            if isinstance(need, Step) and need not in taken and need is not step:
                take(need)
        taken[step] = None

    for answer in exercise.asked:
        take(answer)
    return list(taken)


def _worked_step(task: Task, truth: Evaluation, step: Step, language: str) -> WorkedStep:
    exercise, value = truth.exercise, truth[step.name]
    is_asked = step in exercise.asked
    if isinstance(step, Check):
        meaning = translate("The test that was run on your work.", language)
        return WorkedStep(step.name, is_asked, meaning, part_code(exercise, step), [])
    if isinstance(step, Measured):
        meaning = translate("Your own readings.", language)
        if step.name not in task.own_readings:
            meaning = translate("An example, since we have no readings of yours to use.", language)
        return WorkedStep(step.name, is_asked, meaning, "", shown(step.name, value))
    is_prose = isinstance(step, Answer) and step.manual and isinstance(value, str)
    return WorkedStep(
        name=step.name,
        is_answer=is_asked,
        meaning=exercise.text(step, language),
        code="" if is_prose else part_code(exercise, step),
        values=[] if is_prose else shown(step.name, value) + _parts_used(truth, step),
        text=value if is_prose else "",
        image=plot_image(value) if isinstance(value, Plot) else "",
    )


def _parts_used(truth: Evaluation, step: Step) -> list[tuple[str, str]]:
    """What later code reads off this step, such as a fit's ``sr``, beyond its plain fields."""
    exercise, value = truth.exercise, truth[step.name]
    users = [each for each in _steps_taken(exercise) if step.name in each.needs]
    code = "\n".join(part_code(exercise, each) for each in users)
    computed = [
        attribute
        for attribute in dict.fromkeys(re.findall(rf"\b{step.name}\.(\w+)\b(?!\()", code))
        if is_dataclass(value) and hasattr(type(value), attribute)
    ]
    return [p for a in computed for p in shown(f"{step.name}.{a}", getattr(value, a, None), 1)]


def _figure_image(truth: Evaluation, figure: Figure) -> str:
    try:
        return image(lambda ax: truth.call(figure, ax=ax))
    except ValueError as error:  # a label's maths is parsed only when it is drawn
        cause = " ".join(str(error).split())
        raise AuthorError(f"{figure.place}: {figure.name} cannot be drawn: {cause}") from error


def _statement(task: Task, language: str) -> str:
    """Its Markdown, with the starter code and worked cells, but without the title or the blanks."""
    pieces = [
        cell["source"] if cell["cell_type"] == "markdown" else f"```python\n{cell['source']}\n```"
        for cell in statement_cells(task, language, worked=True)
        if not cell["source"].startswith(answer_marker(task.exercise.id))
    ]
    return re.sub(r"^# .*$", "", "\n\n".join(pieces), count=1, flags=re.MULTILINE)


def _table(name: str, columns: Mapping[str, list[object]]) -> DataTable:
    rows = list(zip(*columns.values(), strict=True))
    return DataTable(f"{name}.csv", list(columns), rows[:MOST_ROWS], len(rows))
