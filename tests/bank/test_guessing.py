"""A student with the right numbers, who guesses every choice of the bank over three attempts."""

import random
from collections import defaultdict

import pytest

from generator.bank import Bank
from generator.cells import notebook_json
from generator.kinds import kind_of
from generator.kinds.words import Decision
from grader.authoring.vetting.filling import _answer_code
from grader.course.generation import current_tasks, generate
from grader.course.gradebook.database import now
from grader.intake.model import Arrival
from grader.pipeline import grade_stored
from grader.policy import attempts, grade_of
from grader.policy.receiving import store
from tests.support import filled, make_course, released_cells

STUDENTS = [f"{number:03}" for number in range(1, 21)]


def guess(hw1, student, engine):
    """For each choice, its kind, its number of options, and whether it earned in the end."""
    rng, numbers, options = random.Random(student.id), defaultdict(list), {}
    for task in current_tasks(hw1, student):
        truth = task.solve()
        for kind in (kind_of(answer, truth) for answer in task.exercise.asked):
            answer = kind.answer
            if isinstance(kind, Decision):
                values = list(answer.choices or (True, False))
                options[task.exercise.id, answer.name] = rng.sample(values, len(values))
            elif kind.name not in ("plot", "function", "text"):
                numbers[task.exercise.id].append(_answer_code(kind, truth[answer.name]))
    counts = {key: len(values) for key, values in options.items()}
    for _ in range(3):
        work = {exercise: "\n".join(lines) for exercise, lines in numbers.items()}
        for (exercise, name), values in options.items():
            work[exercise] = f"{work.get(exercise, '')}\n{name} = {values[0]!r}"
        files = {"a.ipynb": notebook_json(filled(released_cells(hw1, student.id), work)).encode()}
        grade_stored(hw1, [store(hw1, Arrival("a", student.key, "a.ipynb", files), now())], engine)
        marks = [m for m in grade_of(hw1, student).marks if (m.exercise, m.name) in options]
        for mark in marks:
            if not mark.points and len(values := options[mark.exercise, mark.name]) > 1:
                del values[0]
    return [(m.kind, counts[m.exercise, m.name], bool(m.points)) for m in marks]


@pytest.mark.slow
@pytest.mark.parametrize("has_rule", [False, True])
def test_three_attempts_are_worth_one_guess(tmp_path, warm_engine, monkeypatch, has_rule):
    if not has_rule:
        monkeypatch.setattr(attempts, "with_earlier_choices", lambda _, attempt, *__: attempt)
    hw1 = make_course(tmp_path / "course", STUDENTS, f"exercises = {list(Bank().ids())}")
    generate(hw1)
    found = [each for student in hw1.students for each in guess(hw1, student, warm_engine)]
    for kind in ("yes_no", "choice", ""):
        some = [each for each in found if kind in each[0]]
        won = sum(has_won for *_, has_won in some) / len(some)
        chance = sum(1 / count for _, count, _ in some) / len(some)
        print(f"{kind or 'all'}: {won:.1%} of {len(some)}; one guess wins {chance:.1%}")
    assert abs(won - chance) < 0.06 if has_rule else won > 0.9
