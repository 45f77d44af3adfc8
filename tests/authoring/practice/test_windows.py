"""`practice` and `check` on Windows, which is only imitated here."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from generator.cells import notebook_json
from tests.support import COIN, filled, fitgrade

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the imitation needs Linux")

NOTEBOOK = "coin-counts-7.ipynb"
READ = "import pandas as pd\nflips, heads = pd.read_csv('coin.csv').iloc[0]\n"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """A folder with practice that was drawn there and worked, and that says when it has run."""
    folder = tmp_path_factory.mktemp("windows")
    (folder / "site" / "seen").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("as_windows.py"), folder / "site" / "sitecustomize.py")
    assert run(folder, "practice", "coin-counts", "--seed", 7).returncode == 0
    cells = json.loads((folder / NOTEBOOK).read_text("utf-8"))["cells"]
    work = f"{READ}{COIN}\nopen({str(folder / 'ran')!r}, 'w').close()"
    (folder / NOTEBOOK).write_text(notebook_json(filled(cells, {"coin-counts": work})), "utf-8")
    shutil.copy(folder / NOTEBOOK, folder / "theirs.ipynb")
    return folder


@pytest.fixture(autouse=True)
def not_yet_run(machine):
    (machine / "ran").unlink(missing_ok=True)


def variables(folder):
    return {"PYTHONPATH": str(folder / "site"), "LOCALAPPDATA": str(folder / "local")}


def run(folder, *arguments, typed=None):
    """Run a command, with `typed` waiting on a terminal, or else with no terminal."""
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:  # noqa: PTH123
        keys.write(f"{typed}\n".encode())
        return subprocess.run(
            [sys.executable, "-m", "fitgrade", *map(str, arguments)],
            cwd=folder,
            env=os.environ | variables(folder),
            stdin=subprocess.DEVNULL if typed is None else stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )


def test_a_student_checks_their_own_practice(machine):
    result = run(machine, "check", NOTEBOOK, "--solution", "--junit", "out.xml")
    assert result.returncode == 0, result.stdout + result.stderr
    assert (machine / "ran").exists()
    assert "<math" in (machine / NOTEBOOK).with_suffix(".solution.html").read_text("utf-8")
    imitated = {path.name for path in (machine / "site" / "seen").iterdir()}
    assert {"_fitgrade.driver", "_fitgrade.kernel", "grader.execution.launching"} <= imitated


@pytest.mark.parametrize("typed", [None, ""], ids=["no terminal", "Enter"])
def test_another_notebook_with_the_same_seed_is_not_run(machine, typed):
    result = run(machine, "check", "theirs.ipynb", typed=typed)
    assert result.returncode == 2
    assert "WSL2" in result.stderr
    assert not (machine / "ran").exists()


@pytest.mark.slow
def test_a_moved_notebook_runs_once_its_owner_says_so(machine):
    assert run(machine, "check", "theirs.ipynb", typed="y").returncode == 0


def test_a_download_over_ones_own_file_is_not_run(machine, request):
    stream = machine / f"{NOTEBOOK}:Zone.Identifier"
    stream.touch()
    request.addfinalizer(stream.unlink)
    assert run(machine, "check", NOTEBOOK).returncode == 2
    assert not (machine / "ran").exists()


@pytest.mark.parametrize("command", ["check {} --isolation full", "run {} -o executed"])
def test_what_must_be_confined_is_still_refused(machine, command):
    result = fitgrade(machine, *command.format(NOTEBOOK).split(), **variables(machine))
    assert "Install WSL2" in result.stderr
    assert not (machine / "ran").exists()


def test_a_letter_that_the_code_page_lacks_stops_nothing(machine):
    command = "practice", "coin-counts", "--lang", "tr", "-o", "my work.ipynb"
    result = subprocess.run(
        [sys.executable, "-m", "fitgrade", *command],
        cwd=machine,
        env=os.environ | variables(machine) | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
    )
    assert 'fitgrade check "my work.ipynb"' in result.stdout, result.stderr
