import click

from fitgrade.cli.commands._term import (
    attempt_option,
    changing,
    read_moment,
    why_option,
)
from fitgrade.cli.console import assignment_argument, near
from fitgrade.cli.group import cli
from fitgrade.terminal import say


@cli.command()
@assignment_argument
@click.argument("student")
@click.argument("until", nargs=-1)
@click.option("--days", type=click.IntRange(1, 366), help="This many days after the deadline.")
@click.option("--undo", is_flag=True, help="Withdraw the extension.")
@why_option
def extend(
    name: str, student: str, until: tuple[str, ...], days: int | None, undo: bool, why: str
) -> None:
    """Give STUDENT, and their team, until UNTIL, such as 2027-03-16 17:00.

    A date alone means that day's end. Any late penalty follows at once.
    """
    from datetime import timedelta

    from generator.errors import UserError
    from grader.policy import released

    if sum(map(bool, (until, days, undo))) != 1:
        raise click.UsageError("Give one of UNTIL, --days and --undo.")
    moment = read_moment(" ".join(until)) if until else None
    with changing(name, student, why) as (decisions, grade):
        assignment = decisions.assignment
        if days and assignment.due:
            moment = assignment.due + timedelta(days)
        elif days:
            raise UserError(f"{assignment.path} has no `due` to count days from. Add one.")
        decisions.extend(grade.student, moment)
    if moment:
        say(f"Extended until {assignment.course.clock(moment)}.")
        if released(assignment).solutions:
            say(f"The solutions are out. For new data: fitgrade redraw {name} {grade.student.id}")


@cli.command()
@assignment_argument
@click.argument("student")
@click.option("--undo", is_flag=True, help="Count the assignment for them again.")
@why_option
def excuse(name: str, student: str, undo: bool, why: str) -> None:
    """Leave the assignment out of STUDENT's total. Their work is kept."""
    with changing(name, student, why) as (decisions, grade):
        decisions.excuse(grade.student, not undo)


@cli.command("handed-in")
@assignment_argument
@click.argument("student")
@click.argument("when", nargs=-1)
@attempt_option
@click.option("--undo", is_flag=True, help="Go back to the time that came with the file.")
@why_option
def handed_in(
    name: str, student: str, when: tuple[str, ...], attempt: int | None, undo: bool, why: str
) -> None:
    """Say WHEN an attempt was handed in, such as 2027-03-15 09:30.

    Use it where the file does not say, or says so wrongly. A date alone means that day's start.
    """
    from grader.policy.decisions import find_attempt

    if bool(when) == undo:
        raise click.UsageError("Give either WHEN or --undo.")
    moment = read_moment(" ".join(when), day_ends=False) if when else None
    with changing(name, student, why) as (decisions, grade):
        decisions.handed_in(find_attempt(grade, attempt), moment)


@cli.command()
@assignment_argument
@click.argument("student")
@click.argument("attempt", required=False, type=click.IntRange(1), metavar="[N]")
@click.option("--undo", is_flag=True, help="Let the rules say which counts again.")
@why_option
def choose(name: str, student: str, attempt: int | None, undo: bool, why: str) -> None:
    """Count STUDENT's attempt N in place of all that have come so far.

    Its late penalty stays. `fitgrade show` lists the attempts.
    """
    from grader.policy.decisions import find_attempt

    if bool(attempt) == undo:
        raise click.UsageError("Give either N or --undo.")
    with changing(name, student, why) as (decisions, grade):
        decisions.choose(grade.student, None if undo else find_attempt(grade, attempt))


@cli.command("set-aside")
@assignment_argument
@click.argument("student")
@click.argument("attempt", type=click.IntRange(1), metavar="N")
@click.option("--undo", is_flag=True, help="Let it count again.")
@why_option
def set_aside(name: str, student: str, attempt: int, undo: bool, why: str) -> None:
    """Keep STUDENT's attempt N, but neither grade it nor count it.

    Their other attempts count as if it had never come. `fitgrade show` lists them.
    """
    from grader.policy.decisions import find_attempt

    with changing(name, student, why) as (decisions, grade):
        decisions.set_aside(find_attempt(grade, attempt), not undo)


@cli.command()
@assignment_argument
@click.argument("student")
@click.option("--make-up", "until", metavar="UNTIL", help="It is a second sitting, due at UNTIL.")
@click.option("--opens", metavar="WHEN", help="When the site hands the make-up out.")
@why_option
def redraw(name: str, student: str, until: str | None, opens: str | None, why: str) -> None:
    """Give STUDENT, and their team, new data and a new notebook.

    Work done on the old data is still marked on those, until a make-up replaces it.
    """
    from grader.term import redraw as drawing
    from grader.term.edition_status import notes_on_handing_out

    if opens and not until:
        raise click.UsageError("--opens goes with --make-up.")
    start = read_moment(opens, day_ends=False) if opens else None
    make_up = drawing.MakeUp(read_moment(until), start) if until else None
    with changing(name, student, why) as (decisions, grade):
        before = decisions.assignment.editions.history.handed_out
        for notebook in drawing.redraw(decisions, grade.student, make_up):
            say(f"Wrote {near(notebook)}, with new data. Hand it out.")
        for note in notes_on_handing_out(decisions.assignment, before):
            say(note)
