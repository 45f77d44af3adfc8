"""The search for the edits that put an exercise's answers right."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from generator.plain import Plain, numbers_in
from grader.execution.model import Execution, Job
from grader.limits import exempt, optional
from grader.marking.evidence import Mend, Request
from grader.marking.slips.elimination import with_those_left
from grader.marking.slips.sound_values import SoundValues
from grader.marking.slips.targets import EXACT, NEAR, TIGHT, Targets, is_short
from grader.marking.slips.trials import (
    Outcome,
    Trial,
    mend_by,
    outcomes,
    surcharges,
    trials_for,
    trials_job,
)
from grader.marking.slips.workings import Workings

WAVES = (80, 420, 1500)
"""How many edits are tried in each job. The next one runs only if an answer is still in doubt."""
MOST_ON_THE_TWIN = 12
_TYPICAL = 3.5
"""The rarity up to which an edit is believed though it comes only near."""
_MOST_NUMBERS = 300_000
"""In the results of one job."""


@dataclass
class _Hit:
    """A trial that puts some answers right on the student's data, and spoils none."""

    trial: Trial
    gaps: dict[str, float]
    proven: set[str]
    """Those of them that cannot be a lucky guess."""
    made_sound: int
    """How many variables it gives a sound value, less how many lose theirs."""
    is_convincing: bool
    """If not, it may only cancel a slip elsewhere, or come near by chance."""


