"""On the site, marks come first and the line of a slip when it is found."""

from tests.marking.test_earning import Counting
from tests.web.sites import RIGHT, text_of

WRONG = "area = side**3"


def uploaded(school, code, key="001"):
    visitor = school.student(key)
    response = visitor.upload(school.work(key, code))
    return visitor, response.location


def step(school):
    return school.app.extensions["uploads"].grade_next()


def test_marks_are_shown_at_once_and_the_page_waits_for_the_line(school):
    visitor, page = uploaded(school, WRONG)
    assert step(school)
    first = visitor.get(page)
    assert school.grade().score == 0
    assert "looking for the line" in text_of(first) and "Refresh" in first.headers
    assert step(school) and not step(school)
    second = visitor.get(page)
    assert "Check this one against the question" in text_of(second) and "Refresh" not in second.headers


def test_a_classmates_marks_come_before_a_search(school):
    uploaded(school, WRONG)
    step(school)
    uploaded(school, RIGHT, "002")
    step(school)
    assert school.grade("002").status == "graded"
    assert school.grade().marks[0].slip is None


def test_a_search_is_taken_up_after_a_restart(school):
    uploaded(school, WRONG)
    step(school)
    school.restarted().grade_all()
    assert school.grade().marks[0].slip.code == WRONG


def test_an_exam_runs_the_same_whatever_its_marks_and_is_searched_on_release(school):
    school.configure("exam = true")
    runs = []
    for key, code in {"001": WRONG, "002": RIGHT}.items():
        engine = vars(school.site)["engine"] = Counting(school.site.engine)
        visitor, page = uploaded(school, code, key)
        school.grade_all()
        runs.append(len(engine.jobs))
        assert "Refresh" not in visitor.get(page).headers
    assert runs == [2, 2]
    school.decisions.release(feedback_only=True, anyway=True)
    school.grade_all()
    assert school.grade().marks[0].slip.code == WRONG
