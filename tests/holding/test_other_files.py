"""Work that found a file on its author's machine which is missing here, or differs."""

import pytest

from tests.holding.saving import as_file
from tests.holding.test_holds import causes, saved
from tests.term.lab import POOR, READ, RIGHT, SLIP

IMPORTS = "import glob, os, sys\nfrom pathlib import Path\nimport numpy as np, pandas as pd\n"
ANSWERS = "\narea = a * a\nrim = 4 * a"
LOOP = """for d in ["data", "hw1/data"]:
    if os.path.exists(f"{d}/sides.csv"):
        a = np.loadtxt(f"{d}/sides.csv", skiprows=1)
"""


def caught(read):
    return f"try:\n    a = {read}\nexcept Exception:\n    a = 1.0"


MISSED = [
    caught('float(open("/home/ann/data/sides.csv").read().split()[1])'),
    caught(r'np.loadtxt(r"C:\Users\ann\mine.csv", skiprows=1)'),
    caught(r'np.loadtxt("data\new.csv", skiprows=1)'),
    caught('pd.read_csv(Path("data") / "sides.csv").a[0]'),
    'a = 1.0\nif Path("/Users/ann/mine.csv").is_file():\n    a = np.loadtxt("/Users/ann/mine.csv")',
    "a = 1.0\n" + LOOP,
    LOOP,
    'a = 1.0\nfor name in glob.glob("data/*.csv"):\n    a = np.loadtxt(name, skiprows=1)',
    'assert os.path.isdir("data")\n' + READ,
    'if not os.path.isdir("data"):\n    sys.exit()\n' + READ,
    'a = np.loadtxt("/home/ann/mine.csv")',
]


@pytest.mark.parametrize("work", MISSED)
def test_a_missed_file_holds_whatever_was_saved(lab, work):
    work = IMPORTS + work + ANSWERS
    with_values = as_file(saved(lab, work, RIGHT, versions={}))
    assert causes(lab.hand_in("001", with_values)) == ["sandbox"]
    assert "looked for" in lab.page("001")
    without_values = as_file(saved(lab, work, RIGHT, "002")[:-1])
    assert "sandbox" in causes(lab.hand_in("002", without_values))
    assert causes(lab.hand_in("007", work)) == ["sandbox"]


@pytest.mark.parametrize(
    "work",
    [
        'a = np.loadtxt("mine.csv")',
        'a = np.loadtxt(glob.glob("*.dat")[0])',
        READ + 'if os.path.exists("/content"):\n    a = 1.0',
        READ + "try:\n    import google.colab\n    a = 1.0\nexcept ImportError:\n    pass",
        'if not os.path.exists("/home/bob/sides.csv"):\n    b = 1\n' + READ + "a *= b",
    ],
)
def test_what_depends_on_the_machine_holds_if_it_went_well_there(lab, work):
    cells = saved(lab, IMPORTS + work + ANSWERS, RIGHT, versions={})
    assert causes(lab.hand_in("001", as_file(cells))) == ["sandbox"]


@pytest.mark.parametrize(
    ("work", "score"),
    [
        (caught('open("/home/ann/sides.csv")') + "\n" + SLIP, 8),
        (caught('open("/home/ann/sides.csv")') + "\n" + READ + "rim = 4 * a\narea = a.sq", 4),
        ('a = np.loadtxt("sdies.csv")' + ANSWERS, 0),
    ],
)
def test_what_went_alike_for_its_author_is_graded(lab, work, score):
    assert lab.hand_in("001", as_file(saved(lab, IMPORTS + work))).score == score


@pytest.mark.parametrize(
    "work",
    [
        'if not os.path.exists("figs"):\n    os.makedirs("figs")\n',
        'from astropy.io import ascii\nascii.read("x y\\n1 1.47\\n2 1.26")\n',
        'os.makedirs("out/figs", exist_ok=True)\npd.DataFrame([1]).to_csv("out/t.csv")\n',
        'import matplotlib.pyplot as plt\nplt.style.use("gone")\nplt.savefig("p.png")\n',
        "%cd /content/drive/MyDrive/hw1\nimport shutil\nshutil.copy('sides.csv', 'copy.csv')\n",
        'pd.read_csv("/home/ann/sides.csv")\nnp.loadtxt("data/sides.csv", skiprows=1)\n',
    ],
)
def test_what_lacks_nothing_is_graded_with_no_outputs(lab, work):
    assert lab.hand_in("001", IMPORTS + work + POOR).score == 4
    assert "looked for" not in lab.page("001")


def test_a_mistyped_name_is_graded_with_no_outputs(lab):
    assert lab.hand_in("001", IMPORTS + 'a = np.loadtxt("sdies.csv")' + ANSWERS).score == 0
