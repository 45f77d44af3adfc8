import pytest

from generator.variant import Variant
from grader.copying import copies, copies_body, review
from grader.copying.evidence import without_victims
from grader.copying.model import Finding, Match
from grader.course import open_course
from grader.course.generation import current_notebook, generate
from grader.course.gradebook.handouts import Handout
from grader.policy import grades
from grader.report import report_body
from tests.copying.simulation import (
    changing,
    hand_out,
    make_class,
    rounded,
    simulate,
    solve,
    submit,
    submit_notebook,
)


def flagged(assignment):
    review(assignment)
    return {
        (grade.student.id, flag.other)
        for grade in grades(assignment)
        for flag in grade.flags
        if flag.kind == "copied_answers"
    }


@pytest.mark.parametrize(
    ("size", "copiers", "seed"),
    [
        (120, 15, 0),
        *(pytest.param(300, 15, seed, marks=pytest.mark.slow) for seed in range(20)),
    ],
)
def test_every_copier_is_flagged_with_their_source_and_nobody_else(tmp_path, size, copiers, seed):
    planted = simulate(tmp_path, size, copiers, seed)
    assert len(planted.sources) == copiers
    assert flagged(planted.assignment) == set(planted.sources.items())


@pytest.mark.slow
def test_a_class_of_three_thousand(tmp_path):
    planted = simulate(tmp_path, 3000, 150, seed=0)
    found = flagged(planted.assignment)
    assert found <= set(planted.sources.items())
    assert len(found) >= 140  # a few rounded numbers cannot single out one in 3,000


def with_coins(folder, counts):
    assignment = make_class(folder, len(counts), ["coin-counts"])
    for student, (flips, heads) in zip(assignment.students, counts, strict=True):
        variants = {"coin-counts": Variant({"coin": {"flips": [flips], "heads": [heads]}})}
        assignment.course.gradebook.handouts.freeze("hw1", Handout(student.key), variants)
    return assignment, hand_out(assignment)


def test_twins_who_make_the_same_slips_are_not_flagged(tmp_path):
    assignment, students = with_coins(tmp_path, [(1001, 531), (1001, 531), (640, 300)])
    for student in students:
        work = solve(assignment, student)
        submit(
            assignment, student, {"coin-counts": {n: 3 * v for n, v in work["coin-counts"].items()}}
        )
    assert flagged(assignment) == set()


def test_coin_counts_misread_as_a_classmates_are_not_enough(tmp_path):
    assignment, (one, other) = with_coins(tmp_path, [(1001, 531), (1010, 513)])
    submit(assignment, other, solve(assignment, other))
    submit(assignment, one, solve(assignment, other))
    assert flagged(assignment) == set()


def test_a_small_data_cell_names_a_classmate_only_by_their_stamp(tmp_path):
    counts = [(1001, 531), (1001, 513), (1001, 513), (640, 300)]
    assignment, (edits, _, source, copies) = with_coins(tmp_path, counts)
    own = current_notebook(assignment, edits)
    submit_notebook(assignment, edits, {}, own.replace(b"1001,531", b"1001,513"))
    submit(assignment, copies, {}, notebook_of=source)
    assert flagged(assignment) == {(copies.id, source.id)}
    assert [flag.kind for flag in next(grades(assignment)).flags] == ["other_data"]


@pytest.fixture
def six(tmp_path):
    assignment = make_class(tmp_path, 6, ["rocket-drag", "keeling-co2"])
    return assignment, hand_out(assignment)


def test_one_match_with_all_that_follows_from_it_means_nothing(six):
    assignment, (one, other, *_) = six
    theirs = solve(assignment, other)
    submit(assignment, other, theirs)
    slip = changing("slope", lambda _: theirs["rocket-drag"]["slope"])
    submit(assignment, one, solve(assignment, one, slip))
    assert flagged(assignment) == set()


def test_rounded_numbers_of_two_classmates_who_never_handed_in(six):
    assignment, (copier, first, second, *_) = six
    work = {
        "rocket-drag": rounded(solve(assignment, first)["rocket-drag"], 3),
        "keeling-co2": rounded(solve(assignment, second)["keeling-co2"], 4),
    }
    submit(assignment, copier, work)
    assert flagged(assignment) == {(copier.id, first.id), (copier.id, second.id)}


def test_two_who_copy_a_classmates_mistakes_both_point_to_that_classmate(six):
    assignment, (first, source, second, *_) = six
    work = solve(assignment, source, changing("slope", lambda truth: 3 * truth["slope"]))
    for student in (first, source, second):
        submit(
            assignment, student, solve(assignment, student) | {"rocket-drag": work["rocket-drag"]}
        )
    assert flagged(assignment) == {(first.id, source.id), (second.id, source.id)}


def test_the_same_outside_numbers_accuse_nobody(six):
    assignment, (one, other, *_) = six
    textbook = {"slope": 19.47024, "intercept": -234.2857, "r2": 0.88049, "power_b": 1.98418}
    for student in (one, other):
        submit(assignment, student, {"rocket-drag": textbook})
    assert flagged(assignment) == set()
    assert [{each.student, each.other} for each in copies(assignment).shared] == [
        {one.id, other.id}
    ]
    assert "rocket-drag.slope = 19.4702" in copies_body(assignment)


@pytest.mark.filterwarnings("error")
def test_wild_values_stop_neither_the_review_nor_the_pages(six):
    assignment, students = six
    wild = [1e307, -1e307, 5e-324, 0, 10**400, float("nan"), "text", [[1], [2, 3]], {"other": "x"}]
    for turn, student in enumerate(students):
        work = solve(assignment, student)
        for values in work.values():
            values.update(zip(values, wild[turn // 3 * 2 :], strict=False))
        submit(assignment, student, work)
    assert flagged(assignment) == set()
    assert "copy evidence" in copies_body(assignment)
    assert "class report" in report_body(assignment)


def test_teammates_are_not_flagged_and_an_old_flag_goes(six):
    assignment, (one, other, *_) = six
    for student in (one, other):
        submit(assignment, student, solve(assignment, other), notebook_of=other)
    assert flagged(assignment) == {(one.id, other.id)}
    root = assignment.course.root
    (root / "roster.csv").write_text(f"id,name,team\n{one.id},A,red\n{other.id},B,red\n", "utf-8")
    assignment.path.write_text(assignment.path.read_text("utf-8") + "teams = true", "utf-8")
    teamed = open_course(root).assignment("hw1")
    generate(teamed, teamed.students)
    assert flagged(teamed) == set()


def test_of_two_who_point_at_each_other_the_source_is_cleared():
    def finding(student, other, exercise, fit_their_data):
        matches = [Match(f"{exercise}.a{n}", 1, 2, 1, n >= fit_their_data) for n in range(3)]
        return Finding(0, student, other, "", tuple(matches))

    copier, victim = finding("a", "b", "line", 3), finding("b", "a", "line", 0)
    elsewhere, by_data_cell = finding("b", "a", "coin", 2), Finding(0, "a", "b", "")
    assert without_victims([victim, copier, elsewhere]) == [copier, elsewhere]
    assert without_victims([victim, by_data_cell]) == [by_data_cell]
