from pathlib import Path

import click

from fitgrade.cli.console import say
from fitgrade.cli.group import cli
from generator.language import LANGUAGES


@cli.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--lang",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    default="en",
    show_default=True,
    help="The language that students read.",
)
def init(folder: Path, lang: str) -> None:
    """Start a course, with a first assignment, a sample roster and a new secret."""
    from grader.course.creation import init_course

    init_course(folder, lang)
    say(f"Started a course in {folder}. Its roster holds three invented students. Next:")
    say(f"  cd {folder}")
    say("  fitgrade roster FILE     your class, from a spreadsheet or an LMS export")
    say("  fitgrade generate hw1    a notebook for each student")
