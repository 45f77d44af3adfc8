"""The trials that put answers right."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from generator.plain import Plain, numbers_in
from grader.execution.model import Execution
from grader.limits import exempt, optional
from grader.marking.evidence import Mend
from grader.marking.slips.idle import idle_statements
from grader.marking.slips.program import Statement
from grader.marking.slips.ranking import doubt, made_up_for
from grader.marking.slips.sound_values import SoundValues, is_round
from grader.marking.slips.targets import EXACT, NEAR, TIGHT, Targets, is_short, is_tight
from grader.marking.slips.trials import Outcome, Trial, mend_by, outcomes
from grader.marking.slips.workings import Workings

_TYPICAL = 3.5
"""The rarity up to which an edit is believed though it comes only near."""
_UNPINNED = 0.3
"""If this share of a statement's edits move no right answer, those do not clear it."""


@dataclass
class _Hit:
    """A trial that puts some answers right on the student's data, and spoils none."""

    trial: Trial
    gaps: dict[str, float]
    proven: set[str]
    """Those of them that cannot be a lucky guess."""
    soundness: list[int]
    """1 for each variable that it gives a sound value, and -1 for each that loses one."""

    @property
    def is_convincing(self) -> bool:
        """If not, it may only cancel a slip elsewhere, or come near by chance."""
        return -1 not in self.soundness and all(is_tight(self.gaps[n]) for n in self.proven)


