"""What the grader's own troubles, and a student's other tools, do to the marks."""

import pytest

from generator.cells import code_cell
from generator.drawing import practice_task
from grader.marking.faults import CaptureError
from tests.support import filled, handout, run_and_assess, verdicts, write_exercise

SOLUTION = """
@data
def {name}(rng):
    return {{"x": np.arange(5.0), "y": rng.normal(10, 3, 5)}}

@answer
def {name}_total({name}):
    "The sum."
    return {name}["y"].sum()

@answer
def {name}_plot({name}):
    "The points."
    return Plot(Points({name}["x"], {name}["y"]), labels=False)
"""
WORK = """
import numpy as np, matplotlib.pyplot as plt
x, y = np.loadtxt({path}, delimiter=",", skiprows=1, unpack=True)
{name}_total = y.sum()
plt.figure(figsize=(1, 1)); plt.plot(x, y, "o");
"""


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    statement = '# On {0}\n\n{{{{ ask("{0}_total", "{0}_plot") }}}}'
    return [
        practice_task(write_exercise(root, n, SOLUTION.format(name=n), statement.format(n)), "1")
        for n in ("one", "two")
    ]


@pytest.fixture
def mark(warm_engine, tasks):
    def mark(path="'{name}.csv'", before="", edit=str):
        work = {n: edit(WORK.format(name=n, path=path.format(name=n))) for n in ("one", "two")}
        return run_and_assess(
            warm_engine, tasks, [code_cell(before), *filled(handout(tasks), work)]
        )

    return mark


@pytest.mark.parametrize(
    "path",
    [
        "next(iter(files.upload()))",
        "list(files.upload())[-1]",
        "io.BytesIO(early['{name}.csv'])",
        "glob.glob('/content/*.csv')[0]",
        "sorted(glob.glob('/content/drive/MyDrive/*.csv'))[0]",
        "next(pathlib.Path('/content/drive').rglob('*.csv'))",
        "os.listdir('/content')[0]",
    ],
)
def test_a_file_taken_without_its_name_is_that_exercises(mark, path):
    before = "import glob, io, os, pathlib\nfrom google.colab import files\nearly = files.upload()"
    assert set(verdicts(mark(path, before)).values()) == {"correct"}


def test_our_error_fails_the_work_only_where_it_may_have_cost_points(mark):
    broken = "from _fitgrade import drawn\ndrawn._label = None"
    with pytest.raises(CaptureError, match=r"failed to read a plot.*TypeError.*drawn\.py"):
        mark(before=broken)
    once = "from _fitgrade.plots import plots\nplots.look_at(None)"
    assert set(verdicts(mark(before=once)).values()) == {"correct"}
    wrong_sums = mark(before=once, edit=lambda work: work.replace("sum()", "max()"))
    assert verdicts(wrong_sums)["one_total"] == "wrong"


def test_the_page_says_what_was_skipped_and_what_is_wanted(mark):
    assessment = mark(
        before="import absent as sns\nsns.set_theme()\n1 / 0",
        edit=lambda work: work.partition("plt.figure")[0],
    )
    assert [notice.text for notice in assessment.notices] == [
        "Code cell 1 stopped with an error.",
        "`absent` could not be imported, so we skipped that import.",
        "`sns.set_theme()` could not finish, since it needs an import that failed.",
    ]
    assert "Draw it with Matplotlib" in assessment.marks[1].diagnosis
