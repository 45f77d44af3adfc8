"""Whether variants differ enough: no guess, raw reading or classmate's number should pass."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from generator.exercise import Exercise
from generator.kinds.numeric import Numeric
from generator.nodes import Answer, Check
from grader.authoring.vetting.cases import Case
from grader.authoring.vetting.model import VettingFinding
from grader.marking.earning import Findings

MOST_GUESSED = 0.2
"""The share of variants in which one constant, or one raw reading, may pass."""
MOST_FROM_A_TABLE = 0.75
"""The same, for a value with few possibilities, such as a critical value."""
MOST_COPIED = 0.5
"""The share of the points that a classmate's answers may earn when typed in."""
GUESSES = 25


def is_shared(exercise: Exercise, answer: Answer) -> bool:
    """Whether it rests on data that the author chose not to draw at random."""
    draws = [draw for draw in exercise.drawn if draw.name in exercise.upstream[answer.name]]
    return bool(draws or exercise.attachments) and not any("rng" in draw.needs for draw in draws)


def shared_notes(exercise: Exercise) -> Iterator[VettingFinding]:
    shared = [a for a in exercise.answers if is_shared(exercise, a) and not a.called_with]
    readings = {each.name for each in exercise.measured}
    shared = [a for a in shared if readings.isdisjoint({a.name, *exercise.upstream[a.name]})]
    if shared := [answer for answer in shared if not (answer.manual or isinstance(answer, Check))]:
        inputs = exercise.upstream[shared[0].name]
        draw = next((each for each in exercise.draws if each.name in inputs), None)
        cause = f"{draw.name} takes no `rng`" if draw else "nothing that it rests on is drawn"
        yield VettingFinding(
            "classmate",
            (draw or shared[0]).place,
            f"{cause}, so every student has the same "
            f"{', '.join(answer.name for answer in shared)}, and copying cannot be told from work. "
            "If that is not meant, draw with `rng`: `own_data` can subsample or perturb a file.",
            is_fault=False,
        )


def guess_findings(cases: Sequence[Case]) -> Iterator[VettingFinding]:
    for answer, kind in cases[0].kinds.items():
        if not answer.points or not isinstance(kind, Numeric):
            continue
        if kind.name == "function":
            yield from () if kind.needs_labels else _trivial_function(answer, cases)
        elif not is_shared(cases[0].exercise, answer):
            yield from _constant(answer, cases)
            yield from _raw_reading(answer, cases)


def _constant(answer: Answer, cases: Sequence[Case]) -> Iterator[VettingFinding]:
    plains = [case.right[answer.name] for case in cases]
    repeats = Counter(map(repr, plains))
    guesses = sorted(plains, key=lambda plain: -repeats[repr(plain)])[:1] + plains[:GUESSES]
    if isinstance(plains[0], float):
        guesses += [0.0, 1.0, statistics.median(plains)]
    kind = cases[0].kinds[answer]
    hits = [sum(case.passes(answer, value) for case in cases) for value in map(kind.read, guesses)]
    # A guess that is taken from one variant passes there for nothing.
    share = (max(hits) - 1) / max(len(cases) - 1, 1)
    guess = guesses[hits.index(max(hits))]
    shown = f"{guess:.6g}" if isinstance(guess, int | float) else "one fixed answer"
    passes = f"{shown} passes for {answer.name} in {share:.0%} of variants"
    if isinstance(cases[0].truth[answer.name], int | np.integer):
        if share > MOST_FROM_A_TABLE and len(cases) >= GUESSES:
            yield VettingFinding("constant", answer.place, f"the count {passes}.", is_fault=False)
    elif share > (MOST_FROM_A_TABLE if len(repeats) <= len(cases) / 4 else MOST_GUESSED):
        yield VettingFinding(
            "constant",
            answer.place,
            f"{passes}, with no work. Vary what it depends on, tighten its tolerance, "
            "or give it points=0.",
        )


def _raw_reading(answer: Answer, cases: Sequence[Case]) -> Iterator[VettingFinding]:
    kind = cases[0].kinds[answer]
    if kind.name not in ("number", "array") or isinstance(cases[0].right[answer.name], int):
        return
    hits: Counter[str] = Counter()
    for case in cases:
        readings = _columns(case) if kind.name == "array" else _readings(case, answer)
        hits.update(label for label, value in readings if case.passes(answer, value))
    for label, count in hits.most_common(1):
        if count > MOST_GUESSED * len(cases):
            yield VettingFinding(
                "raw data",
                answer.place,
                f"{label} passes for {answer.name} in {count / len(cases):.0%} of variants. "
                "Tighten its tolerance (`standard_errors` suits an offset), or give it points=0.",
            )


def _columns(case: Case) -> Iterator[tuple[str, Any]]:
    for table in case.task.variant.data:
        for name, each in case.truth[table].items():
            column = np.asarray(each)
            if column.dtype.kind in "iuf" and column.size:
                yield f"the column `{name}` of {table}.csv", column


def _readings(case: Case, answer: Answer) -> Iterator[tuple[str, Any]]:
    for label, column in _columns(case):
        yield f"the first value in {label}", column[0]
        yield f"the last value in {label}", column[-1]
        yield f"the least value in {label}", column.min()
        yield f"the greatest value in {label}", column.max()
    for name, value in case.task.variant.given.items():
        # To see that an answer is exactly one of the givens can be the point of a question.
        if isinstance(value, int | float) and value != case.truth[answer.name]:
            yield f"the given `{name}`", value


def _trivial_function(answer: Answer, cases: Sequence[Case]) -> Iterator[VettingFinding]:
    hits: Counter[str] = Counter()
    for case in cases:
        calls = getattr(case.kinds[answer], "arguments", ())
        results = {"always returns the same": case.right[answer.name]["returns"][:1] * len(calls)}
        if len(calls) == 1:  # a single result cannot be known without the hidden inputs
            results = {"returns 0": [np.zeros_like(case.right[answer.name]["returns"][0])]}
        for index, arguments in enumerate(zip(*calls, strict=False), start=1):
            if all(np.asarray(each).dtype.kind in "iuf" for each in arguments):
                results[f"returns its argument {index}"] = arguments
        hits.update(label for label, value in results.items() if case.passes(answer, value))
    for label, count in hits.most_common(1):
        if count > MOST_GUESSED * len(cases):
            text = f"a function that {label} passes for {answer.name}. Vary its `called_with`."
            yield VettingFinding("constant", answer.place, text)


def classmate_findings(cases: Sequence[Case]) -> Iterator[VettingFinding]:
    exercise = cases[0].exercise
    # Everyone may well write the same function.
    own = [a for a in cases[0].kinds if not (a.called_with or is_shared(exercise, a))]
    total = sum(answer.points for answer in own)
    if not total or len(cases) < 2:
        return
    earned: dict[str, float] = defaultdict(float)
    for case, classmate in zip(cases, [*cases[1:], cases[0]], strict=True):
        judgements = case.judge(classmate.right, Findings(worked_out=frozenset()))
        for answer in own:
            earned[answer.name] += (
                answer.points * (judgements[answer.name].credit or 0) / len(cases)
            )
    if (share := sum(earned.values()) / total) > MOST_COPIED:
        names = sorted(earned, key=lambda name: -earned[name])[:4]
        yield VettingFinding(
            "classmate",
            str(exercise.solution),
            f"a classmate's answers earn {share:.1%} of the points; most "
            f"on {', '.join(name for name in names if earned[name])}. Vary the data and their "
            "number more, or move points to the answers that come straight from the data.",
        )
