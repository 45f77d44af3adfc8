"""Who reaches what."""

import csv
import io
import os
from datetime import timedelta

import pytest

from fitgrade.web.access import ANYONE, admitted
from fitgrade.web.address import Address
from fitgrade.web.links import make_link
from fitgrade.web.marking import work_ref
from fitgrade.web.people import Person
from generator.errors import UserError
from tests.support import invoke
from tests.web.sites import RIGHT, ROSTER, SLIP, Visitor, text_of

PUBLIC = {"assets", "sign_in", "lti"}
FOR_STUDENTS = {"portal", "practice"}
FOR_A_TA = {
    *("staff.home", "staff.assignment", "staff.students", "staff.journal"),
    *("record.show", "record.file", "record.comment"),
    *("desk.questions", "desk.hide_names", "desk.next_piece", "desk.piece", "desk.save"),
}
"""Written out, so that a route given to the wrong role fails here."""


def test_every_route_says_whom_it_admits(school):
    assert [name for name, view in school.app.view_functions.items() if not admitted(view)] == []


def test_a_route_that_does_not_say_admits_nobody(school):
    school.app.add_url_rule("/forgotten", view_func=lambda: "secret")
    assert school.staff().get("/forgotten").status_code == 403


def test_every_route_as_nobody_another_student_and_a_ta(open_school):
    school = open_school(essay=True)
    school.hand_in("001", f"{SLIP}\nreason = 'PRIVATE WORDS'")
    other = school.hand_in("002", f"{SLIP}\nreason = 'my own'")
    grades = school.grade("001"), school.grade("002")
    values = {"name": "hw1", "student": "001", "number": 1, "answer": "square.reason"}
    values |= {"ref": work_ref(school.hw1, grades[0].counted), "what": "total"}
    secrets = ["PRIVATE WORDS", "Ada", "THE MODEL ANSWER", school.site.course.secret]
    secrets += [str(grade.marks[0].expected) for grade in grades]
    nobody, ta, instructor = Visitor(school.app), school.staff("ta", "Tuna"), school.staff()
    journal, urls = school.site.course.gradebook.journal, school.app.url_map.bind("localhost")
    walked = set()
    for rule in school.app.url_map.iter_rules():
        if rule.endpoint == "sign_in.leave":
            continue
        part = rule.endpoint.partition(".")[0]
        is_public = admitted(school.app.view_functions[rule.endpoint]) == ANYONE
        assert part in PUBLIC or not is_public, rule
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            arguments = {name: values.get(name, 1) for name in rule.arguments}
            path = urls.build(rule.endpoint, arguments, method=method)

            def ask(visitor, path=path, method=method):
                if method == "POST":
                    return visitor.post(path, total="6", points="4", what="solutions")
                return visitor.get(path, query_string={"student": "001", "id": "001"})

            for visitor in (nobody, other):
                body = ask(visitor).get_data(as_text=True)
                assert [each for each in secrets if each in body] == [], rule
            if not is_public:
                assert ask(nobody).status_code == 401, rule
                assert part in FOR_STUDENTS or ask(other).status_code == 403, rule
                assert (ask(ta).status_code != 403) == (rule.endpoint in FOR_A_TA), rule
                if method == "GET" and part not in FOR_STUDENTS | PUBLIC:
                    assert ask(instructor).status_code in (200, 303), rule
            walked.add(rule.endpoint)
    assert walked >= FOR_A_TA
    assert {each.fact.kind for each in journal.entries("hw1")} <= {"comment"}


def test_a_link_survives_a_scanner_and_is_stored_nowhere(school):
    link = school.link("student", "001")
    path, token = link.removeprefix("http://localhost").split("#")
    scanner = Visitor(school.app)
    assert scanner.get(path).status_code == 200
    assert scanner.get("/my/").status_code == 401
    visitor = Visitor(school.app, link)
    assert "Ada Invented" in visitor.read("/")
    with visitor.client.session_transaction() as session:
        tokens = [token, session["token"]]
    files = b"".join(each.read_bytes() for each in school.root.rglob("*") if each.is_file())
    assert not any(each.encode() in files for each in tokens)


def test_wrong_and_expired_links_are_refused(school):
    person, site = Person("instructor", "Grace"), school.site
    expired = make_link(site.database, site.address, person, timedelta(seconds=-1))
    visitor = Visitor(school.app)
    for link in (expired, "", school.link("student", "001")[:-1], school.link("student", "999")):
        assert visitor.post("/sign-in", link=link).status_code == 403


