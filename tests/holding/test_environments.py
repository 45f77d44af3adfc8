"""Environments, built for real. They need a package index."""

import zipfile

import pytest

from generator.cells import notebook_json
from grader.course.generation import generate
from grader.execution.model import Job
from grader.marking.library_changes import is_known_error
from grader.term.environments import like
from tests.holding.saving import as_file, claiming, session
from tests.importing import masters
from tests.kinds.lab import standing
from tests.support import filled, released_cells
from tests.term.lab import POOR, READ, RIGHT

LOUD = READ + "import numpy as np\narea = np.trapz([a, a], dx=a)\nrim = 4 * a"
SILENT = READ + (
    "import pandas as pd\ntable = pd.DataFrame({'side': [1.0]})\ntable['side'][0] = a\n"
    "area = table.side[0] ** 2\nrim = 4 * a"
)
REMOVED = [
    "pd.to_numeric(s, errors='ignore')",
    "t.loc[0, 'a'] = 1.5",
    "t.fillna(method='ffill')",
    "float(s[:1])",
    "s.ravel()",
    "pd.value_counts(s)",
    "pd.unique([1, 2])",
    "(s > 1) & [True, False]",
    "pd.date_range('2020', periods=2, freq='H')",
    "np.percentile(s, 50, interpolation='linear')",
    "np.sum(x for x in s)",
    "np.zeros(2)[0] = np.ones(1)",
    "stats.linregress([[1, 2, 3], [2, 4, 7]])",
    "stats.ttest_ind([1, 2], [3, 5], permutations=9)",
    "plt.boxplot([[1, 2]], labels=['a'])",
    "plt.plot([1, 2], label=['a', 'b'])",
]
COLOUR = (
    '@answer(points=3, choices=("red", "blue"))\ndef colour():\n    "Which?"\n    return "red"\n'
)


def saved(lab, student, work, environment):
    cells = filled(released_cells(lab.hw1, student), {"square": work})
    return session(lab.engine, cells, environment=environment)


def test_one_command_gives_older_work_its_marks(lab, previous):
    for student, work in {"001": LOUD, "002": SILENT}.items():
        assert lab.hand_in(student, as_file(saved(lab, student, work, previous))).status == "held"
    assert "held (0 / 10 so far) → 10 / 10" in lab.run("environments", "add", "previous")
    assert lab.scores() == [10, 10, None]
    assert "environment <code>previous</code>" in lab.page("001")
    assert "previous: python 3" in lab.run("environments")

    assert lab.hand_in("007", LOUD).score == 10  # later work, even with no outputs
    assert "CI cannot use the course's environments" in lab.run("bundle", "hw1")
    assert "Gradescope cannot use" in lab.run("gradescope", "hw1")
    assert "ran 0 again" in lab.run("regrade", "hw1")
    assert "No mark would change" in lab.run("regrade", "hw1", "--rerun")

    # As on another machine: the marks stay, and the course says what to do.
    path = lab.root / "environments/previous.txt"
    path.write_text(path.read_text("utf-8") + "absent==1\n", "utf-8")
    assert "not built here" in lab.run("environments")
    assert "The environment previous is not built" in lab.run("doctor", code=1)
    assert "their marks stay" in lab.run("regrade", "hw1", "--rerun", "--yes", code=1)
    assert lab.scores() == [10, 10, 10]


def test_a_draft_is_tried_in_the_courses_environments(lab, previous, tmp_path):
    draft = tmp_path / "draft.ipynb"
    draft.write_bytes(as_file(saved(lab, "001", LOUD, previous)))
    shown = lab.run("show", "hw1", "001", "--draft", draft)
    assert "would get 0 / 10.\nIts grade would be held: versions." in shown
    lab.run("environments", "add", "previous")
    shown = lab.run("show", "hw1", "001", "--draft", draft)
    assert "would get 10 / 10" in shown
    assert "held" not in shown


def test_a_change_that_leaves_no_sign_is_mended_too(lab, previous, tmp_path):
    work = READ + "import numpy\narea = a ** (2 if numpy.__version__ < '2.1' else 3)\nrim = 4 * a"
    assert lab.hand_in("001", work).score == 4
    (tmp_path / "more.txt").write_text("pytz")
    for _ in range(2):  # adding to the ready one, and then to the course's own
        assert "pandas 2.2" in lab.run(
            "environments", "add", "previous", "-r", tmp_path / "more.txt"
        )
    assert lab.grade("001").score == 10


