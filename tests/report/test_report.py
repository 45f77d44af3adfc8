import random
import shutil

import pytest
from bs4 import BeautifulSoup
from scipy.stats import pearsonr

from generator.bank import SHIPPED
from grader.course import open_course
from grader.policy import grades
from grader.policy.decisions import Decisions
from grader.report import describe, report, report_body
from grader.report.analysis import histogram
from grader.report.patterns import patterns
from grader.report.responses import Response
from tests.copying.simulation import changing, hand_out, human, make_class, rounded, solve, submit
from tests.support import invoke


def mostly_right(rng):
    return lambda task: human(rng)(task) if rng.random() < 0.5 else task.solve()


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """Forty students: four halve `f_curvature`, three take one tail and two hand in nothing."""
    assignment, rng = make_class(tmp_path_factory.mktemp("class"), 40), random.Random(1)
    slips = [changing("f_curvature", lambda truth: truth["f_curvature"] / 2)] * 4
    slips += [changing("p_value", lambda truth: truth["p_value"] / 2)] * 3
    slips += [mostly_right(rng)] * 31
    for student, slip in zip(hand_out(assignment), slips, strict=False):
        submit(assignment, student, solve(assignment, student, slip))
    return assignment


def test_difficulty_and_discrimination_agree_with_scipy(marked):
    papers = [{m.key: m.points for m in grade.marks} for grade in grades(marked) if grade.marks]
    items = report(marked).items
    for item in items:
        points = [paper[item.key] for paper in papers]
        rest = [sum(paper.values()) - paper[item.key] for paper in papers]
        assert item.credit == pytest.approx(sum(points) / 38)
        if len(set(points)) == 1:
            assert item.discrimination is None
        else:
            assert item.discrimination == pytest.approx(pearsonr(points, rest).statistic)
    assert sum(item.discrimination is not None for item in items) > 15


def test_named_and_unnamed_mistakes_are_found_and_right_solutions_are_not_doubted(marked):
    found = report(marked)
    one_tail = next(each for each in found.mistakes if each.name == "one_tail")
    assert one_tail.students[:3] == ("S0004", "S0005", "S0006")
    assert one_tail.text.startswith("This is one tail")
    halved = next(each for each in found.patterns if each.key == "keeling-co2.f_curvature")
    assert describe(halved) == "0.5 times the expected value"
    assert [each.student for each in halved.members] == ["S0000", "S0001", "S0002", "S0003"]
    assert found.doubts == ()


def test_the_command_writes_one_offline_page(marked, tmp_path):
    assert invoke(marked.course.root, "report", "hw1").exit_code == 0
    page = BeautifulSoup((marked.course.root / "reports/hw1.html").read_bytes(), "html.parser")
    assert [each.text.split()[0] for each in page.select("#missing li")] == ["S0038", "S0039"]
    assert sum(int(each.text) for each in page.select("#scores .report-count")) == 38
    assert not page.select("script, link, [src], #stale")
    invoke(marked.course.root, "report", "hw1", "-o", tmp_path / "other.html")
    assert (tmp_path / "other.html").exists()


def test_the_body_has_no_inline_style_and_keeps_names_as_text(marked, tmp_path):
    root = shutil.copytree(marked.course.root, tmp_path / "copy")
    roster = (root / "roster.csv").read_text(encoding="utf-8")
    roster = roster.replace("Invented S0039", "<script>x</script>")
    (root / "roster.csv").write_text(roster, encoding="utf-8")
    body = BeautifulSoup(report_body(open_course(root).assignment("hw1")), "html.parser")
    assert body.select("svg rect")
    assert not body.select("script, style, [style]")
    assert "<script>x</script>" in body.select_one("#missing").text


@pytest.mark.parametrize("handed_in", [0, 1])
def test_a_class_that_has_hardly_begun(tmp_path, handed_in):
    assignment = make_class(tmp_path, 2, ["coin-counts"])
    for student in hand_out(assignment) if handed_in else ():
        submit(assignment, student, {})
    assert ("Nothing has been marked yet" in report_body(assignment)) == (not handed_in)


@pytest.mark.parametrize("most", [0, 0.5, 5, 24, 37.5, 100, 1000])
def test_every_score_falls_in_one_bin(most):
    scores = [most * step / 7 for step in range(8)]
    bins = histogram(scores, most)
    assert len(bins) <= 25
    for each in bins:
        inside = (each.low <= s and (s < each.high or each is bins[-1]) for s in scores)
        assert each.count == sum(inside)
    assert sum(each.count for each in bins) == 8


