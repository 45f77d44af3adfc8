"""Exercises broken on purpose: each check fails for its own reason, at the right line."""

import pytest

from generator.bank import Bank
from grader.authoring.vetting import pace, vet_one
from tests.support import write_exercise

SOLUTION = '''\
import numpy as np
from fitgrade import *

@data
def sample(rng):
    return {"x": rng.normal(rng.choice([4, 9]), rng.uniform(1, 3), 12).round(2)}

@answer(points=3)
def mean(sample):
    """The mean."""
    return sample["x"].mean()

@mean.mistake
def summed(sample):
    """This is the sum."""
    return sample["x"].sum()

@answer
def is_high(mean):
    """Whether it is above 6.5."""
    return mean > 6.5
'''
STATEMENT = '# A sample\n\n```python\nimport math\n```\n\n{{ ask("mean", "is_high") }}\n'
TURKISH = "+++\nmean = 'Ortalama.'\nsummed = 'Toplam.'\nis_high = 'Yüksek mi?'\n+++\n" + STATEMENT
RECIPE = "rng.normal(rng.choice([4, 9]), rng.uniform(1, 3), 12)"


@pytest.fixture
def vetted(tmp_path, warm_engine):
    def vet(*changes, add="", ask="", statement=STATEMENT, turkish=None, variants=6, read=()):
        solution = SOLUTION
        for old, new in changes:
            assert old in solution
            solution = solution.replace(old, new)
        files = {
            "solutions/trial.py": solution + add,
            "exercises/trial.md": statement + (f"\n{{{{ ask({ask}) }}}}\n" if ask else ""),
            "exercises/trial.tr.md": turkish,
        }
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            if text:
                (tmp_path / name).write_text(text, encoding="utf-8")
        return vet_one(Bank(tmp_path), "trial", warm_engine, variants, read)

    return vet


def fault(report, check):
    found = [str(each) for each in report.faults if each.check == check]
    assert found, str(report)
    return "\n".join(found)


def only(report, check):
    assert {each.check for each in report.faults} == {check}, str(report)
    return fault(report, check)


@pytest.mark.parametrize("variants", [1, 2, 12])
def test_a_fair_exercise_raises_no_alarm_with_few_variants(vetted, variants):
    assert vetted(turkish=TURKISH, variants=variants).findings == ()


def test_a_report_repeats(vetted):
    change = ("rng.choice([4, 9])", "rng.choice([8, 9])")
    assert vetted(change) == vetted(change)


def test_every_kind_of_answer_goes_through_the_engine(vetted):
    more = """
from uncertainties import ufloat
@hidden
def inputs(rng): return [(rng.normal(size=4), 2.0), (rng.normal(size=6), 3.0)]
@answer(called_with=inputs)
def power():
    "A function."
    return lambda x, n: np.sum(x**n)
@answer
def squares(sample):
    "An array."
    return sample["x"] ** 2
@answer
def table(sample):
    "A table."
    return {"double": 2 * sample["x"]}
@answer
def measured(sample):
    "A measurement."
    return ufloat(sample["x"].mean(), sample["x"].std())
@answer(choices=("first", "last"))
def larger(sample):
    "A choice."
    return "first" if sample["x"][0] > sample["x"][-1] else "last"
@answer
def picture(sample):
    "A plot."
    at = np.arange(1, 13)
    return Plot(Points(at, sample["x"], 0.5), Curve(np.sqrt, over=at), x_scale="log")
@answer(manual=True)
def why():
    "Text."
    return "Because."
"""
    names = '"power", "squares", "table", "measured", "larger", "picture", "why"'
    assert vetted(add=more, ask=names, variants=3).findings == ()


def test_a_solution_that_does_not_repeat(vetted):
    report = vetted(
        ('return sample["x"].mean()', 'return sample["x"].mean() * next(N)'),
        (
            "@data",
            "import itertools\nN = itertools.cycle([1, 1.1, 1.21, 1.3, 0.9, 0.8, 0.7])\n@data",
        ),
    )
    assert "nor keep any state" in fault(report, "unmarkable")


def test_starter_code_that_overwrites_an_answer(vetted):
    report = vetted(statement=STATEMENT + "\n```python\nis_high = 0.5\n```\n")
    assert "line 18: in 6 of 6 variants" in fault(report, "solution")


def test_starter_code_that_fails(vetted):
    report = vetted(statement=STATEMENT.replace("import math", "open('other.csv')"))
    assert "trial.md, line 4: in the untouched handout" in fault(report, "handout")
    assert "FileNotFoundError" in fault(report, "handout")


def test_starter_code_that_answers(vetted):
    code = "import pandas\nmean = pandas.read_csv('sample.csv').x.mean()"
    report = vetted(statement=STATEMENT.replace("import math", code))
    assert "already answers mean" in only(report, "handout")


