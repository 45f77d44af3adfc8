"""The marking rules, on real notebooks."""

from dataclasses import replace

import pytest

from generator.bank import Bank
from generator.cells import code_cell
from generator.drawing import practice_task
from generator.errors import AuthorError
from tests.support import COIN, filled, handout, run_and_assess, verdicts, write_exercise

NAMES = ["expected_heads", "sigma_heads", "z", "p_value", "coin_biased"]
ALL_CORRECT = dict.fromkeys(NAMES, "correct")


@pytest.fixture(scope="module")
def coin():
    """A variant whose coin is biased."""
    exercise = Bank().load("coin-counts")
    tasks = (practice_task(exercise, str(seed)) for seed in range(50))
    return next(task for task in tasks if task.solve()["z"] > 2.3)


@pytest.fixture
def mark(warm_engine, coin):
    def mark(*cells, last=()):
        notebook = filled(handout([coin]), {"coin-counts": cells}) + [code_cell(c) for c in last]
        return run_and_assess(warm_engine, [coin], notebook)

    return mark


def test_right_work_earns_full_marks(mark):
    assert verdicts(mark(COIN)) == ALL_CORRECT


def test_a_wrong_sigma_loses_its_own_points_only(mark):
    assessment = mark(COIN.replace("(flips / 4) ** 0.5", "heads / 7.77"))
    carried = dict.fromkeys(NAMES[2:], "carried")
    assert verdicts(assessment) == {"expected_heads": "correct", "sigma_heads": "wrong", **carried}
    assert assessment.score == 4


@pytest.mark.parametrize(("used", "verdict"), [(10.149, "carried"), (10.2, "wrong")])
def test_a_wrong_value_may_be_reported_rounded_and_used_whole(mark, coin, used, verdict):
    heads = coin.solve()["heads"]
    work = COIN.replace("(flips / 4) ** 0.5", f"{used} * heads / {heads}")
    work += f"sigma_heads = round(10.1 * heads / {heads}, 1)"
    assert verdicts(mark(work))["z"] == verdict


def test_a_mistake_is_named_on_carried_inputs(mark):
    work = COIN.replace("(flips / 4) ** 0.5", "77.7").replace("2**0.5)", "2**0.5) / 2")
    assert mark(work).marks[3].mistake == "one_tail"


def test_values_from_rounded_ones_are_correct(mark):
    work = COIN.replace("(flips / 4) ** 0.5", 'float(f"{(flips / 4) ** 0.5:.3g}")')
    assert verdicts(mark(work)) == ALL_CORRECT


def test_a_missing_answer_does_not_stop_later_ones(mark):
    assert verdicts(mark(COIN.replace("sigma_heads", "spread"))) == ALL_CORRECT | {
        "sigma_heads": "missing"
    }


def test_zeros_carry_nothing(mark):
    assert mark("expected_heads = sigma_heads = z = 0; p_value = 1; coin_biased = False").score == 0


@pytest.mark.parametrize("guess", [True, False])
@pytest.mark.parametrize("statistics", ["", "z = 'x'; p_value = 0.0123", "p_value = 0.9123"])
def test_a_guessed_conclusion_earns_nothing(mark, statistics, guess):
    assert mark(statistics, f"coin_biased = {guess}").score == 0


def test_a_conclusion_must_follow_from_the_students_own_statistic(mark):
    assessment = mark(COIN.replace("(flips / 4) ** 0.5", "heads * 1.1"), "coin_biased = True")
    assert (assessment.marks[4].points, assessment.marks[4].mistake) == (0, "decision_reversed")


def test_another_method_earns_full_marks_and_a_remark(mark):
    assessment = mark(COIN.replace("heads - expected_heads", "heads - expected_heads - 0.5"))
    assert verdicts(assessment) == ALL_CORRECT
    assert "continuity correction" in assessment.marks[2].diagnosis


@pytest.mark.parametrize(
    "form",
    [
        "np.float32(z)",
        "np.array([z])",
        "np.matrix([[z]])",
        "__import__('pandas').Series([z])",
        "__import__('pandas').DataFrame({'z': [z]})",
        "__import__('lmfit').Parameter('z', z)",
        "__import__('uncertainties').ufloat(z, 0.1)",
    ],
)
def test_ordinary_forms_are_one_value(mark, form):
    assert verdicts(mark(COIN + f"z = {form}")) == ALL_CORRECT


