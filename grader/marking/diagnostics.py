"""What a student and their instructor are told about how a notebook ran."""

import ast
import difflib
import re
from collections.abc import Iterable, Iterator

from generator.handout import answer_marker, is_folded
from generator.kinds.plot import Plot
from generator.language import translatable, translate
from generator.nodes import Answer
from grader.execution.model import Failure
from grader.limits import optional
from grader.marking.capture import Capture
from grader.marking.merged import assigned_in, parsed
from grader.marking.model import Flag, Mark, Notice
from grader.marking.paper import Paper

_STOPS = {
    "error": translatable("Code cell %(number)s stopped with an error."),
    "timeout": translatable(
        "Code cell %(number)s was interrupted after %(seconds)s s. Does it hold an endless loop?"
    ),
    "input": translatable(
        "Code cell %(number)s waits for the keyboard, but nobody can type while it is graded."
    ),
    "exit": translatable("Code cell %(number)s tried to end the program."),
    "crash": translatable("Code cell %(number)s crashed Python."),
    "memory": translatable("Code cell %(number)s used more memory than is allowed."),
    "processes": translatable("Code cell %(number)s started more processes than are allowed."),
    "disk": translatable("Code cell %(number)s wrote more to disk than is allowed."),
    "not_run": translatable("The notebook's time ran out before code cell %(number)s."),
}
_REPAIRS = {
    "path": translatable("%(detail)s does not exist here, so we used your files in its place."),
    "absent": translatable("Your notebook looked for %(detail)s, which does not exist here."),
    "install": translatable("Nothing can be installed during grading, so we skipped %(detail)s."),
    "colab": translatable("%(detail)s works only in Colab, so we skipped it."),
    "import": translatable("%(detail)s could not be imported, so we skipped that import."),
    "needs_import": translatable(
        "%(detail)s could not finish, since it needs an import that failed."
    ),
    "set_up": translatable("The set-up line %(detail)s failed here, so we skipped it."),
    "backend": translatable("Plots were drawn as still pictures, in place of %(detail)s."),
    "style": translatable("%(detail)s is not available here, so plots were drawn without it."),
    "output": translatable("Some output is left out, since there was too much of it."),
}
_OUTDATED_CODE = {
    "missing 1 required positional argument: 'confidence'": translatable(
        "SciPy now calls the first argument of `interval` `confidence`, not `alpha`."
    ),
    "gca() got an unexpected keyword argument": translatable(
        'Matplotlib now makes 3-D axes with `fig.add_subplot(projection="3d")`.'
    ),
    "can be converted to Python scalars": translatable(
        "NumPy now takes the number out of a one-element array with `.item()`."
    ),
}
_MISPLACED = {
    "in a text cell": translatable(
        "No value was set. `%(name)s` is in a text cell, which is not run."
    ),
    "only inside a function": translatable(
        "No value was set. `%(name)s` exists only inside a function. Set it outside as well."
    ),
}
_UNDEFINED = re.compile(r"name '(\w+)' is not defined")
_ASSIGNED = re.compile(r"^[ \t]*(?:def[ \t]+(\w+)|(\w+)[ \t]*=[^=])", re.MULTILINE)


def notices(paper: Paper, capture: Capture, language: str) -> Iterator[Notice]:
    numbers = {position: number for number, position in enumerate(paper.code, start=1)}
    not_run = [at for at, failure in capture.failures.items() if failure.stop == "not_run"]
    for position, failure in capture.failures.items():
        if position in not_run[1:]:
            continue
        values = {"number": numbers[position], "seconds": f"{capture.limits.cell_seconds:g}"}
        texts = [translate(_STOPS[failure.stop], language, **values)]
        texts += [
            translate(t, language) for sign, t in _OUTDATED_CODE.items() if sign in failure.message
        ]
        if name := _defined_later(paper, position, failure):
            advice = translate(
                "It uses `%(name)s`, which only a later cell defines. It worked for you because "
                "you ran the cells out of order; restart and run all before you hand in.",
                language,
                name=name,
            )
            texts.append(advice)
        yield Notice("error", " ".join(texts), position)
    for note in paper.notebook.notes:
        yield Notice("info", translate(note, language))
    if paper.notebook.kernel not in (None, "", "python3"):
        text = translatable("Your notebook names the kernel %(detail)s. We used the course's own.")
        yield Notice("info", translate(text, language, detail=_code(paper.notebook.kernel or "")))
    for repair in dict.fromkeys(each for made in capture.repairs.values() for each in made):
        yield Notice(
            "info", translate(_REPAIRS[repair.kind], language, detail=_code(repair.detail))
        )


