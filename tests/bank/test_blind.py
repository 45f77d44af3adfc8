"""Work written from the statement alone earns full marks."""

import pytest

from generator.bank import Bank
from tests.bank.student import WORK, marks_by_seed, work_for


def test_every_exercise_has_a_students_work():
    assert sorted(path.stem for path in WORK.glob("*.txt")) == Bank().ids()


@pytest.mark.parametrize("variants", [2, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("exercise_id", Bank().ids())
def test_work_from_the_statement_alone_earns_full_marks(warm_engine, exercise_id, variants):
    papers = marks_by_seed(warm_engine, exercise_id, work_for(exercise_id), variants)
    losses = [
        f"seed {seed}: {mark.name} is {mark.verdict}, {mark.submitted} for {mark.expected}"
        for seed, marks in papers.items()
        for mark in marks
        if (mark.verdict, mark.points)
        != (("manual", None) if mark.kind == "text" else ("correct", mark.max_points))
    ]
    assert all(papers.values())
    assert not losses
