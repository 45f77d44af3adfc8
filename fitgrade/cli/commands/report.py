from pathlib import Path

import click

from fitgrade.cli.console import assignment_argument, near, open_assignment
from fitgrade.cli.group import cli
from fitgrade.terminal import say


@cli.command()
@assignment_argument
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  [default: reports/ASSIGNMENT.html]",
)
def report(name: str, output: Path | None) -> None:
    """Write one page on the class: scores, hard answers, mistakes and doubtful solutions."""
    from fitgrade.summary import headline, stale_warning
    from generator.files import write_whole
    from grader.report import report, report_page

    assignment = open_assignment(name)
    found = report(assignment)
    output = output or assignment.course.root / "reports" / f"{assignment.name}.html"
    write_whole(output, report_page(assignment, found))
    say(headline(assignment, found.overview))
    for doubt in found.doubts:
        say(f"Check the solution of {doubt.key}: {doubt.missed} of {doubt.tried} disagree with it.")
    if found.overview.stale:
        say(stale_warning(assignment.name, found.overview.stale))
    say(f"Wrote {near(output)}.")
