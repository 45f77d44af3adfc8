"""The one self-contained notebook that a student gets."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import Any

from generator.cells import NotebookCell, code_cell, markdown_cell, markdown_to_cells
from generator.data_cell import data_cell_source, is_only_data
from generator.errors import AuthorError, UserError, suggest
from generator.evaluation import Evaluation, Task
from generator.exercise import Exercise
from generator.kinds import kind_of
from generator.kinds.base import Kind
from generator.kinds.words import Decision
from generator.language import LANGUAGES, points_text, translatable, translate
from generator.named_cells import fill_in, head_tests, require_named_cells
from generator.nodes import Check
from generator.pictures import with_pictures
from generator.self_check import OPENING, check_code
from generator.snapshot import snapshot_code
from generator.stamp import Stamp

CLOSING_MARKER = "<!-- fitgrade: hand in -->"
_FOLDED = {"jupyter": {"source_hidden": True}}
_ONE_CHOICE = translatable(
    "Your first marked choice counts: changing it in a later attempt earns nothing."
)
_ONE_CONCLUSION = translatable(
    "If this is marked wrong while the values behind it are accepted, changing it in a later "
    "attempt earns nothing."
)
_Asked = tuple[str, tuple[Any, ...], str]
"""An answer's name, its `Kind.form`, and its rule in words."""


def section_marker(exercise_id: str) -> str:
    """The comment that marks an exercise's section.

    It goes in a cell's text, since editors strip and duplicate metadata.
    """
    return f"<!-- fitgrade: exercise {exercise_id} -->"


def answer_marker(exercise_id: str) -> str:
    return f"# Answers: {exercise_id}"


def is_folded(source: str) -> bool:
    """Whether this is one of our own long cells, which nobody needs to read."""
    return is_only_data(source) or source.partition("\n")[2].startswith(OPENING)


def own_part(source: str) -> str:
    """A code cell without our data or our self-check, which differ from handout to handout."""
    return source.partition("\n_check(\n")[2].partition("\n)")[2] if is_folded(source) else source


def without_choice_rules(text: str) -> str:
    """A statement as it was handed out before the rule on choices was stated."""
    for rule, language in product((_ONE_CHOICE, _ONE_CONCLUSION), LANGUAGES):
        text = text.replace(f" {translate(rule, language)}", "")
    return text


def handout_cells(
    tasks: Sequence[Task], stamp: Stamp, title: str, addressee: str, language: str
) -> list[NotebookCell]:
    """The cells of one student's notebook. ``addressee`` is plain text that says whose it is."""
    _check_file_names(tasks)
    introduction = translate(
        "The data in this notebook are yours alone. Run the cell above first: it writes them to "
        "files. Add as many cells as you like, and put each answer in the variable named for it, "
        "in place of the `...`. Give values as computed, without rounding. If an early answer is "
        "wrong, later ones that follow from it still earn their points, if your working is in "
        "this notebook.",
        language,
    )
    if not any(t.variant.names or any(not a.at for a in t.exercise.asked) for t in tasks):
        introduction = translate(
            "Run the cell above first. Add as many cells as you like.", language
        )
    # Here too, for those who delete the data cell.
    note = stamp.edition_note and f"\n\n<!-- {stamp.edition_note} -->"
    cells = [
        code_cell(data_cell_source(stamp, tasks, language), **_FOLDED),
        markdown_cell(f"# {literal(title)}\n\n**{literal(addressee)}**\n\n{introduction}{note}"),
    ]
    forms: list[_Asked] = []
    for task in tasks:
        questions = _Questions(task, language)
        cells += questions.cells()
        forms += questions.forms
    has_placed = any(task.exercise.placed for task in tasks)
    return cells + _closing_cells(forms, language, has_placed)


def statement_cells(task: Task, language: str, worked: bool = False) -> list[NotebookCell]:
    """One exercise's section; if ``worked``, with the author's own text in its named cells."""
    return _Questions(task, language).cells(worked)


def literal(text: str) -> str:
    """Text that Markdown shows as it is."""
    one_line = " ".join(text.split())
    return re.sub(r"[\\`*_\[\]<>&$#|~]", lambda found: f"&#{ord(found[0])};", one_line)


