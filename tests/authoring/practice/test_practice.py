import json
from contextlib import nullcontext
from xml.etree import ElementTree

import nbformat
import pytest

from generator.bank import Bank
from generator.cells import notebook_json
from generator.errors import UserError
from grader.authoring.practice import Practice, check_practice, practice_notebook
from grader.course.generation import generate
from grader.pipeline import EngineChoice
from tests.support import COIN, filled, invoke, make_course, released_cells

READ = "import pandas as pd\nflips, heads = pd.read_csv('coin.csv').iloc[0]\n"
PRACTICE = Practice(("coin-counts",), "7")


@pytest.fixture(autouse=True)
def one_engine(warm_engine, monkeypatch):
    monkeypatch.setattr(EngineChoice, "open", lambda *_: nullcontext(warm_engine))


def worked_on(folder, work, *options):
    assert invoke(folder, "practice", "coin-counts", "--seed", 7, *options).exit_code == 0
    path = folder / "coin-counts-7.ipynb"
    nbformat.validate(nbformat.read(path, 4))
    cells = json.loads(path.read_text("utf-8"))["cells"]
    path.write_text(notebook_json(filled(cells, {"coin-counts": READ + work})), "utf-8")
    return path


def test_right_work_passes(tmp_path):
    path = worked_on(tmp_path, COIN)
    result = invoke(tmp_path, "check", path.name, "--junit", "out.xml")
    assert result.exit_code == 0, result.output
    junit = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert (junit.get("tests"), junit.get("failures")) == ("5", "0")
    assert "Expected" not in path.with_suffix(".feedback.html").read_text("utf-8")
    assert not path.with_suffix(".solution.html").exists()


def test_a_mistake_is_diagnosed_in_the_notebooks_language(tmp_path):
    path = worked_on(tmp_path, COIN.replace("(flips / 4) ** 0.5", "flips / 4"), "--lang", "tr")
    result = invoke(tmp_path, "check", path.name, "--solution", "--junit", "out.xml")
    assert result.exit_code == 1
    assert Bank().load("coin-counts").statement("tr").texts["variance_for_sigma"] in result.output
    assert "Beklenen" in result.output
    assert "Adım adım" in path.with_suffix(".solution.html").read_text("utf-8")
    assert ElementTree.parse(tmp_path / "out.xml").getroot().get("failures") == "1"


def test_work_is_never_overwritten(tmp_path):
    before = (path := worked_on(tmp_path, COIN)).read_bytes()
    assert "may hold your work" in invoke(tmp_path, "practice", "coin-counts", "--seed", 7).output
    assert path.read_bytes() == before


def test_the_course_secret_plays_no_part(tmp_path):
    make_course(tmp_path)
    invoke(tmp_path, "practice", "coin-counts", "--seed", 7, "-o", "p.ipynb")
    assert (tmp_path / "p.ipynb").read_text("utf-8") == practice_notebook(Bank(), PRACTICE)


def test_a_real_handout_is_refused_however_it_is_dressed(tmp_path, warm_engine):
    generate(assignment := make_course(tmp_path))
    result = invoke(tmp_path, "check", "release/hw1/007/hw1.ipynb", "--solution")
    assert (result.exit_code, "only the course can mark" in result.output) == (2, True)
    cells = released_cells(assignment, "007")
    practice = json.loads(practice_notebook(Bank(), PRACTICE))["cells"][0]["source"].split("\n")
    lines = cells[0]["source"].split("\n")
    for head, reason in [
        ([*lines[:2], practice[2]], "only the course"),
        (practice[:3], "not what its seed gives"),
    ]:
        cells[0]["source"] = "\n".join([*head, *lines[2:]])
        with pytest.raises(UserError, match=reason):
            check_practice(Bank(), notebook_json(cells).encode(), warm_engine)


def test_changed_random_streams_are_owned_up_to(warm_engine, monkeypatch):
    with monkeypatch.context() as then:
        then.setattr("generator.drawing.PUBLIC_SECRET", "as another NumPy drew it")
        text = practice_notebook(Bank(), Practice(("coin-counts",), "7", numpy="1.26.4"))
    with pytest.raises(UserError, match=r"drawn with NumPy 1\.26\.4; this is 2"):
        check_practice(Bank(), text.encode(), warm_engine)


@pytest.mark.parametrize("text", ["", "not JSON", notebook_json([])])
def test_other_files_get_a_message(tmp_path, text):
    (tmp_path / "x.ipynb").write_text(text)
    result = invoke(tmp_path, "check", "x.ipynb")
    assert (result.exit_code, result.output[:15]) == (2, "Error: x.ipynb:")


def test_a_seed_cannot_be_code_or_a_path():
    with pytest.raises(UserError, match="A seed is"):
        Practice(("coin-counts",), "../1\nimport os")