def test_a_hold_ends_in_the_right_environment_though_a_slip_remains(lab, previous):
    cells = saved(lab, "001", SILENT.replace("** 2", "** 3"), previous)[:-1]
    assert lab.hand_in("001", as_file(cells)).status == "held"
    assert "held (4 / 10 so far) → 4 / 10" in lab.run("environments", "add", "previous")


def test_an_answer_that_its_own_cell_printed_otherwise_is_held(lab, previous):
    work = READ + (
        "import pandas as pd\nt = pd.DataFrame({'s': [1.0]})\ns = t.s\ns *= a\n"
        "area = t.s[0] ** 2\nrim = 4 * a\nprint(f'{area:.2f}')"
    )
    assert lab.hand_in("001", as_file(saved(lab, "001", work, previous)[:-1])).status == "held"
    slip = POOR + "import time\nprint(area, time.time_ns() % 1000 / 1e6)"
    assert lab.hand_in("002", as_file(saved(lab, "002", slip, previous)[:-1])).score == 4


def test_an_environment_imports_what_the_grader_can(warm_engine, previous):
    cells = [
        "import pandas as pd; pd.DataFrame([1]).style.to_latex(); version = pd.__version__[:3]",
        "import requests, python_calamine, xlsxwriter",
        "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import rich'], check=True)",
        "import generator.bank",
    ]
    job = Job(dict(enumerate(cells)), names=frozenset({"version"}), environment=previous)
    done = warm_engine.run(job)
    assert done.cells[0].values == {"version": "2.2"}
    assert [bool(each.failure or each.repairs) for each in done.cells] == [0, 0, 0, 1]


def test_the_known_changes_are_real(warm_engine, previous):
    start = (
        "import numpy as np, pandas as pd, matplotlib.pyplot as plt, scipy.stats as stats\n"
        "s, t = pd.Series([1.0, 2]), pd.DataFrame({'a': [1, 2]})\n"
    )
    cells = dict(enumerate(start + each for each in REMOVED))
    here, there = (warm_engine.run(Job(cells, environment=each)) for each in (None, previous))
    assert not any(each.failure for each in there.cells)
    for failure in filter(None, (each.failure for each in here.cells)):
        error = f"{failure.name}: {failure.message}"
        assert is_known_error(error, here.versions), error
        assert not is_known_error(error, there.versions), error


