from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fitgrade.cli.console import assignment_argument, near, open_assignment
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say, some

if TYPE_CHECKING:
    from grader.course import Assignment

_BY_SUFFIX = {".json": "json", ".csv": "csv", ".xlsx": "xlsx", ".xml": "junit"}
_PLAIN = tuple(_BY_SUFFIX.values())
_LMS = ("canvas", "moodle", "blackboard", "brightspace")


@cli.command()
@assignment_argument
@click.option(
    "--to",
    type=click.Choice([*_PLAIN, *_LMS], case_sensitive=False),
    help="The format, or the LMS whose --template is to be filled in.  "
    "[default: as the name after -o ends, or csv]",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  "
    "[default: standard output; xlsx in reports/; for an LMS, in lms/ASSIGNMENT/]",
)
@click.option(
    "--decimal-comma", is_flag=True, help="Write 8,5 between semicolons, as a Turkish Excel wants."
)
@click.option(
    "--template",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The LMS's own gradebook export, or Moodle's grading worksheet. It is not changed.",
)
@click.option(
    "--column",
    metavar="NAME",
    help="The template's column.  [default: the assignment's name or title]",
)
@click.option(
    "--out-of",
    type=click.FloatRange(0, 1e6, min_open=True),
    metavar="POINTS",
    help="The column's maximum, if the template does not say.",
)
@click.option(
    "--hidden",
    is_flag=True,
    help="Students cannot see the column, so an exam's scores may go in before its release.",
)
def export(
    name: str,
    to: str | None,
    output: Path | None,
    decimal_comma: bool,
    template: Path | None,
    **filling: Any,
) -> None:
    """Write out the grades, or fill them into an LMS's file. Only a final grade has a score."""
    from fitgrade.summary import stale_warning
    from grader.policy import grades, is_stale

    if to not in _LMS and (template or any(filling.values())):
        raise click.UsageError(f"Say which LMS the template is from: --to {'|'.join(_LMS)}.")
    to = _format(to, output)
    if to in _LMS and not template:
        raise click.UsageError(f"Export the grades from {to.title()}, and give that as --template.")
    if template and decimal_comma:
        raise click.UsageError("Numbers are written as in the template. Leave out --decimal-comma.")
    assignment = open_assignment(name)
    if template:
        _fill(assignment, to, template, output, filling)
    else:
        _write(assignment, to, output, decimal_comma)
    if stale := sum(is_stale(assignment, each) for each in grades(assignment)):
        say(stale_warning(assignment.name, stale), err=True)


def _format(to: str | None, output: Path | None) -> str:
    """A spreadsheet program goes by a file's name, so the content must agree with it."""
    if output is None or to in _LMS:
        return to or "csv"
    named = _BY_SUFFIX.get(output.suffix.lower())
    if to and named and to != named:
        raise click.UsageError(f"{output} is no name for a {to} file. Change -o or --to.")
    if chosen := to or named:
        return chosen
    raise click.UsageError(f"End the name {output} in {', '.join(_BY_SUFFIX)}, or give --to.")


def _write(assignment: "Assignment", to: str, output: Path | None, decimal_comma: bool) -> None:
    from generator.files import write_whole
    from grader.policy import grades
    from grader.policy.model import UNSETTLED
    from grader.term.exports import formats

    everyone = list(grades(assignment))
    content = formats.export(assignment, to, of=everyone, decimal_comma=decimal_comma)
    if output is None and to == "xlsx":
        output = assignment.course.root / "reports" / f"{assignment.name}-grades.xlsx"
    if output:
        write_whole(output, content)
        say(f"Wrote {near(output)}.", err=True)
    else:
        click.echo(content, nl=False)
    if open_ids := [g.student.id for g in everyone if g.status in UNSETTLED]:
        say(f"Handed in, but with no final score yet: {some(open_ids)}.", err=True)


def _fill(
    assignment: "Assignment", lms: str, template: Path, output: Path | None, how: dict[str, Any]
) -> None:
    from fitgrade.lms import moodle
    from fitgrade.lms.gradebooks import fill_template
    from fitgrade.lms.outbox import outbox
    from generator.errors import UserError
    from generator.files import write_whole

    filled = fill_template(assignment, lms, template, **how)
    output = output or outbox(assignment) / f"{lms}-grades{filled.suffix}"
    if output.exists() and output.samefile(template):
        raise UserError(f"{output} is the template, which is never overwritten. Give another -o.")
    write_whole(output, filled.content)
    count = counted(len(filled.grades), "grade")
    say(f"Wrote {near(output)}: {count} under {filled.column!r}, out of {filled.maximum:g}.")
    if filled.replaced:
        say(f"It replaces grades that {lms.title()} has: {', '.join(filled.replaced)}.")
    for line in (*filled.notes, *filled.left_out.lines()):
        say(line)
    late = [each.student.id for each in filled.grades if each.counted and each.counted.penalty]
    if lms == "canvas" and late:
        say(f"Our late penalty is in the grades of {some(late)}. Keep Canvas's late policy off.")
    say(
        moodle.UPLOAD_ORDER
        if lms == "moodle"
        else "Import it before anyone changes a grade: its other columns are as you exported them."
    )
