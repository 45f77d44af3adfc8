from typing import TYPE_CHECKING, Any

import click

from fitgrade.cli.engine_options import engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import say

if TYPE_CHECKING:
    from fitgrade.web.site import Site


@cli.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    metavar="N",
    help="The port to listen on; 0 picks a free one.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--url", help="The address that people type, such as https://grades.example.edu.")
@engine_options
def serve(port: int, host: str, url: str | None, **engine: Any) -> None:
    """Run the course's site: the students' portal and the marking desk.

    It prints the instructor's sign-in link. `fitgrade links` makes everyone else's.
    """
    import getpass
    import os

    from fitgrade.web import server
    from grader.course import open_course
    from grader.pipeline import EngineChoice

    instructor = os.environ.get("FITGRADE_USER") or getpass.getuser()
    server.serve(open_course(), host, port, url, EngineChoice(**engine), instructor, _announce)


def _announce(site: "Site", link: str) -> None:
    address = site.address
    for warning in (*site.engine.shortfalls, *site.problems.values()):
        say(warning, err=True)
    if not (address.is_secure or address.is_local):
        say("Without https, others on the network can read links and grades.", err=True)
    say(f"{site.course.title} is at {address.url}. Ctrl+C stops it.")
    say(f"Sign in as the instructor, within the hour: {link}")
