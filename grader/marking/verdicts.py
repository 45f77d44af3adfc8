"""The verdict on each answer of one exercise, with follow-through and named mistakes."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from generator.errors import AuthorError, blame
from generator.evaluation import Evaluation
from generator.kinds.base import Kind, MalformedError
from generator.kinds.numeric import Number
from generator.kinds.words import Decision
from generator.language import translatable, translate
from generator.nodes import Answer, Method, Mistake, Part, Step
from generator.plain import Plain
from generator.tolerance import relative
from grader.limits import optional
from grader.marking.fillers import fillers
from grader.marking.model import Verdict
from grader.marking.rounding import MOST_SLACK, RoundedAnswers

MOST_WAYS = 128
"""How many combinations of methods and of a student's own values are tried for one answer."""
SUPPORTING = ("correct", "carried", "mistake")
_FILLER = translatable("You gave this same number for several different answers.")
_NOT_FOLLOWED = translatable(
    "We could not work this out from your earlier values, so a person will mark it."
)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    credit: float | None = 0
    diagnosis: str = ""
    mistake: str | None = None
    is_choice: bool = field(default=False, compare=False)
    """It is a choice or yes/no, and did not lose only through the statistics behind it."""


PLAINLY_RIGHT = Judgement("correct", 1)


@dataclass(frozen=True)
class Way:
    """One way in which a student may have come to an answer's inputs."""

    own: Mapping[str, Any]
    methods: Mapping[str, Method]
    values: Evaluation


def is_conclusion(kind: Kind, truth: Evaluation) -> bool:
    """A decision that rests on earlier answers, as against a free-standing choice."""
    return isinstance(kind, Decision) and bool(truth.exercise.statistics(kind.answer))


def _judge_by_truth(
    truth: Evaluation,
    kinds: Mapping[Answer, Kind],
    submitted: Mapping[str, Plain],
    language: str,
    carry: bool = True,
) -> dict[str, Judgement]:
    """As `judge`, without calling the solution on the student's values.

    An answer that those might have explained is left to a person.
    """
    examiner = _Examiner(truth, language, False, fillers(truth, kinds, submitted), follows=False)
    judgements = examiner.examine_all(kinds, submitted)
    given = {name for name, each in judgements.items() if each.verdict != "missing"}
    for name, judgement in judgements.items():
        if judgement.verdict in ("wrong", "mistake") and given & truth.exercise.upstream[name]:
            judgements[name] = Judgement("manual", None, translate(_NOT_FOLLOWED, language))
    return judgements


@optional("follow-through", instead=_judge_by_truth, key=lambda truth, *_, **__: truth.exercise.id)
def judge(
    truth: Evaluation,
    kinds: Mapping[Answer, Kind],
    submitted: Mapping[str, Plain],
    language: str,
    carry: bool = True,
) -> dict[str, Judgement]:
    """By answer. Without ``carry``, nothing is worked out from the student's own values."""
    examiner = _Examiner(truth, language, carry, fillers(truth, kinds, submitted))
    return examiner.examine_all(kinds, submitted)


