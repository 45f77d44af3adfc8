"""The site through a change of id, a restored backup and a lost gradebook."""

import json
import shutil
import threading

import pytest

from fitgrade.web.app import create_app
from fitgrade.web.site import Site
from grader.course import open_course
from grader.course.gradebook.database import Database, LostGradebookError
from tests.support import invoke
from tests.web.sites import RIGHT, Visitor, text_of


def edit_roster(school, old, new):
    path = school.root / "roster.csv"
    path.write_text(path.read_text("utf-8-sig").replace(old, new), encoding="utf-8")


def run(root, *arguments, code=0):
    result = invoke(root, *arguments)
    assert result.exit_code == code, result.output
    return result.output


def test_a_link_and_a_session_follow_a_student_to_her_new_id(school):
    ada, link = school.hand_in("001", RIGHT), school.link("student", "001")
    edit_roster(school, "001,", "x9001,")
    assert "fitgrade rename 001 x9001" in school.staff().read("/")
    assert "x9001" not in school.site.course.students_by_key
    run(school.root, "rename", "001", "x9001")
    assert "fitgrade rename" not in school.staff().read("/")
    assert school.grade("x9001").score == 2
    for visitor in (ada, Visitor(school.app, link)):
        assert "Ada Invented" in visitor.read("/my/hw1/")


def test_the_old_link_never_opens_the_newcomers_pages(school):
    ada, link = school.hand_in("001", RIGHT), school.link("student", "001")
    edit_roster(school, "Ada Invented,ada@", "Zed Madeup,zed@")
    assert ada.get("/my/hw1/").status_code == 401
    assert "Deniz" in school.student("002").read("/my/hw1/")
    run(school.root, "rename", "001", "001-left")
    assert ada.get("/my/hw1/").status_code == 401
    assert Visitor(school.app).post("/sign-in", link=link).status_code == 403
    assert "001,Zed" in run(school.root, "links", "--url", "https://example.edu")


def test_a_running_site_takes_a_confirmed_row(school):
    ada = school.student()
    edit_roster(school, "Ada Invented,ada@", "Zed Madeup,zed@")
    run(school.root, "confirm", "001")
    assert "Zed Madeup" in ada.read("/my/hw1/")


def test_the_last_good_roster_is_not_used_once_records_have_moved(school):
    root, ada = school.root, school.student()
    edit_roster(school, "001,Ada", "x1,Ada")
    edit_roster(school, "002,Deniz", "x2,Deniz")
    assert ada.get("/my/hw1/").status_code == 401
    run(root, "rename", "001", "x1")
    assert ada.get("/my/hw1/").status_code == 503
    run(root, "rename", "002", "x2")
    assert "Ada Invented" in ada.read("/my/hw1/")


def test_a_restored_backup_brings_back_no_link_or_session(school, tmp_path):
    root, back = school.root, tmp_path / "back"
    links = [school.link("ta", "Can Madeup"), school.link("student", "001")]
    signed_in = Visitor(school.app, links[0])
    run(root, "handout", "hw1", "--to", "site", "--url", "https://example.edu/hw1")
    old = set(json.loads((root / "lms/hw1/keys.json").read_bytes())["keys"].values())
    run(root, "backup", "-o", tmp_path / "b.zip")
    output = run(tmp_path, "restore", "b.zip", back)
    for advice in ("1 student had one", "links --ta 'Can Madeup'", "handout hw1 --to site"):
        assert advice in output
    app = create_app(Site(back, school.site.address, school.site.engine))
    for link in links:
        assert Visitor(app).post("/sign-in", link=link).status_code == 403
    name, returning = app.config["SESSION_COOKIE_NAME"], app.test_client()
    returning.set_cookie(name, signed_in.client.get_cookie(name).value)
    assert returning.get("/").location.endswith("/sign-in")
    assert not old & {path.name for path in (back / "lms/hw1/site").iterdir()}
    run(back, "handout", "hw1", "--to", "site")
    table = (back / "lms/hw1/links.csv").read_text("utf-8")
    assert table.count("https://example.edu/hw1/") == 3
    assert not any(key in table for key in old)


def delete(path):
    path.unlink()


def truncate(path):
    path.write_bytes(b"")


def replace_with_a_new_one(path):
    """As an older fitgrade did, once the file was gone."""
    Database(new := path.with_name("new")).execute("SELECT 1")
    new.replace(path)


@pytest.mark.parametrize("lose", [delete, truncate, replace_with_a_new_one])
def test_a_lost_gradebook_stops_everything_until_it_is_back(school, tmp_path, lose):
    root, ada = school.root, school.hand_in("001", RIGHT)
    path = root / "gradebook.sqlite"
    shutil.copy(path, tmp_path / "kept")
    lose(path)
    left = path.exists() and path.read_bytes()
    for command in ("generate hw1", "totals", "export hw1", "backup", "serve", "links --ta X"):
        assert "fitgrade restore" in run(root, *command.split(), code=1)
    with pytest.raises(LostGradebookError):
        open_course(root)
    replies = [ada.get("/my/hw1/"), ada.upload(b"{}"), school.app.test_client().get("/sign-in")]
    other = threading.Thread(target=lambda: replies.append(ada.get("/")))
    other.start()
    other.join(60)
    assert [(r.status_code, "is lost" in text_of(r)) for r in replies] == [(503, True)] * 4
    assert (path.exists() and path.read_bytes()) == left
    (tmp_path / "kept").replace(path)
    assert "Ada Invented" in ada.read("/my/hw1/")
    assert school.grade().score == 2


def test_a_course_that_is_open_makes_no_second_gradebook(school):
    course = open_course(school.root)
    course.gradebook.database.close()
    course.gradebook.database.path.unlink()
    with pytest.raises(LostGradebookError):
        course.gradebook.journal.entries("hw1")
    assert not course.gradebook.database.path.exists()


def test_starting_afresh_on_purpose(school, tmp_path):
    root = school.root
    (root / "gradebook.sqlite").unlink()
    run(root, "new-term", tmp_path / "next")
    assert open_course(tmp_path / "next").students == ()
    (root / "release").rename(tmp_path / "release")
    run(root, "generate", "hw1")