def groups_among(slip, others):
    """Six students make the slip, half of them rounding, among `others` who are off at random."""
    rng, responses = random.Random(2), {"e.x": {}, "e.y": {}}
    for student in range(6 + others):
        x, y = rng.uniform(2, 9), rng.uniform(20, 90)
        given = slip(x, y) if student < 6 else x * rng.uniform(0.6, 1.4)
        given = rounded({"x": given}, 4 if student % 2 else 17)["x"]
        responses["e.x"][student] = Response("wrong", 0, 1, None, given, x)
        responses["e.y"][student] = Response("correct", 1, 1, None, y, y)
    return list(patterns("e.x", ["e.y"], responses))


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda x, y: 1000 * x, "1000 times the expected value"),
        (lambda x, y: -x, "the expected value with the opposite sign"),
        (lambda x, y: x - 1.5, "the expected value minus 1.5"),
        (lambda x, y: x**0.5, "the expected value to the power 0.5"),
        (lambda x, y: 1 / x, "the expected value to the power −1"),
        (lambda x, y: 1 - x, "1 minus the expected value"),
        (lambda x, y: y, "the value of y"),
        (lambda x, y: 1.96, "1.96, whatever their data"),
        (lambda x, y: float(round(x)), "the expected value, rounded too much"),
    ],
)
def test_each_way_of_being_off(slip, words):
    (group,) = groups_among(slip, others=30)
    assert describe(group) == words
    assert [each.student for each in group.members] == list(range(6))


def test_a_crowd_that_is_off_at_random_forms_no_group():
    assert [len(each.members) for each in groups_among(lambda x, y: 1000 * x, 1000)] == [6]


ERRORS = {
    "hidden by follow-through": (
        "coin-counts.sigma_heads",
        ("return math.sqrt(flips * 0.5 * 0.5)", "return math.sqrt(flips * 0.5 * 0.4)"),
    ),
    "no constant factor": (
        "rocket-drag.slope_error",
        ('np.sqrt(rocket["speed"].var() *', 'np.sqrt(np.mean(rocket["speed"] ** 2) *'),
    ),
    "looks like a named mistake": (
        "cluster-ages.p_anova",
        ("return stats.f_tail(", "return 0.5 * stats.f_tail("),
    ),
    "only for some data": (
        "cluster-ages.f_critical",
        ("f_critical(ALPHA, anova.dof_between,", "f_critical(ALPHA, min(3, anova.dof_between),"),
    ),
}


SHARED_STEP = ("keeling-co2.a0", ('- ORIGIN, keeling["co2"], 2)', '- 1950, keeling["co2"], 2)'))


def with_error(folder, error, slip, settings=""):
    key, (right, wrong) = error
    exercise = key.partition(".")[0]
    assignment = make_class(folder, 24, [exercise], settings=settings)
    source = (SHIPPED / "solutions" / f"{exercise}.py").read_text(encoding="utf-8")
    assert source.count(right) == 1
    solution = folder / "solutions" / f"{exercise}.py"
    solution.write_text(source.replace(right, wrong), encoding="utf-8")
    for student in hand_out(assignment):
        submit(assignment, student, solve(assignment, student, slip))
    return assignment


@pytest.mark.parametrize("case", ERRORS)
def test_an_error_in_a_solution_stands_at_the_top(tmp_path, case):
    assignment = with_error(tmp_path, ERRORS[case], mostly_right(random.Random(3)))
    (doubt,) = report(assignment).doubts
    assert doubt.key == ERRORS[case][0]
    if case == "hidden by follow-through":
        assert {"coin-counts.z", "coin-counts.p_value"} <= set(doubt.downstream)
        assert describe(doubt.pattern) == "1.118 times the expected value"
    if case == "looks like a named mistake":
        assert doubt.mistake.name == "p_doubled"
    first = BeautifulSoup(report_body(assignment), "html.parser").find("h2")
    assert first.text == f"Check the solution of {doubt.key}"


def test_an_error_in_a_shared_step_is_shown_for_each_answer_that_it_starts_in(tmp_path):
    assignment = with_error(tmp_path, SHARED_STEP, mostly_right(random.Random(3)))
    assert {doubt.key for doubt in report(assignment).doubts} == {
        "keeling-co2.a0",
        "keeling-co2.a1",
    }


def test_an_error_in_a_dropped_answer_shows_where_it_is_carried(tmp_path):
    drop = 'drop = ["coin-counts.sigma_heads"]'
    assignment = with_error(tmp_path, ERRORS["hidden by follow-through"], lambda t: t.solve(), drop)
    assert [doubt.key for doubt in report(assignment).doubts] == ["coin-counts.z"]


def test_mending_the_solution_and_regrading_puts_marks_right_and_keeps_overrides(tmp_path):
    assignment = with_error(tmp_path, ERRORS["hidden by follow-through"], lambda task: task.solve())
    assert sum(grade.score == 4 for grade in grades(assignment)) > 12
    Decisions(assignment, "Invented TA").mark(next(grades(assignment)).counted, "z", 0.5)
    (tmp_path / "solutions" / "coin-counts.py").unlink()

    assert "predate" in invoke(tmp_path, "report", "hw1").output
    assert 'id="stale"' in (tmp_path / "reports" / "hw1.html").read_text(encoding="utf-8")
    assert invoke(tmp_path, "regrade", "hw1", "--yes").exit_code == 0

    mended = open_course(tmp_path).assignment("hw1")
    assert [grade.score for grade in grades(mended)] == [4.5] + [5] * 23
    assert {mark.verdict for grade in grades(mended) for mark in grade.marks} == {"correct"}
    assert (report(mended).doubts, report(mended).overview.stale) == ((), 0)