def flags(paper: Paper, capture: Capture) -> Iterator[Flag]:
    numbers = {position: number for number, position in enumerate(paper.code, start=1)}
    reported: set[str] = set()
    for position, failure in capture.failures.items():
        place = f"code cell {numbers[position]}"
        if name := _defined_later(paper, position, failure):
            yield Flag("out_of_order", f"{place} uses `{name}`, which a later cell defines")
        elif failure.name in ("SyntaxError", "IndentationError", "TabError"):
            yield Flag("syntax_error", f"{place} could not be read as Python")
        elif failure.stop not in ("error", *reported):
            reported.add(failure.stop)
            yield Flag("stopped", f"{place}: {failure.stop.replace('_', ' ')}")
    for package in capture.missing_packages:
        yield Flag("missing_package", package)


@optional("diagnosis", instead=lambda *asked: translate("No answer was given.", asked[-1]))
def why_missing(paper: Paper, capture: Capture, exercise_id: str, name: str, language: str) -> str:
    if place := _misplacement(paper, capture, exercise_id, name):
        return translate(_MISPLACED[place], language, name=name)
    if _has_failed(paper, capture, exercise_id):
        return translate("No value was set. A cell in this exercise failed first.", language)
    own_cells = paper.sections.cells(exercise_id) or list(paper.code)
    if any(each.kind == "needs_import" for at in own_cells for each in capture.repairs.get(at, ())):
        text = translatable("No value was set. A line here needs an import that failed.")
        return translate(text, language)
    truth = paper.truths[exercise_id]
    if isinstance(truth.exercise.parts.get(name), Answer) and isinstance(truth[name], Plot):
        text = translatable(
            "We found no plot for this. Draw it with Matplotlib, or show it as Plotly's markers, "
            "lines or bars."
        )
        return translate(text, language)
    assigned = {"".join(found) for at in own_cells for found in _ASSIGNED.findall(paper.code[at])}
    others = {other.casefold(): other for other in assigned.difference(capture.names)}
    if close := difflib.get_close_matches(name.casefold(), sorted(others), n=1, cutoff=0.85):
        text = translatable("No value was set. The name must be `%(name)s`, not `%(other)s`.")
        return translate(text, language, name=name, other=others[close[0]])
    return translate("No answer was given.", language)


def misplaced(paper: Paper, capture: Capture, marks: Iterable[Mark]) -> Iterator[Flag]:
    """Work that earned nothing only for where it stands, which `fitgrade correct` can mend."""
    for mark in (each for each in marks if each.verdict == "missing"):
        if place := _misplacement(paper, capture, mark.exercise, mark.name):
            yield Flag("misplaced_answer", f"{mark.exercise} is answered {place}")


@optional("diagnosis", instead=lambda *_: None)
def _misplacement(paper: Paper, capture: Capture, exercise_id: str, name: str) -> str | None:
    if _is_in_a_text_cell(paper, exercise_id, name):
        return "in a text cell"
    if not _has_failed(paper, capture, exercise_id) and _is_local(paper, exercise_id, name):
        return "only inside a function"
    return None


def _has_failed(paper: Paper, capture: Capture, exercise_id: str) -> bool:
    return any(at in capture.failures for at in paper.sections.cells(exercise_id) or paper.code)


def _is_in_a_text_cell(paper: Paper, exercise_id: str, name: str) -> bool:
    """Only our own answer cell is looked at: a statement may well show a line of code."""
    marker, sets_it = f"{answer_marker(exercise_id)}\n", rf"(?m)^{name} *= *(?![ =]|\.\.\.)"
    texts = (cell.source for cell in paper.notebook.cells if cell.kind != "code")
    return any(marker in text and re.search(sets_it, text) for text in texts)


def _is_local(paper: Paper, exercise_id: str, name: str) -> bool:
    sources = (
        source
        for at, source in paper.code.items()
        if paper.sections.topics[at] in (exercise_id, None) and not is_folded(source)
    )
    modules = (parsed(each) for each in sources if name in each and "def " in each)
    functions = (n for m in modules if m for n in ast.walk(m) if isinstance(n, ast.FunctionDef))
    return any(name in assigned_in(function) for function in functions)


@optional("diagnosis", instead=lambda *_: None)
def _defined_later(paper: Paper, position: int, failure: Failure) -> str | None:
    """The undefined name, if a later cell defines it and the student ran that cell first."""
    name, cells = undefined_name(failure), paper.notebook.cells
    ran_at = cells[position].execution_count
    if not name or ran_at is None:
        return None
    later = (cells[at] for at in paper.code if at > position)
    found = any((c.execution_count or ran_at) < ran_at and defines(name, c.source) for c in later)
    return name if found else None


def undefined_name(failure: Failure) -> str | None:
    found = _UNDEFINED.search(failure.message) if failure.name == "NameError" else None
    return found[1] if found else None


def defines(name: str, source: str) -> bool:
    pattern = (
        rf"\b(?:def|class|as)\s+{name}\b|\b(?:import|for)\s+(?:\w+, *){{0,20}}{name}\b"
        rf"|\b{name}\b[\w ,]{{0,80}}:?=[^=]"
    )
    return bool(re.search(pattern, source))


def _code(text: str) -> str:
    """A student's text as a Markdown code span, so that it stays text."""
    return "`" + (" ".join(text.replace("`", "'").split())[:200] or "…") + "`"
