"""The stated limits on zips hold in a process that has little memory and little CPU time."""

import json
import os
import random
import subprocess
import sys
import zipfile

import pytest

from grader.intake import collect, problems
from grader.limits import OverLimitError
from tests.intake.test_collect import STUDENTS, nested, notebook, zipped
from tests.support import ROOT

MB = 2**20
CAPPED = """
import json, resource, sys
from pathlib import Path
import psutil
from grader.intake import collect
from grader.roster import Student

room = psutil.Process().memory_info().vms + 128 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (room, room))
resource.setrlimit(resource.RLIMIT_FSIZE, (2**24, 2**24))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
students = [Student(key, key) for key in sys.argv[2:]]
arrivals = collect([Path(sys.argv[1])], students, "hw1")
print(json.dumps({each.student: each.problem for each in arrivals}))
"""


def with_stated_size(content, size):
    """The last entry claims this size, whatever it holds."""
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + size.to_bytes(4, "little") + content[at + 4 :]


def with_entries(count, inside=b""):
    """The list of entries names one file again and again."""
    content = zipped({"a.ipynb": inside})
    start, end = content.index(b"PK\x01\x02"), content.index(b"PK\x05\x06")
    listing, tail = content[start:end] * count, content[end:]
    return content[:start] + listing + tail[:12] + len(listing).to_bytes(4, "little") + tail[16:]


def zeros(tmp_path, name, megabytes):
    path = tmp_path / "zeros.zip"
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(name, "w") as file,
    ):
        for _ in range(megabytes):
            file.write(bytes(MB))
    return path.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_each_limit_costs_one_student_under_a_memory_cap(tmp_path):
    bomb = zeros(tmp_path, "hw1.ipynb", 160)
    many = with_entries(problems.MAX_ARCHIVE_ENTRIES + 1)
    swollen = bomb.replace(b"hw1.ipynb", b"inner.zip")
    three = {"hw1.ipynb": notebook(), **{f"{n}.csv": bytes(34 * MB) for n in range(3)}}
    branches = {f"{n}/{'a/' * 28}hw1.ipynb": b"" for n in range(5000)}
    # The second of two namesakes is renamed, and that name is taken too.
    namesakes = zipped(dict.fromkeys([f"2-{'x' * 50}", "x" * 50, f"./{'x' * 50}"], b""))
    cases = {
        "entries": (many, problems.ARCHIVE_TOO_LARGE),
        "listing": (with_entries(1_000_000), problems.ARCHIVE_TOO_LARGE),
        "deepest": (nested(problems.MAX_ARCHIVE_DEPTH - 1), None),
        "toodeep": (nested(problems.MAX_ARCHIVE_DEPTH), problems.TOO_DEEP),
        "folders": (zipped({"a/" * 31 + "hw1.ipynb": notebook()}), problems.TOO_DEEP),
        "bomb": (bomb, problems.FILE_TOO_LARGE),
        "liar": (with_stated_size(bomb, 100), problems.DAMAGED_ARCHIVE),
        "swollen": (swollen, problems.ARCHIVE_TOO_LARGE),
        "overlap": (with_entries(1000, bytes(range(256))), problems.DAMAGED_ARCHIVE),
        "branches": (zipped({"a.zip": zipped(branches)}), problems.ARCHIVE_TOO_LARGE),
        "longname": (zipped({"a/" * 30_000 + "hw1.ipynb": b""}), problems.UNSAFE_PATH),
        "marks": (zipped({"\u0301" * 15_000 + "\u0316" * 15_000: b""}), problems.UNSAFE_PATH),
        "namesakes": (namesakes, problems.NO_NOTEBOOK),
        "total": (zipped(three), problems.SUBMISSION_TOO_LARGE),
    }
    (tmp_path / "in").mkdir()
    for student, (content, _) in cases.items():
        (tmp_path / "in" / f"{student}.zip").write_bytes(content)
    result = subprocess.run(
        [sys.executable, "-c", CAPPED, tmp_path / "in", *cases],
        cwd=ROOT,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == {key: problem for key, (_, problem) in cases.items()}


def test_a_listing_past_the_limits_costs_one_student(tmp_path, monkeypatch):
    def limited(work, function, folder, *rest):
        if folder.name == "007.zip":
            raise OverLimitError
        return function(folder, *rest)

    monkeypatch.setattr("grader.intake.tree.limited", limited)
    (tmp_path / "all.zip").write_bytes(zipped({"007.zip": nested(0), "012.zip": nested(0)}))
    found = collect([tmp_path / "all.zip"], STUDENTS, "hw1")
    assert [each.problem for each in found] == [problems.ARCHIVE_TOO_LARGE, None]


def test_a_zip64_longer_than_its_index_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
    files = {"data.bin": random.Random(1).randbytes(200_000), "hw1.ipynb": notebook()}
    (tmp_path / "007.zip").write_bytes(zipped(files))
    (arrival,) = collect([tmp_path / "007.zip"], STUDENTS, "hw1")
    assert arrival.files == files
