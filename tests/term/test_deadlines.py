from datetime import datetime

import pytest

from grader.course.settings import parse_moment
from tests.term.lab import POOR, RIGHT, SLIP

LATE = "late = { per_day = 0.1, most = 0.5 }"


def test_days_late_by_zone_and_across_changes_of_the_clocks(lab):
    """Berlin's clocks went forward on 29 March 2026 at 02:00, and back on 25 October at 03:00."""
    attempt = lab.hand_in("001", RIGHT).counted
    cases = [
        ("2026-01-10 17:00", "2026-01-10 17:00:00", 10),
        ("2026-01-10 17:00", "2026-01-10 17:00:01", 9),
        ("2026-01-10 17:00", "2026-01-10 19:00+03:00", 10),
        ("2026-01-10 17:00", "2026-01-10 16:30+00:00", 9),
        ("2026-07-10 17:00", "2026-07-10 15:30+00:00", 9),
        ("2026-01-10 17:00-05:00", "2026-01-10 22:30", 10),
        ("2026-01-10", "2026-01-10 23:59", 10),
        ("2026-01-10 17:00", "2026-01-11 17:01", 8),
        ("2026-01-10 17:00", "2026-03-01 12:00", 5),
        ("2026-10-24 17:00", "2026-10-25 16:59", 9),  # 24 h 59 min, within a day by the clock
        ("2026-10-24 17:00", "2026-10-25 17:01", 8),
        ("2026-03-28 17:00", "2026-03-29 17:30", 9),  # 23.5 h
        ("2026-10-25 02:30", "2026-10-25 02:15+01:00", 10),  # the second 02:15
        ("2026-10-25 02:30+02:00", "2026-10-25 02:15+01:00", 9),
        ("2026-03-29 02:30", "2026-03-29 03:20", 10),  # there was no 02:30
    ]
    found = []
    for due, moment, _ in cases:
        lab.set(f'due = "{due}"\n{LATE}')
        lab.decisions().handed_in(attempt, datetime.fromisoformat(moment))
        found.append((due, moment, lab.grade("001").score))
    assert found == cases


def test_a_penalty_follows_todays_policy(make_lab):
    lab = make_lab(f'due = "2026-01-10 17:00"\n{LATE}')
    assert lab.hand_in("001", RIGHT, at="2026-01-10 17:10").score == 9
    for policy, score in {
        f'due = "2026-01-11"\n{LATE}': 10,
        'due = "2026-01-10 17:00"\nlate = { per_day = 0.1, grace_minutes = 10 }': 10,
        'due = "2026-01-09 17:00"\nlate = { per_day = 0.25 }': 5,
    }.items():
        lab.set(policy)
        assert lab.grade("001").score == score


def test_an_extension_lifts_a_penalty_on_the_page_too(make_lab):
    lab = make_lab(f'due = "2026-01-10 17:00"\n{LATE}')
    lab.hand_in("001", RIGHT, at="2026-01-12 12:00")
    assert "Days late: 2" in lab.page("001")
    assert "8 / 10 → 9 / 10" in lab.run("extend", "hw1", "ada", "--days", "1")
    lab.run("extend", "hw1", "ada", "12.1.2026", "12:00", "--why", "ill")
    assert "Days late" not in lab.page("001")
    assert "extension until 2026-01-12 12:00 CET  (ill)" in lab.run("history", "hw1")
    assert "10 / 10 → 8 / 10" in lab.run("extend", "hw1", "001", "--undo")
    assert "before the deadline" in lab.run("extend", "hw1", "001", "2026-01-02", code=1)
    assert "day or the month" in lab.run("extend", "hw1", "001", "02/03/2026 12:00", code=1)


@pytest.mark.parametrize("due", ["", 'due = "2026-02-01"'])
def test_an_extension_never_costs_a_student(make_lab, due):
    lab = make_lab()
    lab.run("extend", "hw1", "001", "2026-01-12")
    lab.set(f"{due}\n{LATE}")
    assert lab.hand_in("001", RIGHT, at="2026-01-20 12:00").score == 10


def test_late_by_an_unknown_time_waits_for_the_time(make_lab):
    lab = make_lab(f'due = "2026-01-10 17:00"\n{LATE}')
    grade = lab.hand_in("001", RIGHT, late=True)
    assert (grade.status, grade.score) == ("pending", None)
    assert "→ 9 / 10" in lab.run("handed-in", "hw1", "001", "2026-01-11 09:00")
    assert "→ pending" in lab.run("handed-in", "hw1", "001", "--undo")


def test_an_lms_time_for_work_not_yet_downloaded_is_not_charged_to_earlier_work(make_lab):
    lab = make_lab(f'due = "2026-01-10 17:00"\n{LATE}')
    lab.hand_in("001", RIGHT)
    for moment in ("2026-01-09 12:00+01:00", "2099-01-01 12:00+01:00"):
        lab.decisions().note_lms_time(lab.grade("001").student, datetime.fromisoformat(moment))
    assert lab.grade("001").score == 10


