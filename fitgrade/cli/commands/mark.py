import sys
from pathlib import Path
from typing import Literal

import click

from fitgrade.cli.commands._term import (
    attempt_option,
    changing,
    find_grade,
    read_points,
    why_option,
)
from fitgrade.cli.console import assignment_argument, near, open_assignment
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say


@cli.command()
@assignment_argument
@click.argument("student")
@click.argument("words", nargs=-1, metavar="[ANSWER] [POINTS]")
@click.option("--comment", metavar="TEXT", help="What the student reads. '' removes it.")
@click.option("--clear", is_flag=True, help="Withdraw the points that were given by hand.")
@attempt_option
@why_option
def mark(
    name: str,
    student: str,
    words: tuple[str, ...],
    comment: str | None,
    clear: bool,
    attempt: int | None,
    why: str,
) -> None:
    """Give POINTS for one ANSWER by hand, or with no ANSWER set the whole score.

    \b
      fitgrade mark hw1 007 z 1 --why "right, but named zz"
      fitgrade mark hw1 007 slope --comment "Mind the units."
      fitgrade mark hw1 007 18.5 --why "oral exam"
      fitgrade mark hw1 007 z --clear

    To mark many answers, see `fitgrade sheets`.
    """
    from grader.policy.decisions import find_attempt

    answer, points = _answer_and_points(words)
    if points is None and comment is None and not clear:
        raise click.UsageError("Give POINTS, --comment or --clear.")
    if clear and points is not None:
        raise click.UsageError("Give either POINTS or --clear.")
    if attempt and not answer:
        raise click.UsageError(
            "--attempt goes with an ANSWER: a total is for the whole assignment."
        )
    with changing(name, student, why) as (decisions, grade):
        if answer and (clear or points is not None):
            decisions.mark(find_attempt(grade, attempt), answer, points)
        elif clear or points is not None:
            decisions.total(grade, points)
        if comment is not None:
            decisions.comment(grade, comment, answer)


def _answer_and_points(words: tuple[str, ...]) -> tuple[str, float | None]:
    if len(words) > 2:
        raise click.UsageError("Too many words. Put a name with spaces between quotes.")
    if len(words) == 2:
        return words[0], read_points(words[1])
    if words and not any(letter.isalpha() for letter in words[0]):
        return "", read_points(words[0])
    return "".join(words), None


@cli.command()
@assignment_argument
@click.option("--ta", "markers", multiple=True, metavar="NAME", help="A marker. Repeat for each.")
@click.option(
    "--answer",
    "answers",
    multiple=True,
    metavar="ANSWER",
    help="This answer of everyone.  [default: all that wait for a person]",
)
@click.option(
    "--to",
    type=click.Choice(["xlsx", "csv"], case_sensitive=False),
    default="xlsx",
    show_default=True,
    help="The format.",
)
@click.option(
    "--output",
    "-o",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to.  [default: reports/sheets]",
)
def sheets(
    name: str,
    markers: tuple[str, ...],
    answers: tuple[str, ...],
    to: Literal["xlsx", "csv"],
    output: Path | None,
) -> None:
    """Write a spreadsheet of answers to mark for each TA. `import-marks` takes them back."""
    from grader.term.sheets_out import write_sheets

    assignment = open_assignment(name)
    folder = output or assignment.course.root / "reports" / "sheets"
    written = write_sheets(assignment, folder, markers, answers, to)
    for path, rows in written.items():
        say(f"{near(path)}: {counted(rows, 'answer')}")
    if written:
        say(f"Have `points` and `comment` filled in. Then: fitgrade import-marks {name} FILE...")
    else:
        say("No answer waits for a person. To look over one that is marked, name it: --answer.")


@cli.command("import-marks")
@assignment_argument
@click.argument("files", nargs=-1, required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Only say what would be entered.")
@click.option("--overwrite", is_flag=True, help="Replace marks changed since a sheet went out.")
@why_option
def import_marks(
    name: str, files: tuple[Path, ...], dry_run: bool, overwrite: bool, why: str
) -> None:
    """Enter the points and comments of sheets that `fitgrade sheets` wrote.

    A row in conflict is reported and left out, and the command then exits with 1. Importing a
    sheet again does no harm.
    """
    from grader.term import sheets_in
    from grader.term.sheets_out import to_mark

    assignment = open_assignment(name)
    returned = sheets_in.import_marks(assignment, files, why, overwrite=overwrite, dry_run=dry_run)
    say(
        f"{'Would enter' if dry_run else 'Entered'} {counted(returned.entered, 'answer')}; "
        f"{counted(returned.unchanged, 'row')} had nothing new."
    )
    if not dry_run and (waiting := len(to_mark(assignment))):
        say(f"Still to mark: {counted(waiting, 'answer')}.")
    if returned.conflicts:
        say(f"\nNot entered ({len(returned.conflicts)}):")
        say("\n".join(f"  {each}" for each in returned.conflicts))
        sys.exit(1)


@cli.command()
@assignment_argument
@click.argument("student", required=False)
def history(name: str, student: str | None) -> None:
    """List every decision and change of mark, with who made it, when and why."""
    from grader.term import history as journal

    assignment = open_assignment(name)
    chosen = find_grade(assignment, student, of_anyone=True).student if student else None
    events = journal.history(assignment, chosen)
    for event in events:
        reason = f"  ({event.why})" if event.why else ""
        whom = event.student or "all"
        say(f"{event.at:%Y-%m-%d %H:%M}  {event.who}  {whom}  {event.what}{reason}")
    if not events:
        say("Nothing has been decided or changed yet.")
