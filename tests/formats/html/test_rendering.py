import subprocess
import sys

import pytest
from bs4 import BeautifulSoup

from grader.execution.model import CellRun, Failure
from grader.feedback.notebook import render_cells
from grader.formats.html import highlight, render_inline, render_markdown, templates
from grader.formats.notebooks.model import Cell, Notebook
from grader.limits import Overruns, limited
from grader.limits.model import SECONDS

PNG = "iVBORw0KGgo="


def parse(html):
    return BeautifulSoup(html, "html.parser")


def shown(*outputs, failure=None):
    notebook = Notebook((Cell("code", "a = 1\nb = c"),))
    return render_cells(notebook, [CellRun(0, outputs, failure=failure)])[0]


def display(kind, data):
    return {"output_type": "display_data", "data": {kind: data, "text/plain": "plain"}}


def stream(text):
    return {"output_type": "stream", "name": "stdout", "text": text}


def test_importing_is_cheap():
    check = "import sys, grader.formats.html; assert 'nbconvert' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_positions_and_numbers():
    cells = (Cell("markdown", "a"), Cell("code", " "), Cell("code", "x"), Cell("raw", "<b>"))
    text, empty, code, raw = render_cells(Notebook(cells), [])
    assert parse(text).div["id"] == "cell-0"
    assert empty == ""
    assert parse(code).select_one("#cell-2 .nb-number").text == "2"
    assert parse(raw).text == "<b>"


def test_a_failure_marks_its_line():
    page = parse(shown(failure=Failure("error", "NameError", "c", 2)))
    assert page.select_one(".nb-failed mark").text == "b = c"
    assert page.select_one(".nb-traceback").text == "NameError: c"


@pytest.mark.parametrize("source", ["x = '''a\n<b>''' # &", 'f"{a}" < 1e-3', "'open\n\\"])
def test_highlighting_keeps_the_text(source):
    assert parse(highlight(source, 1)).text == source


@pytest.mark.parametrize(
    "text", ["$a_1*b_2*c$", "$$\n(x)\n\n- 1$$", r"\begin{align}a&=1\\b&=2\end{align}"]
)
def test_maths(text):
    html = render_markdown(text)
    assert len(parse(html).select("math")) == 1
    assert "style=" not in html.replace("displaystyle=", "")


ENDLESS = "x" + r"_\pmod " * 45 + "x"


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setitem(SECONDS, "formula", 0.1)


@pytest.mark.parametrize("latex", [r"\nosuch<", ENDLESS, "(" * 60, "{" * 3999])
def test_unusable_formulae_show_their_source_beside_the_others(latex, hurried):
    page = parse(render_markdown(f"${latex}$ and $y_{{{len(latex)}}}$"))
    assert page.code.text == f"${latex}$"
    assert len(page.select("math")) == 1


def test_a_notebook_of_endless_formulae_is_shown_plain_and_spoils_no_other(hurried):
    texts = [*(f"${ENDLESS}{number}$" for number in range(20)), "Then $z^{987}$."]
    notebook, overruns = Notebook(tuple(Cell("markdown", text) for text in texts)), Overruns()
    fragments = limited("page", render_cells, notebook, [], overruns=overruns)
    assert [parse(each).text.strip() for each in fragments] == texts
    assert len(overruns.steps) == 2
    assert "<math" in render_markdown(texts[-1])


def test_inline():
    assert render_inline("1. `a<b` <i>") == "1. <code>a&lt;b</code> &lt;i&gt;"


def test_images():
    text = f"![](attachment:a%20b.png) ![](data:image/png;base64,{PNG}) ![](attachment:gone)"
    html = render_markdown(text, {"a b.png": {"image/png": PNG}})
    uri = f"data:image/png;base64,{PNG}"
    assert [image.get("src") for image in parse(html).select("img")] == [uri, uri, None]
    assert parse(shown(display("image/png", PNG + "\n"))).img["src"] == uri
    assert parse(shown(display("image/svg+xml", "<svg/>"))).img["src"].endswith(",PHN2Zy8+")
    assert parse(shown(display("image/png", '" onload="x'))).img is None


def test_streams_read_as_in_a_terminal():
    assert (
        parse(shown(stream("10%\r"), stream("99%\nab\bc"))).select(".nb-text")[0].text == "99%\nac"
    )
    assert parse(shown(stream("\x1b[31m<red>"))).select_one(".ansi-red-fg").text == "<red>"
    assert parse(shown(stream("\x1b[38mx"))).select_one(".nb-text").text == "x"


@pytest.mark.parametrize("kind", ["text/html", "text/markdown"])
def test_html_is_inert(kind):
    html = (
        '</div><p id="score" style="position:fixed" onclick="x()">hi</p><script>x()</script>'
        '<style>*{}</style><span class="badge">1</span><img src="https://example.invalid/a">'
        '<a href="javascript:x()">a</a><a href="/logout">b</a><form><input></form><iframe></iframe>'
    )
    tags = parse(shown(display(kind, html))).select(".nb-rich *")
    assert {tag.name for tag in tags} == {"p", "span", "img", "a"}
    assert {name for tag in tags for name, value in tag.attrs.items() if value} == {"rel"}


@pytest.mark.parametrize(
    "unit", ["> ", "[", "*a ", "<div>", "<b a><p>", "- ", "\\begin{a}", "x" * 400, "\ud800"]
)
def test_pathological_text_is_bounded(unit):
    text = unit * 3_000
    notebook = Notebook((Cell("markdown", text), Cell("code", text)))
    run = CellRun(1, (stream(text), display("text/html", text)))
    assert all(0 < len(html.encode()) < 600_000 for html in render_cells(notebook, [run]))


def test_templates():
    source = (
        '{% extends "offline.html" %}{% block body %}{{ _("a %(b)s", b="<i>") }} {{ 20.0|points }} '
        "{{ 18.5|points }} {{ 0.000012345678|number }} {{ 1234567.8|number }}{% endblock %}"
    )
    page = parse(templates("grader.formats.html", "tr").from_string(source).render())
    assert page.html["lang"] == "tr"
    assert page.body.text.strip() == "a <i> 20 18.5 1.23457e-5 1234568"
