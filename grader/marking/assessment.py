"""Marking a whole paper from its captured values."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from generator.errors import AuthorError
from generator.evaluation import Evaluation, Task
from generator.kinds import kind_of
from generator.kinds.base import Kind
from generator.kinds.numeric import Numeric
from generator.kinds.words import Decision, Text
from generator.language import translate
from generator.nodes import Answer
from generator.plain import Plain, numbers_in
from grader.marking import diagnostics
from grader.marking.capture import Capture
from grader.marking.choices import choice_fields
from grader.marking.faults import require_no_costly_fault
from grader.marking.holds import with_holds
from grader.marking.model import Assessment, Flag, Mark, Notice
from grader.marking.paper import Given, Paper
from grader.marking.verdicts import Judgement, is_conclusion, judge

Reading = Mapping[str, Given]


def assess(paper: Paper, capture: Capture, language: str = "en") -> Assessment:
    """Raises `AuthorError` if a solution fails on the student's true data."""
    foreign = [task for task in paper.tasks if paper.carried.differs_from(task)]
    marks = tuple(
        mark
        for task in paper.tasks
        for mark in _marks(paper, task, capture, language, carry=task not in foreign)
    )
    require_no_costly_fault(paper, capture, marks)
    notices = tuple(diagnostics.notices(paper, capture, language))
    flags = (
        *diagnostics.flags(paper, capture),
        *dict.fromkeys(diagnostics.misplaced(paper, capture, marks)),
    )
    if foreign:
        text = translate(
            "The data in this notebook are not the data that you were given. Your answers were "
            "compared with your own data, and nothing was carried from one answer to the next.",
            language,
        )
        notices = (Notice("warning", text), *notices)
        names = ", ".join(task.exercise.id for task in foreign)
        flags = (Flag("other_data", f"the data cell holds other data for {names}"), *flags)
    if capture.environment:
        text = translate(
            "Your notebook was run in the course's environment `%(name)s`, which is nearer to "
            "yours than the usual one.",
            language,
            name=capture.environment,
        )
        notices = (*notices, Notice("info", text))
    return with_holds(Assessment(marks, notices, flags), paper, capture)


def _marks(
    paper: Paper, task: Task, capture: Capture, language: str, carry: bool
) -> Iterator[Mark]:
    exercise = task.exercise
    truth = paper.truths[exercise.id]
    kinds = {answer: kind_of(answer, truth) for answer in exercise.answers}
    expected = {answer: _expected(kinds[answer], truth) for answer in exercise.asked}
    readings = paper.readings(exercise.id, kinds, capture)
    for answer in exercise.asked:
        # An explanation in a text cell is no zero: a person reads it.
        is_unset = all(answer.name not in reading for reading in readings)
        if isinstance(kinds[answer], Text) and is_unset and (prose := paper.prose(task)):
            readings[0][answer.name] = prose
    judged = [
        (reading, _judge(truth, kinds, reading, language, carry))
        for reading in _distinct(readings, kinds, truth)
    ]

    def merit(candidate: tuple[Reading, Mapping[str, Judgement]]) -> tuple[float, int]:
        found = candidate[1]
        points = sum(exercise.points(a) * (found[a.name].credit or 0) for a in exercise.asked)
        return points, sum(each.verdict != "missing" for each in found.values())

    reading, judgements = max(judged, key=merit)
    for answer in exercise.asked:
        kind, judgement = kinds[answer], judgements[answer.name]
        given = None if judgement.verdict == "missing" else reading[answer.name]
        if not given:
            why = diagnostics.why_missing(paper, capture, exercise.id, answer.name, language)
            judgement = replace(judgement, diagnosis=why)
        most = exercise.points(answer)
        credit = judgement.credit if most else 0
        yield Mark(
            exercise=exercise.id,
            name=answer.name,
            verdict=judgement.verdict,
            points=None if credit is None else round(most * credit, 6),
            max_points=most,
            submitted=kind.shown(given.plain) if given else None,
            expected=expected[answer],
            mistake=judgement.mistake,
            diagnosis=judgement.diagnosis,
            meaning=exercise.text(answer, language),
            kind=kind.name,
            **choice_fields(task, kind, given, judgement),
            cell=given.cell if given else None,
            is_guessable=kind.is_guessable,
        )


def _expected(kind: Kind, truth: Evaluation) -> Plain:
    """Draws are screened, but a solution may have been edited since."""
    answer = kind.answer
    plain = kind.plain(truth[answer.name])
    if isinstance(kind, Numeric):
        error = np.asarray(kind.error).tolist()
        for what, value in ((answer.name, plain), (f"the standard error of {answer.name}", error)):
            if not all(map(math.isfinite, numbers_in(value))):
                raise AuthorError(
                    f"{answer.place}: {what} is NaN or infinite on this student's data. Look for a "
                    "division by zero, or the root or logarithm of a negative number."
                )
    return kind.shown(plain)


def _distinct(
    readings: list[dict[str, Given]], kinds: Mapping[Answer, Kind], truth: Evaluation
) -> list[Reading]:
    """The readings worth judging, with no more tries than a guessable answer may have."""
    for answer, kind in kinds.items():
        found = [reading[answer.name] for reading in readings if answer.name in reading]
        if not found or not (answer.manual or kind.is_guessable):
            continue
        found.sort(key=lambda each: each.cell)
        own = [each for each in found if not each.is_stray] or found
        if answer.manual:
            allowed = own[-1:]  # a person marks the last text written
        elif isinstance(kind, Decision) and not is_conclusion(kind, truth):
            allowed = own[:1]  # a free-standing choice gets no second guess
        else:
            allowed = [own[0], found[-1]]  # a count or a conclusion may be corrected once
        for reading in readings:
            if reading.get(answer.name) not in allowed:
                reading[answer.name] = allowed[0]
    return [reading for index, reading in enumerate(readings) if reading not in readings[:index]]


def _judge(
    truth: Evaluation, kinds: Mapping[Answer, Kind], reading: Reading, language: str, carry: bool
) -> Mapping[str, Judgement]:
    """A value set under another exercise counts only if it is recognisably meant for this one."""
    plain = {name: given.plain for name, given in reading.items()}
    judgements = judge(truth, kinds, plain, language, carry)
    unrelated = {
        name
        for name, given in reading.items()
        if given.is_stray and judgements[name].verdict in ("wrong", "malformed")
        if not judgements[name].is_choice  # or a wrong guess would be `missing`, and free
    }
    return {**judgements, **dict.fromkeys(unrelated, Judgement("missing"))}
