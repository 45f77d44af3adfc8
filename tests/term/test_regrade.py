import os
from dataclasses import replace

import pytest

from generator.errors import UserError
from grader.course import cores
from grader.course.generation import generate
from grader.course.gradebook.results import Results
from grader.policy import is_stale
from grader.policy.receiving import assign
from grader.term import remarking
from grader.term.regrade import apply_regrade, plan_regrade
from tests.term.lab import POOR, RIGHT, SLIP


@pytest.fixture
def planted(lab):
    """Graded under a solution that cubes the side: the right answers lose, and a wrong one wins."""
    lab.edit("side**2", "side**3")
    generate(lab.hw1)
    for student, work in {"001": RIGHT, "002": SLIP, "007": POOR}.items():
        lab.hand_in(student, work)
    assert lab.scores() == [4, 2, 10]
    lab.edit("side**3", "side**2")
    return lab


def test_a_preview_names_who_gains_and_loses_and_changes_nothing(planted):
    before = (planted.root / "gradebook.sqlite").read_bytes()
    said = planted.run("regrade", "hw1")
    assert "007 (Işıl Invented): 10 / 10 → 4 / 10 (-6; 100% → 40%)" in said
    assert "square.area: 0/6 (wrong) → 6/6 (correct)" in said
    assert "2 would gain and 1 would lose" in said
    assert (planted.root / "gradebook.sqlite").read_bytes() == before


def test_mending_a_solution_puts_marks_right_and_keeps_overrides(planted):
    planted.run("mark", "hw1", "002", "rim", "3")
    planted.run("regrade", "hw1", "--yes", "--why", "cubed")
    assert planted.scores() == [10, 9, 4]
    assert not is_stale(planted.hw1, planted.grade("001"))
    assert '"score">9<' in planted.page("002")
    line = planted.run("history", "hw1", "002").splitlines()[-1]
    assert "prof  002  regrade: 3 / 10 → 9 / 10; square.area: 0/6" in line
    assert line.endswith("(cubed)")


def test_a_regrade_runs_work_only_for_evidence_that_it_lacks(planted, engines_opened):
    planted.run("regrade", "hw1", "--yes")  # 007's area is newly wrong, and is searched
    assert len(engines_opened) == 1
    slip = planted.grade("007").marks[0].slip
    planted.edit("credit=0.5", "credit=0.25")
    planted.run("regrade", "hw1", "--yes")
    assert (planted.scores(), len(engines_opened)) == ([10, 7, 4], 1)
    assert planted.grade("007").marks[0].slip == slip is not None


def test_undo_goes_back_one_regrade_at_a_time(planted):
    planted.run("regrade", "hw1", "--yes")
    planted.edit("credit=0.5", "credit=0.25")
    planted.run("regrade", "hw1", "--yes")
    planted.run("regrade", "hw1", "--yes")  # changes nothing, so is no step
    for scores in ([10, 7, 4], [10, 8, 4]):
        assert planted.scores() == scores
        planted.run("regrade", "hw1", "--undo", "--yes")
    assert planted.scores() == [4, 2, 10]
    assert '"score">10<' in planted.page("007")
    assert "no regrade to undo" in planted.run("regrade", "hw1", "--undo", code=1)


def test_undo_never_gives_one_students_marks_to_another(planted):
    planted.run("regrade", "hw1", "--yes")
    assign(planted.hw1, planted.grade("007").counted.original, "001")
    planted.run("regrade", "hw1", "--undo", "--yes")
    assert planted.grade("001").attempts[-1].status == "waiting"


def test_a_kept_higher_mark_outlasts_later_regrades_and_follows_a_reweighting(planted):
    planted.run("regrade", "hw1", "--yes", "--keep-higher")
    assert planted.scores() == [10, 8, 10]
    planted.set('[points]\n"square.area" = 3')
    planted.run("regrade", "hw1", "--yes")
    assert planted.scores() == [7, 5, 7]


@pytest.mark.parametrize(
    ("broken", "cause"),
    [("side**", "SyntaxError"), ("side / 0", "ZeroDivisionError"), ("side * np.nan", "finite")],
)
def test_a_broken_solution_destroys_no_mark(lab, broken, cause):
    lab.hand_in("002", "rim = 1")
    lab.hand_in("001", RIGHT)
    page = lab.page("001")
    lab.edit("side**2", broken)
    assert cause in lab.run("regrade", "hw1", "--yes", code=1)
    lab.edit(f"return {broken}", "return side**2")
    assert (lab.grade("001").score, lab.page("001")) == (10, page)


