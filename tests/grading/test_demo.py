import csv
import io
import json
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from grader.course import open_course
from grader.feedback import refresh_pages
from grader.policy.decisions import Decisions
from tests.support import fitgrade, invoke


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    result = fitgrade(folder, "demo")
    assert result.returncode == 0, result.stderr
    return folder / "fitgrade-demo"


@pytest.fixture(scope="module")
def students(demo):
    exported = json.loads(invoke(demo, "export", "hw1", "--to", "json").stdout)
    return {student["id"]: student for student in exported["students"]}


def page(demo, student):
    return BeautifulSoup(
        (demo / "feedback" / "hw1" / f"{student}.html").read_text("utf-8"), "html.parser"
    )


def test_each_student_gets_what_their_work_deserves(students):
    assert [students[each]["score"] for each in ("001", "002", "007")] == [24, 24, None]
    assert students["007"]["status"] == "missing"
    named = {answer["mistake"] for answer in students["003"]["answers"]}
    assert named == {None, "variance_for_sigma", "divided_by_n", "ln_undone_with_10"}
    assert students["006"]["score"] == 19  # all but the five answers that need the failed cell


def test_the_page_is_offline_and_shows_plots_maths_and_the_failed_cell(demo):
    crashed = page(demo, "006")
    assert "KeyError" in crashed.select_one(".failed-cell").text
    assert crashed.select("math")
    assert [image["src"][:14] for image in crashed.select("[src]")] == ["data:image/png"] * 2
    assert not crashed.select("script, link")


def test_expected_values_appear_only_once_released(demo, students):
    expected = (
        f"{next(a['expected'] for a in students['006']['answers'] if a['name'] == 'sse'):.6g}"
    )
    assert expected not in page(demo, "006").text
    assignment = open_course(demo).assignment("hw1")
    Decisions(assignment).release(anyway=True)
    refresh_pages(assignment)
    assert expected in page(demo, "006").text


def test_csv_and_junit_agree_with_json(demo, students):
    rows = csv.DictReader(
        io.StringIO(invoke(demo, "export", "hw1", "--to", "csv").stdout_bytes.decode("utf-8-sig"))
    )
    scores = {row["id"]: float(row["score"]) if row["score"] else None for row in rows}
    assert scores == {key: student["score"] for key, student in students.items()}
    suites = ElementTree.fromstring(invoke(demo, "export", "hw1", "--to", "junit").stdout_bytes)
    failures = {suite.get("name"): suite.get("failures") for suite in suites}
    assert (failures["hw1.001"], failures["hw1.003"]) == ("0", "3")


def test_the_bank_is_listed(demo):
    listed = {each["id"]: each for each in json.loads(invoke(demo, "exercises", "--json").stdout)}
    assert listed["coin-counts"]["languages"] == ["en", "tr"]
