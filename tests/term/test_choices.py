"""A choice or a yes/no is not won by trying each in turn, and no honest student pays for that."""

import json
import os
import shutil
import time
from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest

from generator.cells import notebook_json
from generator.handout import without_choice_rules
from grader.course import open_course
from grader.course.generation import generate
from grader.course.gradebook.database import now
from grader.execution.model import Fault
from grader.marking.faults import require_no_costly_fault
from grader.marking.model import Hold
from grader.policy import grades
from tests.lms.gradescope.container import ON_TIME, earlier
from tests.lms.gradescope.test_rules import Class
from tests.support import filled, invoke, released_cells, write_exercise
from tests.term.lab import READ, Lab
from tests.web.sites import School

SOLUTION = '''
@data
def sides(rng):
    return {"a": [round(rng.uniform(20, 24), 4)]}

@answer
def rim(sides):
    """The perimeter."""
    return 4 * float(sides["a"][0])

@answer
def area(sides):
    """The area."""
    return float(sides["a"][0]) ** 2

@area.mistake(credit=0.5)
def triangle(sides):
    """That is half of it."""
    return float(sides["a"][0]) ** 2 / 2

@answer
def is_big(area):
    """Whether the area is over 324."""
    return bool(area > 324)

@is_big.method
def by_rim(rim):
    return bool(rim > 72)

@answer(choices=["round", "square", "flat"])
def shape():
    """Its shape."""
    return "square"
'''
STATEMENT = '# Square\n{{ ask("rim", "area", "is_big", "shape") }}'
HALF, WRONG = "a * a / 2", "a * 3"


def work(shape="square", is_big=True, area="a * a", rim="4 * a"):
    return f"{READ}rim = {rim}\narea = {area}\nis_big = {is_big}\nshape = {shape!r}\n"


BAD = work("round", False)


class Choices(Lab):
    def __init__(self, root, engine, settings):
        super().__init__(root, engine, settings, solution=(SOLUTION, STATEMENT))

    def marks(self, student="001", attempt=-1):
        return {mark.name: mark for mark in self.grade(student).attempts[attempt].assessment.marks}

    def points(self, student="001"):
        marks = self.marks(student)
        return marks["shape"].points, marks["is_big"].points

    def tries(self, *works):
        for each in works:
            self.hand_in("001", each)
        return self.points()


@pytest.fixture
def make(tmp_path, warm_engine, engines_opened):
    return lambda settings="": Choices(tmp_path / "course", warm_engine, settings)


@pytest.fixture
def lab(make):
    return make()


@pytest.mark.parametrize("counts", ["last", "best"])
def test_trying_each_in_turn_earns_nothing_and_tells_nothing(make, counts):
    lab = make(f'counts = "{counts}"')
    assert lab.tries(BAD, work("flat"), work()) == (0, 0)
    assert lab.grade("001").score == 2
    wrong, right = (replace(lab.marks(attempt=n)["shape"], submitted=None) for n in (1, 2))
    assert wrong == right
    assert "That choice counts" in lab.page("001")
    assert "another try earns nothing" in lab.page("001")


@pytest.mark.parametrize(
    ("works", "points"),
    [
        ([READ + "area = a * a", work()], (1, 1)),
        ([work("round or flat", "'maybe'"), work()], (1, 1)),
        ([work(), BAD, work()], (1, 1)),
        ([work(), BAD], (1, 0)),
        ([work("Round."), work("square")], (0, 1)),
        # The conclusion follows from a wrong statistic, and is put right along with it.
        ([work(is_big=False, area=WRONG, rim="..."), work()], (1, 1)),
        ([work(is_big=False, area=WRONG), work()], (1, 1)),
        ([work(is_big=False, area=HALF), work()], (1, 1)),
        # It was true all along.
        ([work(area=HALF, rim="..."), work()], (1, 1)),
        # A nudged or spoilt statistic buys no second try.
        ([work(is_big=False), work(area="a * a * 1.0001")], (1, 0)),
        ([work(is_big=False), work(is_big=False, area=HALF)], (1, 0)),
        ([work(is_big=False), work(area=WRONG, rim="..."), work()], (1, 0)),
        ([work(is_big=False, area="..."), work()], (1, 0)),
        ([work(is_big=False, area="a ** 3"), work()], (1, 0)),
    ],
)
def test_what_an_earlier_attempt_costs(lab, works, points):
    assert lab.tries(*works) == points


def test_numbers_can_be_put_right(lab):
    lab.tries(work(area=WRONG, rim="a"), work())
    assert lab.grade("001").score == 4


def test_a_conclusion_from_a_mistaken_statistic_does_not_tell_whether_it_is_true(lab):
    lab.edit("** 2 / 2", "** 2 * 2")
    lab.run("regrade", "hw1", "--yes")
    lab.tries(work(area="a * a * 2"))
    mark = lab.marks()["is_big"]
    assert (mark.verdict, mark.points) == ("carried", 1)
    assert mark.diagnosis == "Right, given your `area`."


