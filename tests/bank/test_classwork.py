"""How marking does on a whole class: `pytest -m slow -s tests/bank/test_classwork.py`.

`classwork/<id>.toml` holds work that a model wrote from the handouts alone, in the format of
`student.py`: right solutions, one-line slips in each, and some that make their numbers up.
Nothing was tuned on it. To keep it so, mend a miss from other examples.
"""

import tomllib
from collections import Counter
from itertools import combinations, product
from pathlib import Path

import pytest

from generator.bank import Bank
from generator.drawing import practice_task
from tests.bank.student import worked
from tests.support import run_and_assess

pytestmark = pytest.mark.slow

WORK = {
    path.stem: tomllib.loads(path.read_text(encoding="utf-8"))
    for path in sorted(Path(__file__).with_name("classwork").glob("*.toml"))
}
GENERAL = (
    "This does not match",
    "On other data",
    "This is not the right choice",
    "A conclusion earns",
    "This follows from",
    "This does not follow",
    "None of your plots",
)
"""How the diagnoses begin that do not say what went wrong."""


def marks(engine, task, work):
    assessment = run_and_assess(engine, [task], worked(task, work))
    assert not assessment.has("not_searched")
    return [mark for mark in assessment.marks if mark.points is not None]


def lost(found):
    return [mark for mark in found if mark.points < mark.max_points]


def tasks(exercise_id, count):
    exercise = Bank().load(exercise_id)
    return [practice_task(exercise, str(seed)) for seed in range(1, count + 1)]


def slipped(together=1):
    """Each task and piece of work with so many slips, and their places."""
    for exercise_id, work in WORK.items():
        drawn = tasks(exercise_id, 3)
        for right in work["right"]:
            for task, slips in zip(drawn, combinations(right["slips"], together), strict=False):
                code = right["code"]
                places = {_place(task, code, code.replace(*slip)) for slip in slips}
                for slip in slips:
                    code = code.replace(*slip)
                if len(places) == together:
                    yield task, code, places


def _place(task, right, wrong):
    cells = enumerate(zip(worked(task, right), worked(task, wrong), strict=True))
    for position, (one, other) in cells:
        lines = zip(one["source"].split("\n"), other["source"].split("\n"), strict=True)
        for line, (a, b) in enumerate(lines, 1):
            if a != b:
                return position, line
    return None


def lines_shown(engine, monkeypatch, together):
    tally = Counter()
    for task, code, places in list(slipped(together)):
        for step in task.exercise.steps:
            monkeypatch.setattr(step, "mistakes", [])
        if lost(found := marks(engine, task, code)):
            shown = {(mark.slip.cell, mark.slip.line) for mark in found if mark.slip}
            tally.update(["notebooks", f"{len(shown & places)} right"])
            tally["a wrong line"] += bool(shown - places)
    print(f"\nWith {together} slip(s), and no named mistakes: {dict(tally)}")
    return {name: count / tally["notebooks"] for name, count in tally.items()}


def test_honest_work_keeps_its_points(warm_engine):
    found = [
        mark
        for exercise_id, work in WORK.items()
        for task in tasks(exercise_id, 5)
        for right in work["right"]
        for mark in marks(warm_engine, task, right["code"])
    ]
    losses = Counter(mark.key for mark in lost(found))
    print(f"\nHonest work loses on {losses.total()} of {len(found)} answers: {dict(losses)}")
    assert losses.total() < 0.003 * len(found)


def test_invented_numbers_earn_little(warm_engine):
    earned, most = Counter(), 0
    for exercise_id, work in WORK.items():
        for task, invented in product(tasks(exercise_id, 5), work["invented"]):
            for mark in marks(warm_engine, task, invented["code"]):
                earned[mark.verdict] += mark.points
                most += mark.max_points
    print(f"\nInvented numbers earn {earned.total()} of {most} points: {dict(+earned)}")
    assert earned.total() < 0.1 * most


def test_wrong_answers_are_explained_and_followed_through(warm_engine):
    found = [m for task, code, _ in slipped() for m in marks(warm_engine, task, code)]
    unexplained = [m for m in lost(found) if not m.slip and m.diagnosis.startswith(GENERAL)]
    withheld = [m for m in lost(found) if "This follows from" in m.diagnosis]
    carried = [m for m in found if m.verdict == "carried"]
    print(f"\nOf {len(lost(found))} answers that lose points, {len(unexplained)} are unexplained.")
    print(f"{len(carried)} are followed through, and {len(withheld)} withheld.")
    assert len(unexplained) <= 0.05 * len(lost(found))
    assert len(withheld) <= 0.05 * (len(carried) + len(withheld))


def test_the_line_of_one_slip_is_shown(warm_engine, monkeypatch):
    shares = lines_shown(warm_engine, monkeypatch, 1)
    assert shares["1 right"] >= 0.9
    assert shares["a wrong line"] < 0.05


def test_a_line_of_two_slips_is_mostly_shown(warm_engine, monkeypatch):
    assert lines_shown(warm_engine, monkeypatch, 2)["0 right"] < 0.4
