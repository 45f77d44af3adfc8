"""Terms written out, so that every run meets the states that random terms meet only at times.

Each step makes all the checks. What a story asserts besides keeps the model honest.
"""

from contextlib import ExitStack

import pytest

from tests.term.whole_term.checks import exported
from tests.term.whole_term.edit_steps import (
    add_exercise,
    change_points,
    edit_solution,
    edit_statement,
    regrade,
    undo_regrade,
    upgrade,
)
from tests.term.whole_term.steps import (
    back_up,
    change_id,
    choose,
    edit_roster,
    excuse,
    extend,
    fetch,
    grade_the_handouts,
    hand_in,
    redraw,
    release,
    restore,
    send,
    wait,
    withdraw,
)


@pytest.fixture
def start(open_term):
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(open_term(**settings))


def test_only_real_work_displaces_real_work(start):
    term = start()
    hand_in(term, "ada", "right", "same folder")
    grade_the_handouts(term)
    hand_in(term, "ada", "another's", "moodle")
    hand_in(term, "ada", "unreadable", "canvas api")
    hand_in(term, "ada", "no values", "git")
    hand_in(term, "bora", "another's", "canvas zip")
    send(term, "moodle file")
    assert exported(term) == {"ada": 10, "bora": 5, "cem": 0}


def test_the_site_charges_an_attempt_only_for_new_work_of_ones_own(start):
    term = start(exam=True, attempts=2, teams=True)
    hand_in(term, "ada", "poor", "site")
    for what in ("again", "blank", "another's"):
        hand_in(term, "ada", what, "site")
    hand_in(term, "bora", "in a teammate's notebook", "site")
    hand_in(term, "ada", "slip", "site")
    assert exported(term) == {"ada": 10, "bora": 10, "cem": "missing"}
    assert "the site refuses real work" in term.reached


def test_gradescope_keeps_the_same_rules(start):
    term = start(per_day=0.25, attempts=2)
    hand_in(term, "ada", "slip", "gradescope")
    hand_in(term, "ada", "blank", "gradescope")
    hand_in(term, "ada", "another's", "gradescope", fetched=False)
    extend(term, "ada", 3, by="lms")
    wait(term, 3)
    hand_in(term, "ada", "right", "gradescope", fetched=False)
    hand_in(term, "ada", "poor", "gradescope")
    assert exported(term)["ada"] == 10
    assert "no attempt is left on Gradescope" in term.reached


def test_an_older_download_does_not_replace_a_newer(start):
    term = start()
    hand_in(term, "ada", "poor", "new folder", fetched=False)
    hand_in(term, "ada", "right", "new folder")
    fetch(term, "new folder")
    hand_in(term, "bora", "right", "new folder", fetched=False)
    hand_in(term, "bora", "slip", "new folder")
    fetch(term, "new folder")
    assert exported(term) == {"ada": 10, "bora": "pending", "cem": "missing"}
    choose(term, "bora", "slip")
    assert exported(term)["bora"] == 8


def test_canvass_older_zip_does_not_replace_what_its_api_gave(start):
    term = start()
    hand_in(term, "ada", "poor", "canvas zip", fetched=False)
    hand_in(term, "ada", "right", "canvas api")
    fetch(term, "canvas zip")
    assert exported(term)["ada"] == 10


def test_lateness_is_by_each_students_own_deadline(start):
    term = start(per_day=0.25)
    hand_in(term, "ada", "slip", "git")
    extend(term, "bora", 3, by="lms")
    wait(term, 3)
    hand_in(term, "bora", "right", "moodle")
    hand_in(term, "ada", "right", "site")
    hand_in(term, "cem", "right", "canvas zip")
    assert exported(term) == {"ada": 8, "bora": 10, "cem": "pending"}
    extend(term, "ada", 3, by="lms")
    send(term, "canvas push")
    assert exported(term)["ada"] == 10


def test_an_exam_is_released_to_each_when_their_time_is_up(start):
    term = start(exam=True, counts="best")
    hand_in(term, "ada", "poor", "canvas api")
    hand_in(term, "bora", "slip", "site")
    extend(term, "ada", 3, by="site")
    wait(term, 2)
    release(term)
    release(term, anyway=True, by="site")
    for what in ("canvas push", "moodle file", "canvas file", "static site"):
        send(term, what)
    excuse(term, "ada")
    withdraw(term, by="site")
    assert {"a release is refused", "a release is held back from the excused"} <= term.reached


def test_work_after_a_release_stays_aside_when_that_is_withdrawn(start):
    term = start(has_due=False)
    release(term)
    hand_in(term, "ada", "poor", "site")
    release(term)
    hand_in(term, "ada", "right", "new folder")
    hand_in(term, "bora", "right", "canvas api")
    withdraw(term)
    assert exported(term) == {"ada": 4, "bora": "pending", "cem": "missing"}
    hand_in(term, "ada", "slip", "site")
    assert exported(term)["ada"] == 8


def test_a_notebook_with_no_values_does_not_set_later_work_aside(start):
    term = start()
    hand_in(term, "ada", "no values", "git")
    wait(term, 2)
    release(term)
    hand_in(term, "ada", "right", "moodle")
    assert exported(term)["ada"] == "pending"


def test_grades_survive_new_data_and_a_new_id(start):
    term = start()
    redraw(term, "ada")
    hand_in(term, "ada", "slip", "moodle")
    edit_roster(term, "join")
    change_id(term, "ada")
    hand_in(term, "ada", "on the first data", "site")
    assert exported(term)["ada"] == 10


def test_a_backup_has_the_grades_of_its_moment(start):
    term = start()
    hand_in(term, "ada", "slip", "site")
    back_up(term)
    hand_in(term, "ada", "right", "canvas api")
    restore(term)
    assert exported(term)["ada"] == 8
    fetch(term, "canvas api")
    assert exported(term)["ada"] == 10


def test_work_is_marked_by_its_own_edition_until_an_edit_is_adopted(start):
    term = start()
    hand_in(term, "ada", "slip", "site")
    edit_solution(term, then="generate")
    add_exercise(term)
    back_up(term)
    upgrade(term, "gone")
    restore(term)
    hand_in(term, "bora", "slip", "gradescope")
    wait(term, 3)
    assert exported(term) == {"ada": 8, "bora": 8.5, "cem": "missing"}
    change_points(term, then="regrade")
    edit_statement(term)
    hand_in(term, "cem", "poor", "canvas api")
    send(term, "canvas push")
    assert exported(term) == {"ada": 6.25, "bora": 8.125, "cem": 2.5}
    undo_regrade(term)
    assert exported(term) == {"ada": 8, "bora": 8.5, "cem": 2.5}
    regrade(term)
    send(term, "moodle file")
