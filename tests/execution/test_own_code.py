"""The processes that we start run this installation's code, and as little of it as they need."""

import json
import subprocess
import sys

import pytest

from grader.execution import launching, open_engine
from tests.execution.jobs import final, run
from tests.execution.sandbox.hosts import HOSTS, linux_only, world_for

DECOY = "raise SystemExit('a decoy was imported')"
LISTING = """
import json, sys
def main():
    print(json.dumps({name: getattr(each, "__file__", None) for name, each in sys.modules.items()}))
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def python(code):
    command = [sys.executable, "-P", "-c", code]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60).stdout


@linux_only
@pytest.mark.parametrize("package", ["grader", "generator"])
def test_the_warm_parent_ignores_a_package_that_is_first_on_the_path(
    package, tmp_path, monkeypatch
):
    write(tmp_path / package / "__init__.py", DECOY)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with open_engine(jobs=1) as engine:
        assert final(run(engine, "x = 6 * 7", names="x")) == {"x": 42}


def test_our_folder_supplies_our_packages_and_nothing_else(tmp_path, monkeypatch):
    """In an installed copy that folder is site-packages, where a stray ``json.py`` may lie."""
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    for package in ("grader", "generator"):
        write(ours / package / "__init__.py", "")
        write(theirs / package / "__init__.py", DECOY)
    write(ours / "grader" / "listing.py", f"import generator\n{LISTING}")
    write(ours / "json.py", DECOY)
    monkeypatch.setattr(launching, "ROOT", ours)
    monkeypatch.setenv("PYTHONPATH", str(theirs))
    loaded = json.loads(python(launching.calling_main("grader.listing")))
    assert loaded["grader"] == str(ours / "grader" / "__init__.py")
    assert loaded["generator"] == str(ours / "generator" / "__init__.py")
    assert loaded["json"] == json.__file__


@linux_only
def test_a_checkout_beside_an_installed_copy_runs_itself_and_hides_both():
    """The self-test is given site-packages here, as it is on macOS."""
    with world_for(HOSTS["user"]) as world:
        checkout = world.folder / "checkout"
        checkout.mkdir()
        for package in ("grader", "generator"):
            (world.packages / package).rename(checkout / package)
            write(world.packages / package / "__init__.py", DECOY)
        write(world.packages / "generator" / "shipped" / "answer.py", "canary = 1")
        driver = world.course / "driver.py"
        preamble = (
            f"import subprocess, sys; sys.path.insert(0, {str(checkout)!r})\n"
            "def with_site(command, run=subprocess.run, **options):\n"
            "    return run([each for each in command if each != '-S'], **options)\n"
            "subprocess.run = with_site\n"
        )
        write(driver, preamble + driver.read_text(encoding="utf-8"))
        sources = {"sum": "1 + 1", "solutions": "open(SHIPPED).read()"}
        outcomes = world.ask(HOSTS["user"], sources)["outcomes"]
    assert outcomes["sum"] == "ok"
    assert outcomes["solutions"].startswith(("PermissionError", "FileNotFoundError"))


@linux_only
@pytest.mark.parametrize("module", ["sandbox.selftest", "warm_parent"])
def test_they_start_without_importing_the_engine(module):
    loaded = json.loads(python(f"import grader.execution.{module}\n{LISTING}\nmain()"))
    assert not {"grader.execution.engine", "generator.errors"} & loaded.keys()
