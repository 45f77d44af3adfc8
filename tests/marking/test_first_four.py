"""The first four exercises, against independent work and the course's own figures."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from generator.bank import Bank
from generator.drawing import practice_task
from generator.evaluation import Task
from generator.variant import Variant
from grader.course.creation import FIRST_EXERCISES
from tests.marking.routes import ROUTES
from tests.support import SHARED, filled, handout, run_and_assess

EXERCISES = {each: Bank().load(each) for each in FIRST_EXERCISES}
SIZES = [4, pytest.param(200, marks=pytest.mark.slow)]


def assessments(engine, count, work, exercises):
    def one(seed):
        tasks = [practice_task(EXERCISES[each], str(seed)) for each in exercises]
        return run_and_assess(engine, tasks, filled(handout(tasks), work))

    with ThreadPoolExecutor(engine.jobs) as pool:
        return list(pool.map(one, range(count)))


@pytest.mark.parametrize("count", SIZES)
@pytest.mark.parametrize("route", ROUTES)
def test_other_correct_routes_earn_full_marks(warm_engine, route, count):
    found = assessments(warm_engine, count, ROUTES[route], ROUTES[route])
    assert [mark for each in found for mark in each.marks if mark.verdict != "correct"] == []


@pytest.mark.parametrize("count", SIZES)
@pytest.mark.parametrize("guess", [None, True, False])
def test_untouched_and_guessing_notebooks_earn_nothing(warm_engine, guess, count):
    work = {"cluster-ages": f"ages_differ = {guess}", "coin-counts": f"coin_biased = {guess}"}
    found = assessments(warm_engine, count, {} if guess is None else work, EXERCISES)
    assert {(each.score, each.max_score, each.notices) for each in found} == {(0, 24, ())}


@pytest.mark.parametrize(
    ("exercise", "slip", "name", "mistake"),
    [
        ("rocket-drag", "slope, intercept = intercept, slope", "slope", "intercept_for_slope"),
        ("rocket-drag", "slope, intercept = intercept, slope", "intercept", "slope_for_intercept"),
        ("rocket-drag", "slope = np.polyfit(force, speed, 1)[0]", "slope", "x_on_y"),
        (
            "rocket-drag",
            "slope = np.linalg.lstsq(speed[:, None], force)[0]",
            "slope",
            "no_intercept",
        ),
        ("rocket-drag", "slope_error = cov[0, 0]", "slope_error", "variance_for_error"),
        (
            "rocket-drag",
            "slope_error = np.polyfit(speed, force, 1, cov='unscaled')[1][0, 0] ** 0.5",
            "slope_error",
            "unscaled_covariance",
        ),
        ("rocket-drag", "r2 = np.corrcoef(speed, force)[0, 1]", "r2", "r_for_r2"),
        ("rocket-drag", "s_yx = np.std(force - slope * speed)", "s_yx", "divided_by_n"),
        ("rocket-drag", "power_a = 10**log_a", "power_a", "ln_undone_with_10"),
        (
            "rocket-drag",
            "from scipy.optimize import curve_fit\n"
            "power_a, power_b = curve_fit(lambda v, a, b: a * v**b, speed, force)[0]",
            "power_a",
            "direct_fit",
        ),
        ("keeling-co2", "a2, a1, a0 = np.polyfit(year, co2, 2)", "a1", "calendar_year_as_t"),
        ("keeling-co2", "a0, a2 = a2, a0", "a0", "order_reversed"),
        ("keeling-co2", "a0 = co2[0]", "a0", "first_reading"),
        (
            "keeling-co2",
            "co2_2030 = np.polyval([a2, a1, a0], 2030)",
            "co2_2030",
            "origin_forgotten",
        ),
        (
            "keeling-co2",
            "co2_2030 = np.polyval(np.polyfit(year, co2, 1), 2030)",
            "co2_2030",
            "line_used_for_2030",
        ),
        ("cluster-ages", "f_stat = 1 / f_stat", "f_stat", "f_inverted"),
        ("cluster-ages", "f_stat = ssb / sse", "f_stat", "sums_for_mean_squares"),
        (
            "cluster-ages",
            "f_critical = stats.f.ppf(0.05, k - 1, len(stars) - k)",
            "f_critical",
            "wrong_tail",
        ),
        (
            "cluster-ages",
            "p_anova = stats.f.cdf(f_stat, k - 1, len(stars) - k)",
            "p_anova",
            "cdf_for_sf",
        ),
        ("cluster-ages", "ages_differ = p_anova > 0.05", "ages_differ", "decision_reversed"),
        ("coin-counts", "sigma_heads = flips / 4", "sigma_heads", "variance_for_sigma"),
        ("coin-counts", "z = (heads - flips / 2) / (flips / 4)", "z", "divided_by_variance"),
        ("coin-counts", "p_value = stats.norm.sf(abs(z))", "p_value", "one_tail"),
    ],
)
@pytest.mark.parametrize("count", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_a_planted_mistake_is_named(warm_engine, count, exercise, slip, name, mistake):
    found = assessments(
        warm_engine, count, {exercise: ROUTES["polyfit"][exercise] + slip}, [exercise]
    )
    assert {mark.mistake for each in found for mark in each.marks if mark.name == name} == {mistake}


@pytest.fixture(scope="module")
def examples():
    path = SHARED / "course" / "worked-examples.json"
    if not path.exists():
        pytest.skip(f"the course's worked examples are not at {path}")
    return {each["id"]: each for each in json.loads(path.read_text(encoding="utf-8"))}


def assert_reproduces(example, exercise, data, names):
    truth = Task(EXERCISES[exercise], Variant(data)).solve()
    published = {ours: example["values"][theirs]["value"] for ours, theirs in names.items()}
    assert {name: truth[name] for name in names} == pytest.approx(published, rel=1e-11)


def test_rocket_drag_reproduces_the_course(examples):
    given = examples["rocket-line"]["data"]
    data = {"rocket": {"speed": given["x"], "force": given["y"]}}
    line = {"slope": "a1", "intercept": "a0", "slope_error": "a1_stderr", "r2": "r2", "s_yx": "Syx"}
    assert_reproduces(examples["rocket-line"], "rocket-drag", data, line)
    power = {"power_a": "alpha", "power_b": "beta"}
    assert_reproduces(examples["rocket-power-law"], "rocket-drag", data, power)


def test_keeling_co2_reproduces_the_course(examples):
    given = examples["keeling-curve"]["data"]
    data = {"keeling": {"year": [1960 + t for t in given["t"]], "co2": given["co2_ppm"]}}
    names = {each: f"parabola_{each}" for each in ("a0", "a1", "a2", "co2_2005", "co2_2030")}
    assert_reproduces(
        examples["keeling-curve"], "keeling-co2", data, names | {"f_curvature": "nested_F"}
    )


def test_cluster_ages_reproduces_the_course(examples):
    groups = examples["cluster-ages"]["data"]["ages_gyr"]
    cluster, age = zip(
        *((str(i), age) for i, ages in enumerate(groups) for age in ages), strict=True
    )
    names = {"ssb": "SSB", "sse": "SSE", "f_stat": "F", "p_anova": "p"}
    names |= {"f_critical": "F_critical_0.05", "ages_differ": "reject_at_0.05"}
    assert_reproduces(
        examples["cluster-ages"],
        "cluster-ages",
        {"clusters": {"cluster": cluster, "age": age}},
        names,
    )


def test_coin_counts_reproduces_the_courses_count_test(examples):
    """The course's count has p = 1/4, so a coin cannot share its data, only its z."""
    values = examples["hot-stars"]["values"]
    truth = Task(
        EXERCISES["coin-counts"], Variant({"coin": {"flips": [90], "heads": [55]}})
    ).solve()
    published = [values[name]["value"] for name in ("sigma", "z", "p_two_sided", "reject_at_0.05")]
    ours = [truth[name] for name in ("sigma_heads", "z", "p_value", "coin_biased")]
    assert ours == pytest.approx(published, rel=1e-11)
