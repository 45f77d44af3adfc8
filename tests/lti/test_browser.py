"""Frames and cookies in real Chromium, with the LMS on another site."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import sync_playwright

from tests.web.test_browser import CHROMIUM, PATIENCE, QUIET

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")

ARGUMENTS = [each.replace("EXCLUDE", "EXCLUDE localhost, EXCLUDE") for each in QUIET]


def test_linking_in_the_frame_and_a_launch_out_of_it(campus):
    lms = campus.lms
    with sync_playwright() as playwright:
        blocking = [*ARGUMENTS, "--test-third-party-cookie-phaseout"]
        context = playwright.chromium.launch(executable_path=CHROMIUM, args=blocking).new_context()
        context.set_default_timeout(PATIENCE)
        page = context.new_page()

        def framed(url):
            page.goto(f"{lms.url}/frame?{urlencode({'url': url})}")
            return page.frame_locator("iframe")

        frame = framed(lms.login_url("grace", linking=True))
        frame.get_by_role("button", name="Add hw1").click()
        frame.get_by_text("Added 1").wait_for()

        frame = framed(lms.login_url("ada", lms.links["hw1"]))
        with page.expect_popup() as opened:
            frame.get_by_role("button", name="Open in a new window").click()
        opened.value.wait_for_url(f"{lms.tool}/my/hw1/")
        assert opened.value.locator(".whoami").text_content() == "Ada Invented"
