"""A paper whose answers are computed from the readings that its notebook holds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from generator.evaluation import Task
from generator.kinds import kind_of
from generator.kinds.base import MalformedError
from generator.language import translate
from generator.nodes import Answer
from generator.plain import Plain
from generator.readings import objection, with_readings
from grader.marking.capture import Capture
from grader.marking.model import READINGS, Mark
from grader.marking.paper import Given, Paper, Refusal


def on_own_readings(paper: Paper, capture: Capture, language: str) -> Paper:
    """Where readings are refused, the example stays, and `Paper.refused` says why."""
    if not any(task.exercise.measured for task in paper.tasks):
        return paper
    found = [_taken(paper, task, capture, language) for task in paper.tasks]
    refused = {task.exercise.id: refusals for task, refusals in found}
    return replace(paper, tasks=[task for task, _ in found], refused=refused)


def _taken(
    paper: Paper, task: Task, capture: Capture, language: str
) -> tuple[Task, dict[str, Refusal]]:
    """By the first way of reading the notebook in which the fewest are refused."""
    exercise = task.exercise
    kinds = {part: kind_of(part, paper.truths[exercise.id]) for part in exercise.measured}
    readings = paper.readings(exercise.id, dict(kinds.items()), capture) if kinds else [{}]
    distinct = [each for at, each in enumerate(readings) if each not in readings[:at]]
    tries = [_tried(task, each, language) for each in distinct]
    return min(tries, key=lambda each: sum(1 + (r.given is None) for r in each[1].values()))


def _tried(task: Task, reading: dict[str, Given], language: str) -> tuple[Task, dict[str, Refusal]]:
    refused: dict[str, Refusal] = {}
    own = task
    for part in task.exercise.measured:
        if (given := reading.get(part.name)) is None:
            refused[part.name] = Refusal("missing", "", None)
            continue
        try:
            own = with_readings(own, {part.name: given.plain})
        except MalformedError as error:
            refused[part.name] = Refusal("malformed", error.explain(language), given)
    lacking = set(refused)
    for part in (each for each in task.exercise.measured if each.name not in lacking):
        if why := objection(own, part, lacking, language):
            refused[part.name] = Refusal("wrong", why, reading[part.name])
    taken = {name: given.plain for name, given in reading.items() if name not in refused}
    return with_readings(task, taken), refused


def why_unmarked(paper: Paper, task: Task, answer: Answer, language: str) -> str:
    """What a student reads of an answer that rests on refused readings; "" for any other."""
    refused = paper.refused.get(task.exercise.id, {})
    names = [f"`{name}`" for name in refused if name in task.exercise.upstream[answer.name]]
    if not names or answer.manual:
        return ""
    return translate(
        "This is marked against your own readings. Mend %(names)s first.",
        language,
        names=", ".join(names),
    )


def taken_readings(marks: Iterable[Mark], exercise_id: str) -> dict[str, Plain]:
    """By name."""
    own = (mark for mark in marks if mark.kind == READINGS and mark.exercise == exercise_id)
    return {mark.name: mark.expected for mark in own if mark.expected is not None}


def as_marked(tasks: Iterable[Task], marks: Sequence[Mark]) -> list[Task]:
    """With the readings that these marks rest on."""
    return [with_readings(task, taken_readings(marks, task.exercise.id)) for task in tasks]
