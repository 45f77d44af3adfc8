import numpy as np
import pytest

from fitgrade import UserError, own_data
from generator.drawing import practice_task
from tests.support import write_exercise

TABLE = {"t": [1, 2, 3], "v": [0.125, 1.234, -12.5], "star": ["A", "B", "C"]}


@pytest.fixture
def read(tmp_path):
    def read(text, *arguments, **options):
        (tmp_path / "d.csv").write_text(text, encoding="utf-8")
        table = own_data(tmp_path / "d.csv", *arguments, **options)
        return {name: column.tolist() for name, column in table.items()}

    return read


@pytest.mark.parametrize(
    "text",
    [
        "t,v,star\n1,0.125,A\n2,1.234,B\n3,-12.5,C\n",
        "\ufeffMy readings\n\nt;v;star\r\n1;0,125;A\r\n\r\n2;1,234;B\r\n3;−12,5;C\r\n",
        "# From the archive\n#  t   v   star\n  1  0.125  A\n  2  1.234  B\n  3  -1.25e1  C\n",
        "# t,v,star\n1,0.125,A\n2,1.234,B\n3,-12.5,C\n",
        "t v star\n1 0.125 A\n2 1.234 B\n3 -12.5 C\n",
    ],
)
def test_a_file_as_people_save_it(read, text):
    assert read(text) == TABLE


def test_columns_names_and_gaps(read):
    assert read("1,2.5\n2,3.5\n", names=("a", "b"), columns=["b"]) == {"b": [2.5, 3.5]}
    assert np.isnan(read("a,b\n1,NA\n2,\n3,4\n")["b"]).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("a,b\n1,2\n2,3\n3,4x\n", {}, "line 4: '4x' under 'b' is not a number"),
        ("a;b\n1;1,234\n2;2,345\n", {}, "may mean 1.234 or 1234"),
        ("a;b\n1;0,5\n2;2.345\n", {}, "the other numbers have commas"),
        ("1,2\n3,4\n", {}, "holds numbers where the columns' names should be"),
        ("a,a\n1,2\n", {}, "names `a` twice"),
        ("a,b\n", {}, "has no rows"),
        ("a,b\n1,2\n", {"rows": 2}, "has 1 rows"),
        ("time,b\n1,2\n", {"noise": {"tme": 1}}, "Did you mean `time`?"),
    ],
)
def test_what_is_refused(read, text, options, reason):
    with pytest.raises(UserError) as error:
        read(text, np.random.default_rng(1), **options)
    assert reason in str(error.value)


def test_a_recipe_subsamples_and_perturbs_a_file_beside_it(tmp_path):
    recipe = """
        @data
        def sample(rng): return own_data("all.csv", rng, rows=400, noise={"y": 0.5})
        @answer
        def mean(sample): return sample["y"].mean()
    """
    exercise = write_exercise(tmp_path, "own", recipe, '# Own\n{{ ask("mean") }}')
    rows = "".join(f"{n},{n}.25\n" for n in range(1000))
    (tmp_path / "solutions/all.csv").write_text(f"x,y\n{rows}")
    one, other = (practice_task(exercise, seed).solve()["sample"] for seed in "12")
    assert one["x"].tolist() == sorted(set(one["x"])) != other["x"].tolist()
    assert one["x"].size == 400
    assert np.std(one["y"] - one["x"]) == pytest.approx(0.5, rel=0.15)
    assert np.array_equal(one["y"], one["y"].round(2))
