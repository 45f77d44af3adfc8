from pathlib import Path
from typing import TYPE_CHECKING

import click

from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say
from generator.errors import UserError

if TYPE_CHECKING:
    from fitgrade.web.address import Address
    from grader.course import Course


@cli.command()
@click.argument("who", nargs=-1, metavar="[STUDENT]...")
@click.option("--ta", metavar="NAME", help="Print a link for a teaching assistant.")
@click.option("--instructor", metavar="NAME", help="Print a link for an instructor.")
@click.option("--revoke", is_flag=True, help="End the links and sessions of these people.")
@click.option("--revoke-all", is_flag=True, help="End every link and session, the staff's too.")
@click.option("--list", "listing", is_flag=True, help="Say who has a link or a session.")
@click.option("--url", help="The site's address.  [default: where it was last served]")
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .csv or .xlsx outside the course.  [default: standard output]",
)
def links(
    who: tuple[str, ...],
    ta: str | None,
    instructor: str | None,
    revoke: bool,
    revoke_all: bool,
    listing: bool,
    url: str | None,
    output: Path | None,
) -> None:
    """Make private sign-in links for the site, as a table for a mail merge.

    Alone, it makes one for each student who has none. A link is shown once and never stored;
    name a STUDENT to make them another. With --revoke, staff can be named too.
    """
    from fitgrade.web.address import Address
    from fitgrade.web.links import last_address, make_link
    from fitgrade.web.people import Person
    from grader.course import open_course
    from grader.course.gradebook import access

    modes = (ta is not None, instructor is not None, revoke_all, listing, bool(who or output))
    if sum(modes) > 1 or (revoke and (output or not who)):
        raise click.UsageError("Do one thing at a time. --revoke takes the people's names or ids.")
    course = open_course()
    database = course.gradebook.database
    if listing:
        return _list(course)
    if revoke_all:
        access.revoke_all(database)
        return say("Ended the links and sessions of everyone.")
    if revoke:
        return _revoke(course, who)
    address = Address.parse(url) if url else last_address(database)
    if address.is_local:
        say(f"{address.url} can be reached only from this machine. See --url.", err=True)
    if ta is None and instructor is None:
        return _write_table(course, address, who, output)
    if not (name := " ".join((ta or instructor or "").split())):
        raise click.UsageError("Give a name: their decisions are recorded under it.")
    return say(make_link(database, address, Person("ta" if ta else "instructor", name)))


def _write_table(
    course: "Course", address: "Address", who: tuple[str, ...], output: Path | None
) -> None:
    from fitgrade.web.links import link_rows
    from fitgrade.web.people import without_link
    from generator.files import write_whole
    from grader.formats.spreadsheets import csv_bytes, xlsx_bytes
    from grader.roster import find_student

    students = [find_student(course.students, text) for text in who] or without_link(course)
    if left := [each.id for each in students if not each.active]:
        raise UserError(f"{', '.join(left)} has left the course, and cannot sign in.")
    if not students:
        return say("Every student has a link. Name one to make them another.", err=True)
    if output and output.resolve().is_relative_to(course.root.resolve()):
        raise UserError(
            f"{output} is in the course's folder, where git and backups would take it up, and its "
            f"links sign anyone in. Name a file outside, as in -o ~/{output.name}"
        )
    if output and output.exists():
        raise UserError(f"{output} exists, and its links cannot be shown again. Name another file.")
    with course.gradebook.transaction():  # no link holds unless its table was written
        rows = link_rows(course, address, students)
        if output is None:
            click.echo(csv_bytes(rows), nl=False)
        elif output.suffix.lower() == ".xlsx":
            write_whole(output, xlsx_bytes({"links": rows}))
        else:
            write_whole(output, csv_bytes(rows))
    made = counted(len(students), "link")
    return say(f"Made {made}. Send each to its student alone, then delete the table.", err=True)


def _revoke(course: "Course", who: tuple[str, ...]) -> None:
    from fitgrade.web.people import find_people
    from grader.course.gradebook.access import revoke

    database = course.gradebook.database
    with database.transaction():
        people = [p for text in who for p in find_people(course, text)]
        for person in people:
            revoke(database, person)
    named = ", ".join(f"{each.subject} ({each.role})" for each in people)
    say(f"Ended the links and sessions of {named}.")


def _list(course: "Course") -> None:
    from fitgrade.web.people import without_link
    from grader.course.gradebook.access import with_access

    people = with_access(course.gradebook.database)
    for role, name in sorted((each.role, each.subject) for each in people if each.is_staff):
        say(f"{role}: {name}")
    students = counted(sum(not each.is_staff for each in people), "student")
    say(f"{students} with a link or a session; {len(without_link(course))} without a link.")
