"""The other ways in which pandas gives the same table, and what no table could settle."""

import pytest

from generator.drawing import practice_task
from generator.unmarkable import why_unmarkable
from tests.kinds.lab import marker
from tests.support import write_exercise

SALES = """
import pandas as pd

@data
def sales(rng):
    return pd.DataFrame({
        "day": pd.date_range("2024-01-01", periods=40, freq="3D").strftime("%Y-%m-%d"),
        "city": rng.permutation(["Oslo", "Lima"] * 12 + ["Rome", "Bern"] * 8),
        "zip": ["01234", "06100"] * 20,
        "kind": rng.choice(list("abcd"), 40),
        "amount": rng.uniform(1, 90, 40).round(3),
    })
"""
ANSWERS = {
    "two": 'sales.groupby(["city", "kind"]).amount.sum()',
    "monthly": 'sales.groupby(pd.to_datetime(sales.day).dt.to_period("M")).amount.sum()',
    "ends": 'sales.set_index(pd.to_datetime(sales.day)).amount.resample("ME").sum()',
    "bands": "pd.cut(sales.amount, [0, 30, 60, 90]).value_counts()",
    "summary": 'sales.groupby("city").amount.agg(["mean", "std"])',
    "wide": 'sales.pivot_table("amount", "city", "zip")',
    "top": 'sales.nlargest(5, "amount")[["city", "amount"]]',
    "counts": "sales.city.value_counts()",
    "mask": "(sales.amount > 45).to_numpy()",
    "total": "sales.amount[mask].sum()",
}
READ = (
    'import pandas as pd\nd = pd.read_csv("sales.csv", parse_dates=["day"], dtype={"zip": str})\n'
)


def exercise_of(root, answers):
    parts = [
        f"@answer(ordered={True if name in ('top', 'counts') else None})\n"
        f"def {name}({', '.join(n for n in ('sales', 'mask') if n in code)}):\n"
        f'    "What is asked."\n    return {code}\n'
        for name, code in answers.items()
    ]
    statement = "# Sales\n{{ ask(" + ", ".join(map(repr, answers)) + ") }}"
    return write_exercise(root, "sales", SALES + "\n".join(parts), statement)


@pytest.fixture(scope="module")
def shop(tmp_path_factory, warm_engine):
    exercise_of(root := tmp_path_factory.mktemp("c"), ANSWERS)
    return marker(root, "sales", warm_engine)


@pytest.mark.parametrize(
    ("name", "code", "points"),
    [
        ("two", 'd.groupby(["kind", "city"]).amount.sum()', 1),
        ("two", 'd.groupby(["kind", "city"]).amount.sum().to_dict()', 1),
        ("two", 'd.pivot_table("amount", "kind", "city", "sum")', 1),
        ("two", 'd.pivot_table("amount", "city", "kind", "mean")', 0),
        ("monthly", 'd.resample("ME", on="day").amount.sum()', 1),
        ("monthly", 'd.resample("MS", on="day").amount.sum()', 1),
        ("monthly", 'd.resample("MS", on="day").amount.sum().shift(freq="MS")', 0),
        ("ends", 'd.groupby(d.day.dt.to_period("M")).amount.sum()', 1),
        ("bands", "pd.cut(d.amount, [0.0, 30.0, 60.0, 90.0]).value_counts()", 1),
        ("summary", 'd.groupby("city").agg({"amount": ["mean", "std"]})', 1),
        ("summary", 'd.groupby("city").amount.agg(amount_std="std", amount_mean="mean")', 1),
        ("summary", 'd.groupby("city").amount.agg(amount_std="mean", amount_mean="std")', 0),
        ("wide", 'd.pivot_table("amount", "city", "zip")', 1),
        ("top", 'd.set_index("city").amount.nlargest(5)', 1),
        ("counts", 'd.city.value_counts()[["Oslo", "Lima", "Rome", "Bern"]]', 1),
        ("counts", 'd.city.value_counts()[["Lima", "Oslo", "Bern", "Rome"]]', 1),
        ("counts", 'd.city.value_counts()[["Lima", "Bern", "Oslo", "Rome"]]', 0),
        ("mask", "d.amount > 45", 1),
        ("mask", "(d.amount > 45) * 1", 1),
        ("mask", "d.amount < 45", 0),
        ("total", "d.amount[(mask := d.amount > 30)].sum()", 1),
    ],
)
def test_a_form(shop, name, code, points):
    mark = shop(f"{READ}{name} = {code}")[name]
    assert mark.points == points, mark.diagnosis


@pytest.mark.parametrize("counted", ["sales.kind.value_counts()", 'sales.groupby("kind").size()'])
def test_a_name_never_rests_on_a_tie(tmp_path, counted):
    exercise = exercise_of(tmp_path, {"commonest": f"{counted}.idxmax()"})
    for seed in range(25):
        counts = practice_task(exercise, str(seed)).solve()["sales"].kind.value_counts()
        assert counts.iloc[0] > counts.iloc[1]


def test_a_tie_in_every_draw_is_left_to_a_person(tmp_path, warm_engine):
    exercise_of(tmp_path, {"commonest": 'sales.groupby("city").size().idxmax()'})
    marks = marker(tmp_path, "sales", warm_engine)
    found = [marks(f'commonest = "{e}"')["commonest"].points for e in ("Lima", "Oslo", "Rome")]
    assert found == [1, None, 0]


def test_a_name_may_rest_on_the_order_of_rows(tmp_path):
    truth = practice_task(exercise_of(tmp_path, {"first": "sales.kind[0]"}), "1").solve()
    assert truth["first"] in "abcd"


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ('sales.pivot_table("amount", "city", "kind")[sales.kind[:2].unique()]', "change with"),
        ("sales.amount.to_numpy().repeat(2000)", "45,000"),
    ],
)
def test_what_cannot_be_asked_is_refused(tmp_path, code, said):
    assert said in why_unmarkable(practice_task(exercise_of(tmp_path, {"kept": code}), "1"))[1]
