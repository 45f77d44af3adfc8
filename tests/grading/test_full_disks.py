"""Commands on a small disk of the test's own, which needs the right to mount one."""

import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import pytest

from grader.course.generation import generate
from grader.execution import open_engine
from grader.execution.model import EngineError, Job, Limits
from grader.execution.sandbox import planning
from tests.support import COIN, fitgrade, hand_in, invoke, make_course


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("no tmpfs can be mounted")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk, leaving=0):
    with suppress(OSError):
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - leaving))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_handout_is_the_old_one_or_the_new_one(disk, tmp_path):
    hw1 = make_course(tmp_path / "course")
    (hw1.course.root / "release").symlink_to(disk)
    generate(hw1)
    fill(disk, leaving=4096)
    before = contents(disk)
    hw1.path.write_text('exercises = ["coin-counts"]\ntitle = "New"')
    said = invoke(hw1.course.root, "generate", "hw1").stderr
    assert "release/hw1/001/hw1.ipynb: No space left on device. Free some disk space" in said
    assert contents(disk) == before


@pytest.mark.parametrize(
    "command", ["backup -o", "new-term", "export hw1 --to json -o", "practice coin-counts -o"]
)
def test_a_full_disk_is_named_and_nothing_is_left_on_it(disk, tmp_path, command):
    root = make_course(tmp_path / "course").course.root
    invoke(root, "generate", "hw1")
    fill(disk, leaving=8192 if command == "backup -o" else 0)
    said = invoke(root, *command.split(), disk / "out").stderr
    assert f"{disk / 'out'}: No space left on device" in said
    assert [path.name for path in disk.iterdir()] == ["filler"]


@pytest.mark.parametrize("trouble", ["full", "nearly full", "no inodes", "read-only"])
def test_an_unusable_temporary_folder_is_named_and_costs_no_mark(disk, tmp_path, trouble):
    hw1 = make_course(tmp_path / "course")
    generate(hw1)
    hand_in(hw1, "001", {"coin-counts": COIN})
    if option := {"no inodes": "nr_inodes=12", "read-only": "ro"}.get(trouble):
        subprocess.run(["mount", "-o", f"remount,{option}", disk], check=True)
    else:
        fill(disk, leaving=0 if trouble == "full" else 8192)
    for command in ("doctor", "grade hw1 inbox"):
        said = fitgrade(hw1.course.root, *command.split(), TMPDIR=str(disk)).stderr
        assert said.startswith(f"Error: The temporary folder {disk} ")
        assert "Linux" not in said
    assert len(hw1.course.gradebook.submissions.ungraded("hw1")) == 1


@pytest.mark.parametrize(
    "cell",
    ["open('a', 'wb').write(bytes(20 * 2**20))", "!head -c 20000000 /dev/zero > a"],
)
def test_a_write_within_its_limit_is_never_the_notebooks_fault(disk, monkeypatch, cell):
    """Only without namespaces do notebooks write to the temporary folder."""
    plan = planning.plan_confinement
    monkeypatch.setattr(
        planning, "plan_confinement", lambda *given: replace(plan(*given), namespaces=False)
    )
    monkeypatch.setenv("TMPDIR", str(disk))
    with open_engine("fork", jobs=1) as engine:
        (past_its_limit,) = engine.run(Job({0: cell}, limits=Limits(disk_mb=2))).cells
        assert past_its_limit.failure or past_its_limit.outputs
        with pytest.raises(EngineError, match=f"temporary folder {disk} "):
            engine.run(Job({0: cell}))
