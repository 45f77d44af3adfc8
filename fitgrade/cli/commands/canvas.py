"""``fitgrade canvas``"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

import click

from fitgrade.cli.console import assignment_argument, open_assignment
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say, some

if TYPE_CHECKING:
    from fitgrade.lms.canvas.api import RemoteAssignment
    from fitgrade.lms.canvas.run import Run
    from grader.course import Assignment

dry_run_option = click.option(
    "--dry-run", "dry", is_flag=True, help="Say what would be done, and do none of it."
)


@cli.group()
def canvas() -> None:
    """Work with Canvas through its API.

    Set canvas_url in course.toml, and put an access token in the variable CANVAS_TOKEN.
    """


@canvas.command()
@dry_run_option
def roster(dry: bool) -> None:
    """Add Canvas's students to roster.csv."""
    from fitgrade.lms.canvas.api import connect
    from fitgrade.lms.canvas.roster import pull_roster
    from grader.course import open_course

    course = open_course()
    with connect(course) as remote:
        say("\n".join(pull_roster(course, remote, dry).report()))
    if dry:
        say("That was a dry run: roster.csv is as it was.")


@canvas.command()
@assignment_argument
@dry_run_option
def handout(name: str, dry: bool) -> None:
    """Send each student their own notebook, as a comment on the assignment."""
    from fitgrade.lms.canvas.handing_out import hand_out

    with _reported(name, dry, "Would send" if dry else "Sent", "notebook") as (
        assignment,
        remote,
        run,
    ):
        hand_out(assignment, remote, run)


@canvas.command()
@assignment_argument
@dry_run_option
def pull(name: str, dry: bool) -> None:
    """Fetch every attempt with its time. Then run `fitgrade grade ASSIGNMENT`."""
    from fitgrade.lms.canvas import pulling

    with _reported(name, dry, "Would fetch" if dry else "Fetched", "attempt") as (
        assignment,
        remote,
        run,
    ):
        pulling.pull(assignment, remote, run)
        if run.done and not dry:
            run.notes.append(f"Next: fitgrade grade {assignment.name}")


@canvas.command()
@assignment_argument
@dry_run_option
@click.option(
    "--overwrite",
    multiple=True,
    metavar="STUDENT",
    help="Replace this student's grade although it was set in Canvas. `all` is everyone.",
)
def push(name: str, dry: bool, overwrite: tuple[str, ...]) -> None:
    """Send the final grades, each with a comment and the feedback page."""
    from fitgrade.lms.canvas import pushing
    from fitgrade.summary import stale_warning
    from grader.policy.overview import overview
    from grader.roster import find_student

    with _reported(name, dry, "Would send" if dry else "Sent", "grade") as (
        assignment,
        remote,
        run,
    ):
        students = assignment.students
        yielding = (
            students if "all" in overwrite else [find_student(students, s) for s in overwrite]
        )
        pushing.push(assignment, remote, run, {student.key for student in yielding})
        if stale := overview(assignment).stale:
            run.notes.append(stale_warning(assignment.name, stale))


@contextmanager
def _reported(
    name: str, dry: bool, verb: str, noun: str
) -> Iterator[tuple["Assignment", "RemoteAssignment", "Run"]]:
    """Says what was done, even if the work is cut short."""
    from fitgrade.lms.canvas.api import connect
    from fitgrade.lms.canvas.run import Run
    from grader.pipeline.trial import on_trial

    run, real = Run(dry), open_assignment(name)
    with on_trial(real) if dry else nullcontext(real) as assignment, connect(real.course) as course:
        remote = course.assignment(assignment)
        say(f"{assignment.name} is {remote.facts.name!r} ({remote.facts.id}) in Canvas.")
        try:
            yield assignment, remote, run
        finally:
            listed = f": {some(run.done, len(run.done) if dry else 10)}" if run.done else ""
            say(f"{verb} {counted(len(run.done), noun)}{listed}. Up to date: {run.unchanged}.")
            for line in (*run.left_out.lines(), *run.notes):
                say(line)
    if run.failures:
        raise click.ClickException(
            f"It went wrong for {counted(run.failures, 'student')}, as listed above. Put that "
            "right and run the command again: it repeats nothing."
        )
