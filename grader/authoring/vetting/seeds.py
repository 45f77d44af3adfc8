"""Whether a student who draws other random numbers keeps the points."""

from collections.abc import Iterator, Sequence

from generator.simulation import MOST_RUNS
from grader.authoring.vetting.cases import Case, seen_in
from grader.authoring.vetting.model import VettingFinding

MOST_UNLUCKY = 0.01


def fresh_seed_findings(cases: Sequence[Case]) -> Iterator[VettingFinding]:
    answers = [a for a in cases[0].kinds if a.name in cases[0].exercise.simulated]
    judged = {
        case.seed: case.judge(
            {**case.right, **case.submission(case.truth.one_run(MOST_RUNS + at), answers)}
        )
        for at, case in enumerate(cases if answers else ())
    }
    for answer in answers:
        seeds = [seed for seed, found in judged.items() if found[answer.name].credit != 1]
        if len(seeds) > max(1, MOST_UNLUCKY * len(cases)):
            yield VettingFinding(
                "random",
                answer.place,
                f"a right run with another seed loses points on {answer.name} "
                f"{seen_in(seeds, len(cases))}. Ask for more draws or a longer chain, or for a "
                "steadier statistic.",
            )
