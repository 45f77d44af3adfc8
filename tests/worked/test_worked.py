import csv
from concurrent.futures import ThreadPoolExecutor

import pytest
from bs4 import BeautifulSoup

from generator.drawing import practice_task
from generator.errors import UserError
from grader.course.generation import generate
from grader.feedback import worked_path
from grader.feedback.worked import solution_for, worked_page
from grader.policy import standings
from grader.term.deciding import deciding
from tests.support import invoke, make_course, write_exercise

SOLUTION = '''
    FACTOR = 2
    SECRET_WIDTH = 17

    def scaled(x: float) -> float:
        return FACTOR * x

    @data
    def table(rng):
        return {"x": np.array([1.0, 2.0, 6.0]) + 0 * SECRET_WIDTH, "<b>": ["<i>", "b", "c"]}

    @step
    def only_for_a_mistake(table):
        return table["x"].sum()

    @answer
    def doubled(mean: float) -> float:
        """Twice the mean, $2m$."""
        return scaled(mean)

    @step
    def mean(table):
        # Add, then divide.
        return table["x"].mean()

    @doubled.mistake
    def summed(only_for_a_mistake):
        """This is the sum."""
        return only_for_a_mistake

    @answer
    def picture(table):
        """The squares."""
        return Plot(Points(table["x"], table["x"] ** 2, 0.5), y_scale="log")

    @figure
    def overview(ax, table):
        ax.plot(table["x"], label="$x^2$")
        ax.legend()
'''


@pytest.fixture
def task(tmp_path):
    statement = '# Trial\n\nSome context.\n\n{{ ask("doubled", "picture") }}'
    return practice_task(write_exercise(tmp_path, "trial", SOLUTION, statement), "1")


def test_the_page_shows_each_step_with_its_code_and_value(task):
    page = BeautifulSoup(worked_page([task], "<script>", "<u>Ada", "en"), "html.parser")
    steps = [step.get_text() for step in page.select(".step")]
    assert [step.split()[0] for step in steps] == ["mean", "doubled", "picture"]
    assert "# Add, then divide." in steps[0]
    assert "mean = 3" in steps[0]
    assert "def doubled(mean):\n    return scaled(mean)" in steps[1]
    assert "doubled = 6" in steps[1]
    text = page.main.get_text()
    assert all(each in text for each in ("Some context.", "FACTOR = 2", "def scaled(x):", "<i>"))
    assert not any(each in text for each in ("SECRET_WIDTH", "only_for_a_mistake", "doubled = ..."))
    assert [img["src"][:26] for img in page("img")] == ["data:image/png;base64,iVBO"] * 2
    assert not page(["script", "u", "i", "b"])


def test_threads_get_the_same_page(task):
    with ThreadPoolExecutor(3) as pool:
        pages = set(pool.map(lambda _: worked_page([task], "hw1", "Ada", "tr"), range(3)))
    assert len(pages) == 1


def test_pages_wait_for_the_release_and_hold_each_students_numbers(tmp_path):
    assignment = make_course(tmp_path)
    generate(assignment, assignment.students[:2])
    with pytest.raises(UserError, match="not released"):
        solution_for(next(standings(assignment)))
    assert not (tmp_path / "feedback").exists()
    with deciding(assignment) as decisions:
        decisions.release(anyway=True)
    paths = sorted(worked_path(assignment, "any").parent.iterdir())
    assert [path.name for path in paths] == ["001.solution.html", "002.solution.html"]
    for path in paths:
        with (tmp_path / "release/hw1" / path.name[:3] / "coin.csv").open() as file:
            flips = int(next(csv.DictReader(file))["flips"])
        assert f"expected_heads = {flips / 2:g}<" in path.read_text("utf-8")


def test_the_preview_shows_what_each_mistake_gives(task, tmp_path):
    make_course(tmp_path)
    assert invoke(tmp_path, "preview", "trial").exit_code == 0
    page = BeautifulSoup((tmp_path / "reports/trial.preview.html").read_bytes(), "html.parser")
    assert "doubled = ..." in page.select_one(".notebook").get_text()
    (row,) = page.select(".routes tbody tr")
    assert " ".join(row.get_text(" ").split()) == (
        "summed mistake This is the sum. doubled = 9 0 % doubled"
    )


def test_a_students_preview_draws_nothing(tmp_path):
    make_course(tmp_path)
    result = invoke(tmp_path, "preview", "coin-counts", "--assignment", "hw1", "--student", "007")
    assert "Run `fitgrade generate hw1`" in result.output
    assert invoke(tmp_path, "preview", "coin-counts", "--student", "007").exit_code == 2
