"""The verdict on each answer of one exercise, with follow-through and named mistakes."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from generator.evaluation import Evaluation
from generator.kinds.base import Kind, MalformedError
from generator.kinds.numeric import Number, is_rounding_of
from generator.kinds.words import Decision
from generator.language import translatable, translate
from generator.nodes import Answer, Measured, Method, Mistake, Part
from generator.plain import Plain
from generator.ties import may_tie
from generator.tolerance import relative
from grader.limits import optional
from grader.marking.earning import Findings, Footing, footing_after, nearest_inputs
from grader.marking.model import Verdict
from grader.marking.rounding import MOST_SLACK, RoundedAnswers
from grader.marking.typed import figures
from grader.marking.ways import Way, ways_to

_FROM_INVENTED = translatable(
    "This follows from your %(names)s. A wrong value is followed through only if your notebook "
    "works it out from your data, and we did not see that."
)
_NOT_WORKED_OUT = translatable(
    "This follows from your %(names)s, which is wrong. It would earn its points if your notebook "
    "worked it out from your data."
)
_MAY_TIE = translatable("Your data may allow more than one answer, so a person will mark this.")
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
    rests_on: tuple[str, ...] = field(default=(), compare=False)
    """The student's wrong values from which it was computed."""
    is_withheld: bool = False
    """It follows from those, but they are no real attempt."""
    needs_twin: bool = False
    """It stands only if it, and what it rests on, come from the data."""

    @property
    def follows(self) -> bool:
        """Whether it has no slip of its own."""
        return self.verdict in ("correct", "carried") or self.is_withheld


PLAINLY_RIGHT = Judgement("correct", 1)


def is_conclusion(kind: Kind, truth: Evaluation) -> bool:
    """A decision that rests on earlier answers, as against a free-standing choice."""
    return isinstance(kind, Decision) and bool(truth.exercise.statistics(kind.answer))


def _judge_by_truth(
    truth: Evaluation,
    kinds: Mapping[Answer, Kind],
    submitted: Mapping[str, Plain],
    language: str,
    *_: object,
) -> dict[str, Judgement]:
    """As `judge`, without calling the solution on the student's values.

    An answer that those might have explained is left to a person.
    """
    examiner = _Examiner(truth, language, False, Findings(), follows=False)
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
    findings: Findings = Findings(),  # noqa: B008
) -> dict[str, Judgement]:
    """By answer. Without ``carry``, nothing is worked out from the student's own values."""
    return _Examiner(truth, language, carry, findings).examine_all(kinds, submitted)


def accepted_values(
    truth: Evaluation, kinds: Mapping[Answer, Kind], submitted: Mapping[str, Plain]
) -> Callable[[Answer], list[Any]]:
    """Gives what would be right for an answer: by any method, and after these earlier values."""
    examiner = _Examiner(truth, "en", True, Findings())
    examiner.examine_all(kinds, submitted)
    return examiner.accepted_values


