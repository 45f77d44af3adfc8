"""Follow-through is for real attempts, and the twin run tells which those are."""

import pytest

from generator.bank import Bank
from generator.drawing import practice_task
from generator.twin import twin_of
from tests.support import COIN, filled, handout, run_and_assess, verdicts, write_exercise

SOLUTION = """
@given
def mass(rng):
    return int(rng.integers(21, 99))

@data
def drops(%s):
    return {"speed": (%s.gamma(3, 4.4, 12)).round(3)}

@answer
def mean(drops):
    return drops["speed"].mean()

@mean.mistake
def median(drops):
    "The median."
    return np.median(drops["speed"])

@answer
def energy(mean, mass):
    return mass * mean**2 / 2

@answer
def power(energy):
    return energy / 7

@answer
def is_strong(power):
    return power > 100
"""
STATEMENT = '# Drops\n\n{{ mass }}\n\n{{ ask("mean", "energy", "power", "is_strong") }}'
LOAD = 'import numpy as np\nspeed = np.loadtxt("drops.csv", skiprows=1)\n'
REST = "\nenergy = {mass} * mean**2 / 2\npower = energy / 7\nis_strong = power > 100"
UNEXPLAINED = "mean = np.percentile(speed, 83) * 1.371"


class Counting:
    def __init__(self, engine):
        self.engine, self.jobs = engine, []

    def run(self, job):
        self.jobs.append(job)
        return self.engine.run(job)


@pytest.fixture(scope="module", params=["drawn", "the same for all"])
def task(request, tmp_path_factory):
    rng = ("rng", "rng") if request.param == "drawn" else ("", "np.random.default_rng(5)")
    root = tmp_path_factory.mktemp("drops")
    return practice_task(write_exercise(root, "drops", SOLUTION % rng, STATEMENT), "1")


@pytest.fixture
def mark(warm_engine, task):
    def mark(first, rest=REST, engine=warm_engine):
        truth = task.solve()
        known = {
            "mass": truth["mass"],
            "mean": truth["mean"],
            "speed": truth["drops"]["speed"].tolist(),
        }
        known["median"] = float(sum(sorted(known["speed"])[5:7]) / 2)
        work = (LOAD + first + rest).format(**known)
        return run_and_assess(engine, [task], filled(handout([task]), {"drops": work}))

    return mark


@pytest.mark.parametrize(
    "first",
    [
        pytest.param(UNEXPLAINED, id="worked out from the data"),
        pytest.param("mean = {median}", id="a named mistake, typed"),
        pytest.param("mean = float(f'{{{mean}:.2g}}')", id="a rounding, typed"),
        pytest.param("mean = np.array({speed}).sum() / 11", id="a slip on pasted data"),
        pytest.param("mean = np.percentile({speed}, 83) * 1.371", id="pasted data"),
        pytest.param(f"assert speed.tolist() == {{speed}}\n{UNEXPLAINED}", id="fails on the twin"),
    ],
)
def test_a_real_attempt_is_followed_through(mark, first):
    assert [each.points for each in mark(first).marks] == [0, 1, 1, 1]


@pytest.mark.parametrize(
    "first",
    [
        "mean = 17.3",
        "mean = '17.3'",
        "mean = 8.65 * 2",
        "mean = 17.3 + 0 * speed.sum()",
        "mean = 17 + np.random.rand()",
        "mean = 17 + np.random.default_rng().random()",
    ],
)
def test_nothing_follows_from_an_invented_number(mark, first):
    assessment = mark(first + "\nmean = float(mean)")
    assert assessment.score == 0
    assert "follows from your `mean`" in assessment.marks[1].diagnosis


def test_a_typed_value_does_not_follow_from_an_unexplained_one(mark, task):
    energy = mark(UNEXPLAINED).marks[1].submitted
    assessment = mark(UNEXPLAINED, f"\nenergy = {energy}\npower = energy / 7")
    assert assessment.score == 0
    assert "if your notebook worked it out" in assessment.marks[1].diagnosis


def test_a_named_mistake_on_an_invented_number_starts_no_chain(warm_engine):
    task = practice_task(Bank().load("coin-counts"), "1")
    work = COIN.replace("(flips / 4) ** 0.5", "77.7").replace(
        "heads - expected_heads", "expected_heads - heads"
    )
    marks = run_and_assess(
        warm_engine, [task], filled(handout([task]), {"coin-counts": work})
    ).marks
    assert marks[2].mistake == "sign_reversed"
    assert [each.points for each in marks] == [1, 0, 0, 0, 0]


