"""``fitgrade roster``, and the commands that settle who is who in it."""

from pathlib import Path

import click

from fitgrade.cli.completion import assignment_names
from fitgrade.cli.console import near
from fitgrade.cli.group import cli
from fitgrade.terminal import say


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
    course.students  # noqa: B018 - refused if the import has changed who is who
    if name and imported.lms == "Moodle":
        say("\n".join(moodle.take_on(course.assignment(name), read_worksheet(file), times=True)))


@cli.command()
@click.argument("old")
@click.argument("new")
@click.option(
    "--keep-row", is_flag=True, help="Move only the records. OLD's row stays, and starts afresh."
)
def rename(old: str, new: str, keep_row: bool) -> None:
    """Give the student with the id OLD the id NEW, with their data, work, grades and links.

    Run it before or after you edit roster.csv. If OLD has gone to another person, give a spare id
    as NEW: the old records move there, and the newcomer starts afresh.
    """
    from grader.course import open_course, renaming
    from grader.roster.search import describe

    done = renaming.rename(open_course(), old, new, keep_row=keep_row)
    for was, now in done.moves:
        left = "" if now.active else ", listed in roster.csv as not active"
        say(f"{describe([was])} is now {now.id}{left}.")
    for path in done.edited:
        say(f"Changed `students` in {near(path)} to match.")
    for path in done.unedited:
        say(f"Could not change {near(path)}. If its `students` has the old id, write the new one.")


@cli.command()
@click.argument("student")
def confirm(student: str) -> None:
    """Say that STUDENT's row in roster.csv is right, after it was refused.

    Use it when one person has a new name and a new e-mail, or when two people share an e-mail or
    an LMS id. What is stored under the row's id stays theirs, and nothing is moved.
    """
    from grader.course import open_course, renaming
    from grader.roster.search import describe

    row = renaming.confirm(open_course(), student)
    say(f"Confirmed {describe([row])}. What is stored under that id is theirs.")
