import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest

from grader.course import open_course
from grader.course.gradebook.facts import Comment
from grader.formats.spreadsheets import read_table
from grader.term import backup
from tests.support import invoke
from tests.term.lab import RIGHT, SLIP


def files(root):
    paths = (path for path in root.rglob("*") if path.is_file() and path.suffix != ".sqlite")
    return {p.relative_to(root): p.read_bytes() for p in paths if "backups" not in p.parts}


def test_a_restored_course_is_the_same_and_private(lab, tmp_path):
    lab.hand_in("001", SLIP)
    lab.run("mark", "hw1", "001", "rim", "3")
    lab.run("backup")
    (archive,) = lab.root.glob("backups/*.zip")
    back = tmp_path / "back"
    lab.run("restore", archive, back)
    assert files(back) == files(lab.root)
    for command in (("export", "hw1", "--to", "json"), ("history", "hw1")):
        assert invoke(back, *command).output == lab.run(*command)
    assert [p.stat().st_mode & 0o077 for p in (archive, back, back / "secret.key")] == [0, 0, 0]
    assert "nothing is overwritten" in lab.run("backup", "-o", archive, code=1)
    assert "nothing is overwritten" in lab.run("restore", archive, back, code=1)


def test_a_backup_holds_no_earlier_backup_and_follows_only_the_courses_own_links(lab, tmp_path):
    (tmp_path / "outside.py").write_text("x = 1", encoding="utf-8")
    (lab.root / "inbox").mkdir()
    for folder in ("inbox", "solutions"):
        (lab.root / folder / "link.py").symlink_to(tmp_path / "outside.py")
    (lab.root / "solutions/loop").symlink_to(lab.root / "solutions")
    lab.run("backup", "-o", "one.zip")
    lab.run("backup", "-o", "two.zip")
    with zipfile.ZipFile(lab.root / "two.zip") as archive:
        names = archive.namelist()
    assert [name for name in names if "link" in name or ".zip" in name] == ["solutions/link.py"]


def test_a_backup_during_writes_holds_whole_transactions(lab, tmp_path):
    gradebook, started, stop = lab.hw1.course.gradebook, threading.Event(), threading.Event()

    def write():
        for _ in range(200):
            with gradebook.transaction():
                for _ in range(7):
                    gradebook.journal.record("hw1", "001", Comment(answer="", text="x" * 5000))
            started.set()
            if stop.wait(0.002):
                break
        gradebook.database.close()

    writer = threading.Thread(target=write)
    writer.start()
    started.wait(60)
    try:
        archives = [backup.back_up(lab.hw1.course, tmp_path / f"{n}.zip") for n in range(3)]
    finally:
        stop.set()
        writer.join()
    for archive in archives:
        backup.restore(archive, archive.with_suffix(""))
        with closing(sqlite3.connect(archive.with_suffix("") / "gradebook.sqlite")) as copy:
            (count,) = copy.execute("SELECT count(*) FROM journal").fetchone()
        assert count > 0
        assert count % 7 == 0


def test_a_bad_archive_restores_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(backup, "_ALWAYS_ALLOWED", 0)
    path = tmp_path / "bad.zip"

    def refusal():
        result = invoke(tmp_path, "restore", path, "deep/back")
        assert result.exit_code == 1
        assert sorted(each.name for each in tmp_path.rglob("*")) == ["bad.zip", "deep"]
        return result.output

    def pack(entries, label=b"fitgrade backup 1"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.comment = label
            for name, content in {"course.toml": "", **entries}.items():
                archive.writestr(name, content)

    for entries, cause in [
        ({"../escaped": "x"}, "which no backup does"),
        ({str(tmp_path / "escaped"): "x"}, "which no backup does"),
        ({".git/config": "x"}, "which no backup does"),
        ({"zeros": bytes(2**22)}, "too much"),
        ({"a": "x", "a/b/c": "x"}, "damaged"),
        ({"n" * 300: "x"}, "too long"),
        ({"gradebook.sqlite": "no database" * 20}, "damaged gradebook"),
    ]:
        pack(entries)
        assert cause in refusal()
    pack({}, label=b"")
    assert "not made by `fitgrade backup`" in refusal()
    path.write_bytes(path.read_bytes()[:-30])
    assert "damaged" in refusal()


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


def totals(lab, *options, name="totals.xlsx"):
    lab.run("totals", "-o", name, *options)
    table = read_table(lab.root / name, lambda row: row.find("total") is not None)
    columns = [table.header.find(each) for each in ("hw1", "total", "out_of")]
    return [tuple(map(row.get, columns)) for row in table.rows]


@pytest.mark.parametrize("name", ["totals.xlsx", "totals.csv"])
def test_totals_add_up_what_is_final(make_lab, name):
    lab = make_lab('due = "2026-01-10"')
    (lab.root / "assignments/hw2.toml").write_text('exercises = ["square"]\nstudents = ["001"]')
    lab.run("generate", "hw2")
    lab.run("mark", "hw2", "001", "2.5")
    lab.hand_in("001", SLIP)
    lab.run("excuse", "hw1", "002")
    assert totals(lab, name=name) == [
        ("8", "10.5", "20"),
        ("excused", "0", "0"),
        ("missing", "0", "10"),
    ]


def test_a_total_that_can_still_change_is_left_empty(make_lab):
    lab = make_lab(essay=True)

    def notes():
        found = totals(lab)
        assert [total for _, total, _ in found] == ["", "", ""]
        return [note for note, _, _ in found]

    assert notes() == ["nothing is graded yet"] * 3
    lab.hand_in("001", f"{RIGHT}reason = 'So.'")
    lab.hand_in("002", b"%PDF")
    assert notes() == ["pending", "unreadable", "missing, with no deadline"]
    assert totals(lab, "--missing-as-zero")[2] == ("missing", "0", "12")
    lab.run("mark", "hw1", "001", "reason", "2")
    lab.set('due = "2099-01-01"')
    assert notes() == ["still open", "unreadable", "still open"]
    lab.set("")
    lab.edit("points=6", "points=7")
    assert notes()[0] == "needs a regrade"
