"""Every route that gives a diagnosis gives the line that went wrong. None mends it too soon."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import mistune
import pytest
from bs4 import BeautifulSoup

from fitgrade.lms.comments import as_markdown, comment_lines, html_comment
from fitgrade.lms.gradescope.results import Results, Tally
from fitgrade.lms.student_files import feedback_files
from generator.cells import notebook_json
from grader.authoring import practice
from grader.course.papers import tasks_of
from grader.execution.model import CellRun, Failure
from grader.feedback import Feedback, feedback_body, feedback_for
from grader.feedback.notebook import render_cells
from grader.formats.notebooks import read_notebook
from grader.marking.model import Mark, Slip
from grader.policy import Standing
from grader.term import office_hours
from grader.term.exports.formats import export
from tests.report.slipping import answer_cell, slip_in, store_slip, with_slip
from tests.support import COIN, filled, invoke, released_cells

LINE = 'area = side * 2  # </code><script>x</script> *a* `b` [fitgrade] & "c"'
MENDED = "area = side ** 2  # <b>MENDED</b>"
HINT = "Check the squares and other powers here."


def slipped(school, key="001"):
    """Hands in work with a slip. Returns the visitor, and the cell's number."""
    visitor = school.hand_in(key, f'note = """two\nlines"""\nif side:\n    {LINE}')
    slip = slip_in(school.hw1, key, 4, f"    {LINE}", "power", f"    {MENDED}")
    store_slip(school.hw1, key, slip, "area")
    return visitor, answer_cell(released_cells(school.hw1, key))[1]


def students_routes(school, visitor):
    standing = Standing.of(school.hw1, school.hw1.students_by_key["001"])
    results = Results("en", Tally(), "visible").marked(feedback_for(standing), True)
    (file,) = (each for name, each in feedback_files(standing).items() if "solution" not in name)
    return {
        "site": BeautifulSoup(visitor.get("/my/hw1/attempts/1").text, "html.parser").text,
        "file": BeautifulSoup(file, "html.parser").text,
        "comment": "\n".join(comment_lines(standing)),
        "gradescope": "\n".join(each["output"] for each in results["tests"]),
    }


def test_students_get_the_line_and_the_hint_and_the_mended_line_only_once_released(school):
    visitor, number = slipped(school)
    for is_released in (False, True):
        for route, text in students_routes(school, visitor).items():
            assert text.count(f"Code cell {number}, line 4") == text.count(HINT) == 1, route
            assert LINE[:45] in text, route
            assert (MENDED in text) == ("MENDED" in text) == is_released, route
        assert invoke(school.root, "release", "hw1").exit_code == 0


def test_an_exam_gives_no_line_before_its_feedback(open_school):
    school = open_school('exam = true\nopens = "2020-01-01 09:00"\ndue = "2099-01-01 09:00"')
    visitor, _ = slipped(school)
    assert not any("line 4" in text for text in students_routes(school, visitor).values())


def test_the_link_leads_to_the_marked_line_and_the_code_stays_text(school):
    visitor, number = slipped(school, "007")
    page = BeautifulSoup(visitor.get("/my/hw1/attempts/1").text, "html.parser").main
    link = page.select_one(".slip a")
    assert link.text == f"{number}. kod hücresi, 4. satır"
    (line,) = page.select(link["href"])
    assert (line.name, line.text.strip()) == ("mark", LINE)
    assert line.find_parent(class_="nb-cell").select_one(".nb-number").text == str(number)
    assert not page.select("script, .slip em")


def test_the_line_stays_text_in_an_lms(school):
    slipped(school)
    lines = comment_lines(Standing.of(school.hw1, school.hw1.students_by_key["001"]))
    lines.append("x = 1  # https://example.invalid www.example.invalid ![a](b) ~~c~~")
    for html in (html_comment(lines, ""), mistune.html("\n\n".join(map(as_markdown, lines)))):
        assert {each.name for each in BeautifulSoup(html, "html.parser")()} <= {"p", "br"}
    assert html_comment(lines, "").count("[fitgrade]") == 1


def test_staff_see_the_mended_line_before_the_release(school, monkeypatch, tmp_path):
    _, number = slipped(school)
    for text in (
        school.staff("ta").read("/staff/hw1/students/001/"),
        invoke(school.root, "show", "hw1", "001").output,
    ):
        assert f"Code cell {number}, line 4" in text
        assert "Corrected: area = side ** 2" in text
    assert "<b>MENDED</b>" in school.staff().read("/staff/hw1/")

    tasks, found = (
        tasks_of(school.hw1, school.grade().student, None),
        school.grade().counted.assessment,
    )
    monkeypatch.setattr(office_hours, "diagnose", lambda *_: (tasks, found))
    (draft := tmp_path / "draft.ipynb").write_bytes(school.work("001", LINE))
    output = invoke(school.root, "show", "hw1", "001", "--draft", draft).output
    assert f"Code cell {number}, line 4: {LINE}" in output