def test_a_choice_under_another_heading_is_a_try_too(lab):
    write_exercise(
        lab.root, "other", '@answer\ndef n():\n    "N."\n    return 2.5', '# O\n{{ ask("n") }}'
    )
    (lab.root / "assignments/hw1.toml").write_text('exercises = ["square", "other"]')
    generate(lab.hw1)
    cells = filled(released_cells(lab.hw1, "001"), {"square": READ, "other": "shape = 'flat'"})
    assert lab.tries(notebook_json(cells).encode(), work()) == (0, 1)


def test_a_feigned_fault_does_not_tell_whether_a_choice_is_right(lab):
    lab.tries(BAD)
    attempt = lab.grade("001").counted
    capture = lab.hw1.course.gradebook.results.capture(attempt.submission.id)
    capture = replace(capture, faults=(Fault("run", "", "feigned"),))
    assert require_no_costly_fault(None, capture, attempt.assessment.marks) is None


def test_a_teammates_try_binds_and_a_classmates_does_not(make):
    lab = make("teams = true")
    lab.hand_in("002", BAD)
    lab.hand_in("007", work())
    assert (lab.tries(work()), lab.points("007")) == ((0, 0), (1, 1))


def test_an_attempt_that_is_set_aside_still_binds(lab):
    lab.tries(BAD)
    lab.run("set-aside", "hw1", "001", "1")
    assert lab.tries(work()) == (0, 0)


def test_a_classmates_notebook_binds_only_if_its_marks_were_shown(lab):
    assert lab.tries(READ + "rim = 4 * a", lab.notebook("002", BAD), work()) == (1, 1)
    lab.hand_in("007", lab.notebook("002", BAD))
    lab.hand_in("007", work())
    assert lab.points("007")[0] == 0


def test_work_handed_in_before_the_first_was_marked_is_free_and_may_be_kept(lab):
    before = now()
    lab.hand_in("001", BAD, before - timedelta(hours=2))
    lab.hand_in("001", work(), before - timedelta(hours=1))
    assert lab.points() == (1, 1)
    assert lab.tries(work() + "# again") == (1, 1)


@pytest.mark.parametrize(("age", "points"), [(3600, (1, 1)), (0, (0, 0))])
def test_files_with_no_time_go_by_their_dates(lab, age, points):
    for folder, code, seconds in (("a", BAD, 7200), ("b", work(), age)):
        path = lab.root / folder / "001" / "hw1.ipynb"
        path.parent.mkdir(parents=True)
        path.write_bytes(lab.notebook("001", code))
        os.utime(path, (time.time() - seconds,) * 2)
        lab.run("grade", "hw1", folder)
    assert lab.points() == points


def test_files_taken_in_together_are_free(lab):
    (lab.root / "in").mkdir()
    for name, code in (("001.ipynb", BAD), ("001 (1).ipynb", work())):
        (lab.root / "in" / name).write_bytes(lab.notebook("001", code))
    lab.run("grade", "hw1", "in")
    assert lab.grade("001").score == 4


def test_an_exam_binds_nobody_before_its_release_even_if_it_stops_being_one(make):
    lab = make("exam = true")
    assert lab.tries(BAD, work()) == (1, 1)
    lab.decisions().release(feedback_only=True)
    assert lab.points() == (1, 1)
    lab.set("")
    assert lab.points() == (1, 1)


def test_an_exam_that_was_released_and_reopened_binds(make):
    lab = make("exam = true")
    lab.tries(BAD)
    lab.decisions().release(feedback_only=True)
    lab.run("extend", "hw1", "001", "2099-01-01")
    assert lab.tries(work()) == (0, 0)


@pytest.mark.parametrize("more", [(), ("--make-up", "2099-01-01")])
def test_new_data_start_afresh(lab, more):
    lab.tries(BAD)
    old = lab.notebook("001", work())
    lab.run("redraw", "hw1", "001", "--why", "ill", *more)
    if not more:
        assert lab.tries(old) == (0, 0)
    assert lab.tries(work()) == (1, 1)


def test_a_rerun_or_a_corrected_copy_is_no_attempt_and_frees_none(lab):
    lab.tries(BAD, work())
    lab.run("regrade", "hw1", "--rerun", "--yes")
    assert lab.points() == (0, 0)
    lab.hand_in("002", BAD)
    for student, code in (("001", BAD + "# mended"), ("002", work())):
        (lab.root / "copy.ipynb").write_bytes(lab.notebook(student, code))
        lab.run("correct", "hw1", student, "copy.ipynb", "--attempt", "1", "--why", "typo")
    assert (lab.points(), lab.points("002")) == ((0, 0), (1, 1))


def test_a_choice_that_was_first_read_in_a_corrected_copy_was_not_seen_before(lab):
    lab.tries("1 / 0\n" + BAD, work())
    (lab.root / "copy.ipynb").write_bytes(lab.notebook("001", BAD))
    lab.run("correct", "hw1", "001", "copy.ipynb", "--attempt", "1", "--why", "typo")
    assert lab.points() == (1, 1)


