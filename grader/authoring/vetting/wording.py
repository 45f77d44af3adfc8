"""Whether all that a student reads is there in each language, and renders."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from html import unescape

from generator.bank import statement_path
from generator.errors import suggest
from generator.exercise import Exercise
from generator.handout import statement_cells
from generator.nodes import Part
from generator.pictures import linked_pictures
from grader.authoring.vetting.cases import Case
from grader.authoring.vetting.model import VettingFinding
from grader.formats.html import render_inline, render_markdown

_BAD_FORMULA = re.compile(r"<code>(\$[^<]+\$)</code>")
_CODE = re.compile(r"(`+).*?\1", re.DOTALL)
# Jupyter pairs the dollar signs of a paragraph, even those behind one backslash.
_DOLLARS = re.compile(r"(?<!\\\\)(?:\$\$.+?\$\$|\$((?:\\\$(?=[\d,.]*\$)|[^$])+)\$(\d?))", re.DOTALL)
_DRAFTED = re.compile(r"The value of `\w+`\.|Your answer\.")
_EATEN_BACKSLASH = re.compile(r"(?<!\\)\\[abfnrtv][a-z]+")


def wording_findings(case: Case, languages: Collection[str]) -> Iterator[VettingFinding]:
    """Find text that is missing or will not render, in the ``languages`` that students read."""
    exercise = case.exercise
    parts = _worded_parts(exercise)
    for name, count in Counter(part.name for part in parts).items():
        if count > 1:
            last = [part for part in parts if part.name == name][-1]
            yield VettingFinding("wording", last.place, f"{name} names two functions. Rename one.")
    for answer in exercise.answers:
        if not answer.text:
            text = f"{answer.name} has no docstring. Add one: it tells students what is wanted."
            yield VettingFinding("wording", answer.place, text)
    if drafted := [each for each in exercise.answers if _DRAFTED.fullmatch(each.text)]:
        text = f"{', '.join(each.name for each in drafted)}: the draft's words are still there."
        yield VettingFinding("wording", drafted[0].place, text, is_fault=False)
    yield from _garbled_docstrings(exercise)
    yield from _unknown_units(exercise)
    root = exercise.statement("en").path.parents[1]
    for language in sorted({*languages} - {*exercise.statements}):
        path = statement_path(root, exercise.id, language)
        text = "it is missing, so some students would read another language. Write it."
        yield VettingFinding("wording", str(path), text)
    for language in exercise.statements:
        yield from _translations(exercise, parts, language)
        yield from _formulae(case, parts, language)
        statement = exercise.statement(language)
        for link in sorted({*linked_pictures(statement.body)} - {*statement.pictures}):
            text = f"the picture {link} is not there. Put it in exercises/{exercise.id}/."
            yield VettingFinding("wording", str(statement.path), text)


def _worded_parts(exercise: Exercise) -> list[Part]:
    routes = [route for step in exercise.steps for route in (*step.mistakes, *step.methods)]
    readings = {each.name for each in exercise.measured}
    told = [each for each in exercise.conditions if exercise.rests_on(each) & readings]
    return [*exercise.steps, *routes, *exercise.figures, *told]


def _garbled_docstrings(exercise: Exercise) -> Iterator[VettingFinding]:
    source = exercise.solution.read_text(encoding="utf-8-sig")
    with warnings.catch_warnings(action="ignore"):
        functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    lines = source.split("\n")
    for first in (each.body[0] for each in functions if ast.get_docstring(each)):
        written = "\n".join(lines[first.lineno - 1 : first.end_lineno]).lstrip()
        if written[0] in "'\"" and (eaten := _EATEN_BACKSLASH.search(written)):
            text = f'Python garbles {eaten[0]} in this docstring. Begin it with r""".'
            yield VettingFinding("wording", f"{exercise.solution}, line {first.lineno}", text)


def _unknown_units(exercise: Exercise) -> Iterator[VettingFinding]:
    for answer in (each for each in exercise.answers if each.unit):
        from astropy.units import Unit

        try:
            with warnings.catch_warnings(action="ignore"):
                Unit(answer.unit)
        except ValueError:
            text = (
                f"Astropy does not know the unit {answer.unit!r}, so an answer given as a quantity "
                "would be refused. Respell it, or name it in the docstring instead."
            )
            yield VettingFinding("wording", answer.place, text)


def _translations(exercise: Exercise, parts: list[Part], language: str) -> Iterator[VettingFinding]:
    statement = exercise.statement(language)
    place, names = str(statement.path), {*exercise.parts, *(part.name for part in parts)}
    for name in statement.texts:
        if name not in names:
            yield VettingFinding(
                "wording", place, f"no function is named {name}. {suggest(name, names)}"
            )
    # With no English statement, the docstrings are taken to be in the statement's language.
    if language != "en" and "en" in exercise.statements:
        lacking = [part.name for part in parts if part.text and not statement.texts.get(part.name)]
        if lacking:
            text = (
                f"there is no translation for {', '.join(lacking)}. Add it between the +++ lines."
            )
            yield VettingFinding("wording", place, text)


def _prices_read_as_maths(paragraph: str) -> str | None:
    """The text between two prices that would be shown as a formula, if there is any.

    As in "$5 a gram and $20 a bottle": a figure follows each sign, and a gap leads to it.
    """
    for pair in _DOLLARS.finditer(_CODE.sub("", paragraph)):
        if pair[2] and pair[1][0].isdigit() and pair[1].rstrip("\\(")[-1] in " \n-–":
            return pair[0]
    return None


def _formulae(case: Case, parts: list[Part], language: str) -> Iterator[VettingFinding]:
    exercise, statement = case.exercise, case.exercise.statement(language)
    rendered, paragraphs = {}, {}
    for part in parts:
        text = exercise.text(part, language)
        place = str(statement.path) if part.name in statement.texts else part.place
        rendered[render_inline(text)] = paragraphs[text] = place
    for cell in statement_cells(case.task, language):
        if cell["cell_type"] == "markdown":
            rendered[render_markdown(cell["source"])] = str(statement.path)
            paragraphs |= dict.fromkeys(cell["source"].split("\n\n"), str(statement.path))
    for paragraph, place in paragraphs.items():
        if prices := _prices_read_as_maths(paragraph):
            text = f"Jupyter shows {prices} as a formula. Write a price as $\\$5$, or 5 dollars."
            yield VettingFinding("wording", place, text)
    seen = set()
    for html, place in rendered.items():
        for formula in map(unescape, _BAD_FORMULA.findall(html)):
            if formula not in seen:
                seen.add(formula)
                text = f"the formula {formula} does not render. Mend it, or use plainer LaTeX."
                yield VettingFinding("wording", place, text)
