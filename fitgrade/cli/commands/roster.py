"""``fitgrade roster``"""

from pathlib import Path

import click

from fitgrade.cli.completion import assignment_names
from fitgrade.cli.console import say
from fitgrade.cli.group import cli


@cli.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--assignment",
    metavar="NAME",
    shell_complete=assignment_names,
    help="The assignment that a Moodle grading worksheet is for. "
    "Its participant numbers and submission times are kept.",
)
def roster(file: Path, assignment: str | None) -> None:
    """Add students and their LMS ids to roster.csv.

    FILE is a class list (CSV, TSV or xlsx), a gradebook export from Canvas, Blackboard or
    Brightspace, or a Moodle grading worksheet. Nobody is removed, apart from the sample roster's
    invented students. Rows that conflict with the roster are listed and left out.
    """
    from fitgrade.lms import moodle
    from grader.course import open_course
    from grader.roster.importing import import_roster
    from grader.roster.moodle import read_worksheet

    course = open_course(Path.cwd())
    name = course.assignment(assignment).name if assignment else None
    imported = import_roster(file, course.root / "roster.csv", name)
    say("\n".join(imported.report()))
    if name and imported.lms == "Moodle":
        updated = open_course(course.root).assignment(name)
        say("\n".join(moodle.take_on(updated, read_worksheet(file), times=True)))