def test_right_values_from_a_calculator_keep_full_marks_and_run_once(mark, warm_engine):
    engine = Counting(warm_engine)
    assert set(verdicts(mark("mean = {mean}", engine=engine)).values()) == {"correct"}
    assert len(engine.jobs) == 1


def test_staff_are_told_of_typed_numbers(mark):
    (flag,) = mark("mean = 17.3").flags
    assert (flag.kind, flag.detail[-10:]) == ("typed_answers", "drops.mean")


def test_the_twin_keeps_the_givens_and_the_size_but_not_the_data(task):
    own, twin = task.variant, twin_of(task).variant
    assert twin.given == own.given
    assert len(twin.data["drops"]["speed"]) == 12
    assert twin.data != own.data
    assert twin_of(task).variant == twin


@pytest.mark.parametrize("exercise_id", Bank().ids())
def test_every_shipped_exercise_has_a_twin(exercise_id):
    task = practice_task(Bank().load(exercise_id), "1")
    assert twin_of(task).variant.files != task.variant.files


@pytest.mark.parametrize(
    ("exercise_id", "cell"),
    [
        (
            "coin-counts",
            "expected_heads=heads-20; sigma_heads=10; z=2; p_value=.0455; coin_biased=True",
        ),
        (
            "meteor-nights",
            "chi2_counts=2; p_counts=1; counts_differ=False\n"
            "chi2_shapes=1.5; p_shapes=1; shapes_differ=False",
        ),
        (
            "leavitt-law",
            "sums = sx, sy, sxx, sxy, syy = 1, 2, 3, 4, 50\nn = len(magnitude)\n"
            "pl_slope = (n * sxy - sx * sy) / (n * sxx - sx**2)\n"
            "pl_intercept = (sy - pl_slope * sx) / n",
        ),
    ],
)
def test_a_cell_that_is_passed_round_a_class_earns_nothing(warm_engine, exercise_id, cell):
    task = practice_task(Bank().load(exercise_id), "2")
    assert (
        run_and_assess(warm_engine, [task], filled(handout([task]), {exercise_id: cell})).score == 0
    )


def cells_marked(engine, task, *cells):
    return run_and_assess(engine, [task], filled(handout([task]), {"drops": list(cells)})).marks


@pytest.mark.parametrize("digits", [".4g", ".17g"])
@pytest.mark.parametrize(
    ("working", "line"),
    [
        ("own = speed.sum() / 11\nprint(own)", "own = speed.sum() / 11"),
        ("speed.sum() / 11", None),
    ],
)
def test_results_that_were_shown_and_typed_in_are_followed_through(
    warm_engine, task, digits, working, line
):
    truth = task.solve()
    mean = float(format(truth["drops"]["speed"].sum() / 11, digits))
    energy = truth["mass"] * mean**2 / 2
    marks = cells_marked(
        warm_engine,
        task,
        LOAD + working,
        f"mean = {mean}\nprint({truth['mass']} * mean**2 / 2)",
        f"energy = {energy:{digits}}\npower = energy / 7\nis_strong = power > 100",
    )
    assert [each.points for each in marks] == [0, 1, 1, 1]
    assert (marks[0].slip and marks[0].slip.code) == line


def test_printing_an_invented_number_does_not_work_it_out(warm_engine, task):
    rest = REST.format(mass=task.solve()["mass"])
    marks = cells_marked(warm_engine, task, LOAD + "print(17.31, speed)", "mean = 17.31" + rest)
    assert [each.points for each in marks] == [0, 0, 0, 0]


@pytest.mark.parametrize("fault", ["mistyped", "dropped", "with a decimal comma"])
def test_a_fault_in_pasted_data_is_one_slip_on_its_own_line(mark, task, fault):
    first, *others = map(str, task.solve()["drops"]["speed"].tolist())
    faulty = {"mistyped": [f"9{first}"], "dropped": []}.get(fault, [first.replace(".", ", 1")])
    marks = mark(f"v = [{', '.join(faulty + others)}]\nmean = np.mean(v)").marks
    assert [each.points for each in marks] == [0, 1, 1, 1]
    assert (marks[0].slip.kind, marks[0].slip.line) == ("data", 3)


def test_a_carried_answer_may_be_rounded_along_with_its_input(mark):
    rest = "\nenergy = {mass} * mean**2 / 2\n"
    rest += "mean, energy = (float(format(each, '.3g')) for each in (mean, energy))"
    for factor in (1.3711, 1.3733, 1.3757, 1.3781):
        assert mark(f"mean = speed.max() * {factor}", rest).marks[1].verdict == "carried"
