"""Whether a recipe gives the same draw twice, and a fair one often enough."""

from collections import Counter
from collections.abc import Iterator, Sequence

from generator.drawing import PUBLIC_SECRET, Key, fair_draw
from grader.authoring.vetting.cases import Case
from grader.authoring.vetting.model import VettingFinding

MOST_DRAWS = 10
"""For one variant, on average. At this rate, 300 unfair draws in a row never happen."""


def repeatability_findings(case: Case) -> Iterator[VettingFinding]:
    again = fair_draw(case.exercise, Key(PUBLIC_SECRET, "practice", case.seed))
    for draw in case.exercise.drawn:
        if case.task.variant.digest([draw.name]) != again.digest([draw.name]):
            yield VettingFinding(
                "recipe",
                draw.place,
                f"{draw.name} gives other values each time for the same student. Take every "
                "random number from the parameter `rng`, not from `np.random` or `random`.",
            )
            return


def redraw_findings(cases: Sequence[Case]) -> Iterator[VettingFinding]:
    objections = Counter(objection for case in cases for objection in case.objections)
    draws = objections.total() + len(cases)
    if draws > MOST_DRAWS * len(cases):
        reasons = "; ".join(f"in {n / draws:.0%}, {why}" for why, n in objections.most_common(3))
        yield VettingFinding(
            "redraws",
            str(cases[0].exercise.solution),
            f"only 1 draw in {draws / len(cases):.0f} is fair: {reasons}. Change the recipe so "
            "that this is rare; a mistake may return None where it makes no difference.",
        )
