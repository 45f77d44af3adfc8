"""Grades going back, on good days and bad."""

import json
import threading
import time
from datetime import timedelta

import pytest

from benchmarks.rush import Server
from fitgrade.lms.http import HttpLimits
from fitgrade.web.lti import outbox
from grader.course.gradebook.database import now
from grader.course.gradebook.lti.columns import LmsColumns
from grader.course.gradebook.lti.contexts import Contexts
from tests.lti.campus import fields_of, refusal
from tests.support import invoke
from tests.web.sites import RIGHT, SLIP, text_of


@pytest.fixture
def ready(campus):
    campus.run("lti", "roster")
    campus.place()
    return campus


@pytest.fixture
def wait(monkeypatch):
    """Moves the outbox's clock."""
    return lambda **span: monkeypatch.setattr(outbox, "now", lambda: now() + timedelta(**span))


def mark(campus, **scores):
    for sub, points in scores.items():
        campus.run("mark", "hw1", campus.lms.users[sub]["lis_person_sourcedid"], points)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_roster_in_notebook_out_upload_in_grade_back(campus):
    lms, school = campus.lms, campus.school
    lms.enrol("can", "Can Uydurma", "2027010")
    assert "Added 1: 2027010" in campus.run("lti", "roster")
    campus.run("generate", "hw1")
    link = campus.place()
    assert link["lineItem"]["scoreMaximum"] == 2
    lms.columns[1]["scoreMaximum"] = 100  # as an instructor may
    with school.site.workers.running():
        browser, page = campus.launch("can", link)
        notebook = browser.get("/my/hw1/notebook").content
        assert notebook == (school.root / "release/hw1/2027010/hw1.ipynb").read_bytes()
        assert notebook != campus.launch("ada", link)[0].get("/my/hw1/notebook").content
        for work, points in ((RIGHT, 100), ("area = 1", 0)):
            file = {"file": ("hw1.ipynb", school.work("2027010", work))}
            assert browser.post("/my/hw1/", data=fields_of(page), files=file).ok
            until(lambda points=points: lms.grades == {(1, "can"): points})
    assert (len(lms.posts), lms.attempts) == (2, 0)
    handed_in = school.grade("2027010").counted.submitted_at
    assert lms.posts[1]["submission"]["submittedAt"] == handed_in.isoformat(timespec="milliseconds")


def test_scores_wait_through_an_outage_and_a_restart(ready, wait):
    lms = ready.lms
    assert ready.pass_back() == {}
    lms.trouble, lms.seen = lambda _: ("maintenance", 503), []
    mark(ready, isil=1, ada=0.5, deniz=2)
    assert ready.pass_back() == {}
    assert len(lms.seen) < 3  # not once for each score
    assert "0 sent, 3 waiting" in ready.run("lti", "status")
    mark(ready, ada=1.5)
    lms.trouble = None
    ready.restart()
    wait(hours=1)
    with ready.school.site.workers.running():
        until(lambda: "3 sent" in ready.run("lti", "status"))
    sent = [(each["userId"], each["scoreGiven"]) for each in lms.posts]
    assert sent == [("deniz", 2), ("isil", 1), ("ada", 1.5)]
    ready.restart()
    ready.pass_back()
    assert len(lms.posts) == 3


@pytest.mark.slow
def test_the_real_server_killed_in_the_middle_of_a_post(ready):
    lms, arrived, killed = ready.lms, threading.Event(), threading.Event()

    def stall(path):
        if path.endswith("/scores") and not killed.is_set():
            arrived.set()
            killed.wait(120)
            return "too late", 500
        return None

    lms.trouble = stall
    with Server(ready.school.root) as server:
        mark(ready, ada=1, deniz=2)
        assert arrived.wait(120)
        server.kill()
        killed.set()
        mark(ready, isil=0.5)
        server.start()
        until(lambda: len(lms.posts) == 3)
    assert lms.grades == {(1, "ada"): 1, (1, "deniz"): 2, (1, "isil"): 0.5}


def test_quick_changes_and_a_clock_set_back_keep_their_order(ready, wait):
    for points in (1, 2, 1):
        mark(ready, ada=points)
        assert ready.pass_back() == {"ada": points}
    wait(hours=-1)
    mark(ready, ada=0)
    assert ready.pass_back() == {"ada": 0}
    assert ready.lms.seen.count("/columns/1/lineitem/scores") == 4
    assert ready.lms.seen.count("/mod/lti/token.php") == 4  # one for each scope, and the command's