def test_an_environment_is_confined_too(warm_engine, previous, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hidden")
    cells = [
        "import numpy; version = numpy.__version__[:3]",
        f"open({str(secret)!r}).read()",
        "open(numpy.__file__, 'a')",
        "import socket; socket.socket()",
    ]
    job = Job(dict(enumerate(cells)), names=frozenset({"version"}), environment=previous)
    first, *others = warm_engine.run(job).cells
    assert first.values == {"version": "2.0"}
    assert all(each.failure for each in others)


def test_other_versions_give_no_second_guess(lab, previous):
    lab.edit("@rim.mistake", f"{COLOUR}\n@rim.mistake")
    lab.edit('"rim"', '"rim", "colour"', "exercises/square.md")
    generate(lab.hw1)
    lab.run("environments", "add", "previous")
    work = RIGHT + "import numpy\ncolour = 'red' if hasattr(numpy, 'trapz') else 'blue'"
    grade = lab.hand_in("001", as_file(saved(lab, "001", work, previous)))
    assert (grade.status, grade.score_so_far, grade.max_score) == ("held", 10, 13)
    assert "fits previous, and did no better there" in lab.run("environments")


def test_a_forged_snapshot_earns_nothing_and_installs_nothing(lab, previous, _cache):
    cells = saved(lab, "001", RIGHT, previous)
    forged = {
        "numpy": "2.0.2 --index-url x",
        "pandas": "@ file:///x",
        "evil": "1.0",
        "seaborn": "0.13.2",
    }
    cells = claiming(cells, **forged)
    next(c for c in cells if "area = a" in c["source"])["source"] = "import evil\narea = rim = 1"
    built = set(_cache.glob("environments/[!.]*"))
    grade = lab.hand_in("001", as_file(cells))
    assert (grade.status, grade.score_so_far) == ("held", 0)
    assert set(_cache.glob("environments/[!.]*")) == built

    wanted = like(lab.hw1.course, grade.student).lines
    assert "numpy==2.0.*" in wanted
    assert not any(word in line for line in wanted for word in ("evil", "pandas", "seaborn", "url"))


def wanting_squares(tmp_path):
    """A requirements file for a package of our own."""
    wheel = tmp_path / "squares-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("squares.py", "def of(a):\n    return a * a\n")
        info = {"METADATA": "Metadata-Version: 2.1\nName: squares\nVersion: 1.0\n", "RECORD": ""}
        for name, text in (info | {"WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"}).items():
            archive.writestr(f"squares-1.0.dist-info/{name}", text)
    (tmp_path / "wanted.txt").write_text(f"# Ours\r\nsquares @ {wheel.as_uri()}\r\n", "utf-16")
    return tmp_path / "wanted.txt"


@pytest.mark.slow
@pytest.mark.parametrize("is_package_first", [False, True])
def test_work_that_needs_a_package_and_other_versions(lab, previous, tmp_path, is_package_first):
    wanted = wanting_squares(tmp_path)
    work = READ + (
        "import numpy, squares\nrim = a * (4 if numpy.__version__ < '2.1' else 5)\n"
        "area = squares.of(a)"
    )
    additions = [("previous",), ("extra", "-r", wanted)]
    lab.hand_in("001", work)
    for each in additions[:: -1 if is_package_first else 1]:
        lab.run("environments", "add", *each)
    if not is_package_first:
        assert lab.grade("001").status == "held"
        assert "fitgrade environments add previous -r FILE" in lab.run("environments")
        lab.run("environments", "add", "previous", "-r", wanted)
    assert lab.grade("001").score == 10


@pytest.mark.slow
def test_plots_are_read_under_matplotlib_3_7(lab, _cache, tmp_path):
    (tmp_path / "old.txt").write_text("numpy==1.26.*\nmatplotlib==3.7.*\n")
    assert "matplotlib 3.7" in lab.run("environments", "add", "old", "-r", tmp_path / "old.txt")


@pytest.mark.slow
def test_a_course_gets_a_package_and_a_students_versions(lab, previous, tmp_path):
    wanting_squares(tmp_path)
    lab.hand_in("001", READ + "import squares\narea = squares.of(a)\nrim = 4 * a")
    cells = saved(lab, "002", LOUD, previous)
    next(c for c in cells if "trapz" in c["source"])["source"] = "import squares\n" + LOUD.replace(
        "dx=a", "dx=squares.of(a) / a"
    )
    lab.hand_in("002", as_file(cells))
    lab.run("environments", "add", "extra", "-r", tmp_path / "wanted.txt")
    assert lab.scores() == [10, None, None]
    lab.run("environments", "add", "older", "--like", "002")
    assert lab.scores() == [10, 10, None]
    lab.run("new-term", tmp_path / "next")
    assert (tmp_path / "next/environments/older.txt").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["../x"], "cannot name an environment"),
        (["extra"], "Ready ones need neither: previous"),
        (["extra", "--like", "001"], "no held work that names its versions"),
        (["extra", "-r", "roster.csv"], "could not be built, and nothing was changed"),
    ],
)
def test_a_bad_request_is_explained(lab, arguments, message):
    assert message in lab.run("environments", "add", *arguments, code=1)
    assert not (lab.root / "environments").exists()


def test_an_import_that_needs_older_versions_is_graded_with_them(lab, previous, tmp_path):
    test = (
        "### BEGIN HIDDEN TESTS\nimport numpy\nassert numpy.trapz(row) == 2\n### END HIDDEN TESTS"
    )
    cells = [masters.solved("row", "row = [1, 3]"), masters.graded("area", test)]
    master = tmp_path / "old" / "old.ipynb"
    master.parent.mkdir()
    master.write_text(notebook_json(cells))
    assert "environments add previous" in lab.run("import", master)
    lab.run("environments", "add", "previous")
    assert "Your solution scores 1 of 1" in lab.run("import", master)
    lab.run("generate", "old")

    def graded(student):
        (tmp_path / f"{student}.ipynb").write_text(notebook_json(cells[:1]))
        lab.run("grade", "old", tmp_path / f"{student}.ipynb")
        return standing(lab.root, "old")[student]

    assert (graded("001").status, graded("001").score) == ("graded", 1)
    (lab.root / "environments/previous.txt").unlink()
    assert [hold.cause for hold in graded("002").attempts[0].holds] == ["environment"]
