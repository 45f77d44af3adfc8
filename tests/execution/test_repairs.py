import pytest

from grader.execution.model import Repair
from tests.execution.jobs import final, repairs, run, stops

FILES = {"rocket.csv": b"a,b\n1,2\n3,4\n", "helpers/notes.txt": b"note"}
IMPORTS = "import os, numpy as np, pandas as pd, pathlib, matplotlib.pyplot as plt"
PATHS = (
    r'r"C:\Users\Ayşe\Desktop\rocket.csv"',
    r'"C:\Users\new\rocket.csv"',
    r'"data\rocket.csv"',
    '"/Users/me/rocket.csv"',
    '"/content/drive/My Drive/rocket.csv"',
    '"../data/rocket.csv"',
    '"~/Downloads/rocket (1).csv"',
    '"Rocket.CSV"',
)


@pytest.mark.parametrize(
    "reading",
    [
        "int(open({}).read()[-2])",
        "int(pathlib.Path({}).read_text()[-2])",
        "np.loadtxt({}, delimiter=',', skiprows=1)[1, 1]",
        "np.genfromtxt({}, delimiter=',')[2, 1]",
        "pd.read_csv({}).b[1]",
        "Table.read({}, format='ascii.csv')['b'][1]",
        "ascii.read({})['b'][1]",
    ],
)
def test_a_path_from_elsewhere_finds_the_file(fork, reading):
    imports = f"{IMPORTS}\nfrom astropy.table import Table\nfrom astropy.io import ascii"
    cells = [f"a = {reading.format(path)}" for path in PATHS]
    _, *runs = run(fork, imports, *cells, names="a", files=FILES).cells
    assert [(cell.values, repairs(cell)) for cell in runs] == [({"a": 4}, {"path"})] * len(PATHS)


def test_folders_and_saving_elsewhere_do_no_harm(fork):
    execution = run(
        fork,
        IMPORTS,
        r"os.chdir('D:\\lab')",
        "%cd /content/drive/MyDrive",
        "import shutil; shutil.copy('/content/drive/rocket.csv', '.')",
        "os.makedirs('/Users/me/figures', exist_ok=True)",
        "plt.figure(figsize=(1, 1)).savefig('/Users/me/figures/a.png')",
        "pd.DataFrame({'b': [9]}).to_csv('/Users/me/rocket.csv')",
        "a = pd.read_csv('/Users/me/rocket.csv').b[0], pd.read_csv('rocket.csv').b[0]",
        names="a",
        files=FILES,
    )
    assert stops(execution) == [None] * 8
    assert [repairs(cell) for cell in execution.cells[1:]] == [{"path"}] * 7
    assert final(execution) == {"a": [9, 2]}


def test_what_is_truly_missing_stays_missing(fork):
    execution = run(
        fork,
        "open('/content/other.csv')",
        "import os\nos.mkdir('clean')\na = os.path.exists('clean/rocket.csv')",
        names="a",
        files=FILES,
    )
    assert execution.cells[0].failure.name == "FileNotFoundError"
    assert final(execution) == {"a": False}
    assert [repairs(cell) for cell in execution.cells] == [{"absent"}] * 2


def test_installing_is_passed_over(bare):
    lines = (
        "!pip install lmfit",
        "%pip install -q lmfit",
        "pip install lmfit",
        "! pip3 -q install \\\n    lmfit",
        "!{sys.executable} -m pip install lmfit",
        "if True:\n    %conda install -y lmfit",
        "!sudo apt-get install texlive",
        "subprocess.check_call([sys.executable, '-m', 'pip', 'install', 'lmfit'])",
        "assert os.system('python -m pip install lmfit') == 0",
    )
    cells = [f"{line}\na = 1" for line in lines]
    _, *runs = run(bare, "import os, subprocess, sys", *cells, names="a").cells
    assert [(cell.values, repairs(cell)) for cell in runs] == [({"a": 1}, {"install"})] * len(lines)


def test_colab_calls_do_no_harm(bare):
    source = """
        from google.colab import drive, files
        drive.mount("/content/drive", force_remount=True)
        a = files.upload()["rocket.csv"].decode()
        files.download("rocket.csv")
        """
    (cell,) = run(bare, source, names="a", files=FILES).cells
    assert (cell.failure, repairs(cell)) == (None, {"colab"})
    assert cell.values == {"a": FILES["rocket.csv"].decode()}


