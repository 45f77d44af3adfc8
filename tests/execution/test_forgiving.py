"""Forgiveness never changes what a notebook that works in Jupyter does."""

import pytest

from tests.execution.jobs import final, repairs, run, stops

FILES = {"coin.csv": b"n\n8\n"}
START = """
import contextlib, glob, os, shutil, subprocess, sys, numpy as np, pandas as pd
import matplotlib.pyplot as plt
from pathlib import Path
from astropy.table import Table
half = pd.DataFrame({"n": [4]})
def n(path): return pd.read_csv(path).n[0]
def make(path):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    half.to_csv(path, index=False)
"""
DRIVE = "/content/drive/MyDrive"


def outcome(engine, cells):
    """The value of ``a``, and the kinds of repair. Cells are parted by ``--``."""
    execution = run(engine, START, *cells.split("\n--\n"), names="a", files=FILES)
    assert [cell.failure for cell in execution.cells if cell.failure] == []
    return final(execution)["a"], set().union(*map(repairs, execution.cells)) - {"absent"}


@pytest.mark.parametrize(
    "cells",
    [
        "p = 'clean/coin.csv'\nif not os.path.exists(p): make(p)\na = n(p)",
        "p = Path('half/coin.csv')\nif not p.exists(): make(p)\na = n(p)",
        "if not os.path.isfile('Coin.csv'): make('Coin.csv')\na = n('Coin.csv')",
        "p = 'cache/coin.csv'\ntry: n(p)\nexcept FileNotFoundError: make(p)\na = n(p)",
        "try: a = np.loadtxt('cache/coin.csv', skiprows=1)\nexcept OSError: a = 4",
        "a = 4\nwith contextlib.suppress(OSError): a = n('cache/coin.csv')",
        "if os.path.exists('out/coin.csv'): os.remove('out/coin.csv')\na = 4",
        "try: os.chdir('w')\nexcept OSError: os.mkdir('w')\na = 4 + len(os.listdir('w'))",
        "try: open('w/x', 'w')\nexcept OSError: os.mkdir('w'); a = 4",
        "os.mkdir('w'); Table({'n': [4]}).write('w/coin.csv'); a = n('w/coin.csv')",
        "os.mkdir('w'); shutil.copy('coin.csv', 'w/coin.csv'); a = 3 + len(os.listdir('w'))",
        "for w in 'w': os.mkdir(w); shutil.copy('coin.csv', w); a = 3 + len(os.listdir(w))",
        "for w in 'w': os.mkdir(w); Table({'n': [4]}).write(w + '/coin.csv'); a = 4",
        "os.remove('coin.csv'); a = 4 + os.path.exists('coin.csv')",
        "make('clean.csv'); a = n('/content/clean.csv')",
        "make('/content/out/clean.csv'); a = np.loadtxt('out/clean.csv', skiprows=1)",
        "make('/content/coin.csv'); a = n('coin.csv')",
        "make('w/x.csv'); a = n(*glob.glob('/content/w/*.csv'))",
        "make('w/x'); a = 4 * (list(Path('/content').rglob('x*')) == [Path('/content/w/x')])",
        "make('x'); os.rename('/content/x', '/content/y'); a = n('y')",
        "make('w/x'); shutil.rmtree('/content/w'); a = 4 + os.path.exists('w')",
        "a = 4 + os.path.exists('/content/clean/coin.csv') + len(glob.glob('/content/*.txt'))",
        "make('x')\n!cp /content/x '/content/y z'\na = n('y z')",
        "make('x')\n--\n%%bash\ncp /content/x /content/y\n--\na = n('y')",
        "%%writefile /content/h.py\nb = 4\n--\nfrom h import b as a",
        "!mkdir w; echo b=4 > w/h.py\nsys.path.append('/content/w')\nfrom h import b as a",
    ],
)
def test_what_works_is_left_as_it_is(fork, cells):
    assert outcome(fork, cells) == (4, set())


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        ("a = np.loadtxt('data/coin.csv', skiprows=1)", 8),
        ("os.makedirs('data', exist_ok=True); a = n('data/coin.csv')", 8),
        ("p = 'C:/me/coin.csv'\nif os.path.exists(p): a = n(p)\nelse: raise OSError", 8),
        ("p = 'data/coin.csv'\nif not Path(p).exists(): raise OSError\na = n(p)", 8),
        ("try: a = n('/Users/me/coin.csv')\nexcept Exception as error: print(error)", 8),
        ("d = pd.read_csv('data/coin.csv'); d.to_csv('data/coin.csv'); a = d.n[0]", 8),
        (f"shutil.copy('{DRIVE}/coin.csv', '/content/coin.csv'); a = n('/content/coin.csv')", 8),
        (f"shutil.copy2('{DRIVE}/coin.csv', '/content'); a = n('coin.csv')", 8),
        (f"!mkdir -p data && cp {DRIVE}/coin.csv data/mine.csv\na = n('data/mine.csv')", 8),
        ("!cp /content/drive/My\\ Drive/coin.csv x\na = n('x')", 8),
        (f"make('x')\n!cp x {DRIVE}/coin.csv\na = n('{DRIVE}/coin.csv'), n('coin.csv')", [4, 8]),
        (f"half.to_csv('{DRIVE}/out/x.csv'); a = n(*glob.glob('{DRIVE}/out/*.csv'))", 4),
        (f"half.to_csv('{DRIVE}/out/x.csv'); a = os.listdir('{DRIVE}/out')", ["x.csv"]),
        (f"n('{DRIVE}/coin.csv'); make('{DRIVE}/x.csv'); a = len(glob.glob('{DRIVE}/*.csv'))", 2),
        (f"%cd {DRIVE}\nmake('x.csv'); a = n('{DRIVE}/x.csv')", 4),
        (f"p = '{DRIVE}/w/coin.csv'\nif not os.path.exists(p): half.to_csv(p)\na = n(p)", 4),
        ("half.to_csv('out/x.csv'); a = glob.glob('out/*')", ["out/x.csv"]),
        ("make('C:\\\\me\\\\x.csv'); a = n('C:/me/x.csv')", 4),
    ],
)
def test_a_path_from_elsewhere_is_still_forgiven(fork, cells, value):
    assert outcome(fork, cells) == (value, {"path"})