class _Questions:
    """Renders a statement, and keeps track of what it asks for."""

    def __init__(self, task: Task, language: str) -> None:
        self.task, self.language = task, language
        self.forms: list[_Asked] = []
        self._asked = {answer.name for answer in task.exercise.placed}
        self._tested: set[str] = set()
        self._truth: Evaluation = task.solve()

    def cells(self, worked: bool = False) -> list[NotebookCell]:
        exercise, variant = self.task.exercise, self.task.variant
        statement = exercise.statement(self.language)
        names = (*variant.data, *variant.binary, *variant.given)
        text = statement.render({name: self._truth[name] for name in names} | {"ask": self.ask})
        checks = [a for a in exercise.asked if isinstance(a, Check) and a.name not in self._asked]
        if checks:  # their points must be known, wherever the statement is silent
            text += "\n" + self.ask(*(each.name for each in checks), has_blanks=False)
        if forgotten := [each.name for each in exercise.asked if each.name not in self._asked]:
            raise AuthorError(
                f"{statement.path} never asks for {', '.join(forgotten)}. "
                f'Add {{{{ ask("{forgotten[0]}") }}}} where it belongs.'
            )
        cells = markdown_to_cells(f"{section_marker(exercise.id)}\n\n{text.lstrip()}")
        require_named_cells(exercise, cells, self.language)
        if worked:
            fill_in(self._truth, cells)
        head_tests(exercise, cells, self.language)
        for cell in (each for each in cells if each["cell_type"] == "markdown"):
            cell["source"] = with_pictures(cell["source"], statement.pictures)
        return cells

    def ask(self, *names: str, has_blanks: bool = True) -> str:
        exercise = self.task.exercise
        answers = {answer.name: answer for answer in exercise.answers}
        for name in names:
            if name not in answers and name not in exercise.dropped:
                raise AuthorError(f"`{name}` is not an answer. {suggest(name, answers)}")
            if name in answers and answers[name].at:
                raise AuthorError(f"`{name}` is at a cell of its own. Take it out of ask().")
        self._asked.update(names)
        kinds = [kind_of(answers[n], self._truth) for n in names if n not in exercise.dropped]
        ruled = [(kind, kind.rule(self.language)) for kind in kinds]
        variables = {
            name: (name, kind.form, rule)
            for kind, rule in ruled
            for name in (kind.answer.variables if kind.name != "plot" else ())
            if name == kind.answer.name or name not in {*answers, *self._tested}
        }
        self._tested.update(variables)
        self.forms += variables.values()
        if not kinds:
            return ""
        lines = [_listed(exercise, kind, rule, self.language) for kind, rule in ruled]
        code = [answer_marker(exercise.id), *(f"{name} = ..." for name in variables if has_blanks)]
        return "\n".join(["", *lines, "", "```python", *code, "```", ""])


def _listed(exercise: Exercise, kind: Kind, rule: str, language: str) -> str:
    answer = kind.answer
    points = points_text(exercise.points(answer), language)
    if isinstance(answer, Check):  # its docstring is what a student reads when it fails
        return f"- **`{answer.name}`** ({points}): *{rule}*"
    line = f"- **`{answer.name}`** ({points}): {exercise.text(answer, language)} *({rule})*"
    if answer.manual or not isinstance(kind, Decision):
        return line
    once = _ONE_CONCLUSION if exercise.statistics(answer) else _ONE_CHOICE
    return f"{line} {translate(once, language)}"


def _closing_cells(forms: Sequence[_Asked], language: str, has_placed: bool) -> list[NotebookCell]:
    heading = translate("Before you hand in", language)
    return [
        markdown_cell(f"{CLOSING_MARKER}\n\n# {heading}\n\n{_handing_in(language)}"),
        code_cell(_self_check(tuple(forms), language, has_placed), **_FOLDED),
    ]


def _handing_in(language: str) -> str:
    return translate(
        "Restart the kernel and run all cells (in Colab: Runtime, Restart session and run all), "
        "since that is how your notebook is graded. Then save it and hand in the `.ipynb` file.",
        language,
    )


@lru_cache(maxsize=16)
def _self_check(forms: tuple[_Asked, ...], language: str, has_placed: bool) -> str:
    note = translate("This checks the form of your answers, not whether they are right.", language)
    if not forms and has_placed:
        note = translate("This notes the versions of your libraries.", language)
    # It cannot tell whether a named cell has been answered.
    complete = (
        "" if has_placed else translate("Every answer is there, in the right form.", language)
    )
    texts = (
        translate("not answered yet", language),
        translate("not in the form asked for", language),
        f"{complete} {_handing_in(language)}".lstrip(),
    )
    arguments = "".join(f"    {argument!r},\n" for argument in (list(forms), *texts))
    snapshot = snapshot_code([name for name, _, _ in forms], language)
    check = check_code(form[0] for _, form, _ in forms)
    return f"# {note}\n{check}\n\n{snapshot}\n_check(\n{arguments})"


def _check_file_names(tasks: Sequence[Task]) -> None:
    """Two exercises may share a helper, if it is the same one."""
    owners: dict[str, tuple[str, object]] = {}
    for task in tasks:
        exercise = task.exercise
        drawn = ((name, object()) for name in task.variant.file_names)
        for name, content in (*exercise.attachments.items(), *drawn):
            owner, first = owners.setdefault(name.casefold(), (exercise.id, content))
            if first != content:
                raise UserError(
                    f"{owner} and {exercise.id} both hand out {name}. Rename one @data function or "
                    "one file, or put the exercises in different assignments."
                )
