"""All students here are invented."""

import io
import json
import tracemalloc
import zipfile
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generator.errors import UserError
from generator.stamp import Stamp
from grader.intake import collect, from_upload, problems
from grader.roster import Student

ALIASES = {"canvas_id": "4711", "moodle:hw1": "58", "username": "a_yilmaz"}
STUDENTS = [
    Student("007", "Ada Yılmaz", "ada@x.edu", aliases=ALIASES),
    Student("012", "Çağrı Şen", team="Blue", aliases={"username": "yilmaz"}),
    Student("1", "Ali Kaya", team="Blue"),
    Student("101", "Ali Kaya"),
]


def notebook(student=None, answer="1", assignment="hw1"):
    stamp = Stamp(assignment, student) if student else ""
    return json.dumps(
        {"cells": [{"cell_type": "code", "source": f"{stamp}\nz = {answer}"}]}
    ).encode()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.fixture(params=["in", "in.zip"])
def gather(request, tmp_path):
    def run(files, **options):
        if request.param == "in":
            write(tmp_path / "in", files)
        else:
            write(tmp_path, {"in.zip": zipped(files)})
        return list(collect([tmp_path / request.param], STUDENTS, "hw1", **options))

    return run


@pytest.mark.parametrize(
    ("path", "owners"),
    [
        ("yilmazada_4711_90210_2027_hw1.ipynb", ["007"]),
        ("sencagri_4712_90210_hw1.ipynb", ["012"]),
        ("stranger_101_90210_hw1.ipynb", [None]),
        ("anon_a7Qx2_90210_hw1.ipynb", [None]),
        ("Katılımcı_58_assignsubmission_file/hw1.ipynb", ["007"]),
        ("Ada Yılmaz_58_assignsubmission_file_/sub/012.ipynb", ["007"]),
        ("Ada Yılmaz_58_assignsubmission_file_hw1.ipynb", ["007"]),
        ("Ada Yılmaz_99_assignsubmission_file/hw1.ipynb", [None]),
        ("Ali Kaya_60_assignsubmission_file/hw1.ipynb", [None]),
        ("Team Blue_58_assignsubmission_file/hw1.ipynb", ["012", "1"]),
        ("HW_1_a_yilmaz_attempt_2027-02-03-14-05-09_hw1.ipynb", ["007"]),
        ("204-88 - Cagri Sen - Feb 3, 2027 205 PM - hw1.ipynb", ["012"]),
        ("class/007/hw1 (1).IPYNB", ["007"]),
        ("007/homework", ["007"]),
        ("ADA@x.edu.ipynb.txt", ["007"]),
        ("S\u0327en C\u0327ag\u0306rı hw1.ipynb", ["012"]),
        ("stats-101-hw1-a_yilmaz/hw1.ipynb", ["007"]),
        ("1.ipynb", ["1"]),
        ("hw1 (1).ipynb", ["101"]),
        ("7.ipynb", [None]),
        ("999/hw1.ipynb", [None]),
        ("cagri_hw1.ipynb", [None]),
    ],
)
def test_names_come_before_the_stamp(gather, path, owners):
    arrivals = gather({path: notebook("101")})
    assert [arrival.student for arrival in arrivals] == owners
    assert all(arrival.notebook and (arrival.student or arrival.doubt) for arrival in arrivals)


def test_times_and_late_marks(gather):
    brightspace, blackboard, canvas = gather(
        {
            "204-88 - Ada Yilmaz - Feb 3, 2027 105 PM/hw1.ipynb": notebook(),
            "HW_yilmaz_attempt_2027-02-03-14-05-09_hw1.ipynb": notebook(),
            "HW_yilmaz_attempt_2027-02-03-14-05-09.txt": b"receipt",
            "yilmazada_LATE_4711_90210_hw1.ipynb": notebook(),
            "yilmazada_LATE_4711_90211_helper-1.py": b"",
        }
    )
    assert brightspace.submitted_at == datetime(2027, 2, 3, 13, 5)
    assert blackboard.submitted_at == datetime(2027, 2, 3, 14, 5, 9)
    assert canvas.late
    assert "helper.py" in canvas.files


