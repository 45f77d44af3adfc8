"""Who gets in, as whom, and every way in which a launch is refused."""

import time
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest

from fitgrade.web.lti.launches import Launch
from fitgrade.web.lti.members import role_of
from tests.lti.campus import ROSTER, fields_of, on_canvas, refusal, soup
from tests.lti.lms import CLAIM, INSTRUCTOR, LEARNER, ROLE, SPEC, TA, TEST_STUDENT, key_pair

HW1 = {"custom": {"assignment": "hw1"}}


def altered(campus, changes, sub="ada", key=None, **options):
    browser = campus.browser()
    fields = browser.form_at(campus.lms.login_url(sub, **options))
    token = campus.lms.resigned(fields["id_token"], changes, key)
    return browser, browser.finish(fields | {"id_token": token})


def test_each_faulty_claim_is_refused_by_its_own_check(campus):
    moment, client = int(time.time()), campus.lms.client_id
    for check, changes in [
        ("audience", {"aud": "client-2"}),
        ("audience", {"aud": [client, "client-2"]}),
        ("audience", {"azp": "client-2"}),
        ("issuer", {"iss": campus.lms.url[:-1]}),
        ("expired", {"iat": moment - 900, "exp": moment - 600}),
        ("clock", {"iat": moment + 3600, "exp": moment + 3900}),
        ("message", {"exp": None}),
        ("nonce", {"nonce": "another"}),
        ("nonce", {"nonce": None}),
        ("deployment", {f"{CLAIM}deployment_id": "8:other"}),
        ("message", {f"{CLAIM}version": "1.1"}),
        ("message", {f"{CLAIM}message_type": "LtiSubmissionReviewRequest"}),
        ("message", {f"{CLAIM}resource_link": []}),
        ("target", {f"{CLAIM}target_link_uri": f"{campus.lms.url}/elsewhere"}),
        ("anonymous", {"sub": None}),
        ("context", {f"{CLAIM}context": None}),
        ("role", {f"{CLAIM}roles": [f"{ROLE}#Mentor"]}),
    ]:
        browser, response = altered(campus, changes)
        assert refusal(response) == check, changes
        assert not browser.is_signed_in
    for changes in ({}, {"aud": [client]}, {"azp": None}, {f"{CLAIM}custom": []}):
        assert altered(campus, changes)[0].is_signed_in, changes


def test_only_rs256_by_the_platforms_key_will_do(campus):
    assert refusal(altered(campus, {}, key="second")[1]) == "signature"
    for algorithm, key in [("none", None), ("HS256", "x" * 32), ("RS512", key_pair("first")[0])]:
        browser = campus.browser()
        fields = browser.form_at(campus.lms.login_url("ada"))
        claims = jwt.decode(fields["id_token"], options={"verify_signature": False})
        token = jwt.encode(claims, key and jwt.Key.load(key, algorithm), algorithm)
        assert refusal(browser.finish(fields | {"id_token": token})) == "algorithm"
    browser = campus.browser()
    fields = browser.form_at(campus.lms.login_url("ada"))
    assert refusal(browser.finish(fields | {"id_token": "not a token"})) == "message"
    assert campus.lms.seen.count("/mod/lti/certs.php") <= 2


def test_a_launch_holds_once_and_in_its_own_browser(campus, monkeypatch):
    ada, other = campus.browser(), campus.browser()
    first, second = (ada.form_at(campus.lms.login_url("ada")) for _ in range(2))
    theirs = other.form_at(campus.lms.login_url("deniz"))
    assert refusal(other.finish(first)) == "state"
    assert refusal(other.finish(first | {"state": theirs["state"]})) == "nonce"
    assert refusal(other.finish(first | {"state": "a;\nb"})) == "state"
    cookies = ada.cookies.copy()
    assert ada.finish(first).ok
    assert ada.finish(second).ok  # from another tab
    assert refusal(ada.finish(first)) == "state"
    campus.restart()
    other.cookies.update(cookies)
    assert refusal(other.finish(first)) == "nonce"
    assert not other.is_signed_in

    monkeypatch.setattr("fitgrade.web.lti.launches.LOGIN_LIFETIME", timedelta(seconds=-1))
    begun = other.get(campus.lms.login_url("ada"), allow_redirects=False)
    cookie = {"Cookie": begun.headers["Set-Cookie"].partition(";")[0]}
    assert refusal(other.finish(other.form_at(begun.next.url), headers=cookie)) == "state"


def test_the_login_leads_only_to_a_registered_platform(campus):
    browser, lms = campus.browser(), campus.lms
    asked = dict(parse_qsl(urlsplit(lms.login_url("ada")).query))

    def log_in(**changes):
        return browser.post("/lti/login", data=asked | changes, allow_redirects=False)

    assert refusal(log_in(iss=browser.site_url)) == "platform"
    assert refusal(log_in(client_id="client-2")) == "platform"
    response = log_in(client_id=None, target_link_uri=f"{lms.url}/elsewhere")
    assert response.next.url.startswith(f"{lms.url}/mod/lti/auth.php?")
    assert {"Secure", "HttpOnly", "SameSite=None"} <= set(
        response.headers["Set-Cookie"].split("; ")
    )
    assert browser.launch(response.next.url).url == f"{browser.site_url}/my/"


def test_in_a_frame_it_offers_a_window(campus):
    browser = campus.browser()
    browser.headers["Sec-Fetch-Dest"] = "iframe"
    framed = browser.get(campus.lms.login_url("ada", HW1))
    assert soup(framed).form["target"] == "_blank"
    assert "frame-ancestors" not in framed.headers["Content-Security-Policy"]
    del browser.headers["Sec-Fetch-Dest"]
    form = fields_of(browser.post("/lti/login", data=fields_of(framed)))
    assert browser.finish(form).url.endswith("/my/hw1/")


