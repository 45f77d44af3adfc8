"""`fitgrade serve` on the course that fdc7394 stored, with an LMS on loopback."""

import hmac
import re
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from flask import Flask

from benchmarks.rush import Server
from tests.lti.campus import Browser, fields_of
from tests.lti.lms import Lms, serving
from tests.released.stored import (
    ASSIGNMENTS,
    PUT_RIGHT,
    SITE,
    WAYS,
    grades_in,
    move_lms,
    run,
    said,
    unpack,
)
from tests.web.sites import text_of

both_ways = pytest.mark.parametrize("site", WAYS, indirect=True)
as_it_lay = pytest.mark.parametrize("site", ["unzip"], indirect=True)


@dataclass
class Served:
    root: Path
    server: Server
    lms: Lms

    def by_link(self, link):
        browser = Browser(self.server.url)
        browser.post("/sign-in", data=fields_of(browser.get("/sign-in")) | {"link": link})
        return browser

    def by_session(self, session):
        """With fdc7394's cookie, signed today: a signature holds for a month only."""
        signer = Flask(__name__)
        secret = (self.root / "secret.key").read_bytes().strip()
        signer.secret_key = hmac.digest(secret, b"cookie key", "sha256")
        browser = Browser(self.server.url)
        cookie = signer.session_interface.get_signing_serializer(signer).dumps(session)
        browser.cookies.set(SITE["cookie"], cookie)
        return browser

    def attempts(self, name, students):
        staff = self.by_link(self.server.link)
        pages = {each: text_of(staff.get(f"/staff/{name}/students/{each}/")) for each in students}
        used = re.compile(r"(\d+)(?: of (\d+))? used")
        return {
            each: [int(n) for n in used.search(page).groups() if n] for each, page in pages.items()
        }

    def scores_posted(self):
        """By assignment and student, once nothing is left to send."""
        deadline = time.monotonic() + 120
        while re.search(r"[1-9]\d* (waiting|refused)", status := run(self.root, "lti", "status")):
            assert time.monotonic() < deadline, status
            time.sleep(0.2)
        return {
            (self.lms.columns[column]["label"], account.removeprefix("lms-")): pytest.approx(points)
            for (column, account), points in self.lms.grades.items()
        }


@pytest.fixture(scope="module")
def site(request, tmp_path_factory):
    root, lms = unpack(request.param, tmp_path_factory.mktemp("served")), Lms(None)
    has_started = threading.Event()

    def wait_for_the_sites_address(_):
        has_started.wait(120)

    lms.trouble = wait_for_the_sites_address
    with serving(lms.app) as port, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        lms.url = f"http://127.0.0.1:{port}"
        for column in SITE["columns"]:
            lms.add_column(**column)
        for student in SITE["attempts"]["hw1"]:
            lms.enrol(f"lms-{student}", "Invented")
        move_lms(root, lms.url)
        run(root, "lti", "new-key")  # a backup holds none
        with Server(root) as server:
            lms.tool = server.url
            has_started.set()
            yield Served(root, server, lms)


@both_ways
def test_attempts_used_and_granted_are_the_same(site):
    for name, before in SITE["attempts"].items():
        # The exam sets no `attempts`, so it no longer has a limit.
        same = {key: each[:1] if name == "final" else each for key, each in before.items()}
        assert site.attempts(name, same) == same


@both_ways
def test_the_rubric_keeps_its_remarks(site):
    desk = text_of(site.by_link(site.server.link).get("/staff/lab/marking/rods.reason/"))
    assert "Say what the mean costs." in desk
    assert "Too short." not in desk  # it was removed


@as_it_lay
def test_links_sign_in_the_same_people(site):
    ada, tuna, grace = (site.by_link(SITE["links"][each]) for each in ("001", "Tuna", "Grace"))
    assert "Ada Invented" in text_of(ada.get("/my/"))
    assert "Reject when p<alpha." in text_of(ada.get("/my/hw1/attempts/1"))
    assert [each.get("/staff/hw1/").status_code for each in (ada, tuna, grace)] == [403, 200, 200]
    assert [each.get("/staff/hw1/release").status_code for each in (tuna, grace)] == [403, 200]


@as_it_lay
def test_sessions_go_on(site):
    ada, tuna = (site.by_session(SITE["sessions"][each]) for each in ("001", "Tuna"))
    assert "Ada Invented" in text_of(ada.get("/my/"))
    assert "Tuna Invented" in text_of(tuna.get("/staff/"))


@both_ways
def test_access_that_had_ended_stays_ended(site):
    revoked, dropped = (site.by_link(SITE["links"][each]) for each in ("Umut", "012"))
    expired = site.by_session(SITE["sessions"]["expired"])
    assert [each.is_signed_in for each in (revoked, dropped, expired)] == [False] * 3


@as_it_lay
@pytest.mark.parametrize(("student", "name"), [("001", "Ada"), ("005", "Ege")])
def test_a_launch_finds_the_same_student(site, student, name):
    """The launch carries no student number, so only the stored account can tell."""
    browser = Browser(site.server.url)
    assert browser.launch(site.lms.login_url(f"lms-{student}")).ok
    assert f"{name} Invented" in text_of(browser.get("/my/"))


@as_it_lay
def test_of_unchanged_grades_only_the_unsent_go_to_the_lms(site):
    before = {name: grades_in(said(f"{name}.json")) for name in ASSIGNMENTS}
    unsent = {(name, student): before[name][student]["score"] for name, student in SITE["unsent"]}
    posted = site.scores_posted()
    assert {key: score for key, score in posted.items() if key not in PUT_RIGHT} == unsent


@as_it_lay
def test_final_grades_that_are_put_right_go_to_the_lms(site):
    right = {key: each["score"] for key, each in PUT_RIGHT.items() if "score" in each}
    assert {key: score for key, score in site.scores_posted().items() if key in PUT_RIGHT} == right
