"""The search for the edits that put an exercise's answers right."""

import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from generator.evaluation import Evaluation
from generator.kinds import kind_of
from generator.kinds.base import Kind, MalformedError
from generator.nodes import Answer
from generator.plain import Plain, numbers_in
from grader.execution.model import Execution, Job
from grader.limits import exempt, optional
from grader.marking.evidence import Mend, Request
from grader.marking.slips.elimination import by_elimination
from grader.marking.slips.trials import Trial, Workings
from grader.marking.verdicts import accepted_values

WAVES = (80, 420, 1500)
"""How many edits are tried in each job. The next one runs only if an answer is still off."""
MOST_ON_THE_TWIN = 12
NEAR = 0.25
"""In tolerances. An edit that comes no nearer has hit by chance."""
EXACT = 1e-5
"""In tolerances. No list of guesses comes as near, so this needs no twin."""
_MOST_NUMBERS = 300_000
"""In the results of one job."""

Steps = Generator[Request, Execution, list[Mend]]


@dataclass(frozen=True)
class _Targets:
    """The values that would be accepted for each answer, on one set of data."""

    kinds: Mapping[str, Kind]
    values: Callable[[Answer], Sequence[Any]]

    @classmethod
    def of(cls, truth: Evaluation, submitted: Mapping[str, Plain]) -> "_Targets":
        kinds = {answer: kind_of(answer, truth) for answer in truth.exercise.answers}
        values = cache(accepted_values(truth, kinds, submitted))
        return cls({answer.name: kind for answer, kind in kinds.items()}, values)

    def gap(self, name: str, plain: Plain) -> float:
        """To the nearest of them. A rounding of one counts as near."""
        kind = self.kinds[name]
        try:
            value = kind.read(plain)
            gaps = [kind.gap(value, each) for each in self.values(kind.answer)]
        except (MalformedError, ArithmeticError, TypeError, ValueError):
            return math.inf
        gap = min((each for each in gaps if not math.isnan(each)), default=math.inf)
        return NEAR if NEAR < gap <= 1 and _is_short(plain) else gap


@dataclass
class _Hit:
    trial: Trial
    proven: list[str]
    unproven: list[str]


def search(workings: Workings, first: Job) -> Steps:
    """Yields each job that it needs, and returns the lines that it found."""
    judged = workings.judged
    sought = [name for name in judged.off if not judged.kind(name).is_guessable]
    hits: list[_Hit] = []
    tried: set[Trial] = set()
    trials = _trials(workings, sought)
    targets = _Targets.of(judged.truth, judged.submitted) if trials else None
    for number, most in enumerate(WAVES):
        left = set(sought).difference(*(each.proven for each in hits))
        behind = {statement for name in left for statement in workings.sources[name]}
        size = sum(1 for name in sought for _ in numbers_in(judged.submitted[name]))
        wave = [each for each in trials if each.statement in behind and each not in tried]
        wave = wave[: min(most, _MOST_NUMBERS // (1 + size))]
        if not (wave and targets):
            break
        tried.update(wave)
        label = f"edits {number} of {judged.task.exercise.id}"
        run = yield Request(label, workings.job(first, judged.task, wave))
        found = _hits(workings, targets, sought, wave, run)
        if found is None:
            break
        if doubtful := _worth_proving(found, hits):
            twin = workings.paper.twin(judged.task.exercise.id)
            job = workings.job(first, twin, [each.trial for each in doubtful])
            _prove(workings, doubtful, (yield Request(f"{label} on the twin", job)))
        hits += found
        if run.returns[0] and run.returns[0][-1] == {"raised": "CellTimeout"}:
            break
    mends = list(_fewest(workings, hits))
    return [*mends, *by_elimination(workings, mends)]


@optional("search", instead=lambda *_: [])
def _trials(workings: Workings, sought: Sequence[str]) -> list[Trial]:
    return workings.trials(sought)


@optional("search", instead=lambda *_: None)
def _hits(
    workings: Workings,
    targets: _Targets,
    sought: Sequence[str],
    wave: Sequence[Trial],
    run: Execution,
) -> list[_Hit] | None:
    """The trials that mend an answer and spoil none; ``None`` if the run tells nothing."""
    judged = workings.judged
    unedited, *results = workings.results(run) or [{}]
    # Our list of statements may lack one that matters.
    sought = [
        name
        for name in sought
        if targets.gap(name, unedited.get(name)) > 1
        if judged.kind(name).name == "function"
        or _is_same(unedited.get(name), judged.submitted[name])
    ]
    if not sought:
        return None
    right = [n for n in judged.accepted if judged.judgements[n].verdict == "correct"]
    right = [name for name in right if targets.gap(name, unedited.get(name)) <= 1]
    hits = []
    for trial, answers in zip(wave, results, strict=False):
        changed = {name: plain for name, plain in answers.items() if plain != unedited.get(name)}
        gaps = {name: targets.gap(name, changed[name]) for name in sought if name in changed}
        near = [name for name, gap in gaps.items() if gap <= NEAR]
        if near and all(targets.gap(name, changed[name]) <= 1 for name in right if name in changed):
            exact = [name for name in near if gaps[name] <= EXACT and not _is_short(changed[name])]
            hits.append(_Hit(trial, exact, [name for name in near if name not in exact]))
    return hits


def _worth_proving(found: Sequence[_Hit], earlier: Sequence[_Hit]) -> list[_Hit]:
    """Those with unproven answers, unless a likelier edit has already proven all of them."""
    chosen, better = [], [set(each.proven) for each in earlier]
    for hit in found:
        if hit.unproven and not any({*hit.proven, *hit.unproven} <= each for each in better):
            chosen.append(hit)
        better.append(set(hit.proven))
    return chosen[:MOST_ON_THE_TWIN]


@optional("search", instead=lambda *_: None)
def _prove(workings: Workings, hits: Sequence[_Hit], run: Execution) -> None:
    """An answer is proven if it is right on the twin too, where the right value is another."""
    judged = workings.judged
    with exempt():
        truth = workings.paper.twin(judged.task.exercise.id).solve()
    unedited, *results = workings.results(run) or [{}]
    targets = _Targets.of(truth, unedited)
    for hit, answers in zip(hits, results, strict=False):
        for name in hit.unproven:
            plain, kind = answers.get(name), judged.kind(name)
            if (
                targets.gap(name, plain) <= NEAR
                and kind.gap(kind.read(plain), judged.truth[name]) > 2
            ):
                hit.proven.append(name)


def _fewest(workings: Workings, hits: Sequence[_Hit]) -> Iterator[Mend]:
    """The edit that mends the most answers, the likeliest of such, and so on for the rest."""
    mended: set[str] = set()
    while True:
        useful = (each for each in hits if not mended.issuperset(each.proven))
        best = min(
            useful, key=lambda h: (-len(set(h.proven) - mended), h.trial.rarity), default=None
        )
        if best is None:
            return
        names = [name for name in workings.judged.off if name in set(best.proven) - mended]
        yield best.trial.mend(workings.paper, names)
        mended.update(names)


def _is_short(plain: Plain) -> bool:
    """Whether it is written in so few figures that it could be guessed, or is rounded."""
    return all(
        math.isclose(each, float(f"{each:.5g}"), rel_tol=1e-12) for each in numbers_in(plain)
    )


def _is_same(one: Plain, other: Plain) -> bool:
    def rounded(plain: Plain) -> list[str]:
        return [f"{each:.7g}" for each in numbers_in(plain)]

    return one is not None and rounded(one) == rounded(other)
