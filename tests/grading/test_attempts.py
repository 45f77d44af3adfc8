"""Storing and grading what arrives, more than once."""

import shutil

import pytest

from grader.course import open_course
from grader.course.generation import generate
from grader.intake import collect
from grader.pipeline import grade_stored
from grader.policy import grades
from grader.policy.receiving import assign, receive
from tests.support import COIN, hand_in, make_course, write_exercise

HALF = COIN.replace("import math", "raise KeyError")


@pytest.fixture
def hw1(tmp_path):
    assignment = make_course(tmp_path)
    generate(assignment)
    return assignment


@pytest.fixture
def grade(warm_engine, tmp_path):
    def grade(*folders, name="hw1"):
        assignment = open_course(tmp_path).assignment(name)
        course = assignment.course
        receive(assignment, collect([tmp_path / each for each in folders], course.students, name))
        grade_stored(assignment, course.gradebook.submissions.ungraded(name), warm_engine)
        return {each.student.id: each for each in grades(assignment)}

    return grade


def scores(grade):
    return [attempt.score for attempt in grade.attempts]


def test_grading_the_same_folder_again_adds_nothing(hw1, grade):
    hand_in(hw1, "001", {"coin-counts": COIN})
    grade("inbox")
    assert scores(grade("inbox")["001"]) == [5]


def test_every_version_is_kept_and_the_last_counts_even_if_it_is_an_old_one(hw1, grade):
    for work in (COIN, HALF, COIN):
        path = hand_in(hw1, "001", {"coin-counts": work})
        standing = grade("inbox")["001"]
    assert (scores(standing), standing.score) == ([5, 3, 5], 5)
    stored = hw1.course.gradebook.submissions.files(standing.counted.submission)
    assert stored == {"hw1.ipynb": path.read_bytes()}


def test_an_older_download_graded_again_does_not_become_the_last_attempt(hw1, grade):
    hand_in(hw1, "001", {"coin-counts": HALF}, "monday")
    hand_in(hw1, "001", {"coin-counts": COIN}, "friday")
    for folder in ("monday", "friday", "monday"):
        standing = grade(folder)["001"]
    assert scores(standing) == [3, 5]


def test_the_folder_outranks_the_stamp(hw1, grade):
    hand_in(hw1, "002", {"coin-counts": COIN}, source="001")
    found = grade("inbox")
    assert (found["001"].status, found["002"].flags[-1].kind) == ("missing", "other_data")


def test_a_stamp_alone_never_displaces_work_handed_in_by_name(hw1, grade, tmp_path):
    hand_in(hw1, "001", {"coin-counts": COIN})
    grade("inbox")
    shutil.move(hand_in(hw1, "001", {"coin-counts": HALF}, "mail"), tmp_path / "homework.ipynb")
    assert scores(grade("homework.ipynb")["001"]) == [5]
    (unclaimed,) = hw1.course.gradebook.submissions.of("hw1", None)
    assign(hw1, unclaimed, "001")
    assert scores(grade("homework.ipynb")["001"]) == [5, 3]
    assert hw1.course.gradebook.submissions.of("hw1", None) == []


def test_another_assignments_notebook_is_never_a_zero(hw1, grade, tmp_path):
    (tmp_path / "assignments" / "hw2.toml").write_text('exercises = ["rocket-drag"]')
    generate(open_course(tmp_path).assignment("hw2"))
    hand_in(hw1, "001", {"coin-counts": COIN})
    standing = grade("inbox", name="hw2")["001"]
    assert (standing.status, standing.score) == ("unreadable", None)


def test_a_solutions_fault_is_not_charged_to_the_student(tmp_path, grade, monkeypatch):
    solution = (
        "import os\n@given\ndef n():\n    return 2\n"
        "@answer\ndef half(n):\n    return 1 / (n - ('LATER' in os.environ) * 2)\n"
    )
    write_exercise(tmp_path, "half", solution, '# Half\n{{ ask("half") }}')
    assignment = make_course(tmp_path, settings='exercises = ["half"]')
    generate(assignment)
    hand_in(assignment, "001", {"half": "half = 0.5"})
    monkeypatch.setenv("LATER", "1")
    standing = grade("inbox")["001"]
    assert (standing.status, standing.score) == ("failed", None)
    assert "half.py, line 9: ZeroDivisionError" in standing.flags[0].detail
    write_exercise(tmp_path, "half", solution.replace("* 2", "* 0"), '# Half\n{{ ask("half") }}')
    assert grade()["001"].score == 1


def canvas_download(hw1, folder, upload, work):
    path = hand_in(hw1, "001", {"coin-counts": work}, "drafts")
    (hw1.course.root / folder).mkdir()
    path.rename(hw1.course.root / folder / f"invented_4711_900{upload}_hw1.ipynb")


def test_numbered_uploads_keep_the_lmss_order_whichever_is_graded_first(hw1, grade, tmp_path):
    (tmp_path / "roster.csv").write_text("id,name,canvas_id\n001,Invented,4711\n")
    for folder, upload, work in [("mon", 10, COIN), ("wed", 20, HALF), ("fri", 30, COIN)]:
        canvas_download(hw1, folder, upload, work)
    grade("wed")
    assert scores(grade("mon")["001"]) == [5, 3]
    assert scores(grade("fri")["001"]) == [5, 3, 5]
    assert scores(grade("mon", "wed", "fri")["001"]) == [5, 3, 5]
