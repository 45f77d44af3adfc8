"""The student's and the marker's whole paths, in real Chromium, against `fitgrade serve`."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.rush import Server
from generator.cells import notebook_json
from tests.support import filled, invoke
from tests.web.sites import RIGHT, SLIP

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SCRIPTED = """
from IPython.display import HTML, display
display(HTML('''<b>shown</b><script>document.title = "ran"</script>
<img src="x" onerror="document.title = 'ran'">'''))
"""
PATIENCE = 60_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def served(open_school):
    school = open_school(essay=True)
    with Server(school.root) as server:
        yield school, server


@pytest.fixture
def visit(browser):
    """Opens a link in a new browser. A script error or a breach of the policy fails the test."""
    contexts, complaints = [], []

    def visit(link, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("console", lambda each: each.type == "error" and complaints.append(each.text))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(link)
        assert "#" not in page.url
        with page.expect_navigation():
            page.keyboard.press("Enter")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert complaints == []


def hand_in(page, cells, work, button):
    content = notebook_json(filled(cells, {"square": work})).encode()
    page.set_input_files(
        "#file", {"name": "ödev.ipynb", "mimeType": "text/plain", "buffer": content}
    )
    page.get_by_role("button", name=button).click()


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_text(encoding="utf-8-sig")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_turkish_student_on_a_phone(served, visit):
    school, _ = served
    link = invoke(school.root, "links", "007").stdout.split(",")[-1].strip()
    page = visit(link, viewport={"width": 360, "height": 700})
    expect(page.locator("h1")).to_have_text("Ödevleriniz")
    page.get_by_role("link", name="hw1").click()
    cells = json.loads(downloaded(page, page.get_by_role("link", name="İndir")))["cells"]
    for work, verdict in ((SLIP, "Bilinen hata"), (RIGHT, "Doğru")):
        hand_in(page, cells, work, "Teslim et")
        expect(page.locator(".answer .badge").first).to_have_text(verdict)
        assert fits(page)
        page.get_by_role("link", name="Tüm denemeler").click()
    expect(page.locator(".attempts li")).to_have_count(2)
    expect(page.locator("main")).to_contain_text("Kalan deneme hakkı: 1")
    assert fits(page)

    invoke(school.root, "release", "hw1")
    page.reload()
    page.get_by_role("link", name="Ayrıntılı çözüm").click()
    expect(page.locator("main")).to_contain_text("THE MODEL ANSWER")
    page.go_back()
    page.get_by_role("link", name="Data").click()
    page.get_by_role("link", name="alıştırma yap").click()
    page.select_option("#exercise", "square")
    cells = json.loads(downloaded(page, page.get_by_role("button", name="İndir")))["cells"]
    hand_in(page, cells, RIGHT, "Denetle")
    expect(page.locator(".answer .badge").first).to_have_text("Doğru")


def test_a_marker_by_keyboard_then_the_instructor(served, visit):
    school, server = served
    for key in ("001", "002"):
        school.hand_in(key, [f"{RIGHT}\nreason = 'Rows times columns'", SCRIPTED])
    page = visit(invoke(school.root, "links", "--ta", "Tuna").stdout.strip())
    page.get_by_role("link", name="hw1").click()
    expect(page.locator("h1")).to_contain_text("class report")
    page.get_by_role("link", name="Marking").click()
    page.get_by_role("button", name="Hide names").click()
    with page.expect_navigation():
        page.get_by_role("link", name="Mark reason").click()
    page.keyboard.press("n")
    expect(page.locator("#notebook b")).to_have_text("shown")
    assert page.title().startswith("Marking")
    assert not {"Ada", "Deniz"} & set(page.inner_text("body").split())

    page.keyboard.type("aNo units.")
    page.keyboard.press("Tab")
    page.keyboard.type("1.5")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("#points")).to_have_value("2.5")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator(".tally")).to_have_text("1 of 2 marked")
    for key, points in (("1", "2.5"), ("0", "0"), ("f", "4")):
        page.keyboard.press(key)
        expect(page.locator("#points")).to_have_value(points)
    page.keyboard.type("cFine, 10 of 10.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Every answer")
    marks = {(m.points, m.comment) for key in ("001", "002") for m in school.grade(key).marks[1:]}
    assert marks == {(2.5, "No units."), (4, "Fine, 10 of 10.")}

    page = visit(server.link)
    page.get_by_role("link", name="hw1").click()
    page.get_by_role("link", name="Students").click()
    page.wait_for_load_state()
    page.get_by_role("searchbox").fill("isil")
    page.locator("#students tbody tr:visible a").click()
    page.get_by_text("Total by hand").click()
    page.fill("#total", "1")
    page.get_by_role("button", name="Set the total").click()
    page.get_by_role("link", name="Release and export").click()
    page.get_by_role("button", name="Release the solutions").click()
    expect(page.get_by_role("status")).to_have_text("Released.")
    rows = downloaded(page, page.get_by_role("button", name="CSV")).splitlines()
    assert [row.count("graded") for row in rows[1:]] == [1, 1, 1]
