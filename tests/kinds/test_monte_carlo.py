"""Right runs pass with any seed, and the usual errors do not."""

from collections import Counter

import emcee
import numpy as np
import pytest
from scipy import stats

from generator.bank import Bank
from generator.drawing import practice_task
from generator.errors import AuthorError
from grader.authoring.vetting.cases import Case
from tests.kinds.lab import course_for, edit, example, marker
from tests.support import invoke, write_exercise

pytestmark = pytest.mark.usefixtures("engines_opened")

CHAIN = """
import emcee

@data
def line(rng):
    x = np.linspace(0, 10, 25)
    return {"x": x, "y": rng.normal(rng.uniform(1, 4) * x + rng.uniform(-5, 5), 1).round(3)}

@step
def chain(line, rng):
    x, y = line["x"], line["y"]
    log_p = lambda p: -0.5 * ((y - p[:, :1] * x - p[:, 1:]) ** 2).sum(axis=1)
    sampler = emcee.EnsembleSampler(32, 2, log_p, vectorize=True)
    sampler.run_mcmc(rng.normal(10, 1, (32, 2)), 1000)
    return sampler.get_chain(discard=200, flat=True)

@answer
def slope(chain):
    "The median."
    return np.median(chain[:, 0])

@answer
def spread(chain):
    "The standard deviation."
    return chain[:, 0].std()

@answer
def interval(chain):
    "The 95% interval."
    return np.percentile(chain[:, 0], [2.5, 97.5])
"""


def bootstrap(table, rng, size=60, replace=True, ends=(2.5, 97.5)):
    minutes = table["waits"]["minutes"]
    if replace:
        means = minutes[rng.integers(60, size=(5000, size))].mean(axis=1)
    else:
        means = rng.permuted(np.tile(minutes, (5000, 1)), axis=1)[:, :size].mean(axis=1)
    return {"means": means.tolist(), "interval": np.percentile(means, ends).tolist()}


def mcmc(table, rng, size=25, burn=200, ends=(2.5, 97.5)):
    design = np.column_stack([table["line"]["x"], np.ones(25)])[:size]
    y = table["line"]["y"][:size]
    sampler = emcee.EnsembleSampler(
        32, 2, lambda p: -((p @ design.T - y) ** 2).sum(axis=1) / 2, vectorize=True
    )
    sampler.random_state = np.random.RandomState(rng.integers(2**32)).get_state()
    sampler.run_mcmc(10 + rng.standard_normal((32, 2)), 1000)
    slopes = sampler.get_chain(discard=burn, flat=True)[:, 0]
    interval = np.percentile(slopes, ends).tolist()
    return {"slope": float(np.median(slopes)), "spread": float(slopes.std()), "interval": interval}


def losses(exercise, procedure, errors, variants, runs):
    """How many runs lose points: right ones, then one of each error for each variant."""
    rng, lost = np.random.default_rng(2027), Counter()
    for seed in range(variants):
        case = Case("", practice_task(exercise, f"fresh{seed}"))
        for name, options in [*[("right", {})] * runs, *errors.items()]:
            judged = case.judge(procedure(case.truth, rng, **options))
            lost[name] += any(each.credit < 1 for each in judged.values())
    print(f"{exercise.id}: {variants * runs} right runs, {variants} of each error: {dict(lost)}")
    return lost


@pytest.mark.parametrize(
    ("variants", "runs"), [(3, 20), pytest.param(100, 10, marks=pytest.mark.slow)]
)
def test_a_bootstrap(tmp_path, variants, runs):
    exercise = Bank(example("monte-carlo", tmp_path)[0]).load("waiting")
    errors = {
        "half the size": {"size": 30},
        "a size of 100": {"size": 100},
        "no replacement": {"replace": False},
        "90%": {"ends": (5, 95)},
    }
    lost = losses(exercise, bootstrap, errors, variants, runs)
    assert lost.pop("right") <= 2 * variants * runs // 1000
    assert set(lost.values()) == {variants}


@pytest.mark.parametrize(
    ("variants", "runs"), [(1, 3), pytest.param(50, 20, marks=pytest.mark.slow)]
)
def test_a_chain(tmp_path, variants, runs):
    statement = '# A line\n{{ ask("slope", "spread", "interval") }}'
    exercise = write_exercise(tmp_path, "chain", CHAIN, statement)
    errors = {"no burn-in": {"burn": 0}, "half the data": {"size": 12}, "68%": {"ends": (16, 84)}}
    lost = losses(exercise, mcmc, errors, variants, runs)
    assert lost.pop("right") <= 2 * variants * runs // 1000
    assert set(lost.values()) == {variants}


