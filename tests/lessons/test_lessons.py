"""The shipped lessons run, draw plots, cover the syllabus and match across languages."""

import ast
import re

import pytest

from generator.bank import SHIPPED
from generator.cells import markdown_to_cells
from generator.language import LANGUAGES
from grader.execution import imported_modules, open_engine
from grader.execution.model import Job, Limits

FOLDER = SHIPPED / "exercises" / "lessons"
LESSONS = sorted({path.name.split(".")[0] for path in FOLDER.glob("*.md")})
STUDENT_LIBRARIES = {"numpy", "scipy", "matplotlib", "lmfit", "statsmodels", "pandas", "astropy"}


def cells(lesson, language, kind):
    name = f"{lesson}.md" if language == "en" else f"{lesson}.{language}.md"
    found = markdown_to_cells((FOLDER / name).read_text(encoding="utf-8"))
    return {index: cell["source"] for index, cell in enumerate(found) if cell["cell_type"] == kind}


def sections(lesson, language):
    text = "\n".join(cells(lesson, language, "markdown").values())
    return re.findall(r"^## (\S+) ", text, re.MULTILINE)


def without_wording(code):
    tree = ast.parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = ""
    return ast.unparse(tree)


def outline(text):
    """The headings' levels, the paragraphs' count, the displayed formulas and the decimals."""
    return (
        re.findall(r"^#+", text, re.MULTILINE),
        text.count("\n\n"),
        re.findall(r"\$\$.*?\$\$", text, re.DOTALL),
        set(re.findall(r"\d+\.\d+", text)),
    )


@pytest.fixture(scope="module")
def engine():
    code = [source for lesson in LESSONS for source in cells(lesson, "en", "code").values()]
    with open_engine(jobs=1, preload=imported_modules(code)) as opened:
        yield opened


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_lessons_take_the_syllabus_in_order(language):
    syllabus = [f"1.{n}" for n in range(1, 13)] + [f"2.{n}" for n in range(1, 18)]
    assert [number for lesson in LESSONS for number in sections(lesson, language)] == syllabus


@pytest.mark.parametrize("lesson", LESSONS)
def test_the_languages_differ_in_wording_only(lesson):
    for kind, structure in (("code", without_wording), ("markdown", outline)):
        english, turkish = cells(lesson, "en", kind), cells(lesson, "tr", kind)
        assert english != turkish
        assert english.keys() == turkish.keys()
        for index in english:
            assert structure(english[index]) == structure(turkish[index]), english[index]


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_imports_only_what_students_have(lesson):
    code = "\n".join(cells(lesson, "en", "code").values())
    imported = set(re.findall(r"^\s*(?:import|from) (\w+)", code, re.MULTILINE))
    assert {"numpy"} <= imported <= STUDENT_LIBRARIES


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_runs_without_a_warning_and_draws_its_plots(engine, lesson, language):
    code = cells(lesson, language, "code")
    execution = engine.run(Job(code, limits=Limits(cell_seconds=120, notebook_seconds=600)))
    plots = 0
    for cell in execution.cells:
        source = code[cell.position]
        assert (cell.failure, cell.repairs) == (None, ()), source
        assert not [output for output in cell.outputs if output.get("name") == "stderr"], source
        images = sum("image/png" in output.get("data", {}) for output in cell.outputs)
        assert images == source.count("plt.show()"), source
        plots += images
    assert plots >= 4