def test_the_links_command_makes_a_table_and_revokes(school):
    url = ("--url", "http://localhost")
    rows = list(
        csv.DictReader(io.StringIO(invoke(school.root, "links", *url).stdout.lstrip("\ufeff")))
    )
    assert [(row["id"], row["language"]) for row in rows] == [
        ("001", "en"),
        ("002", "en"),
        ("007", "tr"),
    ]
    assert invoke(school.root, "links", *url).stdout == ""
    ada, deniz = (Visitor(school.app, row["link"]) for row in rows[:2])
    ta = Visitor(school.app, invoke(school.root, "links", "--ta", "Tuna T", *url).stdout)
    assert "ta: Tuna T" in invoke(school.root, "links", "--list").stdout
    assert invoke(school.root, "links", "--revoke", "ada", "tuna t").exit_code == 0
    assert [each.get(path).status_code for each, path in ((ada, "/my/"), (ta, "/staff/"))] == [
        401
    ] * 2
    assert ada.post("/sign-in", link=rows[0]["link"]).status_code == 403
    assert deniz.get("/my/").status_code == 200
    assert invoke(school.root, "links", "--revoke").exit_code == 2
    invoke(school.root, "links", "--revoke-all")
    assert deniz.get("/my/").status_code == 401


def test_a_table_of_links_is_private_outside_the_course_and_never_overwritten(school):
    arguments = ("links", "001", "--url", "https://grades.example.edu", "-o")
    assert "git and backups" in invoke(school.root, *arguments, "links.xlsx").stderr
    assert "0 students with a link" in invoke(school.root, "links", "--list").stdout
    assert invoke(school.root, *arguments, "../links.xlsx").exit_code == 0
    assert os.name == "nt" or (school.root.parent / "links.xlsx").stat().st_mode & 0o077 == 0
    assert "exists" in invoke(school.root, *arguments, "../links.xlsx").stderr


def test_a_stranger_is_greeted_in_their_browsers_language(school):
    for accepted, language in (("tr-TR,tr;q=0.9,en;q=0.8", "tr"), ("en-GB", "en"), ("de", "en")):
        page = Visitor(school.app).get("/sign-in", headers={"Accept-Language": accepted})
        assert f'<html lang="{language}">' in page.text


def test_signing_out_ends_the_session_for_a_copied_cookie_too(school):
    visitor, copy = school.student(), Visitor(school.app)
    name = school.app.config["SESSION_COOKIE_NAME"]
    copy.client.set_cookie(name, visitor.client.get_cookie(name).value)
    assert copy.get("/my/").status_code == 200
    visitor.post("/sign-out")
    assert copy.get("/my/").status_code == 401


def test_leaving_the_roster_acts_at_once(school):
    visitor = school.student()
    (school.root / "roster.csv").write_text(ROSTER.replace("001,", "003,"), encoding="utf-8")
    assert visitor.get("/my/").status_code == 401


def test_a_form_from_elsewhere_is_refused(school):
    visitor, instructor = school.student(), school.staff()
    visitor.csrf = instructor.csrf = Visitor(school.app).csrf
    assert visitor.upload(school.work("001", RIGHT)).status_code == 400
    assert instructor.post("/staff/hw1/students/001/total", total="2").status_code == 400
    assert school.grade().status == "missing"


def test_behind_a_proxy(open_school):
    client = open_school(url="https://Grades.example.edu/").app.test_client()
    assert client.get("/sign-in", headers={"Host": "other.example.org"}).status_code == 400
    for host in ("grades.example.edu", "127.0.0.1:8000"):
        response = client.get("/sign-in", headers={"Host": host})
        assert response.status_code == 200
    cookie = client.get("/sign-in").headers["Set-Cookie"]
    assert cookie.startswith("__Host-")
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(cookie.split("; "))
    policy = response.headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    "url", ["grades.example.edu", "https://a.invalid/b", "https://a:x", "ftp://a"]
)
def test_an_address_that_cannot_work_is_refused(url):
    with pytest.raises(UserError, match="not a site's address"):
        Address.parse(url)


def test_serving_on_any_other_host_needs_an_address(school):
    assert (
        "also give --url"
        in invoke(school.root, "serve", "--host", "127.0.0.2", "--port", "0").stderr
    )


def test_limits_of_size_and_rate_are_each_persons_own(school, monkeypatch):
    ada, deniz = school.student("001"), school.student("002")
    monkeypatch.setattr("fitgrade.web.guards.MAX_UPLOAD_BYTES", 1_000_000)
    response = ada.upload(b" " * 1_000_001)
    assert (response.status_code, "50 MB" in text_of(response)) == (413, True)
    assert ada.post("/sign-in", link="x" * 600_000).status_code == 413
    monkeypatch.setattr("fitgrade.web.guards.REQUESTS_A_MINUTE", 10)
    assert [ada.get("/my/").status_code for _ in range(11)][-1] == 429
    assert deniz.get("/my/").status_code == 200
