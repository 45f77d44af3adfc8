"""Registering a platform. Nothing here makes a connection."""

import json
import os
import zipfile

import pytest

from fitgrade.web.lti.platforms import owns
from grader.course.gradebook.lti.platforms import Platforms
from grader.term.backup import back_up
from tests.support import invoke, make_course

IDS = ("--client-id", "1000", "--deployment", "1:a")
URL = "https://grades.school.invalid"


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course").course


def test_setup_prints_the_fields_and_keeps_one_private_key(course):
    canvas = json.loads(invoke(course.root, "lti", "setup", "Canvas", "--url", URL).stdout)
    assert canvas["oidc_initiation_url"] == f"{URL}/lti/login"
    assert canvas["custom_fields"]["canvas_due_at"] == "$Canvas.assignment.dueAt.iso8601"
    moodle = invoke(course.root, "lti", "setup", "moodle", "--url", URL).stdout
    assert "Show in activity chooser" in moodle
    key = course.root / "lti/key.pem"
    pem = key.read_bytes()
    for lms in ("moodle", "other"):
        printed = invoke(course.root, "lti", "setup", lms, "--url", URL).stdout
        assert all(f"{URL}/lti/{each}" in printed for each in ("login", "launch", "keys", "choose"))
    assert os.name == "nt" or key.stat().st_mode & 0o077 == 0
    assert key.with_name(".gitignore").read_text(encoding="utf-8") == "*\n"
    assert key.read_bytes() == pem
    with zipfile.ZipFile(back_up(course)) as backup:
        assert "course.toml" in backup.namelist() and "lti/key.pem" not in backup.namelist()


def test_canvas_schools_share_an_issuer_and_not_their_hosts(course):
    one, two = "https://one.school.invalid", "https://two.school.invalid"
    invoke(course.root, "lti", "add", "--canvas", f"{one}/courses/12", *IDS)
    invoke(course.root, "lti", "add", "--canvas", one, "--client-id", "1000", "--deployment", "2:b")
    invoke(course.root, "lti", "add", "--canvas", two, "--client-id", "2000", "--deployment", "1:a")
    first, second = Platforms(course.gradebook.database).all()
    assert first.issuer == second.issuer == "https://canvas.instructure.com"
    assert first.deployments == ("1:a", "2:b")
    assert owns(first, "https://ONE.school.invalid:443/api/lti")
    for url in (two, f"{one}:8443", f"{one}@two.school.invalid", one.replace("https", "http"), ""):
        assert not owns(first, url)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("setup", "moodle", "--url", "http://grades.school.invalid"), "LTI needs https"),
        (("setup", "moodle"), "no address yet"),
        (("add", "--moodle", "http://lms.school.invalid", *IDS), "not an https address"),
        (("add", "--canvas", "lms.school.invalid", *IDS), "not an https address"),
        (("add", "--issuer", URL, *IDS), "--login-url, --keys-url, --token-url"),
        (("add", "--moodle", URL, *IDS, "--deployment", " "), "blank"),
        (("roster",), "No course in an LMS is connected"),
        (("unbind", "3", "--yes"), "no LMS course 3"),
    ],
)
def test_mistakes_are_named(course, arguments, message):
    result = invoke(course.root, "lti", *arguments)
    assert (result.exit_code, message in result.stderr) == (1, True), result.output
    assert Platforms(course.gradebook.database).all() == []
