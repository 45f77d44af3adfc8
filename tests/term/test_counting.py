"""Nothing but a student's own, newer work displaces their work."""

import json
import os
import time
import zipfile
from itertools import permutations

import pytest

from generator.bank import Bank
from generator.cells import notebook_json
from grader.authoring.practice import Practice, practice_notebook
from tests.support import filled, released_cells
from tests.term.lab import POOR, RIGHT, SLIP

DAY = 86_400
LATE = 'due = "2026-03-14 17:00"\nlate = { per_day = 0.25 }'


def not_their_work(lab, kind):
    blank = notebook_json(released_cells(lab.hw1, "001"))
    practice = practice_notebook(Bank(lab.root), Practice(("square",)))
    return {
        "blank": blank.encode(),
        "blank with a note": blank.replace("Invented (001)", "Invented (001), group B").encode(),
        "crash": lab.notebook("001", "1 / 0\n" + RIGHT),
        "classmate": lab.notebook("002", RIGHT),
        "practice": notebook_json(filled(json.loads(practice)["cells"], {"square": POOR})).encode(),
        "unreadable": b"%PDF",
    }[kind]


def download(lab, folder, work, days_ago=0):
    """Grade a folder whose file has no time but its own date."""
    path = lab.root / folder / "001" / "hw1.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(lab.notebook("001", work))
    os.utime(path, (time.time() - days_ago * DAY,) * 2)
    return lab.run("grade", "hw1", folder)


def result(lab):
    grade = lab.grade("001")
    return grade.status, grade.score


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    "kind", ["blank", "blank with a note", "crash", "classmate", "practice", "unreadable"]
)
def test_what_is_not_their_work_displaces_nothing(lab, kind, is_first):
    for work in [not_their_work(lab, kind), SLIP][:: 1 if is_first else -1]:
        lab.hand_in("001", work)
    assert result(lab) == ("graded", 8)


def test_the_handouts_can_be_graded_between_real_runs(lab):
    download(lab, "inbox", RIGHT)
    assert "001: set aside: attempt 2 is the handout" in lab.run("grade", "hw1", "release/hw1")
    assert lab.scores() == [10, 0, 0]
    assert "Attempt 2 does not count: it is the handout" in lab.page("001")


def test_a_blank_does_not_hide_work_that_cannot_be_read(lab):
    lab.hand_in("001", b'{"cells": [')
    lab.hand_in("001", not_their_work(lab, "blank"))
    assert result(lab) == ("unreadable", None)


def test_a_blank_is_no_earlier_work_and_no_sitting_of_a_make_up(lab):
    lab.hand_in("001", not_their_work(lab, "blank"))
    lab.hand_in("002", SLIP)
    lab.run("redraw", "hw1", "002", "--make-up", "2099-01-01")
    lab.hand_in("002", notebook_json(released_cells(lab.hw1, "002")).encode())
    lab.run("release", "hw1", "--anyway")
    assert lab.hand_in("001", RIGHT).status == "pending"
    assert lab.grade("002").score == 8


def test_a_teammates_notebook_is_ones_own(make_lab):
    lab = make_lab("teams = true")
    lab.hand_in("001", RIGHT)
    assert lab.hand_in("001", lab.notebook("002", SLIP)).score == 8
    assert lab.hand_in("001", lab.notebook("007", RIGHT)).score == 8


