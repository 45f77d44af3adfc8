import subprocess
import sys

import numpy as np
import pytest

from generator.bank import Bank
from generator.cells import code_cell, markdown_cell, notebook_json
from generator.drawing import practice_task
from generator.handout import statement_cells
from grader.authoring.drafts import notebook_draft, write_draft
from grader.authoring.vetting import vet_one
from grader.course.creation import init_course
from tests.support import invoke


@pytest.fixture
def course(tmp_path):
    return init_course(tmp_path / "course", "tr").root


def test_the_draft_passes_under_pytest_in_the_course(course):
    assert invoke(course, "new", "2nd-spring").exit_code == 0
    (course / "assignments/hw1.toml").unlink()
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", str(course)]
    result = subprocess.run(command, cwd=course.parent, capture_output=True, encoding="utf-8")
    assert "1 passed" in result.stdout, result.stdout
    assert (course / "exercises/2nd-spring.tr.md").is_file()


def test_a_copy_has_every_language_and_nothing_is_overwritten(course):
    (course / "tests").mkdir()
    (course / "tests/test_exercises.py").write_text("mine")
    assert invoke(course, "new", "mine", "--from", "coin-counts").exit_code == 0
    copy, original = Bank(course).load("mine"), Bank().load("coin-counts")
    assert (copy.digest, list(copy.statements)) == (original.digest, ["en", "tr"])
    assert "exists, and is left as it is" in invoke(course, "new", "mine").output
    assert Bank(course).load("mine").digest == original.digest
    assert (course / "tests/test_exercises.py").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["../out"], "cannot be an id"),
        (["rocket-drag"], "is a shipped exercise"),
        (["mine", "--from", "rocket"], "Did you mean `rocket-drag`?"),
    ],
)
def test_what_new_refuses(course, arguments, reason):
    result = invoke(course, "new", *arguments)
    assert result.exit_code == 1
    assert reason in result.output
    assert not list(course.glob("solutions/*"))


@pytest.fixture
def drafted(course, warm_engine):
    def draft(*cells, text="# Decay"):
        path = course.parent / "mine.ipynb"
        path.write_text(notebook_json([markdown_cell(text), *map(code_cell, cells)]), "utf-8")
        made = notebook_draft("mine", path, warm_engine)
        write_draft(course, made)
        return practice_task(Bank(course).load("mine"), "1"), "\n".join(made.notes)

    return draft


def test_a_notebook_becomes_a_working_exercise(drafted, course, warm_engine):
    (course.parent / "data.csv").write_text("t;counts\n0;800\n1;400\n2;200\n3;100\n")
    latex = r"Read data.csv. $\frac{{N}}{N_0}$, {% and {# stay."
    task, notes = drafted(
        "%matplotlib inline\nimport numpy as np, pandas as pd\nimport matplotlib.pyplot as plt",
        'data = pd.read_csv("/content/drive/data.csv", sep=";")\ndata.head()',
        "alpha = 0.05\n# A line in the logarithms\n"
        "rate, start = np.polyfit(data.t, np.log(data.counts), 1)",
        "half_life = -np.log(2) / rate\nprint(half_life)\n"
        "jitter = rate * np.random.default_rng().random()",
        "fig, ax = plt.subplots()\nfor each in data.t:\n    ax.axvline(each)\nplt.savefig('x.png')",
        "oops = undefined + rate",
        text=latex,
    )
    exercise, truth = task.exercise, task.solve()
    assert [answer.name for answer in exercise.answers] == ["rate", "start", "half_life", "jitter"]
    assert (truth["half_life"], truth["start"]) == pytest.approx((1, np.log(800)))
    assert exercise.parts["half_life"].needs == ("rate",)
    assert "Code cell 6 is left out" in notes
    assert exercise.simulated == {"simulation", "jitter"}
    source = exercise.solution.read_text("utf-8")
    assert "# A line in the logarithms" in source
    assert "plt" not in source
    assert latex.replace("data.csv", "data_data.csv") in statement_cells(task, "en")[0]["source"]
    assert task.variant.files == {"data_data.csv": "t,counts\n0,800\n1,400\n2,200\n3,100\n"}
    assert vet_one(Bank(course), "mine", warm_engine, 2).is_fair


