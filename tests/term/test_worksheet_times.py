"""Moodle's downloads have no times. Each gets that of its own worksheet, in any order of steps."""

import os
import time
from datetime import datetime

import pytest

from tests.term.lab import POOR, RIGHT, SLIP

LATE = 'due = "2026-03-14 17:00"\nlate = { per_day = 0.25 }'
ON_TIME, DAY_LATE = "2026-03-13 10:00", "2026-03-15 10:00"


def worksheet(lab, moment, student="001"):
    lab.decisions("Moodle").note_lms_time(
        lab.grade(student).student, datetime.fromisoformat(moment)
    )


def download(lab, folder, work, student="001", seconds_ago=0):
    path = lab.root / folder / student / "hw1.ipynb"
    path.parent.mkdir(parents=True)
    path.write_bytes(lab.notebook(student, work))
    os.utime(path, (time.time() - seconds_ago,) * 2)
    lab.run("grade", "hw1", folder)


def days(lab):
    return [each.submitted_at and each.submitted_at.day for each in lab.grade("001").attempts]


def flags(lab):
    return {flag.kind for flag in lab.grade("001").flags}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        *((steps, [13, 15]) for steps in ("AaBb", "aAbB", "AabB", "aABb", "ABab", "abAB", "abBA")),
        ("Aab", [13, None]),
        ("aA.b", [13, None]),
        ("aBb", [None, 15]),
        ("abB", [None, 15]),
        ("AaB", [13]),
        ("ABb", [15]),
    ],
)
def test_each_download_gets_its_own_worksheets_time(make_lab, time_machine, steps, expected):
    """Capitals import a worksheet, and small letters grade its download. A dot is a day."""
    lab = make_lab(LATE)
    for step in steps:
        if step == ".":
            time_machine.move_to(time.time() + 86_400)
        elif step.isupper():
            worksheet(lab, {"A": ON_TIME, "B": DAY_LATE}[step])
        else:
            download(lab, step, {"a": POOR, "b": RIGHT}[step])
    assert days(lab) == expected
    assert ("no_time" in flags(lab)) == (expected[-1] is None or steps == "AaB")


def test_a_download_with_no_worksheet_does_not_get_past_a_release(make_lab):
    lab = make_lab(LATE)
    worksheet(lab, ON_TIME)
    download(lab, "first", POOR)
    lab.run("release", "hw1")
    download(lab, "second", RIGHT)
    assert (lab.grade("001").score, flags(lab)) == (4, {"set_aside"})


def test_the_lms_gets_no_score_while_it_has_work_that_we_lack(make_lab):
    lab = make_lab(LATE)
    worksheet(lab, ON_TIME)
    download(lab, "first", POOR)
    again = lab.hw1.course.zoned(datetime.fromisoformat(DAY_LATE))
    assert "handed in again" in lab.standing("001").why_no_lms_score(again)


def test_a_teams_files_are_ordered_by_the_worksheet(make_lab):
    lab = make_lab(f"teams = true\n{LATE}")
    worksheet(lab, "2026-03-14 10:00", "001")
    worksheet(lab, ON_TIME, "002")
    download(lab, "ada", SLIP, "001", seconds_ago=60)
    download(lab, "deniz", RIGHT, "002")
    assert (lab.scores(), days(lab)) == ([8, 8, None], [13, 14])
