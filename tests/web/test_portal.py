"""Uploads, attempts, deadlines, exams and practice, as a student meets them."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest

from fitgrade.web import reviews
from generator.bank import Bank
from generator.cells import notebook_json
from grader.authoring.practice import Practice, practice_notebook
from grader.course.gradebook.database import now
from grader.execution.model import EngineError
from grader.policy import grade_of
from grader.term.redraw import MakeUp, redraw
from tests.support import filled, invoke
from tests.web.sites import RIGHT, ROSTER, SLIP, cells_of, text_of

PAST, FUTURE = 'due = "2020-01-01"\n', 'due = "2999-01-01"\n'


def test_feedback_diagnoses_but_keeps_the_expected_value_until_release(school):
    ada = school.hand_in("001", SLIP)
    expected = str(school.grade().marks[0].expected)
    page = ada.read("/my/hw1/attempts/1")
    assert "That is the perimeter." in page
    assert expected not in page
    assert "perimeter" in (school.root / "feedback/hw1/001.html").read_text(encoding="utf-8")
    assert ada.get("/my/hw1/attempts/1/file").data == school.work("001", SLIP)
    assert invoke(school.root, "release", "hw1").exit_code == 0
    assert expected in ada.read("/my/hw1/attempts/1")
    assert "Step by step" in ada.read("/my/hw1/solution")
    assert ada.upload(school.work("001", RIGHT)).status_code == 409


def test_a_notebook_is_handed_out_only_when_open_and_generated(school):
    ada = school.student()
    released = school.root / "release/hw1/001/hw1.ipynb"
    content = released.read_bytes()
    assert ada.get("/my/hw1/notebook").data == content
    released.unlink()
    assert ada.get("/my/hw1/notebook").data == content
    school.configure('opens = "2999-01-01"')
    assert ada.get("/my/hw1/notebook").status_code == 403
    assert ada.upload(content).status_code == 409
    assert "square" not in ada.read("/my/hw1/").lower()
    school.configure("")
    (school.root / "roster.csv").write_text(f"{ROSTER}008,New Invented,,,\n", encoding="utf-8")
    newcomer = school.student("008")
    assert newcomer.get("/my/hw1/notebook").status_code == 404
    invoke(school.root, "generate", "hw1")
    assert b"student 008" in newcomer.get("/my/hw1/notebook").data


def test_a_team_racing_for_its_attempts_gets_no_more(open_school):
    school = open_school("teams = true")
    senders = [
        (school.student(k), school.work(k, f"area = {n}")) for n, k in enumerate(["001", "002"] * 4)
    ]
    with ThreadPoolExecutor(8) as pool:
        codes = list(pool.map(lambda each: each[0].upload(each[1]).status_code, senders))
    assert sorted(codes) == [303] * 3 + [409] * 5
    school.staff().post("/staff/hw1/students/002/attempts", count="1")
    assert school.student("001").upload(school.work("001", RIGHT)).status_code == 303
    assert school.student("002").upload(school.work("002", SLIP)).status_code == 409
    assert "Kalan deneme hakkı: 3" in school.student("007").read("/my/hw1/")


def test_unreadable_files_and_repeats_use_no_attempt_up_to_a_rate(open_school):
    school = open_school("attempts = 2")
    ada = school.hand_in("001", RIGHT)
    assert ada.upload(school.work("001", RIGHT)).location == "/my/hw1/attempts/1"
    for number in range(10):
        name = ("hw1.pdf", "../../hw1.ipynb", "hw1.zip")[number % 3]
        assert ada.upload(b"%PDF-1.7 " + b"x" * number, name=name).status_code == 303
        school.grade_all()
    assert "could not read" in ada.read("/my/hw1/attempts/2")
    assert "Attempts left: 1" in ada.read("/my/hw1/")
    assert school.grade().score == 2
    assert "within an hour" in text_of(ada.upload(b"more"))
    assert ada.post("/my/hw1/").status_code == 400


def test_a_zip_is_an_attempt(school):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("ödev/hw1 (1).ipynb", school.work("001", RIGHT))
    school.student().upload(content.getvalue(), name="ödev.zip")
    school.grade_all()
    assert school.grade().score == 2


def test_our_failure_costs_nothing_and_is_graded_after_a_restart(open_school, warm_engine):
    def run(job):
        raise EngineError("no room at /private/path")

    school = open_school("attempts = 1")
    school.site.engine = SimpleNamespace(jobs=1, run=run)
    ada = school.hand_in("001", RIGHT)
    assert "/private/path" not in ada.read("/my/hw1/attempts/1")
    assert "Attempts left: 1" in ada.read("/my/hw1/")
    school.student("002").upload(school.work("002", RIGHT))
    school.site.engine = warm_engine
    again = school.restarted()
    graded = [again.app.extensions["uploads"].grade_next() for _ in range(3)]
    assert graded == [True, True, False]
    assert (again.grade("001").score, again.grade("002").score) == (2, 2)


def test_the_deadline_closes_the_site_unless_extended_or_late_work_is_taken(open_school):
    school = open_school(PAST)
    ada = school.student()
    assert "deadline has passed" in text_of(ada.upload(school.work("001", RIGHT)))
    school.staff().post("/staff/hw1/students/001/extension", until="2999-03-04T17:00")
    assert "Due 2999-03-04 17:00" in ada.read("/my/hw1/")
    assert ada.upload(school.work("001", RIGHT)).status_code == 303
    school.configure(PAST + "late = { per_day = 0.1, most = 0.5 }")
    assert "now loses 50% of its score" in school.hand_in("002", RIGHT).read("/my/hw1/")
    assert (school.grade("001").score, school.grade("002").score) == (2, 1)


def test_an_exam_looks_the_same_whatever_the_marks(open_school):
    school = open_school('exam = true\ncounts = "best"')
    pages = []
    for key, codes in (("001", (RIGHT, SLIP)), ("002", (SLIP, RIGHT))):
        visitor = [school.hand_in(key, code) for code in codes][-1]
        visitor.upload(b"unreadable")
        school.grade_all()
        paths = ("", "hw1/", "hw1/attempts/1", "hw1/attempts/2")
        text = " ".join(visitor.read(f"/my/{path}") for path in paths)
        pages.append([word for word in text.split() if word.isalpha()])
        assert "2 / 2" not in text
        assert visitor.get("/my/hw1/solution").status_code == 403
    assert set(pages[0]) ^ set(pages[1]) == {"Ada", "Invented", "Deniz", "Madeup"}
    names = {"Ada", "Invented", "Deniz", "Madeup"}
    assert [w for w in pages[0] if w not in names] == [w for w in pages[1] if w not in names]
    school.staff().post("/staff/hw1/release", what="feedback")
    assert "perimeter" in visitor.read("/my/hw1/attempts/1")
    assert "results are out" in text_of(visitor.upload(school.work("002", "area = 1")))


def test_a_release_is_held_back_from_someone_with_time_left(open_school):
    school = open_school("exam = true\nattempts = 1")
    ada, deniz = school.hand_in("001", SLIP), school.hand_in("002", SLIP)
    school.configure(f"exam = true\nattempts = 1\n{PAST}")
    redraw(school.decisions, school.grade().student, MakeUp(now() + timedelta(days=1), None))
    instructor = school.staff()
    instructor.post("/staff/hw1/release", what="solutions")
    assert "Nothing was released" in instructor.read("/staff/hw1/release")
    instructor.post("/staff/hw1/release", what="solutions", anyway="yes")
    assert [each.get("/my/hw1/solution").status_code for each in (ada, deniz)] == [403, 200]
    assert "perimeter" not in ada.read("/my/hw1/attempts/1")
    assert ada.upload(school.work("001", RIGHT)).status_code == 303


@pytest.mark.parametrize("file", ["solutions/square.py", "roster.csv", "assignments/hw1.toml"])
def test_a_broken_edit_stops_no_upload_and_only_staff_hear_of_it(school, file):
    ada, work = school.student(), school.work("001", RIGHT)
    (school.root / file).write_text("half (an edit", encoding="utf-8")
    assert ada.upload(work).status_code == 303
    school.grade_all()
    page = ada.read("/my/hw1/attempts/1")
    assert ("Correct" in page, file in page) == (True, False)
    assert file.partition("/")[2] in school.staff().read("/staff/").partition("cannot be used")[2]
    assert "nothing to practise" in ada.read("/practice/")


def test_practice_is_no_way_into_an_assignment(school):
    ada = school.student()

    def can_practise(exercise):
        """Also with a notebook that was not drawn on the site."""
        notebook = practice_notebook(Bank(school.root), Practice((exercise,), "1")).encode()
        drawn = ada.get(f"/practice/notebook?exercise={exercise}").status_code
        return {(200, 200): True, (404, 400): False}[
            drawn, ada.upload(notebook, "/practice/").status_code
        ]

    assert not can_practise("square")
    assert ada.upload(school.work("001", RIGHT), "/practice/").status_code == 400
    exam = school.root / "assignments/final.toml"
    exam.write_text('exercises = ["coin-counts"]\nexam = true\n', encoding="utf-8")
    assert can_practise("coin-counts")  # were it gone, that would say what is coming
    invoke(school.root, "generate", "final")
    assert not can_practise("coin-counts")
    school.decisions.release(anyway=True)
    cells = filled(cells_of(ada.get("/practice/notebook?exercise=square")), {"square": SLIP})
    page = text_of(ada.upload(notebook_json(cells).encode(), "/practice/"))
    assert ("That is the perimeter." in page, "Expected" in page) == (True, True)
    assert school.grade().attempts == ()
    exam.with_stem("resit").write_text('exercises = ["square"]\n', encoding="utf-8")
    assert not can_practise("square")


def test_an_early_sitting_ends_practice_for_that_student_alone(school):
    exam = school.root / "assignments/final.toml"
    exam.write_text('exercises = ["coin-counts"]\nopens = "2999-01-01"\n', encoding="utf-8")
    invoke(school.root, "generate", "final")
    early = ("--opens", "2020-01-01", "--make-up", "2998-01-01")
    assert invoke(school.root, "redraw", "final", "001", *early).exit_code == 0
    paths = ("/my/final/notebook", "/practice/notebook?exercise=coin-counts")
    for key, codes in (("001", [200, 404]), ("002", [403, 200])):
        assert [school.student(key).get(path).status_code for path in paths] == codes


def test_a_make_up_shows_nothing_before_it_opens(open_school):
    school = open_school("exam = true")
    ada = school.hand_in("001", SLIP)
    school.configure(f"exam = true\n{PAST}")
    opens = now() + timedelta(days=1)
    redraw(school.decisions, school.grade().student, MakeUp(opens + timedelta(hours=3), opens))
    school.decisions.release(anyway=True)
    assert [ada.get(f"/my/hw1/{each}").status_code for each in ("notebook", "solution")] == [
        403
    ] * 2
    assert ada.get("/practice/notebook?exercise=square").status_code == 404
    assert "perimeter" not in ada.read("/my/hw1/attempts/1")
    assert "not open yet" in text_of(ada.upload(school.work("001", RIGHT)))


def test_copies_are_sought_in_a_lull_and_no_student_hears_of_them(school, monkeypatch):
    deniz, worker = school.student("002"), reviews.Reviews(school.site)
    deniz.upload(school.work("001", RIGHT))
    school.grade_all()
    monkeypatch.setattr(reviews, "LOOK_EVERY_SECONDS", 0)

    def is_flagged():
        worker.step()
        return "copied_answers" in {flag.kind for flag in school.grade("002").flags}

    def pages():
        return [deniz.read(f"/my/{path}") for path in ("", "hw1/", "hw1/attempts/1")]

    assert not is_flagged()
    before = pages()
    monkeypatch.setattr(reviews, "now", lambda: now() + reviews.LULL)
    assert is_flagged()
    assert pages() == before


def test_assignments_are_listed_in_the_terms_order(school):
    for name, due in (("final", FUTURE), ("hw10", ""), ("hw2", ""), ("quiz", PAST)):
        path = school.root / "assignments" / f"{name}.toml"
        path.write_text(f'exercises = ["square"]\n{due}', encoding="utf-8")
    names = [each.name for each in school.site.assignments()]
    assert names == ["quiz", "final", "hw1", "hw2", "hw10"]


@pytest.mark.parametrize("settings", ["", "exam = true\nattempts = 3"])
def test_a_blank_or_a_classmates_notebook_is_refused_at_no_cost(open_school, settings):
    school = open_school(settings)
    ada = school.hand_in("001", RIGHT)
    blank, theirs = ada.get("/my/hw1/notebook").data, school.work("002", RIGHT)
    for content, words in ((blank, "no work in it"), *[(theirs, "someone else")] * 2):
        refused = ada.upload(content)
        assert (refused.status_code, words in text_of(refused)) == (409, True)
        assert "Attempts left: 2" in text_of(refused)
    school.grade_all()
    grade = school.grade()
    assert (grade.score, len(grade.attempts)) == (2, 2)
    assert "the notebook was handed out to 002" in school.staff().read("/staff/hw1/students/001/")


def test_a_refused_notebook_is_no_free_way_to_try_values(school):
    ada = school.student()
    school.hand_in("002", RIGHT)
    school.hand_in("001", SLIP)
    assert (
        ada.upload(school.work("002", f"area = {school.grade().marks[0].expected}")).status_code
        == 409
    )
    school.grade_all()
    assert school.grade().attempts[1].score == 2
    for page in ("/my/hw1/", "/my/hw1/attempts/2"):
        assert not any(sign in ada.read(page) for sign in ("2 / 2", "Correct"))


def test_the_same_bytes_use_no_attempt_under_any_name(school):
    ada, work = school.hand_in("001", SLIP), school.work("001", SLIP)
    ada.upload(b"%PDF", name="hw1.pdf")
    school.grade_all()
    assert ada.upload(work, name="hw1 (1).ipynb").location.endswith("/attempts/1")
    assert "Attempts left: 2" in ada.read("/my/hw1/")


def test_an_exam_limits_uploads_only_if_it_says_so(open_school):
    school = open_school("exam = true")
    for number in range(5):
        ada = school.hand_in("001", f"area = {number + 1}")
    assert "Attempts left" not in ada.read("/my/hw1/")


def test_the_best_attempt_counts_until_one_that_waits_beats_it(open_school):
    school = open_school('counts = "best"', essay=True)
    school.hand_in("001", f"{RIGHT}\nreason = 'first'")
    invoke(school.root, "mark", "hw1", "001", "reason", "1")
    ada = school.hand_in("001", f"{SLIP}\nreason = 'second'")
    assert "This one counts 3 / 6" in ada.read("/my/hw1/")
    assert "second" in school.staff("ta").read("/staff/hw1/marking/square.reason/")
    invoke(school.root, "mark", "hw1", "001", "reason", "4")
    assert "This one counts 4 / 6" in ada.read("/my/hw1/")


def test_the_first_sittings_notebook_costs_no_attempt_at_the_make_up(open_school):
    school = open_school(f"exam = true\nattempts = 1\n{FUTURE}")
    ada, first = school.hand_in("001", SLIP), school.work("001", RIGHT)
    redraw(school.decisions, school.hw1.students[0], MakeUp(now() + timedelta(days=1)))
    assert "data that were replaced" in text_of(ada.upload(first))
    assert "Make-up not handed in" in ada.read("/my/hw1/")
    assert "Make-up not handed in" not in school.hand_in("001", RIGHT).read("/my/hw1/")
    assert grade_of(school.hw1, school.hw1.students[0]).score == 2


def test_an_extension_does_not_let_a_late_upload_lower_the_grade(open_school):
    school = open_school(PAST + "late = { per_day = 0.25, most = 0.25 }")
    school.hand_in("001", RIGHT)
    school.hand_in("001", SLIP)
    ada = school.hw1.students[0]
    assert grade_of(school.hw1, ada).score == 1.5
    school.decisions.extend(ada, now() + timedelta(days=1))
    assert grade_of(school.hw1, ada).score == 2


def test_unreadable_files_never_shut_out_a_good_one(school):
    ada = school.student("001")
    for size in range(10):
        ada.upload(b"{" + b" " * size)
        school.grade_all()
    assert "Too many" in text_of(ada.upload(b"{x"))
    school.hand_in("001", RIGHT)
    assert grade_of(school.hw1, school.hw1.students[0]).score == 2