def test_a_stamp_displaces_nobody(gather):
    files = {"007.ipynb": notebook("007"), "a.ipynb": notebook("007", "2")}
    files |= {"b.ipynb": notebook("012"), "c.ipynb": notebook("012", "2")}
    files |= {"d.ipynb": notebook("101", assignment="hw2")}
    assert [arrival.student for arrival in gather(files)] == ["007", None, None, None, None]
    settled = gather(files, assigned={"c.ipynb": "1", "007.ipynb": "101"})
    assert [arrival.student for arrival in settled] == ["101", "1", "007", "012", None]


def test_attempts_are_ordered(gather):
    arrivals = gather(
        {f"007_hw1{mark}.ipynb": notebook("007", mark) for mark in ("", " (2)", " (10)")}
    )
    ordered = [arrival.notebook for arrival in sorted(arrivals, key=lambda each: each.order)]
    assert ordered == ["007_hw1.ipynb", "007_hw1 (2).ipynb", "007_hw1 (10).ipynb"]


@pytest.mark.parametrize(
    ("hw1", "mine", "chosen"),
    [
        (notebook("007", "..."), notebook(), "mine.ipynb"),
        (notebook("007", assignment="hw2"), notebook("007"), "mine.ipynb"),
        (notebook("007"), notebook(None, "2"), "hw1.ipynb"),
        (notebook("007", "..."), b'{"cells": [', None),
    ],
    ids=["handout", "other assignment", "scratch", "damaged"],
)
def test_several_notebooks(gather, hw1, mine, chosen):
    (arrival,) = gather({"007/hw1.ipynb": hw1, "007/mine.ipynb": mine})
    assert (arrival.student, arrival.notebook) == ("007", chosen)


def test_assigning_a_notebook_chooses_it(gather):
    files = {"007/a.ipynb": notebook(), "007/b.ipynb": notebook(None, "2")}
    assert gather(files)[0].problem == problems.SEVERAL_NOTEBOOKS
    assert [each.notebook for each in gather(files, assigned={"b.ipynb": "007"})] == ["b.ipynb"]
    with pytest.raises(UserError, match="Nothing"):
        gather(files, assigned={"c.ipynb": "007"})


def test_own_files_come_and_debris_does_not(gather):
    own = {"hw1.ipynb": notebook(), "a.py": b"", "data/1.csv": b"", "d.zip": zipped({"x": b""})}
    debris = ["._hw1.ipynb", ".ipynb_checkpoints/b.ipynb", "env/pyvenv.cfg", "env/lib/c.ipynb"]
    inner = zipped(
        {f"work/{name}": data for name, data in (own | dict.fromkeys(debris, b"")).items()}
    )
    files = {"007.zip": inner, "012_a.py": b"", "012.ipynb": notebook(), "101/hw1.pdf": b"%PDF"}
    ada, cagri, pdf, stray = gather(files | {"helper.py": b""})
    assert ada.files == own
    assert set(cagri.files) == {"012.ipynb", "012_a.py"}
    assert (pdf.student, pdf.notebook, pdf.problem) == ("101", None, problems.NO_NOTEBOOK)
    assert (stray.student, list(stray.files)) == (None, ["helper.py"])


def test_a_classmates_file_stays_theirs_beside_an_unnamed_notebook(gather):
    arrivals = gather({"hw1.ipynb": notebook("007"), "012_helper.py": b""})
    assert {each.student: list(each.files) for each in arrivals} == {
        "007": ["hw1.ipynb"],
        "012": ["012_helper.py"],
    }


def test_a_pdf_beside_a_folder_is_no_later_attempt(gather):
    arrivals = gather({"007/hw1.ipynb": notebook(), "007_report.pdf": b"%PDF"})
    assert max(arrivals, key=lambda each: each.order).notebook == "hw1.ipynb"


def test_a_team_is_nobody_in_individual_work(gather):
    assert [each.student for each in gather({"blue.ipynb": notebook()}, teams=False)] == [None]


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth else {"hw1.ipynb": notebook()})