def test_the_exports_number_the_cell_as_the_page_does(school):
    _, number = slipped(school)
    school.hand_in("002", "area = side**2")
    students = json.loads(export(school.hw1))["students"]
    assert [each["answers"][0]["slip"] for each in students[:2]] == [
        {"cell": number, "line": 4, "code": f"    {LINE}"},
        None,
    ]
    failure = ElementTree.fromstring(export(school.hw1, "junit")).find(".//failure").text
    assert failure.splitlines()[1:] == [f"Code cell {number}, line 4: {LINE}", HINT]


@pytest.mark.parametrize("options", [[], ["--solution"]])
def test_check_prints_a_slip_once_and_mends_it_only_with_the_solution(
    tmp_path, monkeypatch, options
):
    invoke(tmp_path, "practice", "coin-counts", "--seed", "1", "--lang", "tr", "-o", "p.ipynb")
    cells = json.loads((tmp_path / "p.ipynb").read_bytes())["cells"]
    position, number = answer_cell(cells)
    work = {"coin-counts": COIN.replace("flips / 2", "flips / 3").strip()}
    (tmp_path / "p.ipynb").write_text(notebook_json(filled(cells, work)), encoding="utf-8")
    slip = Slip(position, 1, "x = 3 # \x1b[2J\u202e\ud800", "constant", "İPUCU", "MENDED")

    def check_paper(*arguments, unpatched=practice.check_paper):
        checked = unpatched(*arguments)
        spoilt = with_slip(checked.assessment, slip, "expected_heads", "z")
        return replace(checked, assessment=spoilt)

    monkeypatch.setattr(practice, "check_paper", check_paper)
    output = invoke(tmp_path, "check", "p.ipynb", "--junit", "j.xml", *options).output
    assert f"{number}. kod hücresi, 1. satır: x = 3 # ?[2J??\n" in output
    page, junit = ((tmp_path / n).read_text(encoding="utf-8") for n in ("p.feedback.html", "j.xml"))
    assert [text.count("İPUCU") for text in (output, page, junit)] == [1, 1, 1]
    assert ["MENDED" in text for text in (output, page, junit)] == [bool(options)] * 2 + [False]


def page_with(source, *slips, failure=None, cells=None):
    notebook = {"cells": [{"cell_type": "code", "source": source}], "nbformat": 4}
    runs = [CellRun(0, failure=failure)]
    cells = (
        render_cells(read_notebook(json.dumps(notebook).encode()), runs) if cells is None else cells
    )
    marks = [Mark("e", f"a{n}", "wrong", 0, 1, slip=each) for n, each in enumerate(slips)]
    return BeautifulSoup(feedback_body(Feedback("t", marks=marks, cells_html=cells)), "html.parser")


def test_two_slips_in_a_failed_cell_are_both_marked_and_two_on_a_line_share_a_mark():
    first, second = Slip(0, 1, "a = 1", "sign", "h"), Slip(0, 2, "b = a < 2", "sign", "h")
    failure = Failure("error", "ValueError", "", 2)
    page = page_with(
        "a = 1\r\nb = a < 2", first, second, replace(second, kind="dof"), failure=failure
    )
    assert [each.text for each in page.select(".nb-slip-line")] == ["a = 1", "b = a < 2"]
    assert all(len(page.select(link["href"])) == 1 for link in page.select(".slip a"))
    assert len(page.select(".slip a")) == 3


def test_a_line_that_a_cut_has_moved_is_not_marked_in_place_of_another():
    source = "\n".join(f"x{n} = {'1' * 90}" for n in range(1, 900))
    page = page_with(source, Slip(0, 400, source.splitlines()[399], "sign", "h"))
    assert not page.select(".nb-slip-line")
    assert page.select_one(".slip a")["href"] == "#cell-0"


def test_without_an_executed_notebook_the_line_is_given_with_no_link():
    page = page_with("", Slip(3, 2, "a = 1", "line", "h"), cells=[])
    assert page.select_one(".slip").text.split() == ["Line", "2", "a", "=", "1", "h"]
    assert not page.select(".slip a")