def test_a_dry_run_says_what_would_happen_and_stores_nothing(lab):
    before = {path: path.read_bytes() for path in lab.root.rglob("*") if path.is_file()}
    said = lab.run("grade", "hw1", "release/hw1", "--dry-run")
    assert "001 (Ada Invented): missing → 0 / 10" in said
    assert {path: path.read_bytes() for path in lab.root.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("order", list(permutations(["monday", "friday"])))
@pytest.mark.parametrize("one_place", [True, False])
def test_a_better_newer_download_counts_in_either_order(lab, order, one_place):
    days = {"monday": (POOR, 5), "friday": (RIGHT, 1)}
    for name in (*order, order[0]):
        download(lab, "inbox" if one_place else name, *days[name])
    assert result(lab) == ("graded", 10)


@pytest.mark.parametrize("order", list(permutations(["monday", "friday"])))
def test_a_person_is_asked_before_a_files_date_lowers_a_grade(lab, order):
    days = {"monday": (RIGHT, 5), "friday": (POOR, 1)}
    said = [download(lab, name, *days[name]) for name in order][-1]
    assert result(lab) == ("pending", None)
    assert "fitgrade choose hw1 001 N" in said
    assert "not final" in lab.page("001")
    assert "→ 4 / 10" in lab.run("choose", "hw1", "001", order.index("friday") + 1)
    assert lab.hand_in("001", SLIP).score == 8


def test_two_downloads_in_one_run_are_not_ordered_by_their_names(lab):
    for name, work, day in (("friday", RIGHT, 5), ("monday", POOR, 1)):
        (lab.root / "inbox").mkdir(exist_ok=True)
        with zipfile.ZipFile(lab.root / f"inbox/{name}.zip", "w") as archive:
            entry = zipfile.ZipInfo("001/hw1.ipynb", (2026, 3, day, 12, 0, 0))
            archive.writestr(entry, lab.notebook("001", work))
    lab.run("grade", "hw1", "inbox")
    assert result(lab) == ("graded", 10)


def test_a_file_written_since_the_last_run_counts_though_it_scores_less(lab):
    download(lab, "first", RIGHT)
    assert "If it is older: `fitgrade choose" in download(lab, "second", POOR)
    assert result(lab) == ("graded", 4)
    lab.run("choose", "hw1", "001", "1")
    assert result(lab) == ("graded", 10)
    lab.run("choose", "hw1", "001", "--undo")
    assert result(lab) == ("graded", 4)


def test_an_old_file_does_not_displace_timed_work(lab):
    lab.hand_in(
        "001", RIGHT, at=time.strftime("%Y-%m-%d %H:%M%z", time.localtime(time.time() - DAY))
    )
    download(lab, "mail", POOR, days_ago=3)
    assert result(lab) == ("graded", 10)


@pytest.mark.parametrize(
    ("first", "second", "at", "score"),
    [
        (SLIP, RIGHT, "2026-03-17 22:00", 8),  # 10 less all of it
        (SLIP, RIGHT, "2026-03-15 09:00", 8),  # 10 less a quarter
        (POOR, RIGHT, "2026-03-15 09:00", 7.5),
        (RIGHT, POOR, "2026-03-15 09:00", 10),
        (RIGHT, POOR, "2026-03-14 16:00", 4),  # on time, and their own choice
    ],
)
def test_penalised_work_counts_only_if_it_scores_more(make_lab, first, second, at, score):
    lab = make_lab(LATE)
    lab.hand_in("001", first, at="2026-03-13 12:00")
    assert lab.hand_in("001", second, at=at).score == score


def test_work_of_unknown_lateness_holds_the_grade_only_if_it_could_win(make_lab):
    lab = make_lab(LATE)
    lab.hand_in("001", SLIP, at="2026-03-13 12:00")
    assert lab.hand_in("001", POOR, late=True).score == 8
    assert lab.hand_in("001", RIGHT, late=True).status == "pending"
    assert "→ 8 / 10" in lab.run("handed-in", "hw1", "001", "2026-03-20")


def test_staff_are_told_how_many_had_no_time(make_lab):
    lab = make_lab(LATE)
    assert "1 student (001): no time: graded after the deadline" in download(lab, "inbox", RIGHT)
    lab.run("handed-in", "hw1", "001", "2026-03-14")
    assert "no time" not in lab.run("grade", "hw1")


@pytest.mark.parametrize("command", ["extend", "handed-in", "redraw"])
def test_no_command_takes_a_mistyped_year(lab, command):
    lab.hand_in("001", RIGHT)
    option = ["--make-up"] * (command == "redraw")
    assert "The year is 7027" in lab.run(command, "hw1", "001", *option, "7027-03-16", code=1)
    assert "Nothing has been decided" in lab.run("history", "hw1")


def test_an_older_attempt_that_turns_up_later_does_not_undo_a_choice(lab):
    lab.hand_in("001", RIGHT, at="2026-03-10 10:00")
    lab.hand_in("001", SLIP, at="2026-03-12 10:00")
    lab.run("choose", "hw1", "001", "1")
    assert lab.hand_in("001", POOR, at="2026-03-11 10:00").score == 10
    assert lab.hand_in("001", POOR + "#", at="2026-03-13 10:00").score == 4


def test_a_correction_holds_for_the_same_file_again(lab, tmp_path):
    lab.hand_in("001", POOR, at="2026-03-10 10:00")
    (tmp_path / "mended.ipynb").write_bytes(lab.notebook("001", RIGHT))
    lab.run("correct", "hw1", "001", tmp_path / "mended.ipynb", "--deduct", "1")
    assert lab.hand_in("001", POOR, at="2026-03-11 10:00").score == 9
    assert "9 / 10 → 4 / 10" in lab.run("correct", "hw1", "001", "--undo")


@pytest.mark.parametrize(
    "order", list(permutations(["invented_4711_901", "invented_LATE_4711_951"]))
)
def test_a_file_that_canvas_had_on_time_is_on_time(make_lab, order):
    lab = make_lab(LATE)
    (lab.root / "roster.csv").write_text("id,name,canvas_id\n001,Ada Invented,4711\n")
    for name in (*order, *order):
        (lab.root / name).mkdir(exist_ok=True)
        (lab.root / name / f"{name}_hw1.ipynb").write_bytes(lab.notebook("001", RIGHT))
        lab.run("grade", "hw1", name)
    assert result(lab) == ("graded", 10)
    assert len(lab.grade("001").attempts) <= 2


def test_moving_a_student_to_another_team_is_told_and_recorded(make_lab):
    lab = make_lab("teams = true")
    lab.hand_in("001", RIGHT)
    lab.hand_in("007", POOR)
    lab.edit("deniz@example.invalid,red", "deniz@example.invalid,blue", "roster.csv")
    assert "10 / 10 → 4 / 10" in lab.run("generate", "hw1", "--student", "002")
    assert "moved to the team blue" in lab.run("history", "hw1", "002")
    assert '"score">4<' in lab.page("002")
