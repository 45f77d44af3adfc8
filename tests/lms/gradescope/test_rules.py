"""What a student sees, and what comes back. The grader runs in this process, with one engine."""

import json
import shutil
from contextlib import nullcontext
from datetime import datetime

import pytest

from fitgrade.lms.gradescope.autograder import run
from fitgrade.lms.gradescope.container import Container, Folders
from fitgrade.lms.gradescope.metadata import Earlier
from fitgrade.lms.gradescope.people import Account, identify
from fitgrade.lms.gradescope.results import Tally, tally
from generator.cells import notebook_json
from grader.course import open_course
from grader.course.generation import current_tasks, generate
from grader.execution.model import Limits
from grader.pipeline import EngineChoice
from grader.policy import grades
from grader.policy.decisions import Decisions
from grader.roster.accounts import AccountMatcher
from grader.roster.model import Student
from grader.term.bundle import bundle_bytes
from tests.lms.gradescope.container import LATE, Autograder, earlier, notebook, user
from tests.support import COIN, invoke, make_course, released_cells, write_exercise

COINS = 'exercises = ["coin-counts"]\n'
LATE_POLICY = 'due = "2026-03-14 17:00+03:00"\nlate = { per_day = 0.1 }\n'
ONE_POINT = "expected_heads = flips / 2"
UNTOUCHED = "untouched"
ME = [user("007")]


@pytest.fixture(autouse=True)
def one_engine(warm_engine, monkeypatch):
    monkeypatch.setattr(EngineChoice, "open", lambda *_: nullcontext(warm_engine))


class Class:
    def __init__(self, folder, settings, roster=None):
        root = make_course(folder / "course", settings=settings).course.root
        if roster:
            (root / "roster.csv").write_text(roster, encoding="utf-8")
        self.hw1 = open_course(root).assignment("hw1")
        generate(self.hw1)
        self.container = Autograder.within(folder)

    def submit(self, work, users=ME, whose="007", exercise="coin-counts", **metadata):
        folders = Folders(self.container.root)
        folders.source.mkdir(exist_ok=True)
        (folders.source / "bundle.zip").write_bytes(bundle_bytes(self.hw1))
        (folders.source / "container.json").write_text("{}", encoding="utf-8")
        files = (
            {"a.ipynb": notebook(self.hw1, whose, work, exercise)} if work else {"a.pdf": "%PDF"}
        )
        if work == UNTOUCHED:
            files = {"a.ipynb": notebook_json(released_cells(self.hw1, whose))}
        self.container.place(files, users, **metadata)
        run(folders)
        return self.container.results()


def test_an_exam_shows_nothing_until_it_is_published_or_released(tmp_path):
    exam = Class(tmp_path, f"{COINS}{LATE_POLICY}exam = true")
    first = exam.submit(COIN)
    second = exam.submit(ONE_POINT, previous=[earlier(first)])
    unreadable = exam.submit(None, previous=[earlier(second)])
    assert [each["score"] for each in (first, second, unreadable)] == [5, 1, 1]
    assert first["output"] == second["output"]
    for results in (first, second, unreadable):
        assert results["visibility"] == "after_published"
        assert results["tests"]
        assert not any("visibility" in test for test in results["tests"])
        assert "Score" not in results["output"]
    Decisions(exam.hw1).release(feedback_only=True, anyway=True)
    released = exam.submit(ONE_POINT)
    assert released["visibility"] == "visible"
    assert "Expected" not in str(released)


def test_expected_values_follow_the_release_and_cannot_be_handed_back_in(tmp_path):
    course = Class(tmp_path, COINS + LATE_POLICY)
    Decisions(course.hw1).release(anyway=True)
    first = course.submit(ONE_POINT)
    assert "Expected: " in first["tests"][1]["output"]
    copied = course.submit(COIN, at="2099-01-01T00:00:00Z", previous=[earlier(first)])
    assert copied["score"] == 1
    assert "after the solutions were released" in copied["output"]
    extended = course.submit(ONE_POINT, [user("007", assignment={"due_date": "2099-01-01T00:00Z"})])
    assert "Expected" not in str(extended)


def test_the_best_attempt_keeps_its_own_penalty_once(tmp_path):
    course = Class(tmp_path, f'{COINS}{LATE_POLICY}counts = "best"')
    first = course.submit(COIN, at=LATE)
    second = course.submit(ONE_POINT, at=LATE, previous=[earlier(first)])
    assert (first["score"], second["score"]) == (4, 4)
    assert "Score: 0.8 / 5" in second["output"]


def test_deadlines_from_gradescope(tmp_path):
    course = Class(tmp_path, COINS + "late = { per_day = 0.1 }")
    assert course.submit(COIN, at=LATE)["score"] == 4
    extended = [user("007", assignment={"due_date": "2026-03-15T17:00:00+03:00"})]
    assert course.submit(COIN, extended, at=LATE)["score"] == 4.5
    assert course.submit(COIN, at=LATE, due=None)["score"] == 5


@pytest.mark.parametrize(
    ("work", "whose", "words"), [(COIN, "001", "someone else"), (UNTOUCHED, "007", "no work in it")]
)
def test_what_is_not_their_work_is_not_marked_and_costs_nothing(tmp_path, work, whose, words):
    course = Class(tmp_path, COINS)
    results = course.submit(work, whose=whose, previous=[earlier(course.submit(COIN))])
    assert results["score"] == 5
    assert words in results["output"]
    assert "used 1 of 3" in results["output"]
    assert "001" not in str(results)


