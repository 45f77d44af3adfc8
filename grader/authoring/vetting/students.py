"""What the real marking makes of students who round, take another method or make a mistake."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from generator.errors import AuthorError
from generator.kinds.base import Kind, MalformedError
from generator.kinds.numeric import Number, Numeric
from generator.kinds.words import Decision
from generator.nodes import Answer, Method, Mistake, Step
from generator.plain import Plain
from grader.authoring.vetting.cases import Case, seen_in
from grader.authoring.vetting.model import VettingFinding
from grader.marking.verdicts import Judgement

MOST_MISNAMED = 0.05
"""Two mistakes may coincide by chance, and one is then diagnosed as the other."""
MOST_LUCKY = 0.1
"""A mistake in a simulation may fall within the scatter by chance."""

Judgements = Mapping[str, Judgement]


def rounding_findings(cases: Sequence[Case]) -> Iterator[VettingFinding]:
    judged = {
        case.seed: case.judge(
            {a.name: _rounded(k, case.right[a.name]) for a, k in case.kinds.items()}
        )
        for case in cases
    }
    for answer in cases[0].kinds:
        if seeds := [seed for seed, found in judged.items() if found[answer.name].credit != 1]:
            yield VettingFinding(
                "rounding",
                answer.place,
                f"with the answers rounded as their tolerances allow, {answer.name} loses points "
                f"{seen_in(seeds, len(cases))}. Tighten the tolerances of what it rests on, or "
                "check its `equivalent`.",
            )


def _rounded(kind: Kind, plain: Plain) -> Plain:
    if not isinstance(kind, Numeric) or kind.name == "function" or isinstance(plain, str | bool):
        return plain
    if kind.name == "measurement":
        return plain | {"error": float(f"{plain['error']:.2g}")}
    if isinstance(plain, dict):
        return {n: each if n == "index" else _rounded(kind, each) for n, each in plain.items()}
    if isinstance(plain, list):
        return [_rounded(kind, item) for item in plain]
    tolerance = kind.tolerance
    if not math.isfinite(plain):
        return plain
    if figures := tolerance.rounded_to or tolerance.figures:
        return float(f"{plain:.{figures}g}")
    if tolerance.decimals is not None:
        return round(plain, tolerance.decimals)
    width = tolerance.width(plain, kind.error) if isinstance(kind, Number) else 0
    return round(plain, math.ceil(-math.log10(2 * width))) if width else plain


def method_findings(cases: Sequence[Case]) -> Iterator[VettingFinding]:
    for step in cases[0].exercise.steps:
        for method in step.methods:
            judged = {c.seed: found for c in cases if (found := by_method(c, step, method))}
            lost = {seed: names for seed, found in judged.items() if (names := _lost(found))}
            if not judged:
                yield VettingFinding(
                    "method", method.place, _never_applies(method.name, len(cases))
                )
            elif lost:
                yield VettingFinding(
                    "method",
                    method.place,
                    f"a student who follows {method.name} loses points on "
                    f"{', '.join(next(iter(lost.values())))} {seen_in(list(lost), len(cases))}. "
                    "Return a finite value of the same kind, or rule such draws out.",
                )


def mistake_findings(cases: Sequence[Case]) -> Iterator[VettingFinding]:
    for step in cases[0].exercise.steps:
        for mistake in step.mistakes:
            judged = {c.seed: found for c in cases if (found := by_mistake(c, step, mistake))}
            is_decision = isinstance(step, Answer) and isinstance(
                cases[0].kinds.get(step), Decision
            )
            luck = MOST_LUCKY if _reaches_simulation(cases[0], step) else 0
            if text := _mistake_problem(mistake, judged, is_decision, len(cases), luck):
                yield VettingFinding("mistake", mistake.place, text)


def _reaches_simulation(case: Case, step: Step) -> bool:
    return any(each.name in case.exercise.simulated for each in _affected(case, step))


def _mistake_problem(
    mistake: Mistake, judged: Mapping[str, Judgements], is_decision: bool, total: int, luck: float
) -> str | None:
    if not judged:
        return _never_applies(mistake.name, total)
    names = {seed: {each.mistake for each in found.values()} for seed, found in judged.items()}
    unnamed = [seed for seed in judged if mistake.name not in names[seed]]
    passing = [seed for seed in unnamed if not _lost(judged[seed])]
    if len(passing) > luck * total:
        if luck:
            return (
                f"{mistake.name} earns full marks {seen_in(passing, total)}, where it lies within "
                "the scatter of right runs. Ask for more draws, or remove it."
            )
        return (
            f"{mistake.name} earns full marks {seen_in(passing, total)}, where it meets the right "
            "value or an accepted method. Add a @condition against such draws, return None in "
            "them, or tighten the tolerance."
        )
    # A decision has few values, so its mistakes often coincide.
    if len(unnamed) == len(judged) or (
        len(unnamed) > (MOST_MISNAMED + 2 * luck) * total and not is_decision
    ):
        other = min(filter(None, names[unnamed[0]]), default="an unknown mistake")
        return (
            f"{mistake.name} is diagnosed as {other} {seen_in(unnamed, total)}. Merge the two, "
            "or change the recipe or the tolerance so that they differ."
        )
    return None


def by_method(case: Case, step: Step, method: Method) -> Judgements:
    """The judgements on a student who does ``step`` this way. Empty where it does not apply."""
    if case.truth.call(method) is None:
        return {}
    values = case.truth.supposing(methods={step.name: method})
    affected = _affected(case, step)
    try:
        return _judged(case, case.submission(values, affected))
    except (TypeError, AttributeError) as error:
        raise _other_kind(method, step, error) from error


def by_mistake(case: Case, step: Step, mistake: Mistake) -> Judgements:
    """The judgements on a student who makes this mistake. Empty where it does not apply."""
    result = case.truth.call(mistake)
    if result is None:
        return {}
    values = case.truth.supposing({step.name: result})
    affected = [a for a in _affected(case, step) if a is step or not isinstance(step, Answer)]
    try:
        submitted = case.submission(values, affected)
    except (TypeError, AttributeError) as error:
        raise _other_kind(mistake, step, error) from error
    readable = {
        a.name: submitted[a.name]
        for a in affected
        if _is_readable(case.kinds[a], submitted[a.name])
    }
    if all(plain == case.right[name] for name, plain in readable.items()):
        return {}
    return _judged(case, readable)


def _judged(case: Case, submitted: Mapping[str, Plain]) -> Judgements:
    """The judgements on these answers, given beside the right values of all that they rest on."""
    before = frozenset().union(*(case.exercise.upstream[name] for name in submitted))
    found = case.judge({**{n: v for n, v in case.right.items() if n in before}, **submitted})
    return {name: found[name] for name in submitted}


def _affected(case: Case, step: Step) -> list[Answer]:
    return [a for a in case.kinds if a is step or step.name in case.exercise.upstream[a.name]]


def _is_readable(kind: Kind, plain: Any) -> bool:
    try:
        kind.read(plain)
    except MalformedError:
        return False
    return True


def _lost(judgements: Judgements) -> list[str]:
    return [name for name, judgement in judgements.items() if judgement.credit != 1]


def _never_applies(name: str, total: int) -> str:
    return (
        f"{name} changes no answer in any of {total} variants: it returns None, the right value or "
        "nothing finite. Add the missing `return`, change the recipe, or remove it."
    )


def _other_kind(route: Method | Mistake, step: Step, error: Exception) -> AuthorError:
    return AuthorError(
        f"{route.place}: {route.name} must return the same kind of value as {step.name} ({error})."
    )