class _Examiner:
    """Judges answers in the order of their dependence, remembering the student's values."""

    def __init__(
        self, truth: Evaluation, language: str, carry: bool, filled: set[str], follows: bool = True
    ) -> None:
        self.truth, self.exercise, self.follows = truth, truth.exercise, follows
        self.language, self.carry, self.filled = language, carry, filled
        self.judgements: dict[str, Judgement] = {}
        self._read: dict[str, Any] = {}
        self._carried: dict[str, Any] = {}

    def examine_all(
        self, kinds: Mapping[Answer, Kind], submitted: Mapping[str, Plain]
    ) -> dict[str, Judgement]:
        self._rounded = RoundedAnswers(self.truth, kinds, submitted if self.carry else {})
        for step in self.exercise.steps:
            if isinstance(step, Answer):
                self.judgements[step.name] = self._judgement(kinds[step], submitted.get(step.name))
        return self.judgements

    def _judgement(self, kind: Kind, plain: Plain) -> Judgement:
        answer = kind.answer
        if plain is None:
            return Judgement("missing")
        if answer.manual:
            return Judgement("manual", None)
        try:
            value = kind.read(plain)
        except MalformedError as error:
            return Judgement("malformed", 0, error.explain(self.language))
        if kind.name not in ("function", "plot"):
            self._read[answer.name] = value
        if is_conclusion(kind, self.truth):
            judgement = self._conclusion(kind, value)
        else:
            judgement = self._accepted(kind, value) or self._faulted(kind, value)
        if isinstance(kind, Decision) and (judgement.credit or not self._is_excused(kind, value)):
            judgement = replace(judgement, is_choice=True)
        if self._can_carry(kind, value):
            self._carried[answer.name] = value
        return judgement

    def _can_carry(self, kind: Kind, value: Any) -> bool:
        expected = self.truth[kind.answer.name]
        if not (self.carry and kind.carries(value)):
            return False
        if isinstance(expected, int | np.integer):
            # A solution may loop over a count, or allocate by it, and it runs unconfined.
            return bool(value != expected and abs(value) <= 1000 + 100 * abs(int(expected)))
        return not (isinstance(expected, float) and value == expected)

    def _accepted(self, kind: Kind, value: Any) -> Judgement | None:
        answer = kind.answer
        for way in self._ways(answer):
            for route in (answer, *answer.methods):
                if self._gap(kind.gap, value, way, _result(route, way.values)) <= 1:
                    return self._credited(way, route)
        if isinstance(kind, Number):
            for way in self._ways(answer):
                if self._guarded(way, partial(self._follows_unrounded, kind, value)):
                    return self._credited(way, answer)
        for way in self._ways(answer):
            if self._gap(kind.gap, value, way, partial(self._with_own_shares, kind, way)) <= 1:
                return self._credited(way, answer)
        if isinstance(kind, Number) and self._rounded.explain(kind, value):
            # What is a named mistake to the last digits is not put down to rounding.
            exact = replace(kind, tolerance=relative(1e-6))
            is_mistake = any(self._nearest_mistake(exact, value, w) for w in self._ways(answer))
            return None if is_mistake else PLAINLY_RIGHT
        return None

    def _with_own_shares(self, kind: Kind, way: Way) -> Any:
        """The answer from rounded shares used as they are, though they no longer add up to 1."""
        for name, own in way.own.items():
            is_array = isinstance(own, np.ndarray) and self.judgements[name].verdict == "correct"
            if (
                is_array
                and kind.name in ("number", "measurement")
                and abs(np.sum(self.truth[name]) - 1) < 1e-9
            ):
                return way.values[kind.answer.name] * own.sum()
        return None

    def _follows_unrounded(self, kind: Number, value: float, way: Way) -> bool:
        """Whether it follows from values of the student's own that they reported rounded."""
        name, slack = kind.answer.name, 0.0
        expected = way.values[name]
        for earlier, own in way.own.items():
            if self.judgements[earlier] != PLAINLY_RIGHT and isinstance(own, float):
                moved = {**way.own, earlier: own + _rounding_error(own)}
                slack += abs(self.truth.supposing(moved, way.methods)[name] - expected)
        if not 0 < slack <= MOST_SLACK * abs(expected):
            return False
        return bool(abs(value - expected) <= slack + kind.tolerance.width(expected, kind.error))

    def _credited(self, way: Way, route: Part) -> Judgement:
        methods = [*way.methods.values(), *([route] if isinstance(route, Method) else [])]
        remarks = [self.exercise.text(method, self.language) for method in methods]
        # A value that follows from accepted ones, rounded or by another method, is simply right.
        astray = [name for name in way.own if self.judgements[name].verdict != "correct"]
        if astray:
            names = ", ".join(f"`{name}`" for name in astray)
            remarks.insert(0, translate("Right, given your %(names)s.", self.language, names=names))
        return Judgement("carried" if astray else "correct", 1, " ".join(filter(None, remarks)))

    def _faulted(self, kind: Kind, value: Any) -> Judgement:
        answer, ways = kind.answer, list(self._ways(kind.answer))
        flaws = (
            self._guarded(way, lambda w: kind.flaw(value, w.values[answer.name])) for way in ways
        )
        flaw = max(filter(None, flaws), key=lambda each: each.credit, default=None)
        for way in ways:
            if mistake := self._nearest_mistake(kind, value, way):
                return self._named(mistake, at_least=flaw.credit if flaw else 0)
        if flaw:
            return Judgement("mistake", flaw.credit, translate(flaw.text, self.language), flaw.name)
        hint = _FILLER if answer.name in self.filled else kind.hint(value, self.truth[answer.name])
        return Judgement("wrong", 0, translate(hint, self.language))

    def _named(self, mistake: Mistake, at_least: float = 0) -> Judgement:
        diagnosis = self.exercise.text(mistake, self.language)
        return Judgement("mistake", max(mistake.credit, at_least), diagnosis, mistake.name)

    def _nearest_mistake(self, kind: Kind, value: Any, way: Way) -> Mistake | None:
        answer = kind.answer
        results = {mistake: _result(mistake, way.values) for mistake in answer.mistakes}
        for step in self._steps_before(answer):
            results |= {each: self._through(step, each, answer, way) for each in step.mistakes}
        gaps = {each: self._gap(kind.mistake_gap, value, way, results[each]) for each in results}
        nearest = min(gaps, key=gaps.__getitem__, default=None)
        return nearest if nearest and gaps[nearest] <= 1 else None

    def _through(self, step: Step, mistake: Mistake, answer: Answer, way: Way) -> Callable[[], Any]:
        def result() -> Any:
            mistaken = way.values.call(mistake)
            if mistaken is None:
                return None
            return self.truth.supposing({**way.own, step.name: mistaken}, way.methods)[answer.name]

        return result

    def _conclusion(self, kind: Kind, value: Any) -> Judgement:
        """Judged on the student's own statistics alone, so that a guess earns nothing."""
        answer = kind.answer
        routes = [r for r in (answer, *answer.methods) if self._is_supported(r)]
        if not routes:
            names = ", ".join(f"`{each.name}`" for each in self.exercise.statistics(answer))
            text = translate(
                "A conclusion earns points only when the values behind it (%(names)s) are right, "
                "or wrong in a way that we recognise.",
                self.language,
                names=names,
            )
            return Judgement("wrong", 0, text)
        is_true = value == self.truth[answer.name]
        if not self.follows:
            statistics = self.exercise.statistics(answer)
            is_sound = all(self.judgements[each.name] == PLAINLY_RIGHT for each in statistics)
            return PLAINLY_RIGHT if is_true and is_sound else Judgement("wrong")
        for route in routes:
            way = self._own_way(route)
            if self._gap(kind.gap, value, way, _result(route, way.values)) <= 1:
                if is_true:
                    return self._credited(Way({}, {}, self.truth), route)
                if self.carry:
                    return self._credited(way, route)
        for mistake in filter(self._is_supported, answer.mistakes):
            way = self._own_way(mistake)
            if self._gap(kind.gap, value, way, _result(mistake, way.values)) <= 1:
                return self._named(mistake)
        return Judgement(
            "wrong", 0, translate("This does not follow from your own values.", self.language)
        )

    def _is_excused(self, kind: Kind, value: Any) -> bool:
        """Whether no route to a conclusion is supported, or it follows from a rejected value."""
        answer = kind.answer
        if not is_conclusion(kind, self.truth) or self._is_supported(answer):
            return False
        if not (self.follows and any(map(self._is_supported, answer.methods))):
            return True
        read = {each.name: self._read.get(each.name) for each in self.exercise.statistics(answer)}
        own = {n: v for n, v in read.items() if n in self._carried or isinstance(v, float)}
        way = Way(own, {}, self.truth.supposing(own))
        return self._gap(kind.gap, value, way, _result(answer, way.values)) <= 1

    def _is_supported(self, route: Part) -> bool:
        statistics = self.exercise.statistics(route)
        return bool(statistics) and all(map(self._supports, statistics))

    def _supports(self, statistic: Answer) -> bool:
        judgement = self.judgements.get(statistic.name)
        if judgement is None:  # a mistake that starts from the right conclusion
            return self._is_supported(statistic)
        if statistic.name in self.exercise.dropped and judgement.verdict == "missing":
            return all(map(self._supports, self.exercise.statistics(statistic)))
        return judgement.verdict in SUPPORTING

    def _own_way(self, route: Part) -> Way:
        upstream = set(route.needs).union(*(self.exercise.upstream[name] for name in route.needs))
        own = {
            name: self._read[name]
            for name, judgement in self.judgements.items()
            if name in upstream and name in self._read and judgement.verdict in SUPPORTING
        }
        return Way(own, {}, self.truth.supposing(own))

    def _ways(self, answer: Answer) -> Iterator[Way]:
        """The true inputs first, then other methods, then the student's own values, most first."""
        yield Way({}, {}, self.truth)
        upstream = self.exercise.upstream[answer.name]
        if answer.name in self.filled:
            upstream -= self.filled
        names = [name for name in self._carried if name in upstream]
        sizes = (0, *range(len(names), 0, -1))
        subsets = (subset for size in sizes for subset in itertools.combinations(names, size))
        steps = [step for step in self._steps_before(answer) if step.methods]
        combinations = (
            (subset, chosen)
            for subset in subsets
            for chosen in itertools.product(*([None, *step.methods] for step in steps))
        )
        for subset, chosen in itertools.islice(combinations, 1, MOST_WAYS):
            own = {name: self._carried[name] for name in subset}
            methods = {
                step.name: method for step, method in zip(steps, chosen, strict=True) if method
            }
            yield Way(own, methods, self.truth.supposing(own, methods))

    def _steps_before(self, answer: Answer) -> list[Step]:
        """Ungraded ones only: a slip in an earlier answer arrives as the student's own value."""
        upstream = self.exercise.upstream[answer.name]
        return [s for s in self.exercise.steps if s.name in upstream and not isinstance(s, Answer)]

    def _gap(
        self, measure: Callable[[Any, Any], float], value: Any, way: Way, result: Callable[[], Any]
    ) -> float:
        def measured(_: Way) -> float | None:
            expected = result()
            return None if expected is None else measure(value, expected)

        gap: float | None = self._guarded(way, measured)
        return np.inf if gap is None or np.isnan(gap) else gap

    def _guarded(self, way: Way, action: Callable[[Way], Any]) -> Any:
        """A solution may fail on the student's values. On the true ones, that is its fault."""
        try:
            return action(way)
        except Exception as error:
            if way.own and isinstance(error.__cause__ or error, MemoryError):
                raise MemoryError from error  # past a limit, which says nothing of the answer
            if way.own:
                return None
            if isinstance(error, AuthorError):
                raise
            raise blame(error, self.exercise.solution) from error


def _result(route: Part, values: Evaluation) -> Callable[[], Any]:
    return lambda: values[route.name] if isinstance(route, Answer) else values.call(route)


def _rounding_error(value: float) -> float:
    """Half a unit of the last figure written, or of the third if there are fewer."""
    written = Decimal(repr(value)).normalize()
    figures = max(len(written.as_tuple().digits), 3)
    return 0.5 * 10.0 ** (written.adjusted() + 1 - figures)
