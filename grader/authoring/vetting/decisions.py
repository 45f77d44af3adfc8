"""Whether decisions are clear in each variant, and go both ways across a class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from generator.drawing import harmless_turns
from generator.kinds.words import Decision, Name
from generator.nodes import Answer, Step
from generator.ties import TURNS, can_tie
from grader.authoring.vetting.cases import Case, seen_in
from grader.authoring.vetting.model import VettingFinding
from grader.authoring.vetting.spread import is_shared

MOST_ONE_WAY = 0.85


def one_sided_findings(cases: Sequence[Case]) -> Iterator[VettingFinding]:
    exercise = cases[0].exercise
    for answer in _decisions(cases[0]):
        if not answer.points or is_shared(exercise, answer):
            continue
        value, count = Counter(repr(case.right[answer.name]) for case in cases).most_common(1)[0]
        if not exercise.upstream[answer.name]:
            text = f"{answer.name} rests on no data, so it is {value} for every student."
            yield VettingFinding("one-sided", answer.place, text, is_fault=False)
        elif count > MOST_ONE_WAY * len(cases):
            yield VettingFinding(
                "one-sided",
                answer.place,
                f"{answer.name} is {value} in {count / len(cases):.0%} of variants, so it can be "
                "guessed. Let the recipe draw both outcomes, as with `rng.choice([0, effect])`.",
            )


def borderline_findings(cases: Sequence[Case]) -> Iterator[VettingFinding]:
    """Find decisions that change when an ungraded step moves by their margin.

    Screening already does this for the answers that a decision uses.
    """
    exercise = cases[0].exercise
    for answer in _decisions(cases[0]):
        for name in answer.needs:
            if type(exercise.parts.get(name)) is not Step:
                continue
            if seeds := [case.seed for case in cases if _turns(case, answer, name)]:
                yield VettingFinding(
                    "borderline",
                    answer.place,
                    f"{answer.name} changes when {name} moves by {answer.margin:.0%}, "
                    f"{seen_in(seeds, len(cases))}. Make the statistic an @answer that it takes, "
                    "or add a @condition that keeps it from the threshold.",
                )


def _decisions(case: Case) -> list[Answer]:
    return [answer for answer, kind in case.kinds.items() if isinstance(kind, Decision)]


def _turns(case: Case, decision: Answer, name: str) -> bool:
    factors = (1 - decision.margin, 1 + decision.margin)
    moved = (each for factor in factors for each in _moved(case.truth[name], factor))
    values = (case.truth.supposing({name: each})[decision.name] for each in moved)
    return not all(case.passes(decision, each) for each in values)


def _moved(value: Any, factor: float) -> Iterator[Any]:
    """A number, or a result such as `stats.Anova` with each of its numbers in turn, scaled."""
    if isinstance(value, float):
        yield value * factor
    elif is_dataclass(value) and not isinstance(value, type):
        for field in fields(value):
            if field.init and isinstance(number := getattr(value, field.name), float):
                yield replace(value, **{field.name: number * factor})


def tie_notes(case: Case) -> Iterator[VettingFinding]:
    """A tie in every draw looks the same as an order that is meant."""
    for answer, kind in case.kinds.items():
        is_a_name = isinstance(kind, Name) and can_tie(answer, case.truth)
        if is_a_name and harmless_turns(case.exercise, answer) != list(TURNS):
            text = (
                f"{answer.name} changes with the order of the rows or of the alphabet in nearly "
                "every draw. If that is through a tie, say how to break it, or ask for a set."
            )
            yield VettingFinding("tie", answer.place, text, is_fault=False)
