"""A course that fdc7394 stored opens with the grades that it had, and work in it goes on."""

import csv
import re

import pytest

from grader.course import open_course
from grader.policy import Standing
from tests.released.stored import (
    ASSIGNMENTS,
    PUT_RIGHT,
    exported,
    grades_in,
    records,
    run,
    said,
    unpack,
    untouched,
)

EVENT = re.compile(r"^\d{4}-\d\d-\d\d \d\d:\d\d", re.MULTILINE)


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_grades_marks_and_comments_are_the_same(root, name):
    before, after = grades_in(said(f"{name}.json")), grades_in(exported(root, name))
    assert list(after) == list(before)
    assert untouched(name, after) == untouched(name, before)


@pytest.mark.parametrize(("name", "student"), PUT_RIGHT)
def test_a_wrong_grade_is_put_right(root, name, student):
    right = grades_in(said(f"{name}.json"))[student] | PUT_RIGHT[name, student]
    grade = grades_in(exported(root, name))[student]
    for of_another_attempt in ("answers", "submitted_at"):
        del right[of_another_attempt], grade[of_another_attempt]
    assert grade == right


def flags_in(export):
    return {
        student: {(flag["kind"], flag["other"]) for flag in record["flags"]}
        for student, record in records(export).items()
    }


def test_no_flag_or_copy_evidence_is_lost(root):
    for name in ASSIGNMENTS:
        after = flags_in(exported(root, name))
        for student, flags in untouched(name, flags_in(said(f"{name}.json"))).items():
            assert flags <= after[student], (name, student)
    assert ("copied_answers", "008") in flags_in(exported(root, "hw1"))["022"]


def totals_in(table):
    """The reasons why a total is not final may be worded anew."""
    rows = csv.DictReader(table.splitlines())
    return {row["id"]: row | {"not_final": bool(row["not_final"])} for row in rows}


def test_totals_are_the_same(root):
    before, after = totals_in(said("totals.csv")), totals_in(run(root, "totals"))
    assert list(after) == list(before)
    for _, student in PUT_RIGHT:
        del before[student], after[student]
    assert after == before


def test_totals_follow_what_is_put_right(root):
    totals = totals_in(run(root, "totals"))
    for (_, student), right in PUT_RIGHT.items():
        row = totals[student]
        assert float(row["total"] or row["so_far"]) == right["score_so_far"], student


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_the_history_has_every_line_and_reason(root, name):
    before, after = said(f"{name}-history.txt"), run(root, "history", name)
    assert EVENT.findall(after) == EVENT.findall(before)
    for words in ("Grace Invented", "Tuna Invented", *re.findall(r"  \((.+)\)\n", before)):
        assert after.count(words) == before.count(words), words


def test_the_unclaimed_notebook_can_still_be_assigned(root):
    number, source = said("unclaimed.txt").partition(":")[0].split()
    assert re.search(rf"{number}\s+{source}", run(root, "assign", "hw1"))
    run(root, "assign", "hw1", number, "009")
    assert grades_in(exported(root, "hw1"))["009"]["attempts"] == 1


def test_lms_accounts_belong_to_the_same_students(root):
    def owners(listing):
        return re.findall(r"^\s*(\d+) .*→ (\d+|nobody)", listing, re.MULTILINE)

    assert len(owners(said("lti-accounts.txt"))) == 18
    assert owners(run(root, "lti", "accounts")) == owners(said("lti-accounts.txt"))


def test_the_stored_regrade_can_be_undone(root):
    run(root, "regrade", "lab", "--undo", "--yes")
    after = grades_in(exported(root, "lab"))
    assert after["003"]["score"] == 8.5
    assert untouched("lab", after) == untouched("lab", grades_in(said("lab-undone.json")))


@pytest.mark.parametrize("options", [(), ("--rerun",)], ids=["from captures", "rerun"])
def test_a_regrade_changes_nothing(root, options):
    for name in ASSIGNMENTS:
        before = grades_in(exported(root, name))
        run(root, "regrade", name, "--yes", *options)
        assert grades_in(exported(root, name)) == before


def test_generating_again_keeps_the_data(root):
    def data():
        return {path: path.read_bytes() for path in root.glob("release/*/*/*.csv")}

    before = data()
    assert before
    for path in before:
        path.unlink()
    for name in ASSIGNMENTS:
        run(root, "generate", name)
    assert data() == {
        path: content for path, content in before.items() if path.parent.name != "012"
    }, "012 has left the course"


def test_a_regrade_gives_back_the_attempt_that_a_classmates_notebook_used(root):
    def used():
        hw1 = open_course(root).assignment("hw1")
        return Standing.of(hw1, hw1.students_by_key["022"]).attempts_used

    assert used() == 2
    run(root, "regrade", "hw1", "--yes")
    assert used() == 1


def test_the_static_site_keeps_its_links_and_pages(tmp_path):
    root = unpack("unzip", tmp_path)

    def site():
        folder = root / "lms/final"
        return (folder / "links.csv").read_bytes(), sorted(folder.glob("site/*/*"))

    before = site()
    run(root, "handout", "final", "--to", "site")
    assert site() == before