def test_a_grade_changed_during_its_post_is_not_taken_for_sent(ready):
    mark(ready, ada=1)
    school, lms = ready.school, ready.lms
    other = outbox.Outbox(school.site.database, None, school.site.assignment)

    def change(path):
        if path.endswith("/scores"):
            lms.trouble = None
            school.decisions.total(school.grade(), 2)
            other.fill()

    lms.trouble = change
    assert ready.pass_back() == {"ada": 2}


def test_a_post_whose_answer_never_comes_is_made_good(ready, wait, monkeypatch):
    mark(ready, ada=1)
    ready.pass_back()
    lms, released = ready.lms, threading.Event()
    take_score = lms.take_score
    lms.take_score = lambda *post: (take_score(*post), released.wait(60))[0]
    with monkeypatch.context() as patch:
        patch.setattr("fitgrade.lms.http.LIMITS", HttpLimits(silent_seconds=0.2))
        mark(ready, ada=2)
        ready.pass_back()
    released.set()
    until(lambda: lms.grades == {(1, "ada"): 2})
    assert "did not answer" in ready.run("lti", "status")
    mark(ready, ada=1)
    assert ready.pass_back() == {"ada": 1}


def test_a_refusal_blocks_nobody_and_is_shown(ready, wait):
    lms = ready.lms
    lms.refusals = {"ada": ("<b>still unpublished</b>", 422), "deniz": ("oops", 500)}
    mark(ready, ada=1, deniz=1, isil=2)
    assert ready.pass_back() == {"isil": 2}
    assert "1 sent, 1 waiting, 1 refused" in ready.run("lti", "send", succeeds=False)
    grace, home = ready.launch("grace")
    assert "not up to date" in home.text
    page = grace.get("/lti/status")
    assert "001 hw1, refused: The LMS answered 422 <b>still unpublished</b>" in text_of(page)
    lms.refusals = {}
    wait(minutes=5)
    assert ready.pass_back() == {"isil": 2, "deniz": 1}
    assert grace.post("/lti/status").status_code == 400
    assert grace.post("/lti/status", data=fields_of(page)).ok
    assert ready.pass_back() == {"isil": 2, "deniz": 1, "ada": 1}
    assert "not up to date" not in grace.get("/").text


def test_an_exam_is_held_until_released_even_if_queued(ready, wait):
    ready.school.configure("exam = true")
    mark(ready, ada=1, deniz=2)
    assert ready.pass_back() == {}
    ready.run("release", "hw1", "--feedback-only")
    ready.lms.refusals = {"deniz": ("oops", 500)}
    assert ready.pass_back() == {"ada": 1}
    ready.run("release", "hw1", "--undo")
    ready.lms.refusals = {}
    wait(hours=1)
    site, services = ready.school.site, ready.school.app.extensions["lti_services"]
    assert outbox.Outbox(site.database, services, site.assignment).send_next()  # without a fill
    assert ready.pass_back() == {"ada": 1}
    ready.school.configure('exam = true\ndue = "2020-01-01"')
    ready.run("extend", "hw1", "002", "2999-01-01")
    ready.run("release", "hw1", "--anyway")
    assert ready.pass_back() == {"ada": 1}


def test_a_make_up_holds_back_the_first_sittings_score(ready):
    ready.school.configure("exam = true")
    ready.school.hand_in("001", RIGHT)
    ready.school.hand_in("002", RIGHT)
    ready.run("redraw", "hw1", "002", "--opens", "2998-01-01", "--make-up", "2999-01-01")
    ready.run("release", "hw1", "--anyway")
    assert ready.pass_back() == {"ada": 2}


def test_what_is_no_final_grade_erases_nothing(ready):
    school = ready.school
    school.hand_in("001", RIGHT)
    assert ready.pass_back() == {"ada": 2}
    school.student().upload(school.work("001", SLIP))  # not graded yet
    assert ready.pass_back() == {"ada": 2}
    ready.run("excuse", "hw1", "001")
    assert ready.pass_back() == {"ada": 2}
    assert len(ready.lms.posts) == 1
    assert "001 (2). hw1: the LMS keeps an earlier score, but excused" in ready.run("lti", "status")


