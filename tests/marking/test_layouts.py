"""Work that is merged, moved, or written where no answer is looked for."""

import re

import pytest

from generator.bank import Bank
from generator.cells import code_cell, markdown_cell, notebook_json
from generator.drawing import practice_task
from grader.feedback.notebook import render_cells
from grader.formats.notebooks import read_notebook
from grader.marking import merged
from grader.marking.assessment import assess
from grader.marking.capture import Capture
from grader.marking.paper import Paper
from grader.marking.sections import exercises_named
from tests.bank.student import work_for, worked
from tests.support import filled, handout, run_and_assess, write_exercise

SOLUTION = """
@data
def table_%(id)s(rng):
    return {"x": [rng.uniform(5, 50)]}

@answer
def mean(table_%(id)s):
    return float(table_%(id)s["x"][0])

@answer(choices=("low", "middle", "high"))
def size(mean):
    return "high" if mean > 1 else "low"

@answer(choices=("a", "b", "c"))
def letter():
    return "%(id)s"

@answer(manual=True, points=2)
def why_%(id)s():
    return "Because."
"""
STATEMENT = '# Part %(id)s\nDo it.\n{{ ask("mean", "size", "letter", "why_%(id)s") }}'
WORK = """mean = float(open("table_%(id)s.csv").read().split()[1])
size = "high"
letter = "%(id)s"
"""
A, B = WORK % {"id": "a"}, WORK % {"id": "b"}
RIGHT = [1, 1, 1, 0]


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    root = tmp_path_factory.mktemp("bank")
    return [
        practice_task(write_exercise(root, n, SOLUTION % {"id": n}, STATEMENT % {"id": n}), "1")
        for n in "ab"
    ]


@pytest.fixture
def points(warm_engine, tasks):
    return lambda cells: [m.points for m in run_and_assess(warm_engine, tasks, cells).marks]


def paper_of(cells, tasks):
    return Paper(read_notebook(notebook_json(cells).encode()), tasks)


@pytest.mark.parametrize(
    "work", [{"a": [A, B]}, {"b": [A, B]}, {"a": B, "b": A}, {"a": A + B}, {"b": "!true\n" + B + A}]
)
def test_work_under_another_heading_or_in_one_cell_is_found(points, tasks, work):
    assert points(filled(handout(tasks), work)) == 2 * RIGHT


def test_a_whole_notebook_merged_into_one_cell(points, tasks):
    cells = filled(handout(tasks), {"a": A, "b": B})
    source = "\n\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code")
    assert points([code_cell(source)]) == 2 * RIGHT


def test_marks_and_errors_point_to_the_right_piece_of_a_cut_cell(warm_engine, tasks):
    paper = paper_of(filled(handout(tasks), {"a": A + B + "1 / 0"}), tasks)
    job = paper.job()
    execution = warm_engine.run(job)
    assessment = assess(paper, Capture.of(job, execution))
    page = render_cells(paper.notebook, execution.cells)
    assert "table_a.csv" in page[assessment.marks[0].cell]
    assert "table_b.csv" in page[assessment.marks[4].cell]
    (notice,) = assessment.notices
    assert "ZeroDivisionError" in page[notice.cell]
    assert re.search(r"cell (\d+)", notice.text)[1] == re.search(r">(\d+)<", page[notice.cell])[1]


def test_stored_values_are_not_used_once_a_cell_is_cut_elsewhere(warm_engine, tasks):
    cells = filled(handout(tasks), {"a": A + B})
    job = paper_of(cells, tasks).job()
    capture = Capture.of(job, warm_engine.run(job))
    assert capture.covers(paper_of(cells, tasks).job())
    assert not capture.covers(paper_of(filled(handout(tasks), {"a": [A + "#", B]}), tasks).job())


def test_an_ordinary_notebook_is_never_parsed(tasks, monkeypatch):
    monkeypatch.delattr(merged, "parsed")
    cells = filled(handout(tasks), {"a": [A, "mean"], "b": B})
    assert len(paper_of(cells, tasks).notebook.cells) == len(cells)


