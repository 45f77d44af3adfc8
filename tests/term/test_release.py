from datetime import datetime

import pytest
import time_machine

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
    lab.run("release", "hw1", "--anyway")
    assert "released with hw1" in warnings("square")[0]
    source = (SHIPPED / "solutions/coin-counts.py").read_bytes()
    (lab.root / "solutions/coin-counts.py").write_bytes(b"# Mine now\n" + source)
    assert len(warnings("coin-counts")) == 1
    assert "Warning: The solution of coin-counts is public" in lab.run("generate", "final")


@pytest.mark.parametrize(("settings", "options"), [("", ()), ("exam = true", ("--feedback-only",))])
def test_work_that_came_while_results_were_out_stays_set_aside(make_lab, settings, options):
    lab = make_lab(settings)
    lab.hand_in("001", SLIP)
    lab.run("release", "hw1", *options)
    assert lab.hand_in("001", RIGHT).score == 8
    assert lab.hand_in("002", RIGHT).status == "pending"
    lab.run("release", "hw1", "--undo")
    assert lab.scores() == [8, None, None]
    assert lab.hand_in("007", RIGHT).score == 10
    lab.run("choose", "hw1", "001", "2")
    assert lab.grade("001").score == 10


def test_with_no_deadline_nothing_is_released_before_any_work_is_in(lab):
    assert "no `due`, and no work is in" in lab.run("release", "hw1", code=1)
    assert not (lab.root / "feedback").exists()
    lab.run("release", "hw1", "--anyway")
    assert (lab.root / "feedback/hw1/001.solution.html").exists()


def test_an_excusal_does_not_open_the_solutions_to_a_team_that_is_still_working(make_lab):
    lab = make_lab('teams = true\ndue = "2026-01-01"')
    lab.run("extend", "hw1", "001", "2099-01-01")
    lab.run("excuse", "hw1", "002")
    lab.run("release", "hw1", "--anyway")
    assert [path.name for path in (lab.root / "feedback/hw1").iterdir()] == ["007.solution.html"]


def test_an_extension_takes_the_worked_solution_back(make_lab):
    lab = make_lab('due = "2026-01-01"')
    lab.run("release", "hw1")
    lab.run("extend", "hw1", "001", "2099-01-01")
    assert not (lab.root / "feedback/hw1/001.solution.html").exists()


def test_an_exams_page_does_not_say_which_attempt_is_the_best(make_lab):
    lab = make_lab('exam = true\ncounts = "best"')
    for work in (RIGHT, SLIP):
        lab.hand_in("001", work)
    assert "Attempt 2 of 2" in lab.page("001")


def test_a_model_answer_waits_for_the_release(make_lab):
    lab = make_lab(essay=True)
    lab.hand_in("001", RIGHT + "reason = 'No idea.'")
    assert "No idea." in lab.page("001")
    assert "Because it is square." not in lab.page("001")
    lab.run("release", "hw1")
    assert "Because it is square." in lab.page("001")


@pytest.mark.parametrize("due", ['due = "2026-01-10"', ""])
def test_moving_the_deadline_does_not_take_a_release_back(make_lab, due):
    lab = make_lab(due)
    lab.hand_in("001", POOR)
    lab.run("release", "hw1")
    lab.set('due = "2999-01-01"')
    assert lab.hand_in("001", RIGHT).score == 4
    assert "results are out" in lab.standing("001").why_closed
    lab.run("release", "hw1", "--undo")
    assert lab.hand_in("001", SLIP).score == 8


def test_an_early_release_is_still_held_back_when_the_deadline_moves(make_lab):
    lab = make_lab('due = "2998-01-01"')
    lab.run("release", "hw1", "--anyway")
    lab.set('due = "2999-01-01"')
    assert not lab.standing("001").disclosed.solutions


def test_data_whose_solution_was_shown_do_not_count_after_a_redraw(make_lab):
    lab = make_lab('due = "2026-01-10"')
    lab.hand_in("001", POOR)
    copied = lab.notebook("001", RIGHT)
    lab.run("release", "hw1")
    lab.run("extend", "hw1", "001", "2999-01-01")
    lab.run("redraw", "hw1", "001")
    assert lab.hand_in("001", copied).score == 4
    assert lab.hand_in("001", SLIP).score == 8


def test_a_make_up_ends_an_excusal(make_lab):
    lab = make_lab(EXAM)
    lab.run("excuse", "hw1", "001")
    lab.run("redraw", "hw1", "001", "--make-up", "2999-01-01")
    assert lab.hand_in("001", RIGHT).score == 10


def test_withdrawing_an_exams_release_deletes_its_grade_files(make_lab):
    lab = make_lab(EXAM)
    lab.run("release", "hw1")
    (packed := lab.root / "lms/hw1/moodle-grades.csv").parent.mkdir(parents=True)
    packed.write_text("scores", encoding="utf-8")
    lab.run("release", "hw1", "--undo")
    assert not packed.exists()


def test_an_early_release_waits_for_the_later_of_two_like_hours(make_lab):
    """Berlin has 02:30 twice that night: at 00:30 and at 01:30 UTC."""
    lab = make_lab('due = "2027-10-31 02:30"')
    with time_machine.travel("2027-10-31 01:00 +0000", tick=True):
        lab.run("release", "hw1", "--anyway")
        assert not lab.standing("001").disclosed.solutions
