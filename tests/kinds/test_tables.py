"""Tables, names and expressions: what is taken, and what feedback says."""

import pytest

from tests.kinds.lab import example, marker
from tests.support import write_exercise

READ = 'import pandas as pd, numpy as np\nd = pd.read_csv("plots.csv")\n'
MEANS = READ + 'm = d.groupby("crop").tonnes.mean()\n'


@pytest.fixture(scope="module")
def harvest(tmp_path_factory, warm_engine):
    return marker(example("tables", tmp_path_factory.mktemp("c"))[0], "harvest", warm_engine)


@pytest.mark.parametrize(
    "given",
    [
        'd.groupby("crop", sort=False).tonnes.mean()',
        "m.sort_values()",
        "m.to_dict()",
        "m.reset_index()",
        "m.to_frame()",
        "m.rename(str.upper)",
        'd.pivot_table("tonnes", "crop")',
        "m.round(3)[::-1]",
    ],
)
def test_a_series_is_taken_by_label(harvest, given):
    assert harvest(f"{MEANS}means = {given}")["means"].verdict == "correct"


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("m.set_axis(m.index[::-1])", "wrong rows"),
        ("m[:3]", "row is missing"),
        ('m.rename({"rye": "maize"})', "a label is not"),
        ("pd.concat([m, m[:1]])", "more rows"),
        ("m + 0.7", "do not match"),
    ],
)
def test_feedback_says_what_differs_and_no_value(harvest, given, said):
    mark = harvest(f"{MEANS}means = {given}")["means"]
    assert (mark.points, said in mark.diagnosis) == (0, True), mark.diagnosis
    assert not any(map(str.isdigit, mark.diagnosis))


def test_the_slip_in_a_table_is_found_and_followed_through(harvest):
    marks = harvest(f'{READ}means = d.groupby("crop").tonnes.median()\nbest = means.idxmax()')
    assert "median" in marks["means"].slip.code
    assert marks["best"].points == 1


SOLUTION = """
import pandas as pd
import sympy

@data
def plots(rng):
    crop = rng.permutation(["oats", "rye", "wheat"] * 4)
    return pd.DataFrame({"crop": crop, "tonnes": rng.uniform(1, 9, 12).round(2)})

@hidden
def other(rng):
    return [(pd.DataFrame({"crop": list("abab"), "tonnes": rng.uniform(1, 9, 4)}),)]

@answer(ordered=True)
def top(plots):
    "The three best plots, best first."
    return plots.nlargest(3, "tonnes").reset_index(drop=True)

@answer
def ranking(plots):
    "Best first."
    return list(plots.groupby("crop").tonnes.sum().sort_values(ascending=False).index)

@answer
def grown(plots):
    "All."
    return set(plots.crop)

@answer(choices=("mean", "median", "mode"))
def robust():
    "Which resist outliers?"
    return ["median", "mode"]

@answer
def slope():
    "The derivative of a exp(-x / b)."
    a, b, x = sympy.symbols("a b x")
    return sympy.diff(a * sympy.exp(-x / b), x)

@answer(called_with=other)
def totals():
    "By crop."
    return lambda table: table.groupby("crop").tonnes.sum()
"""
RIGHT = {
    "top": 'd.sort_values("tonnes", ascending=False).head(3)',
    "ranking": 'd.groupby("crop").tonnes.sum().sort_values().index[::-1]',
    "grown": "d.crop.unique()",
    "robust": '("Mode", "median")',
    "slope": "-a / (b * sympy.exp(x / b))",
    "totals": 'lambda t: t.groupby("crop").tonnes.sum()[::-1]',
}
WRONG = {
    "top": 'd.nlargest(3, "tonnes")[::-1]',
    "ranking": 'd.groupby("crop").tonnes.sum().sort_values().index',
    "grown": '["oats", "rye"]',
    "robust": '["mean", "median", "mode"]',
    "slope": "a / (b * sympy.exp(x / b))",
    "totals": 'lambda t: t.groupby("crop").tonnes.mean()',
}


@pytest.mark.parametrize(("work", "points"), [(RIGHT, 1), (WRONG, 0)])
def test_ordered_rows_names_expressions_and_functions(tmp_path, warm_engine, work, points):
    write_exercise(tmp_path, "more", SOLUTION, "# More\n{{ ask%s }}" % (tuple(RIGHT),))  # noqa: UP031
    lines = [READ, "import sympy", 'a, b, x = sympy.symbols("a b x", positive=True)']
    marks = marker(tmp_path, "more", warm_engine)(
        "\n".join(lines + [f"{name} = {code}" for name, code in work.items()])
    )
    assert {name: mark.points for name, mark in marks.items()} == dict.fromkeys(work, points)
    assert points or "order" in marks["top"].diagnosis


def test_a_gap_in_a_text_column_is_one_for_both(tmp_path, warm_engine):
    solution = """
    import pandas as pd

    @data
    def houses():
        return own_data("houses.csv")

    @answer
    def kinds(houses):
        "How many kinds of alley."
        return pd.Series(houses["alley"]).nunique()
    """
    write_exercise(tmp_path, "alleys", solution, '# Alleys\n{{ ask("kinds") }}')
    (tmp_path / "solutions/houses.csv").write_text("alley,price\nNA,1\ngravel,2\npaved,3\nNA,4\n")
    marks = marker(tmp_path, "alleys", warm_engine)
    work = 'import pandas as pd\nkinds = pd.read_csv("houses.csv").alley.nunique()'
    assert (marks(work)["kinds"].expected, marks(work)["kinds"].points) == (2, 1)