@dataclass
class Hits:
    workings: Workings
    _found: dict[Trial, _Hit] = field(default_factory=dict)

    def unsettled(self) -> list[str]:
        return [name for name in self.workings.sought if name not in self._settled()]

    def is_one_slip(self) -> bool:
        """Whether one edit mends all that are settled. If not, a rarer one may."""
        settled = self._settled()
        return any(each.is_convincing and each.proven >= settled for each in self._found.values())

    @optional("search", instead=lambda *_: False)
    def note(self, trials: Sequence[Trial], run: Execution) -> bool:
        """Returns whether the run tells anything: our list of statements may lack one."""
        judged, targets = self.workings.judged, self._targets
        unedited, *edited = outcomes(self.workings, run)
        before = unedited.answers
        sought = [
            name
            for name in self.workings.sought
            if name in before and targets.gap(name, before[name]) > 1
            if judged.kind(name).name == "function"
            or name in judged.task.exercise.simulated
            or _is_same(before[name], judged.submitted[name])
        ]
        if not sought:
            return False
        correct = (name for name in judged.accepted if judged.judgements[name].verdict == "correct")
        right = [name for name in correct if targets.gap(name, before.get(name)) <= 1]
        self._learn(unedited, right)
        moving, harmless = Counter[Statement](), Counter[Statement]()
        idle = idle_statements(self.workings, unedited)
        for trial, outcome in zip(trials, edited, strict=False):
            if trial.statement in idle:
                continue
            new = {name: it for name, it in outcome.answers.items() if it != before.get(name)}
            gaps = {name: targets.gap(name, new[name]) for name in sought if name in new}
            moving[trial.statement] += bool(gaps)
            harmless[trial.statement] += bool(gaps) and new.keys().isdisjoint(right)
            most = NEAR if trial.edit.rarity <= _TYPICAL else TIGHT
            near = {name: gap for name, gap in gaps.items() if gap <= most or gap == NEAR}
            if near and all(targets.gap(name, new[name]) <= 1 for name in right if name in new):
                exact = {n for n, gap in near.items() if gap <= EXACT and not is_short(new[n])}
                self._found[trial] = _Hit(trial, near, exact, self._soundness(outcome))
        self.workings.unpinned.update(s for s in moving if harmless[s] > _UNPINNED * moving[s])
        return True

    @optional("search", instead=lambda *_: None)
    def prove(self, trials: Sequence[Trial], run: Execution) -> None:
        """An answer is proven if it is right on the twin too, where the right value is another."""
        workings = self.workings
        with exempt():
            truth = workings.paper.twin(workings.judged.task.exercise.id).solve()
        unedited, *edited = outcomes(workings, run)
        targets = Targets.of(truth, unedited.answers)
        for trial, outcome in zip(trials, edited, strict=False):
            for name in hit.gaps if (hit := self._found.get(trial)) else ():
                plain = outcome.answers.get(name)
                is_another = 2 < self._targets.gap(name, plain) < math.inf
                if is_another and targets.gap(name, plain) <= NEAR:
                    self._found[trial].proven.add(name)

    def fewest_mends(self) -> Iterator[Mend]:
        return (mend_by(self.workings, trial, names) for trial, names in self._best())

    def rivals(self) -> set[Statement]:
        """The statements in which an untried edit may be likelier than those found."""
        return {each for trial, _ in self._best() for each in made_up_for(self.workings, trial)}

    def _best(self) -> Iterator[tuple[Trial, list[str]]]:
        """The edit that mends the most answers, the likeliest of such, and so on for the rest."""
        proven = (each for each in self._found.values() if each.proven)
        ranked, left = sorted(proven, key=self._doubt), set(self.workings.sought)
        while useful := [each for each in ranked if each.proven & left]:
            best = max(useful, key=lambda each: len(each.proven & left))
            yield best.trial, [name for name in self.workings.sought if name in best.proven & left]
            left -= best.proven

    def _settled(self) -> set[str]:
        return {name for each in self._found.values() if each.is_convincing for name in each.proven}

    def _doubt(self, hit: _Hit) -> float:
        soundness = max(-2, min(sum(hit.soundness), 2))
        by_values = 3 * (not hit.is_convincing) - 2 * soundness
        return doubt(self.workings, hit.trial, hit.proven) + by_values

    @cached_property
    def _targets(self) -> Targets:
        return Targets.of(self.workings.judged.truth, self.workings.judged.submitted)

    @cached_property
    def _sound(self) -> SoundValues:
        return SoundValues(self.workings.judged.task, map(float, self.workings.stated_numbers))

    def _learn(self, unedited: Outcome, right: Sequence[str]) -> None:
        """Note what the unedited run shows of the student's variables."""
        workings, values = self.workings, unedited.fingerprints
        wrong = self._of_answers(unedited)
        # A given value is sound under any name, so `n = heads` shows nothing.
        sound = (v for v, it in values.items() if it in self._sound and not v.statement.is_alias)
        workings.sound.update(each for each in sound if not _is_among(values[each], wrong))
        workings.sizes.update(unedited.sizes)
        by_truth = Targets.of(workings.judged.truth, {})
        workings.loose.update(
            n for n in right if not is_tight(by_truth.gap(n, unedited.answers[n]))
        )

    def _soundness(self, outcome: Outcome) -> list[int]:
        workings, answers = self.workings, self._of_answers(outcome)
        changes = []
        for value, it in outcome.fingerprints.items():
            if value.name in workings.sources:
                continue
            if value in workings.sound:
                changes += [] if it in self._sound else [-1]
            # A round number is sound by chance, and so is a step that only repeats the answer.
            elif it in self._sound and not is_round(it) and not _is_among(it, answers):
                changes.append(1)
        return changes

    def _of_answers(self, outcome: Outcome) -> list[Plain]:
        return [
            it for each, it in outcome.fingerprints.items() if each.name in self.workings.sought
        ]


def _is_among(number: float, others: Sequence[Plain]) -> bool:
    """Whether one of the others is this number, or a rounding of it."""
    numbers = (each for each in others if isinstance(each, float))
    return any(math.isclose(number, each, rel_tol=1e-3) for each in numbers)


def _is_same(one: Plain, other: Plain) -> bool:
    def rounded(plain: Plain) -> list[str]:
        return [f"{each:.7g}" for each in numbers_in(plain)]

    return rounded(one) == rounded(other)
