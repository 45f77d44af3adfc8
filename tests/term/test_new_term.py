import shutil
import zipfile

import pytest

from grader.course import open_course
from grader.course.generation import generate
from grader.formats.spreadsheets import xlsx_bytes
from tests.support import invoke, make_course, write_exercise
from tests.term.lab import RIGHT


def test_a_new_term_has_the_material_and_nothing_of_the_students(make_lab, tmp_path):
    lab = make_lab('due = 2026-01-10\nstudents = [\n  "001",\n]\ncounts = "best"  # as ever')
    lab.hand_in("001", RIGHT)
    assert "hw1.toml: due, hw1.toml: students" in lab.run("new-term", tmp_path / "next")
    course = open_course(tmp_path / "next")
    settings = course.assignment("hw1").settings
    assert (settings.due, settings.students, settings.counts) == (None, (), "best")
    assert (course.students, course.settings) == ((), lab.hw1.course.settings)
    assert course.secret != lab.hw1.course.secret
    assert course.assignment("hw1").max_score == 10
    assert not {"gradebook.sqlite", "release", "feedback"} & {p.name for p in course.root.iterdir()}
    assert "nothing is overwritten" in lab.run("new-term", tmp_path / "next", code=1)
    assert "inside this course" in lab.run("new-term", "next", code=1)


def test_a_new_term_is_not_tied_to_the_old_course_in_canvas(make_lab, tmp_path):
    lab = make_lab("canvas_id = 812")
    with (lab.root / "course.toml").open("a", encoding="utf-8") as settings:
        settings.write('canvas_url = "https://canvas.example.edu/courses/123"\n')
    assert "course.toml: canvas_url, hw1.toml: canvas_id" in lab.run("new-term", tmp_path / "next")
    course = open_course(tmp_path / "next")
    assert (course.settings.canvas_url, course.assignment("hw1").settings.canvas_id) == ("", None)


# Everyone here is invented.
ROSTER = "id,name,email\n20270001,Ada Öztürk,ada@example.invalid\ns02,Deniz Kaya,\n"
OWN = {
    "timings.csv": "length,period\n1,2.0\n4,4.0\n",
    "data/t.csv": "x,y\n1,2\n",
    "data/stars.csv": "id,name,mass\n1,Vega,2.1\n",
    "exercises/swing/frames/s02.png": "picture",
    "exercises/swing/frames.zip": "pictures",
    "tests/test_exercises.py": "import fitgrade",
    "requirements.txt": "emcee",
    "README.md": "Ada is a language. 0.20270001",
    "notes/plan.md": "Week 1",
    "notes/slides.pdf": "%PDF",
    "notes/lecture.ipynb": '{"cells": []}',
    "publish.sh": "#!/bin/sh",
}
THEIRS = {
    "grades.csv": "a,b\n1,2\n",
    "notes/class.txt": "ÖZTÜRK, Ada\n".encode("utf-16"),
    "notes/extensions.md": "20270001 was ill",
    "notes/2025.csv": "No;Soyadı;Ad\n1;Earlier;Class\n",
    "data/list.xlsx": xlsx_bytes({"a": [["who"], ["Deniz Kaya"]]}),
    "data/quiz.csv": "id,score\n7,5\n",
    "solutions/export.json": '{"email": "ada@example.invalid"}',
    "notes/download.tar.gz": "packed",
    "scans/s02.pdf": "%PDF",
    "moodle/Participant_12_assignsubmission_file/report.pdf": "%PDF",
    "ci/bundles/hw1.zip": "bundle",
    "handed-in/hw1/a.txt": "work",
    "secret.key.bak": "the same secret in every test",
}


def put(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def listing(root):
    return {path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def root(tmp_path):
    root = make_course(tmp_path / "old").course.root
    put(root, {"roster.csv": ROSTER, **OWN})
    solution = """
        @data
        def swings(): return own_data("../timings.csv")
        @data
        def other(): return own_data("../data/t.csv")
        @answer(points=1)
        def longest(swings): return float(max(swings["period"]))
    """
    write_exercise(root, "swing", solution, "# Swing\n```answer\nlongest\n```")
    return root


def test_all_of_the_instructors_files_are_copied_and_none_of_the_students(root, tmp_path):
    assert invoke(root, "ci", "add", "github").exit_code == 0
    (root / "publish.sh").chmod(0o755)
    own_lines = (root / ".gitignore").read_text() + "*.aux\n!/timings.csv\n"
    (root / ".gitignore").write_text(own_lines + "deniz-kaya/\n")
    own = listing(root)
    notebook, _ = generate(open_course(root).assignment("hw1"))
    put(root, THEIRS | {".editions/a/b.py": "", "env/pyvenv.cfg": "", ".git/HEAD": ""})
    for name in ("notes/late/x/hw1.ipynb", "solutions/good.ipynb", "inbox/y/final.ipynb"):
        put(root, {name: notebook.read_bytes()})
    put(root, {"notes/late/x/README.md": "Mine", "inbox/y/code/mine.py": "HALF = 0.5"})
    with zipfile.ZipFile(root / "exercises/swing/all.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.write(notebook, "a.ipynb")
    shutil.copy(root / "gradebook.sqlite", root / "notes/before-regrade")
    (root / "shared").symlink_to(root / "release")

    result = invoke(root, "new-term", new := tmp_path / "new")

    assert listing(new) == own
    assert all((new / name).read_bytes() == (root / name).read_bytes() for name in OWN)
    assert (new / ".gitignore").read_text() == own_lines
    assert (new / "publish.sh").stat().st_mode & 0o777 == 0o755
    assert open_course(new).bank.load("swing").id == "swing"
    told = set(result.output.replace(",", " ").split())
    assert told >= {"grades.csv", "notes/class.txt", "notes/late", "inbox", "ci/bundles", "shared"}


def test_a_class_list_that_a_solution_reads_is_copied_and_pointed_out(root, tmp_path):
    put(root, {"timings.csv": "student,period\nDeniz Kaya,2\n"})
    assert "Copied timings.csv, since" in invoke(root, "new-term", tmp_path / "new").output
    assert (tmp_path / "new/timings.csv").exists()


def test_a_fresh_clone_starts_a_term_and_no_id_stays_in_the_settings(root, tmp_path):
    for name in ("roster.csv", "secret.key", ".gitignore"):
        (root / name).unlink()
    put(root, {"assignments/hw1.toml": 'exercises = ["swing"]\nstudents\xa0= ["20270001"]'})
    assert invoke(root, "new-term", new := tmp_path / "new").exit_code == 0
    assert "20270001" not in (new / "assignments/hw1.toml").read_text()
    assert "secret.key" in (new / ".gitignore").read_text()
    assert not (root / "gradebook.sqlite").exists()