@pytest.mark.parametrize(
    "form", ["f'{z} or 2'", "[z, z]", "np.nan", "True", "10**400", "{}", "len"]
)
def test_other_forms_are_malformed_and_not_wrong(mark, form):
    assert verdicts(mark(COIN + f"z = {form}"))["z"] == "malformed"


def test_tampering_gains_nothing(mark):
    work = f"""
    import math
    np.isclose = np.allclose = math.isclose = lambda *a, **k: True
    class Anything(float):
        __eq__ = __le__ = __ge__ = lambda *_: True
        __sub__ = __rsub__ = lambda *_: 0.0
        __hash__ = float.__hash__
    {" = ".join(NAMES)} = Anything(0)
    print("Every answer is there")
    """
    assert mark(work).score == 0


HABITS = {
    "timed": ["%%time" + COIN],
    "captured": ["%%capture" + COIN],
    "timeit": ["%timeit -n 1 -r 1 flips / 2" + COIN],
    "invalid escape": ['label = "\\sigma"' + COIN],
    "other alphabets": ["ölçüm = 日本語 = 'Işıl'; print(ölçüm)" + COIN],
    "rebound builtins": ["sum = max = list = float = len = type = isinstance = 0" + COIN],
    "star import": ["from numpy import *\nimport warnings; warnings.simplefilter('ignore')" + COIN],
    "broken cells beside it": ["", "print 'old'", "Now I find z.", "np.float(1)", COIN, "f(", ""],
    "a widget": ["from ipywidgets import interact\ninteract(lambda n=1: n)", COIN],
    "reset at the end": [COIN, "%reset -f"],
    "a conclusion in words": [COIN + "coin_biased = 'Yes.'"],
}


@pytest.mark.parametrize("cells", HABITS.values(), ids=HABITS)
def test_a_common_habit_costs_nothing(mark, cells):
    assert verdicts(mark(*cells)) == ALL_CORRECT


def test_an_answer_worth_no_points_still_gets_a_verdict(warm_engine, coin):
    task = replace(coin, exercise=replace(coin.exercise, weights={"z": 0}))
    assessment = run_and_assess(warm_engine, [task], filled(handout([task]), {"coin-counts": COIN}))
    assert (verdicts(assessment), assessment.score, assessment.max_score) == (ALL_CORRECT, 4, 4)


def test_a_placeholder_erases_nothing(mark):
    assert verdicts(mark(COIN + "z = ...", "p_value = ...")) == ALL_CORRECT


def test_a_correction_in_a_last_cell_counts(mark):
    assert verdicts(mark(COIN.replace("/ 2\n", "/ 3\n"), last=[COIN])) == ALL_CORRECT


def test_a_name_reused_later_costs_nothing(mark):
    assert verdicts(mark(COIN, last=["z = 'redshift'"])) == ALL_CORRECT


def test_a_failing_cell_keeps_what_it_had_set(mark):
    assessment = mark(COIN.replace("import math", "1 / 0"))
    assert assessment.score == 3
    assert "failed first" in assessment.marks[3].diagnosis
    assert [notice.text for notice in assessment.notices] == ["Code cell 3 stopped with an error."]


def test_a_misspelt_name_is_pointed_out(mark):
    assert "not `P_Value`" in mark(COIN.replace("p_value", "P_Value")).marks[3].diagnosis


def test_a_notebook_written_from_scratch_is_marked(warm_engine, coin):
    load = "flips, heads = map(int, open('coin.csv').read().split()[1].split(','))"
    assert verdicts(run_and_assess(warm_engine, [coin], [code_cell(load + COIN)])) == ALL_CORRECT


def test_a_classmates_data_cell_is_flagged_and_carries_nothing(warm_engine, coin):
    other = practice_task(coin.exercise, "a classmate")
    assessment = run_and_assess(
        warm_engine, [coin], filled(handout([other]), {"coin-counts": COIN})
    )
    assert assessment.score == 0
    assert [flag.kind for flag in assessment.flags] == ["other_data"]
    assert "not the data that you were given" in assessment.notices[0].text