class _Examiner:
    """Judges answers in the order of their dependence, remembering the student's values."""

    def __init__(
        self,
        truth: Evaluation,
        language: str,
        carry: bool,
        findings: Findings,
        follows: bool = True,
    ) -> None:
        self.truth, self.exercise, self.follows = truth, truth.exercise, follows
        self.language, self.carry, self.findings = language, carry, findings
        self.judgements: dict[str, Judgement] = {}
        self._read: dict[str, Any] = {}
        self._carried: dict[str, Any] = {}
        self._footings: dict[str, Footing] = {}

    def examine_all(
        self, kinds: Mapping[Answer, Kind], submitted: Mapping[str, Plain]
    ) -> dict[str, Judgement]:
        self._rounded = RoundedAnswers(self.truth, kinds, submitted if self.carry else {})
        for step in self.exercise.steps:
            if isinstance(step, Answer):
                self.judgements[step.name] = self._judgement(kinds[step], submitted.get(step.name))
        return self.judgements

    def accepted_values(self, answer: Answer) -> list[Any]:
        values = (
            way.guarded(partial(way.result, route))
            for way in self._ways(answer)
            for route in (answer, *answer.methods)
        )
        return [each for each in values if each is not None]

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
        if judgement.verdict == "wrong" and may_tie(kind, value, self.truth):
            return Judgement("manual", None, translate(_MAY_TIE, self.language))
        judgement = self._earned(kind, value, judgement)
        if isinstance(kind, Decision) and (judgement.credit or not self._is_excused(kind, value)):
            judgement = replace(judgement, is_choice=True)
        if self._can_carry(kind, value):
            self._carried[answer.name] = value
        return judgement

    def _earned(self, kind: Kind, value: Any, judgement: Judgement) -> Judgement:
        """Note how well founded the value is, and take back what no real attempt has earned."""
        name = kind.answer.name
        # A count or a choice is rightly typed.
        is_worked_out = kind.is_guessable or self.findings.is_worked_out(name)
        footing = footing_after(map(self._footings.__getitem__, judgement.rests_on), is_worked_out)
        if judgement.verdict == "wrong":
            if footing < Footing.EXPLAINED or not self._is_recognised(kind, value):
                footing = Footing.WORKED_OUT if is_worked_out else Footing.INVENTED
        elif footing == Footing.INVENTED:
            judgement = self._withheld(judgement)
        elif footing == Footing.WORKED_OUT:
            judgement = replace(judgement, needs_twin=True)
        self._footings[name] = footing
        return judgement

    def _is_recognised(self, kind: Kind, value: Any) -> bool:
        """Whether a wrong value is a found slip, or the right one rounded too much."""
        name = kind.answer.name
        is_rounded = isinstance(kind, Number) and is_rounding_of(value, self.truth[name])
        return is_rounded or name in self.findings.slipped

    def _withheld(self, judgement: Judgement) -> Judgement:
        invented = [n for n in judgement.rests_on if self._footings[n] == Footing.INVENTED]
        names = ", ".join(f"`{name}`" for name in invented or judgement.rests_on)
        why = translate(_FROM_INVENTED if invented else _NOT_WORKED_OUT, self.language, names=names)
        if judgement.verdict == "mistake":
            return replace(judgement, credit=0, diagnosis=f"{judgement.diagnosis} {why}")
        return Judgement("wrong", 0, why, is_withheld=True)

    def _rests_on(self, part: Part, own: Collection[str]) -> tuple[str, ...]:
        inputs = nearest_inputs(self.exercise, part, own) if own else []
        return tuple(name for name in inputs if self.judgements[name].verdict != "correct")

    def _can_carry(self, kind: Kind, value: Any) -> bool:
        expected = self.truth[kind.answer.name]
        if not (self.carry and kind.carries(value)) or isinstance(kind.answer, Measured):
            return False
        if isinstance(expected, int | np.integer):
            # A solution may loop over a count, or allocate by it, and it runs unconfined.
            return bool(value != expected and abs(value) <= 1000 + 100 * abs(int(expected)))
        return not (isinstance(expected, float) and value == expected)

    def _accepted(self, kind: Kind, value: Any) -> Judgement | None:
        answer = kind.answer
        for way in self._ways(answer):
            for route in (answer, *answer.methods):
                if way.gives(kind, value, route):
                    return self._credited(way, route)
        if answer.name in self.exercise.simulated:
            return None  # the rest would simulate again and again, for less than the scatter
        if isinstance(kind, Number):
            for way in self._ways(answer):
                if way.guarded(partial(self._follows_unrounded, kind, value, way)):
                    return self._credited(way, answer)
        for way in self._ways(answer):
            if way.gap(kind.gap, value, partial(self._with_own_shares, kind, way)) <= 1:
                return self._credited(way, answer)
        if isinstance(kind, Number) and self._rounded.explain(kind, value):
            # What is a named mistake to the last digits is not put down to rounding.
            exact = replace(kind, tolerance=relative(1e-6))
            is_mistake = any(w.nearest_mistake(exact, value) for w in self._ways(answer))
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
        slack += _rounding_error(value)
        return bool(abs(value - expected) <= slack + kind.tolerance.width(expected, kind.error))

    def _credited(self, way: Way, route: Part) -> Judgement:
        methods = [*way.methods.values(), *([route] if isinstance(route, Method) else [])]
        remarks = [self.exercise.text(method, self.language) for method in methods]
        # A value that follows from accepted ones, rounded or by another method, is simply right.
        astray = [name for name in way.own if self.judgements[name].verdict != "correct"]
        if astray:
            names = ", ".join(f"`{name}`" for name in astray)
            remarks.insert(0, translate("Right, given your %(names)s.", self.language, names=names))
        verdict: Verdict = "carried" if astray else "correct"
        text = " ".join(filter(None, remarks))
        return Judgement(verdict, 1, text, rests_on=self._rests_on(route, way.own))

    def _faulted(self, kind: Kind, value: Any) -> Judgement:
        answer, ways = kind.answer, list(self._ways(kind.answer))

        def flaw_by(way: Way) -> Any:
            return way.guarded(lambda: kind.flaw(value, way.values[answer.name]))

        flaws = [(flaw, way) for way in ways if (flaw := flaw_by(way))]
        flaw, flawed = max(flaws, key=lambda each: each[0].credit, default=(None, ways[0]))
        for way in ways:
            if mistake := way.nearest_mistake(kind, value):
                named = self._named(mistake, at_least=flaw.credit if flaw else 0)
                return replace(named, rests_on=self._rests_on(answer, way.own))
        if flaw:
            text, rests_on = translate(flaw.text, self.language), self._rests_on(answer, flawed.own)
            return Judgement("mistake", flaw.credit, text, flaw.name, rests_on=rests_on)
        text = kind.hint(value, self.truth[answer.name], self.language)
        return Judgement("wrong", 0, text, rests_on=self._rests_on(answer, self._carried))

    def _named(self, mistake: Mistake, at_least: float = 0) -> Judgement:
        diagnosis = self.exercise.text(mistake, self.language)
        return Judgement("mistake", max(mistake.credit, at_least), diagnosis, mistake.name)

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
        is_true = kind.gap(value, self.truth[answer.name]) <= 1
        if not self.follows:
            statistics = self.exercise.statistics(answer)
            is_sound = all(self.judgements[each.name] == PLAINLY_RIGHT for each in statistics)
            return PLAINLY_RIGHT if is_true and is_sound else Judgement("wrong")
        for route in routes:
            way = self._own_way(route)
            if way.gives(kind, value, route):
                if is_true:
                    return self._credited(Way(self.truth), route)
                if self.carry:
                    return self._credited(way, route)
        for mistake in filter(self._is_supported, answer.mistakes):
            way = self._own_way(mistake)
            if way.gives(kind, value, mistake):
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
        return Way(self.truth, own).gives(kind, value, answer)

    def _is_supported(self, route: Part) -> bool:
        statistics = self.exercise.statistics(route)
        return bool(statistics) and all(map(self._supports, statistics))

    def _supports(self, statistic: Answer) -> bool:
        judgement = self.judgements.get(statistic.name)
        if judgement is None:  # a mistake that starts from the right conclusion
            return self._is_supported(statistic)
        if statistic.name in self.exercise.dropped and judgement.verdict == "missing":
            return all(map(self._supports, self.exercise.statistics(statistic)))
        return self._is_sound(statistic.name)

    def _is_sound(self, name: str) -> bool:
        """Whether a conclusion may rest on this answer."""
        footing = self._footings.get(name, Footing.INVENTED)
        is_unexplained = self.judgements[name].verdict == "wrong" and footing < Footing.EXPLAINED
        return footing > Footing.INVENTED and not is_unexplained

    def _own_way(self, route: Part) -> Way:
        upstream = self.exercise.rests_on(route)
        own = {
            name: self._read[name]
            for name in self.judgements
            if name in upstream and name in self._read and self._is_sound(name)
        }
        return Way(self.truth, own)

    def _ways(self, answer: Answer) -> Iterator[Way]:
        invented = {name for name, each in self._footings.items() if each == Footing.INVENTED}
        return ways_to(answer, self.truth, self._carried, invented)


def _rounding_error(value: float) -> float:
    """Half a unit of the last figure written, or of the third if there are fewer."""
    return 0.5 * 10.0 ** (Decimal(repr(value)).adjusted() + 1 - max(figures(value), 3))