def test_a_regrade_that_changes_the_right_choice_goes_by_the_first(lab):
    lab.tries(work("round"), work("flat"))
    lab.hand_in("002", work())
    lab.hand_in("002", work("round"))
    lab.edit('return "square"', 'return "round"')
    lab.run("regrade", "hw1", "--yes")
    assert (lab.points()[0], lab.points("002")[0]) == (1, 0)


def test_staff_can_give_the_points(lab):
    lab.tries(BAD, work())
    lab.decisions().mark(lab.grade("001").counted, "shape", 1)
    assert lab.points() == (1, 0)
    assert lab.tries(work() + "# again") == (1, 0)


def test_a_first_choice_that_is_held_holds_the_later_attempt(lab):
    lab.tries(work("round"))
    results, first = lab.hw1.course.gradebook.results, lab.grade("001").counted.submission.id
    result, hold = results.get(first), Hold("versions", "numpy 1.0", ("square.shape",))
    results.store(first, replace(result, assessment=replace(result.assessment, holds=(hold,))))
    assert lab.hand_in("001", work()).status == "held"
    lab.decisions().settle([lab.grade("001")], "versions")
    assert lab.grade("001").score == 3


def as_if_from_before_the_rule(course):
    course.gradebook.database.execute("UPDATE editions SET is_guessed = 1")


def test_a_handout_that_did_not_state_the_rule_is_not_under_it(lab):
    as_if_from_before_the_rule(lab.hw1.course)
    blank = without_choice_rules(notebook_json(released_cells(lab.hw1, "001")))
    assert "earns nothing" not in blank
    assert lab.hand_in("001", blank.encode()).counted.assessment.has("untouched")
    assert lab.tries(BAD, work()) == (1, 1)


def test_the_handout_states_the_rule(lab):
    lines = "\n".join(cell["source"] for cell in released_cells(lab.hw1, "001")).splitlines()
    ruled = [line.split("`")[1] for line in lines if line.endswith("attempt earns nothing.")]
    assert ruled == ["is_big", "shape"]


@pytest.mark.parametrize("is_old", [False, True])
def test_the_site_states_the_rule_and_keeps_it_in_turkish(tmp_path, warm_engine, is_old):
    school = School.open(tmp_path / "course", warm_engine, solution=(SOLUTION, STATEMENT))
    if is_old:
        as_if_from_before_the_rule(school.hw1.course)
    visitor = school.student("007")
    assert "Bir seçimi ya da evet/hayır" in visitor.read("/my/hw1/")
    for code in (BAD, work()):
        school.hand_in("007", code)
    assert school.grade("007").score == 2
    assert "o seçim geçerlidir" in visitor.read("/my/hw1/attempts/2")


def gradescope(tmp_path, settings=""):
    write_exercise(tmp_path / "course", "square", SOLUTION, STATEMENT)
    course = Class(tmp_path, f'exercises = ["square"]\n{settings}')
    return course, partial(course.submit, exercise="square")


def test_gradescope_carries_choices_from_result_to_result_and_into_the_import(
    tmp_path, engines_opened
):
    course, submit = gradescope(tmp_path)
    first = submit(BAD)
    unreadable = submit(None, previous=[earlier(first)])
    last = submit(work(), previous=[earlier(unreadable, 1)])
    assert (first["score"], last["score"]) == (2, 2)
    assert "That choice counts" in last["tests"][3]["output"]

    export = tmp_path / "export"
    shutil.copytree(course.container.root / "submission", export / "submission_1")
    entry = {
        ":submitters": [{":sid": "007"}],
        ":created_at": ON_TIME,
        ":score": 2,
        ":results": last,
    }
    (export / "submission_metadata.yml").write_text(json.dumps({"submission_1": entry}))
    for _ in range(2):
        assert (
            "differ" not in invoke(tmp_path / "course", "gradescope-import", "hw1", export).output
        )
    assert [grade.score for grade in grades(course.hw1)] == [None, None, 2]
    assert invoke(tmp_path / "course", "history", "hw1").output.count("showed its mark") == 2


def test_gradescope_binds_nobody_by_marks_that_they_had_not_seen(tmp_path, engines_opened):
    _, submit = gradescope(tmp_path / "exam", "exam = true")
    assert submit(work(), previous=[earlier(submit(BAD))])["score"] == 4

    _, submit = gradescope(tmp_path / "homework")
    first = earlier(submit(BAD))
    second = submit(work(), previous=[first | {"score": None, "results": None}])
    again = submit(work(), previous=[first, earlier(second) | {"submission_time": ON_TIME}])
    assert (second["score"], again["score"]) == (4, 4)


def test_gradescope_goes_by_todays_right_choice(tmp_path, engines_opened):
    course, submit = gradescope(tmp_path)
    first = submit(work("round"))
    mended = SOLUTION.replace('return "square"', 'return "round"')
    write_exercise(tmp_path / "course", "square", mended, STATEMENT)
    invoke(tmp_path / "course", "regrade", "hw1", "--yes")
    course.hw1 = open_course(tmp_path / "course").assignment("hw1")
    assert submit(work("flat"), previous=[earlier(first)])["score"] == 4
