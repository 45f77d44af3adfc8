"""The variants that are vetted. They are practice variants, so `preview` shows any by its seed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from generator.drawing import PUBLIC_SECRET, Key, practice_task, screened_draws
from generator.evaluation import Evaluation, Task
from generator.exercise import Exercise
from generator.kinds import kind_of
from generator.kinds.base import Kind
from generator.nodes import Answer, Check, Measured
from generator.plain import Plain
from grader.marking.earning import Findings
from grader.marking.verdicts import Judgement, judge


@dataclass(frozen=True, eq=False)
class Case:
    seed: str
    task: Task
    objections: tuple[str, ...] = ()
    """To the draws that were thrown away before this one."""

    @property
    def exercise(self) -> Exercise:
        return self.task.exercise

    @cached_property
    def truth(self) -> Evaluation:
        return self.task.solve()

    @cached_property
    def kinds(self) -> Mapping[Answer, Kind]:
        """The kind of each answer that is marked against the solution's value."""
        valued = (a for a in self.exercise.answers if not isinstance(a, Check | Measured))
        return {a: kind_of(a, self.truth) for a in valued if not a.manual}

    @cached_property
    def right(self) -> Mapping[str, Plain]:
        return self.submission(self.truth, self.kinds)

    def submission(self, values: Evaluation, answers: Iterable[Answer]) -> dict[str, Plain]:
        """What would be captured from a student who came to these values."""
        return {answer.name: self.kinds[answer].plain(values[answer.name]) for answer in answers}

    def judge(
        self, submitted: Mapping[str, Plain], findings: Findings | None = None
    ) -> Mapping[str, Judgement]:
        """The real marking's judgements on the answers submitted, by default as computed ones."""
        rest = {a: kind_of(a, self.truth) for a in self.exercise.answers if a not in self.kinds}
        given = {a.name: rest[a].plain(self.truth[a.name]) for a in self.exercise.measured}
        judgements = judge(
            self.truth,
            {**self.kinds, **rest},
            {**given, **submitted},
            "en",
            True,
            findings or Findings(),
        )
        return {name: each for name, each in judgements.items() if name in submitted}

    def passes(self, answer: Answer, value: Any) -> bool:
        """Whether this value, with nothing else given, is near enough to the right one."""
        return self.kinds[answer].gap(value, self.truth[answer.name]) <= 1


def draw_case(exercise: Exercise, seed: str) -> Case:
    objections: list[str] = []
    for variant, objection in screened_draws(exercise, Key(PUBLIC_SECRET, "practice", seed)):
        if objection is None:
            return Case(seed, Task(exercise, variant).frozen(), tuple(objections))
        objections.append(objection)
    return Case(seed, practice_task(exercise, seed))  # raises, with the commonest objection


def seen_in(seeds: list[str], total: int) -> str:
    return f"in {len(seeds)} of {total} variants (such as `preview --seed {seeds[0]}`)"