def test_typed_lists_and_bare_columns_become_data(drafted, course):
    (course.parent / "run.dat").write_text("# a run\n1  10.5\n2  11.5\n3  14.0\n")
    task, _ = drafted(
        "from numpy import *\nx = array([1, 2, 3, 4, 5])\ny = [2, 4, 6, 8, 11]",
        "t, v = loadtxt('run.dat', unpack=True)\nmean_v = v.mean()\ntotal = sum(x * y)",
    )
    assert task.variant.data["mine_data"] == {"x": [1, 2, 3, 4, 5], "y": [2, 4, 6, 8, 11]}
    assert (task.solve()["mean_v"], task.solve()["total"]) == (12, 115)


def test_data_are_taken_as_the_notebook_read_them(drafted, course):
    (course.parent / "pay.csv").write_text("A survey\nwho;pay\na;15.200\nb;-99\nc;16.400\n")
    (course.parent / "data").mkdir()
    np.save(course.parent / "data/grid.npy", np.arange(6.0))
    task, _ = drafted(
        "import numpy as np, pandas as pd\nGAPS = [-99]\nfolder = '/content/data/'",
        "d = pd.read_csv('pay.csv', sep=';', thousands='.', na_values=GAPS, skiprows=1)",
        "mean_pay = d.pay.mean()\nby_who = d.groupby('who').pay.count()",
        "grid = np.load(folder + 'grid.npy')\ngrid -= 1\ntotal = grid.sum()",
    )
    truth = task.solve()
    assert (truth["mean_pay"], truth["total"]) == (15800, 9)
    assert truth["by_who"].to_dict() == {"a": 1, "b": 0, "c": 1}
    assert task.variant.file_names == ("pay.csv", "grid_data.npy")


def test_a_table_that_would_lose_its_dates_goes_out_as_it_is(drafted, course):
    (course.parent / "rain.csv").write_text("day,mm\n2026-01-30,2\n2026-02-02,5\n2026-02-09,4\n")
    task, _ = drafted(
        "import pandas as pd\nd = pd.read_csv('rain.csv', index_col=0, parse_dates=True)",
        "february = d.mm[d.index.month == 2].mean()",
    )
    assert (task.solve()["february"], list(task.files)) == (4.5, ["rain.csv"])


def test_helpers_pictures_and_prompts_are_brought(course, warm_engine):
    (course.parent / "tools.py").write_text("def twice(x):\n    return 2 * x\n")
    (course.parent / "img").mkdir()
    (course.parent / "img/my rig.svg").write_text("<svg xmlns='http://www.w3.org/2000/svg'/>")
    texts = ["# Rig\n![](img/my%20rig.svg)", "Why?", "*Your Answer Here*", "And then?", "", ""]
    code = "%reset -f\nfrom tools import *\nx = [1, 2, 3, 4, 6]\nbig = twice(sum(x))\nz = ..."
    path = course.parent / "mine.ipynb"
    path.write_text(notebook_json([*map(markdown_cell, texts), code_cell(code)]), "utf-8")
    made = notebook_draft("mine", path, warm_engine)
    write_draft(course, made)
    task = practice_task(Bank(course).load("mine"), "1")
    answers = {each.name: each.manual for each in task.exercise.answers}
    assert answers == {"big": False, "written_1": True, "written_2": True}
    assert task.solve()["big"] == 32
    assert "data:image/svg" in statement_cells(task, "en")[0]["source"]
    assert "write an @answer for each: z" in "".join(made.notes)
    assert vet_one(Bank(course), "mine", warm_engine, 2).is_fair


def test_simulated_data_become_each_students_own(drafted, course):
    task, _ = drafted(
        "import numpy as np\nnp.random.seed(42)\nn = 40\nx = np.random.normal(5, 2, n)",
        "mean_x = x.mean()\nboot = [np.random.choice(x, n).mean() for _ in range(200)]",
    )
    own = task.variant.data["x_data"]["x"]
    assert task.solve()["mean_x"] == pytest.approx(sum(own) / 40)
    assert practice_task(task.exercise, "2").variant.data["x_data"]["x"] != own
    assert task.exercise.simulated == {"simulation", "boot"}


def test_a_notebook_with_no_result_still_loads_and_says_so(drafted):
    task, notes = drafted("import pandas as pd\nn = len(pd.read_csv('gone.csv'))")
    assert [answer.manual for answer in task.exercise.answers] == [True]
    assert "gone.csv is not beside the notebook" in notes
    assert "No numeric result could be confirmed" in notes