def test_last_or_best_counts_after_penalties(make_lab):
    lab = make_lab()
    for work, day in ((SLIP, 10), (RIGHT, 13), (POOR, 14)):
        lab.hand_in("001", work, at=f"2026-01-{day} 12:00")
    for policy, counted in {
        "": (3, 4),
        'counts = "best"': (2, 10),
        f'counts = "best"\ndue = "2026-01-10"\n{LATE}': (1, 8),
    }.items():
        lab.set(policy)
        assert (lab.grade("001").counted.number, lab.grade("001").score) == counted


def test_an_unreadable_attempt_displaces_nothing(lab):
    lab.hand_in("001", SLIP)
    assert lab.hand_in("001", b"%PDF-1.4").score == 8


def test_an_excusal_leaves_no_score_and_can_be_withdrawn(lab):
    lab.hand_in("001", POOR)
    assert "4 / 10 → excused" in lab.run("excuse", "hw1", "001")
    assert "excused" in lab.page("001")
    assert "excused → 4 / 10" in lab.run("excuse", "hw1", "001", "--undo")


def test_joining_late_and_leaving_change_nobody_elses_data_or_records(lab):
    lab.hand_in("002", RIGHT)
    side = lab.side("001")
    lab.edit(
        "deniz@example.invalid,red,yes", "deniz@example.invalid,red,no\n000,New,,,yes", "roster.csv"
    )
    lab.run("generate", "hw1")
    assert (lab.side("001"), lab.hand_in("000", RIGHT).score) == (side, 10)
    assert "Deniz" not in lab.run("export", "hw1") + lab.run("totals")
    assert "has left" in lab.run("mark", "hw1", "002", "5", code=1)
    assert "10 / 10" in lab.run("show", "hw1", "deniz")
    lab.edit("red,no", "red,yes", "roster.csv")
    assert lab.grade("002").score == 10


def test_a_team_shares_data_work_marks_extensions_and_redraws(make_lab):
    lab = make_lab(f'teams = true\ndue = "2026-01-10"\n{LATE}')
    assert lab.side("001") == lab.side("002") != lab.side("007")
    lab.hand_in("001", SLIP, at="2026-01-11 12:00")
    assert lab.scores() == [7.2, 7.2, None]
    lab.run("extend", "hw1", "002", "--days", "1")
    lab.run("mark", "hw1", "002", "rim", "3")
    assert lab.scores() == [9, 9, None]
    lab.edit("points=6", "points=16")
    assert "2 would gain" in lab.run("regrade", "hw1", "--yes")
    side = lab.side("001")
    lab.run("redraw", "hw1", "002")
    assert lab.side("001") == lab.side("002") != side
    lab.run("mark", "hw1", "002", "1")
    assert lab.scores() == [19, 1, None]


def test_a_redraw_is_recorded_lasts_and_leaves_old_work_on_its_old_data(lab):
    lab.hand_in("001", RIGHT)
    old, other = lab.side("001"), lab.side("002")
    lab.run("redraw", "hw1", "001", "--why", "awkward")
    new = lab.side("001")
    lab.run("generate", "hw1")
    lab.run("regrade", "hw1", "--yes")
    assert (lab.side("001"), lab.side("002"), lab.grade("001").score) == (new, other, 10)
    assert new != old
    assert f"side = {old}" in lab.run("show", "hw1", "001")
    assert "new data (draw 1)  (awkward)" in lab.run("history", "hw1", "001")
    grade = lab.hand_in("001", f"area = {new**2}\nrim = 0")
    assert (grade.score, grade.flags) == (6, ())


def test_teams_follow_the_roster_until_work_is_in_and_then_hold(make_lab):
    lab = make_lab("teams = true")
    lab.edit("isil@example.invalid,blue", "isil@example.invalid,red", "roster.csv")
    lab.run("generate", "hw1")
    assert lab.side("007") == lab.side("001")
    lab.set('teams = true\nstudents = ["red"]')
    lab.hand_in("001", RIGHT)
    lab.edit("deniz@example.invalid,red", "deniz@example.invalid,blue", "roster.csv")
    lab.run("generate", "hw1")
    assert lab.scores() == [10, 10, 10]
    assert "Deniz" in lab.run("export", "hw1")
    lab.set("teams = true")
    lab.run("generate", "hw1", "--student", "002")
    assert lab.scores() == [10, None, 10]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2027-03-14 23.59", "2027-03-14T23:59:00"),
        ("2027-03-14  9:05", "2027-03-14T09:05:00"),
        ("2027-03-14 17", "2027-03-14T17:00:00"),
        ("2027-03-14T17:00:30 +03:00", "2027-03-14T17:00:30+03:00"),
        ("2027-03-14", "2027-03-14T23:59:59"),
    ],
)
def test_a_time_is_read_as_it_was_meant(typed, meant):
    assert parse_moment(typed).isoformat() == meant


@pytest.mark.parametrize("typed", ["2027-03-14 17.5", "2027-03-14 5 pm", "2027-02-30", "14.03.27"])
def test_a_doubtful_time_is_refused(typed):
    with pytest.raises(ValueError, match="2027-03-14 17:00"):
        parse_moment(typed)
