from pathlib import Path
from typing import Any

import click

from fitgrade.cli.console import near
from fitgrade.cli.engine_options import engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import say


@cli.command()
@click.argument("exercise_id", metavar="ID")
@click.option(
    "--from",
    "source",
    metavar="ID-OR-NOTEBOOK",
    help="Copy this exercise, or make the draft from this notebook, which is run.",
)
@engine_options
def new(exercise_id: str, source: str | None, **engine: Any) -> None:
    """Start an exercise of your own in this course. No file is overwritten."""
    from grader.authoring import drafts
    from grader.authoring.vetting import languages_read
    from grader.course import open_course
    from grader.pipeline import EngineChoice

    course = open_course()
    drafts.check_free(course.root, exercise_id, source)
    if source is None:
        draft = drafts.blank_draft(exercise_id, languages_read(course))
    elif source.lower().endswith(".ipynb") or Path(source).is_file():
        with EngineChoice(**engine).open([course.root]) as running:
            draft = drafts.notebook_draft(exercise_id, Path(source), running, course.language(None))
    else:
        draft = drafts.copied_draft(exercise_id, course.bank, source)
    for path in drafts.write_draft(course.root, draft):
        say(f"Wrote {near(path)}")
    for note in draft.notes:
        say(f"- {note}")
    say(f"Edit, then: fitgrade preview {exercise_id}, and fitgrade vet {exercise_id}")
    say(f'To set it, write exercises = ["{exercise_id}"] in a file such as assignments/hw2.toml.')
