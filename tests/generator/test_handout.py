import ast
import subprocess
import sys

import nbformat
import pytest

from generator.bank import SHIPPED, Bank
from generator.cells import notebook_json
from generator.data_cell import carried_data
from generator.drawing import practice_task
from generator.errors import UserError
from generator.handout import handout_cells
from generator.stamp import Stamp
from grader.course.creation import FIRST_EXERCISES
from grader.formats.html import render_markdown
from tests.generator.test_drawing import SAMPLE
from tests.support import handout, write_exercise


@pytest.fixture(scope="module")
def tasks():
    return [practice_task(Bank().load(each), "1") for each in FIRST_EXERCISES]


def run_bare(folder, *sources):
    """With the standard library alone, as where nothing of ours is installed."""
    command = [sys.executable, "-I", "-S", "-X", "utf8", "-c", "\n".join(sources)]
    return subprocess.run(
        command, cwd=folder, check=True, capture_output=True, encoding="utf-8"
    ).stdout


@pytest.mark.parametrize("language", ["en", "tr"])
def test_it_is_a_valid_notebook(tasks, language):
    notebook = nbformat.reads(notebook_json(handout(tasks, language)), as_version=4)
    assert nbformat.validator.isvalid(notebook)


def test_it_holds_no_expected_value(tasks):
    text = notebook_json(handout(tasks))
    values = [task.solve()[each.name] for task in tasks for each in task.exercise.answers]
    digits = [repr(abs(value))[:7] for value in values if len(repr(value)) > 10]
    assert len(digits) > 18
    assert [each for each in digits if each in text] == []


def test_the_first_cell_writes_awkward_text_exactly(tmp_path):
    solution = SAMPLE.replace('{"x"', r'''{"name": ['Işıl', 'a,"""b', 'c\\n', "\n}", "d"], "x"''')
    task = practice_task(
        write_exercise(tmp_path, "sum", solution, '# Sum\n{{ ask("total") }}'), "1"
    )
    source = handout([task])[0]["source"]
    run_bare(tmp_path, source)
    assert (tmp_path / "sample.csv").read_text(encoding="utf-8") == task.variant.files["sample.csv"]
    assert not carried_data([source]).differs_from(task)


@pytest.mark.parametrize(
    "reformat",
    [
        lambda source: ast.unparse(ast.parse(source)),
        lambda source: source.replace("_files = {", "%time 1\n_files={").replace("\n}", "}"),
    ],
)
def test_a_reformatted_data_cell_is_still_read(tasks, reformat):
    files = carried_data([reformat(handout(tasks)[0]["source"])]).files
    assert files == {name: text for task in tasks for name, text in task.variant.files.items()}


def test_the_last_cell_checks_forms_only(tasks, tmp_path):
    check = handout(tasks[3:])[-1]["source"]
    shadowed = "list = len = float = abs = str = print = 3"
    report = run_bare(
        tmp_path, shadowed, "expected_heads = [1]; sigma_heads = '2 or 3'; z = ...", check
    )
    malformed, unanswered, *_ = report.splitlines()
    assert malformed.startswith("sigma_heads: not in the form asked for (a number")
    assert unanswered == "z: not answered yet"
    answers = "expected_heads = sigma_heads = z = p_value = 5; coin_biased = False"
    assert run_bare(tmp_path, shadowed, answers, check).startswith("Every answer is there")


def test_a_name_stays_text(tasks):
    cells = handout_cells(tasks, Stamp("hw1", "1"), "hw1", "<b>A_*da*</b> [x](y) $z$", "en")
    assert "&lt;b&gt;A_*da*&lt;/b&gt; [x](y) $z$" in render_markdown(cells[1]["source"])


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("# Sum\n", "never asks for total"),
        ('# Sum\n\n{{ ask("totl") }}', r"sum.md, line 3: .*Did you mean `total`"),
        ('# Sum\n{{ total }}{{ ask("total") }}', "line 2: 'total' is undefined"),
        ('+++\na = "b"\n+++\n# Sum\n{% if %}', "line 5"),
        ('{{ ask("total") }}', "has no title"),
        ('+++\na = "b"\n# Sum\n{{ ask("total") }}', "line 1: this ... is out of place"),
        ('# Sum\n+++\na = "b"\n+++\n{{ ask("total") }}', "line 2: this ... is out of place"),
    ],
)
def test_a_slip_in_the_statement_is_named(tmp_path, statement, message):
    with pytest.raises(UserError, match=message):
        handout([practice_task(write_exercise(tmp_path, "sum", SAMPLE, statement), "1")])


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n"),
    ],
)
def test_an_exercise_reads_the_same_however_it_was_saved(tmp_path, resave):
    for name in ("solutions/coin-counts.py", "exercises/coin-counts.tr.md"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(resave((SHIPPED / name).read_text("utf-8")).encode())
    clean, resaved = (
        [c["source"].split() for c in handout([practice_task(bank.load("coin-counts"), "1")], "tr")]
        for bank in (Bank(), Bank(tmp_path))
    )
    assert resaved == clean


def test_a_data_cell_is_read_only_if_its_bulk_is_text():
    def cell(value):
        return f"_files = {{'a.csv': 'x', 'b.csv': {value}\n}}\nfor _ in _files.items(): pass"

    assert len(carried_data([cell(repr("1,2\n" * 100_000))]).files) == 2
    assert carried_data([cell([1] * 100_000)]).files == {}