def test_lateness_is_charged_once(ready):
    due = (now() - timedelta(hours=5)).replace(microsecond=0)
    ready.school.configure(f'due = "{due.isoformat()}"\nlate = {{ per_day = 0.25 }}')
    ready.school.hand_in("001", RIGHT)
    assert ready.pass_back() == {"ada": 1.5}
    ready.run("extend", "hw1", "001", "--days", "1")
    assert ready.pass_back() == {"ada": 2}
    times = {each["submission"]["submittedAt"] for each in ready.lms.posts}
    assert times == {due.isoformat(timespec="milliseconds")}
    assert "DateTime" not in json.dumps(ready.place())


def test_only_the_lms_or_an_instructor_says_what_a_column_is_for(campus):
    lms = campus.lms
    for _ in range(2):
        lms.add_column(scoreMaximum=2, resourceId="hw1")
    by_hand = {"url": f"{lms.tool}/lti/launch?assignment=hw1", "column": lms.columns[2]["id"]}
    mark(campus, ada=1)
    assert campus.launch("ada", by_hand)[1].url.endswith("/my/hw1/")
    assert campus.pass_back() == {}
    database = campus.school.site.database
    columns, (context,) = LmsColumns(database), Contexts(database).bound()
    assert not columns.is_for(context, by_hand["column"], "hw1")
    campus.launch("grace", by_hand)
    assert [columns.is_for(context, by_hand["column"], n) for n in ("hw1", "hw2")] == [True, False]
    campus.place()
    campus.run("lti", "send")
    assert lms.grades == {(2, "ada"): 1, (3, "ada"): 1}
    del lms.columns[2]
    lms.columns[3]["resourceId"] = "fitgrade:hw2"
    mark(campus, ada=2)
    assert "No column in the LMS: hw1" in campus.run("lti", "send", succeeds=False)
    assert lms.grades == {(2, "ada"): 1, (3, "ada"): 1}


def test_new_keys_on_either_side_lose_no_score(ready):
    mark(ready, ada=1)
    ready.pass_back()
    before = ready.browser().get("/lti/keys").json()["keys"]
    ready.run("lti", "new-key")
    (after,) = ready.browser().get("/lti/keys").json()["keys"]
    assert after not in before
    assert set(after) == {"kty", "n", "e", "kid", "alg", "use"}
    ready.lms.key = "second"  # which voids the token in hand
    mark(ready, ada=2)
    assert ready.pass_back() == {"ada": 2}
    ready.lms.grades.clear()
    ready.run("lti", "send", "--again")
    assert ready.lms.grades == {(1, "ada"): 2}


def test_each_registration_has_its_own_token(ready, open_lms):
    first, second = ready.lms, open_lms(ready.lms.tool, client_id="client-2")
    ready.lms, second.users = second, first.users
    ready.register(second)
    ready.bind()
    ready.place()
    ready.run("lti", "roster")
    mark(ready, ada=1)
    assert ready.pass_back() == {"ada": 1}
    assert first.grades == second.grades
    assert second.seen.count("/columns/1/lineitem/scores") == 1


def test_a_students_own_deadline_comes_with_their_launch(campus):
    campus.run("lti", "roster")
    link = campus.place()
    campus.school.configure('due = "2020-01-01"\nlate = { per_day = 0.25 }')
    campus.school.hand_in("001", RIGHT)
    assert campus.pass_back() == {"ada": 0}
    extended = link | {"custom": link["custom"] | {"canvas_due_at": "2099-01-01T00:00:00Z"}}
    campus.launch("ada", extended | {"column": campus.lms.add_column()})
    assert campus.school.grade().score == 0
    campus.launch("ada", extended)
    assert campus.school.grade().score == 2


def test_a_restored_course_lets_no_lms_in_until_it_is_asked_to(ready, tmp_path):
    ready.run("backup", "-o", tmp_path / "backup.zip")
    root = ready.school.root
    root.rename(tmp_path / "before")
    said = invoke(tmp_path, "restore", "backup.zip", root).output
    assert "until you run: fitgrade lti new-key" in said
    assert refusal(ready.launch("grace")[1]) == "no-key"
    assert "To end that: fitgrade lti unbind 1" in ready.run("lti", "new-key")
    assert ready.launch("ada")[0].is_signed_in