def test_a_tolerance_whose_rounding_fails(vetted):
    report = vetted(("points=3", "points=3, equivalent=lambda value: value % 1"))
    assert "trial.py, line 8: with the answers rounded" in fault(report, "rounding")


def test_a_mistake_that_never_applies(vetted):
    report = vetted(('return sample["x"].sum()', 'sample["x"].sum()'))
    assert "line 13: summed changes no answer" in only(report, "mistake")


STEP = """
@step
def values(sample): return sample["x"]
"""
USE_STEP = (
    'def mean(sample):\n    """The mean."""\n    return sample["x"]',
    'def mean(values):\n    """The mean."""\n    return values',
)


def test_a_mistake_that_is_taken_for_another(vetted):
    more = '@values.mistake\ndef scaled(values):\n    "Scaled."\n    return values * 12\n'
    assert "scaled is diagnosed as summed" in only(vetted(USE_STEP, add=STEP + more), "mistake")


def test_a_mistake_that_an_accepted_method_hides(vetted):
    more = "@values.method\ndef scaled(values): return values * 12\n"
    report = vetted(USE_STEP, ("mean > 6.5", "mean > 6.5 or True"), add=STEP + more)
    assert "the mistake summed passes for mean" in fault(report, "error")


def test_a_method_that_loses_points(vetted):
    report = vetted(
        add="@mean.method\ndef robust(sample): return np.nan if sample['x'][0] < 4 else None\n"
    )
    assert "line 22: a student who follows robust loses points on mean" in only(report, "method")


def test_a_constant_that_passes(vetted):
    more = '@answer(tolerance=absolute(1))\ndef sd(sample):\n "s"\n return sample["x"].std()\n'
    assert "line 22:" in fault(vetted(add=more, ask='"sd"'), "constant")


def test_counts_and_table_values_may_repeat(vetted):
    more = """
@given
def alpha(rng): return rng.choice([0.01, 0.05])
@answer(points=0.5)
def dof(sample):
    "A count."
    return sample["x"].size - 1
@answer(points=0.5)
def critical(alpha):
    "From a table."
    return {0.01: 2.576, 0.05: 1.960}[alpha]
"""
    report = vetted(("points=3", "points=6"), add=more, ask='"dof", "critical"', variants=25)
    assert report.is_fair, str(report)
    assert "the count 11 passes for dof" in str(report)


def test_a_function_that_need_do_nothing(vetted):
    more = """
@hidden
def inputs(rng): return [(rng.uniform(1, 2),), (rng.uniform(3, 4),)]
@answer(called_with=inputs)
def size():
    "The absolute value."
    return abs
"""
    assert "returns its argument 1" in only(vetted(add=more, ask='"size"'), "constant")


def test_a_raw_reading_that_passes(vetted):
    report = vetted((RECIPE, "rng.normal(rng.uniform(1e4, 9e4), 1, 12)"), ("6.5\n", "5e4\n"))
    assert "column `x` of sample.csv passes for mean" in only(report, "raw data")


def test_a_decision_that_goes_one_way(vetted):
    report = vetted(("rng.choice([4, 9])", "rng.choice([9, 14])"))
    assert "line 18: is_high is True in" in only(report, "one-sided")


def test_a_borderline_decision(vetted):
    more = '@step\ndef level(sample): return sample["x"].mean()\n'
    changes = [("is_high(mean)", "is_high(level)"), ("mean > 6.5", "level > 6.5")]
    report = vetted(*changes, ("rng.choice([4, 9])", "6.5"), add=more, variants=10)
    assert "is_high changes when level moves by 5%" in only(report, "borderline")


def test_points_that_a_classmate_can_earn(vetted):
    more = '@answer(points=5)\ndef size(sample):\n    "Rows."\n    return len(sample["x"])\n'
    assert "most on size" in fault(vetted(add=more, ask='"size"'), "classmate")


def test_a_formula_on_a_typed_number_pays_neither_a_classmate_nor_an_inventor(vetted):
    more = '@answer(points=5)\ndef doubled(mean):\n    "Twice."\n    return 2 * mean\n'
    assert vetted(add=more, ask='"doubled"').is_fair


def test_an_exercise_that_pays_made_up_numbers(vetted):
    more = (
        '@answer\ndef above(sample):\n    "Count."\n    return int((sample["x"] > 6).sum()) + 1\n'
        '@answer(points=5)\ndef error(above):\n    "Its root."\n    return above**0.5\n'
    )
    assert "most on error" in fault(vetted(add=more, ask='"above", "error"'), "invented")