def test_a_file_is_named_only_by_its_whole_name():
    tasks = [practice_task(Bank().load(each), "1") for each in ("flare-decay", "radio-outburst")]
    assert exercises_named('open("data/radio_flare.csv")', tasks) == ["radio-outburst"]


def test_spreading_guesses_over_the_notebook_buys_no_more_tries(points, tasks):
    """Three papers, so that each place holds the right guess once."""
    guesses = ["letter, size = 'a', 'high'", "letter, size = 'b', 'low'"]
    guesses.append("letter, size = 'c', 'middle'")
    earned = []
    for turn in range(3):
        first, second, third = guesses[turn:] + guesses[:turn]
        work = {"a": [A, f"'table_b.csv'; {first}"], "b": f"'table_a.csv'; {second}"}
        earned.append(points([*filled(handout(tasks), work), code_cell(third)])[1:3])
        earned.append(points(filled(handout(tasks), work | {"a": [A + third, work["a"][1]]}))[1:3])
    for layout in (earned[::2], earned[1::2]):
        conclusions, choices = map(sum, zip(*layout, strict=True))
        assert (conclusions <= 2, choices) == (True, 1)


def with_text_after_answers(tasks, text):
    cells = filled(handout(tasks), {"a": A})
    place = next(i for i, cell in enumerate(cells) if cell["source"] == A.strip())
    return [*cells[: place + 1], markdown_cell(text), *cells[place + 1 :]]


def test_an_explanation_in_a_text_cell_goes_to_a_person(warm_engine, tasks):
    marks = run_and_assess(warm_engine, tasks, with_text_after_answers(tasks, "It is so.")).marks
    assert (marks[3].verdict, marks[3].points, marks[3].submitted) == ("manual", None, "It is so.")
    assert (marks[7].verdict, marks[7].points) == ("missing", 0)


def test_the_variable_outranks_a_text_cell(warm_engine, tasks):
    cells = [*with_text_after_answers(tasks, "A note."), code_cell("why_a = 'This.'")]
    assert run_and_assess(warm_engine, tasks, cells).marks[3].submitted == "This."


@pytest.mark.parametrize("language", ["en", "tr"])
def test_the_handouts_own_text_is_no_explanation(warm_engine, language):
    task = practice_task(Bank().load("four-detectors"), "1")
    assessment = run_and_assess(warm_engine, [task], handout([task], language))
    assert ({mark.verdict for mark in assessment.marks}, assessment.flags) == ({"missing"}, ())


@pytest.mark.parametrize(
    ("cell", "told", "flagged"),
    [
        (markdown_cell(f"# Answers: a\n{A}"), "in a text cell", ["a is answered in a text cell"]),
        (
            code_cell("def main():\n    mean = 3\nmain()"),
            "only inside a function",
            ["a is answered only inside a function"],
        ),
        (code_cell("def f():\n    mean = 1 / 0\nmean = f()"), "failed first", []),
    ],
)
def test_a_misplaced_answer_is_explained_and_flagged(warm_engine, tasks, cell, told, flagged):
    cells = [cell if "# Answers: a" in each["source"] else each for each in handout(tasks)]
    assessment = run_and_assess(warm_engine, tasks, cells)
    assert told in assessment.marks[0].diagnosis
    assert assessment.marks[4].diagnosis == "No answer was given."
    assert [flag.detail for flag in assessment.flags] == flagged


@pytest.mark.parametrize("keeps_markers", [True, False])
def test_a_name_may_be_used_again_for_a_second_fit(warm_engine, keeps_markers):
    task = practice_task(Bank().load("rocket-drag"), "1")
    work = work_for("rocket-drag").replace("power_b, log_a", "power_b, log_a = slope, intercept")
    cells = worked(task, work)
    if not keeps_markers:
        cells = [c | {"source": c["source"].replace("# Answers", "#")} for c in cells]
    assert run_and_assess(warm_engine, [task], cells).score == 7
