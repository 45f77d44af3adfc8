"""One exercise of a paper: which of its values count, and the judgement on each."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from generator.errors import AuthorError
from generator.evaluation import Evaluation, Task
from generator.kinds import kind_of
from generator.kinds.base import Kind
from generator.kinds.frame import Frame
from generator.kinds.numeric import Numeric
from generator.kinds.plot import Drawing
from generator.kinds.words import Decision, Text
from generator.nodes import Answer
from generator.plain import Plain, numbers_in
from generator.tolerance import EXACT
from grader.marking.capture import Capture
from grader.marking.earning import Findings
from grader.marking.evidence import Evidence, Mend, Origin, value_key
from grader.marking.own_readings import why_unmarked
from grader.marking.paper import Given, Paper
from grader.marking.verdicts import Judgement, is_conclusion, judge

Reading = Mapping[str, Given]


@dataclass(frozen=True)
class Judged:
    task: Task
    truth: Evaluation
    kinds: Mapping[Answer, Kind]
    reading: Reading
    judgements: Mapping[str, Judgement]
    evidence: Evidence
    has_own_data: bool
    unmarked: Collection[str] = ()
    """Readings that were refused, and the answers that rest on them."""

    def kind(self, name: str) -> Kind:
        return next(kind for answer, kind in self.kinds.items() if answer.name == name)

    def is_count(self, name: str) -> bool:
        kind = self.kind(name)
        return isinstance(kind, Numeric) and kind.tolerance == EXACT and not isinstance(kind, Frame)

    @cached_property
    def submitted(self) -> Mapping[str, Plain]:
        return {name: given.plain for name, given in self.reading.items()}

    @cached_property
    def numbers(self) -> Reading:
        """The numeric answers that were given, each after those that it rests on."""
        given = (name for name, each in self.judgements.items() if each.verdict != "missing")
        marked = (name for name in given if name not in self.unmarked)
        return {name: self.reading[name] for name in marked if isinstance(self.kind(name), Numeric)}

    @cached_property
    def accepted(self) -> list[str]:
        """Those of `numbers` that are right, or follow from earlier ones."""
        return [name for name in self.numbers if self.judgements[name].follows]

    @cached_property
    def off(self) -> list[str]:
        """The numbers and plots that are asked for, and have a slip of their own."""
        asked = {a.name for a in self.task.exercise.asked if not a.manual}.difference(self.unmarked)
        plots = [a.name for a, kind in self.kinds.items() if isinstance(kind, Drawing)]
        given = [*self.numbers, *(n for n in plots if self.judgements[n].verdict != "missing")]
        return [name for name in given if name in asked and not self.judgements[name].follows]

    @cached_property
    def sought(self) -> Mapping[str, str]:
        return {name: _digest(self.kind(name), self.truth) for name in self.off}

    @property
    def awaits_search(self) -> bool:
        search = self.evidence.searches.get(self.task.exercise.id)
        is_done = search and self.sought.items() <= search.sought.items()
        return self.has_own_data and bool(self.off) and not is_done

    @property
    def awaits_twin(self) -> bool:
        is_done = self.task.exercise.id in self.evidence.origins
        return not is_done and any(each.needs_twin for each in self.judgements.values())

    @cached_property
    def mends(self) -> Mapping[str, Mend]:
        found = _mends(self.evidence, self.truth, self.kinds)
        return {name: found[name] for name in self.off if name in found}

    @property
    def typed(self) -> list[str]:
        origins = _origins(self.evidence, self.truth, self.numbers) or {}
        return [name for name, origin in origins.items() if origin == "typed"]


def judge_task(paper: Paper, task: Task, capture: Capture, language: str) -> Judged:
    """By the reading that scores highest."""
    exercise, evidence = task.exercise, capture.evidence
    truth, has_own_data = paper.truths[exercise.id], not paper.carried.differs_from(task)
    kinds = {answer: kind_of(answer, truth) for answer in exercise.answers}
    for answer in exercise.asked:
        _require_finite(kinds[answer], truth)
    readings = paper.readings(exercise.id, kinds, capture)
    refused = paper.refused.get(exercise.id, {})
    unmarked = {name: Judgement(each.verdict, 0, each.why) for name, each in refused.items()}
    for answer in exercise.answers:
        if why := why_unmarked(paper, task, answer, language):
            unmarked[answer.name] = Judgement("wrong", 0, why)
    for reading in readings:
        reading |= {name: each.given for name, each in refused.items() if each.given}
    for answer in exercise.asked:
        # An explanation in a text cell is no zero: a person reads it.
        is_unset = all(answer.name not in reading for reading in readings)
        is_unset &= not answer.at
        if isinstance(kinds[answer], Text) and is_unset and (prose := paper.prose(task)):
            readings[0][answer.name] = prose
    slipped = frozenset(
        n for n, mend in _mends(evidence, truth, kinds).items() if n in mend.answers
    )

    def judged(reading: Reading) -> Judged:
        origins = _origins(evidence, truth, reading)
        # A plot or a function has no value to compare.
        worked_out = frozenset(n for n in reading if (origins or {}).get(n) in ("worked_out", None))
        findings = Findings(slipped, None if origins is None else worked_out)
        # Readings are the truth itself, so nothing is followed through from them.
        own = {part.name: kinds[part].plain(truth[part.name]) for part in exercise.measured}
        plain = {name: own.get(name, given.plain) for name, given in reading.items()}
        plain = {name: each for name, each in plain.items() if name not in unmarked}
        found = judge(truth, kinds, plain, language, has_own_data, findings)
        found = _without_strays(reading, found)
        found |= {name: each for name, each in unmarked.items() if name in reading}
        return Judged(task, truth, kinds, reading, found, evidence, has_own_data, {*unmarked})

    def merit(candidate: Judged) -> tuple[float, int]:
        found = candidate.judgements
        points = sum(exercise.points(a) * (found[a.name].credit or 0) for a in exercise.asked)
        return points, sum(each.verdict != "missing" for each in found.values())

    return max(map(judged, _distinct(readings, kinds, truth)), key=merit)


def _require_finite(kind: Kind, truth: Evaluation) -> None:
    """Draws are screened, but a solution may have been edited since."""
    answer = kind.answer
    if isinstance(kind, Numeric):
        for what, is_finite in (
            (answer.name, kind.is_finite(truth[answer.name])),
            (f"the standard error of {answer.name}", np.isfinite(kind.error).all()),
        ):
            if not is_finite:
                raise AuthorError(
                    f"{answer.place}: {what} is NaN or infinite on this student's data. Look for a "
                    "division by zero, or the root or logarithm of a negative number."
                )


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


def _without_strays(reading: Reading, found: Mapping[str, Judgement]) -> dict[str, Judgement]:
    """A value set under another exercise counts only if it is recognisably meant for this one."""
    unrelated = {
        name
        for name, given in reading.items()
        if given.is_stray and found[name].verdict in ("wrong", "malformed")
        if not found[name].is_choice  # or a wrong guess would be `missing`, and free
    }
    return {**found, **dict.fromkeys(unrelated, Judgement("missing"))}


def _mends(evidence: Evidence, truth: Evaluation, kinds: Mapping[Answer, Kind]) -> dict[str, Mend]:
    """By answer, where its right value is still the one that was searched for."""
    if (search := evidence.searches.get(truth.exercise.id)) is None:
        return {}
    return {
        answer.name: mend
        for mend in search.mends
        for answer, kind in kinds.items()
        if answer.name in mend.answers + mend.also_spoilt
        and search.sought[answer.name] == _digest(kind, truth)
    }


def _origins(evidence: Evidence, truth: Evaluation, reading: Reading) -> dict[str, Origin] | None:
    if (shown := evidence.origins.get(truth.exercise.id)) is None:
        return None
    keys = {name: value_key(name, given.cell) for name, given in reading.items()}
    return {name: shown[key] for name, key in keys.items() if key in shown}


def _digest(kind: Kind, truth: Evaluation) -> str:
    numbers = (f"{each:.6g}" for each in numbers_in(kind.plain(truth[kind.answer.name])))
    return hashlib.sha256(" ".join(numbers).encode()).hexdigest()[:12]