@dataclass
class Searcher:
    workings: Workings
    first: Job
    """That of the notebook's first run."""
    _hits: list[_Hit] = field(default_factory=list)

    def steps(self) -> Generator[Request, Execution, list[Mend]]:
        """Yields each job that it needs, and returns the lines that it found."""
        workings, task = self.workings, self.workings.judged.task
        waiting = self._all_trials()
        for number, most in enumerate(WAVES):
            if not (wave := self._likeliest(waiting, most)):
                break
            label = f"edits {number} of {task.exercise.id}"
            run = yield Request(label, trials_job(workings, self.first, task, wave))
            if not self._note_hits(wave, run):
                break
            if doubtful := self._worth_proving(wave):
                twin, trials = workings.paper.twin(task.exercise.id), [h.trial for h in doubtful]
                job = trials_job(workings, self.first, twin, trials)
                self._prove(doubtful, (yield Request(f"{label} on the twin", job)))
            tried = set(wave)
            waiting = [each for each in waiting if each not in tried]
            if (run.returns[0] or [None])[-1] == {"raised": "CellTimeout"}:
                break
        return self._mends()

    @cached_property
    def _sought(self) -> list[str]:
        """Counts are not searched: a few tries would find them."""
        judged = self.workings.judged
        return [n for n in judged.off if n in judged.numbers and not judged.is_count(n)]

    @cached_property
    def _targets(self) -> Targets:
        return Targets.of(self.workings.judged.truth, self.workings.judged.submitted)

    @cached_property
    def _sound(self) -> SoundValues:
        return SoundValues(self.workings.judged.task, map(float, self.workings.stated_numbers))

    @optional("search", instead=lambda *_: [])
    def _all_trials(self) -> list[Trial]:
        return trials_for(self.workings, self._sought)

    def _likeliest(self, trials: Sequence[Trial], most: int) -> list[Trial]:
        settled = {name for each in self._hits if each.is_convincing for name in each.proven}
        left = [name for name in self._sought if name not in settled]
        is_one_slip = any(h.is_convincing and h.proven >= settled for h in self._hits)
        if not is_one_slip and most < WAVES[-1]:  # one rarer edit may do for several
            left = self._sought
        added, submitted = surcharges(self.workings, left), self.workings.judged.submitted
        size = sum(1 for name in self._sought for _ in numbers_in(submitted[name]))
        useful = [each for each in trials if each.statement in added]
        useful.sort(key=lambda each: each.edit.rarity + added[each.statement])
        return useful[: min(most, _MOST_NUMBERS // (1 + size))]

    @optional("search", instead=lambda *_: False)
    def _note_hits(self, wave: Sequence[Trial], run: Execution) -> bool:
        """Returns whether the run tells anything: our list of statements may lack one."""
        judged, targets = self.workings.judged, self._targets
        unedited, *edited = outcomes(self.workings, run)
        before = unedited.answers
        sought = [
            name
            for name in self._sought
            if name in before and targets.gap(name, before[name]) > 1
            if judged.kind(name).name == "function"
            or _is_same(before[name], judged.submitted[name])
        ]
        if not sought:
            return False
        self.workings.sound.update(
            v for v, it in unedited.fingerprints.items() if it in self._sound
        )
        right = [name for name in judged.accepted if judged.judgements[name].verdict == "correct"]
        right = [name for name in right if targets.gap(name, before.get(name)) <= 1]
        for trial, outcome in zip(wave, edited, strict=False):
            new = {name: it for name, it in outcome.answers.items() if it != before.get(name)}
            gaps = {name: targets.gap(name, new[name]) for name in sought if name in new}
            most = NEAR if trial.edit.rarity <= _TYPICAL else TIGHT
            near = {name: gap for name, gap in gaps.items() if gap <= most or gap == NEAR}
            if near and all(targets.gap(name, new[name]) <= 1 for name in right if name in new):
                self._hits.append(self._hit(trial, outcome, near))
        return True

    def _hit(self, trial: Trial, outcome: Outcome, gaps: dict[str, float]) -> _Hit:
        exact = {n for n, gap in gaps.items() if gap <= EXACT and not is_short(outcome.answers[n])}
        answers = [it for value, it in outcome.fingerprints.items() if value.name in gaps]
        changes = [
            (fingerprint in self._sound) - (value in self.workings.sound)
            for value, fingerprint in outcome.fingerprints.items()
            if value.name not in self.workings.sources
            if value in self.workings.sound or fingerprint not in answers
        ]
        is_tight = all(gap <= TIGHT or gap == NEAR for gap in gaps.values())
        return _Hit(trial, gaps, exact, sum(changes), is_tight and -1 not in changes)

    def _ranked(self) -> list[_Hit]:
        added = surcharges(self.workings, self._sought)

        def doubt(hit: _Hit) -> float:
            rarity = hit.trial.edit.rarity + added[hit.trial.statement]
            return rarity - 2 * max(-2, min(hit.made_sound, 2)) + 3 * (not hit.is_convincing)

        return sorted(self._hits, key=doubt)

    def _worth_proving(self, wave: Sequence[Trial]) -> list[_Hit]:
        """This wave's unproven hits, unless a likelier one has proven all their answers."""
        chosen: list[_Hit] = []
        better: list[set[str]] = []
        tried = set(wave)
        for hit in self._ranked():
            better.append(hit.proven)
            if hit.trial in tried and not any(each.issuperset(hit.gaps) for each in better):
                chosen.append(hit)
        return chosen[:MOST_ON_THE_TWIN]

    @optional("search", instead=lambda *_: None)
    def _prove(self, hits: Sequence[_Hit], run: Execution) -> None:
        """An answer is proven if it is right on the twin too, where the right value is another."""
        judged = self.workings.judged
        with exempt():
            truth = self.workings.paper.twin(judged.task.exercise.id).solve()
        unedited, *edited = outcomes(self.workings, run)
        targets = Targets.of(truth, unedited.answers)
        for hit, outcome in zip(hits, edited, strict=False):
            for name in hit.gaps:
                plain = outcome.answers.get(name)
                if (
                    targets.gap(name, plain) <= NEAR
                    and 2 < self._targets.gap(name, plain) < math.inf
                ):
                    hit.proven.add(name)

    @optional("search", instead=lambda *_: [])
    def _mends(self) -> list[Mend]:
        return with_those_left(self.workings, list(self._fewest_mends()))

    def _fewest_mends(self) -> Iterator[Mend]:
        """The edit that mends the most answers, the likeliest of such, and so on for the rest."""
        ranked, left = self._ranked(), set(self._sought)
        while (
            ranked and (best := max(ranked, key=lambda each: len(each.proven & left))).proven & left
        ):
            names = [name for name in self._sought if name in best.proven & left]
            yield mend_by(self.workings, best.trial, names)
            left -= best.proven


def _is_same(one: Plain, other: Plain) -> bool:
    def rounded(plain: Plain) -> list[str]:
        return [f"{each:.7g}" for each in numbers_in(plain)]

    return rounded(one) == rounded(other)