def test_raw_data_never_stand_for_what_a_later_cell_writes(fork):
    later = "folder = 'clean'\npd.read_csv('coin.csv').to_csv(f'{folder}/coin.csv')"
    execution = run(fork, START, "n('clean/coin.csv')", later, files=FILES)
    assert stops(execution) == [None, "error", None]


def test_a_package_that_a_script_wants_is_missing_too(bare):
    assert run(bare, "%run h.py", files={"h.py": b"import absent"}).missing_packages == ("absent",)


@pytest.mark.parametrize(
    ("lines", "kinds"),
    [
        ("%matplotlib widget\nplt.figure().canvas.layout.width = '5px'", {"backend", "set_up"}),
        (
            "%matplotlib qt\ndef f(): plt.get_current_fig_manager().window.showMaximized()\nf()",
            {"backend", "set_up"},
        ),
        ("plt.rc('text', usetex=True); plt.xlabel(r'$\\si{m}$'); plt.tight_layout()", {"style"}),
        ("plt.xlabel(r'$\\si{m}$', usetex=True); plt.tight_layout()", {"style"}),
    ],
)
def test_a_line_that_needs_what_we_replaced_costs_only_itself(fork, lines, kinds):
    assert outcome(fork, f"{lines}\na = 1") == (1, kinds)


@pytest.mark.parametrize(
    "lines",
    [
        "!pip install --no-index 'x;y' ; cp coin.csv x",
        "%pip install --no-index x 2>&1 | cat && cp coin.csv x",
        "!cp coin.csv x && pip install --no-index x",
        "os.system('pip install --no-index x && cp coin.csv x')",
        "%%bash\npip install --no-index x && cp coin.csv x\n--",
    ],
)
def test_the_commands_beside_an_install_are_run(fork, lines):
    assert outcome(fork, f"{lines}\na = n('x')") == (8, {"install"})
