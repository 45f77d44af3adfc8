import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

from fitgrade.cli.group import cli
from tests.support import make_course


@pytest.fixture
def root(tmp_path):
    root = make_course(tmp_path).course.root
    for name in ("assignments/final.toml", "assignments/.#hw1.toml", "solutions/coin-own.py"):
        (root / name).touch()
    return root


def offered(folder, line):
    *words, typed = line.split(" ")
    with chdir(folder):
        found = ShellComplete(cli, {}, "fitgrade", "").get_completions(words, typed)
    return [each.value for each in found]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gra", ["grade", "gradescope", "gradescope-import"]),
        ("--v", ["--version"]),
        ("grade ", ["final", "hw1"]),
        ("canvas pu", ["pull", "push"]),
        ("canvas push f", ["final"]),
        ("regrade hw1 --k", ["--keep-higher"]),
        ("export hw1 --to j", ["json", "junit"]),
        ("vet rocket-drag coin-", ["coin-counts", "coin-own"]),
        ("preview coin-counts --assignment h", ["hw1"]),
    ],
)
def test_what_is_offered_anywhere_in_a_course(root, line, expected):
    assert offered(root / "solutions", line) == expected


def test_outside_a_course(tmp_path):
    assert offered(tmp_path, "grade ") == []
    assert offered(tmp_path, "practice coin-") == ["coin-counts"]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_in_bash(root):
    script = """
        eval "$(_FITGRADE_COMPLETE=bash_source fitgrade)"
        COMP_WORDS=(fitgrade grade h); COMP_CWORD=2
        _fitgrade_completion fitgrade; echo "${COMPREPLY[@]}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", script], cwd=root, env=os.environ | {"PATH": path}, capture_output=True
    )
    assert done.stdout == b"hw1\n", done.stderr
