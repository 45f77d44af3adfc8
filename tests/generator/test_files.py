import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from generator import unfinished
from generator.errors import UserError
from generator.files import new_file, new_folder, whole_file, write_whole
from generator.unfinished import clear_abandoned
from tests.support import ROOT

WRITER = """
import sys
from pathlib import Path
from generator.files import *
top = Path(sys.argv[1])
with whole_file(top / "old") as old, new_file(top / "new") as new:
    with new_folder(top / "dir") as folder, new_folder(top / "empty") as inside:
        for file in (old, new):
            file.write(b"half")
            file.flush()
        (folder / "a").touch()
        (inside / "a").touch()
        print("writing", flush=True)
        sys.stdin.read()
"""


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def writer(tmp_path):
    (tmp_path / "old").write_text("before")
    (tmp_path / "empty").mkdir()
    (tmp_path / ".my-own.part").touch()
    command, pipe = [sys.executable, "-c", WRITER, tmp_path], subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe) as process:
        assert process.stdout.readline() == b"writing\n"
        yield process


def test_a_kill_leaves_the_old_file_and_the_next_write_clears_up(writer, tmp_path):
    writer.kill()
    writer.wait()
    write_whole(tmp_path / "other", "")
    with new_folder(tmp_path / "empty"):
        pass
    assert names(tmp_path) == [".my-own.part", "empty", "old", "other"]
    assert ((tmp_path / "old").read_text(), names(tmp_path / "empty")) == ("before", [])


def test_what_a_live_process_is_writing_is_left_alone(writer, tmp_path):
    clear_abandoned(tmp_path)
    with pytest.raises(UserError, match="not empty"), new_folder(tmp_path / "empty"):
        pass
    writer.communicate()
    assert names(tmp_path) == [".my-own.part", "dir", "empty", "new", "old"]
    assert (tmp_path / "old").read_text() == "half"
    assert names(tmp_path / "dir") == names(tmp_path / "empty") == ["a"]


def test_threads_that_write_and_clear_at_once_lose_nothing(tmp_path):
    def write(number):
        clear_abandoned(tmp_path)
        write_whole(tmp_path / str(number % 5), str(number % 5) * 100)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(600)))
    assert [(tmp_path / n).read_text() for n in names(tmp_path)] == [n * 100 for n in "01234"]


def test_with_no_locks_only_an_old_draft_is_cleared(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(unfinished, "_lock", refuse)
    old, recent = (tmp_path / f".fitgrade-{digit * 16}.part" for digit in "01")
    old.touch()
    recent.touch()
    os.utime(old, (0, 0))
    write_whole(tmp_path / "a", "")
    assert names(tmp_path) == [recent.name, "a"]


@pytest.mark.parametrize("making", [whole_file, new_file, new_folder])
def test_ctrl_c_leaves_nothing(tmp_path, making):
    with pytest.raises(KeyboardInterrupt), making(tmp_path / "a"):
        raise KeyboardInterrupt
    assert names(tmp_path) == []


def test_a_new_file_never_replaces_one_that_came_meanwhile(tmp_path):
    with pytest.raises(UserError, match="nothing is overwritten"), new_file(tmp_path / "a"):
        (tmp_path / "a").write_text("theirs")
    assert ((tmp_path / "a").read_text(), names(tmp_path)) == ("theirs", ["a"])


def test_each_file_has_the_mode_that_its_reader_needs(tmp_path):
    (tmp_path / "shared").touch()
    (tmp_path / "shared").chmod(0o660)
    (tmp_path / "link").symlink_to("shared")
    umask = os.umask(0o027)
    try:
        for access in ("private", "usual", "public"):
            write_whole(tmp_path / access, "", access)
        write_whole(tmp_path / "link", "edited", "usual")
    finally:
        os.umask(umask)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert modes == {
        "private": 0o600,
        "usual": 0o640,
        "public": 0o644,
        "shared": 0o660,
        "link": 0o660,
    }
    assert (tmp_path / "shared").read_text() == "edited"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(pipe, "through")
        assert reader.read() == b"through"
