import os
import shlex
from pathlib import Path

import click

from fitgrade.cli.console import near
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say, some

_file = click.Path(dir_okay=False, path_type=Path)
_folder_argument = click.argument(
    "folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path)
)


@cli.command()
@click.option("--output", "-o", type=_file, help="The file to write.  [default: in backups/]")
def backup(output: Path | None) -> None:
    """Write the whole course to one zip file. Others may go on grading meanwhile."""
    from grader.course import open_course
    from grader.term.backup import back_up

    path = back_up(open_course(), output)
    say(
        f"Wrote {near(path)}. Keep a copy elsewhere, privately: it holds the secret and all grades."
    )
    if os.environ.get("FITGRADE_SECRET"):
        say("FITGRADE_SECRET is set, and its value is not in the backup. Keep that too.")


@cli.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_folder_argument
def restore(file: Path, folder: Path) -> None:
    """Unpack a backup into DIR, a new or empty folder.

    No sign-in link, session or static-site link comes back, since some may have been revoked.
    """
    from grader.term import backup as archives

    ended = archives.restore(file, folder)
    say(f"Restored the course in {folder}. Nobody is signed in.")
    if ended.has_lti:
        say("Nobody comes in from an LMS until you run: fitgrade lti new-key")
    if ended.people or ended.sites:
        say("Links are not restored, since some may have been revoked. Make and send new ones:")
    if students := sum(not each.is_staff for each in ended.people):
        say(f"  fitgrade links -o FILE    # {counted(students, 'student')} had one")
    for role, name in sorted((each.role, each.subject) for each in ended.people if each.is_staff):
        say(f"  fitgrade links --{role} {shlex.quote(name)}")
    for name in ended.sites:
        say(f"  fitgrade handout {name} --to site    # then replace the site on your web server")


@cli.command("new-term")
@_folder_argument
def new_term(folder: Path) -> None:
    """Start next term in DIR: this course's material, a fresh secret and an empty roster."""
    from grader.course.folder import open_material
    from grader.term import new_term as starting

    started = starting.new_term(open_material(), folder)
    say(f"Started {folder}. There, add the students: fitgrade roster FILE")
    if started.retired:
        say(f"Commented out, for you to set anew: {some(started.retired, 100)}.")
    say("Left out:")
    for reason, paths in started.left_out.items():
        say(f"  {reason}: {', '.join(map(str, paths))}")
    for path in started.doubtful:
        say(f"Copied {path}, since a solution names it. Check it: it looks like a class list.")


@cli.command()
@click.option(
    "--output", "-o", type=_file, help="A .xlsx or .csv file.  [default: standard output]"
)
@click.option("--missing-as-zero", is_flag=True, help="No more is expected where nothing came.")
@click.option(
    "--decimal-comma", is_flag=True, help="Write 8,5 between semicolons, as a Turkish Excel wants."
)
def totals(output: Path | None, missing_as_zero: bool, decimal_comma: bool) -> None:
    """Write each student's total over the assignments handed out. Only a final one is given."""
    from generator.files import write_whole
    from grader.course import open_course
    from grader.formats.spreadsheets import csv_bytes, xlsx_bytes
    from grader.term.totals import handed_out, term_totals, total_rows

    suffix = output.suffix.lower() if output else ".csv"
    if suffix not in (".csv", ".xlsx"):
        raise click.BadParameter("the file's name must end in .xlsx or .csv.", param_hint="-o")
    course = open_course()
    assignments = handed_out(course)
    names = [each.name for each in assignments]
    everyone = term_totals(course, assignments, missing_as_zero)
    rows = total_rows(everyone, names)
    content = (
        xlsx_bytes({"totals": rows})
        if suffix == ".xlsx"
        else csv_bytes(rows, decimal_comma=decimal_comma)
    )
    if output:
        write_whole(output, content)
        say(f"Wrote {output}.", err=True)
    else:
        click.echo(content, nl=False)
    if unsettled := [each.student.id for each in everyone if each.score is None]:
        count = counted(len(unsettled), "total")
        say(f"{count} not final, and left empty: {some(unsettled)}. See `not_final`.", err=True)
    if later := [name for name in course.assignment_names() if name not in names]:
        say(f"Not handed out, so not counted: {some(later)}.", err=True)
    for name in sorted(set(course.gradebook.submissions.assignments()) - set(names)):
        say(
            f"Work on {name} is stored, but not counted: assignments/{name}.toml is gone.", err=True
        )
