from pathlib import Path

import click

from fitgrade.cli.console import assignment_argument, open_assignment, say, some
from fitgrade.cli.group import cli


@cli.command()
@assignment_argument
@click.option(
    "--to",
    type=click.Choice(["json", "csv", "xlsx", "junit"], case_sensitive=False),
    default="csv",
    show_default=True,
    help="The format.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  [default: standard output]",
)
@click.option(
    "--decimal-comma", is_flag=True, help="Write 8,5 between semicolons, as a Turkish Excel wants."
)
def export(name: str, to: str, output: Path | None, decimal_comma: bool) -> None:
    """Write out the grades. Only a final grade has a score."""
    from fitgrade.cli.summary import stale_warning
    from generator.files import write_whole
    from grader.exports import formats
    from grader.grades import grades, is_stale

    assignment = open_assignment(name)
    everyone = list(grades(assignment))
    content = formats.export(assignment, to, of=everyone, decimal_comma=decimal_comma)
    if output is None and to == "xlsx":
        output = Path(f"{assignment.name}-grades.xlsx")
    if output:
        write_whole(output, content)
        say(f"Wrote {output}.", err=True)
    else:
        click.echo(content, nl=False)
    if open_ids := [
        g.student.id for g in everyone if g.status in ("pending", "unreadable", "failed")
    ]:
        say(f"Handed in, but with no final score yet: {some(open_ids)}.", err=True)
    if stale := sum(is_stale(assignment, each) for each in everyone):
        say(stale_warning(assignment.name, stale), err=True)
