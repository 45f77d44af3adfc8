import numpy as np
import pytest

from generator.bank import Bank
from generator.drawing import Key, complete_variant, draw_variant
from generator.errors import AuthorError
from generator.evaluation import Task
from tests.support import write_exercise

SAMPLE = """
@data
def sample(rng):
    return {"x": rng.normal(50, 9, 5).round(2)}

@answer
def total(sample):
    return float(sample["x"].sum())
"""
STATEMENT = '# Sum\n{{ ask("total") }}'
KEY = Key("secret", "hw1", "007")


def draws(exercise, count=60):
    keys = (Key("secret", "hw1", str(number)) for number in range(count))
    return [Task(exercise, draw_variant(exercise, key)).solve() for key in keys]


def test_every_part_of_the_key_changes_the_data_and_nothing_else_does():
    exercise = Bank().load("rocket-drag")
    keys = [
        KEY,
        Key("other", "hw1", "007"),
        Key("secret", "hw2", "007"),
        Key("secret", "hw1", "7"),
        Key("secret", "hw1", "007", draw=1),
    ]
    assert len({draw_variant(exercise, key).files["rocket.csv"] for key in keys}) == len(keys)
    assert draw_variant(exercise, KEY) == draw_variant(Bank().load("rocket-drag"), KEY)


def test_another_draw_in_the_recipe_leaves_the_data_alone(tmp_path):
    before = draw_variant(write_exercise(tmp_path, "sum", SAMPLE, STATEMENT), KEY)
    extra = "@given\ndef level(rng):\n    return rng.uniform()\n"
    after = draw_variant(write_exercise(tmp_path, "sum", extra + SAMPLE, STATEMENT), KEY)
    assert after.data == before.data
    assert 0 <= after.given["level"] < 1


def test_frozen_data_survive_an_edited_recipe(tmp_path):
    frozen = draw_variant(write_exercise(tmp_path, "sum", SAMPLE, STATEMENT), KEY)
    edited = "@given\ndef level(rng):\n    return 3\n" + SAMPLE.replace("50, 9", "500, 1")
    completed = complete_variant(write_exercise(tmp_path, "sum", edited, STATEMENT), KEY, frozen)
    assert (completed.data, completed.given) == (frozen.data, {"level": 3})


def test_answers_come_from_the_file_as_handed_out(tmp_path):
    exercise = write_exercise(
        tmp_path, "sum", SAMPLE.replace(".round(2)", ".astype('f4')"), STATEMENT
    )
    task = Task(exercise, draw_variant(exercise, KEY))
    assert task.solve()["total"] == np.sum(
        [*map(float, task.variant.files["sample.csv"].split()[1:])]
    )


def test_no_decision_is_borderline_and_decisions_go_both_ways():
    truths = draws(Bank().load("coin-counts"), 300)
    assert not [truth for truth in truths if 0.045 < truth["p_value"] < 0.055]
    assert 0.3 < np.mean([truth["coin_biased"] for truth in truths]) < 0.7


def test_a_draw_in_which_a_mistake_passes_is_drawn_again(tmp_path):
    solution = """
    @given
    def n(rng):
        return int(rng.integers(1, 5))

    @answer
    def total(n):
        return n * n

    @total.mistake
    def doubled(n):
        "Doubled."
        return 2 * n
    """
    exercise = write_exercise(tmp_path, "square", solution, STATEMENT)
    assert {truth["n"] for truth in draws(exercise)} == {1, 3, 4}


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ("@condition\ndef never(sample):\n    return False", "the condition never is not met"),
        ("@answer(tolerance=P_VALUE)\ndef p(sample):\n    return 1e-9", "p-value p is below"),
        ("@answer\ndef zero(sample):\n    return 0.0", "zero is too near zero"),
        ("@answer\ndef lost(sample):\n    return np.nan", "lost is not finite"),
        (
            "@answer\ndef same(total, sample):\n    return total > sum(sample['x']) - 1",
            "same is borderline",
        ),
        ("@answer\ndef fit(total):\n    raise RuntimeError('no minimum')", "line 14.*no minimum"),
    ],
)
def test_an_exercise_with_no_fair_draw_says_why(tmp_path, extra, reason):
    exercise = write_exercise(tmp_path, "sum", f"{SAMPLE}\n{extra}", STATEMENT)
    with pytest.raises(AuthorError, match=reason):
        draw_variant(exercise, KEY)


@pytest.mark.parametrize(
    ("right", "slip", "message"),
    [
        ("def total(sample)", "def total(sampel)", r"sum.py, line 8: .*Did you mean `sample`"),
        ('sample["x"]', 'sample["y"]', r"sum.py, line 10: KeyError"),
        ("sum())", "sum()", r"sum.py, line 10: SyntaxError"),
        ("def total(sample)", "def total(total)", "need each other"),
        ('{"x": rng', '{"y": [1, 2], "x": rng', r"line 4: .*of one length"),
        ("    return float(", '    sample["x"][0] = 0\n    return float(', "line 10: .*read-only"),
        ('float(sample["x"].sum())', "object()", "returns an? object"),
    ],
)
def test_an_authors_slip_points_to_their_line(tmp_path, right, slip, message):
    with pytest.raises(AuthorError, match=message):
        draw_variant(write_exercise(tmp_path, "sum", SAMPLE.replace(right, slip), STATEMENT), KEY)