def test_an_exam_stays_hidden_from_a_student_whose_time_is_not_up(tmp_path):
    exam = Class(tmp_path, f"{COINS}{LATE_POLICY}exam = true\nattempts = 1")
    extended = [user("007", assignment={"due_date": "2099-01-01T17:00:00+03:00"})]
    Decisions(exam.hw1).release(anyway=True)
    first = exam.submit(COIN, extended)
    assert (first["visibility"], "Expected" in str(first)) == ("hidden", False)
    assert "no attempts left" in exam.submit(COIN, extended, previous=[earlier(first)])["output"]


def test_groups_and_the_test_run(tmp_path, capsys):
    roster = "id,name,team,language\n001,A,Red,tr\n002,A,Red,tr\n007,B,,\n"
    course = Class(tmp_path, COINS + "teams = true", roster)
    team = course.submit(COIN, [user("002"), user("001")], whose="001")
    assert team["score"] == 5
    assert "deneme hakkı: 1 / 3" in team["output"]
    assert "different data" not in capsys.readouterr().out
    assert course.submit(COIN, [user("001"), user("007")])["score"] == 5
    assert "different data" in capsys.readouterr().out
    assert course.submit(COIN, [])["score"] == 5
    assert "A test run names no student" in course.submit(None, [])["output"]


def test_an_answer_for_a_person_has_no_score(tmp_path):
    solution = '''
        @given
        def n(rng):
            return int(rng.integers(5, 50))

        @answer
        def twice(n):
            """Twice n."""
            return 2 * n

        @answer(manual=True)
        def why():
            """Your reason."""
            return "THE MODEL ANSWER"
    '''
    statement = '# Words\n\nDouble {{ n }}.\n\n{{ ask("twice") }}\n\n{{ ask("why") }}'
    write_exercise(tmp_path / "course", "words", solution, statement)
    course = Class(tmp_path, 'exercises = ["words"]')
    n = current_tasks(course.hw1, course.hw1.students[2])[0].variant.given["n"]
    results = course.submit(f"twice = 2 * {n}\nwhy = '<b>Because</b>'", exercise="words")
    assert results["score"] == 1
    assert "score" not in results["tests"][1]
    assert "<b>Because</b>" in results["tests"][1]["output"]
    assert results["test_output_format"] == "text"
    assert "may rise" in results["output"]
    assert "MODEL ANSWER" not in str(results)


def test_accounts_match_by_id_or_email_and_never_by_name():
    ada, twin = Student("007", "Ada", "ada@x.invalid"), Student("8", "Ada", "b@x.invalid")
    accounts = [("ADA@x.invalid", "7"), ("", "8"), ("b@x.invalid", "007"), ("", "")]
    found = [
        identify(Account("Ada", *each), AccountMatcher([ada, twin, Student("9")]))
        for each in accounts
    ]
    assert found == [ada, twin, None, None]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([], Tally(0, None)),
        ([(0, None), (0, 0)], Tally(0, None)),
        ([(3, None), (0, None), (0, 2)], Tally(2, 0)),
        ([(3, None), (0, None), (2, None)], Tally(2, 2)),
        ([(3, None), (None, None)], Tally(2, 3)),
    ],
)
def test_attempts_are_counted_even_where_our_own_count_is_lost(history, expected):
    assert tally([Earlier(datetime.min, *each) for each in history], False) == expected


def test_a_patient_assignment_still_ends_in_time():
    limits = Container().narrow(Limits(cell_seconds=120, notebook_seconds=1200))
    assert 1.5 * limits.notebook_seconds < Container().seconds < 600


def test_the_export_comes_back_with_the_same_scores(tmp_path):
    course = Class(tmp_path, f"{COINS}{LATE_POLICY}attempts = 1")
    export, index = tmp_path / "export" / "assignment_9_export", ""
    extended = [user("002", assignment={"due_date": "2026-03-15T17:00:00+03:00"})]
    spent = [earlier(course.submit(ONE_POINT))]
    for number, (whose, users, previous) in enumerate(
        [
            ("001", [user("001")], ()),
            ("002", extended, ()),
            ("007", ME, spent),
            ("007", [user("9")], ()),
        ]
    ):
        results = course.submit(COIN, users, whose, at=LATE, previous=previous)
        shutil.copytree(course.container.root / "submission", export / f"submission_{number}")
        index += f"""\
submission_{number}:
  :submitters:
  - :name: Çağrı O'Neil, Jr_2
    :sid: {users[0]["sid"]}
    :email: nobody@example.invalid
  :created_at: 2026-03-15 14:01:00.000000000 Z
  :score: {results["score"] if number else 3}
  :results: {json.dumps(results)}
"""
    (export / "submission_metadata.yml").write_text(f"---\n{index}", encoding="utf-8")
    archive = shutil.make_archive(tmp_path / "submissions", "zip", export.parent)
    root = course.hw1.course.root
    output = invoke(root, "gradescope-import", "hw1", archive).output
    standings = [(grade.status, grade.score) for grade in grades(course.hw1)]
    assert standings == [("graded", 4), ("graded", 4.5), ("unreadable", None)]
    assert "An earlier attempt counts" in output
    assert "Whose is" in output
    assert output.endswith("Scores that differ:\n  001: 4 here, 3 on Gradescope\n")
    assert "0 new submissions" in invoke(root, "gradescope-import", "hw1", archive).output

    (export / "submission_metadata.yml").write_text("a: [", encoding="utf-8")
    assert "cannot be read" in invoke(root, "gradescope-import", "hw1", export).output
