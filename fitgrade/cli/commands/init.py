from pathlib import Path

import click

from fitgrade.cli.commands.bundle import HOSTS, announce_staff_workflow
from fitgrade.cli.group import cli
from fitgrade.terminal import say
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
@click.option(
    "--ci",
    "host",
    type=HOSTS,
    help="Add a workflow that vets and grades. For an existing course: `fitgrade ci add`.",
)
def init(folder: Path, lang: str, host: str | None) -> None:
    """Start a course, with a first assignment, a sample roster and a new secret."""
    from grader.course.creation import init_course

    course = init_course(folder, lang)
    if host:
        from fitgrade.lms.ci.setup import add_staff_workflow

        announce_staff_workflow(add_staff_workflow(course, host))
    say(f"Started a course in {folder}. Its roster holds three invented students.")
    say(f"Its deadlines are in the time zone {course.timezone}, set in course.toml. Next:")
    say(f"  cd {folder}")
    say("  fitgrade roster FILE     your class, from a spreadsheet or an LMS export")
    say("  fitgrade generate hw1    a notebook for each student")
