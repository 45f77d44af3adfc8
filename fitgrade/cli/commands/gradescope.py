from pathlib import Path
from typing import Any

import click

from fitgrade.cli.console import (
    assignment_argument,
    near,
    open_assignment,
    progress_bar,
    say_environments_stay,
)
from fitgrade.cli.engine_options import engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say, some


@cli.command()
@assignment_argument
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The zip to write.  [default: reports/ASSIGNMENT-autograder.zip]",
)
@click.option(
    "--minutes",
    type=click.IntRange(10, 40),
    default=10,
    show_default=True,
    help="The timeout that you set on Gradescope.",
)
@click.option(
    "--memory",
    type=click.FloatRange(0.75, 64),
    default=0.75,
    show_default=True,
    metavar="GB",
    help="The container's memory that you set on Gradescope.",
)
def gradescope(name: str, output: Path | None, minutes: int, memory: float) -> None:
    """Build the autograder zip for Gradescope. It holds the solutions: never share it.

    Build and upload it again after a change of the roster, a solution, a setting or a release.
    """
    from fitgrade.lms.gradescope.container import Container
    from fitgrade.lms.gradescope.package import autograder_zip
    from generator.files import write_whole
    from grader.term.edition_status import waiting_edit

    assignment = open_assignment(name)
    output = output or assignment.course.root / "reports" / f"{assignment.name}-autograder.zip"
    write_whole(output, autograder_zip(assignment, Container(minutes, int(1024 * memory))))
    say(f"Wrote {near(output)}, for {counted(len(assignment.students), 'student')}. Next:")
    say(f"  1. Make a programming assignment on Gradescope, of {assignment.max_score:g} points.")
    say("  2. Upload the zip as its autograder, and test that with a notebook from release/.")
    say(f"  3. Give each student their notebook: fitgrade handout {assignment.name} --to site")
    say(f"  4. Later, export the submissions: fitgrade gradescope-import {assignment.name} FILE")
    if lacking := [student.id for student in assignment.students if not student.email]:
        say(f"With no e-mail in the roster, these need their id on Gradescope: {some(lacking)}.")
    say_environments_stay(assignment, "Gradescope", "`fitgrade gradescope-import` grades it here.")
    if edit := waiting_edit(assignment):
        say(edit, err=True)


@cli.command("gradescope-import")
@assignment_argument
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@engine_options
def gradescope_import(name: str, path: Path, **engine: Any) -> None:
    """Take Gradescope's export of submissions into the gradebook, and grade it here."""
    from fitgrade.cli.commands.grade import print_summary
    from fitgrade.lms.gradescope.importing import differences, import_export
    from grader import pipeline

    assignment = open_assignment(name)
    imported = import_export(assignment, path)
    with progress_bar("Grading") as progress:
        pipeline.grade(assignment, using=pipeline.EngineChoice(**engine), progress=progress)
    say(f"Took in {counted(imported.received, 'new submission')}.")
    print_summary(assignment)
    if lines := list(differences(assignment, imported)):
        say("\nScores that differ:\n" + "\n".join(f"  {line}" for line in lines))
