"""A course's site and an LMS, both on loopback, and browsers that go between them."""

from dataclasses import dataclass
from urllib.parse import urljoin

import pytest
import requests
from bs4 import BeautifulSoup

from fitgrade.web.lti.passback import Passback
from tests.lti.lms import DEPLOYMENT, Canvas, Lms
from tests.support import invoke
from tests.web.sites import School

ROSTER = """id,name,email
001,Ada Invented,ada@school.invalid
002,Deniz Madeup,deniz@school.invalid
007,Işıl Uydurma,isil@school.invalid
"""
on_canvas = pytest.mark.parametrize("lms_kind", [Canvas])


def soup(response):
    return BeautifulSoup(response.text, "html.parser")


def refusal(response):
    """The check that failed."""
    assert response.status_code in (403, 503), response.text
    return soup(response).find(id="check").text


class Browser(requests.Session):
    def __init__(self, site_url):
        super().__init__()
        self.site_url, self.trust_env = site_url, False
        self.headers["Sec-Fetch-Dest"] = "document"

    def request(self, method, url, **options):
        for cookie in self.cookies:
            cookie.secure = False  # Chromium sends these to loopback too
        return super().request(method, urljoin(self.site_url, url), timeout=120, **options)

    def form_at(self, url):
        """The fields of the form that a login ends at."""
        return fields_of(self.get(url))

    def finish(self, fields, **options):
        return self.post("/lti/launch", data=fields, **options)

    def launch(self, url):
        return self.finish(self.form_at(url))

    @property
    def is_signed_in(self):
        return not self.get("/").url.endswith("/sign-in")


def fields_of(response):
    assert response.status_code == 200, response.text
    return {each["name"]: each["value"] for each in soup(response).select("input[type=hidden]")}


@dataclass
class Campus:
    school: School
    lms: Lms
    worker: Passback = None

    def browser(self):
        return Browser(self.school.site.address.url)

    def launch(self, sub, link=None, **options):
        browser = self.browser()
        return browser, browser.launch(self.lms.login_url(sub, link, **options))

    def run(self, *arguments, succeeds=True):
        result = invoke(self.school.root, *arguments)
        assert (result.exit_code == 0) == succeeds, result.output
        return result.output

    def register(self, lms):
        ids = ("--client-id", lms.client_id, "--deployment", DEPLOYMENT)
        self.run("lti", "add", "--moodle", lms.url, "--token-url", lms.url + lms.token_path, *ids)

    def bind(self, **options):
        code = soup(self.launch("grace", **options)[1]).find(id="code").text
        return self.run("lti", "bind", code, "--yes")

    def place(self, button="add-hw1"):
        """Deep Linking, as the instructor does it."""
        browser, response = self.launch("grace", linking=True)
        page = soup(response)
        reply = browser.post(page.form["action"], data={"JWT": page.find(id=button)["value"]})
        assert reply.status_code == 200
        return self.lms.links.get("hw1")

    def pass_back(self):
        """What the site's worker does, until it has nothing to do."""
        services = self.school.app.extensions["lti_services"]
        self.worker = self.worker or Passback(self.school.site, services)
        for _ in range(50):
            if not self.worker.step():
                return {sub: points for (_, sub), points in self.lms.grades.items()}
        raise AssertionError("the outbox never comes to rest")

    def restart(self):
        self.school, self.worker = self.school.restarted(), None

    def account(self, name, listing="accounts"):
        lines = self.run("lti", listing).splitlines()
        return next(each.split()[0] for each in lines if name in each.partition("→")[0])
