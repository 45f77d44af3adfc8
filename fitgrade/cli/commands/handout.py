"""``fitgrade handout``"""

from typing import TYPE_CHECKING, Any

import click

from fitgrade.cli.console import assignment_argument, near, open_assignment
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say, some

if TYPE_CHECKING:
    from grader.course import Assignment


@cli.command()
@assignment_argument
@click.option(
    "--to",
    required=True,
    type=click.Choice(["site", "moodle", "canvas", "brightspace"], case_sensitive=False),
    help="A static site, or an LMS's zip. Canvas's and Brightspace's carry only feedback.",
)
@click.option(
    "--feedback/--no-feedback",
    default=None,
    help="The feedback, and worked solutions once released. A site remembers this.",
)
@click.option("--url", help="The address at which the site will be. It is remembered.")
@click.option(
    "--new-link", multiple=True, metavar="STUDENT", help="Replace this student's link to the site."
)
@click.option(
    "--early", is_flag=True, help="Pack notebooks before they open. You upload them when they do."
)
def handout(name: str, to: str, url: str | None, new_link: tuple[str, ...], **what: Any) -> None:
    """Pack each student's own notebook, or later their feedback, in lms/ASSIGNMENT/."""
    if to != "site" and (url or new_link):
        raise click.UsageError("--url and --new-link go with --to site.")
    assignment = open_assignment(name)
    if to == "site":
        _site(assignment, url, new_link, **what)
    else:
        _zip(assignment, to, **what)


def _site(
    assignment: "Assignment", url: str | None, new_link: tuple[str, ...], **what: Any
) -> None:
    from fitgrade.lms.outbox import LeftOut
    from fitgrade.lms.site import write_site
    from grader.roster import find_student

    left_out, leaked = LeftOut(), [find_student(assignment.students, each) for each in new_link]
    site = write_site(assignment, left_out, url=url, replace=leaked, **what)
    pages = counted(site.students, "page")
    say(f"Wrote {near(site.folder)}: {pages}, {site.with_feedback} with feedback.")
    for line in left_out.lines():
        say(line)
    say("Copy that folder, and no other, to your web server, deleting what it no longer holds.")
    say(f"The links are in {near(site.table)}, for a mail merge. Keep that file to yourself.")
    if site.new_links:
        say(f"New links, still to be sent: {some(site.new_links)}.")
    if not site.url:
        say("They lack the site's address. Run this again with --url https://…")


def _zip(assignment: "Assignment", lms: str, feedback: bool | None, early: bool) -> None:
    from fitgrade.lms import moodle, zips
    from fitgrade.lms.outbox import LeftOut, outbox

    left_out = LeftOut()
    path = outbox(assignment) / f"{lms}-{'feedback' if feedback else 'notebooks'}.zip"
    count = zips.write_feedback_zip(
        path, assignment, lms, left_out, feedback=bool(feedback), early=early
    )
    say(f"Wrote {near(path)}, for {counted(count, 'student')}.")
    for line in left_out.lines():
        say(line)
    if lms != "moodle":
        say(zips.UPLOAD[lms])
    else:
        say(moodle.UPLOAD_ORDER if feedback else f"{moodle.SETTINGS}\n{moodle.UPLOAD_NOTEBOOKS}")