def encrypted():
    content = bytearray(nested(0))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (encrypted, problems.ENCRYPTED),
        (lambda: nested(0)[:40], problems.DAMAGED_ARCHIVE),
        (lambda: nested(5), problems.TOO_DEEP),
        (lambda: zipped({"../../hw1.ipynb": notebook()}), problems.UNSAFE_PATH),
        (lambda: zipped({"hw1.ipynb": bytes(51 * 2**20)}), problems.FILE_TOO_LARGE),
        (
            lambda: zipped({f"{n}.ipynb": f"{n**9}" for n in range(1001)}),
            problems.SUBMISSION_TOO_LARGE,
        ),
    ],
    ids=["encrypted", "cut off", "nested", "slip", "bomb", "many"],
)
def test_a_bad_zip_costs_one_student_and_little_memory(tmp_path, make, problem):
    write(tmp_path, {"all.zip": zipped({"007.zip": make(), "012.ipynb": notebook()})})
    tracemalloc.start()
    try:
        bad, good = collect([tmp_path / "all.zip"], STUDENTS, "hw1")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (bad.student, bad.notebook, bad.problem) == ("007", None, problem)
    assert good.notebook == "012.ipynb"
    assert peak < 16 * 2**20


def test_links_are_not_followed(tmp_path):
    write(tmp_path, {"secret": b"key", "in/007/hw1.ipynb": notebook()})
    (tmp_path / "in/007/data.csv").symlink_to(tmp_path / "secret")
    (arrival,) = collect([tmp_path / "in"], STUDENTS, "hw1")
    assert (list(arrival.files), len(arrival.left_out)) == (["hw1.ipynb"], 1)


def test_a_file_that_may_not_be_read_costs_one_student(tmp_path, monkeypatch):
    def guarded(path, mode="r", *arguments, open_file=Path.open, **options):
        if path.name == "locked.csv" and mode == "rb":  # root may read any real file
            raise PermissionError(13, "Permission denied", str(path))
        return open_file(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", guarded)
    files = {"007/hw1.ipynb": notebook(), "007/locked.csv": b"1", "012/hw1.ipynb": notebook()}
    write(tmp_path, files)
    arrivals = collect([tmp_path], STUDENTS, "hw1")
    assert [each.problem for each in arrivals] == [problems.NOT_READABLE, None]


def test_single_files(tmp_path):
    write(tmp_path, {"007/hw1.ipynb": notebook("012"), "007/a.py": b"", "x.ipynb": notebook("1")})
    paths = [tmp_path / "007/hw1.ipynb", tmp_path / "x.ipynb"]
    found = [(each.student, set(each.files)) for each in collect(paths, STUDENTS, "hw1")]
    assert found == [("007", {"hw1.ipynb", "a.py"}), ("1", {"x.ipynb"})]
    with pytest.raises(UserError, match="does not exist"):
        collect([tmp_path / "none"], STUDENTS, "hw1")


def test_uploads():
    for name, content in [("../hw1.ipynb", notebook("012")), ("all.zip", nested(1))]:
        arrival = from_upload(name, content, STUDENTS[0], "hw1")
        assert (arrival.student, arrival.notebook) == ("007", "hw1.ipynb")


PIECES = ["007", "012", "1", "_", "/", "\\", "..", ".", ".ipynb", ".zip", "(1)", "hw1", "²", "é"]
PIECES += ["_4711_9_", "_58_assignsubmission_file"]
NAMES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
CONTENTS = st.sampled_from([b"", notebook("007"), notebook("1", "..."), nested(0)])


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.dictionaries(NAMES, CONTENTS, max_size=5), st.integers(0, 2000), st.integers(0, 255))
def test_any_zip_gives_safe_arrivals(tmp_path_factory, files, place, byte):
    content = bytearray(zipped(files))
    content[place : place + 1] = [byte]
    path = tmp_path_factory.getbasetemp() / "any.zip"
    path.write_bytes(content)
    upload = from_upload("any.zip", bytes(content), "007", "hw1")
    for arrival in [upload, *collect([path], STUDENTS, "hw1")]:
        assert arrival.student or arrival.doubt
        assert arrival.problem or arrival.notebook in arrival.files
        assert not {"", ".", ".."} & {part for name in arrival.files for part in name.split("/")}