def test_the_platforms_keys_may_change_or_be_out_of_reach(campus, monkeypatch):
    monkeypatch.setattr("fitgrade.web.lti.keys.REFETCH_SECONDS", 0)
    campus.lms.key = "second"
    assert campus.launch("ada")[0].is_signed_in
    assert refusal(altered(campus, {}, key="first")[1]) == "signature"
    campus.lms.trouble = lambda path: ("down", 503) if "certs" in path else None
    assert campus.launch("ada")[0].is_signed_in
    campus.restart()
    assert refusal(campus.launch("ada")[1]) == "keys"


@on_canvas
def test_another_course_of_the_school_gains_nothing(campus):
    campus.lms.enrol("tuna", "Tuna Invented", roles=TA)
    link = HW1 | {"column": campus.lms.add_column(scoreMaximum=2)}
    for sub in ("ada", "tuna", "grace"):
        for linking in (False, True):
            browser, response = campus.launch(sub, link, course="history", linking=linking)
            assert response.status_code == 403
            assert bool(soup(response).find(id="code")) == (sub == "grace")
            assert "hw1" not in response.text
            assert not browser.is_signed_in
    campus.run("mark", "hw1", "001", "2")
    assert campus.pass_back() == {}
    assert campus.run("lti", "accounts") == ""
    assert "history" not in campus.run("lti", "status")
    assert "No LMS course has the code" in campus.run("lti", "bind", "1234", succeeds=False)


def test_binding_is_asked_about_and_can_be_undone(unbound):
    code = soup(unbound.launch("grace")[1]).find(id="code").text
    assert "opened by Grace Invented" in unbound.run("lti", "bind", code, succeeds=False)
    assert refusal(unbound.launch("ada")[1]) == "course"
    unbound.bind()
    ada, _ = unbound.launch("ada")
    assert ada.is_signed_in
    unbound.run("lti", "unbind", "1", "--yes")
    assert not ada.is_signed_in
    assert refusal(unbound.launch("ada")[1]) == "course"
    unbound.run("lti", "remove", "1", "--yes")
    assert refusal(ada.get(unbound.lms.login_url("ada"))) == "platform"


def test_two_schools_under_one_issuer_are_kept_apart(campus):
    campus.lms.client_id = "client-2"
    campus.register(campus.lms)
    assert refusal(campus.launch("ada")[1]) == "course"
    assert refusal(altered(campus, {"aud": "client-1", "azp": "client-1"})[1]) == "audience"


@on_canvas
def test_roles_open_the_right_pages(campus):
    campus.lms.enrol("tuna", "Tuna Invented", roles=TA)
    campus.lms.enrol("test", "Test Student", roles=TEST_STUDENT)
    for sub, landing, statuses in [
        ("grace", "/staff/hw1/", [200, 200]),
        ("tuna", "/staff/hw1/", [200, 403]),
        ("ada", "/my/hw1/", [403, 403]),
    ]:
        browser, response = campus.launch(sub, HW1)
        assert response.url.endswith(landing)
        assert [browser.get(p).status_code for p in ("/staff/", "/lti/status")] == statuses
    for sub in ("tuna", "ada"):
        assert refusal(campus.launch(sub, linking=True)[1]) == "role"
    assert refusal(campus.launch("test")[1]) == "test-student"
    (campus.school.root / "roster.csv").write_text(f"{ROSTER}try,Trial,\n", encoding="utf-8")
    campus.run("lti", "link", campus.account("Test Student"), "try")
    assert "Trial" in campus.launch("test")[1].text


@pytest.mark.parametrize(
    ("roles", "role"),
    [
        (["Learner"], "student"),
        (["Instructor"], "instructor"),
        ([f"{ROLE}/Instructor#TeachingAssistant"], "ta"),
        ([f"{ROLE}/Instructor#Lecturer"], "instructor"),
        (INSTRUCTOR + LEARNER, "student"),
        (["http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"], None),
        (["http://purl.imsglobal.org/vocab/lis/v2/system/person#Administrator", 3], None),
        ([f"{ROLE}/Mentor#Grader", f"{ROLE}#ContentDeveloper"], None),
    ],
)
def test_only_roles_in_the_course_count(roles, role):
    assert role_of(roles) == role


def test_deep_linking_answers_only_to_the_platform(campus):
    campus.place("cancel")
    assert campus.lms.links == {}
    campus.place("front-page")
    assert campus.launch("ada", campus.lms.links["Data"])[1].url.endswith("/my/")
    assert campus.lms.columns == {}
    settings = {"deep_link_return_url": campus.lms.tool, "accept_types": ["ltiResourceLink"]}
    changes = {f"{SPEC}lti-dl/claim/deep_linking_settings": settings}
    assert refusal(altered(campus, changes, "grace", linking=True)[1]) == "return"


@pytest.mark.parametrize(
    ("value", "due"),
    [
        ("2027-03-20T20:59:59Z", datetime(2027, 3, 20, 20, 59, 59, tzinfo=UTC)),
        ("2027-03-20T23:59:59.000+03:00", datetime(2027, 3, 20, 20, 59, 59, tzinfo=UTC)),
        *((each, None) for each in (None, "", "$Canvas.assignment.dueAt.iso8601", "Friday", 7, [])),
        *((each, None) for each in ("2027-03-20", "2027-03-20T23:59", "0001-01-01T00:00+03:00")),
    ],
)
def test_a_students_own_deadline_is_a_time_with_a_zone_or_nothing(value, due):
    assert Launch(None, {f"{CLAIM}custom": {"canvas_due_at": value}}).due == due
