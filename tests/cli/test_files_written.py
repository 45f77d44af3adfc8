"""What the commands leave in a course folder."""

import json
import subprocess
import zipfile

import pytest

from tests.support import COIN, hand_in, invoke, make_course


@pytest.fixture
def run(tmp_path, engines_opened):
    def run(line, code=0):
        result = invoke(tmp_path, *line.split())
        assert result.exit_code == code, result.output
        return result.output

    hw1 = make_course(tmp_path, ids=("001", "002"))
    run("generate hw1")
    hand_in(hw1, "001", {"coin-counts": COIN}, folder="submissions")
    run("grade hw1 submissions")
    return run


def test_git_sees_nothing_of_the_students_and_no_secret(run, tmp_path):
    for line in (
        "report hw1",
        "sheets hw1 --answer z",
        "correct hw1 001",
        "preview coin-counts --assignment hw1 --student 001",
        "export hw1 --to xlsx",
        "export hw1 -o grades.csv",
        "totals -o totals.xlsx",
        "show hw1 001 --page ada.html",
        "release hw1",
        "handout hw1 --to site --feedback",
        "lti setup moodle --url https://grades.example.edu",
        "backup",
    ):
        run(line)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    listing = ["git", "ls-files", "--others", "--exclude-from=.gitignore"]
    seen = subprocess.check_output(listing, cwd=tmp_path, text=True).split()
    assert seen == [".gitignore", "assignments/hw1.toml", "course.toml"]


def test_an_export_has_the_format_of_its_name(run, tmp_path):
    run("export hw1 -o grades.XLSX")
    with zipfile.ZipFile(tmp_path / "grades.XLSX") as workbook:
        assert "xl/workbook.xml" in workbook.namelist()
    run("export hw1 -o grades.json")
    assert json.loads((tmp_path / "grades.json").read_bytes())["students"][0]["score"] == 5
    assert "no name for a csv file" in run("export hw1 --to csv -o other.xlsx", code=2)
    assert "or give --to" in run("export hw1 -o other.ods", code=2)
    assert not list(tmp_path.glob("other.*"))
    run("export hw1 --to csv -o grades.txt")


def test_undoing_a_release_clears_what_was_packed(run, tmp_path):
    (tmp_path / "roster.csv").write_text("id,name,moodle:hw1\n001,Ada,11\n002,Deniz,12\n")
    run("handout hw1 --to site --url https://example.edu/hw1")
    run("handout hw1 --to site --feedback")

    def site():
        return {path: path.read_bytes() for path in tmp_path.glob("lms/hw1/site/*/*")}

    before = site()
    run("release hw1")
    run("handout hw1 --to site")
    run("handout hw1 --to moodle --feedback")
    assert len(site()) > len(before)
    assert "until you copy that folder" in run("release hw1 --undo")
    assert site() == before
    assert not (tmp_path / "lms/hw1/moodle-feedback.zip").exists()
