import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from fitgrade.cli.completion import exercise_ids
from fitgrade.cli.engine_options import engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import say
from generator.language import LANGUAGES, translate

if TYPE_CHECKING:
    from generator.bank import Bank
    from grader.authoring.practice import Practice
    from grader.feedback import Feedback

_FILE = click.Path(dir_okay=False, path_type=Path)


@cli.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...", shell_complete=exercise_ids)
@click.option("--seed", metavar="S", help="The same seed gives the same data.  [default: random]")
@click.option(
    "--lang", type=click.Choice(LANGUAGES), default="en", show_default=True, help="The language."
)
@click.option("--output", "-o", type=_FILE, help="The notebook.  [default: ID-SEED.ipynb]")
def practice(ids: tuple[str, ...], seed: str | None, lang: str, output: Path | None) -> None:
    """Write a practice notebook with fresh data. No course is needed.

    `fitgrade exercises` lists the ids, and `fitgrade check` marks the notebook.
    """
    from generator.data_cell import files_beside
    from generator.errors import UserError
    from generator.files import new_file
    from grader.authoring.own_practice import remember
    from grader.authoring.practice import Practice, practice_notebook

    chosen = Practice(ids, seed, lang) if seed else Practice(ids, language=lang)
    text = practice_notebook(_bank(), chosen)
    output = output or Path(f"{ids[0] if len(ids) == 1 else 'practice'}-{chosen.seed}.ipynb")
    if output.exists():
        advice = translate("This file exists, and may hold your work. Name another with -o.", lang)
        raise UserError(f"{output}: {advice}")
    beside = {output.parent / n: each for n, each in files_beside(chosen.tasks(_bank())).items()}
    new = {p: each for p, each in beside.items() if not (p.is_file() and p.read_bytes() == each)}
    for path, content in (new | {output: text.encode()}).items():
        with new_file(path, "usual") as file:
            file.write(content)
    if _has_no_sandbox():
        remember(output, chosen)
    say(translate("Wrote %(file)s. Work in it, save it, then run:", lang, file=output))
    say(f'    fitgrade check "{output}"' if " " in str(output) else f"    fitgrade check {output}")


@cli.command()
@click.argument("notebook", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--solution", is_flag=True, help="Also show the expected values and the working.")
@click.option("--junit", type=_FILE, help="Also write the results as JUnit XML, for CI.")
@engine_options
def check(notebook: Path, solution: bool, junit: Path | None, **engine: Any) -> None:
    """Mark a practice notebook, and write its feedback page beside it.

    Exits with 0 for full marks, 1 for less, and 2 if the notebook cannot be marked. Windows has
    no sandbox: there it asks first, unless `fitgrade practice` wrote that very file.
    """
    from generator.errors import UserError
    from generator.files import write_whole
    from grader.authoring.practice import check_paper, practice_paper
    from grader.execution.model import EngineError
    from grader.feedback import feedback_page
    from grader.pipeline import EngineChoice

    bank = _bank()
    try:
        paper = practice_paper(bank, notebook.read_bytes(), str(notebook))
        own_files = _own_files(notebook, "\n".join(paper.job.cells.values()))
        source = click.get_current_context().get_parameter_source("isolation")
        if _has_no_sandbox() and source is ParameterSource.DEFAULT:
            _require_own(notebook, paper.practice)
            engine["isolation"] = "none"
        with EngineChoice(**engine).open([bank.course] if bank.course else []) as running:
            checked = check_paper(paper, running, own_files)
    except (UserError, EngineError) as error:
        say(f"Error: {error}", err=True)
        raise SystemExit(2) from None
    feedback = checked.feedback(shows_expected=solution)
    _print_marks(feedback)
    pages = {".feedback.html": feedback_page(feedback)}
    if solution:
        pages[".solution.html"] = checked.worked()
    for suffix, page in pages.items():
        write_whole(notebook.with_suffix(suffix), page)
        say(translate("Wrote %(file)s.", feedback.language, file=notebook.with_suffix(suffix)))
    if junit:
        write_whole(junit, checked.junit())
    raise SystemExit(0 if checked.is_all_right else 1)


def _own_files(notebook: Path, code: str) -> dict[str, bytes]:
    """The modules beside it, and the files that its code names, such as a student's readings."""
    beside = (path for path in notebook.parent.glob("[!.]*.*") if path.is_file())
    own = (path for path in beside if path.suffix == ".py" or path.name in code)
    return {path.name: path.read_bytes() for path in own if path != notebook}


def _has_no_sandbox() -> bool:
    return sys.platform == "win32"


def _require_own(notebook: Path, chosen: "Practice") -> None:
    """Raise UserError unless the notebook is the user's own, and so may run unconfined."""
    from generator.errors import UserError
    from grader.authoring.own_practice import was_drawn_here

    if was_drawn_here(notebook, chosen):
        return
    language = chosen.language
    warning = translate(
        "%(file)s was downloaded, moved or drawn elsewhere. Windows has no sandbox, so its code "
        "could read and change all of your files.",
        language,
        file=notebook,
    )
    say(warning, err=True)
    question = translate("Is it your own work? Type y to run it", language)
    with contextlib.suppress(click.Abort):
        if sys.stdin.isatty() and click.confirm(question, err=True):
            return
    advice = translate(
        "It was not run. If it is your own work, add --isolation none. To check someone else's, "
        "run fitgrade inside WSL2.",
        language,
    )
    raise UserError(advice)


def _bank() -> "Bank":
    from generator.bank import Bank
    from grader.course import find_course

    return Bank(find_course(Path.cwd()))


def _print_marks(feedback: "Feedback") -> None:
    from grader.feedback.values import VERDICTS, value_text

    language = feedback.language
    for notice in feedback.notices:
        say(f"! {notice.text}")
    for exercise, title in feedback.exercise_titles.items():
        say(title)
        for mark in (each for each in feedback.marks if each.exercise == exercise):
            earned = "?" if mark.points is None else f"{mark.points:g}"
            verdict = translate(VERDICTS[mark.verdict], language)
            say(f"  {mark.name:22} {verdict:15} {earned} / {mark.max_points:g}")
            for note in filter(None, (mark.diagnosis, *feedback.slip_lines(mark))):
                say(f"      {note}")
            if mark.expected is not None and mark.verdict != "correct":
                say(f"      {translate('Expected', language)}: {value_text(mark.expected)}")
    score = f"{feedback.score:g} / {feedback.max_score:g}"
    say(translate("Score: %(score)s", language, score=score))