def test_the_frozen_value_is_the_true_one_and_stays(tmp_path):
    root, _ = example("monte-carlo", tmp_path)
    truth = practice_task(Bank(root).load("waiting"), "1").solve()
    outside = stats.bootstrap(
        (truth["waits"]["minutes"],), np.mean, method="percentile", n_resamples=10**5, rng=0
    )
    assert truth["interval"] == pytest.approx(outside.confidence_interval, rel=3e-3)
    invoke(root, "generate", "hw1")
    before = invoke(root, "show", "hw1", "001").output
    edit(root / "solutions/waiting.py", "points=2", "points=3")
    invoke(root, "regrade", "hw1", "--yes")
    assert invoke(root, "show", "hw1", "001").output.split("==")[1] == before.split("==")[1]


def test_a_named_mistake_is_followed_through(tmp_path, warm_engine):
    root, work = example("monte-carlo", tmp_path)
    marks = marker(root, "waiting", warm_engine)(work.replace("len(minutes)", "30"), "marks")
    assert (marks["means"].mistake, marks["interval"].verdict) == ("half_size", "carried")


@pytest.mark.parametrize("slip", [("quantile", "percentile"), ("0.025, 0.975", "0.05, 0.95")])
def test_the_wrong_percentile_gets_its_line(tmp_path, warm_engine, slip):
    root, work = example("monte-carlo", tmp_path)
    marks = marker(root, "waiting", warm_engine)(work.replace(*slip))
    assert (marks["means"].points, marks["interval"].points) == (2, 0)
    assert slip[1] in marks["interval"].slip.code


@pytest.mark.parametrize(
    "source",
    [
        "np.random.default_rng(42)",
        "np.random.default_rng(SEED)",
        "np.random.default_rng()",
        "np.random.RandomState(1)",
        "np.random",
        "(np.random.seed(3) or np.random)",
    ],
)
def test_undeclared_randomness_is_refused(tmp_path, source):
    root = course_for("boot", tmp_path)
    solution = f"""
    SEED = 7

    @data
    def waits(rng):
        return {{"minutes": rng.gamma(3, rng.uniform(1, 6), 30)}}

    @step
    def means(waits):
        return {source}.choice(waits["minutes"], (500, 30)).mean(axis=1)

    @answer
    def error(means):
        "The standard error."
        return means.std()
    """
    write_exercise(root, "boot", solution, '# Boot\n{{ ask("error") }}')
    for words in (["generate", "hw1"], ["vet", "boot", "--variants", 2]):
        result = invoke(root, *words)
        assert result.exit_code == 1
        assert "means uses random numbers that do not come from `rng`" in result.output


@pytest.mark.parametrize(("size", "points"), [(60, 2), (30, 0)])
@pytest.mark.parametrize("form", ["", ".tolist()"])
def test_a_sample_may_be_far_longer(tmp_path, warm_engine, size, points, form):
    marks = marker(example("monte-carlo", tmp_path)[0], "waiting", warm_engine)(
        'import numpy as np, pandas as pd\nminutes = pd.read_csv("waits.csv").minutes\n'
        f"means = np.sort(np.random.choice(minutes, (100_000, {size})).mean(axis=1)){form}"
    )
    assert marks["means"].points == points


WALK = """
@data
def gaps(rng):
    return {"minutes": rng.gamma(3, 2, 40).round(2)}

@answer
def walk(gaps, rng):
    "After each of 100 steps."
    return (rng.choice(gaps["minutes"], 100) - %s).cumsum()
"""


def test_a_running_total_keeps_its_order(tmp_path, warm_engine):
    write_exercise(tmp_path, "walk", WALK % 0, '# Walk\n{{ ask("walk") }}')
    marks = marker(tmp_path, "walk", warm_engine)
    work = 'import numpy as np, pandas as pd\nm = pd.read_csv("gaps.csv").minutes\n'
    work += "walk = np.random.choice(m, 100).cumsum()"
    assert (marks(work)["walk"].points, marks(work + "[::-1]")["walk"].points) == (1, 0)


def test_a_sample_that_anything_would_match_is_refused(tmp_path):
    solution = WALK % 'gaps["minutes"].mean()'
    exercise = write_exercise(tmp_path, "walk", solution, '# Walk\n{{ ask("walk") }}')
    with pytest.raises(AuthorError, match="invented sample"):
        practice_task(exercise, "1")
