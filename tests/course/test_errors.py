"""A user's error is one message, and changes nothing."""

import sqlite3
import stat

import pytest

from generator.errors import UserError
from grader.course import open_course
from grader.course.generation import generate
from grader.course.gradebook import Gradebook, database
from grader.course.gradebook.facts import Comment
from tests.support import invoke, make_course


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("settings", "command", "message"),
    [
        ('exercises = ["coin-count"]', "generate hw1", "Did you mean `coin-counts`?"),
        ('exercises = ["coin-counts"', "generate hw1", "hw1.toml is not valid TOML"),
        ('exercises = ["coin-counts"]', "generate hw2", "hw2.toml. Did you mean `hw1`?"),
        ('exercises = ["coin-counts"]', "grade hw1 nowhere.zip", "nowhere.zip does not exist"),
        ('exercises = ["coin-counts"]', "grade hw1 exercises", "has not been handed out"),
        ('exercise = ["coin-counts"]', "generate hw1", "Did you mean `exercises`?"),
        ('exercises = ["coin-counts"]\ndue = "03/04/2027"', "generate hw1", "year first"),
        ('exercises = ["coin-counts"]\ncell_timeout = -1', "generate hw1", "greater than 0"),
        ('exercises = ["coin-counts"]\ndrop = ["z"]', "generate hw1", "no answer `z`"),
        ('exercises = ["coin-counts", "coin-counts"]', "generate hw1", "twice"),
        ('exercises = ["coin-counts"]', "init .", "is a course already"),
        ('exercises = ["coin-counts"]', "demo .", "is not empty"),
    ],
)
def test_one_message_and_no_change(tmp_path, settings, command, message):
    make_course(tmp_path)
    (tmp_path / "assignments" / "hw1.toml").write_text(settings, encoding="utf-8")
    before = snapshot(tmp_path)
    result = invoke(tmp_path, *command.split())
    assert result.exit_code == 1
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert snapshot(tmp_path) == before


def test_outside_a_course_the_next_step_is_named(tmp_path):
    assert "fitgrade init" in invoke(tmp_path, "generate", "hw1").stderr


def test_private_files_are_private(tmp_path):
    generate(make_course(tmp_path))
    for name in ("secret.key", "gradebook.sqlite", "release/hw1"):
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) & 0o077 == 0
    assert {"secret.key", "release/"} <= set((tmp_path / ".gitignore").read_text().split())


def test_handed_out_data_outlast_a_new_secret_and_new_students(tmp_path, monkeypatch):
    before = generate(make_course(tmp_path))[0].read_bytes()
    monkeypatch.setenv("FITGRADE_SECRET", "quite another secret, and long")
    roster = tmp_path / "roster.csv"
    roster.write_text(roster.read_text().replace("email\n", "email\n000,Newcomer,\n"))
    assert generate(open_course(tmp_path).assignment("hw1"))[1].read_bytes() == before


def test_a_migration_keeps_what_is_stored_and_a_failed_one_changes_nothing(tmp_path, monkeypatch):
    path, script = tmp_path / "gradebook.sqlite", tmp_path / "next.sql"
    Gradebook(path).journal.record("hw1", "007", Comment(answer="", text="Well done"))
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, script])
    monkeypatch.setattr(database, "FORMAT_VERSION", database.FORMAT_VERSION + 1)
    script.write_text("DELETE FROM journal;\nNOT SQL;\n")
    with pytest.raises(sqlite3.OperationalError):
        Gradebook(path).journal.entries("hw1")
    script.write_text("CREATE TABLE later (x);\n")
    assert Gradebook(path).journal.entries("hw1").last(Comment).fact.text == "Well done"
    monkeypatch.undo()
    with pytest.raises(UserError, match="Upgrade fitgrade"):
        Gradebook(path).journal.entries("hw1")


def test_ids_that_a_spreadsheet_shortened_are_caught(tmp_path):
    generate(make_course(tmp_path))
    roster = tmp_path / "roster.csv"
    roster.write_text(roster.read_text().replace("\n00", "\n"))
    assert (
        "001 (Invented 001) now seems to have the id 1. Did a spreadsheet change it?"
        in invoke(tmp_path, "generate", "hw1").stderr
    )


def test_settings_copied_from_a_web_page_into_notepad(tmp_path):
    settings = '\ufeffexercises\xa0= ["coin-counts"]\r\ndue = "2027-03-14\xa017:00"\r\n'
    assert f"{make_course(tmp_path, settings=settings).due:%d %H:%M}" == "14 17:00"