def test_a_recipe_that_ignores_its_rng(vetted):
    report = vetted((RECIPE, "(np.arange(12) / 7)"))
    assert "passes for mean in 100% of variants" in fault(report, "constant")


def test_data_that_are_the_same_on_purpose_get_a_note(vetted):
    report = vetted((RECIPE, "(np.arange(12) / 7)"), ("sample(rng)", "sample()"))
    assert report.is_fair
    assert "sample takes no `rng`, so every student has the same mean, is_high" in str(report)


def test_a_recipe_with_its_own_random_numbers(vetted):
    report = vetted(("rng.normal(", "np.random.normal("))
    assert "line 4: sample gives other values each time" in fault(report, "recipe")


def test_too_many_redraws(vetted):
    more = "@hidden\ndef luck(rng): return rng.random()\n"
    more += "@condition\ndef rare(luck): return luck < 0.07\n"
    assert "the condition rare is not met" in only(vetted(add=more), "redraws")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"turkish": TURKISH.replace("summed = 'Toplam.'\n", "")}, "no translation for summed"),
        ({"turkish": TURKISH.replace("summed =", "sumed =")}, "Did you mean `summed`?"),
        ({"turkish": TURKISH.replace("Toplam.", r"$\topla x$")}, r"$\topla x$ does not render"),
        ({"statement": STATEMENT + r"$\frac{1}$"}, r"trial.md: the formula $\frac{1}$"),
        ({"statement": STATEMENT + "It is $5 a gram, or $20."}, "shows $5 a gram, or $2 as a"),
        ({"statement": STATEMENT + r"For $x$: \$5-\$20."}, "Write a price as"),
        ({"read": ["tr"]}, "trial.tr.md: it is missing"),
    ],
)
def test_wording(vetted, options, reason):
    assert reason in only(vetted(variants=2, **options), "wording")


def test_prices_that_jupyter_shows_rightly_pass(vetted):
    text = r"$\$5$ or $\$20$; `$5` or `$20`; $2 + $ one, $10^3$ and $5$, $6$." + "\n\n$5\n\n$6"
    assert vetted(variants=2, statement=STATEMENT + text).is_fair


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (("def mean(sample):", "def mean(sample)"), "line 9: SyntaxError"),
        (('sample["x"].mean()', 'sample["y"].mean()'), "line 11: KeyError"),
        (("def is_high(mean)", "def is_high(maen)"), "line 18: is_high needs `maen`"),
        (("mean > 6.5", "None"), "line 18: is_high returns a NoneType"),
        (("@data", "@figure\ndef f(ax): ax.set_title('$\\\\oops$')\n@data"), "line 4: f cannot be"),
        (("@data", "@figure\ndef f(ax): ax.plt()\n@data"), "line 5: AttributeError"),
    ],
)
def test_an_authors_slip_points_to_its_line(vetted, change, reason):
    assert f"trial.py, {reason}" in only(vetted(change, variants=1), "error")


def test_a_backslash_that_python_eats_and_an_unknown_unit(vetted):
    report = vetted(("The mean.", r"The mean $\nu$."), ("points=3", "points=3, unit='furlongz'"))
    assert r"line 10: Python garbles \nu" in only(report, "wording")
    assert "line 8: Astropy does not know the unit 'furlongz'" in only(report, "wording")


def test_a_code_block_left_open(vetted):
    report = vetted(statement=STATEMENT.replace("math\n```", "math"))
    assert "Close the ```python block" in only(report, "error")


def test_a_dead_picture_and_a_missing_helper(vetted):
    report = vetted(statement=STATEMENT.replace("import math", "import helper") + "![](c.png)")
    assert "c.png is not there" in fault(report, "wording")
    assert "helper" in fault(report, "handout")


@pytest.mark.parametrize(
    ("body", "said"), [("assert mean < 0", "own values fail"), ("mean > 0", "cannot fail")]
)
def test_a_check_that_cannot_pass_or_cannot_fail(vetted, body, said):
    report = vetted(add=f'@check\ndef sign(mean):\n    "Its sign."\n    {body}\n')
    assert said in only(report, "check")


def test_a_plot_for_a_person_needs_no_dummy(vetted):
    add = '@answer(manual=True)\ndef shape(sample, ax):\n    "Plot."\n    ax.hist(sample["x"])\n'
    assert vetted(add=add, ask='"shape"').findings == ()


def test_the_slow_step_is_named(tmp_path, monkeypatch):
    slow = SOLUTION.replace(
        'return sample["x"].mean()', '__import__("time").sleep(0.3); return 1.0'
    )
    monkeypatch.setattr(pace, "SLOW", 0.25)
    notes = pace.pace_notes(write_exercise(tmp_path, "trial", slow, STATEMENT))
    assert "mean" in [each.text.split()[0] for each in notes]
