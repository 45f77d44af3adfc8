"""What goes out beside a notebook, and that a large file is kept once."""

import io
import zipfile

import numpy as np
import pytest

from grader.course import open_course
from grader.course.generation import generate
from grader.execution.model import Job
from grader.formats.zips import zip_bytes
from tests.kinds.lab import course_for, edit, example, graded, marker, standing
from tests.support import hand_in, invoke, released_cells, write_exercise
from tests.web.sites import School

pytestmark = pytest.mark.usefixtures("engines_opened")

SKY = """
@data
def sky():
    return np.random.default_rng(0).random((%d, 1000))

@given
def row(rng):
    return int(rng.integers(100))

@answer
def level(sky, row):
    "The row's mean."
    return sky[row].mean()
"""


def test_a_small_handout_is_one_file_with_its_picture(tmp_path, warm_engine):
    root, work = example("files", tmp_path)
    hw1 = open_course(root).assignment("hw1")
    generate(hw1)
    first, *rest = (cell["source"] for cell in released_cells(hw1, "001"))
    assert "](data:image/svg+xml;base64," in "".join(rest)
    run = warm_engine.run(Job({0: first, 1: work}, names=frozenset(["temperature"])))
    assert -30 < run.cells[1].values["temperature"] < 60


def test_work_is_marked_on_the_files_that_it_was_given(tmp_path):
    root, work = example("files", tmp_path)
    hw1 = open_course(root).assignment("hw1")
    generate(hw1)
    hand_in(hw1, "001", {"thermistor": work})
    edit(root / "exercises/thermistor/offset.txt", "0.35", "5")
    edit(root / "exercises/thermistor/probe.py", "3950", "3000")
    invoke(root, "grade", "hw1", "inbox")
    assert graded(root, "thermistor", {"002": work})["002"].score == 1
    invoke(root, "regrade", "hw1", "--yes", "--rerun")
    assert [standing(root)[each].score for each in ("001", "002")] == [1, 1]


def test_the_slip_in_an_image_is_found(tmp_path, warm_engine):
    root, work = example("images", tmp_path)
    marks = marker(root, "star", warm_engine)(work.replace("image[:5].mean", "image[:5].std"))
    assert "std" in marks["sky"].slip.code
    assert marks["rate"].verdict == "carried"


def on_disk(folder):
    files = {
        each.stat().st_ino: each.stat().st_size for each in folder.rglob("*") if each.is_file()
    }
    return sum(files.values())


@pytest.mark.parametrize(
    ("rows", "size"), [(250, 8), pytest.param(2500, 300, marks=pytest.mark.slow)]
)
def test_a_large_image_is_stored_once(tmp_path, rows, size):
    ids = [f"{n:03}" for n in range(size)]
    root = course_for("sky", tmp_path / "course", ids)
    write_exercise(
        root, "sky", SKY % rows, '# Sky\n```python\nrow = {{ row }}\n```\n{{ ask("level") }}'
    )
    work = "import numpy as np\nlevel = np.load('sky.npy')[row].mean()"
    assert graded(root, "sky", {"001": work})["001"].score == 1
    image = rows * 8000
    assert invoke(root, "handout", "hw1", "--to", "site").exit_code == 0
    invoke(root, "backup", "-o", tmp_path / "kept/all.zip")
    places = {"release": root / "release", "site": root / "lms", "backup": tmp_path / "kept"}
    sizes = {name: on_disk(each) / image for name, each in places.items()}
    sizes["gradebook"] = (root / "gradebook.sqlite").stat().st_size / image
    print(sizes)
    # A backup holds the gradebook, the release and the site.
    assert 2.5 < sizes.pop("backup") < 4
    assert all(0.8 < each < 1.6 for each in sizes.values()), sizes
    invoke(tmp_path, "restore", "kept/all.zip", "again")
    assert np.load(tmp_path / "again/release/hw1/007/sky.npy").shape == (rows, 1000)
    (shared,) = (root / "lms").rglob("*.zip")
    assert np.load(io.BytesIO(zipfile.ZipFile(shared).read("sky.npy"))).shape == (rows, 1000)


def test_the_web_app_and_moodle_hand_out_a_zip(tmp_path, warm_engine):
    statement = '# Sky\n```python\nrow = {{ row }}\n```\n{{ ask("level") }}'
    school = School.open(tmp_path, warm_engine, solution=(SKY % 100, statement))
    ada = school.student()
    assert "hw1.zip" in ada.read("/my/hw1/")
    archive = zipfile.ZipFile(io.BytesIO(ada.get("/my/hw1/notebook").data))
    assert archive.namelist() == ["hw1.ipynb", "sky.npy"]
    school.hand_in("001", "import numpy as np\nlevel = np.load('sky.npy')[row].mean()")
    assert school.grade().score == 1
    (school.root / "roster.csv").write_text("id,name,moodle:hw1\n001,Ada,11\n")
    invoke(school.root, "handout", "hw1", "--to", "moodle")
    (name,) = zipfile.ZipFile(next(school.root.glob("lms/hw1/*.zip"))).namelist()
    assert name.endswith("/hw1.zip")


def test_an_edited_helper_holds_the_grade_and_earns_nothing(tmp_path):
    root, work = example("files", tmp_path)
    assignment = open_course(root).assignment("hw1")
    generate(assignment)
    helper = (root / "exercises/thermistor/probe.py").read_text()
    edits = {"001": helper + "mine = celsius\n", "002": helper.replace("\n", "\r\n")}
    for student, text in edits.items():
        hand_in(assignment, student, {"thermistor": work.replace("celsius", "mine")}, folder="in")
        (notebook,) = (root / "in").glob(f"{student}/*")
        files = {"hw1.ipynb": notebook.read_bytes(), "probe.py": text.encode()}
        (root / f"{student}.zip").write_bytes(zip_bytes(files))
    invoke(root, "grade", "hw1", "001.zip", "002.zip")
    assert [standing(root)[each].status for each in edits] == ["held", "graded"]
    assert "without your changes" in (root / "feedback/hw1/001.html").read_text("utf-8")
