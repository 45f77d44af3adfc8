"""What a student earns who makes the first numbers up, and gets the rest by the formulae."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from generator.errors import AuthorError
from generator.kinds.base import Kind, MalformedError
from generator.kinds.numeric import Numeric
from generator.nodes import Answer
from generator.plain import Plain
from grader.authoring.vetting.cases import Case
from grader.authoring.vetting.model import VettingFinding
from grader.marking.earning import Findings, nearest_inputs
from grader.marking.verdicts import is_conclusion

MOST_INVENTED = 0.25
"""The share of the points for numbers and conclusions that such a student may earn."""


def inventor_findings(cases: Sequence[Case]) -> Iterator[VettingFinding]:
    first, exercise = cases[0], cases[0].exercise
    answers = [a for a, kind in first.kinds.items() if _is_open_to_invention(kind, first)]
    total = sum(answer.points for answer in answers)
    if not total or len(cases) < 2:
        return
    earned: Counter[str] = Counter()
    rng = np.random.default_rng(0)
    for case, classmate in zip(cases, [*cases[1:], first], strict=True):
        invented, derived = _work(case, classmate, answers, rng)
        found = case.judge(invented | derived, Findings(worked_out=frozenset(derived)))
        earned.update(
            {a.name: a.points * (found[a.name].credit or 0) for a in answers if a.name in found}
        )
    if (share := earned.total() / total / len(cases)) > MOST_INVENTED:
        names = ", ".join(name for name, points in earned.most_common(4) if points)
        yield VettingFinding(
            "invented",
            str(exercise.solution),
            f"made-up numbers, with the formulae applied to them, earn {share:.0%} of the points; "
            f"most on {names}. Tighten the tolerances, lower the credit of mistakes that a guess "
            "can meet, or move points to the answers that come straight from the data.",
        )


def _is_open_to_invention(kind: Kind, case: Case) -> bool:
    is_number = isinstance(kind, Numeric) and not kind.answer.called_with
    return is_number or is_conclusion(kind, case.truth)


def _work(
    case: Case, classmate: Case, answers: Sequence[Answer], rng: np.random.Generator
) -> tuple[dict[str, Plain], dict[str, Plain]]:
    """The values that are typed, of about a classmate's size, and those computed from them."""
    exercise = case.exercise
    data = {draw.name for draw in exercise.draws if draw.role == "data"}
    data |= {each.name for each in exercise.measured}
    invented: dict[str, Plain] = {}
    derived: dict[str, Plain] = {}
    own: dict[str, Any] = {}
    for answer in sorted(answers, key=exercise.steps.index):
        kind = case.kinds[answer]
        rests_on = [case.kinds.get(each) for each in exercise.statistics(answer)]
        has_formula = any(isinstance(k, Numeric) and not k.is_guessable for k in rests_on)
        inputs = nearest_inputs(exercise, answer, data | {a.name for a in exercise.answers})
        with suppress(AuthorError, MalformedError):  # the formula may fail on such numbers
            if has_formula or (rests_on and data.isdisjoint(inputs)):
                plain = derived[answer.name] = kind.plain(case.truth.supposing(own)[answer.name])
            else:
                plain = invented[answer.name] = _made_up(classmate.right[answer.name], rng)
            own[answer.name] = kind.read(plain)
    return invented, derived


def _made_up(plain: Plain, rng: np.random.Generator) -> Plain:
    if isinstance(plain, dict):
        return {n: each if n == "index" else _made_up(each, rng) for n, each in plain.items()}
    if isinstance(plain, list):
        return [_made_up(each, rng) for each in plain]
    if isinstance(plain, bool | str):
        return plain
    guess = float(f"{plain * 2 ** rng.uniform(-1, 1):.2g}")
    return round(guess) if isinstance(plain, int) else guess
