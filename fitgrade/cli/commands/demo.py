from pathlib import Path

import click

from fitgrade.cli.console import near, progress_bar
from fitgrade.cli.group import cli
from fitgrade.terminal import say
from generator.language import LANGUAGES


@cli.command()
@click.argument(
    "folder",
    metavar="[DIR]",
    default="fitgrade-demo",
    type=click.Path(file_okay=False, path_type=Path),
)
@click.option(
    "--lang",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    default="en",
    show_default=True,
    help="The language that students read.",
)
def demo(folder: Path, lang: str) -> None:
    """See it all at once: hand out an assignment to an invented class, and grade their work."""
    from fitgrade.demo import CLASS, run_demo
    from grader.course.generation import notebook_name, release_folder
    from grader.feedback import feedback_path
    from grader.policy import grades

    with progress_bar("Grading") as progress:
        assignment = run_demo(folder, lang, progress)
    say("An invented class got their own notebooks and handed them in. We ran and marked them:\n")
    for member, grade in zip(CLASS, grades(assignment), strict=True):
        score = grade.status if grade.score is None else f"{grade.score:g} / {grade.max_score:g}"
        say(f"  {member.id}  {member.name:18} {score:>12}   {member.story}")
    example = CLASS[2].id
    handout = release_folder(assignment) / example / notebook_name(assignment)
    say("\nOpen these:")
    say(f"  {near(feedback_path(assignment, example))}   feedback that says why")
    say(f"  {near(handout)}   what that student got")
    say(f"\nThen, in {folder}: fitgrade export hw1 --to csv")