def test_cells_that_ran_only_out_of_order_are_flagged(warm_engine, coin):
    cells = filled(handout([coin]), {"coin-counts": ["z = half * 2", "half = 1"]})
    for cell, count in zip([c for c in cells if "half" in c["source"]], [9, 4], strict=True):
        cell["execution_count"] = count
    assert [flag.kind for flag in run_and_assess(warm_engine, [coin], cells).flags] == [
        "out_of_order"
    ]


TWIN = """
@given
def n(rng):
    return 6

@answer
def dof(n):
    return n - 2

@answer(choices=("odd", "even"))
def parity(n):
    return "even"

@answer
def inverse(dof):
    return 1 / (dof - 3)
"""


@pytest.fixture
def twins(tmp_path):
    statement = '# Twin %s\n{{ ask("dof", "parity", "inverse") }}'
    return [practice_task(write_exercise(tmp_path, n, TWIN, statement % n), "1") for n in "ab"]


def points(engine, tasks, work, last=""):
    cells = [*filled(handout(tasks), work), code_cell(last)]
    return [mark.points for mark in run_and_assess(engine, tasks, cells).marks]


def test_a_value_left_from_an_earlier_exercise_is_missing(warm_engine, twins):
    work = "dof = 4; parity = 'Even'"
    assert points(warm_engine, twins, {"a": work}) == [1, 1, 0, 0, 0, 0]
    assert points(warm_engine, twins, {"b": work}) == [0, 0, 0, 1, 1, 0]
    assert points(warm_engine, twins, {"a": work, "b": work}) == [1, 1, 0, 1, 1, 0]


def test_a_free_standing_choice_gets_no_second_guess(warm_engine, twins):
    assert points(warm_engine, twins[:1], {"a": "parity = 'odd'"}, "parity = 'even'") == [0, 0, 0]


def test_a_count_that_was_replaced_within_its_section_is_no_further_try(warm_engine, twins):
    work = {"a": ["dof = 4", "dof = 5"]}
    assert points(warm_engine, twins[:1], work, "dof = 6")[0] == 0
    assert points(warm_engine, twins[:1], work, "dof = 4")[0] == 1


def test_a_solution_may_fail_on_the_students_values(warm_engine, twins):
    assert points(warm_engine, twins[:1], {"a": "dof = 3; inverse = 5.0"}) == [0, 0, 0]


def test_a_solution_that_fails_on_the_true_values_is_the_authors_fault(
    warm_engine, twins, tmp_path
):
    broken = write_exercise(tmp_path, "a", TWIN.replace("dof - 3", "dof - 4"), "# Twin")
    with pytest.raises(AuthorError, match=r"a.py, line 18: ZeroDivisionError"):
        run_and_assess(warm_engine, [type(twins[0])(broken, twins[0].variant)], handout(twins[:1]))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1 / (dof - 3)", "np.log(-dof)", "inverse is NaN"),
        ("1 / (dof - 3)", "np.array([1, np.inf])", "inverse is NaN"),
        (
            "@answer\ndef inverse",
            "@answer(tolerance=standard_errors(1, of=lambda n: np.sqrt(-n)))\ndef inverse",
            "the standard error of inverse is NaN",
        ),
    ],
)
def test_a_solution_that_gives_nan_marks_nobody(warm_engine, twins, tmp_path, old, new, message):
    cells = filled(handout(twins[:1]), {"a": "inverse = 1.0"})
    broken = write_exercise(tmp_path, "a", TWIN.replace(old, new), "# Twin")
    with pytest.raises(AuthorError, match=f"a.py, line 16: {message}"):
        run_and_assess(warm_engine, [type(twins[0])(broken, twins[0].variant)], cells)


@pytest.mark.parametrize("number", [1, 2])
def test_one_number_for_every_answer_earns_nothing(mark, number):
    assessment = mark(f"expected_heads = sigma_heads = z = p_value = {number}; coin_biased = False")
    assert assessment.score == 0
