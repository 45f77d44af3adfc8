from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fitgrade.cli.console import (
    assignment_argument,
    near,
    open_assignment,
    progress_bar,
    say_environments_stay,
)
from fitgrade.cli.engine_options import cluster_options, engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say

if TYPE_CHECKING:
    from grader.course import Assignment
    from grader.pipeline import EngineChoice


def _pairs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in pair for pair in given):
        raise click.BadParameter("write it as SOURCE=ID, such as 'untitled.ipynb=007'.")
    return {source: student for source, _, student in (pair.rpartition("=") for pair in given)}


@cli.command()
@assignment_argument
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path))
@click.option(
    "--assign",
    "assigned",
    multiple=True,
    metavar="SOURCE=ID",
    callback=_pairs,
    help="Say whose a file is, where its name does not tell.",
)
@click.option("--dry-run", is_flag=True, help="Print what the grades would be, and store nothing.")
@engine_options
@cluster_options
def grade(
    name: str, paths: tuple[Path, ...], assigned: dict[str, str], dry_run: bool, **engine: Any
) -> None:
    """Grade folders, zips or notebooks, and write feedback/ASSIGNMENT/ID.html.

    What was graded before is skipped, so an interrupted run resumes. With no PATH, it grades
    what is stored and still waits.
    """
    if paths and not engine.get("cluster"):
        from grader.execution.installations import head_start

        click.get_current_context().with_resource(head_start(engine["engine"]))
    from grader import pipeline

    assignment, using = open_assignment(name), pipeline.EngineChoice(**engine)
    if dry_run:
        _try_out(assignment, paths, assigned, using)
        return
    with progress_bar("Grading") as progress:
        done = pipeline.grade(assignment, paths, assigned=assigned, using=using, progress=progress)
    say(f"Took in {counted(done.received, 'new submission')} and graded {done.processed}.")
    if using.cluster:
        remedy = "`fitgrade environments add NAME` runs it here."
        say_environments_stay(assignment, "A worker on another machine", remedy)
    print_summary(assignment)


def _try_out(
    assignment: "Assignment",
    paths: tuple[Path, ...],
    assigned: dict[str, str],
    using: "EngineChoice",
) -> None:
    from fitgrade.summary import attention, headline
    from grader.pipeline import take_in
    from grader.pipeline.trial import on_trial
    from grader.policy import grades
    from grader.policy.overview import overview
    from grader.roster.search import describe
    from grader.term.changes import grade_text

    with on_trial(assignment) as trial:
        with progress_bar("Grading") as progress:
            take_in(trial, paths, assigned, using, progress)
        for before, after in zip(grades(assignment), grades(trial), strict=True):
            if len(before.attempts) < len(after.attempts) or before.status != after.status:
                say(f"{describe([after.student])}: {grade_text(before)} → {grade_text(after)}")
        seen = overview(trial)
        say("\n  ".join([headline(trial, seen), *attention(trial, seen)]))
    say("That was a dry run: nothing was stored.")


@cli.command()
@assignment_argument
@click.argument("number", required=False, type=int)
@click.argument("student", required=False)
@engine_options
def assign(name: str, number: int | None, student: str | None, **engine: Any) -> None:
    """Give submission NUMBER to STUDENT, and grade it. Alone, list those with no owner."""
    from generator.errors import UserError
    from grader import pipeline
    from grader.policy import receiving
    from grader.roster import find_student

    assignment = open_assignment(name)
    submissions = assignment.course.gradebook.submissions
    if number is None or student is None:
        unclaimed = submissions.of(assignment.name, None)
        for each in unclaimed:
            say(f"{each.id:>5}  {each.source}: {each.why_unclaimed}")
        advice = f"fitgrade assign {assignment.name} NUMBER STUDENT"
        say(f"For each: {advice}" if unclaimed else "Every submission has an owner.")
        return
    submission = submissions.get(number)
    if submission is None or submission.assignment != assignment.name:
        raise UserError(f"{name} has no submission {number}. `fitgrade assign {name}` lists them.")
    receiving.assign(assignment, submission, find_student(assignment.students, student).key)
    pipeline.grade(assignment, using=pipeline.EngineChoice(**engine))
    print_summary(assignment)


def print_summary(assignment: "Assignment") -> None:
    from fitgrade.summary import attention, headline
    from grader.feedback import feedback_path
    from grader.policy.overview import overview

    seen = overview(assignment)
    say(headline(assignment, seen))
    if (folder := feedback_path(assignment, "any").parent).is_dir():
        say(f"Feedback is in {near(folder)}.")
    if lines := list(attention(assignment, seen)):
        say("\nNeeds your eye:\n" + "\n".join(f"  {line}" for line in lines))
