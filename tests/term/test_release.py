from datetime import datetime

import pytest

from generator.bank import SHIPPED
from grader.course import open_course
from grader.term.exams import exam_warnings
from tests.term.lab import POOR, RIGHT, SLIP

EXAM = 'exam = true\nopens = "2026-01-10 09:00"\ndue = "2026-01-10 12:00"'


def solution_pages(lab):
    return sorted(path.name[:3] for path in lab.root.glob("feedback/hw1/*.solution.html"))


def test_an_exam_tells_nothing_until_each_release_and_undo_takes_it_back(make_lab):
    lab = make_lab(EXAM)
    lab.hand_in("001", SLIP)

    def told():
        page = lab.page("001")
        return "four sides" in page, "Expected" in page, solution_pages(lab)

    assert told() == (False, False, [])
    lab.run("release", "hw1", "--feedback-only")
    assert told() == (True, False, [])
    lab.run("release", "hw1")
    assert told() == (True, True, ["001", "002", "007"])
    lab.run("release", "hw1", "--undo")
    assert told() == (False, False, [])


@pytest.mark.parametrize("settings", ["", EXAM])
def test_release_waits_for_an_open_extension(make_lab, settings):
    lab = make_lab(settings)
    lab.run("extend", "hw1", "007", "2099-01-01")
    assert "007 (Işıl Invented) can still hand in" in lab.run("release", "hw1", code=1)
    assert solution_pages(lab) == []
    lab.run("release", "hw1", "--anyway")
    assert solution_pages(lab) == ["001", "002"]
    assert lab.hand_in("007", RIGHT).score == 10
    assert "Expected" not in lab.page("007")


def test_work_after_the_solutions_never_becomes_a_final_grade_by_itself(lab):
    lab.hand_in("001", POOR)
    lab.run("release", "hw1")
    grade = lab.hand_in("001", RIGHT)
    assert (grade.score, [flag.kind for flag in grade.flags]) == (4, ["set_aside"])
    assert lab.hand_in("002", RIGHT).status == "pending"
    assert lab.hand_in("007", RIGHT, at="2026-01-01 12:00").score == 10
    lab.run("handed-in", "hw1", "002", "2026-01-01")
    assert lab.scores() == [4, 10, 10]


def test_a_regrade_renews_the_worked_solutions(lab):
    lab.hand_in("001", RIGHT)
    lab.run("release", "hw1")
    lab.edit("The perimeter.", "The way round.")
    lab.run("regrade", "hw1", "--yes")
    assert "The way round." in lab.page("001.solution")


def test_a_make_up_has_its_own_data_and_times_and_replaces_the_first_sitting(make_lab):
    lab = make_lab(f'{EXAM}\ncounts = "best"\nlate = {{ per_day = 1 }}')
    lab.hand_in("001", SLIP)
    old = lab.notebook("001", RIGHT)
    lab.run("redraw", "hw1", "001", "--make-up", "2099-01-01 12:00", "--opens", "2099-01-01 09:00")
    grade = lab.grade("001")
    assert (lab.standing("001").record.opens.replace(tzinfo=None), grade.score) == (
        datetime(2099, 1, 1, 9),
        8,
    )
    assert lab.standing("002").record.opens == lab.hw1.opens
    assert "can still hand in" in lab.run("release", "hw1", "--feedback-only", code=1)
    assert lab.hand_in("001", old).score == 8
    assert lab.hand_in("001", POOR, at="2099-01-01 11:00").score == 4
    assert "make-up (draw 1), opens 2099-01-01 09:00" in lab.run("history", "hw1")


def test_an_exam_warns_of_solutions_that_students_can_have(lab):
    def warnings(exercise, exam="true"):
        text = f'exercises = ["{exercise}"]\nexam = {exam}'
        (lab.root / "assignments/final.toml").write_text(text, encoding="utf-8")
        return exam_warnings(open_course(lab.root).assignment("final"))

    assert warnings("square") == warnings("coin-counts", "false") == []
    lab.run("release", "hw1")
    assert "released with hw1" in warnings("square")[0]
    source = (SHIPPED / "solutions/coin-counts.py").read_bytes()
    (lab.root / "solutions/coin-counts.py").write_bytes(b"# Mine now\n" + source)
    assert len(warnings("coin-counts")) == 1
    assert "Warning: The solution of coin-counts is public" in lab.run("generate", "final")
