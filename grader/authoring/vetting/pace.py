"""Which step makes an exercise slow, found before the wait begins."""

import time
from collections.abc import Iterator
from contextlib import suppress

from generator.drawing import pilots
from generator.errors import AuthorError
from generator.exercise import Exercise
from generator.simulation import FEWEST_RUNS
from grader.authoring.vetting.model import VettingFinding

SLOW = 1
"""Seconds for one student."""


def pace_notes(exercise: Exercise) -> Iterator[VettingFinding]:
    seconds = {}
    with suppress(AuthorError):  # the checks report it
        (truth,) = pilots(exercise, 1)
        for step in exercise.steps:
            runs = FEWEST_RUNS if step.name in exercise.simulated else 1
            start = time.perf_counter()
            truth[step.name]
            if (spent := time.perf_counter() - start) * runs > SLOW and spent < 5:
                start = time.perf_counter()  # again, as a first call may import a library
                truth.call(step)
                spent = time.perf_counter() - start
            seconds[step] = spent, runs
    for step, (spent, runs) in seconds.items():
        if spent * runs > SLOW:
            times = f", and runs {runs} times for each student's data" * (runs > 1)
            text = (
                f"{step.name} takes {spent:.1f} s{times}. Shorten it, or give fewer `--variants`."
            )
            yield VettingFinding("slow", step.place, text, is_fault=False)