def test_a_failed_import_costs_only_its_name(bare):
    execution = run(
        bare,
        "import absent_one, math\nfrom os import nothing, sep\nimport os.nothing\na = math.pi, sep",
        "try:\n    import absent_two\nexcept ImportError:\n    b = 'fallback'",
        "def f():\n    import absent_three.part\nf()",
        names="a b",
    )
    assert final(execution) == {"a": [pytest.approx(3.14159265), "/"], "b": "fallback"}
    assert [repairs(cell) for cell in execution.cells] == [{"import"}, set(), set()]
    assert execution.missing_packages == ("absent_one", "absent_three")


@pytest.mark.parametrize(
    ("lines", "noted", "missing"),
    [
        (
            "import piplite\nawait piplite.install(\n    'lmfit')",
            [("install", "import piplite"), ("install", "await piplite.install('lmfit')")],
            (),
        ),
        ("await micropip.install('a')", [("install", "await micropip.install('a')")], ()),
        ("%load_ext absent", [("set_up", "%load_ext absent")], ("absent",)),
        ("if True:\n    %nonsense 1", [("set_up", "%nonsense 1")], ()),
        ("pd.set_option('gone', 1)", [("set_up", "pd.set_option('gone', 1)")], ()),
        ("plt.rcParams['gone'] = 1", [("set_up", "plt.rcParams['gone'] = 1")], ()),
        (
            "import absent as sns\nred = sns.color()\nfor _ in 'ab': print(red)",
            [
                ("import", "absent"),
                ("needs_import", "red = sns.color()"),
                ("needs_import", "for _ in 'ab': …"),
            ],
            ("absent",),
        ),
        (
            "import os.gone\nos.gone.f()",
            [("import", "os.gone"), ("needs_import", "os.gone.f()")],
            (),
        ),
        ("from os import gone", [("import", "os.gone")], ()),
    ],
)
def test_failing_set_up_costs_only_itself(fork, lines, noted, missing):
    execution = run(fork, IMPORTS, f"{lines}\nimport math\na = math.floor(2.5)\na + 1", names="a")
    cell = execution.cells[1]
    assert (cell.failure, cell.values, execution.missing_packages) == (None, {"a": 2}, missing)
    assert cell.repairs == tuple(Repair(*each) for each in noted)
    assert cell.outputs[-1]["data"] == {"text/plain": "3"}


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("b = 1 / 0", "ZeroDivisionError"),
        ("print(misspelt)", "NameError"),
        ("%time 1 / 0", "ZeroDivisionError"),
        ("import own", "ZeroDivisionError"),
        ("Exception = None; [][0]", "IndexError"),
    ],
)
def test_the_students_own_error_still_stops_the_cell(bare, line, name):
    source = f"import absent\n{line}\na = 1"
    (cell,) = run(bare, source, names="a", files={"own.py": b"1 / 0"}).cells
    assert (cell.failure.name, cell.values, repairs(cell)) == (name, {}, {"import"})


def test_a_package_that_a_library_wants_is_missing_too(fork):
    execution = run(
        fork,
        "from pandas.compat import _optional\n_optional.import_optional_dependency('absent_one')",
        "from importlib.util import find_spec\n"
        "if not find_spec('absent_two'): raise ImportError('Please install absent_two first.')",
        "find_spec('absent_three')\n1 / 0",
    )
    assert execution.missing_packages == ("absent_one", "absent_two")


@pytest.mark.parametrize(
    "line", ["%matplotlib widget", "%matplotlib", "%matplotlib qt", "matplotlib.use('TkAgg')"]
)
def test_interactive_backends_become_inline(fork, line):
    source = f"import matplotlib\n{line}\nimport matplotlib.pyplot as plt\nplt.plot([1]);plt.show()"
    (cell,) = run(fork, source).cells
    assert (cell.failure, repairs(cell)) == (None, {"backend"})
    assert "image/png" in cell.outputs[-1]["data"]


@pytest.mark.parametrize(
    "line", ["plt.rc('text', usetex=True)", "plt.style.use('seaborn-whitegrid')"]
)
def test_a_style_from_elsewhere_is_passed_over(fork, line):
    source = f"{IMPORTS}\n{line}\nplt.plot([1]); plt.xlabel('$x^2$'); plt.tight_layout()"
    (cell,) = run(fork, source).cells
    assert (cell.failure, repairs(cell)) == (None, {"style"})
    assert "image/png" in cell.outputs[-1]["data"]


def test_unseeded_numbers_repeat_for_one_job_and_differ_between_students(fork, bare):
    source = """
        import random, numpy as np
        a = [random.random(), np.random.rand(), *(np.random.default_rng().random() for _ in "ab")]
        """
    first, again, other = (
        final(run(engine, source, names="a", files={"data": data}))["a"]
        for engine, data in ((fork, b"1"), (bare, b"1"), (fork, b"2"))
    )
    assert first == again
    assert len({*first, *other}) == 8