def test_marks_from_an_older_version_stay_until_a_regrade(lab):
    attempt = lab.hand_in("001", RIGHT).counted
    results = lab.hw1.course.gradebook.results
    result = results.get(attempt.submission.id)
    marks = tuple(replace(mark, points=1) for mark in result.assessment.marks)
    older = replace(result, assessment=replace(result.assessment, marks=marks))
    results.store(attempt.submission.id, older)
    lab.run("grade", "hw1")
    assert lab.grade("001").score == 2
    lab.run("regrade", "hw1", "--yes")
    assert lab.grade("001").score == 10


def test_undo_brings_the_old_run_back(lab):
    lab.hand_in("001", RIGHT + "import time; print(time.time_ns())")
    page = lab.page("001")
    lab.run("regrade", "hw1", "--rerun", "--yes")
    assert lab.page("001") != page
    lab.run("regrade", "hw1", "--undo", "--yes")
    assert lab.page("001") == page


def test_only_those_that_lacked_a_package_now_installed_are_run(lab, tmp_path, monkeypatch):
    lab.hand_in("001", ["import invented_package", RIGHT])
    lab.hand_in("002", RIGHT)
    assert "ran 0 again" in lab.run("regrade", "hw1")
    (packages := tmp_path / "site-packages").mkdir()
    (packages / "invented_package.py").write_text("raise SystemExit", encoding="utf-8")
    monkeypatch.syspath_prepend(packages)
    assert "ran 1 again" in lab.run("regrade", "hw1")


def test_a_failure_halfway_stores_nothing(planted, monkeypatch):
    plan, store, calls = plan_regrade(planted.hw1), Results.store, iter([True, False])

    def store_once(*arguments):
        if not next(calls):
            raise OSError("disk full")
        store(*arguments)

    monkeypatch.setattr(Results, "store", store_once)
    with pytest.raises(OSError, match="disk full"):
        apply_regrade(plan)
    assert planted.scores() == [4, 2, 10]
    assert list(planted.hw1.course.gradebook.journal.entries("hw1")) == []


def test_a_plan_is_applied_once_and_records_what_really_changed(planted):
    plan = plan_regrade(planted.hw1)
    planted.run("mark", "hw1", "001", "rim", "1")
    assert plan_regrade(planted.hw1).token != plan.token
    apply_regrade(plan)
    assert "regrade: 1 / 10 → 7 / 10" in planted.run("history", "hw1", "001")
    with pytest.raises(UserError, match="changed while you looked"):
        apply_regrade(plan)


def test_reweighting_and_dropping_need_no_run_and_scale_a_manual_mark(lab, engines_opened):
    lab.hand_in("001", SLIP)
    lab.run("mark", "hw1", "001", "rim", "3")
    lab.set('drop = ["square.area"]\n[points]\nsquare.rim = 8')
    assert "square.area: 6/6 (correct) → not asked" in lab.run("regrade", "hw1", "--yes")
    assert (lab.grade("001").score, lab.grade("001").max_score, engines_opened) == (6, 8, [])


def test_a_mended_statement_keeps_the_data_and_old_handouts_still_grade(lab):
    old, side = lab.notebook("001", RIGHT), lab.side("001")
    lab.edit("# Square", "# A square\nMended words.", "exercises/square.md")
    lab.edit("uniform(5, 50)", "uniform(60, 90)")
    lab.run("generate", "hw1")
    assert b"Mended words." in lab.notebook("001", RIGHT)
    grade = lab.hand_in("001", old)
    assert (lab.side("001"), grade.score, grade.flags) == (side, 10, ())


@pytest.mark.parametrize("helpers_die", [False, True])
def test_several_processes_give_the_same_marks_and_pages(planted, monkeypatch, helpers_die):
    parent, remark, marked_here = os.getpid(), remarking.remark, []

    def watched(assignment, submission):
        if helpers_die and os.getpid() != parent:
            os._exit(1)
        marked_here.append(submission.student)
        return remark(assignment, submission)

    monkeypatch.setattr(cores, "_processes", lambda _: 3)
    monkeypatch.setattr(cores.threading, "active_count", lambda: 1)
    monkeypatch.setattr(remarking, "remark", watched)
    apply_regrade(plan_regrade(planted.hw1))
    assert len(marked_here) == (3 if helpers_die else 1)
    assert planted.scores() == [10, 8, 4]
    assert '"score">4<' in planted.page("007")
