from pathlib import Path
from typing import Any

import click

from fitgrade.cli.console import assignment_argument, near, open_assignment, progress_bar
from fitgrade.cli.engine_options import engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say


@cli.command()
@assignment_argument
@click.option(
    "--rerun",
    "again",
    is_flag=True,
    help="Also run on other data the work that needed no such run, to find typed answers.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  [default: reports/ASSIGNMENT-copies.html]",
)
@engine_options
def copies(name: str, again: bool, output: Path | None, **engine: Any) -> None:
    """Write a page of copy evidence, for staff to judge. It changes no mark."""
    from generator.files import write_whole
    from grader import copying
    from grader.pipeline import EngineChoice
    from grader.term.typed_answers import rerun

    assignment = open_assignment(name)
    if again:
        with progress_bar("Running on fresh data") as progress:
            done = rerun(assignment, EngineChoice(**engine), progress)
        say(f"Ran {counted(done.run, 'notebook')} again: the rest hold no answer as a number.")
        for source, cause in done.failures.items():
            say(f"{source} could not be run again: {cause}", err=True)
    found = copying.copies(assignment)
    output = output or assignment.course.root / "reports" / f"{assignment.name}-copies.html"
    write_whole(output, copying.copies_page(assignment, found))
    flagged = len({finding.student for finding in found.findings})
    say(
        f"{counted(flagged, 'student')} with a classmate's data or numbers, {len(found.typed)} "
        f"with typed answers, {counted(len(found.similar), 'pair')} with similar code."
    )
    say(f"Wrote {near(output)}.")
