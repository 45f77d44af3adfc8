"""Through the real engine."""

from contextlib import nullcontext

import pytest

from grader.copying import copies_body
from grader.course import open_course
from grader.course.generation import current_tasks, generate
from grader.feedback import refresh_pages
from grader.pipeline import EngineChoice, grade
from grader.policy import grades
from tests.support import COIN, hand_in, invoke, make_course, write_exercise

SOLUTION = """
@given
def mass(rng):
    return round(rng.uniform(1, 9), 3)

@data
def drops(rng):
    return {"speed": rng.uniform(5, 15, rng.integers(8, 13)).round(2)}

@answer
def count(drops):
    return len(drops["speed"])

@answer
def gravity():
    return 9.81

@answer
def weight(mass):
    return mass * 9.81

@answer
def mean(drops):
    return drops["speed"].mean()

@answer
def scatter(drops):
    return drops["speed"].std()

@answer
def fastest(drops):
    return drops["speed"].max()

@answer
def energy(drops, mass):
    return mass * (drops["speed"] ** 2).mean() / 2
"""
STATEMENT = """\
# Drops

A mass of {{ mass }} kg fell at the speeds in `drops.csv`.

{{ ask("count", "gravity", "weight", "mean", "scatter", "fastest", "energy") }}
"""
COMPUTED = """
import numpy as np
speed = np.loadtxt("drops.csv", skiprows=1)
mean, scatter, fastest = speed.mean(), speed.std(), speed.max()
energy = {mass} * (speed**2).mean() / 2
count, gravity, weight = {count}, 9.81, {weight}
"""
TYPED = "mean, scatter, energy = {mean:.6}, {scatter:.6}, {energy:.6}"


@pytest.fixture(scope="module")
def course(tmp_path_factory, warm_engine):
    root = tmp_path_factory.mktemp("course")
    write_exercise(root, "drops", SOLUTION, STATEMENT)
    ids = ("honest", "types", "mentions", "copies-numbers", "copies-all")
    assignment = make_course(root, ids, 'exercises = ["drops", "coin-counts"]')
    generate(assignment)
    known = {}
    for student in assignment.students:
        known[student.id] = {
            name: task.solve()[name]
            for task in current_tasks(assignment, student)
            for name in task.exercise.parts
            if name
            in (*task.variant.given, "flips", "heads", *(a.name for a in task.exercise.answers))
        }
    # The statement quotes the counts, and a conclusion is typed after reading the p-value.
    coin = "flips, heads = {flips}, {heads}" + COIN + "coin_biased = {coin_biased}"
    for student, extra in {
        "honest": "",
        "types": TYPED.format(**known["types"]),
        "mentions": "print(speed == {fastest})".format(**known["mentions"]),
        "copies-numbers": TYPED.format(**known["honest"]),
        "copies-all": "",
    }.items():
        source = "mentions" if student == "copies-all" else student
        work = {"drops": COMPUTED + extra, "coin-counts": coin}
        work = {name: code.format(**known[source]) for name, code in work.items()}
        hand_in(assignment, student, work, source=source)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(EngineChoice, "open", lambda *_: nullcontext(warm_engine))
        grade(assignment, [root / "inbox"])
        before = stored(assignment)
        said = invoke(root, "copies", "hw1", "--rerun")
    assert said.exit_code == 0
    return open_course(root).assignment("hw1"), before, said.output


def stored(assignment):
    """Every attempt, run and mark, and the feedback as it would be written now."""
    folder = assignment.course.root / "feedback" / "hw1"
    for page in folder.iterdir():
        page.unlink()
    refresh_pages(assignment)
    database = assignment.course.gradebook.database
    tables = ("submissions", "runs", "results", "variants", "journal")
    rows = [[tuple(row) for row in database.execute(f"SELECT * FROM {each}")] for each in tables]
    return rows, {page.name: page.read_text(encoding="utf-8") for page in folder.iterdir()}


def flags(assignment, kind):
    return {g.student.id: flag for g in grades(assignment) for flag in g.flags if flag.kind == kind}


def test_only_typed_answers_are_flagged(course):
    assignment, _, said = course
    typed = flags(assignment, "typed_answers")
    assert set(typed) == {"types", "copies-numbers"}
    assert typed["types"].detail.endswith(": drops.mean, drops.scatter, drops.energy")
    assert "could not be run" not in said
    assert [g.score for g in grades(assignment)][:3] == [12, 12, 12]


def test_copiers_are_flagged_and_shown_to_staff(course):
    assignment = course[0]
    found = {student: flag.other for student, flag in flags(assignment, "copied_answers").items()}
    assert found == {"copies-numbers": "honest", "copies-all": "mentions"}
    page = (assignment.course.root / "reports" / "hw1-copies.html").read_text(encoding="utf-8")
    assert "holds the data of mentions for drops, coin-counts" in page
    assert "drops.scatter" in copies_body(assignment)


def test_flags_change_no_mark_and_never_reach_feedback(course):
    assignment, before, _ = course
    rows, pages = stored(assignment)
    assert (rows, pages) == before
    assert len(pages) == 5
    for student, page in pages.items():
        for kind in ("copied_answers", "typed_answers"):
            assert kind not in page
            assert all(flag.detail not in page for flag in flags(assignment, kind).values())
        assert student == "honest.html" or "Invented honest" not in page
